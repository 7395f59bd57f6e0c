//! Group commit: one committer syncs the log for all who are waiting, and finishes them together.
//!
//! Whoever arrives during a sync joins the next group. A sync costs as much CPU time as a short transaction, so
//! a group first waits for most of the last round's committers, but for no longer than a sync takes. A lone
//! committer never waits. The group is led by the member that completes it, or by its first once the time is up,
//! so the others sleep once and are woken once.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use stampede_base::sync::atomic::AtomicU8;
use stampede_base::sync::thread::{self, Thread};
use stampede_base::sync::{Mutex, MutexGuard};
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Lsn, Result, TxnId};
use stampede_pager::Pager;

use super::registry::{Registry, Session};

const WAITING: u8 = 0;
/// To the first member of a group: the sync before it has ended.
const GATHER: u8 = 1;
const FINISHED: u8 = 2;
const FAILED: u8 = 3;

/// Bounds the wait for a group after one slow sync.
const MAX_GATHERING: Duration = Duration::from_millis(1);

/// What a waiting committer has been told.
#[derive(Default)]
pub(crate) struct Ticket(AtomicU8);

#[derive(Clone)]
struct Member {
    id: TxnId,
    lsn: Lsn,
    session: Arc<Session>,
    thread: Thread,
}

impl Member {
    fn tell(&self, news: u8) {
        self.session.ticket.0.store(news, Release);
        self.thread.unpark();
    }
}

#[derive(Default)]
struct Queue {
    members: Vec<Member>,
    is_syncing: bool,
    /// Three quarters of those who committed in the last sync or arrived during it. Waiting for all of them
    /// would leave the cores nothing to do during a sync.
    expected_members: usize,
    last_sync: Duration,
}

#[derive(Default)]
pub(crate) struct CommitGroups(Mutex<Queue>);

impl CommitGroups {
    /// Returns once the log is durable up to `lsn`, and the transaction is visible.
    pub fn commit(
        &self,
        pager: &Pager,
        registry: &Registry,
        session: &Arc<Session>,
        id: TxnId,
        lsn: Lsn,
    ) -> Result<()> {
        let ticket = &session.ticket.0;
        ticket.store(WAITING, Relaxed);
        let mut queue = self.0.lock();
        queue.members.push(Member { id, lsn, session: session.clone(), thread: thread::current() });
        let _shown = wait::report(WaitEvent::GroupCommit);
        let mut gathers_until = None;
        loop {
            match ticket.swap(WAITING, Acquire) {
                FINISHED => return Ok(()),
                FAILED => break,
                _ => {}
            }
            let is_first = !queue.is_syncing && queue.members.first().is_some_and(|first| first.id == id);
            let is_last = !queue.is_syncing && queue.members.last().is_some_and(|last| last.id == id);
            let deadline =
                is_first.then(|| *gathers_until.get_or_insert_with(|| Instant::now() + queue.last_sync));
            let is_complete = (is_first || is_last) && queue.members.len() >= queue.expected_members;
            if is_complete || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return self.lead(queue, pager, registry, id);
            }
            MutexGuard::unlocked(&mut queue, || sleep(ticket, deadline));
        }
        drop(queue);
        // The pager will give this committer the error that it gave the leader.
        pager.flush(lsn).map(|()| registry.finish([id]))
    }

    fn lead(
        &self,
        mut queue: MutexGuard<'_, Queue>,
        pager: &Pager,
        registry: &Registry,
        leader: TxnId,
    ) -> Result<()> {
        let (group, began) = (std::mem::take(&mut queue.members), Instant::now());
        queue.is_syncing = true;
        drop(queue);
        let synced = pager.flush(group.iter().map(|member| member.lsn).max().unwrap_or_default());
        if synced.is_ok() {
            registry.finish(group.iter().map(|member| member.id));
        }
        let mut queue = self.0.lock();
        queue.is_syncing = false;
        queue.expected_members = ((group.len() + queue.members.len()) * 3).div_ceil(4);
        queue.last_sync = began.elapsed().min(MAX_GATHERING);
        // Told under the lock, or this could overwrite what a quicker leader tells it.
        let successor = queue.members.first().map(|first| {
            first.session.ticket.0.store(GATHER, Release);
            first.thread.clone()
        });
        drop(queue);
        let news = if synced.is_ok() { FINISHED } else { FAILED };
        group.iter().filter(|member| member.id != leader).for_each(|member| member.tell(news));
        successor.iter().for_each(Thread::unpark);
        synced
    }
}

/// Returns once there is news, or the deadline has passed.
fn sleep(ticket: &AtomicU8, deadline: Option<Instant>) {
    while ticket.load(Acquire) == WAITING {
        match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
            None => thread::park(),
            Some(Some(remaining)) => thread::park_timeout(remaining),
            Some(None) => return,
        }
    }
}

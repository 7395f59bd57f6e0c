//! Group commit: one committer syncs the log for all who are waiting, and finishes them together.
//!
//! A follower sleeps once and is woken once. Whoever arrives during a sync joins the next group, whose
//! first member is told to lead it.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread::{self, Thread};

use parking_lot::Mutex;
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Lsn, Result, TxnId};
use stampede_pager::Pager;

use super::registry::{Registry, Session};

const WAITING: u8 = 0;
const LEAD: u8 = 1;
const FINISHED: u8 = 2;
const FAILED: u8 = 3;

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
    /// While a leader is on its way, it is the first of these.
    members: Vec<Member>,
    has_leader: bool,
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
        session.ticket.0.store(WAITING, Relaxed);
        let member = Member { id, lsn, session: session.clone(), thread: thread::current() };
        let must_follow = {
            let mut queue = self.0.lock();
            queue.members.push(member);
            std::mem::replace(&mut queue.has_leader, true)
        };
        match if must_follow { follow(&session.ticket) } else { LEAD } {
            LEAD => self.lead(pager, registry),
            FINISHED => Ok(()),
            // The pager will give this committer the error that it gave the leader.
            _ => pager.flush(lsn).map(|()| registry.finish([id])),
        }
    }

    fn lead(&self, pager: &Pager, registry: &Registry) -> Result<()> {
        let group = std::mem::take(&mut self.0.lock().members);
        let synced = pager.flush(group.iter().map(|member| member.lsn).max().unwrap_or_default());
        if synced.is_ok() {
            registry.finish(group.iter().map(|member| member.id));
        }
        let mut queue = self.0.lock();
        let successor = queue.members.first().cloned();
        queue.has_leader = successor.is_some();
        drop(queue);
        successor.iter().for_each(|successor| successor.tell(LEAD));
        group[1..].iter().for_each(|member| member.tell(if synced.is_ok() { FINISHED } else { FAILED }));
        synced
    }
}

fn follow(ticket: &Ticket) -> u8 {
    let _shown = wait::report(WaitEvent::GroupCommit);
    loop {
        match ticket.0.load(Acquire) {
            WAITING => thread::park(),
            news => return news,
        }
    }
}

//! What all sessions share, and the views of it: `pg_locks` and `pg_blocking_pids`.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::SystemTime;

use crossbeam_utils::CachePadded;
use parking_lot::{Mutex, RwLock};
use stampede_base::backend::Backend;
use stampede_base::{Pid, TxnId};

use crate::holdings::Holdings;
use crate::table::Table;
use crate::transactions::Observed;
use crate::{Locker, Mode, Tag, Timeouts};

const STRONG_BUCKETS: usize = 1024;
const NO_TRANSACTION: u64 = u64::MAX;

pub struct LockManager {
    pub(crate) sessions: CachePadded<RwLock<Vec<Arc<Session>>>>,
    table: CachePadded<Mutex<Table>>,
    /// Counts rollbacks to savepoints, to order them against what a waiter saw.
    pub(crate) partial_rollbacks: CachePadded<AtomicU64>,
    /// How many strong locks are held or wanted on the relations that hash to each bucket.
    strong_counts: [AtomicU32; STRONG_BUCKETS],
}

/// The part of a [`Locker`] that other sessions can reach.
#[repr(align(128))]
pub(crate) struct Session {
    pub backend: Arc<Backend>,
    pub state: Mutex<SessionState>,
    /// Changed only under the table's latch.
    pub is_waiting: AtomicBool,
    /// Changed only under `state`'s latch, and read without it to find a transaction's session.
    transaction: AtomicU64,
}

#[derive(Default)]
pub(crate) struct SessionState {
    pub holdings: Holdings,
    pub timeouts: Timeouts,
    /// The row whose queue this session heads.
    pub row: Option<(Tag, Mode)>,
    /// Whether the lock on the session's transaction id is in the shared table.
    pub is_transaction_shared: bool,
    pub last_rollback: Observed,
    pub transactions_ended: u64,
    /// Whether the lock on the session's virtual transaction is in the shared table.
    pub is_awaited: bool,
}

impl Session {
    pub fn pid(&self) -> Pid {
        self.backend.pid
    }

    pub fn transaction(&self) -> Option<TxnId> {
        Some(self.transaction.load(Relaxed)).filter(|&id| id != NO_TRANSACTION).map(TxnId)
    }

    pub fn set_transaction(&self, id: Option<TxnId>) {
        self.transaction.store(id.map_or(NO_TRANSACTION, |id| id.0), Relaxed);
    }
}

/// A row of `pg_locks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LockInfo {
    pub tag: Tag,
    pub mode: Mode,
    pub pid: Pid,
    pub is_fast_path: bool,
    /// `None` once the lock is granted.
    pub waiting_since: Option<SystemTime>,
}

impl LockManager {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            sessions: CachePadded::default(),
            table: CachePadded::default(),
            partial_rollbacks: CachePadded::default(),
            strong_counts: [const { AtomicU32::new(0) }; STRONG_BUCKETS],
        })
    }

    /// Registers a session. No two live lockers may have the same pid.
    pub fn locker(self: &Arc<Self>, backend: Arc<Backend>) -> Locker {
        let session = Arc::new(Session {
            backend,
            state: Mutex::default(),
            is_waiting: AtomicBool::new(false),
            transaction: AtomicU64::new(NO_TRANSACTION),
        });
        self.sessions.write().push(session.clone());
        Locker { manager: self.clone(), session }
    }

    /// Every lock that is held or awaited, at one instant.
    pub fn list(&self) -> Vec<LockInfo> {
        let held =
            |tag, mode, pid, is_fast_path| LockInfo { tag, mode, pid, is_fast_path, waiting_since: None };
        let sessions = self.sessions.read();
        let states: Vec<_> = sessions.iter().map(|session| session.state.lock()).collect();
        let mut list = Vec::new();
        for (session, state) in sessions.iter().zip(&states) {
            list.extend(state.holdings.private().map(|(tag, mode)| held(tag, mode, session.pid(), true)));
            if let Some(id) = session.transaction().filter(|_| !state.is_transaction_shared) {
                list.push(held(Tag::Transaction(id), Mode::Exclusive, session.pid(), false));
            }
        }
        for (&tag, lock) in &self.table.lock().locks {
            for &(pid, modes) in &lock.holders {
                list.extend(modes.iter().map(|mode| held(tag, mode, pid, false)));
            }
            list.extend(lock.queue.iter().map(|waiter| LockInfo {
                waiting_since: Some(waiter.since),
                ..held(tag, waiter.mode, waiter.pid(), false)
            }));
        }
        list
    }

    /// The sessions that hold, or are queued earlier for, a lock that conflicts with the one `pid` awaits.
    pub fn blocking_pids(&self, pid: Pid) -> Vec<Pid> {
        self.table.lock().blocking_pids(pid)
    }

    /// Changes the table under its latch, then wakes the sessions whose waits that ended.
    pub(crate) fn with_table<T>(&self, change: impl FnOnce(&mut Table) -> T) -> T {
        let mut table = self.table.lock();
        let result = change(&mut table);
        let woken = std::mem::take(&mut table.woken);
        drop(table);
        woken.iter().for_each(|session| session.backend.wake());
        result
    }

    /// Whether the lock can be kept private. The caller holds its session's latch.
    pub(crate) fn allows_private(&self, tag: Tag, mode: Mode) -> bool {
        mode.is_weak() && self.strong_count(tag).is_some_and(|count| count.load(SeqCst) == 0)
    }

    /// Before a strong request: stops new private locks on the relation, and shares those already taken.
    pub(crate) fn announce(&self, tag: Tag, mode: Mode) {
        if let Some(count) = self.strong_count(tag).filter(|_| mode.is_strong()) {
            count.fetch_add(1, SeqCst);
            self.share_private(tag);
        }
    }

    /// Undoes [`Self::announce`], when the request fails or the lock is released.
    pub(crate) fn retract(&self, tag: Tag, mode: Mode) {
        if let Some(count) = self.strong_count(tag).filter(|_| mode.is_strong()) {
            count.fetch_sub(1, SeqCst);
        }
    }

    fn share_private(&self, tag: Tag) {
        for session in self.sessions.read().iter() {
            let mut state = session.state.lock();
            for mode in state.holdings.take_private(tag).iter() {
                self.with_table(|table| table.grant(tag, session.pid(), mode));
            }
        }
    }

    fn strong_count(&self, tag: Tag) -> Option<&AtomicU32> {
        let Tag::Relation { database, relation } = tag else { return None };
        let bucket = relation.0.wrapping_add(database.0.wrapping_mul(257)) as usize % STRONG_BUCKETS;
        Some(&self.strong_counts[bucket])
    }
}

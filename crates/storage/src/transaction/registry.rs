//! The sessions, the transactions that they are running, and the horizon that their snapshots set.
//!
//! Taking a snapshot writes only the session's own memory, unless a transaction has finished since its last.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};
use stampede_base::{Pid, TxnId};

use super::group::Ticket;
use super::snapshot::Running;
use crate::undo::UndoAddress;

/// The part of a session that purge, checkpoints and other committers look at.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Session {
    pid: Pid,
    /// How many transactions it has ended.
    ended: AtomicU64,
    /// Zero until the transaction writes.
    id: AtomicU64,
    /// Changed only while the pages of the record that changes it are latched, or under `is_open`.
    last_undo: AtomicU64,
    /// Whether the transaction has an id, and no end in the log. Held while either of those changes.
    pub is_open: Mutex<bool>,
    /// The oldest id that a replica's snapshots don't see, or zero.
    replica_needs: AtomicU64,
    /// The session's copies of the running set, oldest first. One is in use while a snapshot shares it.
    copies: Mutex<Vec<Arc<Running>>>,
    pub ticket: Ticket,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SessionStatus {
    pub pid: Pid,
    /// Counts the session's transactions, whether or not they write.
    pub number: u64,
    pub id: Option<TxnId>,
    /// The oldest transaction that one of the session's snapshots does not see.
    pub oldest_snapshot: Option<TxnId>,
    /// The same, counting those of a replica that the session serves.
    pub oldest_needed: Option<TxnId>,
}

impl Session {
    #[inline]
    pub fn id(&self) -> Option<TxnId> {
        Some(TxnId(self.id.load(Acquire))).filter(|id| id.0 != 0)
    }

    pub fn set_id(&self, id: Option<TxnId>) {
        self.id.store(id.unwrap_or_default().0, Release);
    }

    pub fn number(&self) -> u64 {
        self.ended.load(Relaxed) + 1
    }

    pub fn count_end(&self) {
        self.ended.store(self.number(), Relaxed);
    }

    pub fn last_undo(&self) -> UndoAddress {
        UndoAddress(self.last_undo.load(Acquire))
    }

    pub fn set_last_undo(&self, address: UndoAddress) {
        self.last_undo.store(address.0, Release);
    }

    pub fn set_replica_needs(&self, oldest: Option<TxnId>) {
        self.replica_needs.store(oldest.unwrap_or_default().0, Release);
    }

    fn status(&self) -> SessionStatus {
        let oldest_snapshot =
            self.copies.lock().iter().find(|copy| is_in_use(copy)).map(|copy| copy.oldest());
        let replica_needs = Some(TxnId(self.replica_needs.load(Acquire))).filter(|id| id.0 != 0);
        let oldest_needed = oldest_snapshot.into_iter().chain(replica_needs).min();
        SessionStatus { pid: self.pid, number: self.number(), id: self.id(), oldest_snapshot, oldest_needed }
    }
}

fn is_in_use(copy: &Arc<Running>) -> bool {
    Arc::strong_count(copy) > 1
}

pub(crate) struct Registry {
    next_id: AtomicU64,
    running: RwLock<Running>,
    /// These two repeat what `running` says, for readers that take no lock.
    version: AtomicU64,
    oldest_running: AtomicU64,
    horizon: AtomicU64,
    sessions: Mutex<Vec<Arc<Session>>>,
}

impl Registry {
    pub fn new(next_id: TxnId, unfinished: Vec<TxnId>) -> Self {
        let running = Running::new(next_id, unfinished);
        Self {
            next_id: AtomicU64::new(next_id.0),
            version: AtomicU64::new(running.version),
            oldest_running: AtomicU64::new(running.oldest().0),
            horizon: AtomicU64::new(running.oldest().0),
            running: RwLock::new(running),
            sessions: Mutex::default(),
        }
    }

    pub fn join(&self, pid: Pid) -> Arc<Session> {
        let session = Arc::new(Session { pid, ..Session::default() });
        self.sessions.lock().push(session.clone());
        session
    }

    pub fn leave(&self, session: &Arc<Session>) {
        self.sessions.lock().retain(|other| !Arc::ptr_eq(other, session));
    }

    pub fn take_id(&self) -> TxnId {
        TxnId(self.next_id.fetch_add(1, Release))
    }

    /// On a standby, for the ids that the log's author has taken.
    pub fn skip_ids_below(&self, id: TxnId) {
        self.next_id.store(id.0, Relaxed);
    }

    pub fn next_id(&self) -> TxnId {
        TxnId(self.next_id.load(Acquire))
    }

    /// Makes the transactions' work, or what a rollback has left of it, visible to later snapshots.
    pub fn finish(&self, ids: impl IntoIterator<Item = TxnId>) {
        let mut running = self.running.write();
        ids.into_iter().for_each(|id| running.finish(id));
        self.version.store(running.version, Release);
        self.oldest_running.store(running.oldest().0, Release);
    }

    #[inline]
    pub fn is_running(&self, id: TxnId) -> bool {
        id.0 >= self.oldest_running.load(Acquire) && self.running.read().contains(id)
    }

    /// The running set as it is now, which purge respects for as long as the result lives.
    pub fn pin(&self, session: &Session) -> Arc<Running> {
        let mut copies = session.copies.lock();
        if let Some(newest) = copies.last().filter(|copy| copy.version == self.version.load(Acquire)) {
            return newest.clone();
        }
        let unused = copies.iter().position(|copy| !is_in_use(copy));
        let mut copy = unused.map_or_else(Arc::default, |position| copies.remove(position));
        Arc::make_mut(&mut copy).copy_from(&self.running.read());
        copies.push(copy.clone());
        copy
    }

    /// As [`Self::pin`], for a set that another session has pinned.
    pub fn pin_copy(&self, session: &Session, running: &Running) -> Arc<Running> {
        // Keeps a search for the horizon from passing this session before the copy, and the other after it lets go.
        let _sessions = self.sessions.lock();
        let (mut copies, copy) = (session.copies.lock(), Arc::new(running.clone()));
        copies.retain(is_in_use);
        let position = copies.partition_point(|other| other.version < copy.version);
        copies.insert(position, copy.clone());
        copy
    }

    /// Every snapshot, present or future, sees every transaction below this id. It moves when purge runs.
    pub fn horizon(&self) -> TxnId {
        TxnId(self.horizon.load(Acquire))
    }

    pub fn set_horizon(&self, horizon: TxnId) {
        self.horizon.store(horizon.0, Release);
    }

    /// The highest horizon possible now, and the session that keeps it from being higher.
    pub fn find_horizon(&self) -> (TxnId, Option<Pid>) {
        // Read first: a snapshot that the sessions don't show yet is at least this new.
        let oldest_running = TxnId(self.oldest_running.load(Acquire));
        let sessions = self.statuses();
        let horizon =
            sessions.iter().filter_map(|session| session.oldest_needed).fold(oldest_running, Ord::min);
        let writer = sessions.iter().find(|session| session.id == Some(horizon));
        let reader = || sessions.iter().find(|session| session.oldest_needed == Some(horizon));
        (horizon, writer.or_else(reader).map(|session| session.pid))
    }

    pub fn statuses(&self) -> Vec<SessionStatus> {
        self.sessions.lock().iter().map(|session| session.status()).collect()
    }

    /// The transactions that a crash would leave to be undone, each with its last undo record.
    pub fn unfinished(&self) -> HashMap<TxnId, UndoAddress> {
        let open = |session: &Arc<Session>| {
            let is_open = session.is_open.lock();
            session.id().filter(|_| *is_open).map(|id| (id, session.last_undo()))
        };
        self.sessions.lock().iter().filter_map(open).collect()
    }
}

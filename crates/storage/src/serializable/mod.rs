//! SERIALIZABLE: snapshot isolation, watched for the chains of read-write conflicts that every anomaly contains.
//!
//! `README.md` has the rules. A transaction at another level never takes the graph's mutex, but to drop a file.

mod conflicts;
mod graph;
mod reads;
mod report;

use std::sync::atomic::Ordering::Relaxed;

use graph::Access;
pub(crate) use graph::{Graph, Member};
pub use reads::ReadPart;
pub(crate) use report::UnseenWriters;
use stampede_base::wait::WaitEvent;
use stampede_base::{Oid, Pid, Result, TxnId};

use crate::{Snapshot, Storage, Transaction};

/// What `pg_locks` shows as an `SIReadLock`. It blocks nobody.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadLock {
    /// `None` once its transaction has been summarised.
    pub pid: Option<Pid>,
    pub database: Oid,
    pub table: Oid,
    pub part: ReadPart,
}

impl Transaction {
    /// Makes this transaction serializable, and returns its one snapshot.
    pub fn serializable_snapshot(&self, is_read_only: bool) -> Snapshot {
        let mut graph = self.storage().graph.lock();
        let member = graph.begin(&self.backend, is_read_only);
        self.enter(&mut graph, member, self.snapshot())
    }

    /// As [`Self::serializable_snapshot`] for one that only reads, but waits for a snapshot that no anomaly can
    /// involve. The transaction then needs no watching, and cannot fail.
    pub fn safe_snapshot(&self) -> Result<Snapshot> {
        loop {
            let snapshot = self.serializable_snapshot(true);
            let Some(member) = self.member() else { return Ok(snapshot) };
            let mut is_safe = false;
            let waited = self.backend.wait_until(WaitEvent::SafeSnapshot, None, || {
                let graph = self.storage().graph.lock();
                let access = graph.active.get(&member).map(|active| &active.access);
                is_safe = access.is_none();
                !matches!(access, Some(Access::ReadOnly { .. }))
            });
            self.leave_graph(false);
            if waited? && is_safe {
                return Ok(Snapshot { is_watched: false, ..snapshot });
            }
        }
    }

    /// Makes this transaction serializable under a snapshot that `source` took.
    pub(crate) fn join_graph_as(&self, source: Member, snapshot: Snapshot, is_read_only: bool) -> Snapshot {
        let mut graph = self.storage().graph.lock();
        let member = graph.begin_as(source, &self.backend, is_read_only);
        self.enter(&mut graph, member, snapshot)
    }

    #[inline]
    pub(crate) fn member(&self) -> Option<Member> {
        Some(Member(self.member.load(Relaxed))).filter(|member| member.0 != 0)
    }

    /// Comes before any other session can meet the id in a row.
    pub(crate) fn identify_in_graph(&self, id: TxnId) {
        if let Some(member) = self.member() {
            self.storage().graph.lock().identify(member, id);
        }
    }

    pub(crate) fn check_serializable(&self) -> Result<()> {
        self.member().map_or(Ok(()), |member| self.storage().graph.lock().prepare(member))
    }

    pub(crate) fn leave_graph(&self, has_committed: bool) {
        if let Some(member) = self.member() {
            self.member.store(0, Relaxed);
            self.storage().graph.lock().end(member, has_committed);
        }
    }

    fn enter(&self, graph: &mut Graph, member: Option<Member>, snapshot: Snapshot) -> Snapshot {
        self.member.store(member.map_or(0, |member| member.0), Relaxed);
        if let Some((member, id)) = member.zip(self.id()) {
            graph.identify(member, id);
        }
        Snapshot { is_watched: member.is_some(), ..snapshot }
    }
}

impl Storage {
    pub fn read_locks(&self) -> Vec<ReadLock> {
        let (graph, mut locks) = (self.graph.lock(), Vec::new());
        let active = graph.active.values().map(|active| (Some(active.backend.pid), &active.reads));
        for (pid, reads) in active.chain(graph.committed.iter().map(|it| (it.pid, &it.reads))) {
            reads.list(|(database, table), part| locks.push(ReadLock { pid, database, table, part }));
        }
        locks
    }

    /// The sessions whose transactions must end before `pid` has the safe snapshot that it is waiting for.
    pub fn safe_snapshot_blockers(&self, pid: Pid) -> Vec<Pid> {
        let graph = self.graph.lock();
        let waiter = graph.active.values().find(|active| {
            active.backend.pid == pid && active.backend.wait_event() == Some(WaitEvent::SafeSnapshot)
        });
        let Some(Access::ReadOnly { awaited }) = waiter.map(|waiter| &waiter.access) else {
            return Vec::new();
        };
        awaited.iter().filter_map(|member| Some(graph.active.get(member)?.backend.pid)).collect()
    }
}

//! The serializable transactions, from their snapshots until none that overlapped them is left.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use stampede_base::backend::Backend;
use stampede_base::{Pid, TxnId};

use super::reads::Reads;

/// Past either of these, the oldest committed transactions go into the summary.
const MAX_COMMITTED: usize = if cfg!(test) { 8 } else { 8192 };
const MAX_COMMITTED_READS: usize = 1 << 19;

/// A reading of the graph's clock, which advances whenever a transaction begins, prepares or commits.
pub(super) type Moment = u64;

/// Names a transaction in the graph, whether or not it ever takes an id. It is the moment at which it joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Member(pub Moment);

#[derive(Default)]
pub(crate) struct Graph {
    clock: Moment,
    pub(super) active: BTreeMap<Member, Active>,
    /// In the order of their commits. The first may be the summary.
    pub(super) committed: VecDeque<Committed>,
    committed_reads: usize,
    pub(super) writers: HashMap<TxnId, Writer>,
    pub(super) summary: Option<Summary>,
}

pub(super) struct Active {
    pub backend: Arc<Backend>,
    pub id: Option<TxnId>,
    /// Its snapshot sees all that had committed by then, and nothing that prepared later.
    pub began_at: Moment,
    pub access: Access,
    pub has_written: bool,
    /// It will fail at its next read, write or commit, so it endangers nobody.
    pub is_doomed: bool,
    pub order: Order,
    pub reads: Reads,
    /// The active transactions that read what this one then changed.
    pub readers: HashSet<Member>,
    /// The highest reach among the committed ones that did.
    pub committed_reach: Moment,
    /// The active transactions that have this one among their readers.
    pub overwriters: HashSet<Member>,
}

pub(super) enum Access {
    ReadWrite,
    /// Its snapshot is safe once these have all ended without making it unsafe.
    ReadOnly {
        awaited: Vec<Member>,
    },
    UnsafeReadOnly,
}

/// Where a writer stands in the order of commits.
#[derive(Clone, Copy, Default)]
pub(super) struct Order {
    /// When it passed the last check, after which it cannot be made to fail.
    pub prepared_at: Option<Moment>,
    /// When the first of those prepared that changed what it had read.
    pub first_overwrite: Option<Moment>,
}

#[derive(Clone, Copy)]
pub(super) enum Writer {
    Active(Member),
    Committed(Order),
}

pub(super) struct Committed {
    /// `None` for the summary.
    pub pid: Option<Pid>,
    id: Option<TxnId>,
    pub began_at: Moment,
    pub committed_at: Moment,
    pub reach: Moment,
    pub reads: Reads,
    read_count: usize,
}

/// Stands for each summarised writer, with the worst that is true of any.
pub(super) struct Summary {
    pub ids: RangeInclusive<TxnId>,
    pub order: Order,
    pub committed_at: Moment,
}

impl Active {
    /// A chain of two conflicts that starts here is dangerous if its last writer prepared no later than this.
    pub fn reach(&self) -> Moment {
        match self.access {
            _ if self.is_doomed => 0,
            Access::ReadWrite => Moment::MAX,
            Access::ReadOnly { .. } | Access::UnsafeReadOnly => self.began_at,
        }
    }
}

impl Order {
    pub fn note_overwrite(&mut self, prepared_at: Option<Moment>) {
        self.first_overwrite = earliest(self.first_overwrite, prepared_at);
    }
}

impl Graph {
    pub(super) fn tick(&mut self) -> Moment {
        self.clock += 1;
        self.clock
    }

    /// Adds a transaction whose snapshot is being taken, unless it only reads and nobody could endanger it.
    pub(super) fn begin(&mut self, backend: &Arc<Backend>, is_read_only: bool) -> Option<Member> {
        let access = if is_read_only {
            let writers = self.active.iter().filter(|(_, other)| other.reach() == Moment::MAX);
            let awaited: Vec<_> = writers.map(|(&member, _)| member).collect();
            (!awaited.is_empty()).then_some(Access::ReadOnly { awaited })?
        } else {
            Access::ReadWrite
        };
        Some(self.join(backend, access, self.clock))
    }

    /// Adds a transaction that takes over the snapshot of `source`, unless that has proved safe.
    pub(super) fn begin_as(
        &mut self,
        source: Member,
        backend: &Arc<Backend>,
        is_read_only: bool,
    ) -> Option<Member> {
        let began_at = self.active.get(&source)?.began_at;
        Some(self.join(
            backend,
            if is_read_only { Access::UnsafeReadOnly } else { Access::ReadWrite },
            began_at,
        ))
    }

    pub(super) fn identify(&mut self, member: Member, id: TxnId) {
        if let Some(active) = self.active.get_mut(&member) {
            active.id = Some(id);
            self.writers.insert(id, Writer::Active(member));
        }
    }

    /// A commit is visible by now.
    pub(super) fn end(&mut self, member: Member, has_committed: bool) {
        let Some(ended) = self.remove(member) else { return };
        let has_written = has_committed && ended.has_written;
        if matches!(ended.access, Access::ReadWrite) {
            self.settle_snapshots(member, ended.order.first_overwrite.filter(|_| has_written));
        }
        if has_committed {
            self.keep(ended);
        }
        self.forget_unneeded();
    }

    fn join(&mut self, backend: &Arc<Backend>, access: Access, began_at: Moment) -> Member {
        let member = Member(self.tick());
        let active = Active {
            backend: backend.clone(),
            id: None,
            began_at,
            access,
            has_written: false,
            is_doomed: false,
            order: Order::default(),
            reads: Reads::default(),
            readers: HashSet::default(),
            committed_reach: 0,
            overwriters: HashSet::default(),
        };
        self.active.insert(member, active);
        member
    }

    fn remove(&mut self, member: Member) -> Option<Active> {
        let removed = self.active.remove(&member)?;
        removed.id.map(|id| self.writers.remove(&id));
        for neighbour in removed.readers.iter().chain(&removed.overwriters) {
            if let Some(neighbour) = self.active.get_mut(neighbour) {
                neighbour.readers.remove(&member);
                neighbour.overwriters.remove(&member);
            }
        }
        Some(removed)
    }

    /// A snapshot is unsafe if it sees the overwriting of what a writer had read, but not that writer's own work.
    fn settle_snapshots(&mut self, ended: Member, first_overwrite: Option<Moment>) {
        let mut safe = Vec::new();
        for (&member, reader) in self.active.range_mut(ended..) {
            let Access::ReadOnly { awaited } = &mut reader.access else { continue };
            let Ok(position) = awaited.binary_search(&ended) else { continue };
            awaited.remove(position);
            if first_overwrite.is_some_and(|moment| moment <= reader.began_at) {
                reader.access = Access::UnsafeReadOnly;
            } else if awaited.is_empty() {
                safe.push(member);
            }
            reader.backend.wake();
        }
        safe.into_iter().for_each(|member| drop(self.remove(member)));
    }

    fn keep(&mut self, ended: Active) {
        let committed_at = self.tick();
        let reach = if ended.has_written { committed_at } else { ended.began_at };
        for overwriter in &ended.overwriters {
            if let Some(overwriter) = self.active.get_mut(overwriter) {
                overwriter.committed_reach = overwriter.committed_reach.max(reach);
            }
        }
        self.writers.extend(ended.id.map(|id| (id, Writer::Committed(ended.order))));
        let (pid, read_count) = (Some(ended.backend.pid), ended.reads.count());
        self.committed_reads += read_count;
        self.committed.push_back(Committed {
            pid,
            id: ended.id,
            began_at: ended.began_at,
            committed_at,
            reach,
            reads: ended.reads,
            read_count,
        });
    }

    fn forget_unneeded(&mut self) {
        let oldest_snapshot = self.active.values().map(|active| active.began_at).min().unwrap_or(self.clock);
        while self.committed.front().is_some_and(|oldest| oldest.committed_at <= oldest_snapshot) {
            self.take_oldest();
        }
        self.summary.take_if(|summary| summary.committed_at <= oldest_snapshot);
        if self.is_too_large() {
            self.summarise();
        }
    }

    fn is_too_large(&self) -> bool {
        self.committed.len() > MAX_COMMITTED || self.committed_reads > MAX_COMMITTED_READS
    }

    /// Folds the oldest committed transactions into one that has read whole tables.
    fn summarise(&mut self) {
        let Some(mut folded) = self.take_summarised() else { return };
        if folded.pid.take().is_some() {
            let reads = std::mem::take(&mut folded.reads);
            folded.reads.absorb(reads);
        }
        while (self.committed.len() == MAX_COMMITTED || self.is_too_large())
            && let Some(next) = self.take_summarised()
        {
            (folded.committed_at, folded.reach) = (next.committed_at, folded.reach.max(next.reach));
            folded.reads.absorb(next.reads);
        }
        self.committed.push_front(Committed { id: None, read_count: 0, ..folded });
    }

    fn take_summarised(&mut self) -> Option<Committed> {
        let (oldest, writer) = self.take_oldest()?;
        if let Some((id, Writer::Committed(order))) = oldest.id.zip(writer) {
            let summary = self.summary.get_or_insert(Summary { ids: id..=id, order, committed_at: 0 });
            summary.ids = id.min(*summary.ids.start())..=id.max(*summary.ids.end());
            summary.order.prepared_at = earliest(summary.order.prepared_at, order.prepared_at);
            summary.order.note_overwrite(order.first_overwrite);
            summary.committed_at = oldest.committed_at;
        }
        Some(oldest)
    }

    fn take_oldest(&mut self) -> Option<(Committed, Option<Writer>)> {
        let oldest = self.committed.pop_front()?;
        self.committed_reads -= oldest.read_count;
        let writer = oldest.id.and_then(|id| self.writers.remove(&id));
        Some((oldest, writer))
    }
}

fn earliest(one: Option<Moment>, other: Option<Moment>) -> Option<Moment> {
    one.into_iter().chain(other).min()
}

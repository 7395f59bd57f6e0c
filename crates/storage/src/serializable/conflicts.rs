//! Records that one transaction read what another changed unseen, and finds the chains that could close a cycle.
//!
//! A chain `first → pivot → last` is dangerous if `last` prepares within the reach of `first`, and before the
//! pivot. It is judged when its second conflict appears, and when `last` prepares. The pivot fails if it still
//! can, because it will succeed when it is tried again.

use smallvec::SmallVec;
use stampede_base::sqlstate::SERIALIZATION_FAILURE;
use stampede_base::{Error, Result, TxnId};

use super::graph::{Active, Graph, Member, Moment, Writer};
use super::reads::Reads;

impl Graph {
    /// `reader` has passed over changes by `writers`, which its snapshot does not see.
    pub(super) fn read_past(&mut self, reader: Member, writers: &[TxnId]) -> Result<()> {
        for &id in writers {
            let Some(active) = self.active.get(&reader).filter(|active| !active.is_doomed) else { break };
            let (overwriter, order) = match self.writer(id, active.began_at) {
                Some(Writer::Committed(order)) => (None, order),
                Some(Writer::Active(member)) => match self.active.get(&member) {
                    Some(writer) if member != reader && !writer.is_doomed => (Some(member), writer.order),
                    _ => continue,
                },
                None => continue,
            };
            let is_writer_pivot = order.first_overwrite.is_some_and(|moment| moment <= active.reach());
            if let Some(prepared_at) = order.prepared_at
                && (is_writer_pivot || self.reach_into(active) >= prepared_at)
            {
                return Err(failure(&format!("conflict out to pivot {id}, during read")));
            }
            self.change(reader, |reader| reader.order.note_overwrite(order.prepared_at));
            if let Some(overwriter) = overwriter {
                self.change(overwriter, |writer| writer.is_doomed = is_writer_pivot);
                self.link(reader, overwriter);
            }
        }
        self.check_doom(reader, "conflict out checking")
    }

    /// `writer` has made a change. `is_covered` says whether it is among the reads of a transaction that began
    /// at some moment.
    pub(super) fn wrote(
        &mut self,
        writer: Member,
        is_covered: impl Fn(&Self, &Reads, Moment) -> bool,
    ) -> Result<()> {
        self.check_doom(writer, "conflict in checking")?;
        let Some(active) = self.active.get(&writer) else { return Ok(()) };
        let (mut readers, mut reach) = (SmallVec::<[Member; 8]>::new(), 0);

        for (&member, other) in self.active.iter().filter(|(_, other)| other.reach() > 0) {
            if member != writer
                && !active.readers.contains(&member)
                && is_covered(self, &other.reads, other.began_at)
            {
                readers.push(member);
                reach = reach.max(other.reach());
            }
        }
        let mut committed_reach = active.committed_reach;
        let unknown_from = active.began_at.max(committed_reach);
        for other in self.committed.iter().rev().take_while(|other| other.committed_at > unknown_from) {
            if other.reach > committed_reach && is_covered(self, &other.reads, other.began_at) {
                committed_reach = other.reach;
            }
        }
        if active.order.first_overwrite.is_some_and(|moment| moment <= reach.max(committed_reach)) {
            return Err(pivot_failure("write"));
        }
        self.change(writer, |writer| (writer.has_written, writer.committed_reach) = (true, committed_reach));
        readers.into_iter().for_each(|reader| self.link(reader, writer));
        Ok(())
    }

    /// The last check before a commit. It dooms the pivots of the chains that end in `member`.
    pub(super) fn prepare(&mut self, member: Member) -> Result<()> {
        self.check_doom(member, "commit attempt")?;
        let Some(active) = self.active.get(&member) else { return Ok(()) };
        let mut readers: SmallVec<[Member; 8]> = active.readers.iter().copied().collect();
        readers.sort_unstable();
        let now = self.tick();
        let is_pivot = |graph: &Self, reader: &Active| !reader.is_doomed && graph.reach_into(reader) >= now;
        let mut prepared = readers.iter().filter_map(|reader| self.active.get(reader));
        if prepared.any(|reader| reader.order.prepared_at.is_some() && is_pivot(self, reader)) {
            return Err(failure("commit attempt with conflict in from prepared pivot"));
        }
        for reader in readers {
            let is_pivot = self.active.get(&reader).is_some_and(|reader| is_pivot(self, reader));
            self.change(reader, |reader| {
                reader.is_doomed |= is_pivot;
                reader.order.note_overwrite(Some(now));
            });
        }
        self.change(member, |active| active.order.prepared_at = Some(now));
        Ok(())
    }

    /// Whether `id` is known to have prepared too late for a snapshot of that moment to see it.
    pub(super) fn is_hidden_from(&self, id: TxnId, began_at: Moment) -> bool {
        let order = match self.writers.get(&id) {
            Some(Writer::Committed(order)) => Some(order),
            Some(Writer::Active(member)) => self.active.get(member).map(|active| &active.order),
            None => None,
        };
        order.and_then(|order| order.prepared_at).is_some_and(|moment| moment > began_at)
    }

    /// `None` for a transaction that is not serializable, or has rolled back.
    fn writer(&self, id: TxnId, unseen_at: Moment) -> Option<Writer> {
        let summary = self.summary.as_ref().filter(|it| it.ids.contains(&id) && it.committed_at > unseen_at);
        self.writers.get(&id).copied().or(summary.map(|summary| Writer::Committed(summary.order)))
    }

    /// The highest reach among those that read what `pivot` changed.
    fn reach_into(&self, pivot: &Active) -> Moment {
        let readers = pivot.readers.iter().filter_map(|reader| self.active.get(reader));
        readers.map(Active::reach).fold(pivot.committed_reach, Moment::max)
    }

    fn link(&mut self, reader: Member, writer: Member) {
        self.change(reader, |reader| _ = reader.overwriters.insert(writer));
        self.change(writer, |writer| _ = writer.readers.insert(reader));
    }

    fn change(&mut self, member: Member, change: impl FnOnce(&mut Active)) {
        self.active.get_mut(&member).map(change);
    }

    fn check_doom(&self, member: Member, during: &str) -> Result<()> {
        let is_doomed = self.active.get(&member).is_some_and(|active| active.is_doomed);
        if is_doomed { Err(pivot_failure(during)) } else { Ok(()) }
    }
}

fn pivot_failure(during: &str) -> Error {
    failure(&format!("identification as a pivot, during {during}"))
}

fn failure(reason: &str) -> Error {
    let message = "could not serialize access due to read/write dependencies among transactions";
    Error::new(SERIALIZATION_FAILURE, message)
        .detail(format!("Reason code: Canceled on {reason}."))
        .hint("The transaction might succeed if retried.")
}

//! Events in the order in which they arose, each a reaction's number and its values as one string of bytes.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::{Error, Oid, Result};
use stampede_pager::varint;
use stampede_vector::{BATCH_ROWS, Batch, Layout, Vector};

use super::{Duty, Reaction};
use crate::spill::{SpillSpace, Spool, SpoolReader};

/// One read ends at whichever of these it reaches first.
const MAX_READ_EVENTS: u64 = 1 << 17;
const MAX_READ_BYTES: usize = 8 << 20;
const MAX_READ_RUNS: usize = 256;

pub struct EventQueue {
    kinds: Vec<EventKind>,
    spool: Spool,
}

/// What the events with one number share.
struct EventKind {
    reaction: Arc<Reaction>,
    role: Oid,
    /// The position of the last of them.
    last: u64,
}

/// Events that can be dealt with together.
pub struct EventRun {
    pub reaction: Arc<Reaction>,
    /// It caused the events, and so the reaction runs as it.
    pub role: Oid,
    pub values: Batch,
}

impl EventQueue {
    pub fn new(space: Arc<SpillSpace>) -> Self {
        Self { kinds: Vec::new(), spool: Spool::new(space) }
    }

    pub fn space(&self) -> &Arc<SpillSpace> {
        self.spool.space()
    }

    /// The position of the next event.
    pub fn end(&self) -> u64 {
        self.spool.rows()
    }

    /// In the order of their numbers.
    pub fn reactions(&self) -> impl Iterator<Item = &Reaction> {
        self.kinds.iter().map(|kind| &*kind.reaction)
    }

    /// Adds an event for each row of `values`, and returns the reaction's number.
    pub fn push(&mut self, reaction: &Arc<Reaction>, role: Oid, values: &Batch) -> Result<usize> {
        let fires_once = matches!(reaction.duty, Duty::StatementTrigger(_));
        let is_same = |kind: &EventKind| kind.reaction == *reaction && (kind.role == role || fires_once);
        let number = self.kinds.iter().rposition(is_same).unwrap_or_else(|| {
            self.kinds.push(EventKind { reaction: reaction.clone(), role, last: 0 });
            self.kinds.len() - 1
        });
        let mut bytes = Vec::new();
        for first in (0..values.rows).step_by(BATCH_ROWS) {
            let rows = first..values.rows.min(first + BATCH_ROWS);
            let (count, mut encoded) = (rows.len(), Vector::with_capacity(Layout::Varying, rows.len()));
            for row in rows {
                bytes.clear();
                for value in values.columns.iter().map(|column| column.get(row)) {
                    varint::put(&mut bytes, value.map_or(0, |value| value.len() as u64 + 1));
                    bytes.extend_from_slice(value.unwrap_or_default());
                }
                encoded.push(Some(&bytes));
            }
            self.spool.push(Batch::new([Vector::from_vec(vec![number as u32; count]), encoded], count))?;
        }
        (self.kinds[number].role, self.kinds[number].last) = (role, self.end().saturating_sub(1));
        Ok(number)
    }

    /// Forgets the events from `end` on.
    pub fn truncate(&mut self, end: u64) -> Result<()> {
        self.spool.truncate(end)
    }

    /// Takes some events off the front of `unread`, and gives those that `is_wanted` by number and position.
    ///
    /// A trigger's events keep their places. Between two of them, each constraint's are gathered in one run.
    pub fn read(
        &self,
        unread: &mut Range<u64>,
        is_wanted: &dyn Fn(usize, u64) -> bool,
    ) -> Result<Vec<EventRun>> {
        let (mut runs, mut first_open) = (Vec::<(usize, Vec<Vector>, usize)>::new(), 0);
        let (mut reader, mut size_bytes) = (SpoolReader::default(), 0);
        let end = unread.end.min(self.end()).min(unread.start + MAX_READ_EVENTS);
        while unread.start < end && size_bytes < MAX_READ_BYTES && runs.len() < MAX_READ_RUNS {
            let position = unread.start;
            unread.start += 1;
            let (block, row) = reader.locate(&self.spool, position)?;
            let number = block.columns[0].fixed::<u32>()[row] as usize;
            let EventKind { reaction, last, .. } = self.kinds.get(number).ok_or_else(malformed)?;
            let is_superseded = matches!(reaction.duty, Duty::StatementTrigger(_)) && position != *last;
            if is_superseded || !is_wanted(number, position) {
                continue;
            }
            let is_trigger = matches!(reaction.duty, Duty::RowTrigger(_) | Duty::StatementTrigger(_));
            let open = if is_trigger { runs.len().saturating_sub(1) } else { first_open };
            let run = (open..runs.len()).find(|&run| runs[run].0 == number).unwrap_or_else(|| {
                runs.push((number, reaction.layouts.iter().map(|&layout| Vector::new(layout)).collect(), 0));
                runs.len() - 1
            });
            first_open = if is_trigger { runs.len() } else { first_open };
            let bytes = block.columns[1].get(row).unwrap_or_default();
            decode(bytes, &mut runs[run].1).ok_or_else(malformed)?;
            runs[run].2 += 1;
            size_bytes += bytes.len();
        }
        unread.end = unread.end.min(self.end());
        let finish = |(number, columns, rows): (usize, Vec<Vector>, usize)| EventRun {
            reaction: self.kinds[number].reaction.clone(),
            role: self.kinds[number].role,
            values: Batch::new(columns, rows),
        };
        Ok(runs.into_iter().map(finish).collect())
    }
}

fn decode(mut bytes: &[u8], columns: &mut [Vector]) -> Option<()> {
    for column in columns {
        match (varint::take(&mut bytes)? as usize).checked_sub(1) {
            Some(size) => column.push(Some(bytes.split_off(..size)?)),
            None => column.push_null(),
        }
    }
    Some(())
}

fn malformed() -> Error {
    Error::internal("a queued event is malformed")
}

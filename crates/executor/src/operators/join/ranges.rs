//! Pairs each left row with ranges of spooled right rows.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use stampede_base::Result;
use stampede_vector::Batch;

use super::finder::{Demand, Finder, Need, Pairs};
use super::merge::MergeCursor;
use crate::spill::{Spool, SpoolReader};

/// Which right rows a left row is paired with.
pub(super) enum Candidates {
    All,
    Merged(MergeCursor),
}

pub(super) struct RangeFinder {
    right: Arc<Spool>,
    candidates: Candidates,
    reader: SpoolReader,
    /// The left rows that have candidates left, in order.
    open: VecDeque<(u32, Range<u64>)>,
    left_rows: usize,
}

impl RangeFinder {
    pub fn boxed(right: Arc<Spool>, candidates: Candidates) -> Box<dyn Finder> {
        Box::new(Self {
            right,
            candidates,
            reader: SpoolReader::default(),
            open: VecDeque::new(),
            left_rows: 0,
        })
    }

    /// Takes candidates from one block.
    fn take(&mut self, first_row: u64, demand: Demand<'_>, pairs: &mut Pairs) -> Result<()> {
        let (block, position) = self.reader.locate(&self.right, first_row)?;
        (pairs.block, pairs.block_start) = (block.clone(), first_row - position as u64);
        let block_rows = pairs.block_start..pairs.block_start + block.rows as u64;
        let quota = matches!(demand.need, Need::FirstOfLeft(_)).then(|| demand.quota(self.open.len()));
        for (left, range) in self.open.iter_mut().take_while(|(_, range)| block_rows.contains(&range.start)) {
            let room = quota.unwrap_or_else(|| demand.max_pairs - pairs.left.len());
            let end = range.end.min(block_rows.end).min(range.start + room as u64);
            pairs.push_run(
                *left,
                (range.start - block_rows.start) as usize..(end - block_rows.start) as usize,
            );
            range.start = end;
            if quota.is_none() && !range.is_empty() {
                break;
            }
        }
        Ok(())
    }
}

impl Finder for RangeFinder {
    fn begin(&mut self, left: &Batch) -> Result<()> {
        self.left_rows = left.rows;
        self.open.clear();
        match &mut self.candidates {
            Candidates::Merged(cursor) => cursor.find_ranges(left, &mut self.open)?,
            Candidates::All if self.right.rows() == 0 => {}
            Candidates::All => self.open.extend((0..left.rows as u32).map(|row| (row, 0..self.right.rows()))),
        }
        Ok(())
    }

    fn find(&mut self, demand: Demand<'_>, pairs: &mut Pairs) -> Result<()> {
        match demand.need {
            Need::FirstOfLeft(matched) => {
                self.open.retain(|(row, it)| !matched[*row as usize] && !it.is_empty())
            }
            Need::FirstOfRight(marks) if !demand.is_conditional => {
                // Equal ranges are marked from their start, so whoever marked this one's end has marked it all.
                while self.open.pop_front_if(|(_, range)| marks.contains(range.end - 1)).is_some() {}
            }
            _ => {}
        }
        if let Some((_, range)) = self.open.front() {
            self.take(range.start, demand, pairs)?;
        }
        while self.open.pop_front_if(|(_, range)| range.is_empty()).is_some() {}
        pairs.finished_rows = self.open.front().map_or(self.left_rows, |&(row, _)| row as usize);
        Ok(())
    }

    fn fork(&self) -> Box<dyn Finder> {
        let candidates = match &self.candidates {
            Candidates::All => Candidates::All,
            Candidates::Merged(cursor) => Candidates::Merged(cursor.fork()),
        };
        Self::boxed(self.right.clone(), candidates)
    }

    fn row_bytes(&self) -> usize {
        self.right.row_bytes()
    }
}

//! Finds matches in a hash table, or in right rows that fit in one only a piece at a time.

use std::sync::Arc;

use stampede_base::Result;
use stampede_base::workers::Workers;
use stampede_vector::Batch;

use super::table::{END, Table};
use crate::operators::join::finder::{Demand, Finder, Need, Pairs};
use crate::operators::join::keys::Keys;
use crate::operators::join::marks::Marks;
use crate::operators::join::piecewise::PiecewiseFinder;
use crate::spill::Spool;

pub(super) struct TableFinder {
    table: Arc<Table>,
    /// The number of the table's first row among all right rows.
    first_row: u64,
    left_rows: usize,
    /// The left rows with a match, in order, and the next candidate of each. Those before `done` have none left.
    left: Vec<u32>,
    right: Vec<u32>,
    done: usize,
    /// Whether the row at `done` has given some of its candidates.
    is_midway: bool,
}

impl TableFinder {
    pub fn new(table: Arc<Table>) -> Self {
        Self {
            table,
            first_row: 0,
            left_rows: 0,
            left: Vec::new(),
            right: Vec::new(),
            done: 0,
            is_midway: false,
        }
    }

    fn take_firsts(&mut self, max_pairs: usize, pairs: &mut Pairs) {
        let end = self.left.len().min(self.done + max_pairs);
        pairs.left.extend(&self.left[self.done..end]);
        pairs.right.extend(&self.right[self.done..end]);
        self.done = end;
    }

    /// Passes over the right rows that are marked.
    fn take_all(&mut self, demand: Demand<'_>, marks: Option<&Marks>, pairs: &mut Pairs) {
        if self.done == 0 && !self.is_midway {
            self.table.preload_matches(&self.right);
        }
        let mut steps = 0;
        while self.done < self.left.len() && steps < demand.max_pairs {
            let (left, mut right) = (self.left[self.done], self.right[self.done]);
            if let Some(marks) = marks.filter(|_| !demand.is_conditional && !self.is_midway) {
                // Whoever marks a key's first row goes on to mark the others.
                let first = self.first_row + u64::from(right);
                right = if marks.contains(first) { END } else { right };
                marks.insert(first);
            }
            while right != END && steps < demand.max_pairs {
                if !marks.is_some_and(|marks| marks.contains(self.first_row + u64::from(right))) {
                    pairs.push(left, right);
                }
                (right, steps) = (self.table.next_match(right), steps + 1);
            }
            (self.right[self.done], self.is_midway) = (right, right != END);
            self.done += usize::from(right == END);
        }
    }

    /// Gives a few candidates of each left row that has no match yet.
    fn take_round(&mut self, demand: Demand<'_>, matched: &[bool], pairs: &mut Pairs) {
        let (quota, mut open) = (demand.quota(self.left.len()), 0);
        for position in 0..self.left.len() {
            let left = self.left[position];
            let mut right = if matched[left as usize] { END } else { self.right[position] };
            let full = pairs.left.len() + quota;
            while right != END && pairs.left.len() < full {
                pairs.push(left, right);
                right = self.table.next_match(right);
            }
            (self.left[open], self.right[open]) = (left, right);
            open += usize::from(right != END);
        }
        self.left.truncate(open);
    }
}

impl Finder for TableFinder {
    fn begin(&mut self, left: &Batch) -> Result<()> {
        (self.left, self.right) = self.table.first_matches(&self.table.keys().of_left(left), left.rows);
        (self.left_rows, self.done) = (left.rows, 0);
        Ok(())
    }

    fn find(&mut self, demand: Demand<'_>, pairs: &mut Pairs) -> Result<()> {
        match demand.need {
            Need::FirstOfLeft(_) if !demand.is_conditional => self.take_firsts(self.left.len(), pairs),
            _ if self.table.has_unique_keys() => self.take_firsts(demand.max_pairs, pairs),
            Need::FirstOfLeft(matched) => self.take_round(demand, matched, pairs),
            Need::FirstOfRight(marks) => self.take_all(demand, Some(marks), pairs),
            Need::All => self.take_all(demand, None, pairs),
        }
        // Cloning the rows each time would make all threads write to the same reference counts.
        let rows = self.table.rows();
        if pairs.block.rows != rows.rows || pairs.block_start != self.first_row {
            (pairs.block, pairs.block_start) = (rows.clone(), self.first_row);
        }
        pairs.finished_rows = self.left.get(self.done).map_or(self.left_rows, |&row| row as usize);
        Ok(())
    }

    fn fork(&self) -> Box<dyn Finder> {
        Box::new(Self::new(self.table.clone()))
    }

    fn row_bytes(&self) -> usize {
        self.table.rows().memory_bytes() / self.table.rows().rows.max(1)
    }
}

/// Hashes each block of the right rows in turn.
pub(super) fn piecewise(right: Arc<Spool>, keys: Arc<Keys>) -> Box<dyn Finder> {
    let search = move |block, first_row| -> Result<Box<dyn Finder>> {
        let table = Table::build(vec![block], &keys, &Workers::serial(), None)?;
        Ok(Box::new(TableFinder { first_row, ..TableFinder::new(Arc::new(table)) }))
    };
    PiecewiseFinder::boxed(right, Arc::new(search))
}

//! Applies the sieves that hash joins have pushed down to a sequential scan, for as long as they repay it.

use std::sync::Arc;

use stampede_vector::{Batch, Vector};

use crate::operators::join::Sieve;

/// A sieve is judged each time that it has seen this many rows.
const TRIAL_ROWS: usize = 4096;
/// How many batches go by before one that let most rows through is tried again.
const RESTING_BATCHES: u32 = 64;

/// One thread's use of a sieve.
#[derive(Clone)]
pub(super) struct Sifter {
    sieve: Arc<Sieve>,
    /// Of the sieve's columns in the scan's batches.
    positions: Vec<usize>,
    seen_rows: usize,
    passed_rows: usize,
    resting_batches: u32,
}

impl Sifter {
    pub fn new(sieve: Arc<Sieve>, positions: Vec<usize>) -> Self {
        Self { sieve, positions, seen_rows: 0, passed_rows: 0, resting_batches: 0 }
    }

    /// Narrows `survivors`, which are some rows of `batch`, or all if there are none yet.
    pub fn apply(&mut self, batch: &Batch, survivors: &mut Option<Vec<u32>>) {
        if self.resting_batches > 0 {
            self.resting_batches -= 1;
            return;
        }
        let columns = self.positions.iter().map(|&position| &*batch.columns[position]);
        self.seen_rows += survivors.as_ref().map_or(batch.rows, Vec::len);
        let passed = match survivors.as_ref().filter(|rows| rows.len() < batch.rows) {
            None => self.sieve.passing(&columns.collect::<Vec<_>>(), batch.rows),
            Some(rows) => {
                let columns: Vec<Vector> = columns.map(|column| column.take(rows)).collect();
                let mut passed = self.sieve.passing(&columns.iter().collect::<Vec<_>>(), rows.len());
                passed.iter_mut().for_each(|position| *position = rows[*position as usize]);
                passed
            }
        };
        self.passed_rows += passed.len();
        *survivors = Some(passed);
        if self.seen_rows >= TRIAL_ROWS {
            self.resting_batches = if self.passed_rows * 2 > self.seen_rows { RESTING_BATCHES } else { 0 };
            (self.seen_rows, self.passed_rows) = (0, 0);
        }
    }
}

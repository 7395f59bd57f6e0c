//! Which right rows have found a match, and the stream of those that are wanted once all left rows are done.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::{Result, backend};
use stampede_plan::JoinKind;
use stampede_vector::Batch;

use super::finder::RightRows;
use super::shape::Shape;
use crate::context::Context;
use crate::spill::SpoolReader;
use crate::stream::Stream;

const BATCHES_PER_MORSEL: u64 = 8;

/// A bit for each right row. A thread reads another's marks only after it has synchronised with that thread,
/// or to save itself work.
pub(crate) struct Marks {
    rows: RightRows,
    words: Vec<AtomicU64>,
}

impl Marks {
    pub fn new(rows: RightRows) -> Arc<Self> {
        Arc::new(Self { words: (0..rows.count().div_ceil(64)).map(|_| AtomicU64::new(0)).collect(), rows })
    }

    #[inline]
    pub fn contains(&self, row: u64) -> bool {
        self.words[(row / 64) as usize].load(Relaxed) >> (row % 64) & 1 != 0
    }

    #[inline]
    pub fn insert(&self, row: u64) {
        if !self.contains(row) {
            self.words[(row / 64) as usize].fetch_or(1 << (row % 64), Relaxed);
        }
    }
}

/// The right rows that have a match, for a right semi join, or else those that have none.
pub(super) struct MarkedRows {
    shape: Arc<Shape>,
    marks: Arc<Marks>,
    batch_rows: usize,
    morsel_rows: u64,
    unread: Range<u64>,
    reader: SpoolReader,
}

impl MarkedRows {
    pub fn new(shape: Arc<Shape>, marks: Arc<Marks>, context: &Context) -> Self {
        let batch_rows = context.settings().batch_rows;
        let morsel_rows = batch_rows as u64 * BATCHES_PER_MORSEL;
        Self { shape, marks, batch_rows, morsel_rows, unread: 0..0, reader: SpoolReader::default() }
    }

    /// Starts on all morsels at once.
    pub fn whole(self) -> Self {
        Self { unread: 0..self.marks.rows.count(), ..self }
    }
}

impl Stream for MarkedRows {
    fn next(&mut self, _: usize) -> Result<Option<Batch>> {
        let wants_marked = self.shape.kind == JoinKind::RightSemi;
        while !self.unread.is_empty() {
            backend::check_interrupts()?;
            let (block, start) = self.marks.rows.locate(&mut self.reader, self.unread.start)?;
            let mut chosen = Vec::new();
            for (position, row) in (start as u32..block.rows as u32).zip(&mut self.unread) {
                if self.marks.contains(row) == wants_marked {
                    chosen.push(position);
                    if chosen.len() == self.batch_rows {
                        break;
                    }
                }
            }
            if !chosen.is_empty() {
                return Ok(Some(self.shape.outputs.of_right(block, &chosen)));
            }
        }
        Ok(None)
    }

    fn morsels(&self) -> usize {
        self.marks.rows.count().div_ceil(self.morsel_rows).max(1) as usize
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        let first = morsel as u64 * self.morsel_rows;
        self.unread = first..self.marks.rows.count().min(first + self.morsel_rows);
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        let (shape, marks) = (self.shape.clone(), self.marks.clone());
        Some(Box::new(Self { shape, marks, unread: 0..0, reader: SpoolReader::default(), ..*self }))
    }
}

//! A finished sort: key ranges that threads read independently.
//!
//! A range is sorted or merged only when it is read, so its records are still in cache when they are used.
//! Reading changes nothing that is shared, so a range gives the same records in the same order every time.

use std::sync::Arc;

use stampede_base::memory::Budget;
use stampede_base::{Result, backend};
use stampede_vector::BATCH_ROWS;

use crate::chunk::Chunk;
use crate::external::{RangeMerger, Spilled};
use crate::in_memory::{Partitioned, RangeSorter};
use crate::memory::{Charge, Sizing, SlabPool};
use crate::options::Tracer;
use crate::tie::TieForm;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortMethod {
    InMemory,
    TopN,
    External,
}

impl SortMethod {
    /// PostgreSQL's word for it, which tools that read plans know.
    pub fn name(self) -> &'static str {
        match self {
            Self::InMemory => "quicksort",
            Self::TopN => "top-N heapsort",
            Self::External => "external merge",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SortStats {
    pub method: SortMethod,
    /// The most that the budget has held so far.
    pub memory_bytes: usize,
    pub disk_bytes: u64,
    /// How many runs were written from memory.
    pub runs: usize,
}

pub(crate) enum Contents {
    InMemory(Partitioned),
    Spilled(Box<Spilled>),
}

pub(crate) struct Finished {
    pub contents: Contents,
    pub method: SortMethod,
    pub tie_form: TieForm,
    pub sizing: Sizing,
    pub budget: Arc<Budget>,
    pub tracer: Tracer,
    /// Holds the slabs' place in the budget.
    pub _pool: SlabPool,
}

impl Drop for Finished {
    fn drop(&mut self) {
        let (kind, used, size_bytes) = match &self.contents {
            Contents::InMemory(_) => ("internal", "memory", self.budget.peak_bytes() as u64),
            Contents::Spilled(spilled) => ("external", "disk", spilled.totals.disk_bytes),
        };
        self.tracer.line(format_args!("{kind} sort ended, {} kB of {used} used", size_bytes.div_ceil(1024)));
    }
}

/// Its memory and files go when the last clone and reader have.
#[derive(Clone)]
pub struct Sorted(Arc<Finished>);

impl Sorted {
    pub(crate) fn new(finished: Finished) -> Self {
        Self(Arc::new(finished))
    }

    pub fn rows(&self) -> u64 {
        match &self.0.contents {
            Contents::InMemory(records) => records.rows(),
            Contents::Spilled(spilled) => spilled.totals.rows,
        }
    }

    /// At least one. A range may be empty, and equal keys may lie on both sides of a boundary.
    pub fn ranges(&self) -> usize {
        match &self.0.contents {
            Contents::InMemory(records) => records.ranges(),
            Contents::Spilled(spilled) => spilled.ranges(),
        }
    }

    /// How many readers the budget has room for at once.
    pub fn max_readers(&self) -> usize {
        self.0.sizing.lanes
    }

    pub fn reader(&self) -> RangeReader {
        RangeReader {
            sorter: RangeSorter::default(),
            next_row: 0,
            merger: None,
            chunk: Chunk::default(),
            charge: Charge::new(&self.0.budget),
            sort: self.0.clone(),
        }
    }

    pub fn stats(&self) -> SortStats {
        let (disk_bytes, runs) = match &self.0.contents {
            Contents::InMemory(_) => (0, 0),
            Contents::Spilled(spilled) => (spilled.totals.disk_bytes, spilled.totals.runs),
        };
        SortStats { method: self.0.method, memory_bytes: self.0.budget.peak_bytes(), disk_bytes, runs }
    }
}

/// One thread's way into the ranges. It is cheapest when it is kept, and given ranges in order.
pub struct RangeReader {
    sorter: RangeSorter,
    /// The first of the sorter's rows that has not been returned.
    next_row: usize,
    merger: Option<RangeMerger>,
    chunk: Chunk,
    charge: Charge,
    sort: Arc<Finished>,
}

impl RangeReader {
    pub fn open(&mut self, range: usize) -> Result<()> {
        backend::check_interrupts()?;
        let working_bytes = match &self.sort.contents {
            Contents::InMemory(records) => {
                records.sort_range(range, &mut self.sorter);
                self.next_row = 0;
                self.sorter.memory_bytes()
            }
            Contents::Spilled(spilled) => {
                let merger = self.merger.get_or_insert_with(|| RangeMerger::new(spilled, &self.sort.sizing));
                merger.open(spilled, range)?;
                merger.memory_bytes()
            }
        };
        self.charge.set(working_bytes + self.chunk.memory_bytes());
        Ok(())
    }

    /// The next records of the open range: at least one, and no more than a batch.
    pub fn next_chunk(&mut self) -> Result<Option<&Chunk>> {
        backend::check_interrupts()?;
        self.chunk.clear();
        let Finished { contents, tie_form, sizing, .. } = &*self.sort;
        if let (Contents::Spilled(spilled), Some(merger)) = (contents, &mut self.merger) {
            merger.fill(spilled, *tie_form, &mut self.chunk)?;
        } else if self.next_row < self.sorter.rows() {
            let rows = (sizing.chunk_bytes / self.sorter.mean_record_bytes()).clamp(1, BATCH_ROWS);
            let end = self.sorter.rows().min(self.next_row + rows);
            self.sorter.gather(self.next_row..end, *tie_form, &mut self.chunk);
            self.next_row = end;
        }
        Ok(Some(&self.chunk).filter(|chunk| !chunk.is_empty()))
    }
}

//! What each join method provides: the right rows that may match a batch of left rows.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::Result;
use stampede_vector::Batch;

use crate::spill::{Spool, SpoolReader};

/// One thread's search of the right side.
pub(crate) trait Finder: Send {
    /// Turns to a new batch of left rows.
    fn begin(&mut self, left: &Batch) -> Result<()>;

    /// Fills `pairs`, whose lists are empty, with the next candidates. There may be none even before the end.
    fn find(&mut self, demand: Demand<'_>, pairs: &mut Pairs) -> Result<()>;

    /// A finder for another thread.
    fn fork(&self) -> Box<dyn Finder>;

    /// About the memory that a right row takes.
    fn row_bytes(&self) -> usize;
}

#[derive(Clone, Copy)]
pub(crate) struct Demand<'a> {
    pub max_pairs: usize,
    pub need: Need<'a>,
    /// Whether a candidate may yet fail the join's conditions.
    pub is_conditional: bool,
}

/// Which matches bear on the result. A finder may give more.
#[derive(Clone, Copy)]
pub(crate) enum Need<'a> {
    /// All of them, in the order of the left rows.
    All,
    /// One for each left row whose flag is not set, in any order.
    FirstOfLeft(&'a [bool]),
    /// One for each right row that is not marked, in any order.
    FirstOfRight(&'a super::marks::Marks),
}

impl Demand<'_> {
    /// How many candidates each of `open_rows` is given in a round, when one match is enough.
    pub fn quota(&self, open_rows: usize) -> usize {
        if self.is_conditional { (self.max_pairs / open_rows.max(1)).max(1) } else { 1 }
    }
}

#[derive(Default)]
pub(crate) struct Pairs {
    pub left: Vec<u32>,
    /// Positions in `block`.
    pub right: Vec<u32>,
    pub block: Batch,
    /// The number of the block's first row among all right rows.
    pub block_start: u64,
    /// How many of the first left rows will have no more candidates.
    pub finished_rows: usize,
}

impl Pairs {
    pub fn clear(&mut self) {
        self.left.clear();
        self.right.clear();
    }

    #[inline]
    pub fn push(&mut self, left: u32, right: u32) {
        self.left.push(left);
        self.right.push(right);
    }

    /// Pairs a left row with each of some right rows.
    pub fn push_run(&mut self, left: u32, right: Range<usize>) {
        self.right.extend(right.start as u32..right.end as u32);
        self.left.resize(self.right.len(), left);
    }

    /// Keeps the pairs at these positions, which ascend.
    pub fn keep(&mut self, positions: &[u32]) {
        for rows in [&mut self.left, &mut self.right].into_iter().filter(|rows| rows.len() > positions.len())
        {
            positions.iter().enumerate().for_each(|(to, &from)| rows[to] = rows[from as usize]);
            rows.truncate(positions.len());
        }
    }
}

/// All rows of the right side, numbered from zero.
#[derive(Clone)]
pub(crate) enum RightRows {
    Hashed(Arc<super::hash::Table>),
    Spooled(Arc<Spool>),
}

impl RightRows {
    pub fn count(&self) -> u64 {
        match self {
            Self::Hashed(table) => table.rows().rows as u64,
            Self::Spooled(spool) => spool.rows(),
        }
    }

    /// The block that holds `row`, and the row's position in it.
    pub fn locate<'a>(&'a self, reader: &'a mut SpoolReader, row: u64) -> Result<(&'a Batch, usize)> {
        match self {
            Self::Hashed(table) => Ok((table.rows(), row as usize)),
            Self::Spooled(spool) => reader.locate(spool, row),
        }
    }
}

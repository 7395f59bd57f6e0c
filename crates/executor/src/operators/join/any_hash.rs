//! The join on an OR of equalities.
//!
//! The right rows are spooled as for a nested loop, and each key gets a directory from hashes to row numbers. A
//! left row's candidates are those of any directory, each once. The join's conditions then decide. Rows that do
//! not fit in memory with their directories are searched a block at a time.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::memory::Budget;
use stampede_base::{Result, backend};
use stampede_vector::Batch;

use super::finder::{Demand, Finder, Need, Pairs, RightRows};
use super::keys::{KeyedInputs, Keys};
use super::piecewise::PiecewiseFinder;
use super::probe;
use super::shape::Shape;
use crate::context::Context;
use crate::scope::Dependencies;
use crate::spill::Spool;
use crate::stream::{Operator, Ready, Stream, spool_all};

const NO_ROW: u32 = u32::MAX;

pub(super) struct AnyHashJoin {
    pub inputs: KeyedInputs,
    pub right_reads: Dependencies,
    pub shape: Arc<Shape>,
}

struct RightSide {
    spool: Arc<Spool>,
    keys: Arc<[Keys]>,
    /// All of the rows, if they fit.
    whole: Option<(Arc<Hashed>, Budget)>,
}

impl Operator for AnyHashJoin {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let right = context.across_runs(&self.right_reads, |context| self.read_right(context))?;
        if right.spool.rows() == 0 && !self.shape.keeps_unmatched_left() {
            return Ok(Ready::boxed(Vec::new()));
        }
        let finder = match &right.whole {
            Some((hashed, _)) => AnyFinder::boxed(hashed.clone()),
            None => {
                let keys = right.keys.clone();
                let search = move |block, first| Ok(AnyFinder::boxed(Hashed::new(block, first, &keys)));
                PiecewiseFinder::boxed(right.spool.clone(), Arc::new(search))
            }
        };
        let left = self.inputs.left.clone().open(context)?;
        probe::open(&self.shape, left, finder, Some(RightRows::Spooled(right.spool.clone())), context)
    }
}

impl AnyHashJoin {
    fn read_right(&self, context: &Context) -> Result<RightSide> {
        let spool = spool_all(self.inputs.right.clone().open(context)?, context)?;
        let (keys, budget): (Arc<[Keys]>, _) = (self.inputs.keys.each().into(), context.work_budget());
        let directory_bytes = keys.len() * spool.rows() as usize * Directory::ROW_BYTES;
        let mut whole = None;
        if spool.rows() < NO_ROW.into() && budget.try_reserve(spool.size_bytes() + directory_bytes) {
            let mut rows = Batch::default();
            spool.iter().try_for_each(|block| block.map(|block| rows.append(&block)))?;
            whole = Some((Hashed::new(rows, 0, &keys), budget));
        }
        Ok(RightSide { spool: Arc::new(spool), keys, whole })
    }
}

/// Some right rows, and a directory of them for each key.
struct Hashed {
    rows: Batch,
    /// The number of the first among all right rows.
    first_row: u64,
    keys: Arc<[Keys]>,
    directories: Vec<Directory>,
}

impl Hashed {
    fn new(rows: Batch, first_row: u64, keys: &Arc<[Keys]>) -> Arc<Self> {
        let directory = |key: &Keys| match rows.rows {
            0 => Directory::new(Vec::new()),
            count => Directory::new(key.matchable_hashes(&key.of_right(&rows), count)),
        };
        let directories = keys.iter().map(directory).collect();
        Arc::new(Self { rows, first_row, keys: keys.clone(), directories })
    }
}

/// Chains of rows, in ascending order, by the low bits of their hashes.
struct Directory {
    firsts: Vec<u32>,
    /// For each row, the high bits of its hash and the next row of its chain.
    links: Vec<(u32, u32)>,
}

impl Directory {
    /// Counts the hashes that it is made from.
    const ROW_BYTES: usize = 32;

    fn new(hashes: Vec<Option<u64>>) -> Self {
        let mut firsts = vec![NO_ROW; hashes.len().next_power_of_two()];
        let (mask, mut links) = (firsts.len() - 1, vec![(0, NO_ROW); hashes.len()]);
        for (row, hash) in hashes.into_iter().enumerate().rev() {
            if let Some(hash) = hash {
                let next = std::mem::replace(&mut firsts[hash as usize & mask], row as u32);
                links[row] = ((hash >> 32) as u32, next);
            }
        }
        Self { firsts, links }
    }

    fn find(&self, hash: u64, rows: &mut Vec<u32>) {
        let mut row = self.firsts[hash as usize & (self.firsts.len() - 1)];
        while let Some(&(high_bits, next)) = self.links.get(row as usize) {
            rows.extend((high_bits == (hash >> 32) as u32).then_some(row));
            row = next;
        }
    }
}

struct AnyFinder {
    right: Arc<Hashed>,
    /// For each key, of each left row.
    hashes: Vec<Vec<Option<u64>>>,
    /// The left rows that may have candidates left.
    unfinished: Range<usize>,
    /// Those of the first unfinished row, last first. Empty until they are looked up.
    candidates: Vec<u32>,
}

impl AnyFinder {
    fn boxed(right: Arc<Hashed>) -> Box<dyn Finder> {
        Box::new(Self { right, hashes: Vec::new(), unfinished: 0..0, candidates: Vec::new() })
    }

    fn look_up(&mut self, left: usize) {
        for (directory, hashes) in self.right.directories.iter().zip(&self.hashes) {
            hashes[left].inspect(|&hash| directory.find(hash, &mut self.candidates));
        }
        self.candidates.sort_by(|a, b| b.cmp(a));
        self.candidates.dedup();
    }
}

impl Finder for AnyFinder {
    fn begin(&mut self, left: &Batch) -> Result<()> {
        let of_left = |key: &Keys| key.matchable_hashes(&key.of_left(left), left.rows);
        (self.hashes, self.unfinished) = (self.right.keys.iter().map(of_left).collect(), 0..left.rows);
        self.candidates.clear();
        Ok(())
    }

    fn find(&mut self, demand: Demand<'_>, pairs: &mut Pairs) -> Result<()> {
        while !self.unfinished.is_empty() && pairs.left.len() < demand.max_pairs {
            let left = self.unfinished.start;
            if matches!(demand.need, Need::FirstOfLeft(matched) if matched[left]) {
                self.candidates.clear();
            } else if self.candidates.is_empty() {
                backend::check_interrupts()?;
                self.look_up(left);
            }
            let kept = self.candidates.len().saturating_sub(demand.max_pairs - pairs.left.len());
            self.candidates.drain(kept..).rev().for_each(|right| pairs.push(left as u32, right));
            self.unfinished.start += usize::from(self.candidates.is_empty());
        }
        (pairs.block, pairs.block_start) = (self.right.rows.clone(), self.right.first_row);
        pairs.finished_rows = self.unfinished.start;
        Ok(())
    }

    fn fork(&self) -> Box<dyn Finder> {
        Self::boxed(self.right.clone())
    }

    fn row_bytes(&self) -> usize {
        self.right.rows.memory_bytes() / self.right.rows.rows.max(1)
    }
}

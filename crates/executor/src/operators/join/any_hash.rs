//! The join on an OR of equalities.
//!
//! The right rows are spooled as for a nested loop, and each key gets a directory from hashes to row numbers. A
//! left row's candidates are those of any directory, each once. The join's conditions then decide.

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use stampede_base::memory::Budget;
use stampede_base::{Result, backend};
use stampede_vector::{BATCH_ROWS, Batch};

use super::finder::RightRows;
use super::keys::{KeyedInputs, Keys};
use super::probe;
use super::ranges::{Candidates, RangeFinder};
use super::shape::Shape;
use crate::context::Context;
use crate::gather::in_order;
use crate::scope::Dependencies;
use crate::spill::Spool;
use crate::stream::{Operator, Stream};

const NO_ROW: u64 = u64::MAX;

pub(super) struct AnyHashJoin {
    pub inputs: KeyedInputs,
    pub right_reads: Dependencies,
    pub shape: Arc<Shape>,
}

impl Operator for AnyHashJoin {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let right = context.across_runs(&self.right_reads, |context| Hashed::read(&self.inputs, context))?;
        let spool = right.spool.clone();
        let cursor = AnyCursor { right, hashes: Vec::new(), unseen: 0..0 };
        let finder = RangeFinder::boxed(spool.clone(), Candidates::AnyKey(cursor));
        let left = self.inputs.left.clone().open(context)?;
        probe::open(&self.shape, left, finder, Some(RightRows::Spooled(spool)), context)
    }
}

struct Hashed {
    spool: Arc<Spool>,
    keys: Vec<Keys>,
    directories: Vec<Directory>,
    /// Counts the directories, which cannot spill.
    _budget: Budget,
}

impl Hashed {
    fn read(inputs: &KeyedInputs, context: &Context) -> Result<Self> {
        let (keys, mut spool) = (inputs.keys.each(), context.spool());
        let mut hashes = vec![Vec::new(); keys.len()];
        in_order(inputs.right.clone().open(context)?, context)?.drain(&mut |batch| {
            for (key, hashes) in keys.iter().zip(&mut hashes) {
                hashes.extend(key.matchable_hashes(&key.of_right(&batch), batch.rows));
            }
            spool.push(batch).map(ControlFlow::Continue)
        })?;
        let (directories, budget) = (hashes.into_iter().map(Directory::new), context.work_budget());
        budget.force_reserve(keys.len() * spool.rows() as usize * Directory::ROW_BYTES);
        Ok(Self {
            spool: Arc::new(joined(spool, context)?),
            directories: directories.collect(),
            keys,
            _budget: budget,
        })
    }
}

/// Candidates lie anywhere, and a round of pairs takes from one block. So rows that fit in memory become one.
fn joined(spool: Spool, context: &Context) -> Result<Spool> {
    if spool.space().disk_bytes() > 0 {
        return Ok(spool);
    }
    let (mut whole, mut rows) = (context.spool(), Batch::default());
    spool.iter().try_for_each(|block| block.map(|block| rows.append(&block)))?;
    whole.push(rows)?;
    Ok(if whole.space().disk_bytes() > 0 { spool } else { whole })
}

/// Chains of rows, in ascending order, by the low bits of their hashes.
struct Directory {
    firsts: Vec<u64>,
    /// For each row, its hash and the next row of its chain.
    links: Vec<(u64, u64)>,
}

impl Directory {
    const ROW_BYTES: usize = 32;

    fn new(hashes: Vec<Option<u64>>) -> Self {
        let mut firsts = vec![NO_ROW; hashes.len().next_power_of_two()];
        let (mask, mut links) = (firsts.len() - 1, vec![(0, NO_ROW); hashes.len()]);
        for (row, hash) in hashes.into_iter().enumerate().rev() {
            if let Some(hash) = hash {
                links[row] = (hash, std::mem::replace(&mut firsts[hash as usize & mask], row as u64));
            }
        }
        Self { firsts, links }
    }

    fn find(&self, hash: u64, rows: &mut Vec<u64>) {
        let mut row = self.firsts[hash as usize & (self.firsts.len() - 1)];
        while let Some(&(other, next)) = self.links.get(row as usize) {
            rows.extend((other == hash).then_some(row));
            row = next;
        }
    }
}

/// A thread's place in a batch of left rows.
pub(super) struct AnyCursor {
    right: Arc<Hashed>,
    /// For each key, of each left row.
    hashes: Vec<Vec<Option<u64>>>,
    pub unseen: Range<usize>,
}

impl AnyCursor {
    pub fn fork(&self) -> Self {
        Self { right: self.right.clone(), hashes: Vec::new(), unseen: 0..0 }
    }

    pub fn begin(&mut self, left: &Batch) {
        let of_left = |key: &Keys| key.matchable_hashes(&key.of_left(left), left.rows);
        (self.hashes, self.unseen) = (self.right.keys.iter().map(of_left).collect(), 0..left.rows);
    }

    /// Appends the candidates of further left rows, until there are about a batch of ranges.
    pub fn find_ranges(&mut self, found: &mut VecDeque<(u32, Range<u64>)>) -> Result<()> {
        let mut rows = Vec::new();
        while found.len() < BATCH_ROWS
            && let Some(left) = self.unseen.next()
        {
            backend::check_interrupts()?;
            rows.clear();
            for (directory, hashes) in self.right.directories.iter().zip(&self.hashes) {
                hashes[left].inspect(|&hash| directory.find(hash, &mut rows));
            }
            rows.sort();
            let runs = rows.chunk_by(|earlier, later| later - earlier <= 1);
            found.extend(runs.map(|run| (left as u32, run[0]..run[run.len() - 1] + 1)));
        }
        Ok(())
    }
}

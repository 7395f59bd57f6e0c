//! Nested loops: over right rows that are read once, or over a right side that runs again for each left row.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_plan::ColumnId;
use stampede_vector::Batch;

use super::finder::{Demand, Finder, Need, Pairs, RightRows};
use super::probe;
use super::ranges::{Candidates, RangeFinder};
use super::repeats::Repeats;
use super::shape::Shape;
use crate::context::Context;
use crate::gather::in_order;
use crate::operators::scan::{FirstRows, Lookup};
use crate::scope::Dependencies;
use crate::stream::{ANY_ROWS, Operator, Ready, Stream, spool_all};

/// A round of a lateral join ends once its right rows take this much.
const MAX_ROUND_BYTES: usize = 1 << 20;

pub(super) struct NestedLoop {
    pub left: Arc<dyn Operator>,
    pub right: Arc<dyn Operator>,
    pub right_reads: Dependencies,
    pub shape: Arc<Shape>,
}

impl Operator for NestedLoop {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let read = |context: &Context| spool_all(self.right.clone().open(context)?, context);
        let right = context.across_runs(&self.right_reads, read)?;
        if right.rows() == 0 && !self.shape.keeps_unmatched_left() {
            return Ok(Ready::boxed(Vec::new()));
        }
        let (left, finder) =
            (self.left.clone().open(context)?, RangeFinder::boxed(right.clone(), Candidates::All));
        probe::open(&self.shape, left, finder, Some(RightRows::Spooled(right)), context)
    }
}

pub(super) struct LateralJoin {
    pub left: Arc<dyn Operator>,
    pub right: Arc<dyn Operator>,
    /// The left columns that the right side reads, and their positions.
    pub passed: (Arc<[ColumnId]>, Vec<usize>),
    pub stand_in: Option<StandIn>,
    /// The right rows depend on the passed values alone.
    pub is_repeatable: bool,
    pub shape: Arc<Shape>,
}

/// Does the right side's work for a batch of left rows at once, when it can.
pub(super) enum StandIn {
    Lookup(Arc<Lookup>),
    FirstRows(Arc<FirstRows>),
}

impl Operator for LateralJoin {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let finder = match &self.stand_in {
            Some(StandIn::Lookup(lookup)) => lookup.finder(context),
            Some(StandIn::FirstRows(first_rows)) => first_rows.finder(context)?,
            None => None,
        };
        let finder =
            finder.unwrap_or_else(|| LateralFinder::boxed(self.clone(), context.with_memory_of_runs()));
        probe::open(&self.shape, self.left.clone().open(context)?, finder, None, context)
    }
}

struct LateralFinder {
    join: Arc<LateralJoin>,
    context: Context,
    /// The join's, under a count of this thread's own.
    columns: Arc<[ColumnId]>,
    passed: Batch,
    unfinished: Range<usize>,
    /// The run for the first unfinished row, and how many rows it has given.
    run: Option<(Box<dyn Stream>, usize)>,
    repeats: Repeats,
}

impl LateralFinder {
    fn boxed(join: Arc<LateralJoin>, context: Context) -> Box<dyn Finder> {
        let columns = Arc::from(&*join.passed.0);
        let repeats = Repeats::new(join.is_repeatable && context.settings().memoizes);
        Box::new(Self {
            join,
            context,
            columns,
            repeats,
            passed: Batch::default(),
            unfinished: 0..0,
            run: None,
        })
    }

    /// The next right rows for the first unfinished left row.
    fn read(&mut self, wanted: impl Fn(usize) -> usize) -> Result<Option<Batch>> {
        let (stream, given_rows) = match &mut self.run {
            Some(run) => run,
            none if let Some(batches) = self.repeats.find(self.unfinished.start) => {
                none.insert((Ready::boxed(batches), 0))
            }
            none => {
                backend::check_interrupts()?;
                let row = self.passed.slice(self.unfinished.start..self.unfinished.start + 1);
                let context = self.context.with_outer(&self.columns, row);
                none.insert((in_order(self.join.right.clone().open(&context)?, &context)?, 0))
            }
        };
        let batch = stream.next(wanted(*given_rows))?;
        match &batch {
            Some(batch) => self.repeats.record(batch),
            None => self.repeats.complete(self.unfinished.start),
        }
        Ok(batch.inspect(|batch| *given_rows += batch.rows))
    }

    fn finish_row(&mut self) {
        self.run = None;
        self.unfinished.start += 1;
    }
}

impl Finder for LateralFinder {
    fn begin(&mut self, left: &Batch) -> Result<()> {
        self.passed = left.project(self.join.passed.1.iter().copied());
        self.repeats.begin(&self.passed);
        self.unfinished = 0..left.rows;
        Ok(())
    }

    fn find(&mut self, demand: Demand<'_>, pairs: &mut Pairs) -> Result<()> {
        pairs.block = Batch::default();
        let last_row = self.unfinished.end.min(self.unfinished.start + demand.max_pairs);
        let matched = if let Need::FirstOfLeft(matched) = demand.need { Some(matched) } else { None };
        while self.unfinished.start < last_row
            && pairs.block.rows < demand.max_pairs
            && pairs.block.memory_bytes() < MAX_ROUND_BYTES
        {
            let (row, room) = (self.unfinished.start, demand.max_pairs - pairs.block.rows);
            let wants_all = demand.max_pairs >= self.context.settings().batch_rows;
            let batch = match matched {
                Some(matched) if matched[row] => None,
                Some(_) => self.read(|given_rows| given_rows + 1)?,
                None => self.read(|_| if wants_all { ANY_ROWS } else { room })?,
            };
            let Some(batch) = batch else {
                self.finish_row();
                continue;
            };
            pairs.push_run(row as u32, pairs.block.rows..pairs.block.rows + batch.rows);
            pairs.block.append(&batch);
            match matched {
                Some(_) if demand.is_conditional => break,
                Some(_) => {
                    self.repeats.complete(row);
                    self.finish_row();
                }
                None => {}
            }
        }
        pairs.finished_rows = self.unfinished.start;
        Ok(())
    }

    fn fork(&self) -> Box<dyn Finder> {
        Self::boxed(self.join.clone(), self.context.for_one_thread())
    }

    fn row_bytes(&self) -> usize {
        0
    }
}

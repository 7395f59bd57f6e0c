//! The hash join: in memory while its right side fits, and partition by partition when it does not.

mod directory;
mod finders;
mod key_set;
mod partitioned;
mod sieve;
mod table;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use key_set::KeySet;
pub(crate) use sieve::{Origin, Sieve};
use stampede_base::Result;
use stampede_plan::Fact;
use stampede_vector::Batch;
pub(crate) use table::Table;

use self::finders::TableFinder;
use self::partitioned::{Partitioner, Share};
use self::table::{MAX_ROWS, ROW_OVERHEAD_BYTES};
use super::finder::RightRows;
use super::keys::KeyedInputs;
use super::probe;
use super::shape::Shape;
use crate::context::Context;
use crate::scope::Dependencies;
use crate::spill::Spool;
use crate::stream::{Operator, Ready, Stream, consume};

pub(super) struct HashJoin {
    pub inputs: KeyedInputs,
    pub right_reads: Dependencies,
    /// Present if left rows without a match can be dropped at their scan.
    pub origin: Option<Origin>,
    /// The plan asks for partitions, whatever the size of the right side.
    pub is_redistributed: bool,
    pub shape: Arc<Shape>,
}

enum Built {
    InMemory(Arc<Table>),
    Partitioned(Partitioner, Vec<Arc<Spool>>),
}

impl Operator for HashJoin {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        match &*context.across_runs(&self.right_reads, |context| self.build(context))? {
            Built::InMemory(table) if table.rows().rows == 0 && !self.shape.keeps_unmatched_left() => {
                Ok(Ready::boxed(Vec::new()))
            }
            Built::InMemory(table) => {
                let sieve = |origin| Sieve { origin, table: table.clone(), above: context.sieves.clone() };
                let sifting = self.origin.clone().map(|origin| context.with_sieve(sieve(origin)));
                self.probe(
                    self.inputs.left.clone().open(sifting.as_ref().unwrap_or(context))?,
                    table.clone(),
                    context,
                )
            }
            Built::Partitioned(partitioner, right) => {
                partitioned::open(self.clone(), partitioner, right, context)
            }
        }
    }
}

/// What one thread has read of the right side.
#[derive(Default)]
struct Collected {
    /// Each with its morsel.
    batches: Vec<(usize, Batch)>,
    spilled: Option<Share>,
}

impl HashJoin {
    fn build(&self, context: &Context) -> Result<Built> {
        let (keys, budget, total_rows) = (&self.inputs.keys, context.work_budget(), AtomicU64::new(0));
        let partitioner = std::sync::OnceLock::new();
        let spill = |seat: &mut Collected, partitioner: &Partitioner| {
            let share = seat.spilled.get_or_insert_with(|| partitioner.share(0));
            seat.batches.drain(..).try_for_each(|(_, batch)| share.push(&batch, &keys.of_right(&batch)))
        };
        let right = self.inputs.right.clone().open(context)?;
        let mut seats = consume(
            right,
            &context.workers,
            || Ok(Collected::default()),
            |seat, place, batch| {
                let fits = !self.is_redistributed
                    && partitioner.get().is_none()
                    && total_rows.fetch_add(batch.rows as u64, Relaxed) < MAX_ROWS
                    && budget.try_reserve(batch.memory_bytes() + batch.rows * ROW_OVERHEAD_BYTES);
                seat.batches.push((place.morsel, batch));
                if fits {
                    Ok(())
                } else {
                    spill(seat, partitioner.get_or_init(|| Partitioner::new(keys, context)))
                }
            },
        )?;
        if let Some(partitioner) = partitioner.into_inner() {
            seats.iter_mut().try_for_each(|seat| spill(seat, &partitioner))?;
            drop(budget);
            return Ok(Built::Partitioned(
                partitioner,
                Share::finish(seats.into_iter().filter_map(|it| it.spilled))?,
            ));
        }
        let mut batches: Vec<_> = seats.into_iter().flat_map(|seat| seat.batches).collect();
        batches.sort_by_key(|&(morsel, _)| morsel);
        let batches = batches.into_iter().map(|(_, batch)| batch).collect();
        let table = Table::build(batches, keys, &context.workers, Some(budget))?;
        self.record(&table);
        Ok(Built::InMemory(Arc::new(table)))
    }

    fn probe(&self, left: Box<dyn Stream>, table: Arc<Table>, context: &Context) -> Result<Box<dyn Stream>> {
        let finder = Box::new(TableFinder::new(table.clone()));
        probe::open(&self.shape, left, finder, Some(RightRows::Hashed(table)), context)
    }

    fn record(&self, table: &Table) {
        self.shape.meter.record("Buckets", Fact::Count(table.slots() as u64));
        self.shape.meter.record("Batches", Fact::Count(1));
        self.shape.meter.record("Memory Usage", Fact::Bytes(table.memory_bytes() as u64));
    }
}

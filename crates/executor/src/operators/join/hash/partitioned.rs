//! A hash join whose right side does not fit: both sides are redistributed, and each partition is a morsel.
//!
//! A partition that is still too large is split again, for as long as that helps. What is left then is mostly one
//! key, and is joined a piece at a time.

use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::{Result, backend};
use stampede_plan::Fact;
use stampede_vector::{Batch, Vector};

use super::HashJoin;
use super::finders;
use super::table::Table;
use crate::context::Context;
use crate::gather::in_order;
use crate::operators::join::finder::RightRows;
use crate::operators::join::keys::Keys;
use crate::operators::join::probe;
use crate::spill::{Redistribute, SpillSpace, Split, Spool};
use crate::stream::{Operator, Spooled, Stream, consume};

/// A quarter of `work_mem` keeps blocks off the disk. The threads share the rest, for buffers and then for tables.
#[derive(Clone)]
pub(super) struct Partitioner {
    keys: Arc<Keys>,
    space: Arc<SpillSpace>,
    thread_bytes: usize,
}

impl Partitioner {
    pub fn new(keys: &Arc<Keys>, context: &Context) -> Self {
        let quarter_bytes = context.settings().work_mem_bytes / 4;
        let thread_bytes = 3 * quarter_bytes / context.workers.threads();
        Self { keys: keys.clone(), space: context.spill_space(quarter_bytes), thread_bytes }
    }

    pub fn share(&self, depth: u32) -> Share {
        let split = Split::within(self.thread_bytes, 1, depth);
        Share { keys: self.keys.clone(), rows: Redistribute::new(&self.space, split, self.thread_bytes / 2) }
    }

    fn split(&self, spool: Arc<Spool>, depth: u32, is_left: bool) -> Result<Vec<Arc<Spool>>> {
        let mut share = self.share(depth);
        for batch in spool.iter() {
            backend::check_interrupts()?;
            let batch = batch?;
            share.push(
                &batch,
                &if is_left { self.keys.of_left(&batch) } else { self.keys.of_right(&batch) },
            )?;
        }
        Share::finish([share])
    }
}

/// One thread's part in redistributing one side.
pub(super) struct Share {
    keys: Arc<Keys>,
    rows: Redistribute,
}

impl Share {
    pub fn push(&mut self, batch: &Batch, keys: &[&Vector]) -> Result<()> {
        self.rows.push(batch, &self.keys.hashes(keys, batch.rows))
    }

    pub fn finish(shares: impl IntoIterator<Item = Self>) -> Result<Vec<Arc<Spool>>> {
        Ok(Redistribute::finish(shares.into_iter().map(|share| share.rows))?
            .into_iter()
            .map(Arc::new)
            .collect())
    }
}

struct Partition {
    left: Arc<Spool>,
    right: Arc<Spool>,
    depth: u32,
    /// Whether the split that made it took much away from either side.
    has_shrunk: bool,
}

pub(super) fn open(
    join: Arc<HashJoin>,
    partitioner: &Partitioner,
    right: &[Arc<Spool>],
    context: &Context,
) -> Result<Box<dyn Stream>> {
    let partitioner =
        Partitioner { space: Partitioner::new(&join.inputs.keys, context).space, ..partitioner.clone() };
    let push = |share: &mut Share, _, batch: Batch| share.push(&batch, &join.inputs.keys.of_left(&batch));
    let left = Operator::open(join.inputs.left.clone(), context)?;
    let left = Share::finish(consume(left, &context.workers, || Ok(partitioner.share(0)), push)?)?;
    let right_disk_bytes = right[0].space().disk_bytes();
    let partition = |(left, right)| Mutex::new(Some(Partition { left, right, depth: 0, has_shrunk: true }));
    let partitions = left.into_iter().zip(right.iter().cloned()).map(partition).collect();
    let shared = Shared { join, partitioner, partitions, right_disk_bytes, context: context.with_workers(0) };
    Ok(Box::new(PartitionStream { shared: Arc::new(shared), pending: Vec::new(), current: None }))
}

struct Shared {
    join: Arc<HashJoin>,
    partitioner: Partitioner,
    partitions: Vec<Mutex<Option<Partition>>>,
    right_disk_bytes: u64,
    context: Context,
}

impl Shared {
    /// The partition's result, unless it has none or its parts were added to `pending`.
    fn open(&self, partition: Partition, pending: &mut Vec<Partition>) -> Result<Option<Box<dyn Stream>>> {
        let Self { join, partitioner, context, .. } = self;
        let Partition { left, right, depth, has_shrunk } = partition;
        let disk_bytes = self.right_disk_bytes + partitioner.space.disk_bytes();
        join.shape.meter.record("Disk Usage", Fact::Bytes(disk_bytes));
        if (left.rows() == 0 && !join.shape.keeps_unmatched_right())
            || (right.rows() == 0 && !join.shape.keeps_unmatched_left())
        {
            return Ok(None);
        }
        let stream = if let Some(table) =
            Table::load(&right, &partitioner.keys, partitioner.thread_bytes, context)?
        {
            join.record(&table);
            join.probe(Spooled::boxed(left), Arc::new(table), context)?
        } else if has_shrunk && left.blocks() > 1 {
            let halves = [left.rows() / 2, right.rows() / 2];
            let parts = partitioner.split(left, depth + 1, true)?;
            pending.extend(parts.into_iter().zip(partitioner.split(right, depth + 1, false)?).map(
                |(left, right)| {
                    let has_shrunk = left.rows() <= halves[0] || right.rows() <= halves[1];
                    Partition { left, right, depth: depth + 1, has_shrunk }
                },
            ));
            return Ok(None);
        } else {
            join.shape.meter.record("Batches", Fact::Count(1));
            let finder = finders::piecewise(right.clone(), partitioner.keys.clone());
            probe::open(&join.shape, Spooled::boxed(left), finder, Some(RightRows::Spooled(right)), context)?
        };
        in_order(stream, context).map(Some)
    }
}

struct PartitionStream {
    shared: Arc<Shared>,
    pending: Vec<Partition>,
    current: Option<Box<dyn Stream>>,
}

impl Stream for PartitionStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        loop {
            if let Some(batch) = self.current.as_mut().map_or(Ok(None), |stream| stream.next(wanted))? {
                return Ok(Some(batch));
            }
            self.current = None;
            let Some(partition) = self.pending.pop() else { return Ok(None) };
            self.current = self.shared.open(partition, &mut self.pending)?;
        }
    }

    fn morsels(&self) -> usize {
        self.shared.partitions.len()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        self.pending.extend(self.shared.partitions[morsel].lock().take());
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(Self { shared: self.shared.clone(), pending: Vec::new(), current: None }))
    }
}

//! The memory and the temporary file of one run of an aggregate node.

use std::sync::{Arc, OnceLock};

use stampede_plan::Fact;

use crate::context::Context;
use crate::measure::Meter;
use crate::spill::{Redistribute, SpillSpace, Split};

/// A table this small is never refused, nor counted, so a short statement touches no shared budget.
const FREE_BYTES: usize = 16 << 10;

/// Three quarters of `work_mem` are for what the threads gather, and the rest for finishing partitions.
pub(super) struct Room {
    pub context: Context,
    pub meter: Meter,
    space: OnceLock<Arc<SpillSpace>>,
}

impl Room {
    pub fn new(context: &Context, meter: &Meter) -> Arc<Self> {
        Arc::new(Self { context: context.clone(), meter: meter.clone(), space: OnceLock::new() })
    }

    /// Raises what its caller holds to `needed_bytes`, and tells whether that was within the budget. The memory
    /// is in use either way, and stays counted until the run ends.
    pub fn claim(&self, held_bytes: &mut usize, needed_bytes: usize) -> bool {
        if needed_bytes <= FREE_BYTES.max(*held_bytes) {
            return true;
        }
        let (budget, more_bytes) = (self.space().budget(), needed_bytes - *held_bytes);
        *held_bytes = needed_bytes;
        let has_room = budget.try_reserve(more_bytes);
        if !has_room {
            budget.force_reserve(more_bytes);
        }
        has_room
    }

    /// What each thread may use for the partition that it is finishing.
    pub fn partition_limit_bytes(&self) -> usize {
        (self.work_mem_bytes() / 4 / self.context.workers.threads()).max(FREE_BYTES)
    }

    pub fn split(&self, depth: u32) -> Split {
        Split::within(self.work_mem_bytes() / 2, self.context.workers.threads(), depth)
    }

    pub fn redistribute(&self, depth: u32) -> Redistribute {
        Redistribute::new(self.space(), self.split(depth), self.partition_limit_bytes())
    }

    /// Records the memory and disk so far. `table_bytes` is in use outside the budget.
    pub fn report(&self, table_bytes: usize) {
        let (budget_bytes, disk_bytes) =
            self.space.get().map_or((0, 0), |space| (space.budget().peak_bytes(), space.disk_bytes()));
        self.meter.record_space(budget_bytes + table_bytes, disk_bytes);
    }

    /// Records a table that needed no partitions. If it is large, the budget has counted it.
    pub fn report_whole(&self, table_bytes: usize) {
        self.meter.record("HashAgg Batches", Fact::Count(1));
        self.report(if self.space.get().is_some() { 0 } else { table_bytes });
    }

    fn space(&self) -> &Arc<SpillSpace> {
        self.space.get_or_init(|| self.context.spill_space(self.work_mem_bytes() / 4 * 3))
    }

    fn work_mem_bytes(&self) -> usize {
        self.context.settings().work_mem_bytes
    }
}

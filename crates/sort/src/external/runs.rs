//! The runs of a sort while they are written, and the early merges that keep them few enough.

use std::sync::Arc;

use stampede_base::Result;
use stampede_base::memory::Budget;
use stampede_base::workers::Workers;
use stampede_base::workers::profile::SharedMutex;

use super::fences::{Cut, Fences};
use super::files::{Files, Run};
use super::merge::{Merge, RUN_OVERHEAD_BYTES};
use super::run_writer::RunWriter;
use crate::in_memory::{Partitioned, RangeSorter};
use crate::key::{self, WORD_BYTES};
use crate::memory::{Charge, Sizing};
use crate::options::{SortOptions, Tracer};

/// Below this for each run, the calls that read it cost more than another pass does.
const MIN_BUFFER_BYTES: usize = 2 << 10;

pub struct Runs {
    pub(super) files: Files,
    pub(super) budget: Arc<Budget>,
    pub(super) sizing: Sizing,
    pub(super) tracer: Tracer,
    max_tapes: usize,
    pub(super) state: SharedMutex<State>,
}

pub(super) struct State {
    /// Those that are neither being written nor being merged.
    pub runs: Vec<Run>,
    pub fences: Fences,
    pub totals: Totals,
    widest_block_bytes: usize,
    /// Covers the list of runs and the fences.
    pub charge: Charge,
}

/// Of the runs that were written from memory.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub runs: usize,
    pub rows: u64,
    /// Before compression.
    pub record_bytes: u64,
    pub disk_bytes: u64,
}

impl Runs {
    pub fn new(options: &SortOptions, sizing: Sizing, tracer: &Tracer) -> Self {
        let state = State {
            runs: Vec::new(),
            fences: Fences::default(),
            totals: Totals::default(),
            widest_block_bytes: 0,
            charge: Charge::new(&options.budget),
        };
        Self {
            files: Files::new(options.temp.clone(), sizing.lanes),
            budget: options.budget.clone(),
            sizing,
            tracer: tracer.clone(),
            max_tapes: options.max_tapes,
            state: SharedMutex::new(state),
        }
    }

    /// Sorts `records` into a new run. The caller holds `lane`.
    pub fn write(&self, lane: usize, records: &Partitioned) -> Result<()> {
        let (mut writer, mut sorter) = (RunWriter::new(self, lane), RangeSorter::default());
        let mut charge = Charge::new(&self.budget);
        let (mut last_key, mut record_bytes) = (Vec::new(), 0);
        for range in 0..records.ranges() {
            records.sort_range(range, &mut sorter);
            charge.set(sorter.memory_bytes());
            let mut previous = &last_key[..];
            for record in sorter.iter() {
                writer.push(key::difference(previous, record.key, 0).depth / WORD_BYTES, record)?;
                record_bytes += (record.key.len() + record.payload.len()) as u64;
                previous = record.key;
            }
            last_key = previous.to_vec();
        }
        let disk_bytes = self.add(writer)?;
        let run = {
            let totals = &mut self.state.lock().totals;
            totals.rows += records.rows();
            totals.record_bytes += record_bytes;
            totals.disk_bytes += disk_bytes;
            totals.runs += 1;
            totals.runs
        };
        self.tracer.line(format_args!("finished writing run {run} ({} rows) to tape {lane}", records.rows()));
        Ok(())
    }

    /// Whether the list of runs has outgrown its memory.
    pub fn is_crowded(&self) -> bool {
        self.state.lock().runs.len() > self.sizing.max_runs
    }

    /// Merges as many of the smallest runs as one merge can read. The caller holds `lane`, and its memory.
    pub fn merge_smallest(&self, lane: usize) -> Result<()> {
        let runs = self.take_smallest(self.fan_in());
        if runs.is_empty() { Ok(()) } else { self.merge(lane, &runs) }
    }

    /// Merges the smallest runs, and no more of them than it takes for one merge to read what is left.
    pub fn reduce_to_fan_in(&self, workers: &Workers) -> Result<()> {
        loop {
            let (fan_in, count) = (self.fan_in(), self.count());
            if count <= fan_in {
                return Ok(());
            }
            // Each merge gives one run back. Every thread gets the same number of them, where it can.
            let excess = count - fan_in;
            let needed = excess.div_ceil(fan_in - 1).next_multiple_of(workers.threads()).min(excess);
            let merges = needed.min(count.div_ceil(fan_in).max(fan_in)).min(count / 2);
            let runs = self.take_smallest((excess + merges).min(merges * fan_in));
            workers.for_each(merges, &|lane, merge| {
                self.merge(lane, &runs[merge * runs.len() / merges..(merge + 1) * runs.len() / merges])
            })?;
        }
    }

    /// Returns the level of the fences.
    pub(super) fn offer_fence(&self, cut: Cut) -> u32 {
        let mut state = self.state.lock();
        state.fences.offer(cut, self.sizing.fences_bytes);
        state.fences.level()
    }

    fn count(&self) -> usize {
        self.state.lock().runs.len()
    }

    fn fan_in(&self) -> usize {
        let buffer_bytes = MIN_BUFFER_BYTES.max(self.state.lock().widest_block_bytes);
        (self.sizing.merge_bytes / (buffer_bytes + RUN_OVERHEAD_BYTES)).min(self.max_tapes).max(2)
    }

    /// Returns them in the order of their positions.
    fn take_smallest(&self, count: usize) -> Vec<Run> {
        let mut state = self.state.lock();
        state.runs.sort_unstable_by_key(|run| std::cmp::Reverse(run.end - run.start));
        let kept = state.runs.len().saturating_sub(count);
        let mut taken = state.runs.split_off(kept);
        taken.sort_unstable_by_key(|run| run.start);
        state.fences.remove(&taken);
        taken
    }

    fn merge(&self, lane: usize, runs: &[Run]) -> Result<()> {
        let mut merge = Merge::new(runs, self.sizing.merge_bytes);
        let mut charge = Charge::new(&self.budget);
        charge.set(merge.memory_bytes());
        let mut writer = RunWriter::new(self, lane);
        merge.open(&self.files, None, None, |_, run, _| run.clone())?;
        while let Some((shared_words, record)) = merge.next(&self.files)? {
            writer.push(shared_words, record)?;
        }
        self.add(writer)?;
        runs.iter().for_each(|run| self.files.discard(run));
        self.tracer.line(format_args!("finished {}-way merge step to tape {lane}", runs.len()));
        Ok(())
    }

    /// Returns the run's size in bytes.
    fn add(&self, writer: RunWriter) -> Result<u64> {
        let (run, widest_block_bytes) = writer.finish()?;
        let size_bytes = run.end - run.start;
        let state = &mut *self.state.lock();
        state.runs.push(run);
        state.widest_block_bytes = state.widest_block_bytes.max(widest_block_bytes);
        state.charge.set(size_of_val(&*state.runs) + state.fences.size_bytes());
        Ok(size_bytes)
    }
}

//! Cuts the last runs into key ranges that are merged independently.
//!
//! Ranges are balanced by bytes, not rows. Every record falls into exactly one.

use std::ops::Range;

use stampede_base::Result;
use stampede_vector::BATCH_ROWS;

use super::fences::Fences;
use super::files::{Files, Run};
use super::merge::Merge;
use super::runs::{Runs, State, Totals};
use crate::chunk::{Chunk, Record};
use crate::key;
use crate::memory::{Charge, Sizing};
use crate::options::RangeSize;
use crate::tie::TieForm;

const MIN_RANGES_PER_THREAD: usize = 4;
const LARGE_RANGES_PER_THREAD: usize = 16;
/// How many fences a range should be cut from, at the least and at the most.
const FENCES_PER_RANGE: Range<usize> = 2..64;

pub struct Spilled {
    pub totals: Totals,
    /// One merge's read buffers.
    merge_bytes: usize,
    files: Files,
    runs: Vec<Run>,
    fences: Fences,
    fences_of_runs: Vec<Range<usize>>,
    /// The fences at which each range but the first begins.
    splitters: Vec<u32>,
    _charge: Charge,
}

impl Spilled {
    pub fn new(written: Runs, size: RangeSize, threads: usize) -> Self {
        let State { runs, mut fences, totals, charge, .. } = written.state.into_inner();
        fences.group_by_run();
        let small = (totals.record_bytes / written.sizing.merged_range_bytes() as u64) as usize;
        let wanted = match size {
            RangeSize::Small => small,
            RangeSize::Buffered(bytes) => small.min((totals.record_bytes / bytes.max(1) as u64) as usize),
            RangeSize::Large if threads == 1 => 1,
            RangeSize::Large => small.min(threads * LARGE_RANGES_PER_THREAD),
        };
        let for_threads = if threads > 1 { threads * MIN_RANGES_PER_THREAD } else { 1 };
        let ranges = wanted.max(for_threads).min(fences.len() / FENCES_PER_RANGE.start).max(1);
        let step = (fences.len() / (ranges * FENCES_PER_RANGE.end)).max(1);
        let sample = (0..fences.len()).step_by(step).map(|fence| (fences.get(fence), fence as u32));
        let splitters: Vec<_> = key::quantiles(sample.collect(), ranges).map(|(_, fence)| fence).collect();
        let (ways, ranges) = (runs.len(), splitters.len() + 1);
        written
            .tracer
            .line(format_args!("performsort done (except {ways}-way final merge of {ranges} ranges)"));
        let fences_of_runs = runs.iter().map(|run| fences.of_run(run)).collect();
        let mut merge_bytes = written.sizing.merge_bytes;
        if matches!(size, RangeSize::Buffered(_)) {
            // Most of the room that was kept for a held range can go to read buffers, which saves system calls.
            merge_bytes += written.sizing.merged_range_bytes() / 4 * 3;
        }
        Self {
            merge_bytes,
            totals,
            files: written.files,
            runs,
            fences,
            fences_of_runs,
            splitters,
            _charge: charge,
        }
    }

    pub fn ranges(&self) -> usize {
        self.splitters.len() + 1
    }
}

/// One thread's merge, which keeps its place in each run from one range to the next.
pub struct RangeMerger {
    merge: Merge,
    chunk_bytes: usize,
}

impl RangeMerger {
    pub fn new(spilled: &Spilled, sizing: &Sizing) -> Self {
        Self { merge: Merge::new(&spilled.runs, spilled.merge_bytes), chunk_bytes: sizing.chunk_bytes }
    }

    pub fn memory_bytes(&self) -> usize {
        self.merge.memory_bytes()
    }

    pub fn open(&mut self, spilled: &Spilled, range: usize) -> Result<()> {
        let Spilled { files, fences, fences_of_runs, splitters, .. } = spilled;
        let cut = |splitter: usize| splitters.get(splitter).map(|&fence| fences.get(fence as usize));
        self.merge.open(files, range.checked_sub(1).and_then(cut), cut(range), |number, run, start| {
            fences.bracket(run, fences_of_runs[number].clone(), start)
        })
    }

    /// Appends the range's next records to `chunk`, which is empty.
    pub fn fill(&mut self, spilled: &Spilled, tie_form: TieForm, chunk: &mut Chunk) -> Result<()> {
        while chunk.len() < BATCH_ROWS
            && chunk.size_bytes() < self.chunk_bytes
            && let Some((_, record)) = self.merge.next(&spilled.files)?
        {
            chunk.push(Record::from_stored(record, tie_form));
        }
        Ok(())
    }
}

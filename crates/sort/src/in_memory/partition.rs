//! Cuts slabs into key ranges chosen from a sample.
//!
//! Each slab is rearranged on its own, within the cache, so threads share nothing that they write, and the
//! only extra memory is a slab for each. A range is then one piece of every slab.

use parking_lot::Mutex;
use stampede_base::Result;
use stampede_base::workers::Workers;
use stampede_vector::{ByteRows, copy_short};

use super::RangeSorter;
use super::splitters::Splitters;
use crate::key;
use crate::memory::{Buffer, Sizing, Slab, SlabPool};
use crate::record::{Records, Shape};

const SAMPLES_PER_RANGE: usize = 16;
const RANGES_PER_THREAD: usize = 4;
/// A range smaller than this is not worth another thread's time.
const MIN_RANGE_BYTES: usize = 128 << 10;
/// Splitters are copies of keys, so they must be few beside the records however long those are.
const MIN_RANGE_ROWS: usize = 4;

pub struct Partitioned {
    slabs: Vec<Slab>,
    /// For each slab, where each range begins in it, and where the last ends. Empty if there is one range.
    cuts: Vec<Vec<u32>>,
    splitters: Splitters,
}

impl Partitioned {
    pub fn new(mut slabs: Vec<Slab>, pool: &SlabPool, sizing: &Sizing, workers: &Workers) -> Result<Self> {
        let splitters = choose_splitters(&slabs, sizing, workers.threads());
        let mut cuts = Vec::new();
        if splitters.ranges() > 1 {
            cuts.resize(slabs.len(), Vec::new());
            // A slab past the usual size holds one record, and so needs no rearranging.
            let sizes = slabs.iter().map(|slab| slab.buffer.len().min(sizing.slab_bytes));
            let scratch_bytes = sizes.max().unwrap_or(0);
            let tasks: Vec<_> = slabs.iter_mut().zip(&mut cuts).map(Mutex::new).collect();
            let scatterers = workers.fold(
                tasks.len(),
                || Ok(Scatterer { scratch: pool.scratch(scratch_bytes)?, ranges: Vec::new() }),
                |scatterer, task| {
                    let (slab, cuts) = &mut *tasks[task].lock();
                    **cuts = scatterer.rearrange(slab, &splitters);
                    Ok(())
                },
            )?;
            scatterers.into_iter().for_each(|scatterer| pool.recycle(scatterer.scratch));
        }
        Ok(Self { slabs, cuts, splitters })
    }

    pub fn ranges(&self) -> usize {
        self.splitters.ranges()
    }

    pub fn rows(&self) -> u64 {
        self.slabs.iter().map(|slab| slab.rows as u64).sum()
    }

    pub fn sort_range(&self, range: usize, sorter: &mut RangeSorter) {
        let pieces = self.slabs.iter().enumerate().map(|(position, slab)| {
            let whole = slab.records();
            self.cuts.get(position).map_or(whole, |cuts| Records {
                bytes: &whole.bytes[cuts[range] as usize..cuts[range + 1] as usize],
                shape: whole.shape,
            })
        });
        sorter
            .sort_pieces(pieces.filter(|piece| !piece.bytes.is_empty()), self.splitters.shared_bytes(range));
    }

    pub fn into_buffers(self) -> impl Iterator<Item = Buffer> {
        self.slabs.into_iter().map(|slab| slab.buffer)
    }
}

fn choose_splitters(slabs: &[Slab], sizing: &Sizing, threads: usize) -> Splitters {
    let sum = |of: fn(&Slab) -> usize| slabs.iter().map(of).sum::<usize>();
    let rows = sum(|slab| slab.rows);
    let size_bytes = sum(|slab| slab.used_bytes) + rows * RangeSorter::ENTRY_BYTES;
    let for_threads =
        if threads > 1 { (threads * RANGES_PER_THREAD).min(size_bytes / MIN_RANGE_BYTES) } else { 1 };
    let wanted = size_bytes.div_ceil(sizing.range_bytes).max(for_threads);
    let ranges = wanted.min(rows / MIN_RANGE_ROWS).min(Splitters::MAX_RANGES);
    if ranges <= 1 {
        return Splitters::default();
    }
    let step = (sum(|slab| slab.samples.len()) / (ranges * SAMPLES_PER_RANGE)).max(1);
    let candidates = slabs.iter().flat_map(|slab| slab.samples.iter().map(move |&offset| (slab, offset)));
    let sample = candidates.step_by(step).map(|(slab, offset)| slab.records().key(offset as usize));
    let mut keys = ByteRows::default();
    let sample = sample.map(|key| (key::word(key, 0), key)).collect();
    key::quantiles(sample, ranges).for_each(|(_, key)| keys.push(key));
    Splitters::new(keys)
}

/// One thread's room for rearranging slabs.
struct Scatterer {
    scratch: Buffer,
    /// The range of each record of the slab at hand.
    ranges: Vec<u16>,
}

impl Scatterer {
    /// Groups a slab's records by range, keeping their order within each, and returns its cuts.
    fn rearrange(&mut self, slab: &mut Slab, splitters: &Splitters) -> Vec<u32> {
        let records = slab.records();
        let mut cuts = vec![0; splitters.ranges() + 1];
        self.ranges.resize(slab.rows, 0);
        classify(records, splitters, &mut self.ranges);
        for (&range, span) in self.ranges.iter().zip(records.spans()) {
            cuts[usize::from(range) + 1] += span.len() as u32;
        }
        let mut total = 0;
        for cut in &mut cuts {
            total += *cut;
            *cut = total;
        }
        if !self.ranges.is_sorted() {
            scatter(records, &self.ranges, &mut cuts.clone(), &mut self.scratch);
            if self.scratch.len() == slab.buffer.len() {
                std::mem::swap(&mut self.scratch, &mut slab.buffer);
            } else {
                slab.buffer[..slab.used_bytes].copy_from_slice(&self.scratch[..slab.used_bytes]);
            }
        }
        slab.samples = Vec::new();
        cuts
    }
}

#[inline(never)]
fn classify(records: Records, splitters: &Splitters, ranges: &mut [u16]) {
    if let Shape::Fixed { key_bytes, record_bytes } = records.shape {
        let keys = records.bytes.chunks_exact(record_bytes).map(|record| &record[..key_bytes]);
        splitters.classify(keys, ranges);
    } else {
        splitters.classify(records.spans().map(|span| records.key(span.start)), ranges);
    }
}

#[inline(never)]
fn scatter(records: Records, ranges: &[u16], next_offsets: &mut [u32], out: &mut [u8]) {
    for (&range, span) in ranges.iter().zip(records.spans()) {
        let (record, offset) = (&records.bytes[span], &mut next_offsets[usize::from(range)]);
        copy_short(&mut out[*offset as usize..][..record.len()], record);
        *offset += record.len() as u32;
    }
}

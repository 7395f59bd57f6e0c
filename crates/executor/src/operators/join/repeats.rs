//! Keeps what a lateral loop's right side gave for each left value, so that a repeated one needs no run.

use hashbrown::HashMap;
use stampede_vector::{Batch, ByteRows, pack_rows};

/// All is forgotten at this size, so a frequent value runs at most once for this much of other results.
const MAX_BYTES: usize = 1 << 20;
/// What an entry takes besides the bytes of its value and its rows.
const ENTRY_BYTES: usize = 256;

/// One thread's. It stops for good once it has filled up without saving a run.
#[derive(Default)]
pub(super) struct Repeats {
    /// Of the current left batch.
    values: ByteRows,
    results: HashMap<Box<[u8]>, Vec<Batch>>,
    /// The current run's batches, unless they are not being kept.
    recording: Option<Vec<Batch>>,
    size_bytes: usize,
    has_saved_a_run: bool,
    is_off: bool,
}

impl Repeats {
    pub fn new(is_on: bool) -> Self {
        Self { is_off: !is_on, ..Self::default() }
    }

    pub fn begin(&mut self, passed: &Batch) {
        if !self.is_off {
            self.values.clear();
            pack_rows(
                &passed.columns.iter().map(|it| &**it).collect::<Vec<_>>(),
                passed.rows,
                &mut self.values,
            );
        }
    }

    /// The result for a left row, if it is known. Otherwise the caller runs it, and records its batches.
    pub fn find(&mut self, row: usize) -> Option<Vec<Batch>> {
        if self.is_off {
            return None;
        }
        let known = self.results.get(self.values.get(row)).cloned();
        self.has_saved_a_run |= known.is_some();
        self.recording = known.is_none().then(Vec::new);
        known
    }

    pub fn record(&mut self, batch: &Batch) {
        if let Some(batches) = &mut self.recording {
            batches.push(batch.clone());
            self.count(batch.memory_bytes());
        }
    }

    /// The run has given all that the join will ever ask of this value.
    pub fn complete(&mut self, row: usize) {
        if let Some(batches) = self.recording.take() {
            let value = self.values.get(row);
            self.results.insert(value.into(), batches);
            self.count(ENTRY_BYTES + value.len());
        }
    }

    fn count(&mut self, bytes: usize) {
        self.size_bytes += bytes;
        if self.size_bytes > MAX_BYTES {
            self.results.clear();
            (self.recording, self.size_bytes, self.is_off) = (None, 0, !self.has_saved_a_run);
        }
    }
}

//! A stretch of memory that records are appended to.

use super::Buffer;
use crate::record::{Input, Records, Shape};

pub struct Slab {
    pub buffer: Buffer,
    pub shape: Shape,
    pub used_bytes: usize,
    pub rows: usize,
    /// The offsets of records picked evenly by bytes. A framed record cannot be found otherwise, but by a
    /// walk from the start.
    pub samples: Vec<u32>,
}

impl Slab {
    pub fn new(buffer: Buffer, shape: Shape) -> Self {
        Self { buffer, shape, used_bytes: 0, rows: 0, samples: Vec::new() }
    }

    pub fn records(&self) -> Records<'_> {
        Records { bytes: &self.buffer[..self.used_bytes], shape: self.shape }
    }

    /// Appends the records from `first` on, while they fit. Returns how many did.
    pub fn append(&mut self, input: &Input, first: usize, sample_gap_bytes: usize) -> usize {
        let start = self.used_bytes;
        let (rows, size_bytes) = input.write(first, self.shape, &mut self.buffer[start..]);
        self.used_bytes += size_bytes;
        self.rows += rows;

        // One sample from each gap that was just completed, so that their number follows the bytes.
        for gap in start / sample_gap_bytes..self.used_bytes / sample_gap_bytes {
            let before = ((crate::key::scramble((gap + self.rows) as u64) >> 32) as usize * rows) >> 32;
            let skipped = if before == 0 { 0 } else { input.size_bytes(first..first + before, self.shape) };
            self.samples.push((start + skipped) as u32);
        }
        rows
    }
}

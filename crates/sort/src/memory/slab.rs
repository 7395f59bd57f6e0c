//! A stretch of memory that records are appended to.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use stampede_base::sqlstate::OUT_OF_MEMORY;
use stampede_base::{Error, Result};

use super::sizing::HUGE_PAGE_BYTES;
use crate::record::{Input, Records, Shape};

/// Large buffers are mapped as huge pages, because faulting in small ones costs more than sorting them.
pub enum Buffer {
    Heap(Box<[u8]>),
    Mapped(MmapMut),
}

impl Buffer {
    pub fn new(size_bytes: usize) -> Result<Self> {
        if size_bytes < HUGE_PAGE_BYTES {
            return Ok(Self::Heap(vec![0; size_bytes].into()));
        }
        let map = MmapMut::map_anon(size_bytes).map_err(|_| {
            Error::new(OUT_OF_MEMORY, "out of memory")
                .detail(format!("Failed on request of size {size_bytes}."))
        })?;
        // Where the advice is refused, small pages serve.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped(map))
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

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

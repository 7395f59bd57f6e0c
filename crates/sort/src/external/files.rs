//! The sort's temporary files, as one space of positions.
//!
//! Each lane appends to a file of its own, because writers of one file wait for each other in the kernel.
//! Any thread reads any of them.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, Result};
use stampede_disk::File;

use crate::options::TempSpace;

/// A lane's number, then an offset in its file.
pub type Position = u64;
/// Where a run's blocks lie.
pub type Run = Range<Position>;

const OFFSET_BITS: u32 = 48;

pub struct Files {
    temp: TempSpace,
    lanes: Vec<LaneFile>,
}

#[derive(Default)]
struct LaneFile {
    file: OnceLock<Box<dyn File>>,
    size_bytes: AtomicU64,
}

impl Files {
    pub fn new(temp: TempSpace, lanes: usize) -> Self {
        Self { temp, lanes: (0..lanes).map(|_| LaneFile::default()).collect() }
    }

    /// Where a lane's next bytes will go.
    pub fn end(&self, lane: usize) -> Position {
        (lane as u64) << OFFSET_BITS | self.lanes[lane].size_bytes.load(Relaxed)
    }

    /// Only the thread that holds `lane` may call this.
    pub fn append(&self, lane: usize, bytes: &[u8]) -> Result<()> {
        let _shown = wait::report(WaitEvent::BufFileWrite);
        let LaneFile { file, size_bytes } = &self.lanes[lane];
        let file = match file.get() {
            Some(file) => file,
            None => {
                let created = self.temp.disk.temporary(&self.temp.directory);
                let created =
                    created.map_err(|cause| Error::io("could not create temporary file", &cause))?;
                file.get_or_init(|| created)
            }
        };
        let offset = size_bytes.fetch_add(bytes.len() as u64, Relaxed);
        file.write_at(bytes, offset).map_err(|cause| Error::io("could not write to temporary file", &cause))
    }

    pub fn read(&self, position: Position, buffer: &mut [u8]) -> Result<()> {
        let _shown = wait::report(WaitEvent::BufFileRead);
        let (file, offset) = self.locate(position).ok_or_else(|| Error::internal("sort run has no file"))?;
        file.read_exact_at(buffer, offset)
            .map_err(|cause| Error::io("could not read from temporary file", &cause))
    }

    /// Gives back the space of a run that has been merged into another.
    pub fn discard(&self, run: &Run) {
        if let Some((file, offset)) = self.locate(run.start) {
            // Where holes cannot be made, the space comes back when the sort ends.
            let _ = file.punch(offset..offset + (run.end - run.start));
        }
    }

    pub fn damaged(&self, position: Position) -> Error {
        self.temp.damaged(position % (1 << OFFSET_BITS))
    }

    fn locate(&self, position: Position) -> Option<(&dyn File, u64)> {
        let file = self.lanes.get((position >> OFFSET_BITS) as usize)?.file.get()?;
        Some((&**file, position & ((1 << OFFSET_BITS) - 1)))
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        for LaneFile { file, size_bytes } in self.lanes.drain(..) {
            if let Some(file) = file.into_inner() {
                TempSpace::close(file, size_bytes.into_inner());
            }
        }
    }
}

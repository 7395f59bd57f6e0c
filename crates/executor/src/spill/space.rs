//! The memory and the temporary file that an operator's spools share.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use stampede_base::memory::Budget;
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, Result};
use stampede_disk::File;
use stampede_sort::TempSpace;
use stampede_vector::Batch;

use super::block;

/// The file is made by the first spill, and vanishes with the last spool.
pub struct SpillSpace {
    budget: Budget,
    temp: TempSpace,
    file: OnceLock<Box<dyn File>>,
    disk_bytes: AtomicU64,
}

impl SpillSpace {
    pub fn new(budget: Budget, temp: TempSpace) -> Arc<Self> {
        Arc::new(Self { budget, temp, file: OnceLock::new(), disk_bytes: AtomicU64::new(0) })
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn disk_bytes(&self) -> u64 {
        self.disk_bytes.load(Relaxed)
    }

    /// Returns where the batch lies in the file.
    pub(super) fn write(&self, batch: &Batch) -> Result<Range<u64>> {
        let (file, block) = (self.file()?, block::encode(batch));
        let start = self.disk_bytes.fetch_add(block.len() as u64, Relaxed);
        let _shown = wait::report(WaitEvent::BufFileWrite);
        file.write_at(&block, start)
            .map_err(|cause| Error::io("could not write to temporary file", &cause))?;
        Ok(start..start + block.len() as u64)
    }

    pub(super) fn read(&self, extent: &Range<u64>, rows: usize) -> Result<Batch> {
        let mut block = vec![0; (extent.end - extent.start) as usize];
        let _shown = wait::report(WaitEvent::BufFileRead);
        let outcome = self.file()?.read_exact_at(&mut block, extent.start);
        outcome.map_err(|cause| Error::io("could not read from temporary file", &cause))?;
        block::decode(&block, rows).ok_or_else(|| self.temp.damaged(extent.start))
    }

    fn file(&self) -> Result<&dyn File> {
        if let Some(file) = self.file.get() {
            return Ok(&**file);
        }
        let created = self.temp.disk.temporary(&self.temp.directory);
        let created = created.map_err(|cause| Error::io("could not create temporary file", &cause))?;
        Ok(&**self.file.get_or_init(|| created))
    }
}

impl Drop for SpillSpace {
    fn drop(&mut self) {
        if let Some(file) = self.file.take() {
            TempSpace::close(file, self.disk_bytes());
        }
    }
}

//! Opening a data directory: survey the log, mend the files, replay, and checkpoint.
//!
//! Nothing is logged until the last step, and every step can be repeated, so a crash during recovery is
//! like any other.

mod redo;
mod survey;

use std::path::Path;
use std::sync::Arc;

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{Error, Lsn, Result};
use stampede_disk::{BLOCK_SIZE, Disk, Mode};

pub use redo::Redo;

use crate::checkpoint::Checkpoints;
use crate::control::Control;
use crate::directory::Directory;
use crate::files::{FileChange, Registry};
use crate::log::{Log, Reader, Segments};
use crate::page::offset_of;
use crate::pool::{DoubleWrite, PageWriter, Pool};
use crate::record::Logged;
use crate::{Config, Pager};
use survey::Survey;

/// A data directory whose pages are as old as its last checkpoint, or newer.
pub struct Recovery {
    pager: Pager,
    control: Control,
    survey: Survey,
}

impl Pager {
    /// Locks `dir`, after creating it if it is missing or empty.
    pub fn open(disk: Arc<dyn Disk>, dir: &Path, config: Config) -> Result<Recovery> {
        assert!(
            config.segment_bytes.is_power_of_two() && (64 << 10..=1 << 30).contains(&config.segment_bytes)
        );
        let directory = Arc::new(Directory::lock(disk, dir)?);
        let control = Control::read_or_create(&directory, config.segment_bytes)?;
        // A process that was killed may have left a control file that is visible but not durable.
        directory.sync_dir(dir)?;
        directory.create_subdirs()?;
        let segments = Segments::find(directory.clone(), control.segment_bytes, control.redo)?;
        if !control.is_clean && segments.prepared_end() <= control.redo {
            let message = format!(
                "the log of the last checkpoint is missing from \"{}\"",
                directory.log_dir().display()
            );
            return Err(Error::new(DATA_CORRUPTED, message));
        }
        if !control.is_clean && control.epoch > 0 {
            tracing::info!("database system was not properly shut down; automatic recovery in progress");
        }
        let (survey, table) = Survey::read_log(&control, &segments)?;
        let files = Registry::new(directory.clone(), table, config.max_open_files);
        let double_write = DoubleWrite::open(&directory, control.segment_bytes, control.redo)?;
        files.remove_orphans()?;
        if !control.is_clean {
            // What is about to be replayed may be visible without being durable, too.
            for number in segments.locate(control.redo).0..survey.end.0.div_ceil(control.segment_bytes) {
                segments.open(number, Mode::Existing)?.sync()?;
            }
            mend_files(&files, &survey, &double_write, control.redo)?;
        }
        let start = Lsn(survey.end.0.next_multiple_of(BLOCK_SIZE as u64));
        let pager = Self {
            pool: Pool::new(config.pool_bytes)?,
            page_writer: PageWriter::new(double_write).into(),
            log: Log::new(directory.clone(), segments, control.epoch + 1, start),
            checkpoints: Checkpoints::new(control.redo),
            config,
            directory,
            files,
        };
        Ok(Recovery { pager, control, survey })
    }
}

/// Makes the files on disk agree with the survey, durably, with no torn page among those that are logged.
fn mend_files(files: &Registry, survey: &Survey, double_write: &DoubleWrite, redo: Lsn) -> Result<()> {
    for file in survey.created.iter().filter_map(|&id| files.get(id)) {
        files.create_on_disk(file.id(), file.spec())?;
    }
    double_write.repair(files, redo)?;
    for file in files.all() {
        let handle = files.handle(&file)?;
        if handle.size_bytes()? > file.size_bytes() {
            handle.set_size(file.size_bytes())?;
        }
        for pages in survey.discarded_ranges(file.id()) {
            handle.punch(offset_of(pages.start)..offset_of(pages.end))?;
        }
        handle.sync()?;
    }
    Ok(())
}

impl Recovery {
    /// Whether no start has ever finished here.
    pub fn is_new(&self) -> bool {
        self.control.epoch == 0
    }

    /// Whether the last run ended with [`Pager::shut_down`].
    pub fn was_clean(&self) -> bool {
        self.control.is_clean
    }

    /// The caller's state at the last checkpoint. Empty in a new directory.
    pub fn state(&self) -> &[u8] {
        &self.control.state
    }

    /// Calls `redo` with each of the caller's records since the last checkpoint, in order.
    pub fn replay(&mut self, mut redo: impl FnMut(&mut Redo<'_>) -> Result<()>) -> Result<()> {
        let mut reader = Reader::new(&self.pager.log.segments, self.control.epoch, self.control.redo);
        while reader.position() < self.survey.end {
            let (bytes, end) =
                reader.next_record()?.ok_or_else(|| crate::record::malformed(self.survey.end))?;
            let record = Logged::decode(bytes, end)?;
            if !FileChange::KINDS.contains(&record.kind) {
                redo(&mut Redo::new(&self.pager, &self.survey, record))?;
            }
        }
        self.survey.needs_replay = false;
        Ok(())
    }

    /// Takes a checkpoint with the caller's `state` after replay, and opens the log for a new epoch.
    pub fn finish(self, state: Vec<u8>) -> Result<Arc<Pager>> {
        if self.survey.needs_replay {
            return Err(Error::internal("recovery cannot finish before the log is replayed"));
        }
        // From now on the redo point's segment always exists, so its absence is damage.
        self.pager.log.segments.prepare_up_to(Lsn(self.pager.log_end().0 + 1))?;
        self.pager.checkpoint(&|| state.clone())?;
        Ok(Arc::new(self.pager))
    }
}

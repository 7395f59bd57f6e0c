//! Opening a data directory: survey the log, mend the files, replay, and checkpoint.
//!
//! Nothing is logged until the last step, and every step can be repeated, so a crash during recovery is
//! like any other.

mod follow;
mod redo;
mod survey;

use std::path::Path;
use std::sync::Arc;

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{Error, Lsn, Result};
use stampede_disk::{Disk, Mode, descriptors};

pub use follow::{Follower, Halt};
pub use redo::Redo;

use crate::backup::Restore;
use crate::checkpoint::Checkpoints;
use crate::control::{Control, random_id};
use crate::directory::Directory;
use crate::files::Registry;
use crate::log::{Epoch, Event, Log, Reader, Segments, check_is_end};
use crate::page::offset_of;
use crate::pool::{DoubleWrite, PageWriter, Pool};
use crate::retention::Retention;
use crate::{Config, Pager, Role};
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
        let restore = Restore::begin(&directory)?;
        let control = Control::read_or_create(&directory, config.segment_bytes)?;
        // A process that was killed may have left a control file that is visible but not durable.
        directory.sync_dir(dir)?;
        directory.create_subdirs()?;
        directory.lock_tablespaces()?;
        let is_restored =
            restore.map(|restore| restore.finish(&control, &config.role)).transpose()?.is_some();
        let segments = Segments::find(directory.clone(), control.segment_bytes, control.redo)?;
        if !control.is_clean && segments.prepared_end() <= control.redo {
            let message = format!(
                "the log of the last checkpoint is missing from \"{}\"",
                directory.log_dir().display()
            );
            return Err(Error::new(DATA_CORRUPTED, message));
        }
        if !control.is_clean && !is_restored {
            tracing::info!("database system was not properly shut down; automatic recovery in progress");
        }
        let (survey, table) = Survey::read_log(&control, &segments)?;
        // A copy of a log that was being written may rightly have gaps after the part that counts.
        if !control.is_clean && !is_restored && matches!(config.role, Role::Author) {
            check_is_end(&segments, survey.epoch, survey.end)?;
        }
        let max_open_files = config.max_open_files.min(descriptors::for_data_files());
        let files = Registry::new(directory.clone(), table, max_open_files);
        let double_write = DoubleWrite::open(&directory, control.segment_bytes, control.redo)?;
        files.remove_orphans()?;
        if !control.is_clean {
            // What is about to be replayed may be visible without being durable, too.
            for number in segments.locate(control.redo).0..survey.end.0.div_ceil(control.segment_bytes) {
                segments.open(number, Mode::Existing)?.sync()?;
            }
            mend_files(&files, &survey, &double_write, control.redo)?;
        }
        let pager = Self {
            pool: Pool::new(config.pool_bytes)?,
            page_writer: PageWriter::new(double_write).into(),
            retention: Retention::load(&directory, segments.first_before(control.redo)?, survey.end)?,
            log: Log::new(directory.clone(), segments, survey.epoch, survey.end)?,
            system_id: control.system_id,
            is_following: matches!(config.role, Role::Follower(_)).into(),
            checkpoints: Checkpoints::new(control.redo),
            leftovers: Default::default(),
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
        self.control.epoch.id == 0
    }

    /// The caller's state at the last checkpoint. Empty in a new directory.
    pub fn state(&self) -> &[u8] {
        &self.control.state
    }

    /// Calls `redo` with each of the caller's records since the last checkpoint, in order.
    pub fn replay(&mut self, mut redo: impl FnMut(&mut Redo<'_>) -> Result<()>) -> Result<()> {
        let Self { pager, control, survey } = &*self;
        let mut reader = Reader::new(control.epoch, control.redo);
        while reader.position() < survey.end {
            let record =
                reader.next_in(&pager.log.segments)?.ok_or_else(|| crate::record::malformed(survey.end))?;
            match record.event()? {
                Some(Event::Pages { file, first, bytes }) => {
                    let is_wanted = |page_no| !survey.is_discarded_after((file, page_no), record.end);
                    pager.restore_pages(file, first, bytes, is_wanted)?;
                }
                None if record.file_change()?.is_none() => {
                    redo(&mut Redo::recovering(pager, survey, record))?
                }
                _ => {}
            }
        }
        self.survey.needs_replay = false;
        Ok(())
    }

    /// Opens the log for a new epoch, and takes a checkpoint with the caller's `state` after replay.
    pub fn finish(self, state: Vec<u8>) -> Result<Arc<Pager>> {
        self.check_replayed()?;
        self.pager.begin_epoch(Epoch { id: random_id(), ..self.survey.epoch })?;
        self.take_first_checkpoint(state)
    }

    /// As [`Recovery::finish`], for a pager whose role is to follow.
    pub fn follow(self, state: Vec<u8>) -> Result<Follower> {
        self.check_replayed()?;
        self.take_first_checkpoint(state).map(Follower::new)
    }

    fn check_replayed(&self) -> Result<()> {
        if self.survey.needs_replay {
            return Err(Error::internal("recovery cannot finish before the log is replayed"));
        }
        Ok(())
    }

    fn take_first_checkpoint(self, state: Vec<u8>) -> Result<Arc<Pager>> {
        // From now on the redo point's segment always exists, so its absence is damage.
        self.pager.log.segments.prepare_up_to(Lsn(self.pager.log_end().0 + 1))?;
        self.pager.checkpoint(&|| state.clone())?;
        Ok(Arc::new(self.pager))
    }
}

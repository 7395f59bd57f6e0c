//! Checkpoints, which bound the log and the time that recovery takes. Work goes on while one runs.
//!
//! When the control file names a redo point, every change logged before it is durable in its file.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use stampede_base::sqlstate::ADMIN_SHUTDOWN;
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, Lsn, Result};

use crate::control::{Control, ListedFile};
use crate::files::PageSet;
use crate::log::Epoch;
use crate::signal::Signal;
use crate::{File, FileId, Pager, Persistence};

/// The share of the interval between checkpoints over which one spreads its writes.
const COMPLETION_TARGET: f64 = 0.9;
/// The log writer keeps one and a half segments ready past the current one.
const MIN_SEGMENTS: u64 = 3;
const PACING_PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Spread,
    Immediate,
    /// Writes unlogged files too.
    Shutdown,
}

pub struct Checkpoints {
    /// When the last one began. Held while one runs.
    began: Mutex<Instant>,
    /// The redo point of the last one that finished.
    redo: AtomicU64,
    /// Held by work that follows its record, so that no redo point falls between the two.
    pub redo_gate: Mutex<()>,
    /// The number of threads that want a spread checkpoint out of their way.
    pub impatient: AtomicU32,
    pub wake: Signal,
}

impl Checkpoints {
    pub fn new(redo: Lsn) -> Self {
        Self {
            began: Instant::now().into(),
            redo: redo.0.into(),
            redo_gate: Mutex::default(),
            impatient: 0.into(),
            wake: Signal::default(),
        }
    }

    pub fn redo(&self) -> Lsn {
        Lsn(self.redo.load(Relaxed))
    }
}

impl Pager {
    /// Takes a checkpoint at full speed. The caller holds no latch.
    ///
    /// `state` is called after the pages are written, and [`Recovery::state`](crate::Recovery::state) returns its
    /// bytes. They must reflect each record logged before this call. They may reflect later ones, which are
    /// then replayed over them.
    pub fn checkpoint(&self, state: &dyn Fn() -> Vec<u8>) -> Result<()> {
        self.checkpoint_at_once(Kind::Immediate, state).map(drop)
    }

    /// Takes a last checkpoint, which keeps unlogged files, and refuses changes from then on.
    pub fn shut_down(&self, state: &dyn Fn() -> Vec<u8>) -> Result<()> {
        self.checkpoint_at_once(Kind::Shutdown, state)?;
        self.directory.stop.close(Error::new(ADMIN_SHUTDOWN, "the database system is shutting down"));
        Ok(())
    }

    pub(crate) fn checkpoint_at_once(&self, kind: Kind, state: &dyn Fn() -> Vec<u8>) -> Result<Control> {
        self.checkpoints.impatient.fetch_add(1, Relaxed);
        self.checkpoints.wake.raise();
        let outcome = self.take_checkpoint(kind, state);
        self.checkpoints.impatient.fetch_sub(1, Relaxed);
        outcome
    }

    /// The kind of checkpoint that the time or the log's length calls for, if any.
    pub(crate) fn due_checkpoint(&self) -> Option<Kind> {
        let began = *self.checkpoints.began.try_lock()?;
        let (redo, end) = (self.checkpoints.redo(), self.log_end());
        let segments = &self.log.segments;
        // No new segment could be made, so the only space to be had is that of the old ones.
        let is_starved = segments.is_failing() && segments.locate(redo).0 < segments.locate(end).0;
        let has_spare_segments = segments.prepared_end().0 - redo.0 > MIN_SEGMENTS * segments.size_bytes;
        if is_starved || has_spare_segments && self.directory.is_short_of_space.load(Relaxed) {
            return Some(Kind::Immediate);
        }
        (redo < end && self.interval_used(began, redo) >= 1.0).then_some(Kind::Spread)
    }

    /// How much of the time, or of the log, that is allowed between two checkpoints has gone.
    fn interval_used(&self, began: Instant, redo: Lsn) -> f64 {
        // The log is kept from one redo point until the next checkpoint has finished: two intervals.
        let of_log = (self.log_end().0 - redo.0) as f64 / (self.config.max_wal_bytes / 2) as f64;
        of_log.max(began.elapsed().div_duration_f64(self.config.checkpoint_timeout))
    }

    pub(crate) fn take_checkpoint(&self, kind: Kind, state: &dyn Fn() -> Vec<u8>) -> Result<Control> {
        let mut began = {
            let _shown = wait::report(WaitEvent::CheckpointDone);
            self.checkpoints.began.lock()
        };
        self.directory.stop.check()?;
        *began = Instant::now();
        let (redo, epoch) = {
            let _gate = self.checkpoints.redo_gate.lock();
            (self.log_end(), self.log.epoch())
        };
        self.flush(redo)?;

        let is_kept_unlogged =
            |file: &File| kind == Kind::Shutdown && file.spec().persistence == Persistence::Unlogged;
        let pace = |done| self.pace(kind, *began, redo, done);
        let written =
            self.write_dirty_pages(redo, |file| file.is_logged() || is_kept_unlogged(file), pace)?;
        self.files()
            .iter()
            .filter(|file| is_kept_unlogged(file))
            .try_for_each(|file| self.files.sync(file))?;

        let control = self.describe(redo, epoch, kind == Kind::Shutdown, written, state());
        for tablespace in control.files.iter().map(|file| file.spec.tablespace).collect::<BTreeSet<_>>() {
            self.directory.sync_dir(&self.directory.tablespace_dir(tablespace))?;
        }
        // The state, the list of files and the pages that were dropped unwritten all rest on later records.
        self.flush(self.log_end())?;
        self.directory.stop.check()?;
        control.write(&self.directory)?;
        self.checkpoints.redo.store(redo.0, Relaxed);
        let spare_bytes = if kind == Kind::Shutdown { 0 } else { self.config.max_wal_bytes };
        self.log.segments.recycle(self.give_up_log_before(redo), Lsn(redo.0.saturating_add(spare_bytes)))?;
        if self.directory.is_short_of_space.swap(false, Relaxed) {
            self.log.remove_spare_segments()?;
        }
        Ok(control)
    }

    /// Pauses a spread checkpoint while it is ahead of its schedule.
    fn pace(&self, kind: Kind, began: Instant, redo: Lsn, done: f64) {
        while kind == Kind::Spread
            && self.checkpoints.impatient.load(Relaxed) == 0
            && !self.log.segments.is_failing()
            && done < 1.0
            && done * COMPLETION_TARGET > self.interval_used(began, redo)
        {
            self.checkpoints.wake.wait(PACING_PAUSE);
        }
    }

    fn describe(
        &self,
        redo: Lsn,
        epoch: Epoch,
        is_clean: bool,
        mut written: HashMap<FileId, PageSet>,
        state: Vec<u8>,
    ) -> Control {
        let table = self.files.table.read();
        let lasting = table.by_id.values().filter(|file| file.spec().persistence != Persistence::Temporary);
        let mut files: Vec<_> = lasting
            .map(|file| ListedFile {
                id: file.id(),
                spec: file.spec(),
                page_count: file.page_count(),
                written: written.remove(&file.id()).unwrap_or_default(),
            })
            .collect();
        files.sort_unstable_by_key(|file| file.id);
        let (segment_bytes, system_id) = (self.segment_bytes(), self.system_id);
        Control { segment_bytes, system_id, epoch, redo, is_clean, next_file: table.next_id, files, state }
    }
}

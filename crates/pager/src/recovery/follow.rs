//! Following another server's log, as a replica or a recovery from the archive does.
//!
//! Each record that is accepted is appended to this server's own log, at the same position, and applied as a live
//! one is. So the pool, checkpoints and crash recovery work as ever, and readers may go on meanwhile.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use stampede_base::sqlstate::OBJECT_NOT_IN_PREREQUISITE_STATE;
use stampede_base::{Error, Lsn, Result};

use super::Redo;
use crate::Pager;
use crate::control::random_id;
use crate::files::FileChange;
use crate::log::{Epoch, Event, Next, Reader, Space};
use crate::record::Logged;

/// The only writer of a pager that follows.
pub struct Follower {
    pager: Arc<Pager>,
    reader: Reader,
    /// The end of the last record that is not an image of pages.
    described_to: Lsn,
}

/// Why [`Follower::replay`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// Every whole record has been replayed.
    Starved,
    /// The next bytes are not of this log. They have been dropped.
    Invalid,
    /// The caller turned a record down. It has been dropped, with all after it.
    Declined,
}

/// Applies one of the caller's records with [`Redo::apply`], or declines it with `Break`.
pub type Replay<'a> = &'a mut dyn FnMut(&mut Redo<'_>) -> Result<ControlFlow<()>>;

impl Follower {
    pub(super) fn new(pager: Arc<Pager>) -> Self {
        let end = pager.log_end();
        Self { reader: Reader::new(pager.log.epoch(), end), described_to: end, pager }
    }

    pub fn pager(&self) -> &Arc<Pager> {
        &self.pager
    }

    /// Where the next bytes that it receives belong.
    pub fn received_end(&self) -> Lsn {
        self.reader.buffered_end()
    }

    pub fn receive(&mut self, bytes: &[u8]) {
        self.reader.extend(bytes.len()).copy_from_slice(bytes);
    }

    /// Receives the rest of the current segment, if a backup brought one that goes on past its end.
    pub fn receive_set_aside(&mut self) -> Result<bool> {
        let segments = &self.pager.log.segments;
        let (number, offset) = segments.locate(self.received_end());
        let Some(segment) = segments.open_set_aside(number)? else { return Ok(false) };
        segment.read_at(self.reader.extend((segments.size_bytes - offset) as usize), offset).map(|()| true)
    }

    /// Drops what has been received and not replayed, before bytes come from another source.
    pub fn forget_received(&mut self) {
        self.reader = Reader::new(self.pager.log.epoch(), self.pager.log_end());
    }

    /// An error stops the pager, as a record may be in the log without having been applied.
    pub fn replay(&mut self, replay: Replay<'_>) -> Result<Halt> {
        let halt = self.replay_whole_records(replay).map_err(|error| self.pager.stop(error))?;
        if halt != Halt::Starved {
            self.forget_received();
        }
        Ok(halt)
    }

    /// Makes this server the log's author, on a new timeline.
    pub fn promote(self, timeline: u32) -> Result<()> {
        let pager = &self.pager;
        // The old author's other replicas may come to follow this one.
        let _followed = pager.hold_log(pager.log_end())?;
        pager.begin_epoch(Epoch { id: random_id(), timeline })?;
        pager.flush(pager.log_end())?;
        pager.is_following.store(false, Release);
        pager.log.segments.remove_set_aside(Lsn(u64::MAX))
    }

    fn replay_whole_records(&mut self, replay: Replay<'_>) -> Result<Halt> {
        let pager = &*self.pager;
        loop {
            pager.check_running()?;
            let record = match self.reader.peek() {
                Next::Record(whole) => self.reader.take(whole)?,
                Next::Incomplete => return Ok(Halt::Starved),
                Next::Invalid => return Ok(Halt::Invalid),
            };
            let (end, event) = (record.end, record.event()?);
            let is_image = matches!(event, Some(Event::Pages { .. }));
            if let Some(event) = event {
                pager.follow_event(event, &record, self.described_to)?;
            } else if let Some(change) = record.file_change()? {
                pager.follow_file_change(change, &record)?;
            } else if replay(&mut Redo::following(pager, record))?.is_break() {
                return Ok(Halt::Declined);
            }
            if pager.log_end() != end {
                return Err(Error::internal(format!(
                    "the record ending at {} was not replayed",
                    end.to_text()
                )));
            }
            self.described_to = if is_image { self.described_to } else { end };
        }
    }
}

impl Pager {
    fn follow_event(&self, event: Event<'_>, record: &Logged<'_>, described_to: Lsn) -> Result<()> {
        match event {
            Event::Epoch(epoch) => return self.begin_epoch(epoch),
            Event::Padding(_) | Event::BackupEnd(_) => {}
            Event::Pages { file, first, bytes } => {
                // Loaded rows must not reach the disk before the record that says how to undo them.
                self.flush(described_to)?;
                self.restore_pages(file, first, bytes, |_| true)?;
            }
            Event::Skipped { .. } => {
                let message = format!("the log cannot be followed past {}", self.log_end().to_text());
                return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message)
                    .detail(
                        "A load or an index build skipped it, at a time with no replica, slot or archive.",
                    )
                    .hint("Use a later backup."));
            }
            Event::Tablespace { oid, location } => self.directory.mirror_tablespace(oid, location)?,
        }
        self.log.append(record.bytes, Space::Ordinary).map(drop)
    }

    fn follow_file_change(&self, change: FileChange, record: &Logged<'_>) -> Result<()> {
        let _no_new_redo_point = self.checkpoints.redo_gate.lock();
        let end = self.log.append(record.bytes, Space::Ordinary)?;
        if !matches!(change, FileChange::Create(..) | FileChange::Grow { .. }) {
            self.flush(end)?;
        }
        self.mirror_file_change(change)
    }
}

//! Feeds a recovery with whole segments: the archive's, or those that came with the backup.

use std::fs;

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{Error, Lsn, Result};
use stampede_pager::Halt;

use super::Recovery;
use crate::Replication;
use crate::archive::shell;

const FETCHED: &str = "archived.fetched";

impl Recovery {
    /// Returns whether that got the recovery any further.
    pub(super) fn restore_next_segment(&mut self) -> Result<bool> {
        let pager = self.replication.storage.pager().clone();
        let (start, replayed) = (self.standby.follower.received_end(), pager.log_end());
        self.look_for_timelines()?;
        if let Some((name, bytes)) = self.fetch_from(start)? {
            self.standby.follower.receive(&bytes);
            if self.replay()? != Halt::Invalid {
                return Ok(true);
            }
            // The last segment may be one that was still being written, but no other.
            if self.fetch_from(Lsn(start.0 + bytes.len() as u64))?.is_some() {
                let message = format!("archived file \"{name}\" is damaged at {}", pager.log_end().to_text());
                return Err(Error::new(DATA_CORRUPTED, message));
            }
        }
        if self.standby.follower.receive_set_aside()? && self.replay()? != Halt::Invalid {
            return Ok(true);
        }
        Ok(pager.log_end() > replayed)
    }

    pub(super) fn look_for_timelines(&mut self) -> Result<()> {
        self.timelines.look_for_more(&|name| self.replication.fetch(name))
    }

    /// A segment's name, and its bytes from `start` on as far as they are on the way to the target timeline.
    fn fetch_from(&self, start: Lsn) -> Result<Option<(String, Vec<u8>)>> {
        let pager = self.replication.storage.pager();
        let first = start.0 - start.0 % pager.segment_bytes();
        let end = Lsn(first + pager.segment_bytes());
        let way = self.timelines.way(pager.timeline(), pager.log_end(), self.purpose.timeline)?;
        // A timeline's first segment begins with its parent's bytes, so the latest one that has begun is best.
        let begun = way.iter().position(|&(_, left_at)| left_at >= end).map_or(0, |last| last + 1);
        for &(timeline, left_at) in way[..begun].iter().rev().filter(|&&(_, left_at)| left_at > start) {
            let name = pager.segment_name(timeline, start);
            let Some(mut bytes) = self.replication.fetch(&name)? else { continue };
            if bytes.len() as u64 != pager.segment_bytes() {
                let message = format!("archive file \"{name}\" has wrong size: {}", bytes.len());
                // A standby may have come upon a file that is still being copied.
                return if self.purpose.is_standby {
                    Ok(None)
                } else {
                    Err(Error::new(DATA_CORRUPTED, message))
                };
            }
            bytes.truncate((left_at.min(end).0 - first) as usize);
            return Ok(Some((name, bytes.split_off((start.0 - first) as usize))));
        }
        Ok(None)
    }
}

impl Replication {
    fn fetch(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let (pager, command) = (self.storage.pager(), &self.settings().restore_command);
        let path = pager.log_dir().join(FETCHED);
        let restore = || match shell::restore(command, pager.data_dir(), name, &path, &|| self.is_stopping())
        {
            Err(_) if self.is_stopping() => Ok(false),
            outcome => outcome,
        };
        if command.is_empty() || !restore()? {
            return Ok(None);
        }
        let bytes = fs::read(&path).and_then(|bytes| fs::remove_file(&path).map(|()| Some(bytes)));
        bytes.map_err(|cause| Error::io(format_args!("could not read restored file \"{name}\""), &cause))
    }
}

//! The log as replicas, backups and the archive get it.

use std::path::PathBuf;
use std::time::Duration;

use stampede_base::sqlstate::UNDEFINED_FILE;
use stampede_base::{Error, Lsn, Result};
use stampede_disk::{BLOCK_SIZE, Mode};

use super::{Event, LOCAL_TIMELINE, MAX_PREFIX_BYTES};
use crate::Pager;
use crate::page::{self, PAGE_SIZE, Page};

const MAX_READ_BYTES: u64 = 1 << 20;
const MAX_PADDING_BYTES: u64 = 1 << 20;

/// Reads durable bytes of the log. It goes past the system's cache, which the log's direct writes could leave stale.
#[derive(Default)]
pub struct LogBuffer(Vec<Page>);

impl LogBuffer {
    /// Some bytes from `start` on: none past `end`, which is flushed, and none of the next segment.
    pub fn read(&mut self, pager: &Pager, start: Lsn, end: Lsn) -> Result<&[u8]> {
        let segments = &pager.log.segments;
        let (number, offset) = segments.locate(start);
        let size_bytes = (end.0 - start.0).min(segments.size_bytes - offset).min(MAX_READ_BYTES) as usize;
        let skipped = offset as usize % BLOCK_SIZE;
        let aligned_bytes = (skipped + size_bytes).next_multiple_of(BLOCK_SIZE);
        self.0.resize(self.0.len().max(aligned_bytes.div_ceil(PAGE_SIZE)), Page::ZERO);
        let blocks = &mut page::as_bytes_mut(&mut self.0)[..aligned_bytes];
        let read =
            segments.open(number, Mode::Direct).and_then(|it| it.read_at(blocks, offset - skipped as u64));
        // Checked afterwards, as a segment that is given up is soon written again.
        pager.check_log_is_kept(start)?;
        read.map(|()| &blocks[skipped..skipped + size_bytes])
    }
}

impl Pager {
    /// Tells this directory, and its backups and replicas, from all others.
    pub fn system_id(&self) -> u64 {
        self.system_id
    }

    pub fn timeline(&self) -> u32 {
        self.log.epoch().timeline
    }

    pub fn segment_bytes(&self) -> u64 {
        self.log.segments.size_bytes
    }

    /// The name, on some timeline, of the segment that holds `lsn`.
    pub fn segment_name(&self, timeline: u32, lsn: Lsn) -> String {
        self.log.segments.name(timeline, self.log.segments.locate(lsn).0)
    }

    pub fn segment_path(&self, lsn: Lsn) -> PathBuf {
        self.log.segments.path(self.log.segments.locate(lsn).0)
    }

    /// Returns how far the log is durable, as soon as that is past `lsn`, or after `limit`.
    pub fn wait_for_log_past(&self, lsn: Lsn, limit: Duration) -> Lsn {
        let mut writer = self.log.writer.lock();
        if self.flushed() <= lsn {
            self.log.write_ended.wait_for(&mut writer, limit);
        }
        self.flushed()
    }

    /// Fills the rest of the current segment, durably, so that it can be archived. Returns the end of what was in it.
    pub fn switch_segment(&self) -> Result<Lsn> {
        let mut switched_at = self.log.switched_at.lock();
        let start = self.log_end();
        if let Some((before, after)) = *switched_at
            && after == start
        {
            return Ok(before);
        }
        let (boundary, mut end) = (start.0.next_multiple_of(self.segment_bytes()), start);
        while let Some(room_bytes @ 1..) = boundary.checked_sub(end.0) {
            let size_bytes = room_bytes.min(MAX_PADDING_BYTES) as usize;
            end = self.apply(&Event::Padding(size_bytes.saturating_sub(MAX_PREFIX_BYTES)), &mut [])?;
        }
        self.flush(end)?;
        // A record that another thread has put after the boundary is for the next switch.
        *switched_at = (end.0 < boundary + MAX_PREFIX_BYTES as u64).then_some((start, end));
        Ok(start)
    }

    /// Whether anything has been logged since the last [`Pager::switch_segment`].
    pub fn has_logged_since_switch(&self) -> bool {
        self.log.switched_at.lock().is_none_or(|(_, after)| after != self.log_end())
    }

    pub(crate) fn check_log_is_kept(&self, lsn: Lsn) -> Result<()> {
        if lsn >= self.retention.oldest() {
            return Ok(());
        }
        let name = self.segment_name(LOCAL_TIMELINE, lsn);
        Err(Error::new(UNDEFINED_FILE, format!("requested WAL segment {name} has already been removed")))
    }
}

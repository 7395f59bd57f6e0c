//! Writes dirty pages to their files, a batch at a time.
//!
//! A logged page reaches its file only after the log is durable up to its LSN, and after its copy in the
//! double-write file is. That copy stays until the file is synced.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::MutexGuard;
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Lsn, PageNo, Result};

use super::DoubleWrite;
use super::frame::Frame;
use crate::files::PageSet;
use crate::{File, FileId, Page, Pager};

const MAX_BATCH_PAGES: usize = 64;
/// The writer cannot wait for a latch for long, because its holder may be waiting for the writer.
const CHECKPOINT_PATIENCE: Duration = Duration::from_millis(2);

/// Whoever holds this knows that no page is on its way to a file.
pub struct PageWriter {
    double_write: DoubleWrite,
    /// The double-write file's index page, then the copies of the batch.
    buffer: Vec<Page>,
    unsynced: BTreeSet<FileId>,
}

impl PageWriter {
    pub fn new(double_write: DoubleWrite) -> Self {
        Self { double_write, buffer: Vec::new(), unsynced: BTreeSet::new() }
    }

    pub fn batch_pages(&self) -> usize {
        self.double_write.max_batch_pages().min(MAX_BATCH_PAGES)
    }

    pub fn note_unsynced(&mut self, file: FileId) {
        self.unsynced.insert(file);
    }
}

/// A page of the batch.
struct Copied<'a> {
    frame: Frame<'a>,
    file: Arc<File>,
    page_no: PageNo,
}

impl Pager {
    pub(crate) fn lock_page_writer(&self) -> MutexGuard<'_, PageWriter> {
        self.page_writer.try_lock().unwrap_or_else(|| {
            let _shown = wait::report(WaitEvent::DataFileWrite);
            self.page_writer.lock()
        })
    }

    /// Writes each page of the chosen files that is dirty now, for the checkpoint whose redo point is `redo`.
    /// Between batches, `pace` is told the fraction that is done. Returns each file's written pages, as they
    /// were at a moment when no write from the pool to a logged file was waiting for its sync.
    pub(crate) fn write_dirty_pages(
        &self,
        redo: Lsn,
        is_chosen: impl Fn(&File) -> bool,
        pace: impl Fn(f64),
    ) -> Result<HashMap<FileId, PageSet>> {
        let mut writer = self.lock_page_writer();
        writer.double_write.stamp = redo;
        let batch_pages = writer.batch_pages();
        let frames = (0..self.pool.used_count.load(Relaxed)).map(|number| self.pool.frames.get(number));
        let mut dirty: Vec<_> = frames
            .filter(|frame| frame.is_dirty.load(Relaxed))
            .map(|frame| (frame.identity(), frame.number))
            .collect();
        drop(writer);
        dirty.retain(|((file, _), _)| self.files.get(*file).is_some_and(|file| is_chosen(&file)));
        dirty.sort_unstable();

        let mut pending: Vec<u32> = dirty.iter().map(|(_, number)| *number).collect();
        let mut done = 0;
        while !pending.is_empty() {
            let mut latched = Vec::new();
            for batch in pending.chunks(batch_pages) {
                let mut writer = self.lock_page_writer();
                latched.extend(self.write_batch(&mut writer, batch, CHECKPOINT_PATIENCE)?);
                MutexGuard::unlock_fair(writer);
                done += batch.len();
                pace(done as f64 / dirty.len() as f64);
            }
            pending = latched;
        }
        let mut writer = self.lock_page_writer();
        self.sync_written_files(&mut writer).map(|()| self.files.written_pages())
    }

    /// Writes those of the frames that are dirty. Returns the ones that stayed latched for longer than `patience`.
    pub(super) fn write_batch(
        &self,
        writer: &mut PageWriter,
        frames: &[u32],
        patience: Duration,
    ) -> Result<Vec<u32>> {
        self.directory.stop.check()?;
        if writer.buffer.len() <= frames.len() {
            writer.buffer.resize(frames.len() + 1, Page::ZERO);
        }
        let mut frames: Vec<_> = frames.iter().map(|&number| self.pool.frames.get(number)).collect();
        frames.sort_by_cached_key(|frame| frame.identity());
        let (mut batch, mut latched) = (Vec::new(), Vec::new());
        for frame in frames.into_iter().filter(|frame| frame.is_dirty.load(Relaxed)) {
            let Some(guard) = frame.read_within(patience) else {
                latched.push(frame.number);
                continue;
            };
            let (file_id, page_no) = frame.identity();
            if frame.is_dirty.swap(false, Relaxed)
                && let Some(file) = self.files.get(file_id)
            {
                frame.is_being_written.store(true, Relaxed);
                batch.push(Copied { frame, file, page_no });
                writer.buffer[batch.len()].copy_from(&guard);
            }
        }
        let written = self.write_copies(writer, &batch);
        for Copied { frame, .. } in batch {
            frame.is_dirty.fetch_or(written.is_err(), Relaxed);
            frame.is_being_written.store(false, Release);
        }
        written.map(|()| latched)
    }

    fn write_copies(&self, writer: &mut PageWriter, batch: &[Copied<'_>]) -> Result<()> {
        for (copy, copied) in writer.buffer[1..].iter_mut().zip(batch) {
            copy.seal(copied.page_no);
        }
        if batch.iter().any(|copied| copied.file.is_logged()) {
            self.protect_copies(writer, batch)?;
        }
        let mut copies = &writer.buffer[1..];
        for run in batch.chunk_by(|a, b| a.file.id() == b.file.id() && a.page_no.0 + 1 == b.page_no.0) {
            let Copied { file, page_no, .. } = &run[0];
            let (pages, rest) = copies.split_at(run.len());
            copies = rest;
            if file.is_logged() {
                writer.unsynced.insert(file.id());
            }
            self.files
                .write_pages(file, *page_no, pages)
                .inspect_err(|_| writer.double_write.is_pinned = true)?;
            file.note_written(*page_no, pages.len());
        }
        Ok(())
    }

    fn protect_copies(&self, writer: &mut PageWriter, batch: &[Copied<'_>]) -> Result<()> {
        self.flush(writer.buffer[1..=batch.len()].iter().map(Page::lsn).max().unwrap_or_default())?;
        if !writer.double_write.has_room_for(batch.len()) {
            self.sync_written_files(writer)?;
        }
        let homes = batch.iter().map(|copied| (copied.file.id(), copied.page_no));
        writer.double_write.append(&mut writer.buffer[..=batch.len()], homes)
    }

    /// Makes every page written so far durable, which frees the double-write file.
    fn sync_written_files(&self, writer: &mut PageWriter) -> Result<()> {
        if writer.double_write.is_pinned {
            // A write that failed may have left half a page, whose only good copy is about to be overwritten.
            writer.double_write.repair(&self.files, Lsn(0))?;
        }
        while let Some(&id) = writer.unsynced.first() {
            self.files.get(id).map_or(Ok(()), |file| self.files.sync(&file))?;
            writer.unsynced.remove(&id);
        }
        writer.double_write.rewind();
        Ok(())
    }
}

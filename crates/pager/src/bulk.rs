//! Writes finished pages straight to their file, past the pool and the log.
//!
//! A crash before [`BulkWriter::finish`] may tear these pages. The caller must then remove the file, or
//! discard the pages, without reading them. While someone follows the log, the pages are copied into it as well.

use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::thread;

use parking_lot::Mutex;
use stampede_base::{Error, Lsn, PageNo, Result};

use crate::log::Event;
use crate::page::{self, PAGE_SIZE};
use crate::{File, FileId, Page, Pager};

/// A direct write waits for the disk, but it copies nothing, takes no memory for the system's cache and leaves
/// the last sync little to do. For a few pages the wait costs more than that saves.
const MIN_DIRECT_PAGES: usize = 4;

/// With this many extents waiting for the disk, a thread writes its own.
const MAX_QUEUED_EXTENTS: usize = 3;

/// Logging this many takes less time than syncing a file and its directory.
const SMALL_FILE_PAGES: u32 = if cfg!(test) { 2 } else { 32 };

const MAX_PAGES_PER_RECORD: usize = 64;

/// Threads may share one, or make one each.
pub struct BulkWriter<'a> {
    pager: &'a Pager,
    file: &'a File,
    keep_in_pool: bool,
    /// A write that ends by here is copied into the log.
    logged_pages: u32,
    behind: Option<Behind<'a>>,
}

/// The way to a thread that waits for the disk in its callers' place.
struct Behind<'a> {
    queue: SyncSender<(PageNo, Vec<Page>)>,
    spare_buffers: &'a Mutex<Vec<Vec<Page>>>,
}

impl Pager {
    /// With `keep_in_pool`, written pages are also cached, as far as the pool has unused frames.
    pub fn bulk_writer<'a>(&'a self, file: &'a File, keep_in_pool: bool) -> Result<BulkWriter<'a>> {
        self.check_is_author()?;
        Ok(BulkWriter::new(self, file, keep_in_pool))
    }

    /// Writes the wanted ones among pages that were copied into the log. What they replace may be torn, and is not read.
    pub(crate) fn restore_pages(
        &self,
        file: FileId,
        first: PageNo,
        bytes: &[u8],
        is_wanted: impl Fn(PageNo) -> bool,
    ) -> Result<()> {
        let Some(file) = self.file(file) else { return Ok(()) };
        let mut pages = vec![Page::ZERO; bytes.len() / PAGE_SIZE];
        page::as_bytes_mut(&mut pages).copy_from_slice(bytes);
        let (writer, mut next) = (BulkWriter::new(self, &file, false), first.0);
        let wanted: Vec<_> =
            (first.0..).take(pages.len()).map(|page_no| is_wanted(PageNo(page_no))).collect();
        for run in wanted.chunk_by(|a, b| a == b) {
            let start = next;
            next += run.len() as u32;
            if run[0] {
                writer.store(PageNo(start), &pages[(start - first.0) as usize..][..run.len()])?;
                let mut page_writer = self.lock_page_writer();
                page_writer.note_unsynced(file.id());
                file.note_written(PageNo(start), run.len());
            }
        }
        Ok(())
    }
}

impl<'a> BulkWriter<'a> {
    fn new(pager: &'a Pager, file: &'a File, keep_in_pool: bool) -> Self {
        Self { pager, file, keep_in_pool, logged_pages: 0, behind: None }
    }

    /// For the only writer of a new file. Logs its first pages, so that a file with no more needs no sync.
    pub fn logging_if_small(self) -> Self {
        Self { logged_pages: SMALL_FILE_PAGES, ..self }
    }

    /// Adds an extent to the file, and returns its first page. Pages that are never written read as zeros.
    pub fn claim(&self, pages: u32) -> Result<PageNo> {
        self.pager.extend_by(self.file, pages)
    }

    /// Checksums claimed pages in place, and writes them. A reader sees each either whole or as it was.
    pub fn write(&self, first: PageNo, pages: &mut [Page]) -> Result<()> {
        seal(first, pages);
        self.write_sealed(first, pages)
    }

    /// Runs `fill` with a writer whose [`BulkWriter::hand_over`] does not wait for the disk, which would leave a
    /// core idle for a fifth of an index build. Returns once everything is written.
    pub fn overlapped<T>(&self, fill: impl FnOnce(&BulkWriter<'_>) -> Result<T>) -> Result<T> {
        let (spare_buffers, (queue, queued)) = (&Mutex::default(), mpsc::sync_channel(MAX_QUEUED_EXTENTS));
        thread::scope(|scope| {
            let thread = thread::Builder::new().name("bulk-writer".into());
            let thread = thread.spawn_scoped(scope, || self.write_queued(queued, spare_buffers));
            let thread = thread.map_err(|cause| Error::io("could not start a thread", &cause))?;
            let filled = fill(&BulkWriter { behind: Some(Behind { queue, spare_buffers }), ..*self });
            thread.join().map_err(|panic| Error::from_panic(&*panic))?.and(filled)
        })
    }

    /// As [`BulkWriter::write`], for pages that will not be read back. It may leave another buffer in their place.
    pub fn hand_over(&self, first: PageNo, pages: &mut Vec<Page>) -> Result<()> {
        seal(first, pages);
        if let Some(behind) = &self.behind {
            *pages = match behind.queue.try_send((first, std::mem::take(pages))) {
                Ok(()) => {
                    *pages = behind.spare_buffers.lock().pop().unwrap_or_default();
                    return Ok(());
                }
                // A thread that has failed reports it when it is joined.
                Err(TrySendError::Full((_, pages)) | TrySendError::Disconnected((_, pages))) => pages,
            };
        }
        self.write_sealed(first, pages)
    }

    fn write_queued(
        &self,
        queued: Receiver<(PageNo, Vec<Page>)>,
        spare_buffers: &Mutex<Vec<Vec<Page>>>,
    ) -> Result<()> {
        for (first, pages) in queued {
            self.write_sealed(first, &pages)?;
            spare_buffers.lock().push(pages);
        }
        Ok(())
    }

    /// The log comes second. So a backup that began before it was asked finds the pages there, and any other in the file.
    fn write_sealed(&self, first: PageNo, pages: &[Page]) -> Result<()> {
        self.store(first, pages)?;
        // A checkpoint may list them before they are synced, as they are not read after a crash until they are.
        self.file.note_written(first, pages.len());
        if !self.file.is_logged() {
            return Ok(());
        }
        if self.logs(first, pages) {
            // Before the record, so that a checkpoint whose redo point is past it syncs the file.
            self.pager.lock_page_writer().note_unsynced(self.file.id());
        } else if !self.pager.retention.is_followed() {
            let skipped = Event::Skipped { file: self.file.id(), first, count: pages.len() as u32 };
            return self.pager.apply(&skipped, &mut []).map(drop);
        }
        for (pages, first) in
            pages.chunks(MAX_PAGES_PER_RECORD).zip((first.0..).step_by(MAX_PAGES_PER_RECORD))
        {
            let image =
                Event::Pages { file: self.file.id(), first: PageNo(first), bytes: page::as_bytes(pages) };
            self.pager.apply(&image, &mut [])?;
        }
        Ok(())
    }

    fn logs(&self, first: PageNo, pages: &[Page]) -> bool {
        first.0 as usize + pages.len() <= self.logged_pages as usize
    }

    fn store(&self, first: PageNo, pages: &[Page]) -> Result<()> {
        if pages.len() >= MIN_DIRECT_PAGES && !self.logs(first, pages) {
            self.pager.files.write_pages_directly(self.file, first, pages)?;
        } else {
            self.pager.files.write_pages(self.file, first, pages)?;
        }
        for (page, page_no) in pages.iter().zip(first.0..) {
            self.pager.pool.refresh(self.file, PageNo(page_no), page, self.keep_in_pool);
        }
        Ok(())
    }

    /// Reads a page back, to be changed and written again.
    pub fn read(&self, page_no: PageNo, into: &mut Page) -> Result<()> {
        self.pager.files.read_page(self.file, page_no, into)
    }

    /// Makes a logged file's name, length and written pages as durable as the next record. No record may change them
    /// before this.
    pub fn finish(self) -> Result<()> {
        if !self.file.is_logged() || (1..=self.logged_pages).contains(&self.file.page_count()) {
            return Ok(());
        }
        let Pager { files, directory, log, .. } = self.pager;
        files.sync(self.file)?;
        directory.sync_dir(&directory.tablespace_dir(self.file.spec().tablespace))?;
        log.flush(log.end())
    }
}

fn seal(first: PageNo, pages: &mut [Page]) {
    for (page, page_no) in pages.iter_mut().zip(first.0..) {
        page.set_lsn(Lsn(0));
        page.seal(PageNo(page_no));
    }
}

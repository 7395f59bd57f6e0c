//! Writes finished pages straight to their file, past the pool and the log.
//!
//! A crash before [`BulkWriter::finish`] may tear these pages. The caller must then remove the file, or
//! discard the pages, without reading them.

use stampede_base::{Lsn, PageNo, Result};

use crate::{File, Page, Pager};

/// A direct write waits for the disk, but it copies nothing, takes no memory for the system's cache and leaves
/// the last sync little to do. For a few pages the wait costs more than that saves.
const MIN_DIRECT_PAGES: usize = 4;

/// Threads may share one, or make one each: it has no state of its own.
pub struct BulkWriter<'a> {
    pager: &'a Pager,
    file: &'a File,
    keep_in_pool: bool,
}

impl Pager {
    /// With `keep_in_pool`, written pages are also cached, as far as the pool has unused frames.
    pub fn bulk_writer<'a>(&'a self, file: &'a File, keep_in_pool: bool) -> Result<BulkWriter<'a>> {
        self.directory.stop.check()?;
        Ok(BulkWriter { pager: self, file, keep_in_pool })
    }
}

impl BulkWriter<'_> {
    /// Adds an extent to the file, and returns its first page. Pages that are never written read as zeros.
    pub fn claim(&self, pages: u32) -> Result<PageNo> {
        self.pager.extend_by(self.file, pages)
    }

    /// Checksums claimed pages in place, and writes them. A reader sees each either whole or as it was.
    pub fn write(&self, first: PageNo, pages: &mut [Page]) -> Result<()> {
        for (page, page_no) in pages.iter_mut().zip(first.0..) {
            page.set_lsn(Lsn(0));
            page.seal(PageNo(page_no));
        }
        if pages.len() >= MIN_DIRECT_PAGES {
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

    /// Makes a logged file's name, length and written pages durable. No record may change them before this.
    pub fn finish(self) -> Result<()> {
        if !self.file.is_logged() {
            return Ok(());
        }
        let Pager { files, directory, log, .. } = self.pager;
        files.sync(self.file)?;
        directory.sync_dir(&directory.tablespace_dir(self.file.spec().tablespace))?;
        log.flush(log.end())
    }
}

//! Getting at a page: from the pool if it is there, else by reading it in.

use stampede_base::{PageNo, Result};

use super::frame::Guard;
use super::{ReadGuard, Version, WriteGuard};
use crate::page::offset_of;
use crate::{File, Page, Pager};

/// Each time that a scan enters a stretch of this many pages, it asks the system for the next one.
const READ_AHEAD_PAGES: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Lookup,
    Scan,
    /// A scan of a file so large that caching it would push out everything else.
    BigScan,
}

/// Latches are not re-entrant, and their order is the caller's to keep.
impl Pager {
    #[inline]
    pub fn read(&self, file: &File, page_no: PageNo) -> Result<ReadGuard<'_>> {
        self.latch(file, page_no, Access::Lookup)
    }

    /// As [`Pager::read`], for a caller who goes through the file in order.
    #[inline]
    pub fn read_for_scan(&self, file: &File, page_no: PageNo) -> Result<ReadGuard<'_>> {
        let is_big = file.page_count() > self.pool.frames.count() / 2;
        self.latch(file, page_no, if is_big { Access::BigScan } else { Access::Scan })
    }

    /// Latches a page exclusively. That alone does not make it dirty.
    #[inline]
    pub fn write(&self, file: &File, page_no: PageNo) -> Result<WriteGuard<'_>> {
        let mut guard: WriteGuard = self.latch(file, page_no, Access::Lookup)?;
        guard.is_logged = file.is_logged();
        Ok(guard)
    }

    /// As [`Pager::write`], but returns `None` if the page is latched.
    pub fn try_write(&self, file: &File, page_no: PageNo) -> Result<Option<WriteGuard<'_>>> {
        loop {
            let Some(frame) = self.pool.find(file, page_no) else {
                self.load(file, page_no, Access::Lookup)?;
                continue;
            };
            let Some(mut guard) = WriteGuard::try_latch(frame) else { return Ok(None) };
            if frame.identity() == (file.id(), page_no) {
                frame.touch();
                guard.is_logged = file.is_logged();
                return Ok(Some(guard));
            }
            file.check_exists()?;
        }
    }

    /// Reads a page without writing to any shared cache line, unless it is absent or being changed.
    ///
    /// `look` may be shown a page in mid-change. Its result is then thrown away and it runs again under the
    /// latch. So it must check every offset that it reads, and end whatever the bytes are.
    #[inline]
    pub fn peek<T>(
        &self,
        file: &File,
        page_no: PageNo,
        mut look: impl FnMut(&Page) -> T,
    ) -> Result<(T, Version<'_>)> {
        if let Some(frame) = self.pool.find(file, page_no)
            && let Some(seen) = frame.peek((file.id(), page_no), &mut look)
        {
            frame.touch();
            return Ok(seen);
        }
        let guard = self.read(file, page_no)?;
        Ok((look(&guard), guard.version()))
    }

    /// A hint that a page will be latched soon, and the first `body_bytes` of its body read. It starts no I/O.
    #[inline]
    pub fn prefetch(&self, file: &File, page_no: PageNo, body_bytes: usize) {
        if let Some(frame) = self.pool.find(file, page_no) {
            frame.prefetch(body_bytes);
        }
    }

    /// As [`Pager::peek`], for a `look` that only gives hints: it is skipped if it would have to wait.
    #[inline]
    pub fn glimpse(&self, file: &File, page_no: PageNo, look: impl FnOnce(&Page)) {
        if let Some(frame) = self.pool.find(file, page_no) {
            frame.peek((file.id(), page_no), look);
        }
    }

    #[inline]
    fn latch<'a, G: Guard<'a>>(&'a self, file: &File, page_no: PageNo, access: Access) -> Result<G> {
        loop {
            if let Some((guard, frame)) = self.pool.latch_resident(file, page_no) {
                if access != Access::BigScan {
                    frame.touch();
                }
                return Ok(guard);
            }
            self.load(file, page_no, access)?;
        }
    }

    /// Brings a page in, unless another thread does. Others who want it queue on its latch meanwhile.
    #[inline(never)]
    fn load(&self, file: &File, page_no: PageNo, access: Access) -> Result<()> {
        file.check_exists()?;
        if page_no.0 >= file.readable_pages() {
            return Err(self.files.damaged(file, page_no, "It is past the end of the file."));
        }
        if access != Access::Lookup && page_no.0.is_multiple_of(READ_AHEAD_PAGES) {
            let end = page_no.0.saturating_add(2 * READ_AHEAD_PAGES).min(file.readable_pages());
            self.files.handle(file)?.start_read_ahead(offset_of(page_no.0)..offset_of(end));
        }
        let claimed =
            if access == Access::BigScan { self.claim_frame_for_big_scan() } else { self.claim_frame() };
        let Some(mut guard) = self.pool.install(claimed?, file, page_no) else { return Ok(()) };
        let mut read = self.files.read_page(file, page_no, guard.change());
        if read.is_ok() && guard.lsn() > self.log_end() {
            read = Err(self.files.damaged(file, page_no, "It is newer than the end of the log."));
        }
        if read.is_err() {
            self.pool.uninstall(guard, file);
        }
        read
    }
}

//! Creating, growing and removing files, and giving back their space.
//!
//! Nothing is taken from the disk until the record that allows it is durable.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Release, SeqCst};

use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Lsn, PageNo, Result};

use super::{File, FileChange, FileId, FileSpec, Persistence};
use crate::page::offset_of;
use crate::{Pager, WriteGuard};

/// A growing file sets aside an eighth more than it has, up to this many pages.
const MAX_SPARE_PAGES: u32 = 64;

impl Pager {
    /// The file outlives a crash once the log is flushed past this call, whatever becomes of the transaction.
    pub fn create_file(&self, spec: FileSpec) -> Result<Arc<File>> {
        self.check_is_author()?;
        let id = {
            let next_id = &mut self.files.table.write().next_id;
            std::mem::replace(next_id, FileId(next_id.0 + 1))
        };
        self.files.create_on_disk(id, spec)?;
        let file = Arc::new(File::new(id, spec, 0));
        let mut table = self.files.table.write();
        // Logged for temporary files too, so that an id in a surviving record is never given out again.
        if let Err(error) = self.apply(&FileChange::Create(id, spec), &mut []) {
            self.files.remove_from_disk(&file)?;
            return Err(error);
        }
        table.by_id.insert(id, file.clone());
        Ok(file)
    }

    /// `None` once the file is removed.
    pub fn file(&self, id: FileId) -> Option<Arc<File>> {
        self.files.get(id)
    }

    /// In order of creation.
    pub fn files(&self) -> Vec<Arc<File>> {
        self.files.all()
    }

    /// Drops the files' pages unwritten, and unlinks them. Skips unknown ids. The caller holds no latch.
    pub fn remove_files(&self, ids: &[FileId]) -> Result<()> {
        let mut removed = Vec::new();
        let mut logged_to = Lsn(0);
        for &id in ids {
            let mut table = self.files.table.write();
            let Some(file) = table.by_id.get(&id).cloned() else { continue };
            if file.spec.persistence != Persistence::Temporary {
                logged_to = self.apply_reserved(&FileChange::Remove(id), &mut [])?;
            }
            table.by_id.remove(&id);
            file.is_removed.store(true, SeqCst);
            removed.push(file);
        }
        self.flush(logged_to)?;
        self.unlink_all(removed)
    }

    /// Makes a change that another server has logged. Its temporary files are nothing to this one.
    pub(crate) fn mirror_file_change(&self, change: FileChange) -> Result<()> {
        match change {
            FileChange::Create(id, spec) => {
                let mut table = self.files.table.write();
                table.next_id = table.next_id.max(FileId(id.0 + 1));
                if spec.persistence != Persistence::Temporary {
                    self.files.create_on_disk(id, spec)?;
                    table.by_id.insert(id, Arc::new(File::new(id, spec, 0)));
                }
                Ok(())
            }
            FileChange::Remove(id) => {
                let Some(file) = self.files.table.write().by_id.remove(&id) else { return Ok(()) };
                file.is_removed.store(true, SeqCst);
                self.unlink_all(vec![file])
            }
            FileChange::Grow { file, page_count } => {
                self.file(file).inspect(|file| file.grow_to(page_count));
                Ok(())
            }
            FileChange::Discard { file, pages } => {
                self.file(file).map_or(Ok(()), |file| self.zero(&file, pages))
            }
            FileChange::Shrink { file, page_count } => {
                self.file(file).map_or(Ok(()), |it| self.cut(&it, page_count))
            }
        }
    }

    /// Drops dead pages unwritten and frees their space. They then read as zeros. The caller holds no latch.
    pub fn discard(&self, file: &File, pages: Range<u32>) -> Result<()> {
        let pages = pages.start..pages.end.min(file.page_count());
        if pages.is_empty() {
            return Ok(());
        }
        let _no_new_redo_point = self.checkpoints.redo_gate.lock();
        if file.is_logged() {
            let change = FileChange::Discard { file: file.id, pages: pages.clone() };
            self.flush(self.apply_reserved(&change, &mut [])?)?;
        }
        self.zero(file, pages)
    }

    fn zero(&self, file: &File, pages: Range<u32>) -> Result<()> {
        self.pool.forget(file, pages.clone());
        self.punch(file, &pages)?;
        // Until the punch, a scan could read the dead pages back in.
        self.pool.forget(file, pages);
        Ok(())
    }

    /// Cuts discarded pages off the end of a file. Returns false if they are not at its end.
    pub fn shrink(&self, file: &File, pages: Range<u32>) -> Result<bool> {
        // Recovery will not punch them again, as a bulk writer may have filled them by then.
        if file.is_logged() && pages.end == file.page_count() {
            self.files.sync(file)?;
        }
        let mut reserved_pages = file.reserved_pages.lock();
        if pages.end != file.page_count() {
            return Ok(false);
        }
        if file.is_logged() {
            self.apply(&FileChange::Shrink { file: file.id, page_count: pages.start }, &mut [])?;
        }
        *reserved_pages = pages.start;
        self.cut(file, pages.start).map(|()| true)
    }

    fn cut(&self, file: &File, page_count: u32) -> Result<()> {
        file.shrink_to(page_count);
        // The pages read as zeros before and after, so this need not wait for the record.
        let handle = self.files.handle_unless_removed(file)?;
        handle.map_or(Ok(()), |handle| handle.set_size(file.size_bytes()))
    }

    fn punch(&self, file: &File, pages: &Range<u32>) -> Result<()> {
        // With the writer locked, no earlier copy of these pages is still on its way to the file.
        let mut writer = self.page_writer.lock();
        let Some(handle) = self.files.handle_unless_removed(file)? else { return Ok(()) };
        writer.note_unsynced(file.id);
        let _in_progress = file.direct_writes.write();
        file.written.lock().remove(pages.clone());
        let punched = handle.punch(offset_of(pages.start)..offset_of(pages.end));
        // The log says that they are zeros, and later records will count on it.
        punched.map_err(|error| self.directory.stop.fail(error))
    }

    /// Adds a page of zeros, and latches it. It survives a crash once a record has changed it.
    pub fn extend(&self, file: &File) -> Result<WriteGuard<'_>> {
        let mut guard = self.claim_frame()?;
        guard.change().bytes_mut().fill(0);
        let mut reserved_pages = file.reserved_pages.lock();
        match self.reserve(file, &mut reserved_pages, 1) {
            // A reader may have brought in a page that was cut off, so it cannot simply be given a new frame.
            Ok(added) if added.start < file.readable_pages() => {
                self.pool.release(guard);
                file.grow_to(added.end);
                drop(reserved_pages);
                self.write(file, PageNo(added.start))
            }
            Ok(added) => {
                let entry = guard.assign(file, PageNo(added.start));
                file.frames.get(added.start).store(entry, Release);
                file.grow_to(added.end);
                Ok(guard)
            }
            Err(error) => {
                self.pool.release(guard);
                Err(error)
            }
        }
    }

    /// Adds `pages` pages of zeros, and returns the first.
    pub(crate) fn extend_by(&self, file: &File, pages: u32) -> Result<PageNo> {
        let mut reserved_pages = file.reserved_pages.lock();
        let added = self.reserve(file, &mut reserved_pages, pages)?;
        // Before the record, so that a checkpoint whose redo point is past it lists the new length.
        file.grow_to(added.end);
        if file.is_logged() {
            self.apply(&FileChange::Grow { file: file.id, page_count: added.end }, &mut [])?;
        }
        Ok(PageNo(added.start))
    }

    /// Fails unless the file's next `pages` pages have their space.
    pub fn reserve_ahead(&self, file: &File, pages: u32) -> Result<()> {
        self.reserve(file, &mut file.reserved_pages.lock(), pages).map(drop)
    }

    /// Gives its space back to a page that may have been discarded, before it is changed.
    pub fn reserve_again(&self, file: &File, page: PageNo) -> Result<()> {
        self.files.handle(file)?.reserve(offset_of(page.0)..offset_of(page.0 + 1))
    }

    /// Sets space aside for the next pages, so that a full disk fails this statement and not a later write.
    fn reserve(&self, file: &File, reserved_pages: &mut u32, pages: u32) -> Result<Range<u32>> {
        file.check_exists()?;
        let first = file.page_count();
        let end = first.checked_add(pages).ok_or_else(|| {
            let message = format!("cannot extend file {} beyond {} blocks", file.id, u32::MAX);
            Error::new(PROGRAM_LIMIT_EXCEEDED, message)
        })?;
        if end > *reserved_pages {
            let wanted = end.saturating_add((end / 8).min(MAX_SPARE_PAGES));
            self.files.handle(file)?.reserve(offset_of(first)..offset_of(wanted))?;
            *reserved_pages = wanted;
        }
        Ok(first..end)
    }
}

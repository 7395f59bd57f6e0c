//! The pool of pages in memory.
//!
//! Each file has an array from page number to frame. An entry is a hint until the frame is latched and its
//! identity is checked. It is set and cleared only under that frame's exclusive latch.

mod access;
mod clock;
mod double_write;
mod frame;
#[cfg(all(test, feature = "model-check"))]
mod model;
mod write_back;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};

use parking_lot::Mutex;
use stampede_base::{PageNo, Result};

pub(crate) use double_write::DoubleWrite;
pub use frame::{ReadGuard, Version, WriteGuard};
pub(crate) use write_back::PageWriter;

use crate::{File, PAGE_SIZE, Page};
use frame::{Frame, Frames, Guard};

const MIN_FRAMES: usize = 16;
const MAX_FRAMES: usize = 1 << 31;

pub struct Pool {
    frames: Frames,
    /// Frames from this number on have never been used, so their memory is untouched.
    used_count: AtomicU32,
    /// Frames that were emptied. The clock may get to one first.
    emptied: Mutex<Vec<u32>>,
    clock_hand: AtomicU64,
    /// The frames that big scans filled last, oldest first.
    scan_ring: Mutex<VecDeque<u32>>,
}

impl Pool {
    pub fn new(size_bytes: usize) -> Result<Self> {
        Ok(Self {
            frames: Frames::new((size_bytes / PAGE_SIZE).clamp(MIN_FRAMES, MAX_FRAMES) as u32)?,
            used_count: 0.into(),
            emptied: Mutex::default(),
            clock_hand: 0.into(),
            scan_ring: Mutex::default(),
        })
    }

    #[inline]
    fn find(&self, file: &File, page_no: PageNo) -> Option<Frame<'_>> {
        Some(self.frames.get(file.frame_entry(page_no)?.load(Acquire).checked_sub(1)?))
    }

    /// Latches a page if it is in the pool.
    #[inline]
    fn latch_resident<'a, G: Guard<'a>>(&'a self, file: &File, page_no: PageNo) -> Option<(G, Frame<'a>)> {
        loop {
            let frame = self.find(file, page_no)?;
            if let Some(guard) = frame.latch((file.id(), page_no)) {
                return Some((guard, frame));
            }
            // The frame is changing hands. Its holder is about to correct the entry, if the file still exists.
            if file.is_removed() {
                return None;
            }
            std::thread::yield_now();
        }
    }

    /// An empty frame that costs no other page its place.
    fn claim_unused(&self) -> Option<WriteGuard<'_>> {
        loop {
            let emptied = self.emptied.lock().pop();
            let next = |used| (used < self.frames.count()).then_some(used + 1);
            let number = emptied.or_else(|| self.used_count.fetch_update(Relaxed, Relaxed, next).ok())?;
            if let Some(mut guard) = WriteGuard::try_latch(self.frames.get(number))
                && guard.file_id() == crate::FileId::NONE
                && guard.try_vacate()
            {
                return Some(guard);
            }
        }
    }

    /// Gives an empty frame to a page. Returns `None` if another thread has brought the page in.
    fn install<'a>(
        &'a self,
        mut guard: WriteGuard<'a>,
        file: &File,
        page_no: PageNo,
    ) -> Option<WriteGuard<'a>> {
        let value = guard.assign(file, page_no);
        if file
            .frame_entry(page_no)
            .is_some_and(|entry| entry.compare_exchange(0, value, SeqCst, SeqCst).is_ok())
        {
            return Some(guard);
        }
        self.release(guard);
        None
    }

    /// Takes a page out of the pool, unwritten.
    fn uninstall(&self, guard: WriteGuard<'_>, file: &File) {
        clear_entry(file, guard.page_no());
        self.release(guard);
    }

    /// Gives back a frame that no file's entry names.
    pub fn release(&self, mut guard: WriteGuard<'_>) {
        guard.clear();
        let number = guard.frame.number;
        drop(guard);
        self.emptied.lock().push(number);
    }

    /// Takes pages out of the pool, unwritten.
    pub fn forget(&self, file: &File, pages: Range<u32>) {
        for page_no in pages {
            if let Some((guard, _)) = self.latch_resident(file, PageNo(page_no)) {
                self.uninstall(guard, file);
            }
        }
    }

    /// Keeps the pool true to a page that was written past it, and caches the page if `keep` and there is room.
    pub fn refresh(&self, file: &File, page_no: PageNo, page: &Page, keep: bool) {
        let unused = if keep { self.claim_unused() } else { None };
        let installed = unused.and_then(|guard| self.install(guard, file, page_no));
        if let Some(mut guard) = installed.or_else(|| Some(self.latch_resident(file, page_no)?.0)) {
            guard.change().copy_from(page);
        }
    }
}

fn clear_entry(file: &File, page_no: PageNo) {
    if let Some(entry) = file.frame_entry(page_no) {
        entry.store(0, SeqCst);
    }
}

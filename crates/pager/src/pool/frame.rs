//! Frames, and the guards that are the only way to their pages.
//!
//! A frame's page and identity change only under its exclusive latch, and only while its version is odd.

use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use memmap2::{MmapOptions, MmapRaw};
use stampede_base::cache::prefetch;
use stampede_base::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, fence};
use stampede_base::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, PageNo, Result};

use crate::lazy_array::LazyArray;
use crate::{BODY_SIZE, File, FileId, PAGE_SIZE, Page};

/// One cache line, so that latching a page disturbs no other.
#[derive(Default)]
#[repr(align(64))]
pub struct FrameState {
    latch: RwLock<()>,
    version: AtomicU64,
    file: AtomicU64,
    page_no: AtomicU32,
    /// Threads that are queued for this page's latch. While there are any, no other page may move in.
    waiters: AtomicU32,
    pub is_dirty: AtomicBool,
    /// A copy is on its way to the file, which is therefore not yet fit to read the page from.
    pub is_being_written: AtomicBool,
    pub is_referenced: AtomicBool,
}

/// The pool's memory. The system provides it as it is first touched.
pub struct Frames {
    memory: MmapRaw,
    states: LazyArray<FrameState>,
    count: u32,
}

impl Frames {
    pub fn new(count: u32) -> Result<Self> {
        let mapped = MmapOptions::new().len(count as usize * PAGE_SIZE).no_reserve_swap().map_anon();
        let memory = mapped.map_err(|cause| Error::io("could not map memory for shared_buffers", &cause))?;
        stampede_base::os::prefer_huge_pages(&memory);
        Ok(Self { memory: memory.into(), states: LazyArray::default(), count })
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    #[inline]
    pub fn get(&self, number: u32) -> Frame<'_> {
        assert!(number < self.count);
        // SAFETY: the mapping holds `count` pages, so this is inside it and not null.
        let page =
            unsafe { NonNull::new_unchecked(self.memory.as_mut_ptr().cast::<Page>().add(number as usize)) };
        Frame { state: self.states.get(number), page, number }
    }
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    state: &'a FrameState,
    page: NonNull<Page>,
    pub number: u32,
}

impl Deref for Frame<'_> {
    type Target = FrameState;

    #[inline]
    fn deref(&self) -> &FrameState {
        self.state
    }
}

impl<'a> Frame<'a> {
    /// Can change at any moment, unless the frame is latched.
    #[inline]
    pub fn identity(self) -> (FileId, PageNo) {
        (FileId(self.file.load(SeqCst)), PageNo(self.page_no.load(Relaxed)))
    }

    /// Marks the page as wanted. A page that is marked already is not written to.
    #[inline]
    pub fn touch(self) {
        if !self.is_referenced.load(Relaxed) {
            self.is_referenced.store(true, Relaxed);
        }
    }

    /// Starts to load the frame's state, and its page up to `body_bytes` into the body.
    #[inline]
    pub fn prefetch(self, body_bytes: usize) {
        prefetch(self.state, 0..size_of::<FrameState>());
        prefetch(self.page.as_ptr(), 0..PAGE_SIZE - BODY_SIZE + body_bytes);
    }

    /// Latches the frame if it holds the `wanted` page.
    #[inline]
    pub fn latch<G: Guard<'a>>(self, wanted: (FileId, PageNo)) -> Option<G> {
        // The latch and the page's head are two cache misses, which can be taken together.
        prefetch(self.page.as_ptr(), 0..1);
        G::try_latch(self).or_else(|| self.queue_for(wanted)).filter(|_| self.identity() == wanted)
    }

    /// Queueing for any page but the wanted one would break the caller's latch order, and could deadlock.
    #[cold]
    fn queue_for<G: Guard<'a>>(self, wanted: (FileId, PageNo)) -> Option<G> {
        let _shown = wait::report(WaitEvent::BufferContent);
        self.waiters.fetch_add(1, SeqCst);
        let guard = (self.identity() == wanted).then(|| G::latch(self));
        self.waiters.fetch_sub(1, SeqCst);
        guard
    }

    pub fn read_within(self, patience: Duration) -> Option<ReadGuard<'a>> {
        let waited = || if patience.is_zero() { None } else { self.state.latch.try_read_for(patience) };
        Some(ReadGuard { frame: self, _latch: self.state.latch.try_read().or_else(waited)? })
    }

    /// Runs `look` with no latch. Returns `None` if the page was absent, or changed meanwhile.
    #[inline]
    pub fn peek<T>(
        self,
        wanted: (FileId, PageNo),
        look: impl FnOnce(&Page) -> T,
    ) -> Option<(T, Version<'a>)> {
        let version = self.version();
        if version.seen % 2 == 1 || self.identity() != wanted {
            return None;
        }
        // SAFETY: the memory stays mapped, and any bytes are a valid page. A writer may race with this read, as in
        // every sequence lock, and Rust's memory model has no sound way to say so: atomic loads would need every
        // writer, the kernel's reads included, to store atomically, and a latch would make each descent write the
        // root's cache line. What is relied on instead is that `look` is safe code that checks each offset that
        // it has loaded, and that `is_current` fences its loads in. If a writer came between, the version differs
        // and the result is thrown away unused.
        let found = look(unsafe { self.page.as_ref() });
        version.is_current().then_some((found, version))
    }

    #[inline]
    fn version(self) -> Version<'a> {
        Version { counter: &self.state.version, seen: self.state.version.load(Acquire) }
    }
}

/// What an optimistic read saw of a page.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    counter: &'a AtomicU64,
    seen: u64,
}

impl Version<'_> {
    /// Whether the page is still as it was read.
    #[inline]
    pub fn is_current(&self) -> bool {
        fence(Acquire);
        self.counter.load(Relaxed) == self.seen
    }
}

/// A way to latch a frame, whatever page it holds.
pub trait Guard<'a>: Sized {
    fn try_latch(frame: Frame<'a>) -> Option<Self>;
    fn latch(frame: Frame<'a>) -> Self;
}

/// A page under a shared latch, which also keeps it in the pool.
pub struct ReadGuard<'a> {
    frame: Frame<'a>,
    _latch: RwLockReadGuard<'a, ()>,
}

impl<'a> Guard<'a> for ReadGuard<'a> {
    #[inline]
    fn try_latch(frame: Frame<'a>) -> Option<Self> {
        Some(Self { frame, _latch: frame.state.latch.try_read()? })
    }

    fn latch(frame: Frame<'a>) -> Self {
        Self { frame, _latch: frame.state.latch.read() }
    }
}

impl<'a> ReadGuard<'a> {
    #[inline]
    pub fn page_no(&self) -> PageNo {
        self.frame.identity().1
    }

    #[inline]
    pub fn version(&self) -> Version<'a> {
        self.frame.version()
    }
}

impl Deref for ReadGuard<'_> {
    type Target = Page;

    #[inline]
    fn deref(&self) -> &Page {
        // SAFETY: the latch keeps writers out.
        unsafe { self.frame.page.as_ref() }
    }
}

/// A page under its exclusive latch. Change it with [`Pager::apply`](crate::Pager::apply).
pub struct WriteGuard<'a> {
    pub(crate) frame: Frame<'a>,
    pub(crate) is_logged: bool,
    is_changing: bool,
    _latch: RwLockWriteGuard<'a, ()>,
}

impl<'a> Guard<'a> for WriteGuard<'a> {
    #[inline]
    fn try_latch(frame: Frame<'a>) -> Option<Self> {
        Some(Self::new(frame, frame.state.latch.try_write()?))
    }

    fn latch(frame: Frame<'a>) -> Self {
        Self::new(frame, frame.state.latch.write())
    }
}

impl<'a> WriteGuard<'a> {
    #[inline]
    fn new(frame: Frame<'a>, latch: RwLockWriteGuard<'a, ()>) -> Self {
        Self { frame, is_logged: false, is_changing: false, _latch: latch }
    }

    #[inline]
    pub fn file_id(&self) -> FileId {
        self.frame.identity().0
    }

    #[inline]
    pub fn page_no(&self) -> PageNo {
        self.frame.identity().1
    }

    /// Changes the page with no record. A crash may undo the change, so no record may depend on it.
    #[inline]
    pub fn unlogged_mut(&mut self) -> &mut Page {
        self.mark_dirty();
        self.change()
    }

    #[inline]
    pub(crate) fn mark_dirty(&mut self) {
        self.frame.is_dirty.store(true, Relaxed);
    }

    /// Turns optimistic readers away until the guard drops.
    #[inline]
    pub(crate) fn change(&mut self) -> &mut Page {
        if !std::mem::replace(&mut self.is_changing, true) {
            self.frame.version.store(self.frame.version.load(Relaxed) + 1, Relaxed);
            fence(Release);
        }
        // SAFETY: the latch is exclusive, and the borrow of `self` makes this its only reference.
        unsafe { self.frame.page.as_mut() }
    }

    /// Makes an empty frame the home of a page. Returns the file's entry for it.
    pub(crate) fn assign(&mut self, file: &File, page_no: PageNo) -> u32 {
        self.change();
        self.is_logged = file.is_logged();
        self.frame.page_no.store(page_no.0, Relaxed);
        self.frame.file.store(file.id().0, SeqCst);
        self.frame.number + 1
    }

    /// Empties the frame, whatever it holds.
    pub(crate) fn clear(&mut self) {
        self.change();
        self.frame.file.store(FileId::NONE.0, SeqCst);
        self.frame.is_dirty.store(false, Relaxed);
        self.frame.is_referenced.store(false, Relaxed);
    }

    /// Empties the frame, unless the disk lacks its page or a thread is queued for it.
    pub(crate) fn try_vacate(&mut self) -> bool {
        // In this order, as a failed write marks the page dirty again before it ends.
        if self.frame.is_being_written.load(Acquire) || self.frame.is_dirty.load(Relaxed) {
            return false;
        }
        // A thread that is about to queue either is counted here, or sees that its page has gone.
        let file = self.frame.file.swap(FileId::NONE.0, SeqCst);
        if self.frame.waiters.load(SeqCst) > 0 {
            self.frame.file.store(file, SeqCst);
            return false;
        }
        self.clear();
        true
    }
}

impl Deref for WriteGuard<'_> {
    type Target = Page;

    #[inline]
    fn deref(&self) -> &Page {
        // SAFETY: the latch keeps other writers out.
        unsafe { self.frame.page.as_ref() }
    }
}

impl Drop for WriteGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.is_changing {
            self.frame.version.store(self.frame.version.load(Relaxed) + 1, Release);
        }
    }
}

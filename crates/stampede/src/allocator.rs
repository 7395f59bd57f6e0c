//! The process's allocator: mimalloc, with its large blocks counted against the server's [`ceiling`].

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_long;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use libmimalloc_sys as sys;
use mimalloc::{Arena, ExternalMemory, Heap, MiMalloc};
use stampede_base::ceiling::{self, LARGE_BYTES};
use stampede_base::{machine, os};

const PURGE_DELAY_MILLISECONDS: c_long = 15_000;
const PURGE_AT_ONCE_ABOVE_KIB: c_long = 1 << 20;

/// A smaller block may share a stretch that is set aside for its thread and its size.
const MIN_SOLITARY_BYTES: usize = 1 << 20;
const MAX_SESSIONS_IN_HUGE_PAGES: usize = 32;

static SESSIONS_IN_HUGE_PAGES: AtomicUsize = AtomicUsize::new(0);

/// Made for the first session that needs it.
static SMALL_PAGE_HEAP: OnceLock<Option<Heap>> = OnceLock::new();

pub struct Allocator;

// SAFETY: every block comes from mimalloc with its layout's size and alignment, and counting never unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on, here and below.
        resize(0, layout.size(), move || unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        resize(0, layout.size(), move || unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size_bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        resize(layout.size(), size_bytes, move || unsafe { reallocate(block, layout, size_bytes) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if layout.size() >= LARGE_BYTES {
            ceiling::note_freed(layout.size());
        }
        // SAFETY: as above.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

/// mimalloc refuses to reallocate a block of one heap in another.
///
/// # Safety
///
/// As for [`GlobalAlloc::realloc`].
#[inline]
unsafe fn reallocate(block: *mut u8, layout: Layout, size_bytes: usize) -> *mut u8 {
    // SAFETY: the caller promises a live block of this layout, and a size that makes a valid one.
    unsafe {
        if SMALL_PAGE_HEAP.get().is_none()
            || sys::mi_heap_of(block.cast()) == sys::mi_theap_get_heap(sys::mi_theap_get_default())
        {
            return MiMalloc.realloc(block, layout, size_bytes);
        }
        let moved = MiMalloc.alloc(Layout::from_size_align_unchecked(size_bytes, layout.align()));
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, layout.size().min(size_bytes));
            MiMalloc.dealloc(block, layout);
        }
        moved
    }
}

#[inline(always)]
fn resize(old_bytes: usize, new_bytes: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    if old_bytes.max(new_bytes) < LARGE_BYTES {
        allocate()
    } else {
        resize_large(old_bytes, new_bytes, allocate)
    }
}

#[cold]
fn resize_large(old_bytes: usize, new_bytes: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let block = if new_bytes < MIN_SOLITARY_BYTES { allocate() } else { in_huge_pages(allocate) };
    if !block.is_null() {
        let [old_bytes, new_bytes] =
            [old_bytes, new_bytes].map(|size| if size < LARGE_BYTES { 0 } else { size });
        match new_bytes.checked_sub(old_bytes) {
            Some(more_bytes) => ceiling::note_taken(more_bytes),
            None => ceiling::note_freed(old_bytes - new_bytes),
        }
    }
    block
}

fn in_huge_pages(allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    // SAFETY: the main heap lasts as long as the process, and the thread's own as long as the thread.
    unsafe {
        let own = sys::mi_theap_get_default();
        sys::mi_theap_set_default(sys::mi_heap_get_theap(sys::mi_heap_main()));
        let block = allocate();
        sys::mi_theap_set_default(own);
        block
    }
}

/// Runs a session on the calling thread, which must end with it.
///
/// A thread has a stretch of memory for each size of block that it uses, and touches little of each. Huge pages make
/// all of that resident, some 2 MB. So only the first few sessions have their speed for small blocks.
pub(crate) fn host_session(session: impl FnOnce()) {
    let take_place = |count| (count < MAX_SESSIONS_IN_HUGE_PAGES).then_some(count + 1);
    let has_place = SESSIONS_IN_HUGE_PAGES.fetch_update(Relaxed, Relaxed, take_place).is_ok();
    if !has_place && let Some(heap) = SMALL_PAGE_HEAP.get_or_init(small_page_heap) {
        // SAFETY: the heap is never dropped.
        unsafe { sys::mi_theap_set_default(sys::mi_heap_get_theap(heap.as_ptr())) };
    }
    session();
    SESSIONS_IN_HUGE_PAGES.fetch_sub(has_place.into(), Relaxed);
}

/// It cannot grow, so it is as large as the machine's memory. `None` if the system will not promise that much.
fn small_page_heap() -> Option<Heap> {
    if machine::mapping_limit_bytes().is_some() {
        return None;
    }
    let size_bytes = machine::memory_bytes() as usize + Arena::min_alignment();
    let map = Box::leak(Box::new(os::map_small_pages(size_bytes).ok()?));
    let memory =
        ExternalMemory { exclusive: true, committed: true, zeroed: true, ..ExternalMemory::default() };
    // SAFETY: the map is fresh from the system, is never unmapped, and has no other user.
    Heap::try_new_in_arena(unsafe { Arena::from_external_memory(NonNull::from(&mut map[..]), memory) }?)
}

/// Keeps freed memory for the next statement before giving it back to the system. A virtual machine may hand
/// free pages to its host, and touching them again can then cost more than the work that is done in them.
/// The `MIMALLOC_*` environment variables override this. To be called before any other thread starts.
pub fn keep_freed_memory() {
    // SAFETY: setting an option races only with other threads, and none has started yet.
    unsafe {
        sys::mi_option_set_default(sys::mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
        sys::mi_option_set_default(sys::mi_option_arena_purge_immediate_size, PURGE_AT_ONCE_ABOVE_KIB);
    }
}

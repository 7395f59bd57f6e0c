//! The process's allocator.

use std::ffi::c_long;

use libmimalloc_sys::{mi_option_arena_purge_immediate_size, mi_option_purge_delay, mi_option_set_default};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PURGE_DELAY_MILLISECONDS: c_long = 15_000;
const PURGE_AT_ONCE_ABOVE_KIB: c_long = 1 << 20;

/// Keeps freed memory for the next statement before giving it back to the system. A virtual machine may hand
/// free pages to its host, and touching them again can then cost more than the work that is done in them.
/// The `MIMALLOC_*` environment variables override this.
pub fn keep_freed_memory() {
    // SAFETY: setting an option races only with other threads, and none has started yet.
    unsafe {
        mi_option_set_default(mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
        mi_option_set_default(mi_option_arena_purge_immediate_size, PURGE_AT_ONCE_ABOVE_KIB);
    }
}

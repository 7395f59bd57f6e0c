//! The ceiling on the process's large blocks of memory, so that a statement fails before the system ends the server.
//!
//! The allocator reports each large block. It cannot refuse one, as Rust would abort. So a statement is stopped in one
//! of two places: where a buffer of values grows, or at its next check for interrupts. Neither stops a statement that
//! has taken no more than [`ALLOWANCE_BYTES`], whatever the others hold.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::sqlstate::OUT_OF_MEMORY;
use crate::{Error, Result, backend};

/// Smaller blocks are not counted, so a short statement never writes to the shared count.
pub const LARGE_BYTES: usize = 64 << 10;
/// A cache keeps no larger value, as that would hold its room between statements.
pub const MAX_CACHED_VALUE_BYTES: usize = 1 << 20;
pub(crate) const ALLOWANCE_BYTES: usize = 4 << 20;

static LIMIT_BYTES: AtomicUsize = AtomicUsize::new(usize::MAX);
static USED_BYTES: AtomicUsize = AtomicUsize::new(0);

pub fn set(limit_bytes: usize) {
    LIMIT_BYTES.store(limit_bytes, Relaxed);
}

/// Allocates nothing and never panics, as the allocator calls it.
pub fn note_taken(size_bytes: usize) {
    if USED_BYTES.fetch_add(size_bytes, Relaxed) + size_bytes > LIMIT_BYTES.load(Relaxed) {
        backend::overdraw(size_bytes as isize);
    }
}

/// As [`note_taken`].
pub fn note_freed(size_bytes: usize) {
    if USED_BYTES.fetch_sub(size_bytes, Relaxed) > LIMIT_BYTES.load(Relaxed) {
        backend::overdraw(-(size_bytes as isize));
    }
}

/// Fails if there is no room for a value of this size.
#[inline]
pub fn check_room(size_bytes: usize) -> Result<()> {
    match size_bytes {
        ..LARGE_BYTES => Ok(()),
        LARGE_BYTES..=ALLOWANCE_BYTES => check_overdraft(),
        _ => check(size_bytes),
    }
}

/// As `Vec::reserve`. With no room, it unwinds to the nearest [`catch_panic`](crate::workers::catch_panic), which
/// returns the error. That spares every loop that moves values a test of its own.
#[inline]
pub fn reserve(buffer: &mut Vec<u8>, more_bytes: usize) {
    #[cold]
    fn grow(buffer: &mut Vec<u8>, more_bytes: usize) {
        let capacity = (buffer.len() + more_bytes).max(2 * buffer.capacity());
        or_unwind(check_room(capacity - buffer.capacity()));
        buffer.reserve(more_bytes);
    }
    if more_bytes > buffer.capacity() - buffer.len() {
        grow(buffer, more_bytes);
    }
}

/// As [`reserve`], for a `write` that cannot tell beforehand how much it appends.
#[inline]
pub fn append<T>(buffer: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let outcome = write(buffer);
    if buffer.capacity() >= LARGE_BYTES {
        or_unwind(check_overdraft());
    }
    outcome
}

/// As [`reserve`], for `items` that are about to be collected.
#[inline]
pub fn watch<T>(items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let check_list = |count: usize| or_unwind(check_room(count.saturating_mul(size_of::<T>())));
    check_list(items.size_hint().0);
    items.enumerate().map(move |(count, item)| {
        if count.is_power_of_two() {
            check_list(count);
        }
        item
    })
}

#[inline]
fn check_overdraft() -> Result<()> {
    if USED_BYTES.load(Relaxed) > LIMIT_BYTES.load(Relaxed) && backend::is_overdrawn() {
        check(0)
    } else {
        Ok(())
    }
}

#[cold]
pub(crate) fn check(more_bytes: usize) -> Result<()> {
    let limit_bytes = LIMIT_BYTES.load(Relaxed);
    if USED_BYTES.load(Relaxed).saturating_add(more_bytes) <= limit_bytes {
        return Ok(());
    }
    Err(Error::new(OUT_OF_MEMORY, "out of memory")
        .detail(format!("The server's statements may hold {} MB together.", limit_bytes >> 20))
        .hint("Work on fewer large values at a time, or increase \"total_value_mem\"."))
}

#[inline]
fn or_unwind(outcome: Result<()>) {
    if let Err(error) = outcome {
        std::panic::resume_unwind(Box::new(error));
    }
}

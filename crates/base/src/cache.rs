//! Hints that bring memory into the processor's cache ahead of its use.

use std::ops::Range;

const LINE_BYTES: usize = 64;

/// Starts to load the bytes at these offsets from `base`. Any address is harmless, since nothing is read.
#[inline]
pub fn prefetch<T>(base: *const T, offsets: Range<usize>) {
    let end = base.cast::<u8>().wrapping_add(offsets.end);
    let mut line = base.cast::<u8>().wrapping_add(offsets.start).map_addr(|it| it / LINE_BYTES * LINE_BYTES);
    while line < end {
        prefetch_line(line);
        line = line.wrapping_add(LINE_BYTES);
    }
}

/// Reads these bytes, so that their lines are in the cache afterwards. Their misses overlap, and unlike a long burst of
/// prefetches, none is dropped.
#[inline]
pub fn preload(bytes: impl Iterator<Item = u8>) {
    std::hint::black_box(bytes.fold(0, |all, byte| all ^ byte));
}

#[inline]
fn prefetch_line(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it neither faults nor has any effect but on speed.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

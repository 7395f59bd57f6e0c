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

/// Starts to load the items at these positions. Those past the end are left out.
#[inline]
pub fn prefetch_each<T>(items: &[T], positions: &[u32]) {
    let wanted = positions.iter().filter_map(|&position| items.get(position as usize));
    wanted.for_each(|item| prefetch_line(std::ptr::from_ref(item).cast()));
}

#[inline]
fn prefetch_line(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it neither faults nor has any effect but on speed.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

//! Advice to the kernel about mapped memory.

use std::io;

use memmap2::{MmapMut, MmapOptions, UncheckedAdvice};

/// Where the advice is refused, small pages serve.
#[cfg(target_os = "linux")]
pub fn prefer_huge_pages(map: &MmapMut) {
    let _only_a_hint = map.advise(memmap2::Advice::HugePage);
}

#[cfg(not(target_os = "linux"))]
pub fn prefer_huge_pages(_: &MmapMut) {}

/// Memory that the system provides as it is first touched, and never a huge page at a time.
pub fn map_small_pages(size_bytes: usize) -> io::Result<MmapMut> {
    let map = MmapOptions::new().len(size_bytes).no_reserve_swap().map_anon()?;
    #[cfg(target_os = "linux")]
    map.advise(memmap2::Advice::NoHugePage)?;
    Ok(map)
}

/// Lets the kernel take the pages whenever it is short of memory.
///
/// # Safety
///
/// Any page may turn to zeros until it is next written, so the caller must not read one before then.
pub unsafe fn offer_back(map: &mut MmapMut) -> io::Result<()> {
    // SAFETY: nothing borrows the map now, and the caller answers for later reads.
    unsafe { map.unchecked_advise(UncheckedAdvice::Free) }
}

//! Whatever the disk does, what was committed stays, and what is damaged is reported.

mod damage;
mod faults;
mod full;
mod simulated;
mod workload;

use libtest_mimic::Trial;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub const PAGE_BYTES: usize = 16 << 10;

pub fn trials() -> Vec<Trial> {
    [damage::trials(), faults::trials(), full::trials()].into_iter().flatten().collect()
}

/// Gives a page that was changed behind the server's back the checksum that is right for it.
pub fn seal(page: &mut [u8], number: usize) {
    let checksum = xxh3_64_with_seed(&page[4..], number as u64) as u32;
    page[..4].copy_from_slice(&checksum.to_le_bytes());
}

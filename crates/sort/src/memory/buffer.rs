//! Memory for slabs.
//!
//! Faulting fresh memory in can cost more than sorting it: ten times more under a hypervisor that takes idle
//! pages back. So large buffers are huge pages, and those that a sort has finished with are kept for the next.
//! The kernel is told that their contents are not needed, and takes them whenever it is short.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use memmap2::MmapMut;
use stampede_base::sqlstate::OUT_OF_MEMORY;
use stampede_base::workers::profile::SharedMutex;
use stampede_base::{Error, Result, ceiling, machine, os};

use super::sizing::HUGE_PAGE_BYTES;

/// The allocator would round larger buffers up and hold on to them, which no budget accounts for.
const MIN_MAPPED_BYTES: usize = 256 << 10;

static SPARES: SharedMutex<Spares> = SharedMutex::new(Spares { maps: Vec::new(), size_bytes: 0 });
static MAX_SPARE_BYTES: LazyLock<usize> = LazyLock::new(|| (machine::memory_bytes() / 16) as usize);

struct Spares {
    maps: Vec<MmapMut>,
    size_bytes: usize,
}

/// Holds arbitrary bytes wherever it has not been written.
pub struct Buffer {
    /// Empty if there is a map.
    heap: Box<[u8]>,
    map: Option<MmapMut>,
}

impl Buffer {
    pub fn new(size_bytes: usize) -> Result<Self> {
        if size_bytes < MIN_MAPPED_BYTES {
            return Ok(Self { heap: vec![0; size_bytes].into(), map: None });
        }
        let map = is_reusable(size_bytes).then(|| take_spare(size_bytes)).flatten();
        let map = map.map_or_else(|| map_fresh(size_bytes), Ok)?;
        ceiling::note_taken(map.len());
        Ok(Self { heap: Box::default(), map: Some(map) })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Some(map) = self.map.take() else { return };
        ceiling::note_freed(map.len());
        if is_reusable(map.len()) {
            keep_spare(map);
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.map.as_deref().unwrap_or(&self.heap)
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.map.as_deref_mut().unwrap_or(&mut self.heap)
    }
}

fn is_reusable(size_bytes: usize) -> bool {
    size_bytes >= HUGE_PAGE_BYTES && size_bytes.is_power_of_two()
}

fn map_fresh(size_bytes: usize) -> Result<MmapMut> {
    let map = MmapMut::map_anon(size_bytes).map_err(|_| {
        Error::new(OUT_OF_MEMORY, "out of memory").detail(format!("Failed on request of size {size_bytes}."))
    })?;
    os::prefer_huge_pages(&map);
    Ok(map)
}

/// Spares of other sizes that are in the way go back to the system, so that they never add to a sort's memory.
fn take_spare(size_bytes: usize) -> Option<MmapMut> {
    let mut freed_bytes = 0;
    while freed_bytes < size_bytes {
        let mut spares = SPARES.lock();
        let map = spares.maps.pop()?;
        spares.size_bytes -= map.len();
        drop(spares);
        if map.len() == size_bytes {
            return Some(map);
        }
        freed_bytes += map.len();
    }
    None
}

fn keep_spare(mut map: MmapMut) {
    // SAFETY: a slab reads only bytes that it has written since it was given the buffer.
    if unsafe { os::offer_back(&mut map) }.is_ok() {
        let mut spares = SPARES.lock();
        if spares.size_bytes + map.len() <= *MAX_SPARE_BYTES {
            spares.size_bytes += map.len();
            spares.maps.push(map);
        }
    }
}

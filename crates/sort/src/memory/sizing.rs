//! Divides the budget. Every size in the sort comes from here.

const KB: usize = 1 << 10;
const MB: usize = 1 << 20;

pub const HUGE_PAGE_BYTES: usize = 2 * MB;

/// With less than this each, threads would lose more to short runs than they gain from working at once.
const MIN_LANE_BYTES: usize = 256 * KB;

#[derive(Clone, Copy, Debug)]
pub struct Sizing {
    /// How many threads may sort or merge at once. Any more take turns.
    pub lanes: usize,
    /// One lane's part of the budget.
    pub share_bytes: usize,
    /// What all slabs together may take.
    pub slabs_bytes: usize,
    pub slab_bytes: usize,
    /// What a range in memory should take, with its entries: most of a core's second-level cache.
    pub range_bytes: usize,
    /// The most that a chunk holds, but for its last record.
    pub chunk_bytes: usize,
    /// Where a block of a run ends, counted before compression.
    pub block_bytes: usize,
    /// A power of two.
    pub write_buffer_bytes: usize,
    pub fences_bytes: usize,
    /// With more runs than this, even their list is too large.
    pub max_runs: usize,
    /// One merge's read buffers.
    pub merge_bytes: usize,
}

impl Sizing {
    pub fn new(budget_bytes: usize, seats: usize) -> Self {
        let budget_bytes = budget_bytes.clamp(64 * KB, 1 << 40);
        let lanes = seats.min(budget_bytes / MIN_LANE_BYTES).max(1);
        let share_bytes = budget_bytes / lanes;
        // Each slab has a cut for each range, so slabs grow with the root of the budget to keep those few.
        let largest_slab_bytes = HUGE_PAGE_BYTES * (budget_bytes >> 30).isqrt().max(1);
        let slabs_per_share = if share_bytes >= 16 * HUGE_PAGE_BYTES { 16 } else { 32 };
        let slab_bytes = 1 << (share_bytes / slabs_per_share).min(largest_slab_bytes).ilog2();
        let range_bytes = (share_bytes / 16).min(768 * KB);
        let write_buffer_bytes = 1 << (share_bytes / 32).min(256 * KB).ilog2();
        let fences_bytes = (budget_bytes / 16).min(4 * MB);
        let lane_bytes = 2 * slab_bytes + 2 * range_bytes + write_buffer_bytes;
        Self {
            lanes,
            share_bytes,
            slabs_bytes: budget_bytes - lanes * lane_bytes - fences_bytes - budget_bytes / 64,
            slab_bytes,
            range_bytes,
            chunk_bytes: (share_bytes / 32).min(256 * KB),
            block_bytes: (share_bytes / 2048).clamp(KB, 8 * KB),
            write_buffer_bytes,
            fences_bytes,
            max_runs: budget_bytes / 512,
            merge_bytes: share_bytes / 16 * 11,
        }
    }

    /// What a small range of a spilled sort should take. One for each lane fits beside the merges.
    pub fn merged_range_bytes(&self) -> usize {
        (self.share_bytes / 4).min(4 * MB)
    }

    /// The mean distance between the records of a slab that may be sampled.
    pub fn sample_gap_bytes(&self) -> usize {
        (self.range_bytes / 48).clamp(128, 4 * KB)
    }
}

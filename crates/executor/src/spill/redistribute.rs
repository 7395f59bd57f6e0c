//! Redistribute: splits rows among partitions, so that each can be worked on alone.
//!
//! Each thread fills spools of its own, and they are chained at the end. A spool spills when memory is short,
//! so no thread ever waits for another.

use std::sync::Arc;

use stampede_base::Result;
use stampede_vector::Batch;

use super::{SpillSpace, Spool};

/// How hashes map to partitions. A partition that is still too large is split again at a greater depth.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Split {
    pub partitions: usize,
    pub depth: u32,
}

impl Split {
    /// As many partitions as leave each of `threads` a useful buffer for each within `limit_bytes`.
    pub fn within(limit_bytes: usize, threads: usize, depth: u32) -> Self {
        Self { partitions: (limit_bytes / threads / (16 << 10)).clamp(8, 64), depth }
    }

    /// Each depth mixes the hash anew, so a partition's rows share no bits that a hash table would use.
    #[inline]
    pub fn partition_of(self, hash: u64) -> usize {
        let seeded =
            hash.rotate_left(self.depth * 13) ^ u64::from(self.depth + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let product = u128::from(seeded) * 0xd6e8_feb8_6659_fd93;
        let mixed = (product >> 64) as u32 ^ product as u32;
        ((u64::from(mixed) * self.partitions as u64) >> 32) as usize
    }
}

/// One thread's share of the partitions.
pub(crate) struct Redistribute {
    split: Split,
    spools: Vec<Spool>,
    /// For each partition, the rows of the current batch that go there.
    chosen: Vec<Vec<u32>>,
}

impl Redistribute {
    /// Besides the space's budget, it holds about `buffer_bytes` of rows that are not yet in blocks.
    pub fn new(space: &Arc<SpillSpace>, split: Split, buffer_bytes: usize) -> Self {
        let spool = |_| Spool::with_tail_limit(space.clone(), buffer_bytes / split.partitions);
        let spools = (0..split.partitions).map(spool).collect();
        Self { split, spools, chosen: vec![Vec::new(); split.partitions] }
    }

    /// Sends each row to the partition of its hash. A thread's rows keep their order.
    pub fn push(&mut self, batch: &Batch, hashes: &[u64]) -> Result<()> {
        let split = self.split;
        self.chosen.iter_mut().for_each(Vec::clear);
        (0..).zip(hashes).for_each(|(row, &hash)| self.chosen[split.partition_of(hash)].push(row));
        let mut filled = self.spools.iter_mut().zip(&self.chosen).filter(|(_, rows)| !rows.is_empty());
        filled.try_for_each(|(spool, rows)| spool.push_rows(batch, rows))
    }

    /// The partitions, from the shares of one space and split. Without shares there are none.
    pub fn finish(shares: impl IntoIterator<Item = Self>) -> Result<Vec<Spool>> {
        let mut shares = shares.into_iter().map(|share| share.spools);
        let mut partitions = shares.next().unwrap_or_default();
        for share in shares {
            partitions.iter_mut().zip(share).try_for_each(|(partition, more)| partition.append(more))?;
        }
        partitions.iter_mut().try_for_each(Spool::seal)?;
        Ok(partitions)
    }
}

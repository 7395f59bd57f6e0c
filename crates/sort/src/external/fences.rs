//! The first keys of a sample of blocks: what ranges are cut by, and where readers seek to.
//!
//! A block is in the sample if the hash of its position has enough leading zeros. When the sample outgrows its
//! memory it takes one more, so it stays uniform over all runs however much is spilled.

use std::ops::Range;

use super::files::{Position, Run};
use crate::key;

/// A place in the order. Equal keys order by the position of their block, so a hot key can be cut too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cut<'a> {
    pub key: &'a [u8],
    pub block: Position,
}

#[derive(Default)]
pub struct Fences {
    fences: Vec<Fence>,
    keys: Vec<u8>,
    /// How many leading zeros a block needs.
    level: u32,
}

struct Fence {
    block: Position,
    key: Range<u32>,
}

impl Fences {
    pub fn level(&self) -> u32 {
        self.level
    }

    pub fn is_sampled(block: Position, level: u32) -> bool {
        key::scramble(block).leading_zeros() >= level
    }

    pub fn len(&self) -> usize {
        self.fences.len()
    }

    pub fn get(&self, fence: usize) -> Cut<'_> {
        self.cut(&self.fences[fence])
    }

    pub fn offer(&mut self, Cut { key, block }: Cut, limit_bytes: usize) {
        if !Self::is_sampled(block, self.level) || key.len() > limit_bytes / 4 {
            return;
        }
        let start = self.keys.len() as u32;
        self.keys.extend_from_slice(key);
        self.fences.push(Fence { block, key: start..self.keys.len() as u32 });
        while self.size_bytes() > limit_bytes {
            self.level += 1;
            let level = self.level;
            self.retain(|block| Self::is_sampled(block, level));
        }
    }

    pub fn size_bytes(&self) -> usize {
        self.fences.len() * size_of::<Fence>() + self.keys.len()
    }

    /// Forgets the fences of `runs`, which are ascending.
    pub fn remove(&mut self, runs: &[Run]) {
        let containing = |block| runs.get(runs.partition_point(|run| run.end <= block));
        self.retain(|block| containing(block).is_none_or(|run| block < run.start));
    }

    /// Puts each run's fences together, for [`Fences::of_run`]. None is offered or removed afterwards.
    pub fn group_by_run(&mut self) {
        self.fences.sort_unstable_by_key(|fence| fence.block);
    }

    pub fn of_run(&self, run: &Run) -> Range<usize> {
        let below = |position| self.fences.partition_point(|fence| fence.block < position);
        below(run.start)..below(run.end)
    }

    /// The blocks among which `run`, which has `fences`, reaches `target`.
    pub fn bracket(&self, run: &Run, fences: Range<usize>, target: Cut) -> Range<Position> {
        let fences = &self.fences[fences];
        let (before, after) = fences.split_at(fences.partition_point(|fence| {
            let Cut { key, block } = self.cut(fence);
            key::compare(key, target.key, 0).then(block.cmp(&target.block)).is_le()
        }));
        before.last().map_or(run.start, |fence| fence.block)
            ..after.first().map_or(run.end, |fence| fence.block)
    }

    fn cut(&self, fence: &Fence) -> Cut<'_> {
        Cut { key: &self.keys[fence.key.start as usize..fence.key.end as usize], block: fence.block }
    }

    fn retain(&mut self, is_kept: impl Fn(Position) -> bool) {
        self.fences.retain(|fence| is_kept(fence.block));
        let mut end = 0;
        for Fence { key, .. } in &mut self.fences {
            self.keys.copy_within(key.start as usize..key.end as usize, end as usize);
            *key = end..end + (key.end - key.start);
            end = key.end;
        }
        self.keys.truncate(end as usize);
    }
}

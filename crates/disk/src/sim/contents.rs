//! The bytes of a simulated file, and what a power loss does to them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;

use crate::BLOCK_SIZE;

const SECTOR_SIZE: usize = 512;
const BLOCK: u64 = BLOCK_SIZE as u64;

/// `None` is a hole.
type Block = Option<Arc<[u8; BLOCK_SIZE]>>;

#[derive(Default)]
pub struct Contents {
    blocks: BTreeMap<u64, Arc<[u8; BLOCK_SIZE]>>,
    /// For each block changed since its last sync, the earlier versions that the disk may still hold.
    earlier: BTreeMap<u64, Vec<Block>>,
    size_bytes: u64,
    synced_size_bytes: u64,
}

/// Cuts `range` at block edges into (block number, range within that block).
fn pieces(range: Range<u64>) -> impl Iterator<Item = (u64, Range<usize>)> {
    let numbers = if range.is_empty() { 0..0 } else { range.start / BLOCK..range.end.div_ceil(BLOCK) };
    numbers.map(move |number| {
        let start = number * BLOCK;
        (number, range.start.saturating_sub(start) as usize..(range.end - start).min(BLOCK) as usize)
    })
}

impl Contents {
    pub fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    pub fn used_bytes(&self) -> u64 {
        self.blocks.len() as u64 * BLOCK
    }

    /// The space that filling `range` would add.
    pub fn missing_bytes(&self, range: Range<u64>) -> u64 {
        pieces(range).filter(|(number, _)| !self.blocks.contains_key(number)).count() as u64 * BLOCK
    }

    pub fn read(&self, buffer: &mut [u8], offset: u64) -> usize {
        let mut done = 0;
        for (number, part) in pieces(offset..self.size_bytes.min(offset + buffer.len() as u64)) {
            let block = self.blocks.get(&number).map_or(&[0; BLOCK_SIZE], |block| block);
            buffer[done..][..part.len()].copy_from_slice(&block[part.clone()]);
            done += part.len();
        }
        done
    }

    pub fn write(&mut self, bytes: &[u8], offset: u64) {
        let end = offset + bytes.len() as u64;
        let mut done = 0;
        for (number, part) in pieces(offset..end) {
            self.change(number)[part.clone()].copy_from_slice(&bytes[done..][..part.len()]);
            done += part.len();
        }
        self.size_bytes = self.size_bytes.max(end);
    }

    pub fn reserve(&mut self, range: Range<u64>) {
        for (number, _) in pieces(range) {
            self.blocks.entry(number).or_insert_with(|| Arc::new([0; BLOCK_SIZE]));
        }
    }

    pub fn punch(&mut self, range: Range<u64>) {
        for (number, part) in pieces(range.start..range.end.min(self.allocated_end())) {
            if self.blocks.contains_key(&number) {
                self.change(number)[part.clone()].fill(0);
                if part.len() == BLOCK_SIZE {
                    self.blocks.remove(&number);
                }
            }
        }
    }

    pub fn set_size(&mut self, size_bytes: u64) {
        self.punch(size_bytes..u64::MAX);
        self.size_bytes = size_bytes;
    }

    /// Makes the size durable, and the blocks that `range` touches.
    pub fn sync(&mut self, range: Range<u64>) {
        let numbers = range.start / BLOCK..range.end.div_ceil(BLOCK);
        self.earlier.retain(|number, _| !numbers.contains(number));
        self.synced_size_bytes = self.size_bytes;
    }

    /// Leaves each unsynced sector at any one of its versions, whatever became of its neighbours.
    pub fn lose_power(&mut self, random: &mut Rng) {
        // With one fixed rate, nearly every crash would damage the first of many writes and hide the rest.
        let loss_rate = [0.0, 0.05, 0.5, 1.0][random.usize(..4)];
        for (number, versions) in std::mem::take(&mut self.earlier) {
            if random.f64() >= loss_rate {
                continue;
            }
            let is_torn = random.bool();
            let version = versions[random.usize(..versions.len())].as_deref().unwrap_or(&[0; BLOCK_SIZE]);
            let sectors = self.change(number).chunks_mut(SECTOR_SIZE).zip(version.chunks(SECTOR_SIZE));
            for (sector, earlier) in sectors {
                if !is_torn || random.bool() {
                    sector.copy_from_slice(earlier);
                }
            }
        }
        if random.f64() < loss_rate {
            let sizes = [self.size_bytes, self.synced_size_bytes];
            self.set_size(random.u64(sizes[0].min(sizes[1])..=sizes[0].max(sizes[1])));
        }
        self.set_size(self.size_bytes);
        self.sync(0..u64::MAX);
    }

    fn allocated_end(&self) -> u64 {
        self.blocks.last_key_value().map_or(0, |(number, _)| (number + 1) * BLOCK)
    }

    fn change(&mut self, number: u64) -> &mut [u8; BLOCK_SIZE] {
        self.earlier.entry(number).or_default().push(self.blocks.get(&number).cloned());
        Arc::make_mut(self.blocks.entry(number).or_insert_with(|| Arc::new([0; BLOCK_SIZE])))
    }
}

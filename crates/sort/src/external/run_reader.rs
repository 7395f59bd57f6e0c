//! Reads one run, a record at a time, without ever putting a key back together.

use std::ops::Range;

use stampede_base::{Result, backend};

use super::block::{self, HEADER_BYTES, Header, RecordHeader};
use super::fences::Cut;
use super::files::{Files, Position, Run};
use crate::key::{self, WORD_BYTES};

/// The record that a reader is at is its *head*.
#[repr(align(64))]
pub struct RunReader {
    /// Holds the run's bytes from `buffer_start`, up to `filled_bytes`.
    buffer: Vec<u8>,
    /// How many words the head's suffix leaves out.
    shared_words: u32,
    /// Offsets in `buffer`.
    suffix_start: u32,
    payload_start: u32,
    head_end: u32,
    block_end: u32,
    filled_bytes: u32,
    buffer_start: Position,
    /// The head's block, which has been verified.
    block: Option<Position>,
    run: Run,
}

impl RunReader {
    pub fn new(run: Run, buffer_bytes: usize) -> Self {
        Self {
            buffer: vec![0; buffer_bytes.min((run.end - run.start) as usize)],
            shared_words: 0,
            suffix_start: 0,
            payload_start: 0,
            head_end: 0,
            block_end: 0,
            filled_bytes: 0,
            buffer_start: run.start,
            block: None,
            run,
        }
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.buffer.capacity()
    }

    #[inline(always)]
    pub fn block(&self) -> Position {
        self.block.unwrap_or(self.run.start)
    }

    #[inline(always)]
    pub fn shared_words(&self) -> usize {
        self.shared_words as usize
    }

    /// The head's key after [`RunReader::shared_words`].
    #[inline(always)]
    pub fn suffix(&self) -> &[u8] {
        &self.buffer[self.suffix_start as usize..self.payload_start as usize]
    }

    /// The head's key after `words`, which are no fewer than it shares.
    #[inline(always)]
    pub fn key_after(&self, words: usize) -> &[u8] {
        self.suffix().get((words - self.shared_words()) * WORD_BYTES..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn payload(&self) -> &[u8] {
        &self.buffer[self.payload_start as usize..self.head_end as usize]
    }

    /// Moves to the next record of the block, if it has one.
    #[inline(always)]
    pub fn step(&mut self) -> bool {
        if self.head_end >= self.block_end {
            return false;
        }
        let (header, header_bytes) = RecordHeader::read(&self.buffer[self.head_end as usize..]);
        self.shared_words = header.shared_words as u32;
        self.suffix_start = self.head_end + header_bytes as u32;
        self.payload_start = self.suffix_start + header.suffix_bytes as u32;
        self.head_end = self.payload_start + header.payload_bytes as u32;
        true
    }

    /// Moves to the first record of the next block, if the run has one.
    pub fn next_block(&mut self, files: &Files) -> Result<bool> {
        let next = self.buffer_start + u64::from(self.block_end);
        if next < self.run.end {
            self.enter_block(files, next)?;
        }
        Ok(next < self.run.end)
    }

    /// Moves to the first record of `block`.
    pub fn enter_block(&mut self, files: &Files, block: Position) -> Result<Header> {
        let is_verified = self.block.take() == Some(block);
        let start = self.fetch(files, block, HEADER_BYTES)?;
        let header = Header::read(&self.buffer[start..]);
        let start = self.fetch(files, block, header.size_bytes)?;
        if !is_verified && !block::is_intact(&self.buffer[start..start + header.size_bytes]) {
            return Err(files.damaged(block));
        }
        self.block = Some(block);
        (self.head_end, self.block_end) = ((start + HEADER_BYTES) as u32, (start + header.size_bytes) as u32);
        self.step();
        Ok(header)
    }

    /// Moves to the first record that is not before `target`, which the run reaches within `blocks`. Returns
    /// how many words that record shares with the target, unless the run ends first.
    ///
    /// It starts from where the reader is if it can, so reading ranges in turn, in either direction, is linear
    /// however sparse the fences are.
    pub fn seek(&mut self, files: &Files, blocks: Range<Position>, target: Cut) -> Result<Option<usize>> {
        let mut block = self.block.filter(|block| blocks.contains(block)).unwrap_or(blocks.start);
        let mut header = self.enter_block(files, block)?;
        while block > blocks.start && !self.compare_head(0, target).1 {
            block -= header.previous_size_bytes as u64;
            header = self.enter_block(files, block)?;
        }
        for blocks_read in 1_u32.. {
            // A record that shares more with its predecessor than that does with the target is before it too.
            let mut matched_words = 0;
            loop {
                if self.shared_words() < matched_words {
                    return Ok(Some(self.shared_words()));
                } else if self.shared_words() == matched_words {
                    let (words, is_before) = self.compare_head(matched_words, target);
                    if !is_before {
                        return Ok(Some(words));
                    }
                    matched_words = words;
                }
                if !self.step() {
                    break;
                }
            }
            if !self.next_block(files)? {
                break;
            } else if blocks_read.is_multiple_of(64) {
                backend::check_interrupts()?;
            }
        }
        Ok(None)
    }

    /// How many words the head shares with `target`, and whether it is before it.
    #[inline(always)]
    fn compare_head(&self, known_words: usize, target: Cut) -> (usize, bool) {
        let rest = target.key.get(known_words * WORD_BYTES..).unwrap_or_default();
        let found = key::difference(self.suffix(), rest, 0);
        (known_words + found.depth / WORD_BYTES, (found.left, self.block()) < (found.right, target.block))
    }

    /// Brings `size_bytes` from `position` into the buffer, and returns where they begin in it.
    fn fetch(&mut self, files: &Files, position: Position, size_bytes: usize) -> Result<usize> {
        let left_bytes = (self.run.end - position) as usize;
        if !(HEADER_BYTES..=left_bytes).contains(&size_bytes) {
            return Err(files.damaged(position));
        }
        let filled_bytes = self.filled_bytes as usize;
        let start = (position.wrapping_sub(self.buffer_start) as usize).min(filled_bytes);
        if start + size_bytes <= filled_bytes {
            return Ok(start);
        }
        self.buffer.copy_within(start..filled_bytes, 0);
        if self.buffer.len() < size_bytes {
            self.buffer.resize(size_bytes, 0);
        }
        let (kept_bytes, end) = (filled_bytes - start, self.buffer.len().min(left_bytes));
        (self.buffer_start, self.filled_bytes) = (position, 0);
        files.read(position + kept_bytes as u64, &mut self.buffer[kept_bytes..end])?;
        self.filled_bytes = end as u32;
        Ok(0)
    }
}

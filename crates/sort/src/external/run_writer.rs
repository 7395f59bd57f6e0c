//! Writes one run.

use stampede_base::{Result, backend};
use stampede_vector::copy_short;

use super::block::{self, HEADER_BYTES, MAX_RECORD_HEADER_BYTES, RecordHeader};
use super::fences::{Cut, Fences};
use super::files::{Position, Run};
use super::runs::Runs;
use crate::key::WORD_BYTES;
use crate::memory::Charge;
use crate::record::Stored;

pub struct RunWriter<'a> {
    runs: &'a Runs,
    lane: usize,
    start: Position,
    /// What is not yet written: closed blocks, then the open one from `block_start` to `used_bytes`.
    buffer: Vec<u8>,
    block_start: usize,
    used_bytes: usize,
    /// How much more the open block takes, before compression. Zero if none is open.
    room_bytes: usize,
    previous_block_bytes: usize,
    widest_block_bytes: usize,
    /// No higher than the fences' own level.
    fence_level: u32,
    _charge: Charge,
}

impl<'a> RunWriter<'a> {
    pub fn new(runs: &'a Runs, lane: usize) -> Self {
        let mut charge = Charge::new(&runs.budget);
        charge.set(runs.sizing.write_buffer_bytes + runs.sizing.block_bytes);
        Self {
            runs,
            lane,
            start: runs.files.end(lane),
            buffer: vec![0; charge.bytes()],
            block_start: 0,
            used_bytes: 0,
            room_bytes: 0,
            previous_block_bytes: 0,
            widest_block_bytes: 0,
            fence_level: 0,
            _charge: charge,
        }
    }

    /// Appends a record whose key has exactly `shared_words` in common with the last one's.
    #[inline(always)]
    pub fn push(&mut self, mut shared_words: usize, Stored { key, payload }: Stored) -> Result<()> {
        let most_bytes = MAX_RECORD_HEADER_BYTES + key.len() + payload.len();
        if most_bytes > self.room_bytes {
            self.open_block(key, most_bytes)?;
            shared_words = 0;
        }
        let suffix = key.get(shared_words * WORD_BYTES..).unwrap_or_default();
        let header = RecordHeader { shared_words, suffix_bytes: suffix.len(), payload_bytes: payload.len() };
        let out = &mut self.buffer[self.used_bytes..];
        let header_bytes = header.write(out);
        let (suffix_out, payload_out) =
            out[header_bytes..][..suffix.len() + payload.len()].split_at_mut(suffix.len());
        copy_short(suffix_out, suffix);
        copy_short(payload_out, payload);
        self.used_bytes += header_bytes + suffix.len() + payload.len();
        self.room_bytes -= header_bytes + key.len() + payload.len();
        Ok(())
    }

    /// Returns the run, and the size of its largest block.
    pub fn finish(mut self) -> Result<(Run, usize)> {
        self.close_block();
        self.flush(self.used_bytes)?;
        Ok((self.start..self.runs.files.end(self.lane), self.widest_block_bytes))
    }

    #[cold]
    fn open_block(&mut self, first_key: &[u8], first_bytes: usize) -> Result<()> {
        self.close_block();
        self.room_bytes = first_bytes.max(self.runs.sizing.block_bytes - HEADER_BYTES);
        // Writes that are whole aligned powers of two get large pages in the file's cache.
        let (written, unit) = (self.runs.files.end(self.lane), self.runs.sizing.write_buffer_bytes as u64);
        let aligned_end = (written + self.used_bytes as u64) & !(unit - 1);
        if aligned_end > written {
            self.flush((aligned_end - written) as usize)?;
        }
        self.buffer.resize(self.buffer.len().max(self.used_bytes + HEADER_BYTES + self.room_bytes), 0);
        self.block_start = self.used_bytes;
        self.used_bytes += HEADER_BYTES;
        let block = self.runs.files.end(self.lane) + self.block_start as u64;
        if Fences::is_sampled(block, self.fence_level) {
            self.fence_level = self.runs.offer_fence(Cut { key: first_key, block });
        }
        Ok(())
    }

    fn close_block(&mut self) {
        let block = &mut self.buffer[self.block_start..self.used_bytes];
        if !block.is_empty() {
            block::seal(block, self.previous_block_bytes);
            self.previous_block_bytes = block.len();
            self.widest_block_bytes = self.widest_block_bytes.max(block.len());
        }
    }

    fn flush(&mut self, size_bytes: usize) -> Result<()> {
        backend::check_interrupts()?;
        self.runs.files.append(self.lane, &self.buffer[..size_bytes])?;
        self.buffer.copy_within(size_bytes..self.used_bytes, 0);
        self.used_bytes -= size_bytes;
        Ok(())
    }
}

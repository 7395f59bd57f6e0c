//! Puts the log's bytes on disk, with one direct and durable write where a buffered one would also need a sync.
//!
//! Direct writes are of whole blocks, so the last block is written again as it fills. Its earlier bytes are the
//! same each time, and a torn write cannot harm them.

use stampede_base::{Lsn, Result};
use stampede_disk::{BLOCK_SIZE, Mode};

use super::{MAX_UNWRITTEN_BYTES, Segments};
use crate::directory::Handle;
use crate::page::{self, PAGE_SIZE, Page};

const MAX_WRITE_BYTES: usize = 1 << 20;

pub struct Writer {
    /// Everything before this is durable.
    end: u64,
    taken: Vec<u8>,
    /// Aligned memory, which starts with the bytes of the last block before `end`.
    blocks: Vec<Page>,
    segment: Option<(u64, Handle)>,
}

impl Writer {
    pub fn new(segments: &Segments, start: Lsn) -> Result<Self> {
        let ((number, offset), mut blocks) = (segments.locate(start), vec![Page::ZERO]);
        if start < segments.prepared_end() {
            let kept = &mut page::as_bytes_mut(&mut blocks)[..offset as usize % BLOCK_SIZE];
            let block_start = offset - kept.len() as u64;
            segments.open(number, Mode::Existing)?.read_at(kept, block_start)?;
        }
        Ok(Self { end: start.0, taken: Vec::new(), blocks, segment: None })
    }

    /// Takes the bytes that come next, and leaves an empty buffer in their place.
    pub fn take(&mut self, unwritten: &mut Vec<u8>) {
        std::mem::swap(&mut self.taken, unwritten);
    }

    /// Makes the taken bytes durable, and returns their end.
    pub fn write(&mut self, segments: &Segments) -> Result<Lsn> {
        let mut rest = &self.taken[..];
        while !rest.is_empty() {
            let (number, offset) = segments.locate(Lsn(self.end));
            let kept = offset as usize % BLOCK_SIZE;
            let room = ((segments.size_bytes - offset) as usize).min(MAX_WRITE_BYTES - kept);
            let (added, later) = rest.split_at(room.min(rest.len()));
            let filled = kept + added.len();
            if self.blocks.len() * PAGE_SIZE < filled {
                self.blocks.resize(filled.div_ceil(PAGE_SIZE), Page::ZERO);
            }
            let blocks = &mut page::as_bytes_mut(&mut self.blocks)[..filled.next_multiple_of(BLOCK_SIZE)];
            blocks[kept..filled].copy_from_slice(added);
            blocks[filled..].fill(0);

            // The last segment is closed first, so that there is a descriptor for the next.
            self.segment.take_if(|(open, _)| *open != number);
            let (_, segment) = match &mut self.segment {
                Some(open) => open,
                closed => closed.insert((number, segments.open(number, Mode::DirectDurable)?)),
            };
            segment.write_at(blocks, offset - kept as u64)?;

            blocks.copy_within(filled - filled % BLOCK_SIZE..filled, 0);
            self.end += added.len() as u64;
            rest = later;
        }
        self.taken.clear();
        self.taken.shrink_to(2 * MAX_UNWRITTEN_BYTES);
        Ok(Lsn(self.end))
    }
}

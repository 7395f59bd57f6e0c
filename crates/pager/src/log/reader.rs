//! Reads records back. The log ends at the first one that is not whole.

use stampede_base::{Lsn, Result};
use stampede_disk::Mode;

use super::{Digest, MAX_PREFIX_BYTES, MAX_RECORD_BYTES, Segments};
use crate::varint;

const READ_BYTES: u64 = 256 << 10;

pub struct Reader<'a> {
    segments: &'a Segments,
    epoch: u64,
    /// The end of the last record returned, which is at `buffer[consumed]`.
    position: Lsn,
    buffer: Vec<u8>,
    consumed: usize,
}

impl<'a> Reader<'a> {
    pub fn new(segments: &'a Segments, epoch: u64, start: Lsn) -> Self {
        Self { segments, epoch, position: start, buffer: Vec::new(), consumed: 0 }
    }

    pub fn position(&self) -> Lsn {
        self.position
    }

    /// The next record and its end.
    pub fn next_record(&mut self) -> Result<Option<(&[u8], Lsn)>> {
        self.fill(MAX_PREFIX_BYTES)?;
        let Some((&checksum, mut rest)) = self.buffer[self.consumed..].split_first_chunk() else {
            return Ok(None);
        };
        let length = varint::take(&mut rest).filter(|length| (1..=MAX_RECORD_BYTES as u64).contains(length));
        let Some(length) = length else { return Ok(None) };
        let prefix_bytes = self.buffer.len() - self.consumed - rest.len();
        let total_bytes = prefix_bytes + length as usize;
        self.fill(total_bytes)?;
        let record = self.buffer[self.consumed..].get(prefix_bytes..total_bytes);
        let record =
            record.filter(|record| Digest::new(record, self.epoch).checksum_at(self.position) == checksum);
        Ok(record.map(|record| {
            self.consumed += total_bytes;
            self.position.0 += total_bytes as u64;
            (record, self.position)
        }))
    }

    /// Buffers `wanted` bytes past the position, or as many as the segments hold.
    fn fill(&mut self, wanted: usize) -> Result<()> {
        while self.buffer.len() - self.consumed < wanted {
            self.buffer.drain(..std::mem::take(&mut self.consumed));
            let buffered = self.buffer.len();
            let next = Lsn(self.position.0 + buffered as u64);
            if next >= self.segments.prepared_end() {
                break;
            }
            let (number, offset) = self.segments.locate(next);
            self.buffer.resize(buffered + READ_BYTES.min(self.segments.size_bytes - offset) as usize, 0);
            self.segments.open(number, Mode::Existing)?.read_at(&mut self.buffer[buffered..], offset)?;
        }
        Ok(())
    }
}

//! Reads records back, from the log's bytes wherever they come from. The log ends at the first record that is not
//! whole.

use std::ops::Range;

use stampede_base::{Lsn, Result};
use stampede_disk::Mode;

use super::{Digest, Epoch, Event, MAX_PREFIX_BYTES, MAX_RECORD_BYTES, Segments};
use crate::record::Logged;
use crate::varint;

const READ_BYTES: u64 = 256 << 10;

pub struct Reader {
    /// Of the record at `position`.
    pub epoch: Epoch,
    /// The end of the last record returned, which is at `buffer[consumed]`.
    position: Lsn,
    buffer: Vec<u8>,
    consumed: usize,
}

/// What lies at a reader's position.
pub enum Next {
    Record(Whole),
    Incomplete,
    Invalid,
}

/// Where a record lies among the unread bytes.
pub struct Whole(Range<usize>);

impl Reader {
    pub fn new(epoch: Epoch, start: Lsn) -> Self {
        Self { epoch, position: start, buffer: Vec::new(), consumed: 0 }
    }

    pub fn position(&self) -> Lsn {
        self.position
    }

    /// Where the next bytes that it is given belong.
    pub fn buffered_end(&self) -> Lsn {
        Lsn(self.position.0 + (self.buffer.len() - self.consumed) as u64)
    }

    /// Room for the next bytes of the log, which the caller fills.
    pub fn extend(&mut self, size_bytes: usize) -> &mut [u8] {
        self.buffer.drain(..std::mem::take(&mut self.consumed));
        let start = self.buffer.len();
        self.buffer.resize(start + size_bytes, 0);
        &mut self.buffer[start..]
    }

    pub fn peek(&self) -> Next {
        let unread = &self.buffer[self.consumed..];
        let Some((&checksum, mut rest)) = unread.split_first_chunk() else { return Next::Incomplete };
        let length = match varint::take(&mut rest) {
            Some(length) if (1..=MAX_RECORD_BYTES as u64).contains(&length) => length as usize,
            None if unread.len() < MAX_PREFIX_BYTES => return Next::Incomplete,
            _ => return Next::Invalid,
        };
        let Some(record) = rest.get(..length) else { return Next::Incomplete };
        if Digest::new(record, self.epoch.id).checksum_at(self.position) != checksum {
            return Next::Invalid;
        }
        let start = unread.len() - rest.len();
        Next::Record(Whole(start..start + length))
    }

    /// Steps over the record that [`Reader::peek`] has found.
    pub fn take(&mut self, Whole(span): Whole) -> Result<Logged<'_>> {
        let bytes = &self.buffer[self.consumed..][span.clone()];
        self.consumed += span.end;
        self.position.0 += span.end as u64;
        let record = Logged::decode(bytes, self.position)?;
        if let Some(Event::Epoch(epoch)) = record.event()? {
            self.epoch = epoch;
        }
        Ok(record)
    }

    /// The next record of the log in `segments`.
    pub fn next_in(&mut self, segments: &Segments) -> Result<Option<Logged<'_>>> {
        loop {
            match self.peek() {
                Next::Record(whole) => return self.take(whole).map(Some),
                Next::Incomplete if self.buffered_end() < segments.prepared_end() => {
                    let (number, offset) = segments.locate(self.buffered_end());
                    let room = self.extend(READ_BYTES.min(segments.size_bytes - offset) as usize);
                    segments.open(number, Mode::Existing)?.read_at(room, offset)?;
                }
                Next::Incomplete | Next::Invalid => return Ok(None),
            }
        }
    }
}

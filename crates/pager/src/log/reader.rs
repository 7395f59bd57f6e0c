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
pub struct Whole {
    span: Range<usize>,
    pub opens_write: bool,
}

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
        self.peek_ahead(0, MAX_RECORD_BYTES)
    }

    /// Where the record at the position says that it ends, whether or not it is valid.
    pub fn claimed_end(&self) -> Option<Lsn> {
        let mut rest = self.buffer.get(self.consumed + size_of::<u32>()..)?;
        let length = varint::take(&mut rest).filter(|&length| length <= MAX_RECORD_BYTES as u64)?;
        Some(Lsn(self.buffered_end().0 - rest.len() as u64 + length))
    }

    /// The start of the first record of up to `max_bytes` that lies `within_bytes` of the position.
    pub fn find_record(&self, within_bytes: usize, max_bytes: usize) -> Option<Lsn> {
        let unread = self.buffer[self.consumed..].iter().skip(size_of::<u32>()).take(within_bytes);
        let mut with_length =
            unread.enumerate().filter(|(_, length)| **length != 0).map(|(skipped, _)| skipped);
        let skipped =
            with_length.find(|&skipped| matches!(self.peek_ahead(skipped, max_bytes), Next::Record(_)))?;
        Some(Lsn(self.position.0 + skipped as u64))
    }

    fn peek_ahead(&self, skipped: usize, max_bytes: usize) -> Next {
        let unread = &self.buffer[self.consumed + skipped..];
        let Some((&checksum, mut rest)) = unread.split_first_chunk() else { return Next::Incomplete };
        let length = match varint::take(&mut rest) {
            Some(length) if (1..=max_bytes as u64).contains(&length) => length as usize,
            None if unread.len() < MAX_PREFIX_BYTES => return Next::Incomplete,
            _ => return Next::Invalid,
        };
        let Some(record) = rest.get(..length) else { return Next::Incomplete };
        let (digest, position) = (Digest::new(record, self.epoch.id), Lsn(self.position.0 + skipped as u64));
        let opens_write = digest.checksum_at(position, true) == checksum;
        if !opens_write && digest.checksum_at(position, false) != checksum {
            return Next::Invalid;
        }
        let start = unread.len() - rest.len();
        Next::Record(Whole { span: start..start + length, opens_write })
    }

    /// Steps over the record that [`Reader::peek`] has found.
    pub fn take(&mut self, Whole { span, .. }: Whole) -> Result<Logged<'_>> {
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
        match self.peek_in(segments)? {
            Next::Record(whole) => self.take(whole).map(Some),
            Next::Incomplete | Next::Invalid => Ok(None),
        }
    }

    pub fn peek_in(&mut self, segments: &Segments) -> Result<Next> {
        loop {
            match self.peek() {
                Next::Incomplete if self.read_more(segments)? => {}
                next => return Ok(next),
            }
        }
    }

    /// Returns false at the end of the segments.
    pub fn read_more(&mut self, segments: &Segments) -> Result<bool> {
        if self.buffered_end() >= segments.prepared_end() {
            return Ok(false);
        }
        let (number, offset) = segments.locate(self.buffered_end());
        let room = self.extend(READ_BYTES.min(segments.size_bytes - offset) as usize);
        segments.open(number, Mode::Existing)?.read_at(room, offset).map(|()| true)
    }
}

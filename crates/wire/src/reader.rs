//! Cuts the client's bytes into messages.
//!
//! The buffer grows only when it is full of bytes that arrived, so a claimed length costs nothing. A message
//! whose type or length is wrong leaves no way to find the next one, so it is fatal.

use std::io::{self, Read};
use std::ops::Range;

use stampede_base::sqlstate::QUERY_CANCELED;
use stampede_base::{Error, Result};

use crate::body::Body;
use crate::{Frame, MAX_IDLE_BUFFER_BYTES, closed_by_client, connection_failure, fatal, violation};

/// The limits are PostgreSQL's. They count the length field, and not the type byte.
const MAX_SMALL_MESSAGE_BYTES: usize = 10_000;
const MAX_LARGE_MESSAGE_BYTES: usize = (1 << 30) - 2;
const LENGTH_BYTES: usize = 4;
const HEADER_BYTES: usize = 1 + LENGTH_BYTES;

const FIRST_BUFFER_BYTES: usize = 8 << 10;
/// A client that keeps the buffer full is streaming, and gets fewer, larger reads.
const STREAMING_BUFFER_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Reader {
    buffer: Vec<u8>,
    unread: Range<usize>,
    authenticated: bool,
}

impl Reader {
    /// Until this is called, only the small messages of authentication are accepted.
    pub fn allow_large_messages(&mut self) {
        self.authenticated = true;
    }

    /// Whether [`Reader::read`] would return without touching its source.
    #[inline]
    pub fn has_message(&self) -> bool {
        !matches!(self.peek(), Ok(None))
    }

    /// Reads once, and returns how many bytes came. After a timeout it can be called again.
    pub fn fill(&mut self, source: &mut dyn Read) -> io::Result<usize> {
        self.make_room();
        let count = source.read(&mut self.buffer[self.unread.end..])?;
        self.unread.end += count;
        Ok(count)
    }

    pub fn read(&mut self, source: &mut dyn Read) -> Result<Frame<'_>> {
        let (tag, body) = self.advance(source)?;
        Ok(Frame { tag, body: &self.buffer[body] })
    }

    /// The next piece of a `COPY FROM STDIN`, or `None` at its end.
    pub fn read_copy_data(&mut self, source: &mut dyn Read) -> Result<Option<&[u8]>> {
        loop {
            match self.advance(source)? {
                (b'd', body) => return Ok(Some(&self.buffer[body])),
                (b'c', _) => return Ok(None),
                (b'f', body) => {
                    let reason = Body(&self.buffer[body]).string()?;
                    return Err(Error::new(QUERY_CANCELED, format!("COPY from stdin failed: {reason}")));
                }
                // Clients send Flush and Sync after Execute, before they learn that it was a COPY.
                (b'H' | b'S', _) => {}
                (tag, _) => {
                    let message = format!("unexpected message type 0x{tag:02X} during COPY from stdin");
                    return Err(fatal(violation(message)));
                }
            }
        }
    }

    /// Reads the kind of packet that opens a connection, which has no type byte.
    pub(crate) fn read_packet(&mut self, source: &mut dyn Read) -> Result<&[u8]> {
        loop {
            if let Some(&length) = self.unread_bytes().first_chunk() {
                let length = u32::from_be_bytes(length) as usize;
                if !(2 * LENGTH_BYTES..=MAX_SMALL_MESSAGE_BYTES).contains(&length) {
                    return Err(violation("invalid length of startup packet"));
                }
                if length <= self.unread.len() {
                    let body = self.consume(LENGTH_BYTES, length);
                    return Ok(&self.buffer[body]);
                }
            }
            self.wait_for_bytes(source)?;
        }
    }

    #[inline]
    pub(crate) fn unread_bytes(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    #[cfg(test)]
    pub(crate) fn memory_bytes(&self) -> usize {
        self.buffer.capacity()
    }

    /// The type and the whole size of the next message, if all of it is here.
    #[inline]
    fn peek(&self) -> Result<Option<(u8, usize)>> {
        let Some(&[tag, ref length @ ..]) = self.unread_bytes().first_chunk::<HEADER_BYTES>() else {
            return Ok(None);
        };
        let max_bytes = match tag {
            b'Q' | b'P' | b'B' | b'F' | b'd' if self.authenticated => MAX_LARGE_MESSAGE_BYTES,
            b'C' | b'D' | b'E' | b'H' | b'S' | b'X' | b'c' | b'f' => MAX_SMALL_MESSAGE_BYTES,
            _ if !self.authenticated => MAX_SMALL_MESSAGE_BYTES,
            _ => return Err(Frame::invalid_type(tag)),
        };
        let length = u32::from_be_bytes(*length) as usize;
        if !(LENGTH_BYTES..=max_bytes).contains(&length) {
            return Err(fatal(violation("invalid message length")));
        }
        Ok((length < self.unread.len()).then_some((tag, length + 1)))
    }

    fn advance(&mut self, source: &mut dyn Read) -> Result<(u8, Range<usize>)> {
        loop {
            if let Some((tag, size_bytes)) = self.peek()? {
                return Ok((tag, self.consume(HEADER_BYTES, size_bytes)));
            }
            self.wait_for_bytes(source)?;
        }
    }

    /// Steps over a message, and returns where its body is.
    fn consume(&mut self, header_bytes: usize, size_bytes: usize) -> Range<usize> {
        let start = self.unread.start;
        self.unread.start += size_bytes;
        start + header_bytes..self.unread.start
    }

    fn wait_for_bytes(&mut self, source: &mut dyn Read) -> Result<()> {
        match self.fill(source) {
            Ok(0) => Err(closed_by_client()),
            Err(cause) if cause.kind() != io::ErrorKind::Interrupted => {
                Err(connection_failure("could not receive data from client", &cause))
            }
            _ => Ok(()),
        }
    }

    fn make_room(&mut self) {
        let (size_bytes, unread_bytes) = (self.buffer.len(), self.unread.len());
        let was_full = self.unread.end == size_bytes;
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..unread_bytes;
        }
        if unread_bytes == size_bytes || (was_full && size_bytes < STREAMING_BUFFER_BYTES) {
            self.buffer.resize((2 * size_bytes).max(FIRST_BUFFER_BYTES), 0);
        } else if size_bytes > MAX_IDLE_BUFFER_BYTES && unread_bytes == 0 {
            self.buffer = vec![0; STREAMING_BUFFER_BYTES];
        }
    }
}

//! Takes a message's fields from the front of its body, never reading past its end.

use stampede_base::{Result, utf8};

use crate::violation;

const MAX_NAME_BYTES: usize = 63;

/// The part of a name that counts.
pub(crate) fn truncated(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Body<'a>(pub &'a [u8]);

impl<'a> Body<'a> {
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| violation("insufficient data left in message"))
    }

    pub fn rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or_else(|| violation("no data left in message"))
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    /// A 16-bit count, then that many items of `N` bytes.
    pub fn list<const N: usize>(&mut self) -> Result<&'a [[u8; N]]> {
        let count = usize::from(self.u16()?);
        Ok(self.bytes(count * N)?.as_chunks().0)
    }

    /// A 32-bit length, then that many bytes. A length of -1 stands for NULL.
    pub fn nullable_bytes(&mut self) -> Result<Option<&'a [u8]>> {
        match self.i32()? {
            -1 => Ok(None),
            length => self.bytes(usize::try_from(length).unwrap_or(usize::MAX)).map(Some),
        }
    }

    /// Text that ends with a zero byte.
    pub fn string(&mut self) -> Result<&'a str> {
        let length = memchr::memchr(0, self.0).ok_or_else(|| violation("invalid string in message"))?;
        utf8::check(&self.bytes(length + 1)?[..length])
    }

    /// A string that names a statement or a portal.
    pub fn name(&mut self) -> Result<&'a str> {
        self.string().map(truncated)
    }

    pub fn finish(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(violation("invalid message format")) }
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.bytes(N)?.as_chunks().0[0])
    }
}

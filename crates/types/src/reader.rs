//! A cursor over bytes that may be too short: a binary value from a client, a key, or a stored value.

use stampede_base::sqlstate::{INVALID_BINARY_REPRESENTATION, PROTOCOL_VIOLATION};
use stampede_base::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    #[inline]
    pub fn chunk<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    /// Like [`Reader::chunk`], with the error for a client's value that ends too soon.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.chunk().ok_or_else(|| Error::new(PROTOCOL_VIOLATION, "insufficient data left in message"))
    }

    #[inline]
    pub fn int4(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    #[inline]
    pub fn int8(&mut self) -> Result<i64> {
        self.array().map(i64::from_be_bytes)
    }

    /// A length word and that many bytes, or `None` for the length -1, which stands for NULL.
    pub fn counted(&mut self) -> Result<Option<&'a [u8]>> {
        match self.int4()? {
            -1 => Ok(None),
            len => match self.take(len as usize) {
                None => Err(Error::new(INVALID_BINARY_REPRESENTATION, "insufficient data left in message")),
                bytes => Ok(bytes),
            },
        }
    }

    pub fn rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }
}

//! The check that all text from a client passes.

use crate::sqlstate::CHARACTER_NOT_IN_REPERTOIRE;
use crate::{Error, Result};

/// Accepts valid UTF-8 without zero bytes. Nothing is ever replaced.
#[inline]
pub fn check(bytes: &[u8]) -> Result<&str> {
    validate(bytes).map_err(|offset| invalid_sequence(&bytes[offset..]))
}

/// Like [`check`], but fails with the offset of the first bad sequence.
#[inline]
pub fn validate(bytes: &[u8]) -> Result<&str, usize> {
    let end = memchr::memchr(0, bytes).unwrap_or(bytes.len());
    match simdutf8::compat::from_utf8(&bytes[..end]) {
        Ok(text) if end == bytes.len() => Ok(text),
        Ok(_) => Err(end),
        Err(error) => Err(error.valid_up_to()),
    }
}

/// The error for the bad sequence that `bytes` starts with.
#[cold]
pub fn invalid_sequence(bytes: &[u8]) -> Error {
    let announced_bytes = match bytes.first().map_or(0, |first| first.leading_ones()) {
        ones @ 2..=4 => ones as usize,
        _ => 1,
    };
    let shown: Vec<_> = bytes.iter().take(announced_bytes).map(|byte| format!("0x{byte:02x}")).collect();
    let message = format!("invalid byte sequence for encoding \"UTF8\": {}", shown.join(" "));
    Error::new(CHARACTER_NOT_IN_REPERTOIRE, message)
}

//! Functions of text and `bytea`. Text is valid UTF-8, so searching it as bytes finds only whole characters.

pub(crate) mod bits;
mod build;
mod case;
mod digest;
mod encode;
mod format;
mod like;
pub(crate) mod regex;
mod search;
mod slice;
mod unicode;

use stampede_base::Error;
use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;

pub(crate) use self::search::split;
use crate::declare::Registry;

pub(crate) fn declare(registry: &mut Registry) {
    slice::declare(registry);
    search::declare(registry);
    build::declare(registry);
    case::declare(registry);
    format::declare(registry);
    encode::declare(registry);
    digest::declare(registry);
    like::declare(registry);
    bits::declare(registry);
    unicode::declare(registry);
    regex::declare(registry);
}

/// What positions and lengths count: the characters of text, or the bytes of a `bytea`.
trait Unit {
    fn count(string: &[u8]) -> usize;

    /// The bytes in the first `units`, or in the whole string if it has fewer.
    fn offset(string: &[u8], units: usize) -> usize;
}

struct Chars;
struct Bytes;

impl Unit for Chars {
    fn count(text: &[u8]) -> usize {
        stampede_types::scalar::char_count(text)
    }

    fn offset(text: &[u8], chars: usize) -> usize {
        let least = chars.min(text.len());
        if text[..least].is_ascii() {
            return least;
        }
        let mut starts = (0..text.len()).filter(|&position| text[position] & 0xc0 != 0x80);
        starts.nth(chars).unwrap_or(text.len())
    }
}

impl Unit for Bytes {
    fn count(bytes: &[u8]) -> usize {
        bytes.len()
    }

    fn offset(bytes: &[u8], count: usize) -> usize {
        count.min(bytes.len())
    }
}

pub(crate) fn push_char(character: char, out: &mut Vec<u8>) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(INVALID_PARAMETER_VALUE, message)
}

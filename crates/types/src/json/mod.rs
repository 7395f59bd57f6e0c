//! `json`, which is kept as the text that it was given as, and `jsonb`, which is kept parsed.
//!
//! A part of either is a slice of the whole and a value in its own right, so nothing is copied to reach it.

mod errors;
pub(crate) mod order;
mod parse;
pub mod path;
mod print;
mod stored;
mod text;
mod write;

use std::borrow::Cow;

use stampede_base::Result;

pub use parse::{parse, validate};
pub use print::{Spacing, print_string};
pub use stored::Jsonb;
pub use text::Json;
pub use write::{ArrayWriter, ObjectWriter, write_bool, write_null, write_number, write_string};

/// In the order of `jsonb` values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Null,
    String,
    Number,
    Boolean,
    Array,
    Object,
}

impl Shape {
    /// As `json_typeof` gives it.
    pub fn name(self) -> &'static str {
        ["null", "string", "number", "boolean", "array", "object"][self as usize]
    }

    pub fn is_scalar(self) -> bool {
        self < Self::Array
    }
}

/// What both forms can do. Only the text form can fail: its escapes are not checked until they are read.
pub trait Document<'a>: Copy {
    const IS_TEXT: bool;

    fn read(value: &'a [u8]) -> Self;
    fn bytes(self) -> &'a [u8];
    fn shape(self) -> Shape;

    /// None unless this is an array.
    fn elements(self) -> impl Iterator<Item = Self>;

    /// None unless this is an object.
    fn entries(self) -> impl Iterator<Item = Result<(Cow<'a, [u8]>, Self)>>;

    /// The last value of this key.
    fn field(self, key: &[u8]) -> Result<Option<Self>>;

    /// A negative position counts from the end.
    fn element(self, position: i32) -> Option<Self>;

    /// Appends the value as JSON.
    fn print(self, out: &mut Vec<u8>) -> Result<()>;

    /// Appends a string's characters, or any other value as JSON.
    fn print_unquoted(self, out: &mut Vec<u8>) -> Result<()>;
}

/// How many bytes come before the first quote, backslash or control character. Reads eight at a time.
#[inline]
fn plain_len(text: &[u8]) -> usize {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // The lowest bit that this sets is always right. A borrow may set false ones above it.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let (words, tail) = text.as_chunks();
    for (position, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let found = below(word, b' ') | equal(b'"') | equal(b'\\');
        if found != 0 {
            return 8 * position + found.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().take_while(|&&byte| !matches!(byte, ..b' ' | b'"' | b'\\')).count()
}

#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

//! The text, CSV and binary formats of COPY, with no tables or sockets in them.
//!
//! To read, one thread feeds a [`Splitter`], and any thread hands its chunks to the [`Parser`]. To write, any
//! thread hands batches to the [`Encoder`]. `README.md` explains how reading works.

mod options;
mod read;
#[cfg(test)]
mod tests;
mod write;

use stampede_types::Type;

pub use options::{Direction, Format, OnError, OptionValue, Options};
pub use read::{Chunk, Parser, Rejects, Rows, Skipped, Splitter};
pub use write::Encoder;

/// One of the columns that a COPY names. They are listed in the file's order.
#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    /// Whether a field may ask for the column's default.
    pub has_default: bool,
}

const BINARY_SIGNATURE: &[u8] = b"PGCOPY\n\xff\r\n\0";

/// The control characters that the text format writes as a backslash and a letter.
const LETTER_ESCAPES: [(u8, u8); 6] =
    [(0x08, b'b'), (b'\t', b't'), (b'\n', b'n'), (0x0b, b'v'), (0x0c, b'f'), (b'\r', b'r')];

//! Decides which bytes are structure and which are data, by following quotes and escapes through blocks.
//!
//! The splitter and the parser both see the file through this, so they agree on where records end.

use fearless_simd::{Level, Simd, dispatch};

use super::block::{BLOCK_BYTES, Block, before, positions, running_parity};
use crate::options::Dialect;
use crate::read::Cut;

/// The first line sets this for the whole file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::read) enum LineEnd {
    Lf,
    CrLf,
    Cr,
}

impl LineEnd {
    /// `None` until the first line has certainly ended.
    pub fn of_first_line(bytes: &[u8], dialect: Dialect, is_at_end: bool) -> Option<Self> {
        let end = dispatch!(Level::new(), simd => first_line_end(simd, bytes, dialect))?;
        match bytes[end..] {
            [b'\n', ..] => Some(Self::Lf),
            [_, b'\n', ..] => Some(Self::CrLf),
            [_] if !is_at_end => None,
            _ => Some(Self::Cr),
        }
    }

    pub fn bytes(self) -> &'static [u8] {
        match self {
            Self::Lf => b"\n",
            Self::CrLf => b"\r\n",
            Self::Cr => b"\r",
        }
    }
}

fn first_line_end(simd: impl Simd, bytes: &[u8], dialect: Dialect) -> Option<usize> {
    let mut scanner = Scanner::new(dialect, LineEnd::Lf);
    (0..bytes.len()).step_by(BLOCK_BYTES).find_map(|base| {
        let block = Block::load(simd, &bytes[base..]);
        let ends = (block.find(b'\n') | block.find(b'\r')) & !scanner.scan(&block).data;
        positions(ends).next().map(|position| base + position)
    })
}

/// What one block holds.
pub(super) struct Masks {
    /// Quoted or escaped bytes.
    pub data: u64,
    /// Quotes and escapes. A field that holds one is not its own value.
    pub marks: u64,
    /// The last byte of each record's line end.
    pub record_ends: u64,
    /// Those, and the line ends inside quotes.
    pub line_ends: u64,
    /// The dot of each `\.` in the text format.
    pub end_markers: u64,
}

/// Starts at a record, and is shown each block in turn.
pub(super) struct Scanner {
    dialect: Dialect,
    line_end: LineEnd,
    in_quotes: bool,
    /// What the last byte of the previous block was.
    after_escape: bool,
    after_cr: bool,
}

impl Scanner {
    pub fn new(dialect: Dialect, line_end: LineEnd) -> Self {
        Self { dialect, line_end, in_quotes: false, after_escape: false, after_cr: false }
    }

    pub fn in_quotes(&self) -> bool {
        self.in_quotes
    }

    #[inline(always)]
    pub fn scan(&mut self, block: &Block<impl Simd>) -> Masks {
        let line_ends = block.find(if self.line_end == LineEnd::Cr { b'\r' } else { b'\n' });
        let escapes = block.find(self.dialect.escape);
        let Some(quote) = self.dialect.quote else {
            let data = self.escaped_by_backslashes(escapes);
            let end_markers = if data == 0 { 0 } else { data & block.find(b'.') };
            let record_ends = line_ends & !data;
            return Masks { data, marks: escapes, record_ends, line_ends: record_ends, end_markers };
        };
        // A doubled quote closes and reopens, which comes to the same as being escaped.
        let (mut quotes, mut marks) = (escapes, escapes);
        if quote != self.dialect.escape {
            let candidates = block.find(quote);
            (quotes, marks) = (self.unescaped_quotes(candidates, escapes), candidates | escapes);
        }
        let data = running_parity(quotes) ^ u64::from(self.in_quotes).wrapping_neg();
        self.in_quotes = data >> 63 != 0;
        Masks { data, marks, record_ends: line_ends & !data, line_ends, end_markers: 0 }
    }

    /// Where the block departs from the file's kind of line end.
    #[inline(always)]
    pub fn stray_line_ends(&mut self, block: &Block<impl Simd>, masks: &Masks) -> u64 {
        let others = block.find(if self.line_end == LineEnd::Cr { b'\n' } else { b'\r' }) & !masks.data;
        if self.line_end != LineEnd::CrLf {
            return others;
        }
        let after_cr = others << 1 | u64::from(self.after_cr);
        self.after_cr = others >> 63 != 0;
        after_cr ^ masks.record_ends
    }

    #[inline(always)]
    fn escaped_by_backslashes(&mut self, backslashes: u64) -> u64 {
        let mut escaped = u128::from(self.after_escape);
        for position in positions(backslashes) {
            escaped |= (!escaped & (1 << position)) << 1;
        }
        self.after_escape = escaped >> 64 != 0;
        escaped as u64
    }

    /// For an escape that is not the quote itself. It counts only inside quotes.
    fn unescaped_quotes(&mut self, quotes: u64, escapes: u64) -> u64 {
        let (mut escaped, mut in_quotes) = (u128::from(self.after_escape), self.in_quotes);
        for position in positions(quotes | escapes) {
            if escaped >> position & 1 != 0 {
                continue;
            }
            if quotes >> position & 1 != 0 {
                in_quotes = !in_quotes;
            } else if in_quotes {
                escaped |= 2 << position;
            }
        }
        self.after_escape = escaped >> 64 != 0;
        quotes & !(escaped as u64)
    }
}

/// Finds the end of the last whole record.
pub(in crate::read) fn cut(bytes: &[u8], dialect: Dialect, line_end: LineEnd) -> Cut {
    dispatch!(Level::new(), simd => cut_with(simd, bytes, dialect, line_end))
}

#[inline(always)]
fn cut_with(simd: impl Simd, bytes: &[u8], dialect: Dialect, line_end: LineEnd) -> Cut {
    let mut scanner = Scanner::new(dialect, line_end);
    let (mut lines, mut first_marker) = (0, usize::MAX);
    // The last block in which a record ends: its offset, the lines before it, and two of its masks.
    let mut last = None;
    for base in (0..bytes.len()).step_by(BLOCK_BYTES) {
        let masks = scanner.scan(&Block::load(simd, &bytes[base..]));
        let here = Some((base, lines, masks.record_ends, masks.line_ends));
        last = std::hint::select_unpredictable(masks.record_ends != 0, here, last);
        lines += u64::from(masks.line_ends.count_ones());
        if let Some(position) = positions(masks.end_markers).next() {
            first_marker = first_marker.min(base + position);
        }
    }
    let Some((base, lines, record_ends, line_ends)) = last else { return Cut::default() };
    let position = record_ends.ilog2() as usize;
    Cut {
        size_bytes: base + position + 1,
        lines: lines + u64::from(before(line_ends, position).count_ones()) + 1,
        is_final: first_marker < base + position,
    }
}

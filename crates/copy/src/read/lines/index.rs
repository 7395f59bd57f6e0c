//! Finds the records and fields of about one batch, without looking at any value.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::block::{BLOCK_BYTES, Block, before, positions, take_lowest};
use super::scanner::{LineEnd, Masks, Scanner};
use crate::options::Dialect;

/// More than any table has columns. It bounds the memory that a line of nothing but delimiters can take.
const MAX_FIELDS: usize = 1 << 16;

/// Where a value lies in the indexed bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    pub start: u32,
    pub end: u32,
    /// It was quoted or escaped, so it is not a marker even if it now looks like one.
    pub is_literal: bool,
}

impl Field {
    #[inline]
    pub fn size_bytes(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone)]
pub(super) struct Record {
    pub fields: Range<usize>,
    /// Without the line end.
    pub text: Range<usize>,
    /// The line on which it ends.
    pub line: u64,
}

/// A field that holds quotes or escapes, and how many.
#[derive(Clone, Copy)]
pub(super) struct Marked {
    pub field: usize,
    pub marks: usize,
}

/// What ended an index, after its last record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    BatchIsFull,
    EndOfBytes,
    OpenQuote,
    TooManyFields,
    StrayLineEnd { at: usize },
    EndMarker { dot_at: usize },
}

/// Its vectors are reused from batch to batch.
pub(super) struct Index {
    dialect: Dialect,
    line_end: LineEnd,
    pub records: Vec<Record>,
    /// Those of all records, in order. Any after the last record's are meaningless.
    pub fields: Vec<Field>,
    pub marked: Vec<Marked>,
    field_count: usize,
    field_start: u32,
    /// Where the unfinished record starts, in the bytes and in `fields`.
    pub next_start: usize,
    next_field: usize,
    /// The line on which the index stopped.
    pub line: u64,
}

impl Index {
    pub fn new(dialect: Dialect, line_end: LineEnd, line: u64) -> Self {
        Self {
            dialect,
            line_end,
            records: Vec::new(),
            fields: Vec::new(),
            marked: Vec::new(),
            field_count: 0,
            field_start: 0,
            next_start: 0,
            next_field: 0,
            line,
        }
    }

    /// Indexes up to `max_records` at the front of `bytes`, which start where the last index stopped.
    pub fn build(&mut self, bytes: &[u8], max_records: usize) -> Stop {
        dispatch!(Level::new(), simd => self.build_with(simd, bytes, max_records))
    }

    #[inline(always)]
    fn build_with(&mut self, simd: impl Simd, bytes: &[u8], max_records: usize) -> Stop {
        self.records.clear();
        self.marked.clear();
        (self.field_count, self.field_start, self.next_start, self.next_field) = (0, 0, 0, 0);
        let mut scanner = Scanner::new(self.dialect, self.line_end);
        // One byte past the end is included, where a last carriage return is seen to lack its line feed.
        for base in (0..bytes.len() + 1).step_by(BLOCK_BYTES) {
            let block = Block::load(simd, &bytes[base..]);
            let mut masks = scanner.scan(&block);
            let obstacles = scanner.stray_line_ends(&block, &masks) | masks.end_markers;
            let obstacle = positions(obstacles).next();
            if let Some(position) = obstacle {
                masks.record_ends = before(masks.record_ends, position);
                masks.line_ends = before(masks.line_ends, position);
            }
            self.add_block(base, block.find(self.dialect.delimiter) & !masks.data, &masks);
            if let Some(last) = self.records.get(max_records - 1).cloned() {
                self.records.truncate(max_records);
                (self.next_start, self.line) = (last.text.end + self.line_end.bytes().len(), last.line + 1);
                return Stop::BatchIsFull;
            }
            match obstacle {
                Some(at) if masks.end_markers >> at & 1 != 0 => return Stop::EndMarker { dot_at: base + at },
                Some(at) => return Stop::StrayLineEnd { at: base + at },
                None if self.field_count - self.next_field > MAX_FIELDS => return Stop::TooManyFields,
                None => {}
            }
        }
        if scanner.in_quotes() { Stop::OpenQuote } else { Stop::EndOfBytes }
    }

    /// Takes the bytes after the last line end, up to `end`, as one more record.
    pub fn end_last_record(&mut self, end: usize) {
        if self.next_start < end {
            self.add_fields(end, 1);
            self.add_record(self.field_count, end, self.line);
            self.next_start = end;
        }
    }

    #[inline(always)]
    fn add_block(&mut self, base: usize, delimiters: u64, masks: &Masks) {
        let (field_ends, first_field) = (delimiters | masks.record_ends, self.field_count);
        let field_at = |position| first_field + before(field_ends, position).count_ones() as usize;
        self.add_fields(base, field_ends);
        for field in positions(masks.marks).map(field_at) {
            match self.marked.last_mut() {
                Some(last) if last.field == field => last.marks += 1,
                _ => self.marked.push(Marked { field, marks: 1 }),
            }
        }
        for position in positions(masks.line_ends) {
            if masks.record_ends >> position & 1 != 0 {
                let after = base + position + 1;
                self.add_record(field_at(position) + 1, after - self.line_end.bytes().len(), self.line);
                self.next_start = after;
            }
            self.line += 1;
        }
    }

    /// Writes fields in groups, some of them past the count: that is cheaper than a branch for each.
    #[inline(always)]
    fn add_fields(&mut self, base: usize, mut ends: u64) {
        const GROUP: usize = 8;
        if self.fields.len() < self.field_count + BLOCK_BYTES {
            self.fields.resize(2 * (self.field_count + BLOCK_BYTES), Field::default());
        }
        let Some(last) = ends.checked_ilog2() else { return };
        let (mut start, count) = (self.field_start, ends.count_ones() as usize);
        for group in self.fields[self.field_count..][..BLOCK_BYTES].as_chunks_mut::<GROUP>().0 {
            for field in group {
                let end = (base + take_lowest(&mut ends)) as u32;
                *field = Field { start, end, is_literal: false };
                start = end + 1;
            }
            if ends == 0 {
                break;
            }
        }
        self.field_count += count;
        self.field_start = base as u32 + last + 1;
    }

    #[inline(always)]
    fn add_record(&mut self, fields_end: usize, text_end: usize, line: u64) {
        self.fields[fields_end - 1].end = text_end as u32;
        self.records.push(Record {
            fields: self.next_field..fields_end,
            text: self.next_start..text_end,
            line,
        });
        self.next_field = fields_end;
    }
}

//! The serial part of reading: collects bytes, and cuts them into chunks of whole records.
//!
//! It does as little as it can. What is wrong with a record is left for the parser to find, and what the
//! splitter finds itself travels in the chunk, so that an earlier error is always reported first.

use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Result, Severity, backend};
use stampede_types::Category;

use super::lines::{self, LineEnd};
use super::transcoder::Transcoder;
use super::{Cut, Parser, binary};
use crate::Format;
use crate::options::{Dialect, Header};

/// A record that grows past this is refused.
const MAX_RECORD_BYTES: usize = (1 << 30) - 1;

const CHUNK_BYTES: usize = 1 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Whole records, which can be parsed without the rest of the file.
#[derive(Debug)]
pub struct Chunk {
    /// The chunk's position in the file, from zero.
    pub index: u64,
    pub(super) bytes: Vec<u8>,
    pub(super) first_line: u64,
    pub(super) line_end: LineEnd,
    /// No earlier chunk held the header that the options announce.
    pub(super) awaits_header: bool,
    pub(super) is_last: bool,
    /// Why the file cannot be read past these bytes.
    pub(super) failure: Option<Error>,
}

impl Chunk {
    pub fn size_bytes(&self) -> usize {
        self.bytes.len()
    }
}

pub struct Splitter {
    format: Format,
    dialect: Dialect,
    columns: usize,
    skips_blank_lines: bool,
    /// The file may be a dump whose first value is a string, which can start with a byte-order mark of its own.
    may_start_with_mark: bool,
    transcoder: Option<Transcoder>,
    chunk_bytes: usize,
    max_record_bytes: usize,

    /// Starts at a record.
    pending: Vec<u8>,
    /// How much must be pending before it is searched. It doubles within a long record, to keep time linear.
    next_search_bytes: usize,
    next_index: u64,
    next_line: u64,
    is_past_preamble: bool,
    line_end: Option<LineEnd>,
    awaits_header: bool,
    has_ended: bool,
}

impl Splitter {
    pub(super) fn new(parser: &Parser) -> Self {
        Self {
            format: parser.options.format,
            dialect: parser.options.dialect,
            columns: parser.targets.len(),
            skips_blank_lines: parser.skips_blank_lines(),
            may_start_with_mark: parser.options.format == Format::Text
                && parser.options.header == Header::Absent
                && parser.targets.first().is_some_and(|first| first.column.ty.category() == Category::String),
            transcoder: parser
                .options
                .foreign_encoding()
                .filter(|_| parser.options.format != Format::Binary)
                .map(Transcoder::new),
            chunk_bytes: CHUNK_BYTES,
            max_record_bytes: MAX_RECORD_BYTES,
            pending: Vec::new(),
            next_search_bytes: CHUNK_BYTES,
            next_index: 0,
            next_line: 1,
            is_past_preamble: false,
            line_end: None,
            awaits_header: parser.options.header != Header::Absent,
            has_ended: false,
        }
    }

    #[cfg(test)]
    pub(crate) fn with_limits(self, chunk_bytes: usize, max_record_bytes: usize) -> Self {
        Self { chunk_bytes, max_record_bytes, next_search_bytes: chunk_bytes, ..self }
    }

    /// Takes the next piece of the file, of at most a gigabyte. A chunk comes back about once a megabyte.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Option<Chunk>> {
        if self.has_ended {
            return Ok(None);
        }
        match &mut self.transcoder {
            None => self.pending.extend_from_slice(bytes),
            Some(transcoder) => {
                if let Err(failure) = transcoder.push(bytes, &mut self.pending) {
                    return self.take_last(Some(failure));
                }
            }
        }
        if self.pending.len() < self.next_search_bytes {
            return Ok(None);
        }
        let cut = self.find_cut()?;
        if cut.size_bytes > 0 {
            return Ok(Some(self.take(cut)));
        }
        if self.pending.len() > self.max_record_bytes {
            let failure = self.record_too_long();
            self.pending.clear();
            return self.take_last(Some(failure));
        }
        self.next_search_bytes = (2 * self.pending.len()).min(self.max_record_bytes + 1);
        Ok(None)
    }

    /// Ends the file, and returns its last chunk unless the data had already ended.
    pub fn finish(&mut self) -> Result<Option<Chunk>> {
        if self.has_ended {
            return Ok(None);
        }
        let failure =
            self.transcoder.as_mut().and_then(|transcoder| transcoder.finish(&mut self.pending).err());
        self.take_last(failure)
    }

    fn take_last(&mut self, failure: Option<Error>) -> Result<Option<Chunk>> {
        self.read_preamble(true)?;
        let chunk = self.take(Cut { size_bytes: self.pending.len(), lines: 0, is_final: true });
        Ok(Some(Chunk { failure, ..chunk }))
    }

    fn find_cut(&mut self) -> Result<Cut> {
        self.read_preamble(false)?;
        Ok(match self.line_end {
            Some(line_end) => lines::cut(&self.pending, self.dialect, line_end),
            None if self.format == Format::Binary && self.is_past_preamble => {
                binary::cut(&self.pending, self.columns)
            }
            None => Cut::default(),
        })
    }

    /// Drops what precedes the first record and learns how lines end, as far as the pending bytes allow.
    fn read_preamble(&mut self, is_at_end: bool) -> Result<()> {
        if !self.is_past_preamble {
            let preamble_bytes = match self.format {
                Format::Binary => binary::header_bytes(&self.pending, is_at_end)?,
                _ if self.pending.starts_with(BYTE_ORDER_MARK) => self.mark_bytes(is_at_end),
                _ => (is_at_end || !BYTE_ORDER_MARK.starts_with(&self.pending)).then_some(0),
            };
            let Some(preamble_bytes) = preamble_bytes else { return Ok(()) };
            self.pending.drain(..preamble_bytes);
            self.is_past_preamble = true;
        }
        if self.format != Format::Binary && self.line_end.is_none() {
            self.line_end = LineEnd::of_first_line(&self.pending, self.dialect, is_at_end);
        }
        Ok(())
    }

    /// How much of a leading byte-order mark to drop, once that is known. A dump's lines end in LF.
    fn mark_bytes(&self, is_at_end: bool) -> Option<usize> {
        match LineEnd::of_first_line(&self.pending, self.dialect, is_at_end) {
            None if !is_at_end => None,
            Some(LineEnd::Lf) if self.may_start_with_mark => {
                let warning =
                    Error::notice("the first value starts with a byte-order mark, which is kept as data");
                backend::raise(
                    warning
                        .severity(Severity::Warning)
                        .hint("If an editor added it, save the file without it."),
                );
                Some(0)
            }
            _ => Some(BYTE_ORDER_MARK.len()),
        }
    }

    fn take(&mut self, cut: Cut) -> Chunk {
        let mut rest = Vec::new();
        if !cut.is_final {
            rest.reserve(self.chunk_bytes + self.chunk_bytes / 2);
            rest.extend_from_slice(&self.pending[cut.size_bytes..]);
        }
        self.pending.truncate(cut.size_bytes);
        let chunk = Chunk {
            index: self.next_index,
            bytes: std::mem::replace(&mut self.pending, rest),
            first_line: self.next_line,
            line_end: self.line_end.unwrap_or(LineEnd::Lf),
            awaits_header: self.awaits_header,
            is_last: cut.is_final,
            failure: None,
        };
        self.awaits_header = self.awaits_header
            && self.skips_blank_lines
            && chunk.bytes.iter().all(|byte| b"\r\n".contains(byte));
        self.next_index += 1;
        self.next_line += cut.lines;
        self.next_search_bytes = self.chunk_bytes;
        self.has_ended = cut.is_final;
        chunk
    }

    fn record_too_long(&self) -> Error {
        let message = format!("COPY record is longer than the limit of {} bytes", self.max_record_bytes);
        let error = Error::new(PROGRAM_LIMIT_EXCEEDED, message);
        if self.format == Format::Csv { error.hint("Look for a quote that is never closed.") } else { error }
    }
}

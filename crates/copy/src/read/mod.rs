//! COPY FROM: turns a file into batches, a chunk at a time, on any thread.
//!
//! The rows, their line numbers and the first error are the same however the file is cut into chunks.

mod binary;
mod hints;
mod lines;
mod rejects;
mod splitter;
mod transcoder;

use std::fmt;

use stampede_base::sqlstate::BAD_COPY_FILE_FORMAT;
use stampede_base::{Error, Result};
use stampede_types::{Codec, Formats};
use stampede_vector::{Batch, Vector};

use crate::{Column, Format, Options};
pub use rejects::{Rejects, Skipped};
pub use splitter::{Chunk, Splitter};

/// A batch of typed values, and where they came from.
#[derive(Debug)]
pub struct Rows {
    pub batch: Batch,
    /// The line on which each row ends.
    pub lines: Vec<u64>,
    /// Columns, each with the rows that asked for its default, ascending. The batch holds NULL there.
    pub defaults: Vec<(usize, Vec<u32>)>,
}

type Consumer<'a> = dyn FnMut(Rows) -> Result<()> + 'a;

/// A column, and how its fields are read.
struct Target {
    column: Column,
    codec: Codec,
    /// Whether the NULL marker means NULL as it stands, and whether it does in quotes.
    bare_null: bool,
    quoted_null: bool,
}

/// Enforces the domains in a value.
pub type DomainCheck = Box<dyn Fn(stampede_types::Type, &Vector) -> Result<()> + Send + Sync>;

pub struct Parser {
    options: Options,
    table: String,
    targets: Vec<Target>,
    formats: Formats,
    /// Present where a value that breaks its domain is to be skipped. Otherwise the parser's caller checks.
    domain_check: Option<DomainCheck>,
}

impl Parser {
    pub fn new(options: Options, table: &str, columns: Vec<Column>, formats: Formats) -> Result<Self> {
        let never_null = options.force_not_null.resolve("FORCE_NOT_NULL", &columns)?;
        let quoted_null = options.force_null.resolve("FORCE_NULL", &columns)?;
        let targets = columns.into_iter().enumerate().map(|(position, column)| Target {
            codec: Codec::new(column.ty),
            bare_null: !never_null[position],
            quoted_null: quoted_null[position],
            column,
        });
        Ok(Self { options, table: table.into(), targets: targets.collect(), formats, domain_check: None })
    }

    /// Under `ON_ERROR ignore`, has `check` judge each value that holds a domain. Returns whether any will.
    pub fn skip_by(&mut self, check: DomainCheck) -> bool {
        let is_needed = self.options.on_error == crate::OnError::Ignore
            && self.targets.iter().any(|target| target.column.ty.holds_domain());
        self.domain_check = is_needed.then_some(check);
        is_needed
    }

    pub fn splitter(&self) -> Splitter {
        Splitter::new(self)
    }

    pub fn rejects(&self) -> Rejects {
        Rejects::new(&self.options, &self.table)
    }

    /// Hands over each of a chunk's batches while it is still in cache, and returns the rows that it skipped.
    ///
    /// Of the errors in several chunks, the one in the chunk with the lowest index is first in the file.
    pub fn parse_each(&self, chunk: &Chunk, consume: &mut Consumer) -> Result<Vec<Skipped>> {
        match self.options.format {
            Format::Binary => binary::parse(self, chunk, consume).map(|()| Vec::new()),
            Format::Text | Format::Csv => lines::parse(self, chunk, consume),
        }
    }

    /// The context for an error that one of the chunk's rows caused later, such as a violated constraint.
    pub fn context(&self, chunk: &Chunk, line: u64) -> String {
        let text = match self.options.format {
            Format::Binary => None,
            Format::Text | Format::Csv => lines::find_line(self, chunk, line),
        };
        Place { text, ..self.place(line) }.to_string()
    }

    /// In a single column a blank line is a NULL. In several it cannot be a row.
    fn skips_blank_lines(&self) -> bool {
        self.options.format == Format::Csv && self.targets.len() > 1
    }

    fn new_vectors(&self, rows: usize) -> Vec<Vector> {
        self.targets.iter().map(|target| Vector::with_capacity(target.column.ty.layout(), rows)).collect()
    }

    fn place(&self, line: u64) -> Place<'_> {
        Place { table: &self.table, line, column: None, text: None }
    }
}

/// Where in the file something went wrong. It prints as an error's context.
struct Place<'a> {
    table: &'a str,
    line: u64,
    column: Option<&'a str>,
    /// The column's value if there is a column, else the whole line.
    text: Option<&'a [u8]>,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "COPY {}, line {}", self.table, self.line)?;
        if let Some(column) = self.column {
            write!(f, ", column {column}")?;
        }
        self.text.map_or(Ok(()), |text| write!(f, ": \"{}\"", excerpt(text)))
    }
}

/// As much of a value as a message shows.
fn excerpt(text: &[u8]) -> String {
    const MAX_BYTES: usize = 100;
    let shown = text[..text.len().min(MAX_BYTES)].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    if shown.len() < text.len() { format!("{shown}...") } else { shown.into() }
}

fn bad_format(message: impl Into<String>) -> Error {
    Error::new(BAD_COPY_FILE_FORMAT, message)
}

/// The whole records at the front of some bytes.
#[derive(Default)]
struct Cut {
    size_bytes: usize,
    lines: u64,
    /// The data ends or goes wrong among them, so nothing that follows matters.
    is_final: bool,
}

//! The binary format: a header, rows of length-prefixed fields, and a trailer. Each row counts as a line.

use stampede_base::{Error, Result};
use stampede_types::Conversion;
use stampede_vector::{BATCH_ROWS, Batch, Vector};

use super::{Chunk, Consumer, Cut, Parser, Place, Rows, bad_format};
use crate::BINARY_SIGNATURE;

/// The size of the file's header, or `None` while more of it may come.
pub(super) fn header_bytes(bytes: &[u8], is_at_end: bool) -> Result<Option<usize>> {
    const HAS_OIDS: i32 = 1 << 16;
    let invalid = |reason| bad_format(format!("invalid COPY file header ({reason})"));
    let incomplete = |error| if is_at_end { Err(error) } else { Ok(None) };

    let Some(mut rest) = bytes.strip_prefix(BINARY_SIGNATURE) else {
        let error = bad_format("COPY file signature not recognized");
        return if BINARY_SIGNATURE.starts_with(bytes) { incomplete(error) } else { Err(error) };
    };
    match take(&mut rest).map(i32::from_be_bytes) {
        None => return incomplete(invalid("missing flags")),
        Some(flags) if flags & HAS_OIDS != 0 => return Err(invalid("WITH OIDS")),
        Some(flags) if flags >> 16 != 0 => {
            return Err(bad_format("unrecognized critical flags in COPY file header"));
        }
        Some(_) => {}
    }
    match take(&mut rest).map(i32::from_be_bytes).map(usize::try_from) {
        None => incomplete(invalid("missing length")),
        Some(Err(_)) => Err(invalid("missing length")),
        Some(Ok(extension_bytes)) if extension_bytes > rest.len() => incomplete(invalid("wrong length")),
        Some(Ok(extension_bytes)) => Ok(Some(bytes.len() - rest.len() + extension_bytes)),
    }
}

pub(super) fn cut(bytes: &[u8], columns: usize) -> Cut {
    let (mut cut, mut rest) = (Cut::default(), bytes);
    loop {
        match take_field_count(&mut rest, columns)
            .and_then(|()| (0..columns).try_for_each(|_| take_field(&mut rest).map(drop)))
        {
            Ok(()) => cut = Cut { size_bytes: bytes.len() - rest.len(), lines: cut.lines + 1, ..cut },
            Err(Stop::EndOfRows | Stop::Truncated) => return cut,
            Err(Stop::Invalid(_)) => return Cut { size_bytes: bytes.len(), is_final: true, ..cut },
        }
    }
}

pub(super) fn parse(parser: &Parser, chunk: &Chunk, consume: &mut Consumer) -> Result<()> {
    let (mut rest, mut line) = (chunk.bytes.as_slice(), chunk.first_line);
    loop {
        let mut vectors = parser.new_vectors(BATCH_ROWS);
        let mut rows = 0;
        while rows < BATCH_ROWS && parse_row(parser, &mut rest, line + rows as u64, &mut vectors)? {
            rows += 1;
        }
        if rows == 0 {
            return chunk.failure.clone().map_or(Ok(()), |failure| Err(failure.context(parser.place(line))));
        }
        let lines = (line..).take(rows).collect();
        consume(Rows { batch: Batch::new(vectors, rows), lines, defaults: Vec::new() })?;
        line += rows as u64;
    }
}

/// Returns whether there was a row.
fn parse_row(parser: &Parser, rest: &mut &[u8], line: u64, vectors: &mut [Vector]) -> Result<bool> {
    match take_field_count(rest, vectors.len()) {
        Err(Stop::EndOfRows) => return Ok(false),
        outcome => outcome.map_err(|stop| stop.into_error().context(parser.place(line)))?,
    }
    let (conversion, mut converted) =
        (parser.options.foreign_encoding().map(Conversion::FromClient), Vec::new());
    for (target, vector) in parser.targets.iter().zip(vectors) {
        let place = Place { column: Some(&target.column.name), ..parser.place(line) };
        match take_field(rest).map_err(|stop| stop.into_error().context(&place))? {
            Some(mut field) => {
                if let Some(conversion) = conversion {
                    converted.clear();
                    conversion
                        .value(target.column.ty, field, &mut converted)
                        .map_err(|error| error.context(&place))?;
                    field = &converted;
                }
                target.codec.receive(field, vector).map_err(|error| error.context(&place))?
            }
            None => vector.push_null(),
        }
    }
    Ok(true)
}

enum Stop {
    /// The trailer, which may be left out.
    EndOfRows,
    Truncated,
    Invalid(Error),
}

impl Stop {
    fn into_error(self) -> Error {
        match self {
            Self::Invalid(error) => error,
            Self::EndOfRows | Self::Truncated => bad_format("unexpected EOF in COPY data"),
        }
    }
}

fn take_field_count(rest: &mut &[u8], columns: usize) -> Result<(), Stop> {
    match take(rest).map(i16::from_be_bytes) {
        None => Err(Stop::EndOfRows),
        Some(-1) if rest.is_empty() => Err(Stop::EndOfRows),
        Some(-1) => Err(Stop::Invalid(bad_format("received copy data after EOF marker"))),
        Some(count) if usize::try_from(count) == Ok(columns) => Ok(()),
        Some(count) => {
            Err(Stop::Invalid(bad_format(format!("row field count is {count}, expected {columns}"))))
        }
    }
}

#[inline]
fn take_field<'a>(rest: &mut &'a [u8]) -> Result<Option<&'a [u8]>, Stop> {
    match take(rest).map(i32::from_be_bytes).ok_or(Stop::Truncated)? {
        -1 => Ok(None),
        size_bytes @ 0.. => rest.split_off(..size_bytes as usize).map(Some).ok_or(Stop::Truncated),
        _ => Err(Stop::Invalid(bad_format("invalid field size"))),
    }
}

#[inline]
fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

//! The two formats that have lines, text and CSV. A chunk is indexed and converted a batch at a time.

mod block;
mod convert;
mod index;
mod scanner;
mod unescape;

use stampede_base::{Error, Result, utf8};
use stampede_vector::BATCH_ROWS;

use super::{Chunk, Consumer, Format, Parser, Place, Skipped, bad_format, hints};
use convert::Records;
use index::{Index, Stop};
pub(super) use scanner::{LineEnd, cut};

pub(super) fn parse(parser: &Parser, chunk: &Chunk, consume: &mut Consumer) -> Result<Vec<Skipped>> {
    let (mut rest, failure) = readable_part(chunk);
    let mut index = Index::new(parser.options.dialect, chunk.line_end, chunk.first_line);
    let (mut awaits_header, mut skipped) = (chunk.awaits_header, Vec::new());
    loop {
        let stop = index.build(rest, BATCH_ROWS);
        if stop == Stop::EndOfBytes && failure.is_none() {
            index.end_last_record(rest.len());
        }
        let (raw, unread) = rest.split_at(index.next_start);
        let (values, bad_escape) = unescape::resolve(raw, &mut index, &parser.options);
        let records = Records { parser, raw, values: &values, fields: &index.fields };
        let (mut list, bad_record) = match &bad_escape {
            None => (&index.records[..], &[][..]),
            Some((field, _)) => {
                index.records.split_at(index.records.partition_point(|it| it.fields.end <= *field))
            }
        };
        if awaits_header && let Some(after_header) = records.skip_header(list)? {
            (list, awaits_header) = (after_header, false);
        } else if awaits_header {
            list = &[];
        }
        records.convert(list, &mut skipped, consume)?;
        if let Some(((_, error), record)) = bad_escape.zip(bad_record.first()) {
            return Err(error.context(records.place(record)));
        }
        if stop != Stop::BatchIsFull {
            check_ending(stop, Ending { parser, chunk, index: &index, bytes: rest, failure })?;
            break;
        }
        rest = unread;
    }
    if awaits_header && chunk.is_last {
        convert::check_missing_header(parser)?;
    }
    Ok(skipped)
}

/// The text of the record that ends on `line`.
pub(super) fn find_line<'a>(parser: &Parser, chunk: &'a Chunk, line: u64) -> Option<&'a [u8]> {
    let mut index = Index::new(parser.options.dialect, chunk.line_end, chunk.first_line);
    if index.build(&chunk.bytes, usize::MAX) == Stop::EndOfBytes {
        index.end_last_record(chunk.bytes.len());
    }
    index.records.iter().find(|record| record.line == line).map(|record| &chunk.bytes[record.text.clone()])
}

/// The chunk up to its first invalid character, and the error that waits at the end of that part.
fn readable_part(chunk: &Chunk) -> (&[u8], Option<Error>) {
    match utf8::validate(&chunk.bytes) {
        Ok(_) => (&chunk.bytes, chunk.failure.clone()),
        Err(offset) => {
            let hint = if chunk.index == 0 { hints::for_invalid_text(&chunk.bytes) } else { hints::ENCODING };
            (&chunk.bytes[..offset], Some(utf8::invalid_sequence(&chunk.bytes[offset..]).hint(hint)))
        }
    }
}

/// The state after a chunk's last whole record.
struct Ending<'a> {
    parser: &'a Parser,
    chunk: &'a Chunk,
    index: &'a Index,
    /// What was indexed.
    bytes: &'a [u8],
    failure: Option<Error>,
}

fn check_ending(stop: Stop, Ending { parser, chunk, index, bytes, failure }: Ending) -> Result<()> {
    let place = parser.place(index.line);
    let unfinished = Place { text: Some(&bytes[index.next_start..]), ..place };
    Err(match (stop, failure) {
        (Stop::StrayLineEnd { at }, _) => {
            stray_line_end(bytes.get(at) == Some(&b'\n'), parser.options.format).context(place)
        }
        (Stop::EndMarker { dot_at }, _) => {
            let after = &bytes[dot_at + 1..];
            let problem = match (after.starts_with(chunk.line_end.bytes()), after.first()) {
                (true, _) if dot_at == index.next_start + 1 => return Ok(()),
                (false, Some(b'\n' | b'\r')) => "does not match previous newline style",
                _ => "is not alone on its line",
            };
            bad_format(format!("end-of-copy marker {problem}")).context(place)
        }
        (Stop::TooManyFields, _) => convert::extra_data().context(unfinished),
        (_, Some(failure)) => failure.context(place),
        (Stop::OpenQuote, None) => bad_format("unterminated CSV quoted field")
            .hint("A quote inside a field has to be escaped. The QUOTE and ESCAPE options say how.")
            .context(unfinished),
        (Stop::EndOfBytes | Stop::BatchIsFull, None) => return Ok(()),
    })
}

fn stray_line_end(is_newline: bool, format: Format) -> Error {
    let (name, escape) = if is_newline { ("newline", "\"\\n\"") } else { ("carriage return", "\"\\r\"") };
    let (kind, remedy) =
        if format == Format::Csv { ("unquoted", "quoted CSV field") } else { ("literal", escape) };
    bad_format(format!("{kind} {name} found in data"))
        .hint(format!("Use {remedy} to represent {name}. {}", hints::MIXED_LINE_ENDS))
}

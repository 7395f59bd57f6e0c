//! Expected rows and messages are PostgreSQL 18's, except for the differences that `README.md` lists.

mod options;
mod reading;
mod writing;

use stampede_base::Result;
use stampede_types::{Codec, Formats};

use super::*;

/// Reads `format=csv header force_null=(a,b)`.
fn parse_options(direction: Direction, text: &str) -> Result<Options> {
    let options = text.split(' ').filter(|word| !word.is_empty()).map(|word| match word.split_once('=') {
        None => (word.into(), OptionValue::Absent),
        Some((name, "*")) => (name.into(), OptionValue::Star),
        Some((name, list)) if list.starts_with('(') => (
            name.into(),
            OptionValue::Columns(list[1..list.len() - 1].split(',').map(String::from).collect()),
        ),
        Some((name, text)) => (name.into(), OptionValue::Text(text.into())),
    });
    Options::parse(direction, &options.collect::<Vec<_>>())
}

/// Named `a`, `b`, `c`. Only `c` has a default.
fn columns(types: &[Type]) -> Vec<Column> {
    let column = |(name, &ty): (char, _)| Column { name: name.into(), ty, has_default: name == 'c' };
    ('a'..).zip(types).map(column).collect()
}

fn parser(types: &[Type], options: &str) -> Parser {
    Parser::new(parse_options(Direction::From, options).unwrap(), "t", columns(types), Formats::default())
        .unwrap()
}

fn split(mut splitter: Splitter, file: &[u8], piece_bytes: usize) -> Result<Vec<Chunk>> {
    let mut chunks = Vec::new();
    for piece in file.chunks(piece_bytes) {
        chunks.extend(splitter.push(piece)?);
    }
    chunks.extend(splitter.finish()?);
    Ok(chunks)
}

/// What a load gave: each row as `line: a|b|c`, then the notices, and the error if there was one.
#[derive(Debug, Default, PartialEq)]
struct Outcome {
    rows: Vec<String>,
    notices: Vec<String>,
    error: Option<String>,
}

fn load_in_chunks(types: &[Type], options: &str, file: &[u8], chunk_bytes: usize) -> Outcome {
    let parser = parser(types, options);
    let (mut outcome, mut rejects) = (Outcome::default(), parser.rejects());
    let splitter = parser.splitter().with_limits(chunk_bytes, 1 << 30);
    let result = split(splitter, file, chunk_bytes).and_then(|chunks| {
        chunks.iter().try_for_each(|chunk| {
            let skipped = parser.parse_each(chunk, &mut |rows| {
                outcome.rows.extend((0..rows.batch.rows).map(|row| show_row(types, &rows, row)));
                Ok(())
            })?;
            rejects.record(skipped, &mut |notice| outcome.notices.push(notice.message.clone()))
        })
    });
    outcome.notices.extend(rejects.summary().map(|notice| notice.message.clone()));
    Outcome { error: result.err().map(|error| error.to_string()), ..outcome }
}

fn show_row(types: &[Type], rows: &Rows, row: usize) -> String {
    let show = |(column, &ty): (usize, _)| match rows.batch.columns[column].get(row) {
        Some(value) => Codec::new(ty).to_text(value, &Formats::default()).unwrap(),
        None if rows.defaults.iter().any(|(it, asking)| *it == column && asking.contains(&(row as u32))) => {
            "DEFAULT".into()
        }
        None => "NULL".into(),
    };
    format!("{}: {}", rows.lines[row], types.iter().enumerate().map(show).collect::<Vec<_>>().join("|"))
}

/// Loads the file in chunks of several sizes, which must all agree.
fn load(types: &[Type], options: &str, file: impl AsRef<[u8]>) -> Outcome {
    let file = file.as_ref();
    let whole = load_in_chunks(types, options, file, 1 << 20);
    for chunk_bytes in [1, 3, 70] {
        let chunked = load_in_chunks(types, options, file, chunk_bytes);
        assert_eq!(chunked.error, whole.error, "{options} {}", file.escape_ascii());
        assert!(whole.error.is_some() || chunked == whole, "{options} {}", file.escape_ascii());
    }
    whole
}

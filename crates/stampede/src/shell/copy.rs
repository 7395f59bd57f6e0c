//! `\copy`: turns the command into a COPY statement and the file at its other end.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;

use stampede_base::{Error, Result};

use super::commands::{invalid, path};
use super::input::open_file;

const WRITE_BUFFER_BYTES: usize = 256 << 10;

pub enum Transfer {
    From { reader: Box<dyn Read>, size_bytes: Option<u64> },
    To(Destination),
}

/// Created only once the statement has been accepted, so that a mistake in it empties no file.
pub struct Destination {
    path: PathBuf,
    file: Option<BufWriter<File>>,
}

impl Destination {
    pub fn create(&mut self) -> Result<()> {
        let file = File::create(&self.path).map_err(|cause| self.error(&cause))?;
        self.file = Some(BufWriter::with_capacity(WRITE_BUFFER_BYTES, file));
        Ok(())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.iter_mut().try_for_each(|file| file.write_all(bytes)).map_err(|cause| self.error(&cause))
    }

    pub fn finish(&mut self) -> Result<()> {
        self.file.iter_mut().try_for_each(Write::flush).map_err(|cause| self.error(&cause))
    }

    fn error(&self, cause: &io::Error) -> Error {
        Error::io(format_args!("could not write to \"{}\"", self.path.display()), cause)
    }
}

/// The statement to run, and its file unless that is the script or the screen.
pub fn parse(arguments: &str) -> Result<(String, Option<Transfer>)> {
    let (subject, is_from, file, options) =
        split(arguments).ok_or_else(|| invalid(&format!(r"\copy {arguments}")))?;
    let transfer = match (file.to_ascii_lowercase().as_str(), is_from) {
        ("program", _) => return Err(Error::unsupported(r"\copy with PROGRAM")),
        ("stdin" | "stdout", _) | ("pstdout", false) => None,
        ("pstdin", true) => Some(Transfer::From { reader: Box::new(io::stdin()), size_bytes: None }),
        (_, true) => {
            let file = open_file(&path(file))?;
            let size_bytes = file.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
            Some(Transfer::From { reader: Box::new(file), size_bytes })
        }
        (_, false) => Some(Transfer::To(Destination { path: path(file), file: None })),
    };
    let direction = if is_from { "FROM STDIN" } else { "TO STDOUT" };
    Ok((format!("COPY {subject} {direction} {options}"), transfer))
}

/// The table or query, whether it is FROM, the file and the options.
fn split(arguments: &str) -> Option<(&str, bool, &str, &str)> {
    let mut rest = arguments;
    loop {
        let subject = arguments[..arguments.len() - rest.len()].trim();
        let word = next_word(&mut rest)?.to_ascii_lowercase();
        if word == "from" || word == "to" {
            return Some((subject, word == "from", next_word(&mut rest)?, rest.trim()));
        }
    }
}

/// A word ends at a space or a parenthesis, and takes in all that is quoted or in parentheses.
fn next_word<'a>(text: &mut &'a str) -> Option<&'a str> {
    let rest = text.trim_start();
    let (mut quote, mut depth) = (None, 0);
    let end = rest.char_indices().find_map(|(at, character)| {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some(_), _) => {}
            (None, '\'' | '"') => quote = Some(character),
            (None, ' ' | '\t' | '(') if depth == 0 && at > 0 => return Some(at),
            (None, '(') => depth += 1,
            (None, ')') if depth == 1 => return Some(at + 1),
            (None, ')') => depth -= 1,
            _ => {}
        }
        None
    });
    let word;
    (word, *text) = rest.split_at(end.unwrap_or(rest.len()));
    (!word.is_empty()).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_in_quotes_and_parentheses_are_not_the_direction() {
        assert_eq!(split(r#""to"(a)FROM 'it''s (1).csv'(FORMAT csv)"#), {
            Some((r#""to"(a)"#, true, "'it''s (1).csv'", "(FORMAT csv)"))
        });
        assert_eq!(split("(select ')' from t) to out.csv csv"), {
            Some(("(select ')' from t)", false, "out.csv", "csv"))
        });
        assert_eq!(split("t from"), None);
    }
}

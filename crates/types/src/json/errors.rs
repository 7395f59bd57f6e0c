//! The parser's errors. Each quotes the text up to the parser's position, as PostgreSQL's do.

use stampede_base::Error;
use stampede_base::sqlstate::{INVALID_TEXT_REPRESENTATION, UNTRANSLATABLE_CHARACTER};

use super::parse::Parser;

const QUOTED_BYTES: usize = 50;

#[derive(Clone, Copy)]
pub(super) enum Expected {
    Value,
    End,
    NextElement,
    FirstKey,
    Key,
    Colon,
    NextEntry,
}

/// Such bytes run on into one token, so that an error shows a whole word.
#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

fn continues_char(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

impl<const WRITES: bool> Parser<'_, WRITES> {
    /// The next token doesn't belong here. If it is malformed too, that is the error.
    #[cold]
    pub(super) fn unexpected(&self, expected: Expected) -> Error {
        let mut after = *self;
        match self.peek() {
            None => return self.malformed("The input string ended unexpectedly."),
            Some(b'{' | b'}' | b'[' | b']' | b',' | b':') => after.position += 1,
            Some(_) if let Err(error) = after.value(0, &mut Vec::new()) => return error,
            Some(_) => {}
        }
        let expected = match expected {
            Expected::Value => "JSON value",
            Expected::End => "end of input",
            Expected::NextElement => r#""," or "]""#,
            Expected::FirstKey => r#"string or "}""#,
            Expected::Key => "string",
            Expected::Colon => r#"":""#,
            Expected::NextEntry => r#""," or "}""#,
        };
        after.malformed(format!("Expected {expected}, but found \"{}\".", after.text_from(self.position)))
    }

    #[cold]
    pub(super) fn invalid_token(&self, start: usize) -> Error {
        self.malformed(format!("Token \"{}\" is invalid.", self.text_from(start)))
    }

    #[cold]
    pub(super) fn invalid_escape(&mut self) -> Error {
        let start = self.position - 2;
        self.skip_while(continues_char);
        self.malformed(format!("Escape sequence \"{}\" is invalid.", self.text_from(start)))
    }

    #[cold]
    pub(super) fn zero_escape(&self) -> Error {
        let error = Error::new(UNTRANSLATABLE_CHARACTER, "unsupported Unicode escape sequence");
        error.detail(r"\u0000 cannot be converted to text.").context(self.place())
    }

    #[cold]
    pub(super) fn malformed(&self, detail: impl Into<String>) -> Error {
        let error = Error::new(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type json");
        error.detail(detail).context(self.place())
    }

    fn text_from(&self, start: usize) -> String {
        String::from_utf8_lossy(self.text.get(start..self.position).unwrap_or_default()).into_owned()
    }

    fn place(&self) -> String {
        let before = self.text.get(..self.position).unwrap_or(self.text);
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let earliest = (before.len() + 1).saturating_sub(QUOTED_BYTES).max(line_start);
        let start = (earliest..before.len()).find(|&at| !continues_char(before[at])).unwrap_or(earliest);
        let (start, prefix) = if start - line_start <= 3 { (line_start, "") } else { (start, "...") };
        let suffix = if matches!(self.peek(), None | Some(b'\n' | b'\r')) { "" } else { "..." };
        format!("JSON data, line {line}: {prefix}{}{suffix}", self.text_from(start))
    }
}

//! Where strings and quoted names end.

use memchr::{memchr, memchr2, memmem};

use super::{Fault, Kind, Lexer, continues_word, is_space, line_length};

/// Strings with only blanks and a line break between them are one string. Given the text after a closing
/// quote, this is the length of the gap, with the next opening quote.
pub(super) fn continuation_length(text: &[u8]) -> Option<usize> {
    let (mut length, mut has_line_break) = (0, false);
    loop {
        match &text[length..] {
            [b'\'', ..] if has_line_break => return Some(length + 1),
            comment @ [b'-', b'-', ..] => length += line_length(comment),
            [byte, ..] if is_space(*byte) => {
                has_line_break |= matches!(byte, b'\n' | b'\r');
                length += 1;
            }
            _ => return None,
        }
    }
}

impl Lexer<'_> {
    pub(super) fn string(&mut self, prefix_length: usize, kind: Kind, fault: Fault) -> Kind {
        self.position += prefix_length + 1;
        while let Some(length) = memchr(b'\'', self.rest()) {
            self.position += length + 1;
            if !self.resume_string(kind) {
                return kind;
            }
        }
        self.unterminated(fault)
    }

    pub(super) fn escaped_string(&mut self) -> Kind {
        self.position += 2;
        while let Some(length) = memchr2(b'\'', b'\\', self.rest()) {
            let is_escape = self.peek(length) == b'\\';
            self.position += length + 1;
            if is_escape {
                self.position = self.bytes.len().min(self.position + 1);
            } else if !self.resume_string(Kind::StringLiteral) {
                return Kind::StringLiteral;
            }
        }
        self.unterminated(Fault::OpenString)
    }

    /// After a quote, passes a second quote or a continuation, and tells whether there was one.
    fn resume_string(&mut self, kind: Kind) -> bool {
        let is_doubled = kind == Kind::StringLiteral && self.peek(0) == b'\'';
        let gap = if is_doubled { Some(1) } else { continuation_length(self.rest()) };
        self.position += gap.unwrap_or(0);
        gap.is_some()
    }

    pub(super) fn quoted_name(&mut self, prefix_length: usize) -> Kind {
        self.position += prefix_length + 1;
        let start = self.position;
        while let Some(length) = memchr(b'"', self.rest()) {
            self.position += length + 1;
            if self.peek(0) != b'"' {
                let is_empty = self.position == start + 1;
                return if is_empty { self.invalid(Fault::EmptyQuotedName) } else { Kind::QuotedName };
            }
            self.position += 1;
        }
        self.unterminated(Fault::OpenQuotedName)
    }

    pub(super) fn dollar_string(&mut self) -> Kind {
        let rest = self.rest();
        let tag_length = rest[1..].iter().take_while(|&&byte| byte != b'$' && continues_word(byte)).count();
        if self.peek(tag_length + 1) != b'$' {
            return self.take(1, Kind::Stray);
        }
        let (delimiter, body) = rest.split_at(tag_length + 2);
        match memmem::find(body, delimiter) {
            Some(length) => self.take(length + 2 * delimiter.len(), Kind::StringLiteral),
            None => self.unterminated(Fault::OpenDollarString),
        }
    }
}

//! The JSON parser. One pass checks the text and, if asked, writes its `jsonb` form.

use stampede_base::{Result, stack};

use super::errors::{Expected, is_word_byte};
use super::{ArrayWriter, ObjectWriter, Shape, is_blank, plain_len, write_bool, write_null, write_number};
use crate::numeric::Numeric;
use crate::scalar::fold_digits;

const MAX_DEPTH: usize = 10_000;

/// A number with more digits than this may be too large for a `numeric`.
const SHORT_NUMBER_BYTES: usize = 1000;

/// Appends the `jsonb` form of `text`.
pub fn parse(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    Parser::<true> { text, position: 0 }.document(out)
}

/// Checks the grammar alone, as the type `json` does: an escape need not stand for a character.
pub fn validate(text: &[u8]) -> Result<()> {
    Parser::<false> { text, position: 0 }.document(&mut Vec::new())
}

/// Appends the characters of the string, in quotes, that `text` starts with.
pub(super) fn unescape(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    Parser::<true> { text, position: 0 }.string(out)
}

#[derive(Clone, Copy)]
pub(super) struct Parser<'a, const WRITES: bool> {
    pub(super) text: &'a [u8],
    pub(super) position: usize,
}

impl<'a, const WRITES: bool> Parser<'a, WRITES> {
    fn document(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.value(1, out)?;
        if self.next_token().is_some() { Err(self.unexpected(Expected::End)) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn peek(&self) -> Option<u8> {
        self.text.get(self.position).copied()
    }

    /// Skips blanks, and gives the first byte of what follows them.
    #[inline]
    fn next_token(&mut self) -> Option<u8> {
        self.skip_while(is_blank);
        self.peek()
    }

    #[inline]
    pub(super) fn skip_while(&mut self, accepts: impl Fn(u8) -> bool) -> usize {
        let start = self.position;
        while self.peek().is_some_and(&accepts) {
            self.position += 1;
        }
        self.position - start
    }

    #[inline]
    fn eat(&mut self, accepts: impl Fn(u8) -> bool) -> bool {
        let is_there = self.peek().is_some_and(accepts);
        self.position += usize::from(is_there);
        is_there
    }

    #[inline]
    fn eat_token(&mut self, mark: u8) -> bool {
        self.next_token();
        self.eat(|byte| byte == mark)
    }

    #[inline]
    fn expect(&mut self, mark: u8, expected: Expected) -> Result<()> {
        if self.eat_token(mark) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    #[inline]
    pub(super) fn value(&mut self, depth: usize, out: &mut Vec<u8>) -> Result<()> {
        match self.next_token() {
            Some(b'"') => self.string(out).map(|()| out.extend(WRITES.then_some(Shape::String as u8))),
            Some(b'-' | b'0'..=b'9') => self.number(out),
            Some(b'[') => self.array(depth, out),
            Some(b'{') => self.object(depth, out),
            Some(byte) if !b",:]}".contains(&byte) => self.word(out),
            _ => Err(self.unexpected(Expected::Value)),
        }
    }

    fn enter(&mut self, depth: usize) -> Result<()> {
        self.position += 1;
        match depth {
            MAX_DEPTH.. => Err(stack::too_deep()),
            _ if depth.is_multiple_of(16) => stack::check_depth(),
            _ => Ok(()),
        }
    }

    fn array(&mut self, depth: usize, out: &mut Vec<u8>) -> Result<()> {
        self.enter(depth)?;
        let mut array = ArrayWriter::new(out);
        let mut has_more = self.next_token() != Some(b']');
        while has_more {
            self.value(depth + 1, out)?;
            if WRITES {
                array.end_element(out)?;
            }
            has_more = self.eat_token(b',');
        }
        if WRITES {
            array.finish(out);
        }
        self.expect(b']', Expected::NextElement)
    }

    fn object(&mut self, depth: usize, out: &mut Vec<u8>) -> Result<()> {
        self.enter(depth)?;
        let (mut object, mut expected) = (ObjectWriter::new(out), Expected::FirstKey);
        let mut has_more = self.next_token() != Some(b'}');
        while has_more {
            if self.next_token() != Some(b'"') {
                return Err(self.unexpected(expected));
            }
            self.string(out)?;
            object.end_key(out);
            self.expect(b':', Expected::Colon)?;
            self.value(depth + 1, out)?;
            if WRITES {
                object.end_value(out)?;
            }
            (has_more, expected) = (self.eat_token(b','), Expected::Key);
        }
        if WRITES {
            object.finish(out);
        }
        self.expect(b'}', Expected::NextEntry)
    }

    fn word(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let start = self.position;
        self.position = start + self.skip_while(is_word_byte).max(1);
        match &self.text[start..self.position] {
            b"true" | b"false" | b"null" if !WRITES => {}
            word @ (b"true" | b"false") => write_bool(word == b"true", out),
            b"null" => write_null(out),
            _ => return Err(self.invalid_token(start)),
        }
        Ok(())
    }

    fn number(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let start = self.position;
        let digits = |parser: &mut Self| parser.skip_while(|byte| byte.is_ascii_digit()) > 0;
        self.eat(|byte| byte == b'-');
        let mut is_valid = self.eat(|byte| byte == b'0') || digits(self);
        if self.eat(|byte| byte == b'.') {
            is_valid &= digits(self);
        }
        let has_exponent = self.eat(|byte| matches!(byte, b'e' | b'E'));
        if has_exponent {
            self.eat(|byte| matches!(byte, b'+' | b'-'));
            is_valid &= digits(self);
        }
        if self.skip_while(is_word_byte) > 0 || !is_valid {
            return Err(self.invalid_token(start));
        }
        let text = &self.text[start..self.position];
        if WRITES && (has_exponent || text.starts_with(b"-0") || text.len() > SHORT_NUMBER_BYTES) {
            Numeric::parse(text)?.print(out);
            write_number(&[], out);
        } else if WRITES {
            write_number(text, out);
        }
        Ok(())
    }

    #[inline]
    fn string(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let start = self.position;
        self.position += 1;
        loop {
            let rest = self.text.get(self.position..).unwrap_or_default();
            let plain = &rest[..plain_len(rest)];
            self.position += plain.len();
            if WRITES {
                out.extend_from_slice(plain);
            }
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => self.escape(start, out)?,
                Some(byte) => {
                    return Err(self.malformed(format!("Character with value 0x{byte:02x} must be escaped.")));
                }
                None => return Err(self.invalid_token(start)),
            }
        }
        self.position += 1;
        Ok(())
    }

    fn escape(&mut self, token_start: usize, out: &mut Vec<u8>) -> Result<()> {
        self.position += 1;
        let letter = self.peek().ok_or_else(|| self.invalid_token(token_start))?;
        self.position += 1;
        let character = match letter {
            b'"' | b'\\' | b'/' => letter.into(),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' if WRITES => self.code_point(token_start)?,
            b'u' => return self.code_unit(token_start).map(drop),
            _ => return Err(self.invalid_escape()),
        };
        if WRITES {
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        Ok(())
    }

    fn code_point(&mut self, token_start: usize) -> Result<char> {
        const LONE: &str = "Unicode low surrogate must follow a high surrogate.";
        let (first, mut second) = (self.code_unit(token_start)?, None);
        let is_high = |unit: u16| (0xD800..0xDC00).contains(&unit);
        if is_high(first) && self.text[self.position..].starts_with(br"\u") {
            self.position += 2;
            second = Some(self.code_unit(token_start)?);
        }
        match char::decode_utf16([first].into_iter().chain(second)).next() {
            Some(Ok('\0')) => Err(self.zero_escape()),
            Some(Ok(character)) => Ok(character),
            _ if second.is_some_and(is_high) => {
                Err(self.malformed("Unicode high surrogate must not follow a high surrogate."))
            }
            _ => Err(self.malformed(LONE)),
        }
    }

    fn code_unit(&mut self, token_start: usize) -> Result<u16> {
        for _ in 0..4 {
            let digit = self.peek().ok_or_else(|| self.invalid_token(token_start))?;
            self.position += 1;
            if !digit.is_ascii_hexdigit() {
                return Err(self.malformed("\"\\u\" must be followed by four hexadecimal digits."));
            }
        }
        Ok(fold_digits(&self.text[self.position - 4..self.position], 16).unwrap_or(0) as u16)
    }
}

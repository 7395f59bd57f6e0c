//! Cuts a date or an interval into tokens, by their looks alone.

use smallvec::SmallVec;

use super::{Parsed, Problem, keywords};
use crate::scalar::is_space;

const MAX_TOKENS: usize = 25;
const MAX_TOKEN_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// `12` or `12.5`
    Number,
    /// `12:30`
    Clock,
    /// Parts joined by punctuation: `2001-02-03`, `feb-03` or `europe/paris`.
    Joined,
    Word,
    /// A sign and then digits: `-08:00` or `+1-2`.
    Signed,
    /// A sign and then letters: `-infinity`.
    SignedWord,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub shape: Shape,
    pub is_negative: bool,
    /// In lower case, without its sign.
    pub text: &'a str,
}

pub(super) fn with_tokens<T>(text: &[u8], read: impl FnOnce(&[Token]) -> Parsed<T>) -> Parsed<T> {
    let lowered: SmallVec<[u8; 64]> = text.iter().map(u8::to_ascii_lowercase).collect();
    let text = str::from_utf8(&lowered).map_err(|_| Problem::Syntax)?;
    let mut scanner = Scanner { text, position: 0 };
    let mut tokens = SmallVec::<[Token; 8]>::new();
    let mut total_bytes = 0;
    while let Some(token) = scanner.token()? {
        total_bytes += token.text.len() + 1;
        if tokens.len() == MAX_TOKENS || total_bytes > MAX_TOKEN_BYTES {
            return Err(Problem::Syntax);
        }
        tokens.push(token);
    }
    read(&tokens)
}

struct Scanner<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Scanner<'a> {
    fn token(&mut self) -> Parsed<Option<Token<'a>>> {
        self.skip(|byte| is_space(byte) || (byte.is_ascii_punctuation() && !b"+-.".contains(&byte)));
        let Some(first) = self.peek() else { return Ok(None) };
        let has_sign = matches!(first, b'+' | b'-');
        if has_sign {
            self.position += 1;
            self.skip(is_space);
        }
        let start = self.position;
        let shape = match (has_sign, self.peek()) {
            (true, Some(b'0'..=b'9')) => {
                self.finish(Shape::Signed, |byte| byte.is_ascii_digit() || b":.-".contains(&byte))
            }
            (true, Some(b'a'..=b'z')) => self.finish(Shape::SignedWord, |byte| byte.is_ascii_lowercase()),
            (false, Some(b'0'..=b'9')) => self.digits_first(),
            (false, Some(b'a'..=b'z')) => self.letters_first(),
            (false, Some(b'.')) => {
                self.position += 1;
                self.finish(Shape::Number, |byte| byte.is_ascii_digit())
            }
            _ => return Err(Problem::Syntax),
        };
        Ok(Some(Token { shape, is_negative: first == b'-', text: &self.text[start..self.position] }))
    }

    fn digits_first(&mut self) -> Shape {
        self.skip(|byte| byte.is_ascii_digit());
        let joint = match self.peek() {
            Some(b':') => {
                return self.finish(Shape::Clock, |byte| byte.is_ascii_digit() || b":.".contains(&byte));
            }
            Some(joint @ (b'-' | b'/' | b'.')) => joint,
            _ => return Shape::Number,
        };
        self.position += 1;
        if !self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            return self.finish(Shape::Joined, |byte| byte.is_ascii_alphanumeric() || byte == joint);
        }
        self.skip(|byte| byte.is_ascii_digit());
        if joint == b'.' && self.peek() != Some(joint) {
            return Shape::Number;
        }
        self.finish(Shape::Joined, |byte| byte.is_ascii_digit() || byte == joint)
    }

    fn letters_first(&mut self) -> Shape {
        let start = self.position;
        self.skip(|byte| byte.is_ascii_lowercase());
        match self.peek() {
            Some(b'-' | b'/' | b'.') => {}
            Some(b'+' | b'0'..=b'9') if keywords::keyword(&self.text[start..self.position]).is_none() => {}
            _ => return Shape::Word,
        }
        self.finish(Shape::Joined, |byte| byte.is_ascii_alphanumeric() || b"+-/_.:".contains(&byte))
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    fn skip(&mut self, is_wanted: impl Fn(u8) -> bool) {
        while self.peek().is_some_and(&is_wanted) {
            self.position += 1;
        }
    }

    fn finish(&mut self, shape: Shape, is_part: impl Fn(u8) -> bool) -> Shape {
        self.skip(is_part);
        shape
    }
}

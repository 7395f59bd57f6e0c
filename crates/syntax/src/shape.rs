//! A statement's text with its numbers and plain strings taken out: the key of the plan cache.
//!
//! Where the tree has a literal node at a listed literal's offset, the node has that literal's value, and
//! texts with the same key have the same tree but for such values. A listed literal with no node at its offset,
//! as in `varchar(10)` or `-(5)`, may mean anything: two statements are alike only if they agree on it.
//! So a literal that the parser makes up must never have the offset of a written one.
//!
//! The scan looks only at the few bytes that can start a literal or hide one, and leaves those to the lexer.

use std::ops::Range;

use crate::lexer::number::integer_value;
use crate::lexer::{
    Kind, Lexer, MAX_TEXT_BYTES, Token, WordClass, continues_word, decode, is_nonstandard_operator_byte,
    is_operator_byte,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShapeLiteral<'a> {
    pub offset: u32,
    pub value: LiteralValue<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LiteralValue<'a> {
    Int4(i32),
    Int8(i64),
    Numeric(&'a str),
    String(&'a str),
}

/// Keeps its buffers from one statement to the next, so that scanning allocates nothing.
#[derive(Debug, Default)]
pub struct Shape {
    key: Vec<u8>,
    literals: Vec<(u32, StoredValue)>,
    texts: String,
    /// How much of the statement the key covers.
    copied_bytes: usize,
}

/// Ranges are in `Shape::texts`.
#[derive(Debug)]
enum StoredValue {
    Int4(i32),
    Int8(i64),
    Numeric(Range<usize>),
    String(Range<usize>),
}

impl StoredValue {
    /// Its place-holder in the key: a byte that UTF-8 never uses.
    fn marker(&self) -> u8 {
        match self {
            Self::Int4(_) => 0xFC,
            Self::Int8(_) => 0xFD,
            Self::Numeric(_) => 0xFE,
            Self::String(_) => 0xFF,
        }
    }
}

static NEEDS_A_LOOK: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'0'..=b'9' | b'.' | b'\'' | b'"' | b'$' | b'-' | b'/' | b';');
        byte += 1;
    }
    table
};

impl Shape {
    /// Takes the shape of `sql`. Returns false, leaving nothing of use, unless it is exactly one statement.
    pub fn scan(&mut self, sql: &str) -> bool {
        self.key.clear();
        self.literals.clear();
        self.texts.clear();
        let bytes = sql.as_bytes();
        let mut position = skip_separators(sql, 0);
        if position == bytes.len() || bytes.len() > MAX_TEXT_BYTES {
            return false;
        }
        self.copied_bytes = position;
        loop {
            position += uneventful_length(&bytes[position..]);
            if matches!(bytes.get(position), None | Some(b';')) {
                self.key.extend_from_slice(&bytes[self.copied_bytes..position]);
                return skip_separators(sql, position) == bytes.len();
            }
            match self.look_at(sql, position) {
                Some(next) => position = next,
                None => return false,
            }
        }
    }

    pub fn key(&self) -> &[u8] {
        &self.key
    }

    /// In the order of the text.
    #[inline]
    pub fn literals(&self) -> impl ExactSizeIterator<Item = ShapeLiteral<'_>> {
        self.literals.iter().map(|(offset, stored)| {
            let value = match stored {
                StoredValue::Int4(value) => LiteralValue::Int4(*value),
                StoredValue::Int8(value) => LiteralValue::Int8(*value),
                StoredValue::Numeric(range) => LiteralValue::Numeric(&self.texts[range.clone()]),
                StoredValue::String(range) => LiteralValue::String(&self.texts[range.clone()]),
            };
            ShapeLiteral { offset: *offset, value }
        })
    }

    /// Deals with whatever starts at `position`, and gives its end. Gives nothing if it is malformed.
    fn look_at(&mut self, sql: &str, position: usize) -> Option<usize> {
        let (before, rest) = sql.as_bytes().split_at(position);
        let start = match rest {
            [b'0'..=b'9' | b'$', ..] if before.last().is_some_and(|&byte| continues_word(byte)) => {
                return Some(position + 1);
            }
            [b'-', b'-', ..] | [b'/', b'*', ..] => {
                return Some(Lexer::new(sql, position).skip_to_token()).filter(|&end| end > position);
            }
            [b'.', b'0'..=b'9', ..] => position,
            [b'.' | b'-' | b'/', ..] => return Some(position + 1),
            [b'\'', ..] if last_word(before).eq_ignore_ascii_case(b"e") => position - 1,
            _ => position,
        };
        let token = Lexer::new(sql, start).next_token();
        let end = token.end as usize;
        match token.kind {
            Kind::Invalid => return None,
            Kind::IntegerLiteral | Kind::DecimalLiteral => self.take_number(sql, token),
            Kind::StringLiteral if sql.as_bytes()[start] == b'\'' => {
                let text_start = self.texts.len();
                decode::append_plain_string(&sql[start..end], &mut self.texts);
                self.take(sql, start..end, StoredValue::String(text_start..self.texts.len()));
            }
            _ => {}
        }
        Some(end)
    }

    fn take_number(&mut self, sql: &str, token: Token) {
        let span = token.start as usize - usize::from(has_own_minus(sql, token))..token.end as usize;
        let text = &sql[span.clone()];
        let value = match integer_value(text) {
            Some(value) => i32::try_from(value).map_or(StoredValue::Int8(value), StoredValue::Int4),
            None => {
                self.texts.push_str(text);
                StoredValue::Numeric(self.texts.len() - text.len()..self.texts.len())
            }
        };
        self.take(sql, span, value);
    }

    fn take(&mut self, sql: &str, span: Range<usize>, value: StoredValue) {
        self.key.extend_from_slice(&sql.as_bytes()[self.copied_bytes..span.start]);
        self.key.push(value.marker());
        self.copied_bytes = span.end;
        self.literals.push((span.start as u32, value));
    }
}

/// The length of the text before the first byte that needs a look.
fn uneventful_length(text: &[u8]) -> usize {
    let needs_a_look = |byte: &u8| NEEDS_A_LOOK[usize::from(*byte)];
    let chunks = text.as_chunks::<8>().0.iter();
    let quiet = 8 * chunks
        .take_while(|chunk| !chunk.iter().fold(false, |any, byte| any | needs_a_look(byte)))
        .count();
    text[quiet..].iter().position(needs_a_look).map_or(text.len(), |length| quiet + length)
}

/// Passes spaces, comments and semicolons.
fn skip_separators(sql: &str, mut position: usize) -> usize {
    loop {
        match sql.as_bytes().get(position) {
            Some(b';') => position += 1,
            None | Some(b'A'..) => return position,
            Some(_) => match Lexer::new(sql, position).skip_to_token() {
                next if next > position => position = next,
                _ => return position,
            },
        }
    }
}

fn last_word(text: &[u8]) -> &[u8] {
    text.rsplit(|&byte| !continues_word(byte)).next().unwrap_or_default()
}

/// Whether a minus sign touches the number and the parser will fold it in. Mistaking a subtraction for a sign,
/// or the reverse, only leaves a literal with no node. But `-1::text` and `a @-1` must keep their signs in the
/// key, or they would pass for `1::text` and `a @1`.
fn has_own_minus(sql: &str, number: Token) -> bool {
    let Some((b'-', before)) = sql.as_bytes()[..number.start as usize].split_last() else { return false };
    let mut operator = before.iter().rev().copied().take_while(|&byte| is_operator_byte(byte));
    let after = Lexer::new(sql, number.end as usize).skip_to_token();
    if operator.any(is_nonstandard_operator_byte) || sql.as_bytes()[after..].starts_with(b"::") {
        return false;
    }
    let before = before.trim_ascii_end();
    match last_word(before) {
        [] => !matches!(before.last(), Some(b')' | b']' | b'\'' | b'"' | b'.')),
        word => match Kind::of_word(word) {
            Kind::BETWEEN => true,
            Kind::END | Kind::CURRENT_DATE => false,
            kind => kind.word_class() == Some(WordClass::Reserved),
        },
    }
}

//! Reads `json`. Its text has been checked, so a member is found by counting quotes and brackets alone.

use std::borrow::Cow;

use stampede_base::Result;

use super::parse::unescape;
use super::{Document, Shape, is_blank, plain_len};

/// One value, with no blanks around it.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(&'a [u8]);

impl<'a> Json<'a> {
    /// The elements of an array, or the keys and values of an object in turn.
    fn members(self, shape: Shape) -> impl Iterator<Item = Self> {
        let mut rest = match self.0 {
            [_, inner @ .., _] if self.shape() == shape => inner,
            _ => &[],
        };
        std::iter::from_fn(move || {
            let start = rest.iter().position(|&byte| !is_blank(byte) && !matches!(byte, b',' | b':'))?;
            let member;
            (member, rest) = rest[start..].split_at(value_len(&rest[start..]));
            Some(Self(member))
        })
    }

    /// An object's keys, still as JSON strings, and their values.
    pub fn pairs(self) -> impl Iterator<Item = (Self, Self)> {
        let mut members = self.members(Shape::Object);
        std::iter::from_fn(move || members.next().zip(members.next()))
    }

    /// The characters of a string.
    pub fn unescaped(self) -> Result<Cow<'a, [u8]>> {
        match self.0 {
            [_, inner @ .., _] if plain_len(inner) == inner.len() => Ok(inner.into()),
            _ => {
                let mut text = Vec::new();
                unescape(self.0, &mut text).map(|()| text.into())
            }
        }
    }
}

/// Of the value that `text` starts with: at least 1, and at most all of it.
fn value_len(text: &[u8]) -> usize {
    let (mut position, mut depth) = (0, 0_usize);
    while let Some(byte) = text.get(position) {
        position += 1;
        match byte {
            b'"' => position += string_rest_len(&text[position..]),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ if depth > 0 => continue,
            _ => position += text[position..].iter().take_while(|&&b| b != b',' && !is_blank(b)).count(),
        }
        if depth == 0 {
            break;
        }
    }
    position
}

/// Up to and with the closing quote.
#[inline]
fn string_rest_len(text: &[u8]) -> usize {
    let mut position = 0;
    while let Some(rest) = text.get(position..) {
        position += plain_len(rest);
        if text.get(position) == Some(&b'"') {
            return position + 1;
        }
        position += 2;
    }
    text.len()
}

impl<'a> Document<'a> for Json<'a> {
    const IS_TEXT: bool = true;

    fn read(value: &'a [u8]) -> Self {
        Self(value.trim_ascii())
    }

    fn bytes(self) -> &'a [u8] {
        self.0
    }

    fn shape(self) -> Shape {
        match self.0.first() {
            Some(b'{') => Shape::Object,
            Some(b'[') => Shape::Array,
            Some(b'"') => Shape::String,
            Some(b't' | b'f') => Shape::Boolean,
            Some(b'n') | None => Shape::Null,
            Some(_) => Shape::Number,
        }
    }

    fn elements(self) -> impl Iterator<Item = Self> {
        self.members(Shape::Array)
    }

    fn entries(self) -> impl Iterator<Item = Result<(Cow<'a, [u8]>, Self)>> {
        self.pairs().map(|(key, value)| Ok((key.unescaped()?, value)))
    }

    fn field(self, key: &[u8]) -> Result<Option<Self>> {
        self.entries().try_fold(None, |found, entry| {
            entry.map(|(name, value)| if *name == *key { Some(value) } else { found })
        })
    }

    fn element(self, position: i32) -> Option<Self> {
        let base = if position < 0 { self.elements().count() } else { 0 };
        self.elements().nth(base.checked_add_signed(position as isize)?)
    }

    fn print(self, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(self.0);
        Ok(())
    }

    fn print_unquoted(self, out: &mut Vec<u8>) -> Result<()> {
        if self.shape() == Shape::String { unescape(self.0, out) } else { self.print(out) }
    }
}

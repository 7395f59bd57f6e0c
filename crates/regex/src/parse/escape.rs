//! What follows a backslash.

use std::ops::RangeInclusive;

use stampede_base::{Error, Result};

use super::{Anchor, Parser};
use crate::class::Class;
use crate::malformed;

const MAX_CODE: u32 = 0x7fff_fffe;

pub enum Escape {
    Code(u32),
    /// A class, or with `false` all that is outside it.
    Class(Class, bool),
    Anchor(Anchor),
    Reference(usize),
}

impl Parser<'_> {
    pub(super) fn escape(&mut self) -> Result<Escape> {
        if self.rest.starts_with(|next: char| next.is_ascii_digit()) {
            return self.numbered_escape();
        }
        let letter = self.next().ok_or_else(invalid_escape)?;
        Ok(match letter {
            'd' | 'D' => Escape::Class(Class::Digit, letter == 'd'),
            's' | 'S' => Escape::Class(Class::Space, letter == 's'),
            'w' | 'W' => Escape::Class(Class::Word, letter == 'w'),
            'A' => Escape::Anchor(Anchor::Start),
            'Z' => Escape::Anchor(Anchor::End),
            'm' => Escape::Anchor(Anchor::WordStart),
            'M' => Escape::Anchor(Anchor::WordEnd),
            'y' => Escape::Anchor(Anchor::WordEdge),
            'Y' => Escape::Anchor(Anchor::NoWordEdge),
            'c' => Escape::Code(u32::from(self.next().ok_or_else(invalid_escape)?) & 0x1f),
            'x' => Escape::Code(self.code(16, 1..=255)?),
            'u' => Escape::Code(self.code(16, 4..=4)?),
            'U' => Escape::Code(self.code(16, 8..=8)?),
            _ if !letter.is_ascii_alphanumeric() => Escape::Code(letter.into()),
            _ => {
                let position = "abBefnrtv".find(letter).ok_or_else(invalid_escape)?;
                Escape::Code(b"\x07\x08\\\x1b\x0c\n\r\t\x0b"[position].into())
            }
        })
    }

    /// A back reference if it is one digit or the number of a group, and else a byte in octal.
    fn numbered_escape(&mut self) -> Result<Escape> {
        let (digits, after) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        let is_group = |&number: &usize| digits.len() == 1 || number <= self.tree.groups.len();
        if let Some(number) = digits.parse().ok().filter(is_group).filter(|_| !digits.starts_with('0')) {
            self.rest = after;
            return Ok(Escape::Reference(number));
        }
        self.code(8, 1..=if digits < "4" { 3 } else { 2 }).map(Escape::Code)
    }

    fn code(&mut self, radix: u32, lengths: RangeInclusive<usize>) -> Result<u32> {
        let length = self.rest.chars().take(*lengths.end()).take_while(|digit| digit.is_digit(radix)).count();
        let code = u32::from_str_radix(&self.rest[..length], radix).ok();
        self.rest = &self.rest[length..];
        code.filter(|&code| code <= MAX_CODE && lengths.contains(&length)).ok_or_else(invalid_escape)
    }
}

pub(super) fn invalid_escape() -> Error {
    malformed("invalid escape \\ sequence")
}

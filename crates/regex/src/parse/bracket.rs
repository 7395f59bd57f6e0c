//! What stands between square brackets.

use stampede_base::{Error, Result};

use super::Parser;
use super::escape::{Escape, invalid_escape};
use crate::class::{Class, Set};
use crate::malformed;

enum Member {
    Code(u32),
    /// `[=x=]`, which cannot bound a range.
    Equivalents(u32),
    Class(Class, bool),
}

impl<'a> Parser<'a> {
    /// Reads past the closing bracket, which is an ordinary member if it comes first. So is a dash, first or last.
    pub(super) fn bracket(&mut self) -> Result<Set> {
        let (is_negated, mut set) = (self.take("^"), Set::default());
        loop {
            match self.member()? {
                Member::Code(first) if self.take_dash() => match self.member()? {
                    Member::Code(last) if first <= last => set.ranges.push(first..=last),
                    _ => return Err(invalid_range()),
                },
                Member::Code(code) | Member::Equivalents(code) => set.ranges.push(code..=code),
                Member::Class(class, is_in) => set.classes.push((class, is_in)),
            }
            if self.take("]") {
                return Ok(if is_negated { self.all_but(set) } else { set });
            } else if self.take_dash() {
                return Err(invalid_range());
            }
        }
    }

    /// Takes the dash of a range.
    fn take_dash(&mut self) -> bool {
        !self.rest.starts_with("-]") && self.take("-")
    }

    fn member(&mut self) -> Result<Member> {
        Ok(match self.next().ok_or_else(unbalanced)? {
            '[' if self.take(":") => {
                let class = Class::named(self.name_before(":]")?);
                Member::Class(class.ok_or_else(|| malformed("invalid character class"))?, true)
            }
            '[' if self.take(".") => Member::Code(self.collating_element(".]")?),
            '[' if self.take("=") => Member::Equivalents(self.collating_element("=]")?),
            '\\' => match self.escape()? {
                Escape::Code(code) => Member::Code(code),
                Escape::Class(class, is_in) => Member::Class(class, is_in),
                Escape::Anchor(_) | Escape::Reference(_) => return Err(invalid_escape()),
            },
            character => Member::Code(character.into()),
        })
    }

    fn collating_element(&mut self, closing: &str) -> Result<u32> {
        let mut characters = self.name_before(closing)?.chars();
        match (characters.next(), characters.next()) {
            (Some(only), None) => Ok(only.into()),
            (None, _) => Err(malformed("invalid collating element")),
            _ => Err(Error::unsupported("a named collating element in a regular expression")),
        }
    }

    fn name_before(&mut self, closing: &str) -> Result<&'a str> {
        let name;
        (name, self.rest) = self.rest.split_once(closing).ok_or_else(unbalanced)?;
        Ok(name)
    }
}

fn unbalanced() -> Error {
    malformed("brackets [] not balanced")
}

fn invalid_range() -> Error {
    malformed("invalid character range")
}

//! Compiles patterns, and keeps each thread's latest, since a pattern is nearly always the same for every
//! row.

use std::cell::RefCell;
use std::rc::Rc;

use fancy_regex::{CompileError, ParseError, Regex, RegexBuilder};
use stampede_base::sqlstate::INVALID_REGULAR_EXPRESSION;
use stampede_base::{Error, Result};

use super::dialect;
use crate::Call;
use crate::text::case::Alphabet;
use crate::text::invalid;

const CACHED_PATTERNS: usize = 32;

thread_local! {
    /// Oldest first.
    static CACHE: RefCell<Vec<(String, Options, Rc<Regex>)>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Options {
    pub(super) alphabet: Alphabet,
    pub(super) ignores_case: bool,
    pub(super) is_literal: bool,
    pub(super) ignores_spaces: bool,
    /// `.` and `[^x]` do not match a newline.
    pub(super) stops_at_newline: bool,
    /// `^` and `$` match at newlines.
    pub(super) anchors_at_newline: bool,
    pub(super) is_global: bool,
    /// It matters how far a match reaches, and not only that there is one.
    pub(super) needs_extent: bool,
}

impl Options {
    pub(super) fn parse(call: &Call, flags: Option<&str>) -> Result<Self> {
        let plain = Self {
            alphabet: Alphabet::of(call.collation),
            ignores_case: false,
            is_literal: false,
            ignores_spaces: false,
            stops_at_newline: false,
            anchors_at_newline: false,
            is_global: false,
            needs_extent: true,
        };
        plain.with(flags.unwrap_or_default())
    }

    pub(super) fn with(mut self, flags: &str) -> Result<Self> {
        for flag in flags.chars() {
            match flag {
                'g' => self.is_global = true,
                'i' | 'c' => self.ignores_case = flag == 'i',
                'x' | 't' => self.ignores_spaces = flag == 'x',
                'q' => self.is_literal = true,
                'm' | 'n' | 'p' | 's' | 'w' => {
                    self.stops_at_newline = "mnp".contains(flag);
                    self.anchors_at_newline = "mnw".contains(flag);
                }
                'b' | 'e' => {
                    return Err(Error::unsupported(format_args!("regular expression option \"{flag}\"")));
                }
                _ => return Err(invalid(format!("invalid regular expression option: \"{flag}\""))),
            }
        }
        Ok(self)
    }

    pub(super) fn not_global(self, function: &str) -> Result<Self> {
        if self.is_global {
            return Err(invalid(format!("{function}() does not support the \"global\" option")));
        }
        Ok(self)
    }
}

pub(super) fn compile(pattern: &str, options: Options) -> Result<Rc<Regex>> {
    CACHE.with_borrow_mut(|cache| {
        if let Some((.., regex)) = cache.iter().rfind(|entry| entry.1 == options && entry.0 == pattern) {
            return Ok(regex.clone());
        }
        let regex = Rc::new(build(pattern, options)?);
        if cache.len() == CACHED_PATTERNS {
            cache.remove(0);
        }
        cache.push((pattern.into(), options, regex.clone()));
        Ok(regex)
    })
}

fn build(pattern: &str, options: Options) -> Result<Regex> {
    let translated = dialect::translate(pattern, options)?;
    RegexBuilder::new(&translated.pattern)
        .case_insensitive(translated.options.ignores_case)
        .dot_matches_new_line(!translated.options.stops_at_newline)
        .multi_line(translated.options.anchors_at_newline)
        .leftmost_longest(options.needs_extent && !translated.has_lazy_quantifier)
        .build()
        .map_err(failure)
}

pub(super) fn failure(error: fancy_regex::Error) -> Error {
    use fancy_regex::Error::{CompileError as Compile, ParseError as Parse};
    malformed(match error {
        Parse(_, ParseError::UnclosedOpenParen | ParseError::GeneralParseError(_)) => {
            "parentheses () not balanced"
        }
        Parse(_, ParseError::TargetNotRepeatable | ParseError::InvalidRepeat) => "quantifier operand invalid",
        Parse(_, ParseError::InvalidBackref) => "invalid backreference number",
        Parse(_, ParseError::RecursionExceeded) => TOO_COMPLEX,
        Parse(..) => "invalid escape \\ sequence",
        Compile(error) if matches!(*error, CompileError::InvalidBackref(_)) => "invalid backreference number",
        _ => TOO_COMPLEX,
    })
}

const TOO_COMPLEX: &str = "regular expression is too complex";

pub(super) fn malformed(reason: &str) -> Error {
    Error::new(INVALID_REGULAR_EXPRESSION, format!("invalid regular expression: {reason}"))
}

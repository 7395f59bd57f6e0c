//! Compiles patterns, and keeps each thread's latest, since a pattern is nearly always the same for every
//! row.

use std::cell::RefCell;
use std::rc::Rc;

use stampede_base::Result;
use stampede_regex::{self as regex, Regex};

use crate::Call;
use crate::text::invalid;

const CACHED_PATTERNS: usize = 32;

thread_local! {
    /// Oldest first.
    static CACHE: RefCell<Vec<(String, regex::Options, Rc<Regex>)>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy)]
pub(super) struct Options {
    pub(super) of_pattern: regex::Options,
    pub(super) is_global: bool,
    /// Where each group lies matters, and not only where the match does.
    pub(super) needs_groups: bool,
}

impl Options {
    pub(super) fn parse(call: &Call, flags: Option<&str>) -> Result<Self> {
        let mut of_pattern =
            regex::Options { is_ascii_only: call.collation.is_ascii_only(), ..Default::default() };
        let flags = flags.unwrap_or_default();
        for flag in flags.chars().filter(|&flag| flag != 'g') {
            if !of_pattern.set(flag)? {
                return Err(invalid(format!("invalid regular expression option: \"{flag}\"")));
            }
        }
        Ok(Self { of_pattern, is_global: flags.contains('g'), needs_groups: true })
    }

    /// For a function that always visits every match, and so refuses the flag that asks for that.
    pub(super) fn for_all_matches(call: &Call, flags: Option<&str>, function: &str) -> Result<Self> {
        Ok(Self { is_global: true, needs_groups: false, ..Self::parse(call, flags)?.not_global(function)? })
    }

    pub(super) fn not_global(self, function: &str) -> Result<Self> {
        if self.is_global {
            return Err(invalid(format!("{function}() does not support the \"global\" option")));
        }
        Ok(self)
    }
}

pub(super) fn compile(pattern: &str, Options { of_pattern: options, .. }: Options) -> Result<Rc<Regex>> {
    CACHE.with_borrow_mut(|cache| {
        if let Some((.., regex)) = cache.iter().rfind(|entry| entry.1 == options && entry.0 == pattern) {
            return Ok(regex.clone());
        }
        let regex = Rc::new(Regex::new(pattern, options)?);
        if cache.len() == CACHED_PATTERNS {
            cache.remove(0);
        }
        cache.push((pattern.into(), options, regex.clone()));
        Ok(regex)
    })
}

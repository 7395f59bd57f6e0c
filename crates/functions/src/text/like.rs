//! LIKE and ILIKE.
//!
//! A pattern is cut at each `%`. The first segment must start the text and the last must end it. Those
//! between are each taken at their earliest place, which leaves the most room for the rest, so nothing is
//! ever retried.

use memchr::memmem::Finder;
use stampede_base::backend::check_interrupts;
use stampede_base::sqlstate::INVALID_ESCAPE_SEQUENCE;
use stampede_base::{Error, Result};
use stampede_types::Type;
use stampede_vector::{Values, Vector};

use super::case::lower;
use super::{Bytes, Chars, Unit, push_char};
use crate::Call;
use crate::declare::*;
use crate::kernel::{rows, writes};

/// How many false starts a search makes between two looks for a cancel.
const TRIES_PER_CHECK: usize = 1 << 12;

pub(super) fn declare(registry: &mut Registry) {
    for string in [TEXT, BPCHAR, NAME] {
        scalars! { registry, IMMUTABLE;
            "~~" (string, TEXT) -> BOOL = batch(|call| like::<Chars>(call, true));
            "!~~" (string, TEXT) -> BOOL = batch(|call| like::<Chars>(call, false));
            "~~*" (string, TEXT) -> BOOL = batch(|call| like_in_any_case(call, true));
            "!~~*" (string, TEXT) -> BOOL = batch(|call| like_in_any_case(call, false));
        }
    }
    scalars! { registry, IMMUTABLE;
        "~~" (BYTEA, BYTEA) -> BOOL = batch(|call| like::<Bytes>(call, true));
        "!~~" (BYTEA, BYTEA) -> BOOL = batch(|call| like::<Bytes>(call, false));
        "like_escape" (TEXT, TEXT) -> TEXT = writes(like_escape);
        "like_escape" (BYTEA, BYTEA) -> BYTEA = rows(like_escape_bytes);
    }
}

fn like<U: Unit>(call: &Call, wanted: bool) -> Result<Vector> {
    let Some(pattern) = call.single(1).map(Pattern::new).filter(|pattern| !pattern.is_unfinished) else {
        return rows(call, |text, pattern| {
            Pattern::new(pattern).checked_match::<U>(text).map(|is| is == wanted)
        });
    };
    let mut answers = Vec::with_capacity(call.rows);
    for text in call.args[0].strings().iter() {
        answers.push(u8::from(pattern.matches::<U>(text)? == wanted));
    }
    Ok(call.strict(Values::Fixed1(answers)))
}

fn like_in_any_case(call: &Call, wanted: bool) -> Result<Vector> {
    let lowered = |arg: &Vector| {
        writes(
            &Call { args: &[arg], types: &[Type::TEXT], result: Type::TEXT, rows: arg.len(), ..*call },
            lower,
        )
    };
    like::<Chars>(&Call { args: &[&lowered(call.args[0])?, &lowered(call.args[1])?], ..*call }, wanted)
}

struct Pattern {
    /// At least one.
    segments: Vec<Segment>,
    /// The pattern ends in a backslash, which is an error only for text that reaches it.
    is_unfinished: bool,
}

/// Literal runs, with one `_` between each and the next.
struct Segment {
    runs: Vec<Vec<u8>>,
    first_run: Finder<'static>,
}

impl Pattern {
    fn new(pattern: &[u8]) -> Self {
        let (mut segments, mut runs, mut run) = (Vec::new(), Vec::new(), Vec::new());
        let (mut bytes, mut is_unfinished) = (pattern.iter(), false);
        while let Some(&byte) = bytes.next() {
            match byte {
                b'%' => segments.push(Segment::new(&mut runs, &mut run)),
                b'_' => runs.push(std::mem::take(&mut run)),
                b'\\' if bytes.len() == 0 => {
                    is_unfinished = true;
                    runs.push(std::mem::take(&mut run));
                    segments.push(Segment::new(&mut runs, &mut run));
                }
                b'\\' => run.extend(bytes.next()),
                _ => run.push(byte),
            }
        }
        segments.push(Segment::new(&mut runs, &mut run));
        Self { segments, is_unfinished }
    }

    fn checked_match<U: Unit>(&self, text: &[u8]) -> Result<bool> {
        match self.matches::<U>(text)? {
            true if self.is_unfinished => {
                Err(Error::new(INVALID_ESCAPE_SEQUENCE, "LIKE pattern must not end with escape character"))
            }
            answer => Ok(answer),
        }
    }

    #[inline]
    fn matches<U: Unit>(&self, text: &[u8]) -> Result<bool> {
        let Some(mut rest) = self.segments[0].strip_from_start::<U>(text) else { return Ok(false) };
        let [_, between @ .., last] = &self.segments[..] else { return Ok(rest.is_empty()) };
        for segment in between {
            let Some(after) = segment.search::<U>(rest)? else { return Ok(false) };
            rest = after;
        }
        Ok(last.ends::<U>(rest))
    }
}

impl Segment {
    fn new(runs: &mut Vec<Vec<u8>>, last_run: &mut Vec<u8>) -> Self {
        runs.push(std::mem::take(last_run));
        Self { first_run: Finder::new(&runs[0]).into_owned(), runs: std::mem::take(runs) }
    }

    /// What follows the segment, if the text starts with it.
    #[inline]
    fn strip_from_start<'a, U: Unit>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let first = &self.runs[0][..];
        self.strip_later_runs::<U>(if first.is_empty() { text } else { text.strip_prefix(first)? })
    }

    #[inline]
    fn strip_later_runs<'a, U: Unit>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        self.runs[1..].iter().try_fold(text, |text, run| skip_one::<U>(text)?.strip_prefix(&run[..]))
    }

    /// What follows the segment's earliest place in the text.
    #[inline]
    fn search<'a, U: Unit>(&self, mut text: &'a [u8]) -> Result<Option<&'a [u8]>> {
        for tries in 1_usize.. {
            let Some(start) = self.first_run.find(text) else { break };
            if let Some(rest) = self.strip_later_runs::<U>(&text[start + self.runs[0].len()..]) {
                return Ok(Some(rest));
            }
            let Some(further) = skip_one::<U>(&text[start..]) else { break };
            text = further;
            if tries.is_multiple_of(TRIES_PER_CHECK) {
                check_interrupts()?;
            }
        }
        Ok(None)
    }

    #[inline]
    fn ends<U: Unit>(&self, text: &[u8]) -> bool {
        if let [only] = &self.runs[..] {
            return only.is_empty() || text.ends_with(only);
        }
        let units = self.runs.iter().map(|run| U::count(run) + 1).sum::<usize>() - 1;
        let start = U::count(text).checked_sub(units).map(|skipped| U::offset(text, skipped));
        start.is_some_and(|start| self.strip_from_start::<U>(&text[start..]).is_some())
    }
}

fn skip_one<U: Unit>(text: &[u8]) -> Option<&[u8]> {
    (!text.is_empty()).then(|| &text[U::offset(text, 1)..])
}

/// Rewrites a pattern that has its own escape character, or none, to use the backslash.
fn like_escape(pattern: &str, escape: &str, out: &mut Vec<u8>) -> Result<()> {
    let (escape, mut is_escaped) = (escape_char(escape)?, false);
    for character in pattern.chars() {
        let is_escape = !is_escaped && Some(character) == escape;
        if is_escape || character == '\\' && !is_escaped {
            out.push(b'\\');
        }
        if !is_escape {
            push_char(character, out);
        }
        is_escaped = is_escape;
    }
    Ok(())
}

/// The same, with each byte taken for a character.
fn like_escape_bytes(pattern: &[u8], escape: &[u8]) -> Result<Vec<u8>> {
    let [pattern, escape] =
        [pattern, escape].map(|bytes| bytes.iter().copied().map(char::from).collect::<String>());
    let mut text = Vec::new();
    like_escape(&pattern, &escape, &mut text)?;
    Ok(String::from_utf8_lossy(&text).chars().map(|character| character as u8).collect())
}

pub(super) fn escape_char(escape: &str) -> Result<Option<char>> {
    if escape.chars().nth(1).is_some() {
        let error = Error::new(INVALID_ESCAPE_SEQUENCE, "invalid escape string");
        return Err(error.hint("Escape string must be empty or one character."));
    }
    Ok(escape.chars().next())
}

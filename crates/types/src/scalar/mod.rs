//! Text forms of the simple types: integers, floats, strings, bytes, bits, ids, MAC addresses, money and points.

mod bits;
mod bytea;
mod float;
mod identifiers;
mod integer;
mod mac;
mod money;
mod point;
mod string;

use stampede_base::Error;
use stampede_base::sqlstate::INVALID_TEXT_REPRESENTATION;

pub(crate) use bits::*;
pub use bytea::{parse_escaped, parse_hex, print_escaped, print_hex};
pub use float::{compare_f64, print_f64};
pub(crate) use float::{is_infinity, parse_f32, parse_f64, print_f32};
pub(crate) use identifiers::*;
pub(crate) use integer::*;
pub use mac::widen_mac;
pub(crate) use mac::{parse_mac, parse_mac8, print_mac};
pub(crate) use money::*;
pub(crate) use point::*;
pub use string::{char_count, clip_name, trim_blanks};
pub(crate) use string::{fit_chars, parse_char, print_char};

#[cold]
pub(crate) fn invalid_syntax(type_name: &str, text: &[u8]) -> Error {
    let message = format!("invalid input syntax for type {type_name}: \"{}\"", String::from_utf8_lossy(text));
    Error::new(INVALID_TEXT_REPRESENTATION, message)
}

/// C's `isspace`, which unlike Rust's counts the vertical tab.
#[inline]
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub(crate) fn trim_spaces(text: &[u8]) -> &[u8] {
    let end = text.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1);
    &text[text[..end].iter().take_while(|&&byte| is_space(byte)).count()..end]
}

/// Takes any prefix of a word that tells it from the others.
pub fn parse_bool(text: &[u8]) -> Option<bool> {
    let text = trim_spaces(text);
    let abbreviates = |word: &str, least: usize| {
        text.len() >= least
            && word.as_bytes().get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text))
    };
    if abbreviates("true", 1) || abbreviates("yes", 1) || abbreviates("on", 2) || text == b"1" {
        Some(true)
    } else if abbreviates("false", 1) || abbreviates("no", 1) || abbreviates("off", 2) || text == b"0" {
        Some(false)
    } else {
        None
    }
}

//! Lengths of the string types, which count characters, and the one-byte `"char"`.

use stampede_base::sqlstate::STRING_DATA_RIGHT_TRUNCATION;
use stampede_base::{Error, Result};

use super::bytea::{parse_octal, print_octal};
use crate::{Coercion, Kind, Type};

const MAX_NAME_BYTES: usize = 63;

#[inline]
fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

#[inline]
pub fn char_count(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { text.iter().filter(|&&byte| starts_char(byte)).count() }
}

/// Without the blanks at its end, which mean nothing in a `char(n)`.
#[inline]
pub fn trim_blanks(mut text: &[u8]) -> &[u8] {
    while let Some(shorter) = text.strip_suffix(&[b' '; 8]) {
        text = shorter;
    }
    &text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
}

/// As many whole characters as fit in a `name`.
pub fn clip_name(text: &[u8]) -> &[u8] {
    let is_boundary = |&end: &usize| text.get(end).is_none_or(|&byte| starts_char(byte));
    &text[..(0..=text.len().min(MAX_NAME_BYTES)).rfind(is_boundary).unwrap_or(0)]
}

/// Fits `text` to a `varchar(n)` or a `char(n)`: what to keep of it, and how many blanks to add.
#[inline]
pub(crate) fn fit_chars(text: &[u8], ty: Type, coercion: Coercion) -> Result<(&[u8], usize)> {
    let is_padded = ty.kind == Kind::Bpchar;
    let Some(limit) = ty.max_chars().filter(|&limit| is_padded || text.len() > limit) else {
        return Ok((text, 0));
    };
    if let Some(room) = limit.checked_sub(char_count(text)) {
        return Ok((text, if is_padded { room } else { 0 }));
    }
    let end = (0..text.len()).filter(|&position| starts_char(text[position])).nth(limit);
    let (kept, excess) = text.split_at(end.unwrap_or(text.len()));
    if coercion == Coercion::Assignment && !trim_blanks(excess).is_empty() {
        return Err(Error::new(STRING_DATA_RIGHT_TRUNCATION, format!("value too long for type {ty}")));
    }
    Ok((kept, 0))
}

pub(crate) fn parse_char(text: &[u8]) -> u8 {
    let escaped = if let [b'\\', digits @ ..] = text { parse_octal(digits) } else { None };
    escaped.or(text.first().copied()).unwrap_or(0)
}

pub(crate) fn print_char(byte: u8, out: &mut Vec<u8>) {
    match byte {
        0 => {}
        1..0x80 => out.push(byte),
        _ => print_octal(byte, out),
    }
}

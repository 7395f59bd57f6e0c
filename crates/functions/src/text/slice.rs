//! Lengths of strings, and parts of them.

use stampede_base::sqlstate::{ARRAY_SUBSCRIPT_ERROR, SUBSTRING_ERROR};
use stampede_base::{Error, Result};
use stampede_types::Type;
use stampede_types::scalar::trim_blanks;

use super::{Bytes, Chars, Unit};
use crate::Parameter;
use crate::declare::*;
use crate::kernel::Fault;

pub(super) fn declare(registry: &mut Registry) {
    declare_for::<Chars>(registry, TEXT);
    declare_for::<Bytes>(registry, BYTEA);
    scalars! { registry, IMMUTABLE;
        "char_length" | "character_length" (TEXT) -> INT4 = rows(length::<Chars>);
        "length" | "char_length" | "character_length" (BPCHAR) -> INT4 =
            rows(|text| length::<Chars>(trim_blanks(text)));
        "octet_length" (BPCHAR) -> INT4 = rows(length::<Bytes>);
        "left" (TEXT, INT4) -> TEXT = rows(left);
        "right" (TEXT, INT4) -> TEXT = rows(right);
        "btrim" (TEXT) -> TEXT = rows(|text| trim_blanks(ltrim(text, None).as_bytes()));
        "btrim" (TEXT, TEXT) -> TEXT = rows(|text, set| rtrim(ltrim(text, set), set));
        "ltrim" (TEXT) -> TEXT = rows(ltrim);
        "ltrim" (TEXT, TEXT) -> TEXT = rows(ltrim);
        "rtrim" (TEXT) -> TEXT = rows(trim_blanks);
        "rtrim" (TEXT, TEXT) -> TEXT = rows(rtrim);
        "btrim" (BYTEA, BYTEA) -> BYTEA = rows(|bytes, set| rtrim_bytes(ltrim_bytes(bytes, set), set));
        "ltrim" (BYTEA, BYTEA) -> BYTEA = rows(ltrim_bytes);
        "rtrim" (BYTEA, BYTEA) -> BYTEA = rows(rtrim_bytes);
        "get_byte" (BYTEA, INT4) -> INT4 =
            rows(|bytes: &[u8], at| index(bytes, at).map(|at| i32::from(bytes[at])));
        "set_byte" (BYTEA, INT4, INT4) -> BYTEA = rows(set_byte);
    }
}

fn declare_for<U: Unit>(registry: &mut Registry, string: Parameter) {
    scalars! { registry, IMMUTABLE;
        "length" (string) -> INT4 = rows(length::<U>);
        "octet_length" (string) -> INT4 = rows(length::<Bytes>);
        "bit_length" (string) -> INT4 = rows(bit_length);
        "substring" | "substr" (string, INT4) -> string = rows(substring::<U>);
        "substring" | "substr" (string, INT4, INT4) -> string = rows(substring::<U>);
        "overlay" (string, string, INT4) -> string = writes(overlay::<U>);
        "overlay" (string, string, INT4, INT4) -> string = writes(overlay::<U>);
    }
}

fn length<U: Unit>(string: &[u8]) -> i32 {
    U::count(string) as i32
}

fn bit_length(string: &[u8]) -> Result<i32> {
    length::<Bytes>(string).checked_mul(8).ok_or_else(|| Fault::Overflow.error(Type::INT4))
}

/// Positions count from 1. Those before the string count towards the length too.
pub(super) fn substring<U: Unit>(string: &[u8], start: i32, length: Option<i32>) -> Result<&[u8]> {
    let skipped = i64::from(start) - 1;
    let rest = &string[U::offset(string, skipped.max(0) as usize)..];
    match length {
        None => Ok(rest),
        Some(..0) => Err(negative_length()),
        Some(length) => Ok(&rest[..U::offset(rest, (i64::from(length) + skipped.min(0)).max(0) as usize)]),
    }
}

pub(super) fn overlay<U: Unit>(
    string: &[u8],
    new: &[u8],
    start: i32,
    replaced: Option<i32>,
    out: &mut Vec<u8>,
) -> Result<()> {
    if start <= 0 {
        return Err(negative_length());
    }
    let resume = start.checked_add(replaced.unwrap_or_else(|| length::<U>(new)));
    let after = substring::<U>(string, resume.ok_or_else(|| Fault::Overflow.error(Type::INT4))?, None)?;
    [substring::<U>(string, 1, Some(start - 1))?, new, after]
        .iter()
        .for_each(|part| out.extend_from_slice(part));
    Ok(())
}

fn negative_length() -> Error {
    Error::new(SUBSTRING_ERROR, "negative substring length not allowed")
}

/// A negative count leaves that many off the other end.
fn left(text: &[u8], count: i32) -> &[u8] {
    &text[..cut(text, count.unsigned_abs(), count < 0)]
}

fn right(text: &[u8], count: i32) -> &[u8] {
    &text[cut(text, count.unsigned_abs(), count >= 0)..]
}

/// The offset that lies `chars` characters from one end.
fn cut(text: &[u8], chars: u32, is_from_end: bool) -> usize {
    Chars::offset(
        text,
        if is_from_end { Chars::count(text).saturating_sub(chars as usize) } else { chars as usize },
    )
}

fn ltrim<'a>(text: &'a str, set: Option<&str>) -> &'a str {
    text.trim_start_matches(|character| set.unwrap_or(" ").contains(character))
}

fn rtrim<'a>(text: &'a str, set: Option<&str>) -> &'a str {
    text.trim_end_matches(|character| set.unwrap_or(" ").contains(character))
}

fn ltrim_bytes<'a>(bytes: &'a [u8], set: &[u8]) -> &'a [u8] {
    &bytes[bytes.iter().take_while(|byte| set.contains(byte)).count()..]
}

fn rtrim_bytes<'a>(bytes: &'a [u8], set: &[u8]) -> &'a [u8] {
    &bytes[..bytes.len() - bytes.iter().rev().take_while(|byte| set.contains(byte)).count()]
}

fn set_byte(bytes: &[u8], at: i32, value: i32) -> Result<Vec<u8>> {
    let mut changed = bytes.to_vec();
    changed[index(bytes, at)?] = value as u8;
    Ok(changed)
}

fn index(bytes: &[u8], at: i32) -> Result<usize> {
    usize::try_from(at).ok().filter(|&at| at < bytes.len()).ok_or_else(|| {
        let last = bytes.len() as i64 - 1;
        Error::new(ARRAY_SUBSCRIPT_ERROR, format!("index {at} out of valid range, 0..{last}"))
    })
}

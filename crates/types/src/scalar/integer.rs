//! Integers as text: signs, `0x`, `0o` and `0b` prefixes, and underscores between digits.

use smallvec::SmallVec;
use stampede_base::sqlstate::NUMERIC_VALUE_OUT_OF_RANGE;
use stampede_base::{Error, Result};

use super::{invalid_syntax, trim_spaces};

pub(crate) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

pub(crate) fn split_radix(text: &[u8]) -> (u32, &[u8]) {
    let (radix, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'o' | b'O', digits @ ..] => (8, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        _ => return (10, text),
    };
    (radix, digits.strip_prefix(b"_").unwrap_or(digits))
}

/// The digits alone, or `None` if there is anything but digits and single underscores between them.
pub(crate) fn without_separators(text: &[u8], radix: u32) -> Option<SmallVec<[u8; 48]>> {
    let is_group =
        |group: &[u8]| !group.is_empty() && group.iter().all(|&byte| char::from(byte).is_digit(radix));
    let is_valid = text.is_empty() || text.split(|&byte| byte == b'_').all(is_group);
    is_valid.then(|| text.iter().copied().filter(|&byte| byte != b'_').collect())
}

/// `None` on overflow, or at a byte that is no digit.
pub(crate) fn fold_digits(digits: &[u8], radix: u32) -> Option<u64> {
    digits.iter().try_fold(0_u64, |sum, &digit| {
        sum.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })
}

#[cold]
fn out_of_range(type_name: &str, text: &[u8]) -> Error {
    let text = String::from_utf8_lossy(text);
    Error::new(NUMERIC_VALUE_OUT_OF_RANGE, format!("value \"{text}\" is out of range for type {type_name}"))
}

pub(crate) fn parse_int<T: TryFrom<i128>>(text: &[u8], type_name: &str) -> Result<T> {
    let (is_negative, unsigned) = split_sign(trim_spaces(text));
    let (radix, digits) = split_radix(unsigned);
    let len = digits.iter().take_while(|&&byte| byte == b'_' || char::from(byte).is_digit(radix)).count();
    let number = without_separators(&digits[..len], radix).filter(|number| !number.is_empty());
    let magnitude = fold_digits(&number.ok_or_else(|| invalid_syntax(type_name, text))?, radix);
    let signed = magnitude.map(|magnitude| i128::from(magnitude) * if is_negative { -1 } else { 1 });
    let value = signed.and_then(|value| T::try_from(value).ok());
    let value = value.ok_or_else(|| out_of_range(type_name, text))?;
    if len == digits.len() { Ok(value) } else { Err(invalid_syntax(type_name, text)) }
}

/// Reads an `xid8` as C's `strtoul` does: a leading zero means octal, and a negative value wraps.
pub(crate) fn parse_wide_unsigned(text: &[u8], type_name: &str) -> Result<u64> {
    let (is_negative, unsigned) = split_sign(trim_spaces(text));
    let (radix, digits) = match unsigned {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.is_empty() || !digits.iter().all(|&byte| char::from(byte).is_digit(radix)) {
        return Err(invalid_syntax(type_name, text));
    }
    let magnitude = fold_digits(digits, radix).ok_or_else(|| out_of_range(type_name, text))?;
    Ok(if is_negative { magnitude.wrapping_neg() } else { magnitude })
}

/// Likewise for an `oid` or an `xid`, which must fit in 32 bits with or without a sign.
pub(crate) fn parse_unsigned(text: &[u8], type_name: &str) -> Result<u32> {
    let value = parse_wide_unsigned(text, type_name)?;
    let narrow = u32::try_from(value).or_else(|_| i32::try_from(value as i64).map(|signed| signed as u32));
    narrow.map_err(|_| out_of_range(type_name, text))
}

#[inline]
pub(crate) fn print_int(value: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Prints at least `width` digits.
#[inline]
pub(crate) fn print_padded(value: u64, width: usize, out: &mut Vec<u8>) {
    if width == 2 && value < 100 {
        return out.extend_from_slice(&[b'0' + value as u8 / 10, b'0' + value as u8 % 10]);
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}

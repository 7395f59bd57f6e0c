//! The two text forms of `bytea`: hexadecimal, and octal escapes.

use stampede_base::sqlstate::{INVALID_PARAMETER_VALUE, INVALID_TEXT_REPRESENTATION};
use stampede_base::{Error, Result};

use super::fold_digits;

#[inline]
pub fn print_hex(bytes: &[u8], out: &mut Vec<u8>) {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    out.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
}

/// White space may stand between pairs of digits.
pub fn parse_hex(mut text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let nibble = |text: &[u8]| match text.first().map(|&byte| char::from(byte).to_digit(16)) {
        Some(Some(value)) => Ok(value as u8),
        Some(None) => {
            let culprit: String = String::from_utf8_lossy(text).chars().take(1).collect();
            Err(Error::new(INVALID_PARAMETER_VALUE, format!("invalid hexadecimal digit: \"{culprit}\"")))
        }
        None => Err(Error::new(INVALID_PARAMETER_VALUE, "invalid hexadecimal data: odd number of digits")),
    };
    while let [first, rest @ ..] = text {
        if matches!(first, b' ' | b'\t' | b'\n' | b'\r') {
            text = rest;
        } else {
            out.push(nibble(text)? << 4 | nibble(rest)?);
            text = &rest[1..];
        }
    }
    Ok(())
}

pub fn print_escaped(bytes: &[u8], out: &mut Vec<u8>) {
    for &byte in bytes {
        match byte {
            b'\\' => out.extend_from_slice(br"\\"),
            b' '..=b'~' => out.push(byte),
            _ => print_octal(byte, out),
        }
    }
}

pub fn parse_escaped(mut text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    while let Some(position) = memchr::memchr(b'\\', text) {
        out.extend_from_slice(&text[..position]);
        let escape = &text[position + 1..];
        let (byte, len) = match escape.get(..3).and_then(parse_octal) {
            Some(byte) => (byte, 3),
            None if escape.starts_with(b"\\") => (b'\\', 1),
            None => {
                return Err(Error::new(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type bytea"));
            }
        };
        out.push(byte);
        text = &escape[len..];
    }
    out.extend_from_slice(text);
    Ok(())
}

pub(super) fn print_octal(byte: u8, out: &mut Vec<u8>) {
    out.extend_from_slice(&[b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]);
}

pub(super) fn parse_octal(digits: &[u8]) -> Option<u8> {
    fold_digits(digits, 8).filter(|_| digits.len() == 3)?.try_into().ok()
}

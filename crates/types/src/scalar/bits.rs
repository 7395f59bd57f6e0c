//! `bit` and `varbit`. They are held as the digits that they print as, so they order and slice as text does.

use stampede_base::sqlstate::{
    INVALID_BINARY_REPRESENTATION, INVALID_TEXT_REPRESENTATION, STRING_DATA_LENGTH_MISMATCH,
    STRING_DATA_RIGHT_TRUNCATION,
};
use stampede_base::{Error, Result};

use crate::nested::check_size;
use crate::reader::Reader;
use crate::{Coercion, Kind, Type};

/// Takes binary digits, perhaps after a `b`, or hexadecimal ones after an `x`.
pub(crate) fn parse_bits(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let (digits, bits_per_digit, name) = match text {
        [b'x' | b'X', digits @ ..] => (digits, 4, "hexadecimal"),
        [b'b' | b'B', digits @ ..] | digits => (digits, 1, "binary"),
    };
    check_size(digits.len() * bits_per_digit)?;
    for digit in String::from_utf8_lossy(digits).chars() {
        let invalid =
            || Error::new(INVALID_TEXT_REPRESENTATION, format!("\"{digit}\" is not a valid {name} digit"));
        let value = digit.to_digit(1 << bits_per_digit).ok_or_else(invalid)?;
        out.extend((0..bits_per_digit).rev().map(|bit| b'0' + (value >> bit & 1) as u8));
    }
    Ok(())
}

/// Appends `bits` as a value of `ty`. An explicit cast cuts them, or adds zeros.
pub(crate) fn fit_bits(bits: &[u8], ty: Type, coercion: Coercion, out: &mut Vec<u8>) -> Result<()> {
    let limit = usize::try_from(ty.modifier).unwrap_or(bits.len());
    let len = if ty.kind == Kind::Bit { limit } else { limit.min(bits.len()) };
    if len != bits.len() && coercion == Coercion::Assignment {
        return Err(match ty.kind {
            Kind::Bit => Error::new(
                STRING_DATA_LENGTH_MISMATCH,
                format!("bit string length {} does not match type {ty}", bits.len()),
            ),
            _ => Error::new(STRING_DATA_RIGHT_TRUNCATION, format!("bit string too long for type {ty}")),
        });
    }
    out.extend(bits.iter().copied().chain(std::iter::repeat(b'0')).take(len));
    Ok(())
}

pub(crate) fn send_bits(bits: &[u8], out: &mut Vec<u8>) {
    out.extend((bits.len() as u32).to_be_bytes());
    out.extend(
        bits.chunks(8).map(|byte| byte.iter().fold(0, |sum, bit| sum << 1 | bit & 1) << (8 - byte.len())),
    );
}

pub(crate) fn receive_bits(input: &mut Reader) -> Result<Vec<u8>> {
    let invalid = || Error::new(INVALID_BINARY_REPRESENTATION, "invalid length in external bit string");
    let len = usize::try_from(input.int4()?).map_err(|_| invalid())?;
    let bytes = input.take(len.div_ceil(8)).ok_or_else(invalid)?;
    check_size(len)?;
    Ok((0..len).map(|bit| b'0' + (bytes[bit / 8] >> (7 - bit % 8) & 1)).collect())
}

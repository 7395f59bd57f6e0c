//! The key of a `numeric` in its general form: a class or exponent, then pairs of digits. See the README.

use dashu_int::IBig;

use super::{Class, Decimal, Exact, MAX_SCALE, Numeric};
use crate::reader::Reader;

const ZERO: u8 = 0x80;
const LOW_EXPONENT: u8 = 0x83;
const EXPONENT_BIAS: i32 = 0xC0;
const HIGH_EXPONENT: u8 = 0xFD;
const INFINITY: u8 = 0xFE;
const NAN: u8 = 0xFF;

/// Added to an exponent that takes three bytes of its own, to make it positive.
const WIDE_BIAS: i32 = 1 << 23;

/// This many pairs of digits always fit in 64 bits.
const SMALL_PAIRS: usize = 9;

#[inline]
pub(crate) fn encode(value: &[u8], out: &mut Vec<u8>) {
    if let Some(Decimal { mantissa, scale }) = Decimal::from_bytes(value) {
        let mut buffer = itoa::Buffer::new();
        return encode_digits(mantissa < 0, buffer.format(mantissa.unsigned_abs()), scale.into(), out);
    }
    match Numeric::from_bytes(value).0 {
        Class::Finite(big) => encode_digits(big.is_negative(), &big.magnitude().to_string(), big.scale, out),
        Class::NegInfinity => out.push(!INFINITY),
        Class::Infinity => out.push(INFINITY),
        Class::NaN => out.push(NAN),
    }
}

fn encode_digits(is_negative: bool, digits: &str, scale: i32, out: &mut Vec<u8>) {
    let digits = digits.as_bytes();
    let Some(last) = digits.iter().rposition(|&digit| digit != b'0') else { return out.push(ZERO) };
    let invert = if is_negative { 0xFF } else { 0 };
    let exponent = digits.len() as i32 - scale;
    let head = (exponent + EXPONENT_BIAS).clamp(LOW_EXPONENT.into(), HIGH_EXPONENT.into()) as u8;
    out.push(head ^ invert);
    if matches!(head, LOW_EXPONENT | HIGH_EXPONENT) {
        out.extend((exponent + WIDE_BIAS).to_be_bytes()[1..].iter().map(|byte| byte ^ invert));
    }
    out.extend((0..last / 2 + 1).map(|pair| {
        let second = digits.get(2 * pair + 1).map_or(0, |digit| digit - b'0');
        (2 * ((digits[2 * pair] - b'0') * 10 + second) + u8::from(pair < last / 2)) ^ invert
    }));
}

/// Reads a key whose bytes were XORed with `invert`. The value has the smallest scale that holds it.
pub(crate) fn decode(key: &mut Reader, invert: u8) -> Option<Numeric> {
    let first = key.byte()? ^ invert;
    let is_negative = first < ZERO;
    let (head, invert) = if is_negative { (!first, !invert) } else { (first, invert) };
    let mut next = || key.byte().map(|byte| byte ^ invert);
    let exponent = match head {
        ZERO => return Some(Numeric::ZERO),
        INFINITY => return Some(Numeric::infinity(is_negative)),
        NAN => return Some(Numeric::NAN),
        LOW_EXPONENT | HIGH_EXPONENT => i32::from_be_bytes([0, next()?, next()?, next()?]) - WIDE_BIAS,
        _ => i32::from(head) - EXPONENT_BIAS,
    };
    let len = key.0.iter().position(|byte| (byte ^ invert).is_multiple_of(2))? + 1;
    let pairs = key.take(len)?.iter().map(|byte| (byte ^ invert) / 2);
    let (sign, scale) = (if is_negative { -1 } else { 1 }, 2 * len as i32 - exponent);
    if len <= SMALL_PAIRS && (0..=MAX_SCALE).contains(&scale) {
        let magnitude = pairs.fold(0, |sum, pair| sum * 100 + i64::from(pair));
        return Some(Decimal { mantissa: sign * magnitude, scale: scale as u16 }.trimmed().into());
    }
    let magnitude = pairs.fold(IBig::ZERO, |sum, pair| sum * 100 + pair);
    Numeric::checked(Exact::new(magnitude * sign, scale).trimmed()).ok()
}

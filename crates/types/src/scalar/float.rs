//! Floats as text. Output is the shortest that reads back the same, unless `extra_float_digits` is below 1.

use std::cmp::Ordering;

use smallvec::SmallVec;
use stampede_base::sqlstate::NUMERIC_VALUE_OUT_OF_RANGE;
use stampede_base::{Error, Result};

use super::{fold_digits, invalid_syntax, print_padded, split_sign, trim_spaces};

/// NaN equals itself and is above everything else, and the two zeros are equal.
#[inline]
pub fn compare_f64(left: f64, right: f64) -> Ordering {
    left.partial_cmp(&right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
}

pub(crate) fn is_infinity(text: &[u8]) -> bool {
    text.eq_ignore_ascii_case(b"inf") || text.eq_ignore_ascii_case(b"infinity")
}

#[inline]
pub fn parse_f64(text: &[u8]) -> Result<f64> {
    parse(text, "double precision")
}

#[inline]
pub fn parse_f32(text: &[u8]) -> Result<f32> {
    parse(text, "real")
}

#[inline]
fn parse<T: fast_float2::FastFloat + Into<f64>>(text: &[u8], type_name: &str) -> Result<T> {
    let trimmed = trim_spaces(text);
    let (value, len): (T, _) =
        fast_float2::parse_partial(trimmed).map_err(|_| invalid_syntax(type_name, text))?;
    let (number, junk) = trimmed.split_at(len);
    let wide: f64 = value.into();
    let mut mantissa = number.iter().take_while(|byte| !byte.is_ascii_alphabetic());
    if (wide.is_infinite() || wide == 0.0) && mantissa.any(|byte| matches!(byte, b'1'..=b'9')) {
        let message = format!("\"{}\" is out of range for type {type_name}", String::from_utf8_lossy(number));
        return Err(Error::new(NUMERIC_VALUE_OUT_OF_RANGE, message));
    }
    match junk {
        [] => Ok(value),
        [b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() && matches!(number, b"0" | b"-0" | b"+0") => {
            Err(Error::unsupported("a floating-point number in hexadecimal"))
        }
        _ => Err(invalid_syntax(type_name, text)),
    }
}

pub fn print_f64(value: f64, extra_float_digits: i32, out: &mut Vec<u8>) {
    let neighbours = [value.abs().next_down(), value.abs().next_up()];
    let mut buffer = zmij::Buffer::new();
    print(value, buffer.format(value.abs()), neighbours, f64::DIGITS as i32, extra_float_digits, out);
}

pub fn print_f32(value: f32, extra_float_digits: i32, out: &mut Vec<u8>) {
    let neighbours = [value.abs().next_down(), value.abs().next_up()].map(f64::from);
    let mut buffer = zmij::Buffer::new();
    print(value.into(), buffer.format(value.abs()), neighbours, f32::DIGITS as i32, extra_float_digits, out);
}

fn print(value: f64, shortest: &str, neighbours: [f64; 2], sure_digits: i32, extra: i32, out: &mut Vec<u8>) {
    if value.is_nan() {
        return out.extend_from_slice(b"NaN");
    }
    if value.is_sign_negative() {
        out.push(b'-');
    }
    let magnitude = value.abs();
    if magnitude.is_infinite() {
        out.extend_from_slice(b"Infinity");
    } else if magnitude == 0.0 {
        out.push(b'0');
    } else if extra < 1 {
        let digits = (sure_digits + extra).max(1);
        Scientific::rounded(magnitude, digits as usize).print(digits, out);
    } else {
        // PostgreSQL avoids a decimal halfway between two floats, which a careless reader could misround.
        let mut number = Scientific::read(shortest);
        let mut digits = number.digits.len();
        while neighbours.iter().any(|&neighbour| number.is_halfway(magnitude, neighbour)) {
            digits += 1;
            number = Scientific::rounded(magnitude, digits);
        }
        number.print(sure_digits, out);
    }
}

/// A positive number as digits without zeros at either end, and the power of ten of the first.
struct Scientific {
    digits: SmallVec<[u8; 32]>,
    exponent: i32,
}

impl Scientific {
    fn rounded(value: f64, digits: usize) -> Self {
        Self::read(&format!("{value:.*e}", digits - 1))
    }

    fn read(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (is_negative, exponent) = split_sign(exponent.as_bytes());
        let exponent = fold_digits(exponent, 10).unwrap_or(0) as i32 * if is_negative { -1 } else { 1 };
        let whole_digits = mantissa.bytes().take_while(u8::is_ascii_digit).count() as i32;
        let all_digits = || mantissa.bytes().filter(u8::is_ascii_digit);
        let zeros = all_digits().take_while(|&digit| digit == b'0').count();
        let mut digits: SmallVec<_> = all_digits().skip(zeros).collect();
        digits.truncate(digits.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1));
        Self { digits, exponent: exponent + whole_digits - 1 - zeros as i32 }
    }

    /// Only a whole number can be both halfway and short enough to have been chosen.
    fn is_halfway(&self, value: f64, neighbour: f64) -> bool {
        let half_gap = (neighbour - value) / 2.0;
        let Ok(zeros) = u32::try_from(self.exponent + 1 - self.digits.len() as i32) else { return false };
        if half_gap.abs() < 1.0 || !half_gap.is_finite() {
            return false;
        }
        // Dividing both sides by the half gap, a power of two, leaves numbers that fit.
        let twos = half_gap.abs().log2() as u32;
        let odd = (value / half_gap.abs()) as i128 + half_gap.signum() as i128;
        let digits = fold_digits(&self.digits, 10).unwrap_or(0);
        let fives = 5_i128.checked_pow(zeros);
        digits.trailing_zeros() + zeros == twos
            && fives.and_then(|fives| fives.checked_mul((digits >> digits.trailing_zeros()).into()))
                == Some(odd)
    }

    /// Prints as `%g` does, with an exponent from `fixed_digits` digits before the point.
    fn print(&self, fixed_digits: i32, out: &mut Vec<u8>) {
        let is_fixed = (-4..fixed_digits).contains(&self.exponent);
        let point = if is_fixed { self.exponent + 1 } else { 1 };
        let (whole, fraction) = self.digits.split_at((point.max(0) as usize).min(self.digits.len()));
        out.extend_from_slice(whole);
        out.resize(out.len() + point.max(1) as usize - whole.len(), b'0');
        if !fraction.is_empty() {
            out.push(b'.');
            out.resize(out.len() + (-point).max(0) as usize, b'0');
            out.extend_from_slice(fraction);
        }
        if !is_fixed {
            out.extend_from_slice(if self.exponent < 0 { b"e-" } else { b"e+" });
            print_padded(self.exponent.unsigned_abs().into(), 2, out);
        }
    }
}

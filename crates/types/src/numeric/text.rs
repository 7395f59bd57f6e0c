//! `numeric` to and from text, and to and from floats, which PostgreSQL defines by way of text.

use std::fmt;
use std::io::Write;

use dashu_int::UBig;
use stampede_base::{Error, Result};

use super::{Class, Decimal, Exact, MAX_SCALE, MAX_WHOLE_DIGITS, Numeric, POWERS_OF_TEN, overflow};
use crate::scalar::{self, invalid_syntax, split_radix, split_sign, trim_spaces, without_separators};

/// Prints `digits` with a point before the last `scale` of them.
#[inline]
pub(super) fn print_digits(is_negative: bool, digits: &[u8], scale: usize, out: &mut Vec<u8>) {
    if is_negative {
        out.push(b'-');
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

impl Numeric {
    pub fn parse(text: &[u8]) -> Result<Self> {
        if let Some(small) = Decimal::parse(text) {
            return Ok(small.into());
        }
        let trimmed = trim_spaces(text);
        let (is_negative, unsigned) = split_sign(trimmed);
        if trimmed.eq_ignore_ascii_case(b"nan") {
            return Ok(Self::NAN);
        } else if scalar::is_infinity(unsigned) {
            return Ok(Self::infinity(is_negative));
        }
        let invalid = || invalid_syntax("numeric", text);
        let value = match split_radix(unsigned) {
            (10, decimal) => parse_decimal(decimal, &invalid)?,
            (radix, digits) => {
                let digits = without_separators(digits, radix).filter(|digits| !digits.is_empty());
                from_digits(&digits.ok_or_else(invalid)?, radix, 0)?
            }
        };
        Self::checked(if is_negative { value.neg() } else { value })
    }

    pub fn print(&self, out: &mut Vec<u8>) {
        match (&self.0, self.to_decimal()) {
            (_, Some(small)) => small.print(out),
            (Class::Finite(value), None) => {
                let digits = value.magnitude().to_string();
                print_digits(value.is_negative(), digits.as_bytes(), value.scale as usize, out);
            }
            (Class::NegInfinity, _) => out.extend_from_slice(b"-Infinity"),
            (Class::Infinity, _) => out.extend_from_slice(b"Infinity"),
            (Class::NaN, _) => out.extend_from_slice(b"NaN"),
        }
    }

    /// Keeps the 15 digits that a `float8` always holds.
    pub fn from_f64(value: f64) -> Self {
        Self::from_float(value, f64::DIGITS as usize)
    }

    /// Keeps the 6 digits that a `float4` always holds.
    pub fn from_f32(value: f32) -> Self {
        Self::from_float(value.into(), f32::DIGITS as usize)
    }

    pub fn to_f64(&self) -> Result<f64> {
        // Both operands are exact, so the one division rounds correctly.
        if let Some(Decimal { mantissa, scale }) = self.to_decimal()
            && mantissa.unsigned_abs() < 1 << f64::MANTISSA_DIGITS
            && let Some(&factor) = POWERS_OF_TEN.get(usize::from(scale))
        {
            return Ok(mantissa as f64 / factor as f64);
        }
        scalar::parse_f64(self.to_string().as_bytes())
    }

    pub fn to_f32(&self) -> Result<f32> {
        scalar::parse_f32(self.to_string().as_bytes())
    }

    fn from_float(value: f64, digits: usize) -> Self {
        let mut text = [b' '; 32];
        let printed = write!(&mut text[..], "{value:.*e}", digits - 1).ok();
        printed.and_then(|()| Self::parse(&text).ok()).map_or(Self::NAN, |number| number.trim_scale())
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.print(&mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

fn parse_decimal(text: &[u8], invalid: &dyn Fn() -> Error) -> Result<Exact> {
    let mut parts = text.splitn(2, |byte| matches!(byte, b'e' | b'E'));
    let mut sides = parts.next().unwrap_or_default().splitn(2, |&byte| byte == b'.');
    let mut next_side = || without_separators(sides.next().unwrap_or_default(), 10).ok_or_else(invalid);
    let (mut digits, fraction) = (next_side()?, next_side()?);
    digits.extend_from_slice(&fraction);
    let (is_negative, exponent) = split_sign(parts.next().unwrap_or(b"0"));
    let exponent = without_separators(exponent, 10).ok_or_else(invalid)?;
    if digits.is_empty() || exponent.is_empty() {
        return Err(invalid());
    }
    let exponent = scalar::fold_digits(&exponent, 10).filter(|&exponent| exponent < 1 << 30);
    let exponent = exponent.ok_or_else(overflow)? as i64;
    from_digits(&digits, 10, fraction.len() as i64 + if is_negative { exponent } else { -exponent })
}

/// Refuses what cannot fit before converting it, as conversion takes more than linear time.
fn from_digits(digits: &[u8], radix: u32, scale: i64) -> Result<Exact> {
    let significant = &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..];
    let whole_digits = (significant.len() as f64 - 1.0) * f64::from(radix).log10() - scale as f64;
    if scale > MAX_SCALE.into() {
        Err(overflow())
    } else if significant.is_empty() {
        Ok(Exact::new(0, scale.max(0) as i32))
    } else if whole_digits > MAX_WHOLE_DIGITS.into() {
        Err(overflow())
    } else {
        let magnitude = UBig::from_str_radix(&String::from_utf8_lossy(significant), radix);
        Ok(Exact::new(magnitude.map_err(|_| overflow())?, scale as i32))
    }
}

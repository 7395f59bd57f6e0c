//! The `numeric` type: exact decimals that keep their display scale, with NaN and the infinities.
//!
//! A value has one stored form for a given scale: a [`Decimal`]'s if its mantissa fits 64 bits.

mod arithmetic;
mod binary;
mod decimal;
mod exact;
mod fixed_point;
pub(crate) mod key;
mod narrow;
mod spread;
#[cfg(test)]
mod tests;
mod text;
mod transcendental;

use std::cmp::Ordering;

use dashu_int::IBig;
use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, NUMERIC_VALUE_OUT_OF_RANGE};
use stampede_base::{Error, Result};
use stampede_vector::{Datum, Strings};

pub(crate) use arithmetic::division_by_zero;
pub use decimal::Decimal;
use exact::Exact;
pub use spread::Spread;

use crate::Type;

pub const PACKED_NAN: i64 = i64::MAX;

pub const POWERS_OF_TEN: [i64; 19] = {
    let (mut powers, mut exponent) = ([1; 19], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

const MAX_SCALE: i32 = 16_383;
const MAX_WHOLE_DIGITS: i32 = 131_072;

const STORED_NEG_INFINITY: u8 = 0;
const STORED_INFINITY: u8 = 1;
const STORED_NAN: u8 = 2;

/// Equality and order are SQL's: 2.50 equals 2.5, and NaN equals itself and is above everything else.
#[derive(Clone, Debug)]
pub struct Numeric(Class);

#[derive(Clone, Debug)]
enum Class {
    NegInfinity,
    Finite(Exact),
    Infinity,
    NaN,
}

fn overflow() -> Error {
    Error::new(NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format")
}

impl Numeric {
    pub const NAN: Self = Self(Class::NaN);
    pub const INFINITY: Self = Self(Class::Infinity);
    pub const NEG_INFINITY: Self = Self(Class::NegInfinity);
    pub const ZERO: Self = Self(Class::Finite(Exact { mantissa: IBig::ZERO, scale: 0 }));

    /// Reads the general stored form.
    #[inline]
    pub fn from_bytes(value: &[u8]) -> Self {
        if let Some(small) = Decimal::from_bytes(value) {
            return small.into();
        }
        match value {
            [STORED_NEG_INFINITY] => Self::NEG_INFINITY,
            [STORED_INFINITY] => Self::INFINITY,
            [mantissa @ .., low, high] => {
                let scale = u16::from_le_bytes([*low, *high]);
                Self(Class::Finite(Exact::new(IBig::from_le_bytes(mantissa), scale.into())))
            }
            _ => Self::NAN,
        }
    }

    #[inline]
    pub fn from_packed(packed: i64, scale: u32) -> Self {
        if packed == PACKED_NAN { Self::NAN } else { Self::from_scaled(packed.into(), scale) }
    }

    /// `mantissa / 10^scale`.
    #[inline]
    pub fn from_scaled(mantissa: i128, scale: u32) -> Self {
        Self(Class::Finite(Exact::new(mantissa, scale as i32)))
    }

    /// Reads whichever form `ty` has.
    #[inline]
    pub fn read(ty: Type, value: &[u8]) -> Self {
        match ty.packed_scale() {
            Some(scale) => Self::from_packed(bytemuck::pod_read_unaligned(value), scale),
            None => Self::from_bytes(value),
        }
    }

    #[inline]
    pub fn to_decimal(&self) -> Option<Decimal> {
        let value = self.finite()?;
        Some(Decimal { mantissa: i64::try_from(&value.mantissa).ok()?, scale: value.scale as u16 })
    }

    /// Appends the general stored form.
    pub fn write(&self, out: &mut Vec<u8>) {
        match (&self.0, self.to_decimal()) {
            (_, Some(small)) => out.extend_from_slice(&small.to_bytes()),
            (Class::Finite(value), None) => {
                match i128::try_from(&value.mantissa) {
                    // Most quotients are of this size, and need no buffer of their own.
                    Ok(wide) => {
                        let repeated_sign_bits = (wide ^ (wide >> 127)).leading_zeros() as usize - 1;
                        out.extend_from_slice(
                            &wide.to_le_bytes()[..size_of::<i128>() - repeated_sign_bits / 8],
                        );
                    }
                    Err(_) => out.extend_from_slice(&value.mantissa.to_le_bytes()),
                }
                out.extend_from_slice(&(value.scale as u16).to_le_bytes());
            }
            (Class::NegInfinity, _) => out.push(STORED_NEG_INFINITY),
            (Class::Infinity, _) => out.push(STORED_INFINITY),
            (Class::NaN, _) => out.push(STORED_NAN),
        }
    }

    #[inline]
    pub fn push_to(&self, out: &mut Strings) {
        match self.to_decimal() {
            Some(small) => out.push_inline(small.to_view()),
            None => {
                let Ok(()) = out.push_with(|out| {
                    self.write(out);
                    Ok::<_, std::convert::Infallible>(())
                });
            }
        }
    }

    pub fn to_datum(&self) -> Datum {
        if let Some(small) = self.to_decimal() {
            return Datum::from_bytes(&small.to_bytes());
        }
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        Datum::from_bytes(&bytes)
    }

    /// Rounds to `numeric(precision, scale)`, or fails if too many digits stand before the point.
    pub fn fit(&self, precision: i32, scale: i32) -> Result<Self> {
        let refuse = |reason: &str| {
            Error::new(NUMERIC_VALUE_OUT_OF_RANGE, "numeric field overflow")
                .detail(format!("A field with precision {precision}, scale {scale} {reason}."))
        };
        let value = match &self.0 {
            Class::Finite(value) => value.rounded(scale),
            Class::NaN => return Ok(Self::NAN),
            _ => return Err(refuse("cannot hold an infinite value")),
        };
        match precision - scale {
            digits if !value.exceeds_digits(digits) => Self::checked(value),
            0 => Err(refuse("must round to an absolute value less than 1")),
            digits => Err(refuse(&format!("must round to an absolute value less than 10^{digits}"))),
        }
    }

    pub fn to_packed(&self, precision: i32, scale: u32) -> Result<i64> {
        Ok(self.fit(precision, scale as i32)?.to_decimal().map_or(PACKED_NAN, |small| small.mantissa))
    }

    /// Rounds to an integer type, whose name goes in the errors.
    pub fn to_int<T: TryFrom<i128>>(&self, type_name: &str) -> Result<T> {
        let Some(value) = self.finite() else {
            let name = if self.is_nan() { "NaN" } else { "infinity" };
            return Err(Error::new(FEATURE_NOT_SUPPORTED, format!("cannot convert {name} to {type_name}")));
        };
        let whole = i128::try_from(value.rounded(0).mantissa).ok().and_then(|whole| T::try_from(whole).ok());
        whole.ok_or_else(|| Error::new(NUMERIC_VALUE_OUT_OF_RANGE, format!("{type_name} out of range")))
    }

    pub fn scale(&self) -> Option<u32> {
        self.finite().map(|value| value.scale as u32)
    }

    /// The smallest scale that shows the value exactly.
    pub fn min_scale(&self) -> Option<u32> {
        self.trim_scale().scale()
    }

    pub fn is_nan(&self) -> bool {
        matches!(self.0, Class::NaN)
    }

    pub fn is_finite(&self) -> bool {
        self.finite().is_some()
    }

    pub fn is_zero(&self) -> bool {
        self.finite().is_some_and(Exact::is_zero)
    }

    pub fn is_negative(&self) -> bool {
        matches!(self.0, Class::NegInfinity) || self.finite().is_some_and(Exact::is_negative)
    }

    #[inline]
    fn finite(&self) -> Option<&Exact> {
        if let Class::Finite(value) = &self.0 { Some(value) } else { None }
    }

    fn infinity(is_negative: bool) -> Self {
        if is_negative { Self::NEG_INFINITY } else { Self::INFINITY }
    }

    /// Admits a result if it is within the type's limits.
    fn checked(value: Exact) -> Result<Self> {
        if value.scale > MAX_SCALE || value.exceeds_digits(MAX_WHOLE_DIGITS) {
            return Err(overflow());
        }
        Ok(Self(Class::Finite(if value.scale < 0 { value.rounded(0) } else { value })))
    }
}

impl From<Decimal> for Numeric {
    #[inline]
    fn from(small: Decimal) -> Self {
        Self(Class::Finite(Exact::new(small.mantissa, small.scale.into())))
    }
}

impl From<i64> for Numeric {
    #[inline]
    fn from(whole: i64) -> Self {
        Self(Class::Finite(Exact::new(whole, 0)))
    }
}

impl From<i128> for Numeric {
    #[inline]
    fn from(whole: i128) -> Self {
        Self::from_scaled(whole, 0)
    }
}

impl Ord for Numeric {
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |number: &Self| match number.0 {
            Class::NegInfinity => 0,
            Class::Finite(_) => 1,
            Class::Infinity => 2,
            Class::NaN => 3,
        };
        match self.finite().zip(other.finite()) {
            Some((left, right)) => left.compare(right),
            None => rank(self).cmp(&rank(other)),
        }
    }
}

impl PartialOrd for Numeric {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Numeric {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Numeric {}

//! The operators and rounding, with PostgreSQL's result scales and its rules for NaN and the infinities.

use dashu_int::IBig;
use dashu_int::ops::Gcd;
use stampede_base::sqlstate::DIVISION_BY_ZERO;
use stampede_base::{Error, Result};

use super::exact::small_power_of_ten;
use super::{Class, Decimal, Exact, MAX_SCALE, MAX_WHOLE_DIGITS, Numeric, POWERS_OF_TEN};

/// An inexact result has at least this many significant digits, so that it is no worse than a `float8`.
const SIGNIFICANT_DIGITS: i32 = 16;
pub(super) const MAX_INEXACT_SCALE: i32 = 1000;

/// The scale of an inexact result whose first digit is expected at about `10^exponent`.
pub(super) fn inexact_scale(exponent: i32, input_scale: i32) -> i32 {
    (SIGNIFICANT_DIGITS - exponent).max(input_scale).clamp(0, MAX_INEXACT_SCALE)
}

/// A head is the position and the value of an operand's first digit, in PostgreSQL's base of 10,000.
fn quotient_scale<Digit: Ord>([left, right]: [(i32, Digit); 2], input_scale: i32) -> i32 {
    inexact_scale(4 * (left.0 - right.0 - i32::from(left.1 <= right.1)), input_scale)
}

/// Divides in 128 bits. `None` if that is too few, or the divisor is zero.
#[inline]
fn divide_small(left: Decimal, right: Decimal) -> Option<Numeric> {
    let (left_scale, right_scale) = (i32::from(left.scale), i32::from(right.scale));
    let scale = quotient_scale([left, right].map(head_of), left_scale.max(right_scale));
    let factor = small_power_of_ten(scale + right_scale - left_scale)?;
    let (dividend, divisor) = (left.mantissa.unsigned_abs(), u128::from(right.mantissa.unsigned_abs()));
    let rounded = factor.checked_mul(dividend.into())?.checked_add(divisor / 2)?.checked_div(divisor)?;
    let magnitude = i128::try_from(rounded).ok()?;
    let is_negative = (left.mantissa < 0) != (right.mantissa < 0);
    Some(Numeric::from_scaled(if is_negative { -magnitude } else { magnitude }, scale as u32))
}

#[inline]
fn head_of(value: Decimal) -> (i32, u64) {
    let magnitude = value.mantissa.unsigned_abs();
    let Some(later_digits) = magnitude.checked_ilog10() else { return (0, 0) };
    let weight = (later_digits as i32 - i32::from(value.scale)).div_euclid(4);
    let dropped_digits = 4 * weight + i32::from(value.scale);
    let factor = POWERS_OF_TEN[dropped_digits.unsigned_abs() as usize] as u64;
    (weight, if dropped_digits < 0 { magnitude * factor } else { magnitude / factor })
}

pub(crate) fn division_by_zero() -> Error {
    Error::new(DIVISION_BY_ZERO, "division by zero")
}

impl Numeric {
    pub fn add(&self, other: &Self) -> Result<Self> {
        match (&self.0, &other.0) {
            (Class::Finite(left), Class::Finite(right)) => Self::checked(left.add(right)),
            (Class::Finite(_), _) => Ok(other.clone()),
            _ if other.is_finite() || self == other => Ok(self.clone()),
            _ => Ok(Self::NAN),
        }
    }

    pub fn sub(&self, other: &Self) -> Result<Self> {
        self.add(&other.neg())
    }

    pub fn mul(&self, other: &Self) -> Result<Self> {
        if let Some((left, right)) = self.finite().zip(other.finite()) {
            let product = left.mul(right);
            Self::checked(if product.scale > MAX_SCALE { product.rounded(MAX_SCALE) } else { product })
        } else if self.is_nan() || other.is_nan() || self.is_zero() || other.is_zero() {
            Ok(Self::NAN)
        } else {
            Ok(Self::infinity(self.is_negative() != other.is_negative()))
        }
    }

    pub fn div(&self, divisor: &Self) -> Result<Self> {
        if let Some(quotient) = self.to_decimal().and_then(|left| divide_small(left, divisor.to_decimal()?)) {
            return Ok(quotient);
        }
        self.divide(divisor, |left, right| {
            let heads = [left, right].map(|value| (value.weight(), value.leading_groups(1).0));
            left.div(right, quotient_scale(heads, left.scale.max(right.scale)))
        })
    }

    pub fn div_to_scale(&self, divisor: &Self, scale: u32) -> Result<Self> {
        self.divide(divisor, |left, right| left.div(right, scale as i32))
    }

    pub fn div_trunc(&self, divisor: &Self) -> Result<Self> {
        self.divide(divisor, |left, right| Exact::new(left.combine(right, |a, b| a / b).mantissa, 0))
    }

    pub fn rem(&self, divisor: &Self) -> Result<Self> {
        match (&self.0, &divisor.0) {
            (Class::NaN, _) | (_, Class::NaN) => Ok(Self::NAN),
            _ if divisor.is_zero() => Err(division_by_zero()),
            (Class::Finite(left), Class::Finite(right)) => Self::checked(left.combine(right, |a, b| a % b)),
            (Class::Finite(_), _) => Ok(self.clone()),
            _ => Ok(Self::NAN),
        }
    }

    pub fn gcd(&self, other: &Self) -> Result<Self> {
        self.on_divisors(other, |left, right| if left.is_zero() { right } else { left.gcd(right).into() })
    }

    pub fn lcm(&self, other: &Self) -> Result<Self> {
        self.on_divisors(
            other,
            |left, right| {
                if left.is_zero() { left } else { &left / (&left).gcd(&right) * right }
            },
        )
    }

    pub fn neg(&self) -> Self {
        match &self.0 {
            Class::Finite(value) => Self(Class::Finite(value.neg())),
            Class::NaN => Self::NAN,
            _ => Self::infinity(!self.is_negative()),
        }
    }

    pub fn abs(&self) -> Self {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    pub fn sign(&self) -> Self {
        match self.0 {
            Class::NaN => Self::NAN,
            _ if self.is_negative() => Self::from(-1_i64),
            _ => Self::from(i64::from(!self.is_zero())),
        }
    }

    pub fn trim_scale(&self) -> Self {
        self.finite().map_or_else(|| self.clone(), |value| Self(Class::Finite(value.trimmed())))
    }

    /// Halves round away from zero. A negative scale rounds before the point.
    pub fn round(&self, scale: i32) -> Result<Self> {
        self.map_finite(|value| value.rounded(scale.clamp(-MAX_WHOLE_DIGITS - 1, MAX_SCALE)))
    }

    pub fn trunc(&self, scale: i32) -> Result<Self> {
        self.map_finite(|value| value.truncated(scale.clamp(-MAX_WHOLE_DIGITS, MAX_SCALE)))
    }

    pub fn ceil(&self) -> Result<Self> {
        self.map_finite(|value| {
            let whole = value.truncated(0);
            if whole.compare(value).is_lt() { whole.add(&Exact::new(1, 0)) } else { whole }
        })
    }

    pub fn floor(&self) -> Result<Self> {
        Ok(self.neg().ceil()?.neg())
    }

    fn map_finite(&self, operation: impl FnOnce(&Exact) -> Exact) -> Result<Self> {
        self.finite().map_or_else(|| Ok(self.clone()), |value| Self::checked(operation(value)))
    }

    fn divide(&self, divisor: &Self, quotient: impl FnOnce(&Exact, &Exact) -> Exact) -> Result<Self> {
        match (&self.0, &divisor.0) {
            (Class::NaN, _) | (_, Class::NaN) => Ok(Self::NAN),
            _ if divisor.is_zero() => Err(division_by_zero()),
            (Class::Finite(left), Class::Finite(right)) => Self::checked(quotient(left, right)),
            (Class::Finite(_), _) => Ok(Self::ZERO),
            (_, Class::Finite(_)) => Ok(Self::infinity(self.is_negative() != divisor.is_negative())),
            _ => Ok(Self::NAN),
        }
    }

    fn on_divisors(&self, other: &Self, operation: fn(IBig, IBig) -> IBig) -> Result<Self> {
        match self.finite().zip(other.finite()) {
            Some((left, right)) => Self::checked(left.abs().combine(&right.abs(), operation)),
            None => Ok(Self::NAN),
        }
    }
}

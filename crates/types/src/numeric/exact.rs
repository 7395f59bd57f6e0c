//! Finite decimals of any size, with none of SQL's limits or rules for result scales.
//!
//! `IBig` holds up to 128 bits without allocating, so only larger values reach the heap.

use std::cmp::Ordering;

use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};
use dashu_int::{IBig, UBig};

use super::POWERS_OF_TEN;

/// `mantissa / 10^scale`. The scale is negative only in the middle of a computation.
#[derive(Clone, Debug)]
pub(crate) struct Exact {
    pub mantissa: IBig,
    pub scale: i32,
}

/// Up to `10^36`.
#[inline]
pub(super) fn small_power_of_ten(exponent: i32) -> Option<u128> {
    let half = |exponent: i32| POWERS_OF_TEN.get(exponent as usize).map(|&power| u128::from(power as u64));
    Some(half(exponent / 2)? * half(exponent - exponent / 2)?)
}

pub(super) fn power_of_ten(exponent: i32) -> IBig {
    match small_power_of_ten(exponent) {
        Some(power) => power.into(),
        None => IBig::from(10).pow(exponent as usize),
    }
}

/// Halves round away from zero.
fn divide_rounding(dividend: &IBig, divisor: &IBig) -> IBig {
    let (quotient, remainder) = dividend.div_rem(divisor);
    if remainder.unsigned_abs() << 1 >= divisor.unsigned_abs() {
        quotient + dividend.signum() * divisor.signum()
    } else {
        quotient
    }
}

impl Exact {
    pub fn new(mantissa: impl Into<IBig>, scale: i32) -> Self {
        Self { mantissa: mantissa.into(), scale }
    }

    pub fn is_zero(&self) -> bool {
        self.mantissa.is_zero()
    }

    pub fn is_negative(&self) -> bool {
        self.mantissa < IBig::ZERO
    }

    pub fn magnitude(&self) -> UBig {
        (&self.mantissa).unsigned_abs()
    }

    pub fn neg(&self) -> Self {
        Self::new(-&self.mantissa, self.scale)
    }

    pub fn abs(&self) -> Self {
        Self::new(self.magnitude(), self.scale)
    }

    /// The power of ten of the first digit, or 0 for zero.
    pub fn exponent(&self) -> i32 {
        let magnitude = self.magnitude();
        match u128::try_from(&magnitude) {
            Ok(0) => 0,
            Ok(small) => small.ilog10() as i32 - self.scale,
            Err(_) => magnitude.ilog(&UBig::from(10_u8)) as i32 - self.scale,
        }
    }

    /// Whether at least `digits` digits stand before the point and more follow them.
    pub fn exceeds_digits(&self, digits: i32) -> bool {
        // A digit takes over three bits, which settles nearly every case without counting.
        (self.mantissa.bit_len() / 3) as i64 >= i64::from(digits) + i64::from(self.scale)
            && !self.is_zero()
            && self.exponent() >= digits
    }

    pub fn rounded(&self, scale: i32) -> Self {
        self.rescaled(scale, divide_rounding)
    }

    pub fn truncated(&self, scale: i32) -> Self {
        self.rescaled(scale, |mantissa, factor| mantissa / factor)
    }

    fn rescaled(&self, scale: i32, divide: fn(&IBig, &IBig) -> IBig) -> Self {
        let mantissa = match scale.cmp(&self.scale) {
            Ordering::Equal => self.mantissa.clone(),
            Ordering::Greater => &self.mantissa * power_of_ten(scale - self.scale),
            Ordering::Less => divide(&self.mantissa, &power_of_ten(self.scale - scale)),
        };
        Self { mantissa, scale }
    }

    /// The same value without zeros at the end of its fraction.
    pub fn trimmed(&self) -> Self {
        let mut value = self.clone();
        for digits in [512, 16, 1] {
            if value.scale >= digits {
                let factor = power_of_ten(digits);
                while value.scale >= digits && (&value.mantissa % &factor).is_zero() {
                    value = Self::new(value.mantissa / &factor, value.scale - digits);
                }
            }
        }
        value
    }

    pub fn to_whole(&self) -> Option<IBig> {
        let whole = self.truncated(0);
        whole.compare(self).is_eq().then_some(whole.mantissa)
    }

    /// Applies `operation` to the mantissas at the larger of the two scales.
    pub fn combine(&self, other: &Self, operation: impl FnOnce(IBig, IBig) -> IBig) -> Self {
        let scale = self.scale.max(other.scale);
        Self::new(operation(self.rounded(scale).mantissa, other.rounded(scale).mantissa), scale)
    }

    pub fn add(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left + right)
    }

    pub fn sub(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left - right)
    }

    pub fn mul(&self, other: &Self) -> Self {
        Self::new(&self.mantissa * &other.mantissa, self.scale + other.scale)
    }

    /// Rounds to `scale`. The divisor is not zero.
    pub fn div(&self, divisor: &Self, scale: i32) -> Self {
        let shift = scale + divisor.scale - self.scale;
        let dividend = &self.mantissa * power_of_ten(shift.max(0));
        Self::new(divide_rounding(&dividend, &(&divisor.mantissa * power_of_ten((-shift).max(0)))), scale)
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        self.sub(other).mantissa.cmp(&IBig::ZERO)
    }

    /// The position of the first digit in PostgreSQL's base of 10,000, on which its result scales depend.
    pub fn weight(&self) -> i32 {
        self.exponent().div_euclid(4)
    }

    /// The first `count` digits in base 10,000, and the power of ten that the last of them counts.
    pub fn leading_groups(&self, count: i32) -> (UBig, i32) {
        let exponent = 4 * (self.weight() + 1 - count);
        (self.truncated(-exponent).magnitude(), exponent)
    }

    /// The nearest float, which is infinite or zero beyond the range of `f64`.
    pub fn to_f64(&self) -> f64 {
        format!("{}e{}", self.mantissa, -self.scale).parse().unwrap_or(f64::NAN)
    }
}

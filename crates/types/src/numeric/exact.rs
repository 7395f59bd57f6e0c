//! Finite decimals of any size, with none of SQL's limits or rules for result scales.
//!
//! `IBig` holds up to 128 bits without allocating, so only larger values reach the heap.

use std::cmp::Ordering;

use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// `mantissa / 10^scale`. The scale is negative only in the middle of a computation.
#[derive(Clone, Debug)]
pub(crate) struct Exact {
    pub mantissa: IBig,
    pub scale: i32,
}

pub(super) fn power_of_ten(exponent: i32) -> IBig {
    match 10_u128.checked_pow(exponent as u32) {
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

    /// The first digit in base 10,000.
    pub fn leading_group(&self) -> UBig {
        self.truncated(-4 * self.weight()).magnitude()
    }

    /// An estimate of the magnitude's logarithm, which holds beyond the range of `f64`.
    pub fn log10(&self) -> f64 {
        let exponent = self.exponent();
        let leading = self.truncated(17 - exponent).magnitude().to_f64().value();
        (leading / 1e17).log10() + f64::from(exponent)
    }

    /// An estimate, which is infinite or zero beyond the range of `f64`.
    pub fn approximate(&self) -> f64 {
        let exponent = self.exponent();
        self.truncated(17 - exponent).mantissa.to_f64().value() / 1e17 * 10_f64.powi(exponent)
    }
}

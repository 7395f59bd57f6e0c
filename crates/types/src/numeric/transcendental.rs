//! Roots, exponentials, logarithms and powers.
//!
//! What [`narrow`] cannot answer is computed with [`GUARD_DIGITS`] more digits than its result shows, and
//! rounded once. The number of digits shown follows PostgreSQL, which picks it from a floating-point estimate
//! of the result's size. The estimates here are as rough as its own, so that they fall on the same side of a
//! power of ten.

use std::f64::consts::LN_10;

use dashu_int::ops::SquareRoot;
use stampede_base::sqlstate::{INVALID_ARGUMENT_FOR_LOG, INVALID_ARGUMENT_FOR_POWER_FUNCTION};
use stampede_base::{Error, Result};

use super::arithmetic::{MAX_INEXACT_SCALE, division_by_zero, inexact_scale};
use super::fixed_point::FixedPoint;
use super::{Class, Exact, MAX_WHOLE_DIGITS, Numeric, narrow, overflow};

const GUARD_DIGITS: i32 = 32;

/// The significant digits of the logarithm from which a power's size is estimated.
const ROUGH_DIGITS: i32 = 8;

#[expect(clippy::approx_constant, reason = "it is as PostgreSQL rounds it")]
const ROUGH_LOG10_E: f64 = 0.434_294_481_903_252;

/// Beyond this, `exp` overflows or rounds to zero.
const MAX_EXP_ARGUMENT: f64 = 6000.0;

/// Past this power of ten, a logarithm is taken of the digits and of the power apart.
const MAX_PLAIN_EXPONENT: i32 = 15;

impl Numeric {
    pub fn sqrt(&self) -> Result<Self> {
        if self.is_negative() {
            return Err(bad_power("cannot take square root of a negative number"));
        }
        let scale = self.finite().map_or(0, |value| inexact_scale(value.weight() * 2 + 1, value.scale));
        Ok(self.sqrt_to_scale(scale as u32))
    }

    /// The square root of the magnitude.
    pub fn sqrt_to_scale(&self, scale: u32) -> Self {
        let Some(value) = self.finite() else { return self.abs() };
        let scale = scale as i32;
        Self(Class::Finite(narrow::sqrt(value, scale).unwrap_or_else(|| wide_sqrt(value, scale))))
    }

    pub fn exp(&self) -> Result<Self> {
        match &self.0 {
            Class::Finite(value) if let Some(power) = narrow::exp(value) => Ok(Self(Class::Finite(power))),
            Class::Finite(value) => Self::checked(wide_exp(value, value.to_f64(), value.scale)?),
            Class::NegInfinity => Ok(Self::ZERO),
            _ => Ok(self.clone()),
        }
    }

    pub fn ln(&self) -> Result<Self> {
        self.check_logarithm()?;
        let Some(value) = self.finite() else { return Ok(self.clone()) };
        let scale = ln_scale(value);
        Self::checked(narrow::ln(value, scale).unwrap_or_else(|| wide_ln(value, scale).rounded(scale)))
    }

    pub fn log10(&self) -> Result<Self> {
        self.log(&Self::from(10_i64))
    }

    pub fn log(&self, base: &Self) -> Result<Self> {
        if self.is_nan() || base.is_nan() {
            return Ok(Self::NAN);
        }
        if self.is_finite() {
            base.check_logarithm()?;
        }
        self.min(base).check_logarithm()?;
        let (value, base) = match (self.finite(), base.finite()) {
            (Some(value), Some(base)) => (value, base),
            (Some(_), None) => return Ok(Self::ZERO),
            (None, Some(_)) => return Ok(Self::INFINITY),
            (None, None) => return Ok(Self::NAN),
        };
        let exponent = ln_exponent(value) - ln_exponent(base);
        let scale = inexact_scale(exponent, value.scale.max(base.scale));
        let working_scale = scale + exponent.max(0) + (-ln_exponent(base)).max(0);
        let divisor = wide_ln(base, working_scale);
        if divisor.is_zero() {
            return Err(division_by_zero());
        }
        Self::checked(wide_ln(value, working_scale).div(&divisor, scale))
    }

    pub fn pow(&self, exponent: &Self) -> Result<Self> {
        match self.finite().and_then(|base| narrow::pow(base, exponent.finite()?)) {
            Some(power) => Ok(Self(Class::Finite(power))),
            None => self.wide_pow(exponent),
        }
    }

    pub(super) fn wide_pow(&self, exponent: &Self) -> Result<Self> {
        let one = Self::from(1_i64);
        if self.is_nan() || exponent.is_nan() {
            return Ok(if *self == one || exponent.is_zero() { one } else { Self::NAN });
        }
        if self.is_zero() && exponent.is_negative() {
            return Err(bad_power("zero raised to a negative power is undefined"));
        }
        let whole = exponent.finite().and_then(Exact::to_whole);
        if self.is_negative() && exponent.is_finite() && whole.is_none() {
            return Err(bad_power("a negative number raised to a non-integer power yields a complex result"));
        }
        let is_odd = whole.as_ref().is_some_and(|whole| whole % 2_i32 != 0);
        let magnitude = match self.finite().zip(exponent.finite()) {
            Some((base, exponent)) => {
                let input_scale = base.scale.max(exponent.scale);
                Self::checked(match whole.and_then(|whole| i32::try_from(whole).ok()) {
                    Some(whole) => whole_power(&base.abs(), whole, input_scale)?,
                    None => real_power(&base.abs(), exponent, input_scale)?,
                })?
            }
            None if exponent.is_zero() || self.abs() == one => one,
            None if (self.abs() > one) == exponent.is_negative() => Self::ZERO,
            None => Self::INFINITY,
        };
        Ok(if self.is_negative() && is_odd { magnitude.neg() } else { magnitude })
    }

    fn check_logarithm(&self) -> Result<()> {
        let what = match self {
            _ if self.is_zero() => "zero",
            _ if self.is_negative() => "a negative number",
            _ => return Ok(()),
        };
        Err(Error::new(INVALID_ARGUMENT_FOR_LOG, format!("cannot take logarithm of {what}")))
    }
}

fn bad_power(message: &str) -> Error {
    Error::new(INVALID_ARGUMENT_FOR_POWER_FUNCTION, message)
}

pub(super) fn wide_sqrt(value: &Exact, scale: i32) -> Exact {
    Exact::new(value.truncated(2 * (scale + 1)).magnitude().sqrt(), scale + 1).rounded(scale)
}

pub(super) fn ln_scale(value: &Exact) -> i32 {
    inexact_scale(ln_exponent(value), value.scale)
}

/// About the power of ten of the first digit of `ln(value)`.
fn ln_exponent(value: &Exact) -> i32 {
    let excess = value.sub(&Exact::new(1, 0));
    if excess.abs().compare(&Exact::new(1, 1)).is_le() {
        return excess.exponent();
    }
    let (leading, exponent) = value.leading_groups(2);
    (leading.to_f64().value().ln() + f64::from(exponent) * LN_10).abs().log10() as i32
}

/// Good to `scale` digits and most of the guard digits after them.
pub(super) fn wide_ln(value: &Exact, scale: i32) -> Exact {
    let scale = scale + GUARD_DIGITS;
    let exponent = Some(value.exponent()).filter(|exponent| exponent.abs() > MAX_PLAIN_EXPONENT).unwrap_or(0);
    let point = FixedPoint::with_digits(scale + MAX_PLAIN_EXPONENT);
    let mut result = point.ln(point.of(&Exact::new(value.mantissa.clone(), value.scale + exponent)));
    if exponent != 0 {
        result += point.ln(point.of(&Exact::new(10, 0))) * exponent;
    }
    point.to_exact(result, scale)
}

/// `e^value`, at the scale that suits inputs of `input_scale` and a result of about `e^estimate`.
pub(super) fn wide_exp(value: &Exact, estimate: f64, input_scale: i32) -> Result<Exact> {
    if estimate >= MAX_EXP_ARGUMENT {
        return Err(overflow());
    } else if estimate <= -MAX_EXP_ARGUMENT {
        return Ok(Exact::new(0, MAX_INEXACT_SCALE));
    }
    let exponent = (estimate * ROUGH_LOG10_E) as i32;
    let scale = inexact_scale(exponent, input_scale);
    let working_scale = scale + exponent.max(0) + GUARD_DIGITS;
    let point = FixedPoint::with_digits(working_scale);
    Ok(point.to_exact(point.exp(point.of(value)), working_scale).rounded(scale))
}

fn whole_power(base: &Exact, exponent: i32, input_scale: i32) -> Result<Exact> {
    let (leading, place) = base.leading_groups(4);
    let base_log10 = if base.is_zero() { 0.0 } else { leading.to_f64().value().log10() + f64::from(place) };
    let result_log10 = f64::from(exponent) * base_log10;
    if result_log10 > f64::from(MAX_WHOLE_DIGITS) {
        return Err(overflow());
    } else if result_log10 + 1.0 < f64::from(-MAX_INEXACT_SCALE) {
        return Ok(Exact::new(0, MAX_INEXACT_SCALE));
    }
    let scale = inexact_scale(result_log10 as i32, input_scale);
    let digits = scale + result_log10 as i32 + GUARD_DIGITS;
    let shorten = |value: Exact| value.rounded(value.scale.min(digits - value.exponent()));
    let mut power = Exact::new(1, 0);
    let times = exponent.unsigned_abs();
    for bit in (0..u32::BITS - times.leading_zeros()).rev() {
        power = shorten(power.mul(&power));
        if times >> bit & 1 == 1 {
            power = shorten(power.mul(base));
        }
    }
    Ok(if exponent < 0 { Exact::new(1, 0).div(&power, scale) } else { power.rounded(scale) })
}

fn real_power(base: &Exact, exponent: &Exact, input_scale: i32) -> Result<Exact> {
    if base.is_zero() {
        return Ok(Exact::new(0, inexact_scale(0, 0)));
    }
    let rough_scale = (ROUGH_DIGITS - ln_exponent(base)).max(0);
    let rough_ln = wide_ln(base, rough_scale).rounded(rough_scale);
    let rough = rough_ln.mul(exponent).rounded(rough_scale);
    let estimate = rough.to_f64();
    if rough_ln.is_zero() || estimate.abs() >= MAX_EXP_ARGUMENT {
        return wide_exp(&rough, estimate, input_scale);
    }
    let result_exponent = (estimate * ROUGH_LOG10_E) as i32;
    let scale = inexact_scale(result_exponent, input_scale);
    let working_scale = scale + result_exponent.max(0) + exponent.exponent().max(0);
    wide_exp(&wide_ln(base, working_scale).mul(exponent), estimate, input_scale)
}

//! Roots, logarithms and powers in 128 bits, which serve for results of up to some 27 digits.
//!
//! A result is given only if every value within [`MAX_ERROR`] of it rounds to the same digits, so it is the one
//! that more bits would give. `None` means "use big integers". Errors are counted in units of the last bit.

use std::f64::consts::LOG10_E;

use super::Exact;
use super::arithmetic::inexact_scale;
use super::exact::small_power_of_ten;

/// An integer that stands for a number with [`BITS`] bits after the point.
type Fixed = i128;

const BITS: u32 = 112;
const HALF_BITS: u32 = BITS / 2;
const ONE: Fixed = 1 << BITS;

/// Both are off by less than a half.
const LN_2: Fixed = 0xb172_17f7_d1cf_79ab_c9e3_b398_03f3;
const LN_10: Fixed = 0x2_4d76_3776_aaa2_b05b_a95b_58ae_0b4c;

/// A factor's magnitude is below this, so that each of its halves fits 64 bits.
const MAX_FACTOR: u128 = 128;

/// A power has the largest error. Its logarithm is off by less than 81 × 128 + 50 + 2, a scale of up to 1,000
/// adds 500, and the exponential 28 + 57. That is relative to a mantissa below 2, so it is under 22,100.
const MAX_ERROR: i128 = 1 << 16;

/// Each is off by less than 2. The first term that they leave out of `e^(ln 2)` is below 1.
const INVERSE_FACTORIALS: [Fixed; 28] = {
    let (mut inverses, mut count) = ([ONE; 28], 1);
    while count < inverses.len() {
        inverses[count] = inverses[count - 1] / count as i128;
        count += 1;
    }
    inverses
};

/// An exponent is split into a multiple of 1/256, and a rest whose series is short.
const STEP_SHIFT: u32 = BITS - 8;
const REST_TERMS: usize = 11;

/// `e` to each multiple of the step below `ln 2`.
static STEP_POWERS: [Fixed; (LN_2 >> STEP_SHIFT) as usize + 1] = {
    let (mut powers, mut steps) = ([0; (LN_2 >> STEP_SHIFT) as usize + 1], 0);
    while steps < powers.len() {
        powers[steps] = series((steps as Fixed) << STEP_SHIFT, INVERSE_FACTORIALS.len());
        steps += 1;
    }
    powers
};

/// Of the magnitude. This has no error: the whole part of twice the root tells which way the root rounds.
pub(super) fn sqrt(value: &Exact, scale: i32) -> Option<Exact> {
    let magnitude = i128::try_from(&value.mantissa).ok()?.unsigned_abs();
    let square = magnitude.checked_mul(4 * small_power_of_ten(2 * scale - value.scale)?)?;
    Some(Exact::new(square.isqrt().div_ceil(2), scale))
}

pub(super) fn ln(value: &Exact, scale: i32) -> Option<Exact> {
    let logarithm = Fraction::of(value)?.ln()?;
    let factor = small_power_of_ten(scale)? as i128;
    let fraction_bits = BITS.checked_sub(factor.ilog2() + 1)?;
    round(mul(logarithm, factor << fraction_bits), fraction_bits, scale)
}

pub(super) fn exp(value: &Exact) -> Option<Exact> {
    rounded_exp(Fraction::of(value)?.to_fixed()?, value.scale)
}

pub(super) fn pow(base: &Exact, exponent: &Exact) -> Option<Exact> {
    let factor = Fraction::of(exponent)?.to_fixed()?;
    rounded_exp(mul(Fraction::of(base)?.ln()?, factor), base.scale.max(exponent.scale))
}

/// A value whose magnitude and divisor each have room for [`HALF_BITS`] more, so its scale is at most 21.
#[derive(Clone, Copy)]
struct Fraction {
    is_negative: bool,
    magnitude: u128,
    divisor: u128,
    scale: i32,
}

impl Fraction {
    fn of(value: &Exact) -> Option<Self> {
        let mantissa = i128::try_from(&value.mantissa).ok()?;
        let (magnitude, divisor) = (mantissa.unsigned_abs(), small_power_of_ten(value.scale)?);
        let fits = (magnitude | divisor).leading_zeros() >= HALF_BITS;
        fits.then_some(Self { is_negative: mantissa < 0, magnitude, divisor, scale: value.scale })
    }

    /// Off by less than 1.
    fn to_fixed(self) -> Option<Fixed> {
        let dividend = self.magnitude << HALF_BITS;
        let high = Some(dividend / self.divisor).filter(|&high| high < MAX_FACTOR << HALF_BITS)?;
        let low = ((dividend - high * self.divisor) << HALF_BITS) / self.divisor;
        let fixed = (high << HALF_BITS | low) as Fixed;
        Some(if self.is_negative { -fixed } else { fixed })
    }

    /// Corrects a float's guess `y` by `ln(1 + d)`, where `1 + d` is the magnitude over `e^y`.
    ///
    /// It lies within ±50, and is off by less than 81: 28 + 37 in `e^y`, 5 in the correction, and 11 for the scale.
    fn ln(self) -> Option<Fixed> {
        /// Below this, two terms of `ln(1 + d)` leave out less than the last bit.
        const MAX_EXCESS: Fixed = ONE >> 40;
        if self.is_negative || self.magnitude == 0 {
            return None;
        }
        let guess = (self.magnitude as f64).ln() * (1_u64 << HALF_BITS) as f64;
        let guess = Fixed::from(guess as i64) << HALF_BITS;
        let (inverse, doublings) = split_exp(-guess);
        let excess = mul((self.magnitude as Fixed) << (BITS as i32 + doublings), inverse) - ONE;
        let correction = (excess.abs() < MAX_EXCESS).then(|| excess - mul(excess, excess) / 2)?;
        Some(guess + correction - Fixed::from(self.scale) * LN_10)
    }
}

/// Off by less than 2.
const fn mul(left: Fixed, right: Fixed) -> Fixed {
    const fn halves(factor: Fixed) -> (i128, i128) {
        ((factor >> HALF_BITS) as i64 as i128, factor & ((1 << HALF_BITS) - 1))
    }
    let ((left_high, left_low), (right_high, right_low)) = (halves(left), halves(right));
    left_high * right_high + ((left_high * right_low + left_low * right_high) >> HALF_BITS)
}

/// The first `terms` of `e^exponent`. Each adds an error below 4, which the next multiplies by the exponent.
#[inline]
const fn series(exponent: Fixed, mut terms: usize) -> Fixed {
    let mut sum = 0;
    while terms > 0 {
        terms -= 1;
        sum = mul(sum, exponent) + INVERSE_FACTORIALS[terms];
    }
    sum
}

/// `e^exponent`, as a number from 1 to 2 and how many times to double it.
///
/// The table is off by less than 15 and the rest's series by less than 5, so the relative error is below 28, plus
/// a half for each doubling.
fn split_exp(exponent: Fixed) -> (Fixed, i32) {
    let doublings = exponent.div_euclid(LN_2);
    let reduced = exponent - doublings * LN_2;
    let (steps, rest) = (reduced >> STEP_SHIFT, reduced & ((1 << STEP_SHIFT) - 1));
    (mul(STEP_POWERS[steps as usize], series(rest, REST_TERMS)), doublings as i32)
}

/// `e^exponent`, at the scale that suits the result and inputs of `input_scale`.
fn rounded_exp(exponent: Fixed, input_scale: i32) -> Option<Exact> {
    let scale = inexact_scale(first_digit(exponent)?, input_scale);
    let (power, doublings) = split_exp(exponent + Fixed::from(scale) * LN_10);
    round(power, BITS.checked_sub(u32::try_from(doublings).ok()?)?, scale)
}

/// The power of ten of the first digit of `e^exponent`, towards zero.
///
/// `None` if PostgreSQL's estimate, which is good to seven digits, could give another and so choose another scale.
fn first_digit(exponent: Fixed) -> Option<i32> {
    let estimate = (exponent >> 64) as i64 as f64 * (LOG10_E / (ONE >> 64) as f64);
    let margin = 1e-7 * (1.0 + estimate.abs());
    let [low, high] = [estimate - margin, estimate + margin].map(|bound| bound as i32);
    (low == high).then_some(low)
}

fn round(mantissa: i128, fraction_bits: u32, scale: i32) -> Option<Exact> {
    let half = 1 << fraction_bits >> 1;
    let [low, high] = [-MAX_ERROR, MAX_ERROR].map(|error| (mantissa + error + half) >> fraction_bits);
    (low == high).then(|| Exact::new(low, scale))
}

#[cfg(test)]
mod tests {
    use dashu_int::IBig;
    use dashu_int::ops::Abs;

    use super::*;
    use crate::numeric::fixed_point::FixedPoint;

    #[test]
    fn logarithms_and_exponentials_are_within_their_stated_errors() {
        let (wide, mut random) = (FixedPoint::with_digits(90), stampede_fuzz::random());
        let one = wide.of(&Exact::new(1, 0));
        let ln_2 = wide.ln(&one * 2);
        let error = |exact: IBig, found: Fixed| (exact * ONE / &one - found).abs();
        for _ in 0..stampede_fuzz::rounds(500) {
            let value = Exact::new((random.u128(..) >> random.u32(57..128)) + 1, random.i32(0..22));
            let logarithm = Fraction::of(&value).and_then(Fraction::ln).unwrap();
            assert!(error(wide.ln(wide.of(&value)), logarithm) < IBig::from(81), "ln of {value:?}");

            let exponent = random.i128(-80 * ONE..80 * ONE);
            let (power, doublings) = split_exp(exponent);
            let exact = wide.exp(&one * exponent / ONE - &ln_2 * doublings);
            assert!(error(exact, power) < IBig::from(2 * 28 + doublings.abs()), "exp of {exponent}");
        }
    }
}

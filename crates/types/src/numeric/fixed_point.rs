//! Series in binary fixed point, where a product is cut back by a shift and not by a division.

use std::f64::consts::LOG2_10;

use dashu_int::IBig;
use dashu_int::ops::BitTest;

use super::Exact;
use super::exact::power_of_ten;

/// An exponent is halved until it is below two to the minus this, so that its series is short.
const REDUCTION_BITS: usize = 10;
/// Of a float's bits, those that a first guess keeps after the point.
const GUESS_BITS: usize = 48;

/// Numbers are integers with this many bits after the point.
#[derive(Clone, Copy)]
pub(super) struct FixedPoint {
    bits: usize,
}

impl FixedPoint {
    pub fn with_digits(digits: i32) -> Self {
        Self { bits: ((f64::from(digits) * LOG2_10) as usize).max(GUESS_BITS) }
    }

    pub fn of(self, value: &Exact) -> IBig {
        let shifted = &value.mantissa << self.bits;
        if value.scale < 0 {
            shifted * power_of_ten(-value.scale)
        } else {
            shifted / power_of_ten(value.scale)
        }
    }

    pub fn to_exact(self, value: IBig, scale: i32) -> Exact {
        Exact::new((value * power_of_ten(scale)) >> self.bits, scale)
    }

    pub fn exp(self, exponent: IBig) -> IBig {
        let halvings = (exponent.bit_len() + REDUCTION_BITS).saturating_sub(self.bits);
        let reduced = exponent >> halvings;
        let (mut sum, mut term, mut count) = (IBig::ZERO, IBig::ONE << self.bits, 0_u32);
        while !term.is_zero() {
            sum += &term;
            count += 1;
            term = ((term * &reduced) >> self.bits) / count;
        }
        (0..halvings).fold(sum, |power, _| IBig::from(power.sqr()) >> self.bits)
    }

    /// Corrects a float's guess `y` by `2 atanh((x - e^y) / (x + e^y))`, of which each term gives some 90 bits.
    /// The value is within the range of a float.
    pub fn ln(self, value: IBig) -> IBig {
        let dropped_bits = value.bit_len().saturating_sub(64);
        let leading = (&value >> dropped_bits).to_f64().value();
        let estimate = (leading * 2_f64.powi(dropped_bits as i32 - self.bits as i32)).ln();
        let guess = IBig::from((estimate * 2_f64.powi(GUESS_BITS as i32)) as i64) << (self.bits - GUESS_BITS);
        let reached = self.exp(guess.clone());
        let mut power = ((&value - &reached) << self.bits) / (value + reached);
        let square = IBig::from(power.sqr()) >> self.bits;
        let (mut sum, mut term, mut denominator) = (IBig::ZERO, power.clone(), 1_u32);
        while !term.is_zero() {
            sum += term;
            power = (power * &square) >> self.bits;
            denominator += 2;
            term = &power / denominator;
        }
        guess + (sum << 1)
    }
}

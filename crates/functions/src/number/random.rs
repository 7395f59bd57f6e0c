//! Pseudo-random numbers. After `setseed` they are the ones that PostgreSQL gives, so seeded data sets match.

use parking_lot::Mutex;
use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Result};
use stampede_types::numeric::Numeric;
use stampede_vector::Vector;

use crate::declare::*;
use crate::{Call, Host};

const MANTISSA_BITS: u32 = 52;
const SPLIT_MIX_STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, VOLATILE.parallel_restricted();
        "random" () -> FLOAT8 = batch(fractions);
        "random" (INT4, INT4) -> INT4 =
            rows(|host, min: i32, max: i32| between(host, min.into(), max.into()).map(|n| n as i32));
        "random" (INT8, INT8) -> INT8 = rows(between);
        "random" (NUMERIC, NUMERIC) -> NUMERIC = rows(decimal_between);
        "random_normal" () -> FLOAT8 = rows(normal);
        "random_normal" (FLOAT8) -> FLOAT8 = rows(normal);
        "random_normal" (FLOAT8, FLOAT8) -> FLOAT8 = rows(normal);
        "setseed" (FLOAT8) -> VOID = rows(set_seed);
    }
}

/// A session's generator.
pub struct Random(Mutex<Xoroshiro>);

impl Random {
    pub(crate) fn up_to(&self, max: u64) -> u64 {
        self.0.lock().up_to(max)
    }
}

impl Default for Random {
    fn default() -> Self {
        Self(Mutex::new(Xoroshiro::seeded(fastrand::u64(..))))
    }
}

/// SplitMix64's step, after which each bit depends on all those of `number`.
pub(crate) fn split_mix(number: u64) -> u64 {
    let number = number.wrapping_add(SPLIT_MIX_STRIDE);
    let number = (number ^ number >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let number = (number ^ number >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    number ^ number >> 31
}

/// Blackman and Vigna's xoroshiro128**.
struct Xoroshiro([u64; 2]);

impl Xoroshiro {
    fn seeded(seed: u64) -> Self {
        Self([seed, seed.wrapping_add(SPLIT_MIX_STRIDE)].map(split_mix))
    }

    fn next(&mut self) -> u64 {
        let (first, mixed) = (self.0[0], self.0[0] ^ self.0[1]);
        self.0 = [first.rotate_left(24) ^ mixed ^ mixed << 16, mixed.rotate_left(37)];
        first.wrapping_mul(5).rotate_left(7).wrapping_mul(9)
    }

    /// At least 0, and below 1.
    fn fraction(&mut self) -> f64 {
        (self.next() >> (64 - MANTISSA_BITS)) as f64 / (1_u64 << MANTISSA_BITS) as f64
    }

    /// Draws again while the number is too large, so that each is as likely as any other.
    fn up_to(&mut self, max: u64) -> u64 {
        if max == 0 {
            return 0;
        }
        loop {
            let number = self.next() >> max.leading_zeros();
            if number <= max {
                return number;
            }
        }
    }
}

fn fractions(call: &Call) -> Result<Vector> {
    let mut generator = call.host.random()?.0.lock();
    Ok(Vector::from_vec((0..call.rows).map(|_| generator.fraction()).collect()))
}

fn between(host: &dyn Host, min: i64, max: i64) -> Result<i64> {
    check_order(&min, &max)?;
    Ok(min.wrapping_add_unsigned(host.random()?.0.lock().up_to(max.abs_diff(min))))
}

fn check_order<T: PartialOrd>(min: &T, max: &T) -> Result<()> {
    let message = "lower bound must be less than or equal to upper bound";
    if min > max { Err(Error::new(INVALID_PARAMETER_VALUE, message)) } else { Ok(()) }
}

/// Draws the digits of the distance from `min` in the groups in which PostgreSQL does, until it is small enough.
fn decimal_between(host: &dyn Host, min: Numeric, max: Numeric) -> Result<Numeric> {
    if let Some((bound, side)) = [(&min, "lower"), (&max, "upper")].into_iter().find(|it| !it.0.is_finite()) {
        let value = if bound.is_nan() { "NaN" } else { "infinity" };
        return Err(Error::new(INVALID_PARAMETER_VALUE, format!("{side} bound cannot be {value}")));
    }
    check_order(&min, &max)?;
    let span = max.sub(&min)?;
    let (scale, text) = (span.scale().unwrap_or(0) as usize, span.to_string().replace('.', ""));
    let (most, unused) = (text.trim_start_matches('0'), scale.next_multiple_of(4) - scale);
    let (first, rest) = most.split_at(most.len().min(16 - (most.len() + unused).wrapping_neg() % 4));
    let mut generator = host.random()?.0.lock();
    loop {
        let mut digits = format!("{:01$}", generator.up_to(first.parse().unwrap_or(0)), first.len());
        while let left @ 1.. = (first.len() + rest.len()).saturating_sub(digits.len()) {
            let width = if left >= 16 { 16 } else { left.min(4) };
            let drawn = format!("{:0width$}", generator.up_to(10_u64.pow(width as u32) - 1));
            digits.extend(drawn.as_bytes().chunks(4).rev().flatten().map(|&digit| char::from(digit)));
        }
        if most.is_empty() || *digits <= *most {
            return min.add(&Numeric::parse(format!("{digits}e-{scale}").as_bytes())?);
        }
    }
}

/// By the Box–Muller transform.
fn normal(host: &dyn Host, mean: Option<f64>, deviation: Option<f64>) -> Result<f64> {
    let mut generator = host.random()?.0.lock();
    let (radius, angle) = (1.0 - generator.fraction(), 1.0 - generator.fraction());
    let standard = (-2.0 * radius.ln()).sqrt() * (std::f64::consts::TAU * angle).sin();
    Ok(deviation.unwrap_or(1.0) * standard + mean.unwrap_or(0.0))
}

fn set_seed(host: &dyn Host, seed: f64) -> Result<()> {
    if !(-1.0..=1.0).contains(&seed) {
        let message = format!("setseed parameter {seed} is out of allowed range [-1,1]");
        return Err(Error::new(INVALID_PARAMETER_VALUE, message));
    }
    let bits = (((1_u64 << MANTISSA_BITS) - 1) as f64 * seed) as i64;
    *host.random()?.0.lock() = Xoroshiro::seeded(bits as u64);
    Ok(())
}

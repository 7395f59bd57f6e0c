//! Whatever 128 bits answer, big integers answer alike, to the digit and the scale.

use stampede_fuzz::Rng;

use super::transcendental::{ln_scale, wide_exp, wide_ln, wide_sqrt};
use super::{Class, Exact, Numeric, narrow};

/// Of any width, short, next to a power of ten, or about as large as an exponent can be.
fn number(random: &mut Rng) -> Exact {
    let scale = random.i32(0..24);
    let one = 10_i128.pow(scale as u32);
    match random.u8(..5) {
        0 => Exact::new(random.u128(..) >> random.u32(50..128), scale),
        1 => Exact::new(random.u32(..2000), scale % 4),
        2 => Exact::new(one + random.i128(-1..3), if random.bool() { scale } else { random.i32(0..24) }),
        3 => Exact::new(random.i128(0..3 * one), scale),
        _ => Exact::new(random.i128(0..140 * one), scale),
    }
}

fn signed_number(random: &mut Rng) -> Exact {
    if random.bool() { number(random) } else { number(random).neg() }
}

fn numeric(value: Exact) -> Numeric {
    Numeric(Class::Finite(value))
}

/// `answers` gives both answers for a random input, unless 128 bits have none.
fn assert_alike(answers: impl Fn(&mut Rng) -> Option<(Exact, Numeric)>) {
    let (mut random, rounds) = (stampede_fuzz::random(), stampede_fuzz::rounds(1500));
    let mut answered = 0;
    for (narrow, wide) in (0..rounds).filter_map(|_| answers(&mut random)) {
        assert_eq!(numeric(narrow).to_string(), wide.to_string());
        answered += 1;
    }
    assert!(answered > rounds / 5, "only {answered} of {rounds} were answered");
}

#[test]
fn narrow_roots_are_the_wide_ones() {
    assert_alike(|random| {
        let (value, scale) = (number(random), random.i32(0..22));
        Some((narrow::sqrt(&value, scale)?, numeric(wide_sqrt(&value, scale))))
    });
}

#[test]
fn narrow_logarithms_are_the_wide_ones() {
    assert_alike(|random| {
        let value = number(random);
        let scale = ln_scale(&value);
        Some((narrow::ln(&value, scale)?, numeric(wide_ln(&value, scale).rounded(scale))))
    });
}

#[test]
fn narrow_exponentials_are_the_wide_ones() {
    assert_alike(|random| {
        let value = signed_number(random);
        Some((narrow::exp(&value)?, numeric(wide_exp(&value, value.to_f64(), value.scale).unwrap())))
    });
}

#[test]
fn narrow_powers_are_the_wide_ones() {
    assert_alike(|random| {
        let (base, exponent) = (number(random), signed_number(random));
        Some((narrow::pow(&base, &exponent)?, numeric(base).wide_pow(&numeric(exponent)).unwrap()))
    });
}

#[test]
fn a_power_halfway_between_two_results_is_left_to_big_integers() {
    let (base, exponent) = (Exact::new(15, 1), Exact::new(14, 0));
    assert!(narrow::pow(&base, &exponent).is_some());
    let exponent = Exact::new(15, 0);
    assert!(narrow::pow(&base, &exponent).is_none());
    assert_eq!(numeric(base).pow(&numeric(exponent)).unwrap().to_string(), "437.89389038085938");
}

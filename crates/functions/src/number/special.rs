//! Trigonometry in degrees, which is exact at the angles that people check, and the special functions.

use std::hint::black_box;

use stampede_base::Result;
use stampede_types::Type;

use super::transcendental::{finite, within};
use crate::declare::*;
use crate::kernel::Fault;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "sind" (FLOAT8) -> FLOAT8 = rows(|angle| reduced(angle).map(|(angle, sine, _)| sine * sin(angle)));
        "cosd" (FLOAT8) -> FLOAT8 =
            rows(|angle| reduced(angle).map(|(angle, _, cosine)| cosine * cos(angle)));
        "tand" (FLOAT8) -> FLOAT8 = rows(|angle| ratio(angle, sin, cos));
        "cotd" (FLOAT8) -> FLOAT8 = rows(|angle| ratio(angle, cos, sin));
        "asind" (FLOAT8) -> FLOAT8 = rows(|x| within(x, -1.0, 1.0).map(|x| asin(x.abs()).copysign(x)));
        "acosd" (FLOAT8) -> FLOAT8 =
            rows(|x| within(x, -1.0, 1.0).map(|x| if x < 0.0 { 90.0 + asin(-x) } else { acos(x) }));
        "atand" (FLOAT8) -> FLOAT8 = rows(|x: f64| x.atan() / black_box(1_f64).atan() * 45.0);
        "atan2d" (FLOAT8, FLOAT8) -> FLOAT8 = rows(|y: f64, x| y.atan2(x) / black_box(1_f64).atan() * 45.0);
        "erf" (FLOAT8) -> FLOAT8 = rows(libm::erf);
        "erfc" (FLOAT8) -> FLOAT8 = rows(libm::erfc);
        "gamma" (FLOAT8) -> FLOAT8 = rows(gamma);
        "lgamma" (FLOAT8) -> FLOAT8 = rows(log_gamma);
    }
}

/// The like angle from 0 to 90 degrees, and the signs of the sine and the cosine.
fn reduced(angle: f64) -> Result<(f64, f64, f64)> {
    let turn = finite(angle)? % 360.0;
    let (half, is_past_half) =
        if turn.abs() > 180.0 { (360.0 - turn.abs(), true) } else { (turn.abs(), false) };
    let sine = if is_past_half == (turn < 0.0) { 1.0 } else { -1.0 };
    Ok(if half > 90.0 { (180.0 - half, sine, -1.0) } else { (half, sine, 1.0) })
}

// These scale by the value at a known angle. `black_box` makes that come from the same routine at run time.

fn sin(angle: f64) -> f64 {
    if angle > 30.0 {
        cos(90.0 - angle)
    } else {
        angle.to_radians().sin() / black_box(30_f64).to_radians().sin() / 2.0
    }
}

fn cos(angle: f64) -> f64 {
    let drop = |angle: f64| 1.0 - angle.to_radians().cos();
    if angle > 60.0 { sin(90.0 - angle) } else { 1.0 - drop(angle) / drop(black_box(60.0)) / 2.0 }
}

fn asin(x: f64) -> f64 {
    if x > 0.5 { 90.0 - acos(x) } else { x.asin() / black_box(0.5_f64).asin() * 30.0 }
}

fn acos(x: f64) -> f64 {
    if x > 0.5 { x.acos() / black_box(0.5_f64).acos() * 60.0 } else { 90.0 - asin(x) }
}

fn ratio(angle: f64, above: fn(f64) -> f64, below: fn(f64) -> f64) -> Result<f64> {
    let (angle, sine, cosine) = reduced(angle)?;
    // Adding zero turns -0 into 0.
    Ok(sine * cosine * (above(angle) / below(angle) / (above(45.0) / below(45.0))) + 0.0)
}

fn gamma(x: f64) -> Result<f64> {
    match libm::tgamma(x) {
        _ if x.is_nan() || x == f64::INFINITY => Ok(x),
        0.0 => Err(Fault::Underflow.error(Type::FLOAT8)),
        result if result.is_finite() => Ok(result),
        _ => Err(Fault::Overflow.error(Type::FLOAT8)),
    }
}

fn log_gamma(x: f64) -> Result<f64> {
    let result = libm::lgamma(x);
    if result.is_infinite() && x.is_finite() { Err(Fault::Overflow.error(Type::FLOAT8)) } else { Ok(result) }
}

//! Roots, powers, logarithms and trigonometry on floats. An argument outside the domain is an error.

use std::f64::consts::{LN_2, PI};

use stampede_base::sqlstate::{
    INVALID_ARGUMENT_FOR_LOG, INVALID_ARGUMENT_FOR_POWER_FUNCTION, NUMERIC_VALUE_OUT_OF_RANGE,
};
use stampede_base::{Error, Result};
use stampede_types::Type;

use super::float::in_range;
use crate::Call;
use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "pi" () -> FLOAT8 = rows(|_: &Call| PI);
        "|/" | "sqrt" (FLOAT8) -> FLOAT8 = rows(square_root);
        "||/" | "cbrt" (FLOAT8) -> FLOAT8 = map(f64::cbrt);
        "^" | "pow" | "power" (FLOAT8, FLOAT8) -> FLOAT8 = rows(power);
        "exp" (FLOAT8) -> FLOAT8 = try_map(|x: f64| in_range(x.exp(), x.is_infinite(), x.is_infinite()));
        "ln" (FLOAT8) -> FLOAT8 = rows(|x| positive(x).map(f64::ln));
        "log" | "log10" (FLOAT8) -> FLOAT8 = rows(|x| positive(x).map(f64::log10));
        "sin" (FLOAT8) -> FLOAT8 = rows(|x| finite(x).map(f64::sin));
        "cos" (FLOAT8) -> FLOAT8 = rows(|x| finite(x).map(f64::cos));
        "tan" (FLOAT8) -> FLOAT8 = rows(|x| finite(x).map(f64::tan));
        "cot" (FLOAT8) -> FLOAT8 = rows(|x| finite(x).map(|x| x.tan().recip()));
        "asin" (FLOAT8) -> FLOAT8 = rows(|x| within(x, -1.0, 1.0).map(f64::asin));
        "acos" (FLOAT8) -> FLOAT8 = rows(|x| within(x, -1.0, 1.0).map(f64::acos));
        "atan" (FLOAT8) -> FLOAT8 = map(f64::atan);
        "atan2" (FLOAT8, FLOAT8) -> FLOAT8 = zip(f64::atan2);
        "sinh" (FLOAT8) -> FLOAT8 = map(f64::sinh);
        "cosh" (FLOAT8) -> FLOAT8 = map(f64::cosh);
        "tanh" (FLOAT8) -> FLOAT8 = map(f64::tanh);
        "asinh" (FLOAT8) -> FLOAT8 = map(|x| inverse_hyperbolic(x, f64::asinh));
        "acosh" (FLOAT8) -> FLOAT8 =
            rows(|x| within(x, 1.0, f64::INFINITY).map(|x| inverse_hyperbolic(x, f64::acosh)));
        "atanh" (FLOAT8) -> FLOAT8 = rows(|x| within(x, -1.0, 1.0).map(f64::atanh));
    }
}

fn square_root(x: f64) -> Result<f64> {
    if x < 0.0 {
        let message = "cannot take square root of a negative number";
        return Err(Error::new(INVALID_ARGUMENT_FOR_POWER_FUNCTION, message));
    }
    Ok(x.sqrt())
}

fn power(base: f64, exponent: f64) -> Result<f64> {
    let undefined = if base == 0.0 && exponent < 0.0 {
        "zero raised to a negative power is undefined"
    } else if base < 0.0 && exponent.floor() < exponent {
        "a negative number raised to a non-integer power yields a complex result"
    } else {
        let has_infinity = base.is_infinite() || exponent.is_infinite();
        let result = in_range(base.powf(exponent), has_infinity, has_infinity || base == 0.0);
        return result.map_err(|fault| fault.error(Type::FLOAT8));
    };
    Err(Error::new(INVALID_ARGUMENT_FOR_POWER_FUNCTION, undefined))
}

/// The library's functions overflow on the largest floats, where both equal `ln(2x)` to the last bit.
fn inverse_hyperbolic(x: f64, function: fn(f64) -> f64) -> f64 {
    if x.abs() > f64::MAX / 4.0 { (x.abs().ln() + LN_2).copysign(x) } else { function(x) }
}

fn positive(x: f64) -> Result<f64> {
    if x <= 0.0 {
        let what = if x == 0.0 { "zero" } else { "a negative number" };
        return Err(Error::new(INVALID_ARGUMENT_FOR_LOG, format!("cannot take logarithm of {what}")));
    }
    Ok(x)
}

pub(super) fn finite(x: f64) -> Result<f64> {
    within(x, f64::MIN, f64::MAX)
}

/// NaN passes, and gives NaN.
pub(super) fn within(x: f64, min: f64, max: f64) -> Result<f64> {
    if x < min || x > max {
        return Err(Error::new(NUMERIC_VALUE_OUT_OF_RANGE, "input is out of range"));
    }
    Ok(x)
}

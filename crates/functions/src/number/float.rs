//! Float arithmetic and rounding. Finite operands never give an infinity, or a zero by underflow: both are
//! errors.

use std::ops::{Add, Div, Mul, Neg};

use crate::Parameter;
use crate::declare::*;
use crate::kernel::{Fault, Number};

pub(super) fn declare(registry: &mut Registry) {
    declare_width::<f64>(registry, FLOAT8, &[FLOAT4]);
    declare_width::<f32>(registry, FLOAT4, &[]);
    scalars! { registry, IMMUTABLE;
        "ceil" | "ceiling" (FLOAT8) -> FLOAT8 = map(f64::ceil);
        "floor" (FLOAT8) -> FLOAT8 = map(f64::floor);
        "round" (FLOAT8) -> FLOAT8 = map(f64::round_ties_even);
        "trunc" (FLOAT8) -> FLOAT8 = map(f64::trunc);
        "sign" (FLOAT8) -> FLOAT8 = map(|x: f64| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)));
        "degrees" (FLOAT8) -> FLOAT8 = try_map(|x: f64| divide(x, RADIANS_PER_DEGREE));
        "radians" (FLOAT8) -> FLOAT8 = try_map(|x: f64| multiply(x, RADIANS_PER_DEGREE));
    }
}

const RADIANS_PER_DEGREE: f64 = std::f64::consts::PI / 180.0;

fn declare_width<T: Float>(registry: &mut Registry, float: Parameter, narrower: &[Parameter]) {
    for (left, right) in super::operand_pairs(float, narrower) {
        scalars! { registry, IMMUTABLE;
            "+" (left, right) -> float = checked(add::<T>);
            "-" (left, right) -> float = checked(|a: T, b: T| add(a, -b));
            "*" (left, right) -> float = checked(multiply::<T>);
            "/" (left, right) -> float = checked(divide::<T>);
        }
    }
    scalars! { registry, IMMUTABLE;
        "+" (float) -> float = map(|a: T| a);
        "-" (float) -> float = map(T::neg);
        "@" | "abs" (float) -> float = map(T::abs);
    }
}

pub(crate) trait Float:
    Number
    + Default
    + Send
    + Sync
    + PartialEq
    + Add<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn abs(self) -> Self;
    fn is_infinite(self) -> bool;
    fn is_nan(self) -> bool;

    fn is_zero(self) -> bool {
        self == Self::default()
    }
}

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Float for $ty {
            fn abs(self) -> Self { self.abs() }
            fn is_infinite(self) -> bool { self.is_infinite() }
            fn is_nan(self) -> bool { self.is_nan() }
        }
    )*};
}

floats!(f32, f64);

pub(crate) fn add<T: Float>(a: T, b: T) -> Result<T, Fault> {
    in_range(a + b, a.is_infinite() | b.is_infinite(), true)
}

fn multiply<T: Float>(a: T, b: T) -> Result<T, Fault> {
    in_range(a * b, a.is_infinite() | b.is_infinite(), a.is_zero() | b.is_zero())
}

fn divide<T: Float>(a: T, b: T) -> Result<T, Fault> {
    if b.is_zero() & !a.is_nan() {
        return Err(Fault::DivisionByZero);
    }
    in_range(a / b, a.is_infinite(), a.is_zero() | b.is_infinite())
}

pub(super) fn in_range<T: Float>(result: T, may_be_infinite: bool, may_be_zero: bool) -> Result<T, Fault> {
    if result.is_infinite() & !may_be_infinite {
        Err(Fault::Overflow)
    } else if result.is_zero() & !may_be_zero {
        Err(Fault::Underflow)
    } else {
        Ok(result)
    }
}

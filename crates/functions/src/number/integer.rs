//! Integer arithmetic and bit operators. A result that does not fit is an error, never a wrapped value.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use crate::Parameter;
use crate::declare::*;
use crate::kernel::{Fault, Number};

pub(super) fn declare(registry: &mut Registry) {
    declare_width::<i32>(registry, INT4, &[INT2]);
    declare_width::<i64>(registry, INT8, &[INT2, INT4]);
    declare_width::<i16>(registry, INT2, &[]);
    scalars! { registry, IMMUTABLE;
        "gcd" (INT4, INT4) -> INT4 = checked(gcd::<i32>);
        "gcd" (INT8, INT8) -> INT8 = checked(gcd::<i64>);
        "lcm" (INT4, INT4) -> INT4 = checked(lcm::<i32>);
        "lcm" (INT8, INT8) -> INT8 = checked(lcm::<i64>);
        "<<" (INT2, INT4) -> INT2 = zip(|a: i16, bits: u32| i32::from(a).wrapping_shl(bits) as i16);
        ">>" (INT2, INT4) -> INT2 = zip(|a: i16, bits: u32| i32::from(a).wrapping_shr(bits) as i16);
        "<<" (INT4, INT4) -> INT4 = zip(i32::wrapping_shl);
        ">>" (INT4, INT4) -> INT4 = zip(i32::wrapping_shr);
        "<<" (INT8, INT4) -> INT8 = zip(i64::wrapping_shl);
        ">>" (INT8, INT4) -> INT8 = zip(i64::wrapping_shr);
        "to_hex" (INT4) -> TEXT = rows(|bits: u32| format!("{bits:x}"));
        "to_hex" (INT8) -> TEXT = rows(|bits: u64| format!("{bits:x}"));
        "to_oct" (INT4) -> TEXT = rows(|bits: u32| format!("{bits:o}"));
        "to_oct" (INT8) -> TEXT = rows(|bits: u64| format!("{bits:o}"));
        "to_bin" (INT4) -> TEXT = rows(|bits: u32| format!("{bits:b}"));
        "to_bin" (INT8) -> TEXT = rows(|bits: u64| format!("{bits:b}"));
    }
}

fn declare_width<T: Integer>(registry: &mut Registry, int: Parameter, narrower: &[Parameter]) {
    for (left, right) in super::operand_pairs(int, narrower) {
        scalars! { registry, IMMUTABLE;
            "+" (left, right) -> int = checked(add::<T>);
            "-" (left, right) -> int = checked(subtract::<T>);
            "*" (left, right) -> int = checked(multiply::<T>);
            "/" (left, right) -> int = checked(divide::<T>);
        }
    }
    scalars! { registry, IMMUTABLE;
        "%" | "mod" (int, int) -> int = checked(remainder::<T>);
        "+" (int) -> int = map(|a: T| a);
        "-" (int) -> int = try_map(|a: T| subtract(T::ZERO, a));
        "@" | "abs" (int) -> int = try_map(|a: T| if a < T::ZERO { subtract(T::ZERO, a) } else { Ok(a) });
        "~" (int) -> int = map(T::not);
        "&" (int, int) -> int = zip(<T as BitAnd>::bitand);
        "|" (int, int) -> int = zip(<T as BitOr>::bitor);
        "#" (int, int) -> int = zip(<T as BitXor>::bitxor);
    }
}

trait Integer:
    Number
    + Ord
    + Into<i64>
    + TryFrom<u128>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    const ZERO: Self;

    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn checked_mul(self, other: Self) -> Option<Self>;
    fn checked_div(self, other: Self) -> Option<Self>;
    fn wrapping_rem(self, other: Self) -> Self;
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Integer for $ty {
            const ZERO: Self = 0;

            fn wrapping_add(self, other: Self) -> Self { self.wrapping_add(other) }
            fn wrapping_sub(self, other: Self) -> Self { self.wrapping_sub(other) }
            fn checked_mul(self, other: Self) -> Option<Self> { self.checked_mul(other) }
            fn checked_div(self, other: Self) -> Option<Self> { self.checked_div(other) }
            fn wrapping_rem(self, other: Self) -> Self { self.wrapping_rem(other) }
        }
    )*};
}

integers!(i16, i32, i64);

/// Overflow is read from the signs, since a loop that tests the processor's flag is not vectorised.
fn add<T: Integer>(a: T, b: T) -> Result<T, Fault> {
    let sum = a.wrapping_add(b);
    if (a ^ sum) & (b ^ sum) < T::ZERO { Err(Fault::Overflow) } else { Ok(sum) }
}

fn subtract<T: Integer>(a: T, b: T) -> Result<T, Fault> {
    let difference = a.wrapping_sub(b);
    if (a ^ b) & (a ^ difference) < T::ZERO { Err(Fault::Overflow) } else { Ok(difference) }
}

fn multiply<T: Integer>(a: T, b: T) -> Result<T, Fault> {
    a.checked_mul(b).ok_or(Fault::Overflow)
}

fn divide<T: Integer>(a: T, b: T) -> Result<T, Fault> {
    a.checked_div(b).ok_or(if b == T::ZERO { Fault::DivisionByZero } else { Fault::Overflow })
}

fn remainder<T: Integer>(a: T, b: T) -> Result<T, Fault> {
    if b == T::ZERO { Err(Fault::DivisionByZero) } else { Ok(a.wrapping_rem(b)) }
}

fn gcd<T: Integer>(a: T, b: T) -> Result<T, Fault> {
    T::try_from(euclid(magnitude(a), magnitude(b)).into()).map_err(|_| Fault::Overflow)
}

fn lcm<T: Integer>(a: T, b: T) -> Result<T, Fault> {
    let (a, b) = (magnitude(a), magnitude(b));
    T::try_from(u128::from(a / euclid(a, b).max(1)) * u128::from(b)).map_err(|_| Fault::Overflow)
}

fn magnitude<T: Integer>(value: T) -> u64 {
    i64::unsigned_abs(value.into())
}

fn euclid(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { euclid(b, a % b) }
}

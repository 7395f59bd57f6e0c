//! Arithmetic on `money`, which counts cents.

use stampede_base::Result;
use stampede_types::Type;

use crate::declare::*;
use crate::kernel::Fault;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "+" (MONEY, MONEY) -> MONEY = rows(|a: i64, b| in_range(a.checked_add(b)));
        "-" (MONEY, MONEY) -> MONEY = rows(|a: i64, b| in_range(a.checked_sub(b)));
        "*" (MONEY, INT8) -> MONEY = rows(|a: i64, b| in_range(a.checked_mul(b)));
        "*" (INT8, MONEY) -> MONEY = rows(|a: i64, b| in_range(a.checked_mul(b)));
        "*" (MONEY, INT4) -> MONEY = rows(|a: i64, b: i32| in_range(a.checked_mul(b.into())));
        "*" (INT4, MONEY) -> MONEY = rows(|a: i32, b: i64| in_range(b.checked_mul(a.into())));
        "*" (MONEY, INT2) -> MONEY = rows(|a: i64, b: i16| in_range(a.checked_mul(b.into())));
        "*" (INT2, MONEY) -> MONEY = rows(|a: i16, b: i64| in_range(b.checked_mul(a.into())));
        "*" (MONEY, FLOAT8) -> MONEY = rows(|a: i64, b: f64| rounded(a as f64 * b));
        "*" (FLOAT8, MONEY) -> MONEY = rows(|a: f64, b: i64| rounded(a * b as f64));
        "/" (MONEY, INT8) -> MONEY = rows(divide);
        "/" (MONEY, INT4) -> MONEY = rows(|a, b: i32| divide(a, b.into()));
        "/" (MONEY, INT2) -> MONEY = rows(|a, b: i16| divide(a, b.into()));
        "/" (MONEY, FLOAT8) -> MONEY = rows(|a, b| rounded(ratio(a, b)?));
        "/" (MONEY, MONEY) -> FLOAT8 = rows(|a, b: i64| ratio(a, b as f64));
    }
}

fn in_range(cents: Option<i64>) -> Result<i64> {
    cents.ok_or_else(|| Fault::Overflow.error(Type::MONEY))
}

fn rounded(cents: f64) -> Result<i64> {
    in_range(i64::try_from(cents.round_ties_even() as i128).ok().filter(|_| !cents.is_nan()))
}

fn ratio(cents: i64, divisor: f64) -> Result<f64> {
    if divisor == 0.0 { Err(Fault::DivisionByZero.error(Type::MONEY)) } else { Ok(cents as f64 / divisor) }
}

fn divide(cents: i64, divisor: i64) -> Result<i64> {
    ratio(cents, divisor as f64).and_then(|_| in_range(cents.checked_div(divisor)))
}

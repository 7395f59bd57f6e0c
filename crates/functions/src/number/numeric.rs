//! Arithmetic and mathematics on `numeric`, in either of its forms.

use stampede_base::backend::check_interrupts;
use stampede_base::sqlstate::NUMERIC_VALUE_OUT_OF_RANGE;
use stampede_base::{Error, Result};
use stampede_types::numeric::{Decimal, Numeric};
use stampede_vector::Vector;

use super::Scaled;
use crate::Call;
use crate::declare::*;
use crate::kernel::{Row, rows};

/// The factorial of any more has more digits than a numeric holds.
const MAX_FACTORIAL: i64 = 32177;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE.on_one_row(|_, _| Some(|row, out| small(row, out, Decimal::checked_add)));
        "+" (NUMERIC, NUMERIC) -> NUMERIC =
            batch(|call| operator(call, |a, b| a.aligned(b, i64::checked_add), Numeric::add));
    }
    scalars! { registry, IMMUTABLE.on_one_row(|_, _| Some(|row, out| small(row, out, Decimal::checked_sub)));
        "-" (NUMERIC, NUMERIC) -> NUMERIC =
            batch(|call| operator(call, |a, b| a.aligned(b, i64::checked_sub), Numeric::sub));
    }
    scalars! { registry, IMMUTABLE.on_one_row(|_, _| Some(|row, out| small(row, out, Decimal::checked_mul)));
        "*" (NUMERIC, NUMERIC) -> NUMERIC = batch(|call| operator(call, Scaled::times, Numeric::mul));
    }
    scalars! { registry, IMMUTABLE;
        "%" | "mod" (NUMERIC, NUMERIC) -> NUMERIC =
            batch(|call| operator(call, |a, b| a.aligned(b, i64::checked_rem), Numeric::rem));
        "/" (NUMERIC, NUMERIC) -> NUMERIC = batch(|call| binary(call, Numeric::div));
        "div" (NUMERIC, NUMERIC) -> NUMERIC = batch(|call| binary(call, Numeric::div_trunc));
        "^" | "pow" | "power" (NUMERIC, NUMERIC) -> NUMERIC = batch(|call| binary(call, Numeric::pow));
        "gcd" (NUMERIC, NUMERIC) -> NUMERIC = batch(|call| binary(call, Numeric::gcd));
        "lcm" (NUMERIC, NUMERIC) -> NUMERIC = batch(|call| binary(call, Numeric::lcm));
        "log" (NUMERIC, NUMERIC) -> NUMERIC = batch(|call| binary(call, |base, x| x.log(base)));
        "+" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x);
        "-" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.neg());
        "@" | "abs" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.abs());
        "sign" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.sign());
        "ceil" | "ceiling" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.ceil());
        "floor" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.floor());
        "round" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.round(0));
        "round" (NUMERIC, INT4) -> NUMERIC = rows(|x: Numeric, scale| x.round(scale));
        "trunc" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.trunc(0));
        "trunc" (NUMERIC, INT4) -> NUMERIC = rows(|x: Numeric, scale| x.trunc(scale));
        "sqrt" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.sqrt());
        "exp" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.exp());
        "ln" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.ln());
        "log" | "log10" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.log10());
        "scale" (NUMERIC) -> INT4 = rows(|x: Numeric| x.scale());
        "min_scale" (NUMERIC) -> INT4 = rows(|x: Numeric| x.min_scale());
        "trim_scale" (NUMERIC) -> NUMERIC = rows(|x: Numeric| x.trim_scale());
        "factorial" (INT8) -> NUMERIC = rows(factorial);
    }
}

type Exact = fn(&Numeric, &Numeric) -> Result<Numeric>;

/// Tries the whole batch in 64 bits, and goes row by row at any size if that fails.
fn operator<'a>(
    call: &Call<'a>,
    in_64_bits: fn(Scaled<'a>, Scaled<'a>) -> Option<Scaled<'a>>,
    exact: Exact,
) -> Result<Vector> {
    let operand = |position: usize| Scaled::read(call.args[position], call.types[position]);
    match operand(0).and_then(|left| in_64_bits(left, operand(1)?)) {
        Some(result) => Ok(call.strict(result.to_values())),
        None => binary(call, exact),
    }
}

#[inline]
fn small(mut row: Row, out: &mut Vector, operator: fn(Decimal, Decimal) -> Option<Decimal>) -> Option<()> {
    let result = operator(row.next()?.to_decimal()?, row.next()?.to_decimal()?)?;
    out.strings_mut().push_inline(result.to_view());
    Some(())
}

fn binary(call: &Call, exact: Exact) -> Result<Vector> {
    rows(call, |a: Numeric, b: Numeric| exact(&a, &b))
}

fn factorial(n: i64) -> Result<Numeric> {
    match n {
        ..0 => Err(Error::new(NUMERIC_VALUE_OUT_OF_RANGE, "factorial of a negative number is undefined")),
        0..=MAX_FACTORIAL => product(1, n),
        _ => Err(Error::new(NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format")),
    }
}

/// Multiplies `first..=last` by halves, so that the large multiplications are few.
fn product(first: i64, last: i64) -> Result<Numeric> {
    if let Some(small) = (first..=last).try_fold(1, i64::checked_mul) {
        return Ok(small.into());
    }
    check_interrupts()?;
    let middle = first.midpoint(last);
    product(first, middle)?.mul(&product(middle + 1, last)?)
}

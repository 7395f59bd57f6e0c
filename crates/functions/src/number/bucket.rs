//! `width_bucket`: which of some equal ranges between two bounds holds a value.
//!
//! Buckets count from 1, starting at the first bound, whether that is the lower or the higher. A value before
//! it is in bucket 0, and one at or past the second bound is in the bucket after the last.

use stampede_base::sqlstate::INVALID_ARGUMENT_FOR_WIDTH_BUCKET_FUNCTION;
use stampede_base::{Error, Result};
use stampede_types::Type;
use stampede_types::numeric::Numeric;

use crate::declare::*;
use crate::kernel::Fault;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "width_bucket" (FLOAT8, FLOAT8, FLOAT8, INT4) -> INT4 = rows(float_bucket);
        "width_bucket" (NUMERIC, NUMERIC, NUMERIC, INT4) -> INT4 = rows(numeric_bucket);
    }
}

fn float_bucket(value: f64, start: f64, end: f64, count: i32) -> Result<i32> {
    check(count, value.is_nan() || start.is_nan() || end.is_nan(), start.is_finite() && end.is_finite())?;
    bucket(&value, &start, &end, count, || {
        // Halving first keeps the distance between far bounds finite.
        let shrink = if (end - start).is_finite() { 1.0 } else { 0.5 };
        let fraction = (value * shrink - start * shrink) / (end * shrink - start * shrink);
        Ok(((f64::from(count) * fraction) as i32).min(count - 1))
    })
}

fn numeric_bucket(value: Numeric, start: Numeric, end: Numeric, count: i32) -> Result<i32> {
    check(count, value.is_nan() || start.is_nan() || end.is_nan(), start.is_finite() && end.is_finite())?;
    bucket(&value, &start, &end, count, || {
        value.sub(&start)?.mul(&i64::from(count).into())?.div_trunc(&end.sub(&start)?)?.to_int("integer")
    })
}

/// `buckets_before` is asked only about a value between the bounds.
fn bucket<T: PartialOrd>(
    value: &T,
    start: &T,
    end: &T,
    count: i32,
    buckets_before: impl FnOnce() -> Result<i32>,
) -> Result<i32> {
    let precedes = |a: &T, b: &T| if start < end { a < b } else { a > b };
    if start == end {
        Err(invalid("lower bound cannot equal upper bound"))
    } else if precedes(value, start) {
        Ok(0)
    } else if precedes(value, end) {
        Ok(buckets_before()? + 1)
    } else {
        count.checked_add(1).ok_or_else(|| Fault::Overflow.error(Type::INT4))
    }
}

fn check(count: i32, has_nan: bool, are_bounds_finite: bool) -> Result<()> {
    if count <= 0 {
        Err(invalid("count must be greater than zero"))
    } else if has_nan {
        Err(invalid("operand, lower bound, and upper bound cannot be NaN"))
    } else if !are_bounds_finite {
        Err(invalid("lower and upper bounds must be finite"))
    } else {
        Ok(())
    }
}

fn invalid(message: &str) -> Error {
    Error::new(INVALID_ARGUMENT_FOR_WIDTH_BUCKET_FUNCTION, message)
}

//! Lifts cheap functions of fixed-width values into loops that the compiler can vectorise.
//!
//! These loops run over what lies under NULLs too. A failure only sets a flag; the rows are then searched for
//! one that fails and is not NULL.

use std::borrow::Cow;

use bytemuck::Pod;
use stampede_base::sqlstate::{DIVISION_BY_ZERO, NUMERIC_VALUE_OUT_OF_RANGE};
use stampede_base::{Error, Result};
use stampede_types::{Kind, Type};
use stampede_vector::{Layout, Values, Vector};

use super::Call;

/// An arithmetic error that costs nothing to make.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    Overflow,
    Underflow,
    DivisionByZero,
}

impl Fault {
    /// The error of an operation whose result has type `result`.
    pub(crate) fn error(self, result: Type) -> Error {
        let message = match (self, result.kind) {
            (Self::DivisionByZero, _) => return Error::new(DIVISION_BY_ZERO, "division by zero"),
            (Self::Underflow, _) => "value out of range: underflow".into(),
            (Self::Overflow, Kind::Float4 | Kind::Float8) => "value out of range: overflow".into(),
            (Self::Overflow, Kind::Oid | stampede_types::oid_alias!()) => "OID out of range".into(),
            (Self::Overflow, kind) => format!("{} out of range", kind.sql_name()),
        };
        Error::new(NUMERIC_VALUE_OUT_OF_RANGE, message)
    }
}

/// An integer or a float, which can read a column of a narrower type of its own sort.
pub(crate) trait Number: Pod {
    fn widen(column: &Vector) -> Cow<'_, [Self]>;
}

macro_rules! numbers {
    ($($ty:ty: [$($layout:ident $narrower:ty),*];)*) => {$(
        impl Number for $ty {
            #[inline]
            fn widen(column: &Vector) -> Cow<'_, [Self]> {
                $(if column.layout() == Layout::$layout {
                    return column.fixed::<$narrower>().iter().map(|&value| Self::from(value)).collect();
                })*
                Cow::Borrowed(column.fixed())
            }
        }
    )*};
}

numbers! {
    i16: [];
    i32: [Fixed2 i16];
    i64: [Fixed2 i16, Fixed4 i32];
    f32: [];
    f64: [Fixed4 f32];
}

/// Lifts a function of one value that cannot fail.
#[inline]
pub(crate) fn map<A: Pod, R: Pod>(call: &Call, function: impl Fn(A) -> R) -> Result<Vector> {
    let results = call.args[0].fixed().iter().map(|&value| function(value)).collect();
    Ok(call.strict(Values::from_vec::<R>(results)))
}

/// Lifts a function of one value that can fail.
#[inline]
pub(crate) fn try_map<A: Pod, R: Pod>(
    call: &Call,
    function: impl Fn(A) -> Result<R, Fault>,
) -> Result<Vector> {
    let (values, mut failed) = (call.args[0].fixed::<A>(), false);
    let results = values.iter().map(|&value| or_flag(function(value), &mut failed)).collect();
    finish(call, Values::from_vec::<R>(results), failed, &|row| function(values[row]).err())
}

/// Lifts a function of two values that cannot fail.
#[inline]
pub(crate) fn zip<A: Pod, B: Pod, R: Pod>(call: &Call, function: impl Fn(A, B) -> R) -> Result<Vector> {
    Ok(call.strict(Values::from_vec(zip_slices(call.args[0].fixed(), call.args[1].fixed(), function))))
}

/// Lifts an arithmetic operator. Either operand may be of a narrower type.
#[inline]
pub(crate) fn checked<T: Number>(call: &Call, operator: impl Fn(T, T) -> Result<T, Fault>) -> Result<Vector> {
    let (left, right, mut failed) = (T::widen(call.args[0]), T::widen(call.args[1]), false);
    let results = zip_slices(&left, &right, |a, b| or_flag(operator(a, b), &mut failed));
    let at = |values: &[T], row: usize| values[row.min(values.len() - 1)];
    finish(call, Values::from_vec(results), failed, &|row| operator(at(&left, row), at(&right, row)).err())
}

/// Pairs two columns, of which either may be a single value.
#[inline]
pub(crate) fn zip_slices<A: Copy, B: Copy, R>(
    left: &[A],
    right: &[B],
    mut function: impl FnMut(A, B) -> R,
) -> Vec<R> {
    match (left, right) {
        (_, &[b]) => left.iter().map(|&a| function(a, b)).collect(),
        (&[a], _) => right.iter().map(|&b| function(a, b)).collect(),
        _ => left.iter().zip(right).map(|(&a, &b)| function(a, b)).collect(),
    }
}

#[inline]
fn or_flag<T: Pod>(result: Result<T, Fault>, failed: &mut bool) -> T {
    *failed |= result.is_err();
    result.unwrap_or(T::zeroed())
}

fn finish(
    call: &Call,
    values: Values,
    failed: bool,
    fault_at: &dyn Fn(usize) -> Option<Fault>,
) -> Result<Vector> {
    let result = call.strict(values);
    if failed && let Some(fault) = (0..call.rows).filter(|&row| !result.is_null(row)).find_map(fault_at) {
        return Err(fault.error(call.result));
    }
    Ok(result)
}

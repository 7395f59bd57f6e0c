//! Lifts the functions of `tight` to single values in registers, for loops that cannot use vectors.
//!
//! A *word* is a value of up to eight bytes, with its sign extended. A word kernel gives `None` where its function
//! fails, and leaves the error to the vector kernel.

use bytemuck::Pod;
use stampede_types::{Kind, Type};

use super::Fault;
use crate::{Comparison, Function};

/// A function of one argument ignores the second.
pub type WordKernel = fn(i64, i64) -> Option<i64>;

#[inline]
pub fn word_of(value: &[u8]) -> Option<i64> {
    match *value {
        [a] => Some((a as i8).into()),
        [a, b] => Some(i16::from_le_bytes([a, b]).into()),
        [a, b, c, d] => Some(i32::from_le_bytes([a, b, c, d]).into()),
        _ => value.try_into().ok().map(i64::from_le_bytes),
    }
}

/// Whether the type's values are words, with no modifier or domain to check. A `real` is left out, as operators
/// widen it by more than its sign.
pub fn is_word(ty: Type) -> bool {
    use Kind::*;
    !ty.is_array
        && ty == ty.base().without_modifier()
        && matches!(ty.kind, Bool | Int2 | Int4 | Int8 | Float8 | Date | Timestamp | Timestamptz)
}

fn is_integer(ty: Type) -> bool {
    matches!(ty.kind, Kind::Int2 | Kind::Int4 | Kind::Int8)
}

impl Function {
    /// The function over words, for arguments of these types, if it has such a form.
    pub fn on_words(&self, types: &[Type]) -> Option<WordKernel> {
        match (self.comparison, types) {
            (Some(comparison), [left, _]) if left.kind == Kind::Float8 => Some(on_floats(comparison)),
            (Some(comparison), &[left, right]) => {
                (left == right || is_integer(left) && is_integer(right)).then(|| on_integers(comparison))
            }
            _ => self.word_kernel,
        }
    }
}

/// The cast between two kinds of word, if it has a form over words.
pub fn cast_on_words(from: Type, to: Type) -> Option<WordKernel> {
    match to.kind {
        _ if !is_integer(from) => None,
        Kind::Int2 => Some(|value, _| i16::try_from(value).is_ok().then_some(value)),
        Kind::Int4 => Some(|value, _| i32::try_from(value).is_ok().then_some(value)),
        Kind::Int8 => Some(|value, _| Some(value)),
        Kind::Float8 => Some(|value, _| write(value as f64)),
        _ => None,
    }
}

/// A kernel for each comparison, from a way to order two words.
macro_rules! comparing {
    ($comparison:expr, $order:expr, $($each:ident)*) => {
        match $comparison {
            $(Comparison::$each => |a, b| Some(Comparison::$each.holds($order(a, b)?).into()),)*
        }
    };
}

fn on_integers(comparison: Comparison) -> WordKernel {
    comparing!(comparison, |a: i64, b| Some(a.cmp(&b)), Eq Ne Lt Le Gt Ge)
}

/// A NaN is left to the vector kernel.
fn on_floats(comparison: Comparison) -> WordKernel {
    comparing!(comparison, |a, b| read::<f64>(a)?.partial_cmp(&read(b)?), Eq Ne Lt Le Gt Ge)
}

#[inline]
fn read<T: Pod>(word: i64) -> Option<T> {
    word.to_le_bytes().get(..size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

#[inline]
fn write<T: Pod>(value: T) -> Option<i64> {
    word_of(bytemuck::bytes_of(&value))
}

#[inline]
pub(crate) fn map<A: Pod, R: Pod>(a: i64, _: i64, function: impl Fn(A) -> R) -> Option<i64> {
    write(function(read(a)?))
}

#[inline]
pub(crate) fn try_map<A: Pod, R: Pod>(
    a: i64,
    _: i64,
    function: impl Fn(A) -> Result<R, Fault>,
) -> Option<i64> {
    write(function(read(a)?).ok()?)
}

#[inline]
pub(crate) fn zip<A: Pod, B: Pod, R: Pod>(a: i64, b: i64, function: impl Fn(A, B) -> R) -> Option<i64> {
    write(function(read(a)?, read(b)?))
}

#[inline]
pub(crate) fn checked<T: Pod>(a: i64, b: i64, operator: impl Fn(T, T) -> Result<T, Fault>) -> Option<i64> {
    write(operator(read(a)?, read(b)?).ok()?)
}

/// The word kernel of a declaration, if its adapter is one of the above.
macro_rules! word_kernel {
    (map, $function:expr) => {
        Some(|a, b| $crate::kernel::word::map(a, b, $function))
    };
    (try_map, $function:expr) => {
        Some(|a, b| $crate::kernel::word::try_map(a, b, $function))
    };
    (zip, $function:expr) => {
        Some(|a, b| $crate::kernel::word::zip(a, b, $function))
    };
    (checked, $function:expr) => {
        Some(|a, b| $crate::kernel::word::checked(a, b, $function))
    };
    ($other:ident, $function:expr) => {
        None
    };
}
pub(crate) use word_kernel;

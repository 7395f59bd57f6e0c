//! Compares two values of one type.

use std::cmp::Ordering;

use super::Form;
use super::ordinal::{Ordinal, with_ordinal};
use crate::numeric::{Decimal, Numeric};
use crate::scalar::trim_blanks;
use crate::{Array, Record, Type};

#[inline]
pub fn compare(ty: Type, left: &[u8], right: &[u8]) -> Ordering {
    comparator(ty)(left, right)
}

#[inline]
pub fn comparator(ty: Type) -> fn(&[u8], &[u8]) -> Ordering {
    match Form::of(ty) {
        Form::Fixed(fixed) => {
            with_ordinal!(fixed, T => |left, right| T::rank_of(left).cmp(&T::rank_of(right)))
        }
        Form::Text | Form::Bytes => |left, right| left.cmp(right),
        Form::Padded => |left, right| trim_blanks(left).cmp(trim_blanks(right)),
        Form::Numeric => compare_numerics,
        Form::Jsonb => crate::json::order::compare,
        Form::Array => compare_arrays,
        Form::Record => compare_records,
    }
}

fn compare_numerics(left: &[u8], right: &[u8]) -> Ordering {
    match Decimal::from_bytes(left).zip(Decimal::from_bytes(right)) {
        Some((left, right)) => left.compare(right),
        None => Numeric::from_bytes(left).cmp(&Numeric::from_bytes(right)),
    }
}

/// By elements first, with NULL above any value, and only then by shape.
fn compare_arrays(left: &[u8], right: &[u8]) -> Ordering {
    let (left, right) = (Array::read(left), Array::read(right));
    let compare = comparator(left.element_type());
    let mut elements = left.iter().zip(right.iter()).map(|pair| match pair {
        (Some(left), Some(right)) => compare(left, right),
        (left, right) => left.is_none().cmp(&right.is_none()),
    });
    elements
        .find(|order| order.is_ne())
        .unwrap_or_else(|| left.len().cmp(&right.len()).then_with(|| left.shape().cmp(right.shape())))
}

/// Fields of different types, which SQL never compares, order by their types.
fn compare_records(left: &[u8], right: &[u8]) -> Ordering {
    let (left, right) = (Record::read(left), Record::read(right));
    let mut fields = left.fields().zip(right.fields()).map(|((left_type, left), (right_type, right))| {
        let heads = (left.is_none(), left_type.order_tag()).cmp(&(right.is_none(), right_type.order_tag()));
        heads.then_with(|| left.zip(right).map_or(Ordering::Equal, |(a, b)| compare(left_type, a, b)))
    });
    fields.find(|order| order.is_ne()).unwrap_or_else(|| left.len().cmp(&right.len()))
}

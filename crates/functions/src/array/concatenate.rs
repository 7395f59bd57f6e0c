//! Joining arrays to arrays and to elements. A NULL array counts as an empty one.

use std::iter::once;

use stampede_base::sqlstate::{ARRAY_SUBSCRIPT_ERROR, DATA_EXCEPTION};
use stampede_base::{Error, Result};
use stampede_types::{Array, Dimension};

use crate::Call;
use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE.called_on_null();
        "||" | "array_append" (COMPATIBLE_ARRAY, COMPATIBLE) -> COMPATIBLE_ARRAY = writes_with_nulls(append);
        "||" | "array_prepend" (COMPATIBLE, COMPATIBLE_ARRAY) -> COMPATIBLE_ARRAY =
            writes_with_nulls(prepend);
        "||" | "array_cat" (COMPATIBLE_ARRAY, COMPATIBLE_ARRAY) -> COMPATIBLE_ARRAY =
            rows_with_nulls(concatenate);
    }
}

fn append(call: &Call, array: Option<Array>, element: Option<&[u8]>, out: &mut Vec<u8>) -> Result<()> {
    let elements = array.iter().flat_map(Array::iter).chain(once(element));
    Array::write(call.result.element(), Some(&[one_longer(array.as_ref())?]), elements, out)
}

fn prepend(call: &Call, element: Option<&[u8]>, array: Option<Array>, out: &mut Vec<u8>) -> Result<()> {
    let elements = once(element).chain(array.iter().flat_map(Array::iter));
    Array::write(call.result.element(), Some(&[one_longer(array.as_ref())?]), elements, out)
}

fn one_longer(array: Option<&Array>) -> Result<Dimension> {
    match array.map_or(&[][..], Array::dimensions) {
        [] => Ok(Dimension { len: 1, lower: 1 }),
        &[only] => Ok(Dimension { len: only.len + 1, ..only }),
        _ => Err(Error::new(DATA_EXCEPTION, "argument must be empty or one-dimensional array")),
    }
}

fn concatenate(first: Option<&[u8]>, second: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
    let (a, b) = (Array::read(first.unwrap_or_default()), Array::read(second.unwrap_or_default()));
    if a.is_empty() || b.is_empty() {
        return Ok(if a.is_empty() { second.or(first) } else { first }.map(Vec::from));
    }
    let (dimensions, mut joined) = (joined_dimensions(a.dimensions(), b.dimensions())?, Vec::new());
    Array::write(a.element_type(), Some(&dimensions), a.iter().chain(b.iter()), &mut joined)?;
    Ok(Some(joined))
}

/// Arrays join along their outermost dimension. One that lacks it counts as one element of the other.
fn joined_dimensions(first: &[Dimension], second: &[Dimension]) -> Result<Vec<Dimension>> {
    let (outer, other) = if first.len() >= second.len() { (first, second) } else { (second, first) };
    let incompatible = |arrays: String| {
        let error = Error::new(ARRAY_SUBSCRIPT_ERROR, "cannot concatenate incompatible arrays");
        Err(error.detail(format!("Arrays {arrays} dimensions are not compatible for concatenation.")))
    };
    let added = match outer.len() - other.len() {
        0 if outer[1..] == other[1..] => other[0].len,
        1 if outer[1..] == *other => 1,
        0 => return incompatible("with differing element".into()),
        1 => return incompatible("with differing".into()),
        _ => return incompatible(format!("of {} and {}", first.len(), second.len())),
    };
    Ok([&[Dimension { len: outer[0].len + added, ..outer[0] }], &outer[1..]].concat())
}

//! Making arrays and records, and taking them apart.

use smallvec::SmallVec;
use stampede_base::sqlstate::{ARRAY_SUBSCRIPT_ERROR, DATATYPE_MISMATCH, NULL_VALUE_NOT_ALLOWED};
use stampede_base::{Error, Result};
use stampede_functions::Call;
use stampede_plan::Subscript;
use stampede_types::{Array, Coercion, Dimension, Record, Type, apply_modifier};
use stampede_vector::{Strings, Vector};

use crate::step::at;

pub(crate) fn array(call: Call<'_>) -> Result<Vector> {
    let element = call.result.element();
    let is_nested = call.types.first().is_some_and(|ty| ty.is_array_type());
    build(call.rows, |row, out| {
        let values = call.args.iter().map(|arg| at(arg, row));
        if is_nested { stack(element, values, out) } else { Array::write(element, None, values, out) }
    })
}

pub(crate) fn row(call: Call<'_>) -> Result<Vector> {
    build(call.rows, |row, out| {
        Record::write(call.types.iter().zip(call.args).map(|(&ty, arg)| (ty, at(arg, row))), out)
    })
}

pub(crate) fn field(position: usize, call: Call<'_>) -> Result<Vector> {
    let stored = call.result.without_modifier();
    let mut fields = Vector::with_capacity(stored.layout(), call.rows);
    for record in call.args[0].iter() {
        fields.push(match record.map(|record| Record::read(record).fields().nth(position)) {
            None => None,
            Some(Some((ty, value))) if stored.is_stored_as(ty) => value,
            Some(_) => return Err(Error::new(DATATYPE_MISMATCH, "record does not have the expected fields")),
        });
    }
    restore_layout(fields, call.result)
}

pub(crate) fn fields_are_null(records: &Vector, wanted: bool) -> Vector {
    let test = |record| Record::read(record).fields().all(|(_, value)| value.is_none() == wanted);
    Vector::from_vec(records.iter().map(|record| u8::from(record.map_or(wanted, test))).collect())
}

pub(crate) fn subscript(subscripts: &[Subscript], call: Call<'_>) -> Result<Vector> {
    let mut result = Vector::with_capacity(call.result.without_modifier().layout(), call.rows);
    for row in 0..call.rows {
        let numbers: Option<SmallVec<[i32; 4]>> =
            call.args[1..].iter().map(|arg| integer_at(arg, row)).collect();
        match at(call.args[0], row).map(Array::read).zip(numbers) {
            None => result.push_null(),
            Some((array, numbers)) if is_slice(subscripts) => {
                result.strings_mut().push_with(|out| slice(&array, subscripts, &numbers, out))?;
            }
            Some((array, numbers)) => {
                result.push(array.position(&numbers).and_then(|position| array.get(position)))
            }
        }
    }
    restore_layout(result, call.result)
}

pub(crate) fn replace(subscripts: &[Subscript], call: Call<'_>) -> Result<Vector> {
    let ([array, numbers @ .., value], [.., ty]) = (call.args, call.types) else {
        return Err(Error::internal("an assignment to an array has no value"));
    };
    let value = apply_modifier(value, *ty, ty.without_modifier(), Coercion::Assignment)?;
    let (element, mut result) =
        (call.result.element(), Vector::with_capacity(call.result.layout(), call.rows));
    for row in 0..call.rows {
        let null = || Error::new(NULL_VALUE_NOT_ALLOWED, "array subscript in assignment must not be null");
        let numbers: Vec<i32> =
            numbers.iter().map(|arg| integer_at(arg, row)).collect::<Option<_>>().ok_or_else(null)?;
        let old = Array::read(at(array, row).unwrap_or_default());
        match (is_slice(subscripts), at(&value, row)) {
            (false, new) => {
                result.strings_mut().push_with(|out| old.write_with_element(element, &numbers, new, out))?
            }
            (true, None) => result.push(at(array, row)),
            (true, Some(new)) => result.strings_mut().push_with(|out| {
                old.write_with_slice(element, &bounds(subscripts, &numbers), &Array::read(new), out)
            })?,
        }
    }
    Ok(result)
}

fn is_slice(subscripts: &[Subscript]) -> bool {
    subscripts.iter().any(|&subscript| subscript != Subscript::Element)
}

fn integer_at(values: &Vector, row: usize) -> Option<i32> {
    at(values, row)?.try_into().ok().map(i32::from_le_bytes)
}

/// The bounds of a slice in each dimension. Beside a slice, a lone subscript `n` means `1:n`.
fn bounds(subscripts: &[Subscript], numbers: &[i32]) -> Vec<(Option<i32>, Option<i32>)> {
    let mut numbers = numbers.iter().copied();
    let mut next_if = |is_present: bool| is_present.then(|| numbers.next()).flatten();
    subscripts
        .iter()
        .map(|&subscript| match subscript {
            Subscript::Element => (Some(1), next_if(true)),
            Subscript::Slice { has_lower, has_upper } => (next_if(has_lower), next_if(has_upper)),
        })
        .collect()
}

fn build(rows: usize, write: impl Fn(usize, &mut Vec<u8>) -> Result<()>) -> Result<Vector> {
    let mut values = Strings::with_capacity(rows);
    (0..rows).try_for_each(|row| values.push_with(|out| write(row, out)))?;
    Ok(values.into())
}

/// Arrays and records hold numerics unpacked.
fn restore_layout(values: Vector, ty: Type) -> Result<Vector> {
    if values.layout() == ty.layout() {
        return Ok(values);
    }
    apply_modifier(&values, ty.without_modifier(), ty, Coercion::Assignment)
}

/// Writes arrays of one shape as an array with one more dimension. A NULL counts as an empty array.
fn stack<'a>(
    element: Type,
    arrays: impl ExactSizeIterator<Item = Option<&'a [u8]>>,
    out: &mut Vec<u8>,
) -> Result<()> {
    let count = arrays.len();
    let arrays: Vec<_> = arrays.flatten().map(Array::read).filter(|array| !array.is_empty()).collect();
    let Some(first) = arrays.first() else {
        return Array::write(element, None, std::iter::empty(), out);
    };
    if arrays.len() < count || arrays.iter().any(|array| array.dimensions() != first.dimensions()) {
        let message = "multidimensional arrays must have array expressions with matching dimensions";
        return Err(Error::new(ARRAY_SUBSCRIPT_ERROR, message));
    }
    let dimensions = [&[Dimension { len: count as i32, lower: 1 }], first.dimensions()].concat();
    Array::write(first.element_type(), Some(&dimensions), arrays.iter().flat_map(Array::iter), out)
}

/// Writes the part of `array` within the bounds.
fn slice(array: &Array<'_>, subscripts: &[Subscript], numbers: &[i32], out: &mut Vec<u8>) -> Result<()> {
    let bounds = bounds(subscripts, numbers);
    let mut positions = if subscripts.len() > array.dimensions().len() { Vec::new() } else { vec![0] };
    let mut dimensions = Vec::new();
    for (depth, dimension) in array.dimensions().iter().enumerate() {
        let (lower, upper) = bounds.get(depth).copied().unwrap_or_default();
        let (lower, upper) = (lower.map(i64::from), upper.map(i64::from));
        let (first, len) = (i64::from(dimension.lower), i64::from(dimension.len));
        let kept = lower.map_or(0, |lower| (lower - first).max(0))
            ..upper.map_or(len, |upper| (upper - first + 1).min(len));
        dimensions.push(Dimension { len: kept.clone().count() as i32, lower: 1 });
        positions =
            positions.iter().flat_map(|outer| kept.clone().map(move |inner| outer * len + inner)).collect();
    }
    let dimensions = (!positions.is_empty()).then_some(dimensions.as_slice());
    Array::write(
        array.element_type(),
        dimensions,
        positions.iter().map(|&position| array.get(position as usize)),
        out,
    )
}

//! Making arrays and records, and taking them apart.

use stampede_base::sqlstate::{ARRAY_SUBSCRIPT_ERROR, DATATYPE_MISMATCH};
use stampede_base::{Error, Result};
use stampede_functions::Call;
use stampede_plan::Subscript;
use stampede_types::{Array, Coercion, Dimension, Record, Type, apply_modifier};
use stampede_vector::{Strings, Vector};

use crate::step::at;

pub(crate) fn array(call: Call<'_>) -> Result<Vector> {
    let element = call.result.element();
    let is_nested = call.types.first().is_some_and(|ty| ty.is_array);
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
            Some(Some((ty, value))) if ty.without_modifier() == stored => value,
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
        let number = |arg: &&Vector| at(arg, row)?.try_into().ok().map(i32::from_le_bytes);
        let numbers: Option<Vec<i32>> = call.args[1..].iter().map(number).collect();
        match at(call.args[0], row).map(Array::read).zip(numbers) {
            None => result.push_null(),
            Some((array, numbers)) if call.result.is_array => {
                result.strings_mut().push_with(|out| slice(&array, subscripts, &numbers, out))?;
            }
            Some((array, numbers)) => {
                result.push(array.position(&numbers).and_then(|position| array.get(position)))
            }
        }
    }
    restore_layout(result, call.result)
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

/// Writes the part of `array` within the bounds. Beside a slice, a lone subscript `n` means `1:n`.
fn slice(array: &Array<'_>, subscripts: &[Subscript], numbers: &[i32], out: &mut Vec<u8>) -> Result<()> {
    let mut numbers = numbers.iter().map(|&number| i64::from(number));
    let mut positions = if subscripts.len() > array.dimensions().len() { Vec::new() } else { vec![0] };
    let mut dimensions = Vec::new();
    for (depth, dimension) in array.dimensions().iter().enumerate() {
        let mut next_if = |is_present: bool| is_present.then(|| numbers.next()).flatten();
        let (lower, upper) = match subscripts.get(depth) {
            Some(Subscript::Element) => (Some(1), next_if(true)),
            Some(&Subscript::Slice { has_lower, has_upper }) => (next_if(has_lower), next_if(has_upper)),
            None => (None, None),
        };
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

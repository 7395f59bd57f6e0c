//! The conversions that take more than a line. Each gives its result without a modifier.

use bytemuck::Pod;
use stampede_base::sqlstate::DATETIME_FIELD_OVERFLOW;
use stampede_base::{Error, Result};
use stampede_types::datetime::{Interval, MICROS_PER_DAY};
use stampede_types::numeric::Numeric;
use stampede_types::{Array, Codec, Kind, Type};
use stampede_vector::Vector;

use crate::Call;
use crate::kernel::{Fault, Number, Value, each_row, try_map, writes};
use crate::number::Scaled;

pub(super) fn parse(call: &Call) -> Result<Vector> {
    let (codec, formats) = (Codec::new(call.result), call.formats());
    each_row(call, &mut |mut row, out| codec.parse(row.read(), formats, out))
}

pub(super) fn print(call: &Call) -> Result<Vector> {
    let (codec, formats) = (Codec::new(call.types[0]), call.formats());
    let text = writes(call, |value: &[u8], out: &mut Vec<u8>| codec.print(value, formats, out))?;
    if call.result == Type::NAME { super::convert(call, &text, Type::TEXT, Type::NAME) } else { Ok(text) }
}

pub(super) fn each_element(call: &Call) -> Result<Vector> {
    let element = call.result.element();
    writes(call, |array: Array, out: &mut Vec<u8>| {
        let converted = super::convert(call, &array.to_vector(), array.element_type(), element)?;
        Array::write(element, Some(array.dimensions()), converted.iter(), out)
    })
}

pub(super) fn through_timestamp(call: &Call) -> Result<Vector> {
    super::convert(call, &super::argument(call, 0, Type::TIMESTAMP)?, Type::TIMESTAMP, call.result)
}

/// Converts an integer of any width.
#[inline]
pub(super) fn from_integer<R: Pod>(call: &Call, convert: impl Fn(i64) -> Result<R, Fault>) -> Result<Vector> {
    match call.types[0].kind {
        Kind::Int2 => try_map(call, |value: i16| convert(value.into())),
        Kind::Int4 => try_map(call, |value: i32| convert(value.into())),
        _ => try_map(call, convert),
    }
}

/// Converts a number of any kind. A float's half rounds to even, and a numeric's away from zero.
pub(super) fn to_integer<T: Pod + TryFrom<i64> + TryFrom<i128>>(call: &Call) -> Result<Vector> {
    let narrow = |value: i64| T::try_from(value).map_err(|_| Fault::Overflow);
    let round = |value: f64| match value.round_ties_even() {
        whole if (i64::MIN as f64..-(i64::MIN as f64)).contains(&whole) => narrow(whole as i64),
        _ => Err(Fault::Overflow),
    };
    match call.types[0].kind {
        Kind::Float4 => try_map(call, |value: f32| round(value.into())),
        Kind::Float8 => try_map(call, round),
        Kind::Numeric => each_row(call, &mut |mut row, out| {
            out.push_fixed(row.read::<Numeric>().to_int::<T>(call.result.kind.sql_name())?);
            Ok(())
        }),
        _ => from_integer(call, narrow),
    }
}

pub(super) fn integer_to_numeric(call: &Call) -> Result<Vector> {
    Ok(call.strict(Scaled { mantissas: i64::widen(call.args[0]), scale: 0 }.to_values()))
}

pub(super) fn narrow_float(value: f64) -> Result<f32, Fault> {
    match value as f32 {
        narrow if narrow.is_infinite() && value.is_finite() => Err(Fault::Overflow),
        narrow if narrow == 0.0 && value != 0.0 => Err(Fault::Underflow),
        narrow => Ok(narrow),
    }
}

pub(super) fn interval_to_time(interval: Interval) -> Result<i64> {
    if !interval.is_finite() {
        return Err(Error::new(DATETIME_FIELD_OVERFLOW, "cannot convert infinite interval to time"));
    }
    Ok(interval.micros.rem_euclid(MICROS_PER_DAY))
}

/// Most significant byte first.
pub(super) fn integer_to_bytes(integer: Value, out: &mut Vec<u8>) -> Result<()> {
    out.extend(integer.bytes.into_iter().flatten().rev());
    Ok(())
}

pub(super) fn bytes_to_integer(call: &Call, bytes: &[u8]) -> Result<Vec<u8>> {
    let width_bytes = call.result.layout().width_bytes().filter(|&width| bytes.len() <= width);
    let mut integer: Vec<u8> = bytes.iter().rev().copied().collect();
    integer.resize(width_bytes.ok_or_else(|| Fault::Overflow.error(call.result))?, 0);
    Ok(integer)
}

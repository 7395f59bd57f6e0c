//! Fits values to a type's length, precision or fields.

use bytemuck::pod_read_unaligned as read;
use stampede_base::Result;
use stampede_vector::{Strings, Vector};

use crate::datetime::{Interval, TimeTz, round_micros};
use crate::numeric::{Decimal, Numeric, PACKED_NAN};
use crate::scalar::{fit_bits, fit_chars};
use crate::{Array, Kind, Type};

/// An explicit cast cuts a string that is too long, and an assignment refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coercion {
    Assignment,
    Explicit,
}

/// Converts between two types that differ only in their modifiers.
pub fn apply_modifier(values: &Vector, from: Type, to: Type, coercion: Coercion) -> Result<Vector> {
    if from == to || (to.modifier == Type::NO_MODIFIER && from.layout() == to.layout()) {
        return Ok(values.clone());
    }
    if let Some(scale) = from.packed_scale().filter(|_| to.modifier == Type::NO_MODIFIER)
        && !values.nulls.any()
        && !values.fixed::<i64>().contains(&PACKED_NAN)
    {
        let views =
            values.fixed().iter().map(|&mantissa| Decimal { mantissa, scale: scale as u16 }.to_view());
        return Ok(Strings::from_inline(views).into());
    }
    let mut out = Vector::with_capacity(to.layout(), values.len());
    for value in values.iter() {
        match value {
            Some(value) => push_fitted(value, from, to, coercion, &mut out)?,
            None => out.push_null(),
        }
    }
    Ok(out)
}

#[inline]
pub(crate) fn push_fitted(
    value: &[u8],
    from: Type,
    to: Type,
    coercion: Coercion,
    out: &mut Vector,
) -> Result<()> {
    match to.kind {
        _ if to.is_array => return push_array(&Array::read(value), to.element(), coercion, out),
        Kind::Numeric => return push_stored_numeric(value, from, to, out),
        Kind::Varchar | Kind::Bpchar => match fit_chars(value, to, coercion)? {
            (text, 0) => out.strings_mut().push(text),
            (text, blanks) => out.strings_mut().push_with(|padded| -> Result<()> {
                padded.extend_from_slice(text);
                padded.resize(padded.len() + blanks, b' ');
                Ok(())
            })?,
        },
        Kind::Time | Kind::Timestamp | Kind::Timestamptz => {
            out.push_fixed(round_micros(read(value), to.second_precision()));
        }
        Kind::Timetz => out.push_fixed(TimeTz::unpack(read(value)).rounded(to.second_precision()).pack()),
        Kind::Bit | Kind::Varbit => out.strings_mut().push_with(|out| fit_bits(value, to, coercion, out))?,
        Kind::Interval => out.push_fixed(read::<Interval>(value).fit(to)?),
        _ => out.push(Some(value)),
    }
    Ok(())
}

fn push_array(array: &Array, element: Type, coercion: Coercion, out: &mut Vector) -> Result<()> {
    let elements = apply_modifier(&array.to_vector(), array.element_type(), element, coercion)?;
    out.strings_mut().push_with(|out| Array::write(element, Some(array.dimensions()), elements.iter(), out))
}

#[inline]
fn push_stored_numeric(value: &[u8], from: Type, to: Type, out: &mut Vector) -> Result<()> {
    let small = match from.packed_scale() {
        Some(scale) => Some(Decimal { mantissa: read(value), scale: scale as u16 }),
        None => Decimal::from_bytes(value),
    };
    if let Some(small) = small.filter(|small| small.mantissa != PACKED_NAN) {
        let Some((precision, _)) = to.precision_and_scale() else {
            out.strings_mut().push_inline(small.to_view());
            return Ok(());
        };
        if let Some(packed) = to.packed_scale().and_then(|scale| small.to_packed(precision, scale)) {
            out.push_fixed(packed);
            return Ok(());
        }
    }
    push_numeric(&Numeric::read(from, value), to, out)
}

pub(crate) fn push_numeric(number: &Numeric, to: Type, out: &mut Vector) -> Result<()> {
    match (to.precision_and_scale(), to.packed_scale()) {
        (Some((precision, _)), Some(scale)) => out.push_fixed(number.to_packed(precision, scale)?),
        (Some((precision, scale)), None) => number.fit(precision, scale)?.push_to(out.strings_mut()),
        (None, _) => number.push_to(out.strings_mut()),
    }
    Ok(())
}

//! Arrays and records on the wire.

use stampede_base::sqlstate::{DATATYPE_MISMATCH, INVALID_BINARY_REPRESENTATION};
use stampede_base::{Error, Oid, Result, stack};
use stampede_vector::Vector;

use super::array::{Dimensions, count_elements, too_many_dimensions};
use super::{Array, Dimension, Record};
use crate::reader::Reader;
use crate::{Codec, Type};

pub(crate) fn send_array(ty: Type, array: &Array, out: &mut Vec<u8>) -> Result<()> {
    let element = ty.base_element().without_modifier();
    let head = [array.dimensions().len() as i32, array.has_nulls().into(), element.oid().0 as i32];
    let bounds = array.dimensions().iter().flat_map(|dimension| [dimension.len, dimension.lower]);
    out.extend(head.into_iter().chain(bounds).flat_map(i32::to_be_bytes));
    array.iter().try_for_each(|value| send_member(element, value, out))
}

pub(crate) fn send_record(ty: Type, record: Record, out: &mut Vec<u8>) -> Result<()> {
    stack::check_depth()?;
    out.extend_from_slice(&(record.len() as i32).to_be_bytes());
    let declared = ty.fields().unwrap_or_default();
    record.fields().enumerate().try_for_each(|(position, (stored, value))| {
        // Only the definition knows of domains.
        let ty = declared
            .get(position)
            .map(|field| field.ty.without_modifier())
            .filter(|ty| ty.is_stored_as(stored))
            .unwrap_or(stored);
        out.extend_from_slice(&ty.oid().0.to_be_bytes());
        send_member(ty, value, out)
    })
}

fn send_member(ty: Type, value: Option<&[u8]>, out: &mut Vec<u8>) -> Result<()> {
    out.extend_from_slice(&(-1_i32).to_be_bytes());
    if let Some(value) = value {
        let start = out.len();
        Codec::new(ty).send(value, out)?;
        let len = (out.len() - start) as i32;
        out[start - size_of::<i32>()..start].copy_from_slice(&len.to_be_bytes());
    }
    Ok(())
}

pub(crate) fn receive_array(element: Type, input: &mut Reader, out: &mut Vec<u8>) -> Result<()> {
    let count = input.int4()?;
    if count < 0 {
        return Err(Error::new(
            INVALID_BINARY_REPRESENTATION,
            format!("invalid number of dimensions: {count}"),
        ));
    } else if count as usize > Array::MAX_DIMENSIONS {
        return Err(too_many_dimensions(count as usize));
    } else if !matches!(input.int4()?, 0 | 1) {
        return Err(Error::new(INVALID_BINARY_REPRESENTATION, "invalid array flags"));
    }
    if let Some(mismatch) = super::record_input::mismatch(Oid(input.int4()? as u32), element) {
        return Err(Error::new(DATATYPE_MISMATCH, format!("binary data has array element type {mismatch}")));
    }
    let dimensions = (0..count).map(|_| Ok(Dimension { len: input.int4()?, lower: input.int4()? }));
    let dimensions: Dimensions = dimensions.collect::<Result<_>>()?;
    let (codec, mut elements) = (Codec::new(element), Vector::new(element.layout()));
    for _ in 0..count_elements(&dimensions)? {
        match input.counted()? {
            Some(binary) => codec.receive(binary, &mut elements)?,
            None => elements.push_null(),
        }
    }
    Array::write(element, Some(&dimensions), elements.iter(), out)
}

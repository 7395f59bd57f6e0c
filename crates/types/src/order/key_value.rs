//! The key of one value that is not NULL, in ascending order. No such key is a prefix of another.
//!
//! These bytes are stored in indexes. The README gives their layout.

use smallvec::SmallVec;
use stampede_base::stack;
use stampede_vector::{Datum, Vector};

use super::Form;
use super::ordinal::{Ordinal, with_ordinal};
use crate::reader::Reader;
use crate::scalar::{char_count, trim_blanks};
use crate::{Array, Dimension, Record, Type, json, numeric};

/// Ends a string, or the members of an array or a record.
pub(super) const END: u8 = 0;
pub(super) const MEMBER: u8 = 1;
pub(super) const NULL_MEMBER: u8 = 2;

/// In a `bytea`, the bytes 0 and 1 are written as this and then the byte plus one.
const ESCAPE: u8 = 1;

#[inline]
pub(super) fn write_rank<T: Ordinal>(rank: u128, key: &mut [u8]) {
    key[..size_of::<T>()].copy_from_slice(&rank.to_be_bytes()[16 - size_of::<T>()..]);
}

#[inline]
pub(super) fn read_ordinal<T: Ordinal>(key: &mut Reader, invert: u8) -> Option<T> {
    let mut rank = [0; 16];
    rank[16 - size_of::<T>()..].copy_from_slice(key.take(size_of::<T>())?);
    let mask = u128::from_ne_bytes([invert; 16]) >> (128 - 8 * size_of::<T>());
    Some(T::from_rank(u128::from_be_bytes(rank) ^ mask))
}

#[inline]
fn push_ordinal<T: Ordinal>(value: T, out: &mut Vec<u8>) {
    out.extend_from_slice(&value.rank().to_be_bytes()[16 - size_of::<T>()..]);
}

#[inline(always)]
pub(super) fn encode(form: Form, value: &[u8], out: &mut Vec<u8>) {
    match form {
        Form::Fixed(fixed) => {
            with_ordinal!(fixed, T => push_ordinal::<T>(bytemuck::pod_read_unaligned(value), out))
        }
        Form::Text | Form::Padded => {
            out.extend_from_slice(if form == Form::Padded { trim_blanks(value) } else { value });
            out.push(END);
        }
        Form::Bytes => encode_bytes(value, out),
        Form::Numeric => numeric::key::encode(value, out),
        Form::Jsonb => json::order::encode(value, out),
        Form::Array => encode_array(&Array::read(value), out),
        Form::Record => encode_record(&Record::read(value), out),
    }
}

fn encode_bytes(mut value: &[u8], out: &mut Vec<u8>) {
    while let Some(position) = memchr::memchr2(END, ESCAPE, value) {
        out.extend_from_slice(&value[..position]);
        out.extend_from_slice(&[ESCAPE, value[position] + 1]);
        value = &value[position + 1..];
    }
    out.extend_from_slice(value);
    out.push(END);
}

fn encode_array(array: &Array, out: &mut Vec<u8>) {
    let form = Form::of(array.element_type());
    for element in array.iter() {
        out.push(if element.is_some() { MEMBER } else { NULL_MEMBER });
        element.into_iter().for_each(|value| encode(form, value, out));
    }
    out.push(END);
    array.shape().for_each(|number| push_ordinal(number, out));
}

fn encode_record(record: &Record, out: &mut Vec<u8>) {
    for (ty, field) in record.fields() {
        out.push(if field.is_some() { MEMBER } else { NULL_MEMBER });
        push_ordinal(ty.order_tag(), out);
        field.into_iter().for_each(|value| encode(Form::of(ty), value, out));
    }
    out.push(END);
}

/// Pushes the value whose key, XORed with `invert`, comes next. `None` if the bytes are no key.
#[inline]
pub(super) fn decode(ty: Type, key: &mut Reader, invert: u8, out: &mut Vector) -> Option<()> {
    match Form::of(ty) {
        Form::Fixed(fixed) => with_ordinal!(fixed, T => out.push_fixed(read_ordinal::<T>(key, invert)?)),
        Form::Text if invert == 0 => {
            let source = key.0;
            out.strings_mut().push_part(source, 0..take_string(key, invert)?.len());
        }
        Form::Numeric => numeric::key::decode(key, invert)?.push_to(out.strings_mut()),
        form => {
            out.strings_mut().push_with(|out| decode_varying(form, ty, key, invert, out).ok_or(())).ok()?
        }
    }
    Some(())
}

/// Moves past the value whose key comes next.
#[inline]
pub(super) fn skip(ty: Type, key: &mut Reader, invert: u8) -> Option<()> {
    match Form::of(ty) {
        Form::Text | Form::Padded | Form::Bytes => take_string(key, invert).map(drop),
        Form::Numeric => numeric::key::decode(key, invert).map(drop),
        _ => decode(ty, key, invert, &mut Vector::new(ty.layout())),
    }
}

#[inline]
pub(super) fn take_string<'a>(key: &mut Reader<'a>, invert: u8) -> Option<&'a [u8]> {
    let len = memchr::memchr(END ^ invert, key.0)?;
    key.take(len + 1).map(|string| &string[..len])
}

fn decode_varying(form: Form, ty: Type, key: &mut Reader, invert: u8, out: &mut Vec<u8>) -> Option<()> {
    match form {
        Form::Jsonb => return json::order::decode(key, invert, out),
        Form::Array => return decode_array(ty.as_array().element().without_modifier(), key, invert, out),
        Form::Record => return decode_record(key, invert, out),
        _ => {}
    }
    let mut bytes = take_string(key, invert)?.iter().map(|byte| byte ^ invert);
    if form == Form::Bytes {
        while let Some(byte) = bytes.next() {
            out.push(if byte == ESCAPE { bytes.next()?.checked_sub(1)? } else { byte });
        }
    } else {
        let start = out.len();
        out.extend(bytes);
        if let (Form::Padded, Some(chars)) = (form, ty.max_chars()) {
            out.resize(out.len() + chars.saturating_sub(char_count(&out[start..])), b' ');
        }
    }
    Some(())
}

fn decode_array(element: Type, key: &mut Reader, invert: u8, out: &mut Vec<u8>) -> Option<()> {
    let mut elements = Vector::new(element.layout());
    loop {
        match key.byte()? ^ invert {
            END => break,
            MEMBER => decode(element, key, invert, &mut elements)?,
            _ => elements.push_null(),
        }
    }
    let mut dimensions = SmallVec::<[Dimension; Array::MAX_DIMENSIONS]>::new();
    for _ in 0..read_ordinal::<i32>(key, invert)? {
        dimensions.push(Dimension { len: read_ordinal(key, invert)?, lower: 1 });
    }
    for dimension in &mut dimensions {
        dimension.lower = read_ordinal(key, invert)?;
    }
    Array::write(element, Some(&dimensions), elements.iter(), out).ok()
}

fn decode_record(key: &mut Reader, invert: u8, out: &mut Vec<u8>) -> Option<()> {
    stack::check_depth().ok()?;
    let mut fields: Vec<(Type, Datum)> = Vec::new();
    while let flag @ 1.. = key.byte()? ^ invert {
        let ty = Type::from_tag(read_ordinal(key, invert)?)?;
        let mut field = Vector::new(ty.layout());
        match flag {
            MEMBER => decode(ty, key, invert, &mut field)?,
            _ => field.push_null(),
        }
        fields.push((ty, field.datum(0)));
    }
    Record::write(fields.iter().map(|(ty, field)| (*ty, field.bytes())), out).ok()
}

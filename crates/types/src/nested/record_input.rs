//! Reads a value of a composite type, as text and in binary.

use std::sync::Arc;

use stampede_base::sqlstate::{DATATYPE_MISMATCH, FEATURE_NOT_SUPPORTED, INVALID_TEXT_REPRESENTATION};
use stampede_base::{Error, Oid, Result, stack};
use stampede_vector::Vector;

use super::Record;
use crate::reader::Reader;
use crate::scalar::is_space;
use crate::{Codec, Field, Formats, Type};

pub(crate) fn parse_record(ty: Type, text: &[u8], formats: &Formats, out: &mut Vec<u8>) -> Result<()> {
    let fields = fields_to_read(ty)?;
    let malformed = |detail: &str| {
        let message = format!("malformed record literal: \"{}\"", String::from_utf8_lossy(text));
        Error::new(INVALID_TEXT_REPRESENTATION, message).detail(detail)
    };
    let mut input = Reader(&text[text.iter().take_while(|&&byte| is_space(byte)).count()..]);
    if input.byte() != Some(b'(') {
        return Err(malformed("Missing left parenthesis."));
    }
    let mut unquoted = Vec::new();
    write_fields(&fields, out, |position, codec, value| {
        if position > 0 && input.byte() != Some(b',') {
            return Err(malformed("Too few columns."));
        } else if matches!(input.0, [b',' | b')', ..]) {
            value.push_null();
            return Ok(());
        }
        unquote(&mut input, &mut unquoted).ok_or_else(|| malformed("Unexpected end of input."))?;
        codec.parse(&unquoted, formats, value)
    })?;
    if input.byte() != Some(b')') {
        return Err(malformed("Too many columns."));
    } else if !input.rest().iter().all(|&byte| is_space(byte)) {
        return Err(malformed("Junk after right parenthesis."));
    }
    Ok(())
}

pub(crate) fn receive_record(ty: Type, input: &mut Reader, out: &mut Vec<u8>) -> Result<()> {
    let (fields, count) = (fields_to_read(ty)?, input.int4()?);
    if count as usize != fields.len() {
        let message = format!("wrong number of columns: {count}, expected {}", fields.len());
        return Err(Error::new(DATATYPE_MISMATCH, message));
    }
    write_fields(&fields, out, |position, codec, value| {
        if let Some(mismatch) = mismatch(Oid(input.int4()? as u32), fields[position].ty) {
            let message = format!("binary data has type {mismatch} in record column {}", position + 1);
            return Err(Error::new(DATATYPE_MISMATCH, message));
        }
        match input.counted()? {
            Some(binary) => codec.receive(binary, value)?,
            None => value.push_null(),
        }
        Ok(())
    })
}

/// Words for a member that was sent as another type. The ids of users' types differ from server to server, so
/// only built-in ones are compared.
pub(super) fn mismatch(sent: Oid, expected: Type) -> Option<String> {
    let name = Type::from_oid(sent).map_or_else(|| "???".to_owned(), |ty| ty.to_string());
    (sent != expected.oid() && sent.0 < 10_000 && expected.defined_by().is_none()).then(|| {
        format!("{sent} ({name}) instead of expected {} ({})", expected.oid(), expected.without_modifier())
    })
}

/// Nothing says what types an anonymous row's fields would have, so PostgreSQL refuses it too.
fn fields_to_read(ty: Type) -> Result<Arc<[Field]>> {
    stack::check_depth()?;
    let refusal =
        || Error::new(FEATURE_NOT_SUPPORTED, "input of anonymous composite types is not implemented");
    ty.fields().filter(|_| !ty.is_anonymous_record()).ok_or_else(refusal)
}

fn write_fields(
    fields: &[Field],
    out: &mut Vec<u8>,
    mut read: impl FnMut(usize, Codec, &mut Vector) -> Result<()>,
) -> Result<()> {
    fields.iter().enumerate().try_for_each(|(position, field)| {
        let mut value = Vector::new(field.ty.layout());
        read(position, Codec::new(field.ty), &mut value)?;
        Record::write([(field.ty, value.get(0))].into_iter(), out)
    })
}

/// Takes one field's text, up to the comma or parenthesis after it.
fn unquote(input: &mut Reader, text: &mut Vec<u8>) -> Option<()> {
    text.clear();
    let mut is_quoted = false;
    while is_quoted || !matches!(input.0.first()?, b',' | b')') {
        match input.byte()? {
            b'\\' => text.push(input.byte()?),
            b'"' if is_quoted && input.0.first() == Some(&b'"') => text.push(input.byte()?),
            b'"' => is_quoted = !is_quoted,
            byte => text.push(byte),
        }
    }
    Some(())
}

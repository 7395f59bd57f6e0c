//! Taking a part of a document, by key, by position or by path, and asking what it is.

use hashbrown::HashSet;
use stampede_base::{Result, stack};
use stampede_types::json::{self, Document, Json, Jsonb, Shape};
use stampede_types::{Array, Kind, Type};
use stampede_vector::Vector;

use super::{as_position, invalid};
use crate::declare::*;
use crate::kernel::{Output, Row, Value, each_row};
use crate::{Call, cast};

pub(super) fn declare(registry: &mut Registry) {
    for document in [JSON, JSONB] {
        scalars! { registry, IMMUTABLE;
            "->" (document, TEXT) -> document = batch(extract);
            "->" (document, INT4) -> document = batch(extract);
            "#>" (document, TEXT_ARRAY) -> document = batch(extract);
            "->>" (document, TEXT) -> TEXT = batch(extract);
            "->>" (document, INT4) -> TEXT = batch(extract);
            "#>>" (document, TEXT_ARRAY) -> TEXT = batch(extract);
        }
    }
    scalars! { registry, IMMUTABLE.variadic();
        "json_extract_path" (JSON, TEXT) -> JSON = batch(extract_path);
        "jsonb_extract_path" (JSONB, TEXT) -> JSONB = batch(extract_path);
        "json_extract_path_text" (JSON, TEXT) -> TEXT = batch(extract_path);
        "jsonb_extract_path_text" (JSONB, TEXT) -> TEXT = batch(extract_path);
    }
    scalars! { registry, IMMUTABLE;
        "json_typeof" (JSON) -> TEXT = rows(|value: Json| value.shape().name());
        "jsonb_typeof" (JSONB) -> TEXT = rows(|value: Jsonb| value.shape().name());
        "json_array_length" (JSON) -> INT4 =
            rows(|value: Json| length(value.shape(), value.elements().count()));
        "jsonb_array_length" (JSONB) -> INT4 =
            rows(|value: Jsonb| length(value.shape(), value.member_count()));
    }
    // What `IS JSON` calls, with the kind of item that it wants and whether keys must be unique.
    for subject in [TEXT, BYTEA, JSON, JSONB] {
        scalars! { registry, IMMUTABLE;
            "is_json" (subject, TEXT, BOOL) -> BOOL = rows(is_json);
        }
    }
}

fn extract(call: &Call) -> Result<Vector> {
    if call.types[0].kind == Kind::Json { extract_from::<Json>(call) } else { extract_from::<Jsonb>(call) }
}

fn extract_from<'a, D: Document<'a>>(call: &'a Call<'a>) -> Result<Vector> {
    match call.types[1] {
        ty if ty.is_array => find_each(call, |value: D, mut row| follow(value, row.read::<Array>().iter())),
        ty if ty.kind == Kind::Int4 => find_each(call, |value: D, mut row| Ok(element(value, row.read()))),
        _ => find_each(call, |value: D, mut row| value.field(row.read())),
    }
}

/// As in PostgreSQL, a `jsonb` scalar is here an array of one.
fn element<'a, D: Document<'a>>(value: D, position: i32) -> Option<D> {
    let is_itself = !D::IS_TEXT && value.shape().is_scalar() && matches!(position, 0 | -1);
    if is_itself { Some(value) } else { value.element(position) }
}

fn extract_path(call: &Call) -> Result<Vector> {
    match call.types[0].kind {
        Kind::Json => find_each(call, |value: Json, row| follow(value, row.map(|step| step.bytes))),
        _ => find_each(call, |value: Jsonb, row| follow(value, row.map(|step| step.bytes))),
    }
}

/// `find` is given the document and the other arguments.
#[inline]
fn find_each<'a, D: Document<'a>>(
    call: &'a Call<'a>,
    find: impl Fn(D, Row<'a>) -> Result<Option<D>>,
) -> Result<Vector> {
    let as_text = call.result.kind == Kind::Text;
    each_row(call, &mut |mut row, out| {
        let document = D::read(row.read());
        if D::IS_TEXT {
            check_escapes(document.bytes())?;
        }
        match find(document, row)? {
            Some(part) if as_text => push_text(part, out),
            part => part.map(D::bytes).push(out),
        }
    })
}

/// `json` takes escapes that are no character, such as `\u0000` and a lone surrogate, but cannot be searched then.
fn check_escapes(text: &[u8]) -> Result<()> {
    let is_doubtful =
        |at: usize| matches!(text[at + 1..], [b'u', b'd' | b'D', ..] | [b'u', b'0', b'0', b'0', b'0', ..]);
    if memchr::memchr_iter(b'\\', text).any(is_doubtful) {
        json::parse(text, &mut Vec::new())
    } else {
        Ok(())
    }
}

/// A JSON null is SQL's NULL, and a string loses its quotes.
#[inline]
pub(super) fn push_text<'a>(value: impl Document<'a>, out: &mut Vector) -> Result<()> {
    match value.shape() {
        Shape::Null => None::<()>.push(out),
        _ => out.strings_mut().push_with(|out| value.print_unquoted(out)),
    }
}

fn follow<'a, 's, D: Document<'a>>(
    mut value: D,
    path: impl Iterator<Item = Option<&'s [u8]>>,
) -> Result<Option<D>> {
    for step in path {
        let next = match step {
            Some(step) if value.shape() == Shape::Array => as_position(step).and_then(|at| value.element(at)),
            Some(key) => value.field(key)?,
            None => None,
        };
        let Some(next) = next else { return Ok(None) };
        value = next;
    }
    Ok(Some(value))
}

fn length(shape: Shape, count: usize) -> Result<i32> {
    match shape {
        Shape::Array => Ok(count as i32),
        Shape::Object => Err(invalid("cannot get array length of a non-array")),
        _ => Err(invalid("cannot get array length of a scalar")),
    }
}

fn is_json(subject: Value, wanted: &str, needs_unique_keys: bool) -> Result<bool> {
    let bytes = subject.bytes.unwrap_or_default();
    let is_wanted =
        |shape: Shape| wanted == "value" || wanted == if shape.is_scalar() { "scalar" } else { shape.name() };
    match subject.ty.kind {
        Kind::Jsonb => return Ok(is_wanted(Jsonb::read(bytes).shape())),
        Kind::Bytea => drop(stampede_types::check_utf8(bytes)?),
        _ => {}
    }
    let value = Json::read(bytes);
    Ok(json::validate(bytes).is_ok()
        && is_wanted(value.shape())
        && (!needs_unique_keys || has_unique_keys(value)?))
}

pub(super) fn has_unique_keys(value: Json) -> Result<bool> {
    stack::check_depth()?;
    let mut keys = HashSet::new();
    for (key, member) in
        value.pairs().map(|(key, member)| (Some(key), member)).chain(value.elements().map(|it| (None, it)))
    {
        let is_repeat = key.map(Json::unescaped).transpose()?.is_some_and(|key| !keys.insert(key));
        if is_repeat || !has_unique_keys(member)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The cast from `jsonb` to a boolean or a number.
pub(crate) fn to_scalar(call: &Call) -> Result<Vector> {
    let (shape, ty) = if call.result.kind == Kind::Bool {
        (Shape::Boolean, Type::BOOL)
    } else {
        (Shape::Number, Type::NUMERIC)
    };
    let halfway = Call { result: ty, ..*call };
    let values = each_row(&halfway, &mut |mut row, out| {
        let value: Jsonb = row.read();
        match value.shape() {
            found if found != shape && found != Shape::Null => {
                let name = if found == Shape::Number { "numeric" } else { found.name() };
                Err(invalid(format!("cannot cast jsonb {name} to type {}", call.result)))
            }
            Shape::Number => value.as_number().push(out),
            _ => value.as_bool().push(out),
        }
    })?;
    cast::convert(call, &values, ty, call.result)
}

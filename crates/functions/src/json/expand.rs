//! The members of an array or an object, as a set of rows.

use stampede_base::Result;
use stampede_types::json::{Document, Json, Jsonb, Shape};
use stampede_types::{Kind, Record, Type};
use stampede_vector::Vector;

use super::access::push_text;
use super::invalid;
use crate::RowStream;
use crate::declare::*;
use crate::kernel::{Output, Row};
use crate::set::Listed;

type Rows = Result<Box<dyn RowStream>>;

pub(super) fn declare(registry: &mut Registry) {
    let pair = |value| row_of(&[("key", Type::TEXT), ("value", value)]);
    let mut add = |name, document, result, open| registry.set(name, &[document], result, IMMUTABLE, open);
    add("json_object_keys", JSON, TEXT, |mut row| keys(row.read::<Json>()));
    add("jsonb_object_keys", JSONB, TEXT, |mut row| keys(row.read::<Jsonb>()));
    add("json_each", JSON, pair(Type::JSON), |mut row| each(row.read::<Json>(), Type::JSON));
    add("jsonb_each", JSONB, pair(Type::JSONB), |mut row| each(row.read::<Jsonb>(), Type::JSONB));
    add("json_each_text", JSON, pair(Type::TEXT), |mut row| each(row.read::<Json>(), Type::TEXT));
    add("jsonb_each_text", JSONB, pair(Type::TEXT), |mut row| each(row.read::<Jsonb>(), Type::TEXT));
    add("json_array_elements", JSON, JSON, |mut row| elements(row.read::<Json>(), row));
    add("jsonb_array_elements", JSONB, JSONB, |mut row| elements(row.read::<Jsonb>(), row));
    add("json_array_elements_text", JSON, TEXT, |mut row| elements(row.read::<Json>(), row));
    add("jsonb_array_elements_text", JSONB, TEXT, |mut row| elements(row.read::<Jsonb>(), row));
}

fn keys<'a, D: Document<'a>>(value: D) -> Rows {
    if value.shape() != Shape::Object {
        let name = if D::IS_TEXT { "json" } else { "jsonb" };
        let found = if value.shape().is_scalar() { "a scalar" } else { "an array" };
        return Err(invalid(format!("cannot call {name}_object_keys on {found}")));
    }
    let mut keys = Vector::new(Type::TEXT.layout());
    value.entries().try_for_each(|entry| entry?.0.push(&mut keys))?;
    Ok(Listed::stream(keys))
}

fn each<'a, D: Document<'a>>(value: D, ty: Type) -> Rows {
    let as_text = ty == Type::TEXT;
    match value.shape() {
        Shape::Object => {}
        Shape::Array if D::IS_TEXT => return Err(invalid("cannot deconstruct an array as an object")),
        _ if D::IS_TEXT => return Err(invalid("cannot deconstruct a scalar")),
        _ => {
            return Err(invalid(format!(
                "cannot call jsonb_each{} on a non-object",
                if as_text { "_text" } else { "" }
            )));
        }
    }
    let (mut rows, mut text) = (Vector::new(Type::RECORD.layout()), Vec::new());
    for entry in value.entries() {
        let (key, member) = entry?;
        text.clear();
        let member = match member.shape() {
            _ if !as_text => Some(member.bytes()),
            Shape::Null => None,
            _ => Some(member.print_unquoted(&mut text).map(|()| &*text)?),
        };
        rows.strings_mut()
            .push_with(|out| Record::write([(Type::TEXT, Some(&*key)), (ty, member)].into_iter(), out))?;
    }
    Ok(Listed::stream(rows))
}

fn elements<'a, D: Document<'a>>(value: D, row: Row) -> Rows {
    let as_text = row.call.result.kind == Kind::Text;
    if value.shape() != Shape::Array {
        let (is_scalar, suffix) = (value.shape().is_scalar(), if as_text { "_text" } else { "" });
        return Err(invalid(if D::IS_TEXT {
            format!(
                "cannot call json_array_elements{suffix} on a {}",
                if is_scalar { "scalar" } else { "non-array" }
            )
        } else {
            format!("cannot extract elements from {}", if is_scalar { "a scalar" } else { "an object" })
        }));
    }
    let mut rows = Vector::new(row.call.result.layout());
    let mut push =
        |element: D| if as_text { push_text(element, &mut rows) } else { element.bytes().push(&mut rows) };
    value.elements().try_for_each(&mut push)?;
    Ok(Listed::stream(rows))
}

//! Documents made from others: joined, with members left out, or laid out for reading.

use stampede_base::sqlstate::ARRAY_SUBSCRIPT_ERROR;
use stampede_base::{Error, Result, stack};
use stampede_types::Array;
use stampede_types::json::{ArrayWriter, Document, Json, Jsonb, ObjectWriter, Shape, Spacing, print_string};

use super::compose::{Container, Form, Style};
use super::invalid;
use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "||" (JSONB, JSONB) -> JSONB = writes(concatenate);
        "-" (JSONB, TEXT) -> JSONB =
            writes(|value, key: &[u8], out: &mut Vec<u8>| delete_keys(value, &|name| name == key, out));
        "-" (JSONB, TEXT_ARRAY) -> JSONB = writes(delete_listed);
        "-" (JSONB, INT4) -> JSONB = writes(delete_element);
        "json_strip_nulls" (JSON) -> JSON = writes(strip_nulls::<Json>);
        "json_strip_nulls" (JSON, BOOL) -> JSON = writes(strip_nulls::<Json>);
        "jsonb_strip_nulls" (JSONB) -> JSONB = writes(strip_nulls::<Jsonb>);
        "jsonb_strip_nulls" (JSONB, BOOL) -> JSONB = writes(strip_nulls::<Jsonb>);
        "jsonb_pretty" (JSONB) -> TEXT =
            writes(|value: Jsonb, out: &mut Vec<u8>| value.print_spaced(Spacing::Indented(0), out));
    }
}

fn write_array<'a>(mut elements: impl Iterator<Item = Jsonb<'a>>, out: &mut Vec<u8>) -> Result<()> {
    let mut array = ArrayWriter::new(out);
    elements.try_for_each(|element| array.push(element.bytes(), out)).map(|()| array.finish(out))
}

fn write_object<'a>(mut pairs: impl Iterator<Item = (&'a [u8], Jsonb<'a>)>, out: &mut Vec<u8>) -> Result<()> {
    let mut object = ObjectWriter::new(out);
    pairs.try_for_each(|(key, value)| object.push(key, value.bytes(), out))?;
    object.finish(out);
    Ok(())
}

/// Two objects merge. Otherwise whatever is not an array counts as an array of one.
fn concatenate<'a>(left: Jsonb<'a>, right: Jsonb<'a>, out: &mut Vec<u8>) -> Result<()> {
    if (left.shape(), right.shape()) == (Shape::Object, Shape::Object) {
        return write_object(
            left.pairs().filter(|(key, _)| right.get(key).is_none()).chain(right.pairs()),
            out,
        );
    }
    let spread = |side: Jsonb<'a>| side.elements().chain((side.shape() != Shape::Array).then_some(side));
    write_array(spread(left).chain(spread(right)), out)
}

fn delete_keys(value: Jsonb, is_deleted: &dyn Fn(&[u8]) -> bool, out: &mut Vec<u8>) -> Result<()> {
    match value.shape() {
        Shape::Object => write_object(value.pairs().filter(|(key, _)| !is_deleted(key)), out),
        Shape::Array => {
            write_array(value.elements().filter(|it| !it.as_string().is_some_and(is_deleted)), out)
        }
        _ => Err(invalid("cannot delete from scalar")),
    }
}

fn delete_listed(value: Jsonb, keys: Array, out: &mut Vec<u8>) -> Result<()> {
    check_flat(&keys)?;
    let mut keys: Vec<_> = keys.iter().flatten().collect();
    keys.sort_unstable();
    delete_keys(value, &|name| keys.binary_search(&name).is_ok(), out)
}

pub(super) fn check_flat(array: &Array) -> Result<()> {
    match array.dimensions() {
        [_, _, ..] => Err(Error::new(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts")),
        _ => Ok(()),
    }
}

fn delete_element(value: Jsonb, position: i32, out: &mut Vec<u8>) -> Result<()> {
    let position = i64::from(position) + if position < 0 { value.member_count() as i64 } else { 0 };
    match value.shape() {
        Shape::Array => {
            write_array((0..).zip(value.elements()).filter(|it| it.0 != position).map(|it| it.1), out)
        }
        Shape::Object => Err(invalid("cannot delete from object using integer index")),
        _ => Err(invalid("cannot delete from scalar")),
    }
}

fn strip_nulls<'a, D: Document<'a>>(value: D, in_arrays: Option<bool>, out: &mut Vec<u8>) -> Result<()> {
    match value.shape() {
        Shape::String if D::IS_TEXT => print_string(&Json::read(value.bytes()).unescaped()?, out),
        shape if shape.is_scalar() => out.extend_from_slice(value.bytes()),
        shape => {
            stack::check_depth()?;
            let form = if D::IS_TEXT { Form::Json } else { Form::Jsonb };
            let mut container = Container::open(form, shape, Style::TIGHT, out);
            let entries = value.entries().map(|entry| entry.map(|(key, member)| (Some(key), member)));
            for entry in entries.chain(value.elements().map(|member| Ok((None, member)))) {
                let (key, member) = entry?;
                if member.shape() != Shape::Null || key.is_none() && in_arrays != Some(true) {
                    container.begin(key.as_deref(), out);
                    strip_nulls(member, in_arrays, out)?;
                    container.end(out)?;
                }
            }
            container.close(out)?;
        }
    }
    Ok(())
}

//! Making documents from SQL values.

use std::cell::RefCell;

use hashbrown::HashSet;
use stampede_base::sqlstate::{
    ARRAY_SUBSCRIPT_ERROR, DUPLICATE_JSON_OBJECT_KEY_VALUE, NULL_VALUE_NOT_ALLOWED,
};
use stampede_base::{Error, Result};
use stampede_types::json::{Document, Json, Shape};
use stampede_types::{Array, Type};
use stampede_vector::Vector;

use super::access::has_unique_keys;
use super::compose::{Container, Form, Style};
use super::convert::{Converter, Rules, check_unique};
use super::invalid;
use crate::Call;
use crate::declare::*;
use crate::kernel::{Rest, Value, writes, writes_with_nulls};

const PLAIN: Rules = Rules { skips_nulls: false, needs_unique_keys: false };

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, STABLE;
        "to_json" (ANY_ELEMENT) -> JSON = batch(convert);
        "json_scalar" (ANY) -> JSON = batch(convert);
        "to_jsonb" (ANY_ELEMENT) -> JSONB = batch(convert);
        "row_to_json" (RECORD) -> JSON = batch(convert);
        "row_to_json" (RECORD, BOOL) -> JSON = batch(convert);
        "array_to_json" (ANY_ARRAY) -> JSON = batch(convert);
        "array_to_json" (ANY_ARRAY, BOOL) -> JSON = batch(convert);
    }
    for (traits, count) in [(STABLE.called_on_null(), 0), (STABLE.called_on_null().variadic(), 1)] {
        let (arrays, objects) =
            (|call: &Call| build(call, array, PLAIN), |call: &Call| build(call, object, PLAIN));
        for (array, object, result) in [
            ("json_build_array", "json_build_object", JSON),
            ("jsonb_build_array", "jsonb_build_object", JSONB),
        ] {
            registry.add(&[array], &[ANY][..count], result, traits, crate::Body::Scalar(arrays));
            registry.add(&[object], &[ANY][..count], result, traits, crate::Body::Scalar(objects));
        }
    }
    // What SQL's JSON_ARRAY and JSON_OBJECT call. Two constants at the end give their rules.
    scalars! { registry, STABLE.called_on_null().variadic();
        "json_construct_array" (ANY) -> JSON = batch(|call| construct(call, array));
        "jsonb_construct_array" (ANY) -> JSONB = batch(|call| construct(call, array));
        "json_construct_object" (ANY) -> JSON = batch(|call| construct(call, object));
        "jsonb_construct_object" (ANY) -> JSONB = batch(|call| construct(call, object));
    }
    scalars! { registry, IMMUTABLE;
        "json_serialize" (JSON) -> TEXT = rows(|text: Json| text.bytes().to_vec());
        "json_with_unique_keys" (JSON) -> JSON = writes(with_unique_keys);
        "json_object" (TEXT_ARRAY) -> JSON = writes(from_pairs);
        "jsonb_object" (TEXT_ARRAY) -> JSONB = writes(from_pairs);
        "json_object" (TEXT_ARRAY, TEXT_ARRAY) -> JSON = writes(from_keys_and_values);
        "jsonb_object" (TEXT_ARRAY, TEXT_ARRAY) -> JSONB = writes(from_keys_and_values);
    }
}

fn converter_for(call: &Call) -> RefCell<Converter> {
    RefCell::new(Converter::new(Form::of(call.result), call.formats()))
}

fn convert(call: &Call) -> Result<Vector> {
    let converter = converter_for(call);
    writes(call, |value: Value, has_lines: Option<bool>, out: &mut Vec<u8>| {
        let style = if has_lines == Some(true) { Style::LINES } else { Style::TIGHT };
        converter.borrow_mut().write_styled(value, style, out)
    })
}

type Builder = fn(&mut Converter, Rest, Rules, &mut Vec<u8>) -> Result<()>;

fn build(call: &Call, builder: Builder, rules: Rules) -> Result<Vector> {
    let converter = converter_for(call);
    writes_with_nulls(call, |row: Rest, out: &mut Vec<u8>| {
        builder(&mut converter.borrow_mut(), row, rules, out)
    })
}

fn construct(call: &Call, builder: Builder) -> Result<Vector> {
    let (args, flags) = call.args.split_at(call.args.len().saturating_sub(2));
    let is_set = |position: usize| flags.get(position).is_some_and(|flag| flag.get(0) == Some(&[1]));
    build(&Call { args, ..*call }, builder, Rules { skips_nulls: is_set(0), needs_unique_keys: is_set(1) })
}

fn array(converter: &mut Converter, values: Rest, rules: Rules, out: &mut Vec<u8>) -> Result<()> {
    let mut container = Container::open(converter.form, Shape::Array, Style::SPACED, out);
    for value in values.filter(|value| value.bytes.is_some() || !rules.skips_nulls) {
        container.begin(None, out);
        converter.write(value, out)?;
        container.end(out)?;
    }
    container.close(out)
}

fn object(converter: &mut Converter, mut values: Rest, rules: Rules, out: &mut Vec<u8>) -> Result<()> {
    let (form, count) = (converter.form, values.call.args.len());
    if count % 2 == 1 {
        let name = if form == Form::Json { "json" } else { "jsonb" };
        return Err(invalid("argument list must have even number of elements").hint(format!(
            "The arguments of {name}_build_object() must consist of alternating keys and values."
        )));
    }
    let mut container = Container::open(form, Shape::Object, Style::SPACED, out);
    let mut keys = rules.needs_unique_keys.then(HashSet::new);
    for number in (1..count).step_by(2) {
        let (key, value): (Value, Value) = (values.read(), values.read());
        let missing = || {
            if form == Form::Json {
                null_key()
            } else {
                invalid(format!("argument {number}: key must not be null"))
            }
        };
        let key = converter.key(key.ty, key.bytes.ok_or_else(missing)?)?;
        keys.iter_mut().try_for_each(|keys| check_unique(keys, key, form))?;
        if value.bytes.is_some() || !rules.skips_nulls {
            container.begin(Some(key), out);
            converter.write(value, out)?;
            container.end(out)?;
        }
    }
    container.close(out)
}

fn with_unique_keys(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    if !has_unique_keys(Json::read(text))? {
        return Err(Error::new(DUPLICATE_JSON_OBJECT_KEY_VALUE, "duplicate JSON object key value"));
    }
    out.extend_from_slice(text);
    Ok(())
}

pub(crate) fn null_key() -> Error {
    Error::new(NULL_VALUE_NOT_ALLOWED, "null value not allowed for object key")
}

fn misshapen(message: &str) -> Result<()> {
    Err(Error::new(ARRAY_SUBSCRIPT_ERROR, message))
}

fn from_pairs(call: &Call, texts: Array, out: &mut Vec<u8>) -> Result<()> {
    match texts.dimensions() {
        [only] if only.len % 2 == 1 => misshapen("array must have even number of elements"),
        [_, columns] if columns.len != 2 => misshapen("array must have two columns"),
        [_, _, _, ..] => misshapen("wrong number of array subscripts"),
        _ => object_of_texts(
            call.result,
            &mut texts.iter().step_by(2).zip(texts.iter().skip(1).step_by(2)),
            out,
        ),
    }
}

fn from_keys_and_values(call: &Call, keys: Array, values: Array, out: &mut Vec<u8>) -> Result<()> {
    if keys.dimensions().len() > 1 || keys.dimensions().len() != values.dimensions().len() {
        misshapen("wrong number of array subscripts")
    } else if keys.len() != values.len() {
        misshapen("mismatched array dimensions")
    } else {
        object_of_texts(call.result, &mut keys.iter().zip(values.iter()), out)
    }
}

type Text<'a> = Option<&'a [u8]>;

fn object_of_texts(ty: Type, pairs: &mut dyn Iterator<Item = (Text, Text)>, out: &mut Vec<u8>) -> Result<()> {
    let form = Form::of(ty);
    let mut container = Container::open(form, Shape::Object, Style::SPACED, out);
    for (key, value) in pairs {
        container.begin(Some(key.ok_or_else(null_key)?), out);
        match value {
            Some(text) => form.string(text, out),
            None => form.null(out),
        }
        container.end(out)?;
    }
    container.close(out)
}

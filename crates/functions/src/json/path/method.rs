//! A path's item methods, such as `.size()` and `.double()`.

use stampede_base::sqlstate::NON_NUMERIC_SQL_JSON_ITEM;
use stampede_base::{Error, Result};
use stampede_types::json::{Document, Jsonb, Shape, write_bool, write_string};
use stampede_types::numeric::Numeric;
use stampede_types::{Codec, Formats, Type};

use super::walk::Items;

/// Gives one item.
pub(super) fn apply(method: &str, item: Jsonb) -> Result<Items> {
    let only = |shapes: &str| {
        let message = format!("jsonpath item method .{method}() can only be applied to a {shapes} value");
        Error::new(NON_NUMERIC_SQL_JSON_ITEM, message)
    };
    let number = || item.as_number().ok_or_else(|| only("numeric"));
    let mut out = Items::default();
    match (method, item.shape()) {
        ("type", shape) => out.push_with(|out| write_string(shape.name().as_bytes(), out)),
        ("size", Shape::Array) => out.push_number(&(item.member_count() as i64).into()),
        ("size", _) => out.push_number(&1_i64.into()),
        ("abs", _) => out.push_number(&number()?.abs()),
        ("floor", _) => out.push_number(&number()?.floor()?),
        ("ceiling", _) => out.push_number(&number()?.ceil()?),
        ("string", Shape::String | Shape::Number | Shape::Boolean) => {
            out.push_with(|out| write_string(item.scalar_text(), out))
        }
        ("string", _) => Err(only("boolean, string, numeric, or datetime")),
        ("boolean", Shape::String | Shape::Number | Shape::Boolean) => {
            let value = to_bool(item).ok_or_else(|| invalid(method, item, "boolean"))?;
            out.push_with(|out| write_bool(value, out))
        }
        ("boolean", _) => Err(only("boolean, string, or numeric")),
        (_, Shape::String | Shape::Number) => out.push_number(&to_number(method, item)?),
        _ => Err(only("string or numeric")),
    }?;
    Ok(out)
}

fn parse<T: bytemuck::Pod>(ty: Type, item: Jsonb) -> Option<T> {
    Codec::new(ty).parse_datum(str::from_utf8(item.scalar_text()).ok()?, &Formats::default()).ok()?.fixed()
}

fn to_bool(item: Jsonb) -> Option<bool> {
    match item.shape() {
        Shape::Number => parse::<i32>(Type::INT4, item).map(|value| value != 0),
        _ => parse::<u8>(Type::BOOL, item).map(|value| value != 0),
    }
}

fn to_number(method: &str, item: Jsonb) -> Result<Numeric> {
    let (type_name, value) = match (method, item.as_number()) {
        ("integer", Some(value)) => ("integer", value.to_int::<i32>("").ok().map(|it| i64::from(it).into())),
        ("integer", None) => ("integer", parse::<i32>(Type::INT4, item).map(|it| i64::from(it).into())),
        ("bigint", Some(value)) => ("bigint", value.to_int::<i64>("").ok().map(Numeric::from)),
        ("bigint", None) => ("bigint", parse::<i64>(Type::INT8, item).map(Numeric::from)),
        ("double", Some(value)) => ("double precision", value.to_f64().is_ok().then_some(value)),
        ("double", None) => ("double precision", parse(Type::FLOAT8, item).map(Numeric::from_f64)),
        _ => ("numeric", Numeric::parse(item.scalar_text()).ok()),
    };
    match value {
        Some(value) if value.is_finite() => Ok(value),
        Some(_) => {
            let message = format!("NaN or Infinity is not allowed for jsonpath item method .{method}()");
            Err(Error::new(NON_NUMERIC_SQL_JSON_ITEM, message))
        }
        None => Err(invalid(method, item, type_name)),
    }
}

fn invalid(method: &str, item: Jsonb, type_name: &str) -> Error {
    let text = String::from_utf8_lossy(item.scalar_text());
    let message =
        format!("argument \"{text}\" of jsonpath item method .{method}() is invalid for type {type_name}");
    Error::new(NON_NUMERIC_SQL_JSON_ITEM, message)
}

//! A path's item methods, such as `.size()` and `.double()`.

use stampede_base::sqlstate::{NON_NUMERIC_SQL_JSON_ITEM, SQL_JSON_OBJECT_NOT_FOUND};
use stampede_base::{Error, Result};
use stampede_types::json::{Document, Jsonb, ObjectWriter, Shape, write_bool, write_number, write_string};
use stampede_types::numeric::Numeric;
use stampede_types::{Codec, Formats, Type};

use super::Query;
use super::moment::Moment;
use super::walk::Items;

pub(super) fn apply(query: Query, method: &str, arguments: &[Vec<u8>], item: Jsonb) -> Result<Items> {
    let only = |shapes: &str| {
        let message = format!("jsonpath item method .{method}() can only be applied to a {shapes} value");
        Error::new(NON_NUMERIC_SQL_JSON_ITEM, message)
    };
    let number = || item.as_number().ok_or_else(|| only("numeric"));
    let mut out = Items::default();
    match (method, item.shape()) {
        _ if method.starts_with("date") || method.starts_with("time") => {
            let moment = Moment::read(query, method, item, arguments.first().map(|it| Jsonb::read(it)))?;
            out.push_with(|out| moment.write_item(out))
        }
        ("type" | "string", _) if let Some(moment) = Moment::of_item(item) => {
            let text =
                if method == "type" { moment.ty.plain_name().to_string().into() } else { moment.text()? };
            out.push_with(|out| write_string(&text, out))
        }
        ("keyvalue", _) => return pairs(query, item),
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
        ("boolean", Shape::String | Shape::Number | Shape::Boolean) if Moment::of_item(item).is_none() => {
            let value = to_bool(item).ok_or_else(|| invalid(method, item, "boolean"))?;
            out.push_with(|out| write_bool(value, out))
        }
        ("boolean", _) => Err(only("boolean, string, or numeric")),
        _ if Moment::of_item(item).is_some() => Err(only("string or numeric")),
        ("decimal", Shape::String | Shape::Number) if !arguments.is_empty() => {
            out.push_number(&to_decimal(item, arguments)?)
        }
        (_, Shape::String | Shape::Number) => out.push_number(&to_number(method, item)?),
        _ => Err(only("string or numeric")),
    }?;
    Ok(out)
}

/// An object for each member. Its `id` is how far before the document's end the object that it came from ends.
fn pairs(query: Query, object: Jsonb) -> Result<Items> {
    if object.shape() != Shape::Object {
        let message = "jsonpath item method .keyvalue() can only be applied to an object";
        return Err(Error::new(SQL_JSON_OBJECT_NOT_FOUND, message));
    }
    let (whole, end) = (query.document.bytes().as_ptr_range(), object.bytes().as_ptr_range().end);
    let is_inside = whole.start < end && end <= whole.end;
    let id = if is_inside {
        whole.end.addr() - end.addr()
    } else {
        query.document.bytes().len() + object.bytes().len()
    };
    let (mut items, mut pair) = (Items::default(), Vec::new());
    for (key, value) in object.pairs() {
        pair.clear();
        let mut writer = ObjectWriter::new(&pair);
        writer.push_key(b"id", &mut pair);
        write_number(id.to_string().as_bytes(), &mut pair);
        writer.end_value(&pair)?;
        writer.push_key(b"key", &mut pair);
        write_string(key, &mut pair);
        writer.end_value(&pair)?;
        writer.push(b"value", value.bytes(), &mut pair)?;
        writer.finish(&mut pair);
        items.push_with(|out| out.extend_from_slice(&pair))?;
    }
    Ok(items)
}

/// `arguments` are a precision, and maybe a scale.
fn to_decimal(item: Jsonb, arguments: &[Vec<u8>]) -> Result<Numeric> {
    let digits: Vec<_> =
        arguments.iter().map(|it| String::from_utf8_lossy(Jsonb::read(it).scalar_text())).collect();
    let (value, ty) =
        (to_number("decimal", item)?, Type::from_sql_name(&format!("numeric({})", digits.join(",")))?);
    let fitted = Codec::new(ty).parse_datum(&value.to_string(), &Formats::default());
    Ok(Numeric::read(
        ty,
        fitted.map_err(|_| invalid("decimal", item, "numeric"))?.bytes().unwrap_or_default(),
    ))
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

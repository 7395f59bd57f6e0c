//! The dates and times that a path's methods make of strings.
//!
//! Among the items of a path, one travels as a string that starts with a zero byte, which no document can hold.

use std::cmp::Ordering;

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_ARGUMENT_FOR_SQL_JSON_DATETIME_FUNCTION};
use stampede_base::{Error, Result};
use stampede_types::datetime::{TimeTz, TimeZone};
use stampede_types::json::{Jsonb, write_string};
use stampede_types::{Codec, Formats, Type};
use stampede_vector::Datum;

use super::Query;
use crate::json::compose::Form;
use crate::json::convert::{Converter, to_xsd};
use crate::picture::read_exactly;
use crate::{Call, cast};

/// Each with the method that makes it.
const TYPES: [(Type, &str); 5] = [
    (Type::DATE, "date"),
    (Type::TIME, "time"),
    (Type::TIMETZ, "time_tz"),
    (Type::TIMESTAMP, "timestamp"),
    (Type::TIMESTAMPTZ, "timestamp_tz"),
];
const MAX_PRECISION: i32 = 6;

#[derive(Clone)]
pub(super) struct Moment {
    pub ty: Type,
    value: Datum,
    /// The offset with which a `timestamptz` is printed.
    east_seconds: i32,
}

impl Moment {
    /// `None` for a value of any other type.
    pub fn of_value(call: &Call, ty: Type, bytes: &[u8]) -> Option<Self> {
        let (ty, _) = TYPES.into_iter().find(|it| it.0 == ty.base().without_modifier())?;
        let value = Datum::from_bytes(bytes);
        let utc = value.bytes().filter(|_| ty == Type::TIMESTAMPTZ).map(bytemuck::pod_read_unaligned);
        Some(Self { ty, value, east_seconds: utc.map_or(0, |utc| call.zone().offset_seconds(utc)) })
    }

    pub fn of_item(item: Jsonb) -> Option<Self> {
        let [0, number, rest @ ..] = item.as_string()? else { return None };
        let (east_seconds, value) = rest.split_first_chunk()?;
        let (ty, _) = *TYPES.get(usize::from(*number))?;
        Some(Self { ty, value: Datum::from_bytes(value), east_seconds: i32::from_le_bytes(*east_seconds) })
    }

    pub fn write_item(&self, out: &mut Vec<u8>) {
        let number = TYPES.iter().take_while(|it| it.0 != self.ty).count() as u8;
        write_string(&[&[0, number], &self.east_seconds.to_le_bytes()[..], self.bytes()].concat(), out);
    }

    /// As a JSON string has it.
    pub fn text(&self) -> Result<Vec<u8>> {
        let formats = Formats { time_zone: TimeZone::fixed(self.east_seconds), ..Formats::default() };
        let mut text = Converter::new(Form::Jsonb, &formats).key(self.ty, self.bytes())?.to_vec();
        if self.ty == Type::TIMETZ {
            to_xsd(&mut text);
        }
        Ok(text)
    }

    /// As its SQL type prints it.
    pub fn output(&self, formats: &Formats) -> Result<String> {
        Codec::new(self.ty).to_text(self.bytes(), formats)
    }

    fn bytes(&self) -> &[u8] {
        self.value.bytes().unwrap_or_default()
    }

    /// Applies `.datetime()` or one of the methods that name a type.
    pub fn read(query: Query, method: &str, item: Jsonb, argument: Option<Jsonb>) -> Result<Self> {
        let text = item.as_string().filter(|_| Self::of_item(item).is_none()).map(String::from_utf8_lossy);
        let text = text.ok_or_else(|| {
            invalid(format!("jsonpath item method .{method}() can only be applied to a string"))
        })?;
        let unrecognized = || invalid(format!("{method} format is not recognized: \"{text}\""));
        let read = |picture: &str| {
            read_exactly(&text, picture).map(|(ty, value, east_seconds)| Self { ty, value, east_seconds })
        };
        if let Some(picture) = argument.and_then(Jsonb::as_string) {
            return read(&String::from_utf8_lossy(picture));
        }
        let moment = read(&iso_picture(&text)).map_err(|_| unrecognized())?;
        let Some((to, _)) = TYPES.into_iter().find(|it| it.1 == method) else { return Ok(moment) };
        let precision = argument.and_then(Jsonb::as_number).map(|digits| digits.to_int::<i32>("integer"));
        let precision = precision.transpose().map_err(|_| {
            invalid(format!(
                "time precision of jsonpath item method .{method}() is out of range for type integer"
            ))
        })?;
        let modifier = precision.map_or(Type::NO_MODIFIER, |digits| digits.min(MAX_PRECISION));
        moment.cast(query, Type { modifier, ..to })?.ok_or_else(unrecognized)
    }

    /// `None` if there is no such cast.
    fn cast(self, query: Query, to: Type) -> Result<Option<Self>> {
        let (from, plain) = (self.ty, to.without_modifier());
        if cast::find(from, to, cast::Context::Explicit).is_none() {
            return Ok(None);
        } else if has_zone(from) != has_zone(plain) && !query.uses_zone {
            let (from, to) = (from.kind.name(), to.kind.name());
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                format!("cannot convert value from {from} to {to} without time zone usage"),
            )
            .hint("Use *_tz() function for time zone support."));
        }
        let value = cast::convert(query.call, &self.value.to_vector(from.layout()), from, to)?.datum(0);
        Ok(if from == plain {
            Some(Self { value, ..self })
        } else {
            value.bytes().and_then(|bytes| Self::of_value(query.call, plain, bytes))
        })
    }

    /// `None` for a time of day against a date or a timestamp.
    pub fn compare(self, other: Self, query: Query) -> Result<Option<Ordering>> {
        let is_time = |ty| ty == Type::TIME || ty == Type::TIMETZ;
        let common = match (is_time(self.ty), is_time(other.ty), has_zone(self.ty) || has_zone(other.ty)) {
            (true, true, true) => Type::TIMETZ,
            (true, true, false) => Type::TIME,
            (false, false, true) => Type::TIMESTAMPTZ,
            (false, false, false) => Type::TIMESTAMP,
            _ => return Ok(None),
        };
        let key = |moment: Self| match moment.clone().cast(query, common) {
            // A date may lie after every timestamp.
            Err(error) if moment.ty == Type::DATE && error.code != FEATURE_NOT_SUPPORTED => {
                Ok(moment.value.fixed::<i32>().map(|days| (i64::MAX, days)))
            }
            cast => Ok(cast?.and_then(|moment| moment.value.fixed::<i64>()).map(|value| match common {
                Type::TIMETZ => (TimeTz::unpack(value).utc_micros(), -TimeTz::unpack(value).east_seconds),
                _ => (value, 0),
            })),
        };
        Ok(key(self)?.zip(key(other)?).map(|(left, right)| left.cmp(&right)))
    }
}

fn has_zone(ty: Type) -> bool {
    ty == Type::TIMETZ || ty == Type::TIMESTAMPTZ
}

/// The one form of ISO 8601 that `text` could be in.
fn iso_picture(text: &str) -> String {
    let Some((before, after)) = text.split_once(':') else { return "YYYY-MM-DD".into() };
    let date = match (before.contains('-'), before.contains('T')) {
        (false, _) => "",
        (true, false) => "YYYY-MM-DD ",
        (true, true) => "YYYY-MM-DD\"T\"",
    };
    let fraction = if after.contains('.') { ".US" } else { "" };
    let has_zone = after.contains(|next: char| next.is_ascii_alphabetic() || matches!(next, '+' | '-'));
    format!("{date}HH24:MI:SS{fraction}{}", if has_zone { "TZ" } else { "" })
}

fn invalid(message: String) -> Error {
    Error::new(INVALID_ARGUMENT_FOR_SQL_JSON_DATETIME_FUNCTION, message)
}

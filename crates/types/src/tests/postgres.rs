//! Replays cases whose answers came from PostgreSQL 18.
//!
//! A line is an operation, its arguments and the answer, separated by tabs. `set` changes a setting.

use stampede_base::Result;
use stampede_vector::Datum;

use crate::datetime::{Interval, Unit, date, timestamp};
use crate::numeric::Numeric;
use crate::*;

#[test]
fn values_are_read_and_shown_as_in_postgres() {
    replay(include_str!("forms.tsv"));
}

#[test]
fn numeric_and_calendar_arithmetic_gives_the_answers_of_postgres() {
    replay(include_str!("arithmetic.tsv"));
}

fn replay(cases: &str) {
    let mut formats = Formats::default();
    let mut failures = Vec::new();
    for line in cases.lines() {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["set", "DateStyle", value] => formats.date_style = formats.date_style.updated(value).unwrap(),
            ["set", "IntervalStyle", value] => {
                formats.interval_style = IntervalStyle::from_name(value).unwrap()
            }
            ["set", "TimeZone", value] => formats.time_zone = TimeZone::from_setting(value).unwrap(),
            ["set", "bytea_output", value] => formats.bytea_output = ByteaOutput::from_name(value).unwrap(),
            ["set", "extra_float_digits", value] => formats.extra_float_digits = value.parse().unwrap(),
            [ref case @ .., expected] => {
                let answer =
                    run(case, &formats).unwrap_or_else(|error| format!("{:?} {}", error.code, error.message));
                if answer != expected {
                    failures.push(format!("{line}\n    but got {answer}"));
                }
            }
            [] => {}
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn run(case: &[&str], formats: &Formats) -> Result<String> {
    let parse = |ty: Type, text: &str| Codec::new(ty).parse_datum(text, formats);
    let show = |ty: Type, value: Datum| Codec::new(ty).to_text(value.bytes().unwrap(), formats);
    match *case {
        ["name", name] => Ok(Type::from_sql_name(name)?.to_string()),
        ["text", name, text] => {
            let ty = Type::from_sql_name(name)?;
            show(ty, parse(ty, text)?)
        }
        ["binary", name, text] => {
            let (ty, mut binary) = (Type::from_sql_name(name)?, Vec::new());
            Codec::new(ty).send(parse(ty, text)?.bytes().unwrap(), &mut binary)?;
            Ok(binary.iter().map(|byte| format!("{byte:02x}")).collect())
        }
        ["numeric", operation, left, right] => {
            Ok(numeric(operation, &Numeric::parse(left.as_bytes())?, &Numeric::parse(right.as_bytes())?)?
                .to_string())
        }
        [operation, name, text, argument] => {
            let ty = Type::from_sql_name(name)?;
            let (ty, value) = calendar(operation, ty, &parse(ty, text)?, argument, formats)?;
            if value.is_null() { Ok("NULL".to_owned()) } else { show(ty, value) }
        }
        _ => panic!("unknown case {case:?}"),
    }
}

fn numeric(operation: &str, left: &Numeric, right: &Numeric) -> Result<Numeric> {
    match operation {
        "+" => left.add(right),
        "-" => left.sub(right),
        "*" => left.mul(right),
        "/" => left.div(right),
        "%" => left.rem(right),
        "^" => left.pow(right),
        "div" => left.div_trunc(right),
        "gcd" => left.gcd(right),
        "lcm" => left.lcm(right),
        "log" => right.log(left),
        "round" => left.round(right.to_int("integer")?),
        "trunc" => left.trunc(right.to_int("integer")?),
        "sqrt" => left.sqrt(),
        "exp" => left.exp(),
        "ln" => left.ln(),
        "ceil" => left.ceil(),
        "floor" => left.floor(),
        "through_float8" => Ok(Numeric::from_f64(left.to_f64()?)),
        _ => panic!("unknown operation {operation}"),
    }
}

fn calendar(
    operation: &str,
    ty: Type,
    value: &Datum,
    argument: &str,
    formats: &Formats,
) -> Result<(Type, Datum)> {
    let zone = (ty == Type::TIMESTAMPTZ).then_some(&formats.time_zone);
    let other = |ty: Type| Codec::new(ty).parse_datum(argument, formats);
    let unit = || Unit::parse(argument.as_bytes(), ty);
    let (span, moment) = (|| value.fixed::<Interval>().unwrap(), || value.fixed::<i64>().unwrap());
    let as_span = |span: Interval| (Type::INTERVAL, Datum::from_fixed(span));
    let as_moment = |moment: i64| (ty, Datum::from_fixed(moment));
    let as_field =
        |field: Option<Numeric>| (Type::NUMERIC, field.map_or(Datum::NULL, |field| field.to_datum()));
    match (operation, ty.kind) {
        ("extract", Kind::Date) => date::extract(unit()?, value.fixed().unwrap()).map(as_field),
        ("extract", Kind::Interval) => span().extract(unit()?).map(as_field),
        ("extract", _) => timestamp::extract(unit()?, moment(), zone).map(as_field),
        ("date_trunc", Kind::Interval) => span().truncate(unit()?).map(as_span),
        ("date_trunc", _) => timestamp::truncate(unit()?, moment(), zone).map(as_moment),
        ("+", Kind::Interval) => span().add(other(ty)?.fixed().unwrap()).map(as_span),
        ("+", _) => {
            timestamp::add_interval(moment(), other(Type::INTERVAL)?.fixed().unwrap(), zone).map(as_moment)
        }
        ("-", Kind::Interval) => span().sub(other(ty)?.fixed().unwrap()).map(as_span),
        ("-", _) => timestamp::difference(moment(), other(ty)?.fixed().unwrap()).map(as_span),
        ("age", _) => timestamp::age(moment(), other(ty)?.fixed().unwrap(), zone).map(as_span),
        ("*", _) => span().mul(argument.parse().unwrap()).map(as_span),
        ("/", _) => span().div(argument.parse().unwrap()).map(as_span),
        ("justify_days", _) => span().justify_days().map(as_span),
        ("justify_hours", _) => span().justify_hours().map(as_span),
        ("justify_interval", _) => span().justify().map(as_span),
        _ => panic!("unknown operation {operation}"),
    }
}

//! Taking a field from a date or a time, and cutting one off after a field.

use std::borrow::Cow;

use stampede_base::Result;
use stampede_types::datetime::{Interval, TimeTz, TimeZone, Unit, date, time, timestamp};
use stampede_types::numeric::Numeric;
use stampede_types::{Kind, Type};
use stampede_vector::Vector;

use super::{TIMESTAMPS, zone_of};
use crate::declare::*;
use crate::kernel::{Output, Row, each_row};
use crate::number::Scaled;
use crate::{Call, cast};

pub(super) fn declare(registry: &mut Registry) {
    for (source, traits) in
        [(TIME, IMMUTABLE), (TIMETZ, IMMUTABLE), (INTERVAL, IMMUTABLE)].into_iter().chain(TIMESTAMPS)
    {
        scalars! { registry, traits;
            "extract" (TEXT, source) -> NUMERIC = batch(extract);
            "date_part" (TEXT, source) -> FLOAT8 = batch(date_part);
        }
    }
    for (stamp, traits) in TIMESTAMPS {
        scalars! { registry, traits;
            "date_trunc" (TEXT, stamp) -> stamp = batch(|call| by_unit(call, truncate));
        }
    }
    scalars! { registry, IMMUTABLE;
        "extract" (TEXT, DATE) -> NUMERIC = batch(|call| years(call).map_or_else(|| extract(call), Ok));
        "date_part" (TEXT, DATE) -> FLOAT8 = batch(date_part_of_midnight);
        "date_trunc" (TEXT, INTERVAL) -> INTERVAL =
            batch(|call| by_unit(call, |unit, mut row| row.read::<Interval>().truncate(unit)));
        "date_trunc" (TEXT, TIMESTAMPTZ, TEXT) -> TIMESTAMPTZ = batch(|call| by_unit(call, truncate_in_zone));
    }
}

/// Runs a function whose first argument names a unit, which is read once if it is the same in every row.
fn by_unit<R: Output>(call: &Call, function: impl Fn(Unit, Row) -> Result<R>) -> Result<Vector> {
    let parse = |name| Unit::parse(name, call.types[1].without_modifier());
    let constant = call.single(0).and_then(|name| parse(name).ok());
    each_row(call, &mut |mut row, out| {
        let name = row.read();
        function(constant.map_or_else(|| parse(name), Ok)?, row).push(out)
    })
}

fn field(unit: Unit, mut row: Row) -> Result<Option<Numeric>> {
    match row.call.types[1].kind {
        Kind::Date => date::extract(unit, row.read()),
        Kind::Time => time::extract(unit, row.read()),
        Kind::Timetz => row.read::<TimeTz>().extract(unit).map(Some),
        Kind::Interval => row.read::<Interval>().extract(unit),
        _ => timestamp::extract(unit, row.read(), zone_of(row.call)),
    }
}

fn extract(call: &Call) -> Result<Vector> {
    by_unit(call, field)
}

fn date_part(call: &Call) -> Result<Vector> {
    by_unit(call, |unit, row| field(unit, row)?.map(|value| value.to_f64()).transpose())
}

fn date_part_of_midnight(call: &Call) -> Result<Vector> {
    let midnights = cast::argument(call, 1, Type::TIMESTAMP)?;
    date_part(&Call { args: &[call.args[0], &midnights], types: &[Type::TEXT, Type::TIMESTAMP], ..*call })
}

/// The commonest extraction, in one loop. `None` for any other unit, and for dates that are infinite or BC.
fn years(call: &Call) -> Option<Vector> {
    call.single(0).filter(|unit| unit.eq_ignore_ascii_case(b"year"))?;
    let year = |&day: &i32| if date::is_finite(day) { date::year(day).into() } else { 0 };
    let years: Vec<i64> = call.args[1].fixed().iter().map(year).collect();
    let are_plain = years.iter().all(|&year| year > 0);
    are_plain.then(|| call.strict(Scaled { mantissas: Cow::Owned(years), scale: 0 }.to_values()))
}

fn truncate(unit: Unit, mut row: Row) -> Result<i64> {
    timestamp::truncate(unit, row.read(), zone_of(row.call))
}

fn truncate_in_zone(unit: Unit, mut row: Row) -> Result<i64> {
    timestamp::truncate(unit, row.read(), Some(&TimeZone::lookup(row.read())?))
}

//! Making dates, times and intervals from their fields.

use stampede_base::sqlstate::{INVALID_PARAMETER_VALUE, INVALID_TIME_ZONE_DISPLACEMENT_VALUE};
use stampede_base::{Error, Result};
use stampede_types::datetime::{
    Interval, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, TimeTz, TimeZone, date, time, timestamp,
};
use stampede_types::{Codec, Formats, Type};

use crate::Body;
use crate::declare::*;
use crate::kernel::{Rest, rows};

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "make_date" (INT4, INT4, INT4) -> DATE = rows(date::make);
        "make_time" (INT4, INT4, FLOAT8) -> TIME = rows(time::make);
        "make_timestamp" (INT4, INT4, INT4, INT4, INT4, FLOAT8) -> TIMESTAMP = rows(timestamp::make);
        "to_timestamp" (FLOAT8) -> TIMESTAMPTZ = rows(timestamp::from_unix_seconds);
    }
    scalars! { registry, STABLE;
        "make_timestamptz" (INT4, INT4, INT4, INT4, INT4, FLOAT8) -> TIMESTAMPTZ = rows(make_timestamptz);
        "make_timestamptz" (INT4, INT4, INT4, INT4, INT4, FLOAT8, TEXT) -> TIMESTAMPTZ =
            rows(make_timestamptz);
    }
    let fields = [INT4, INT4, INT4, INT4, INT4, INT4, FLOAT8];
    for count in 0..=fields.len() {
        let body = Body::Scalar(|call| rows(call, make_interval));
        registry.add(&["make_interval"], &fields[..count], INTERVAL, IMMUTABLE, body);
    }
}

fn make_timestamptz(mut row: Rest) -> Result<i64> {
    let local = timestamp::make(row.read(), row.read(), row.read(), row.read(), row.read(), row.read())?;
    match row.read() {
        Some(name) => named_or_iso_zone(name)?.to_utc(local),
        None => row.call.zone().to_utc(local),
    }
}

/// Here a bare offset counts east, as in ISO 8601, whereas zone lookup counts west, as POSIX does.
fn named_or_iso_zone(name: &str) -> Result<TimeZone> {
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        let message = format!("invalid input syntax for type numeric time zone: \"{name}\"");
        return Err(Error::new(INVALID_PARAMETER_VALUE, message)
            .hint("Numeric time zones must have \"-\" or \"+\" as first character."));
    } else if !name.starts_with(['+', '-']) {
        return TimeZone::lookup(name);
    }
    match Codec::new(Type::TIMETZ).parse_datum(&format!("00:00{name}"), &Formats::default()) {
        Ok(at) => Ok(TimeZone::fixed(TimeTz::unpack(at.fixed().unwrap_or_default()).east_seconds)),
        Err(error) if error.code == INVALID_TIME_ZONE_DISPLACEMENT_VALUE => {
            Err(Error::new(INVALID_PARAMETER_VALUE, format!("numeric time zone \"{name}\" out of range")))
        }
        Err(_) => TimeZone::lookup(name),
    }
}

/// Fields that are left out are zero.
fn make_interval(mut row: Rest) -> Result<Interval> {
    let [years, months, weeks, days, hours, minutes] =
        [(); 6].map(|()| row.read::<Option<i32>>().map_or(0, i128::from));
    let fraction = (row.read::<Option<f64>>().unwrap_or(0.0) * MICROS_PER_SECOND as f64).round_ties_even();
    let fraction = if fraction.is_nan() { i128::MAX } else { fraction as i128 };
    let whole = hours * i128::from(MICROS_PER_HOUR) + minutes * i128::from(MICROS_PER_MINUTE);
    Interval::checked(years * 12 + months, weeks * 7 + days, whole.saturating_add(fraction))
}

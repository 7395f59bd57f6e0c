//! Making dates, times and intervals from their fields.

use stampede_base::Result;
use stampede_types::datetime::{
    Interval, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, TimeZone, date, time, timestamp,
};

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
    match name.split_at_checked(1) {
        Some(("+", offset)) => TimeZone::lookup(&format!("-{offset}")),
        Some(("-", offset)) => TimeZone::lookup(&format!("+{offset}")),
        _ => TimeZone::lookup(name),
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

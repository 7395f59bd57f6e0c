//! Functions of `time with time zone`.

use stampede_base::sqlstate::INVALID_TIME_ZONE_DISPLACEMENT_VALUE;
use stampede_base::{Error, Result};
use stampede_types::datetime::{Interval, TimeTz, TimeZone, date, time, timestamp};

use super::arithmetic::fixed_zone;
use super::clock::now;
use crate::Call;
use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "+" (TIMETZ, INTERVAL) -> TIMETZ = rows(add);
        "+" (INTERVAL, TIMETZ) -> TIMETZ = rows(|span, at| add(at, span));
        "-" (TIMETZ, INTERVAL) -> TIMETZ = rows(|at, span: Interval| add(at, span.neg()?));
        "+" | "timestamptz" (DATE, TIMETZ) -> TIMESTAMPTZ = rows(on_day);
        "+" (TIMETZ, DATE) -> TIMESTAMPTZ = rows(|at, day| on_day(day, at));
        "timezone" (INTERVAL, TIMETZ) -> TIMETZ =
            rows(|call, east, at| fixed_zone(call, east).and_then(|zone| in_zone(call, &zone, at)));
    }
    scalars! { registry, STABLE;
        "timezone" (TEXT, TIMETZ) -> TIMETZ =
            rows(|call, name, at| TimeZone::lookup(name).and_then(|zone| in_zone(call, &zone, at)));
        "timezone" (TIMETZ) -> TIMETZ = rows(|call, at| in_zone(call, Call::zone(call), at));
        "timestamptz" (DATE, TIME) -> TIMESTAMPTZ = rows(on_local_day);
        "current_time" () -> TIMETZ = rows(current);
        "current_time" (INT4) -> TIMETZ = rows(current);
    }
}

fn add(at: TimeTz, span: Interval) -> Result<TimeTz> {
    Ok(TimeTz { micros: time::add_interval(at.micros, span)?, ..at })
}

fn on_day(day: i32, at: TimeTz) -> Result<i64> {
    timestamp::add_interval(date::to_timestamp(day)?, Interval::from_micros(at.utc_micros()), None)
}

fn on_local_day(call: &Call, day: i32, micros: i64) -> Result<i64> {
    call.zone().to_utc(timestamp::add_interval(
        date::to_timestamp(day)?,
        Interval::from_micros(micros),
        None,
    )?)
}

/// With no date to go by, a zone has the offset that it has now.
fn in_zone(call: &Call, zone: &TimeZone, at: TimeTz) -> Result<TimeTz> {
    let moved = at.moved_to(zone.offset_seconds(now(call, None)));
    // The stored form has room for an offset of some days.
    if TimeTz::unpack(moved.pack()).east_seconds != moved.east_seconds {
        return Err(Error::new(INVALID_TIME_ZONE_DISPLACEMENT_VALUE, "time zone displacement out of range"));
    }
    Ok(moved)
}

fn current(call: &Call, precision: Option<i32>) -> TimeTz {
    TimeTz::at(now(call, precision), call.zone())
}

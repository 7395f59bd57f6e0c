//! Adding and subtracting dates, times and intervals, and moving between time zones.

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Result};
use stampede_types::datetime::{Interval, MICROS_PER_SECOND, TimeZone, date, time, timestamp};
use stampede_types::{Codec, Type};
use stampede_vector::Vector;

use super::{TIMESTAMPS, zone_of};
use crate::Call;
use crate::declare::*;
use crate::kernel::{Output, each_row};

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "+" (DATE, INT4) -> DATE = rows(date::add_days);
        "+" (INT4, DATE) -> DATE = rows(|days, day| date::add_days(day, days));
        "-" (DATE, INT4) -> DATE = rows(date::sub_days);
        "-" (DATE, DATE) -> INT4 = rows(date::difference);
        "+" (DATE, INTERVAL) -> TIMESTAMP = rows(after_midnight);
        "+" (INTERVAL, DATE) -> TIMESTAMP = rows(|span, day| after_midnight(day, span));
        "-" (DATE, INTERVAL) -> TIMESTAMP = rows(|day, span: Interval| after_midnight(day, span.neg()?));
        "+" (DATE, TIME) -> TIMESTAMP = rows(|day, time| after_midnight(day, Interval::from_micros(time)));
        "+" (TIME, DATE) -> TIMESTAMP = rows(|time, day| after_midnight(day, Interval::from_micros(time)));
        "+" (TIME, INTERVAL) -> TIME = rows(time::add_interval);
        "+" (INTERVAL, TIME) -> TIME = rows(|span, at| time::add_interval(at, span));
        "-" (TIME, INTERVAL) -> TIME = rows(|at, span: Interval| time::add_interval(at, span.neg()?));
        "-" (TIME, TIME) -> INTERVAL = rows(|a: i64, b: i64| Interval::from_micros(a - b));
        "+" (INTERVAL, INTERVAL) -> INTERVAL = rows(Interval::add);
        "-" (INTERVAL, INTERVAL) -> INTERVAL = rows(Interval::sub);
        "-" (INTERVAL) -> INTERVAL = rows(Interval::neg);
        "*" (INTERVAL, FLOAT8) -> INTERVAL = rows(Interval::mul);
        "*" (FLOAT8, INTERVAL) -> INTERVAL = rows(|factor, span| Interval::mul(span, factor));
        "/" (INTERVAL, FLOAT8) -> INTERVAL = rows(Interval::div);
        "justify_days" (INTERVAL) -> INTERVAL = rows(Interval::justify_days);
        "justify_hours" (INTERVAL) -> INTERVAL = rows(Interval::justify_hours);
        "justify_interval" (INTERVAL) -> INTERVAL = rows(Interval::justify);
        "isfinite" (DATE) -> BOOL = rows(date::is_finite);
        "isfinite" (INTERVAL) -> BOOL = rows(Interval::is_finite);
        "timezone" (TEXT, TIMESTAMPTZ) -> TIMESTAMP = batch(|call| in_named_zone(call, TimeZone::to_local));
        "timezone" (TEXT, TIMESTAMP) -> TIMESTAMPTZ = batch(|call| in_named_zone(call, TimeZone::to_utc));
        "timezone" (INTERVAL, TIMESTAMPTZ) -> TIMESTAMP =
            rows(|call, east, at| fixed_zone(call, east)?.to_local(at));
        "timezone" (INTERVAL, TIMESTAMP) -> TIMESTAMPTZ =
            rows(|call, east, at| fixed_zone(call, east)?.to_utc(at));
    }
    scalars! { registry, IMMUTABLE;
        "date_add" (TIMESTAMPTZ, INTERVAL, TEXT) -> TIMESTAMPTZ = rows(add_in_zone);
        "date_subtract" (TIMESTAMPTZ, INTERVAL, TEXT) -> TIMESTAMPTZ =
            rows(|at, span: Interval, zone| add_in_zone(at, span.neg()?, zone));
    }
    scalars! { registry, STABLE;
        "date_add" (TIMESTAMPTZ, INTERVAL) -> TIMESTAMPTZ = rows(add);
        "date_subtract" (TIMESTAMPTZ, INTERVAL) -> TIMESTAMPTZ =
            rows(|call, at, span: Interval| add(call, at, span.neg()?));
        "timezone" (TIMESTAMPTZ) -> TIMESTAMP = rows(|call: &Call, at| call.zone().to_local(at));
        "timezone" (TIMESTAMP) -> TIMESTAMPTZ = rows(|call: &Call, at| call.zone().to_utc(at));
    }
    for (stamp, traits) in TIMESTAMPS {
        scalars! { registry, traits;
            "+" (stamp, INTERVAL) -> stamp = rows(add);
            "+" (INTERVAL, stamp) -> stamp = rows(|call, span, at| add(call, at, span));
            "-" (stamp, INTERVAL) -> stamp = rows(|call, at, span: Interval| add(call, at, span.neg()?));
        }
        scalars! { registry, IMMUTABLE;
            "-" (stamp, stamp) -> INTERVAL = rows(timestamp::difference);
            "age" (stamp, stamp) -> INTERVAL = rows(|call, a, b| timestamp::age(a, b, zone_of(call)));
            "date_bin" (INTERVAL, stamp, stamp) -> stamp = rows(timestamp::bin);
            "isfinite" (stamp) -> BOOL = rows(timestamp::is_finite);
        }
        scalars! { registry, STABLE;
            "age" (stamp) -> INTERVAL = rows(age_today);
        }
    }
}

fn add(call: &Call, at: i64, span: Interval) -> Result<i64> {
    timestamp::add_interval(at, span, zone_of(call))
}

fn add_in_zone(at: i64, span: Interval, zone: &str) -> Result<i64> {
    timestamp::add_interval(at, span, Some(&TimeZone::lookup(zone)?))
}

fn after_midnight(day: i32, span: Interval) -> Result<i64> {
    timestamp::add_interval(date::to_timestamp(day)?, span, None)
}

fn age_today(call: &Call, at: i64) -> Result<Interval> {
    let (zone, midnight) = (zone_of(call), date::to_timestamp(super::clock::today(call)?)?);
    timestamp::age(zone.map_or(Ok(midnight), |zone| zone.to_utc(midnight))?, at, zone)
}

/// Looks a zone up only when its name changes from one row to the next.
fn in_named_zone(call: &Call, convert: fn(&TimeZone, i64) -> Result<i64>) -> Result<Vector> {
    let mut latest: Option<(&str, TimeZone)> = None;
    each_row(call, &mut |mut row, out| {
        let name = row.read();
        let zone = match &latest {
            Some((known, zone)) if *known == name => zone,
            _ => &latest.insert((name, TimeZone::lookup(name)?)).1,
        };
        convert(zone, row.read()).push(out)
    })
}

pub(super) fn fixed_zone(call: &Call, east: Interval) -> Result<TimeZone> {
    let rule = match (east.is_finite(), east.months | east.days) {
        (true, 0) => match i32::try_from(east.micros / MICROS_PER_SECOND) {
            Ok(seconds) if seconds != i32::MIN => return Ok(TimeZone::fixed(seconds)),
            _ => "is out of range",
        },
        (true, _) => "must not include months or days",
        (false, _) => "must be finite",
    };
    let text = Codec::new(Type::INTERVAL).to_text(bytemuck::bytes_of(&east), call.formats())?;
    Err(Error::new(INVALID_PARAMETER_VALUE, format!("interval time zone \"{text}\" {rule}")))
}

//! Arithmetic on timestamps. A `zone` is given for a `timestamptz`, whose days and months are the zone's.

use std::ops::Range;

use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Result};

use super::calendar::JULIAN_EPOCH;
use super::interval::out_of_range as interval_out_of_range;
use super::{
    Civil, Interval, MICROS_PER_DAY, MICROS_PER_SECOND, TimeZone, UNIX_EPOCH, Unit, date, overflow, time,
};
use crate::Type;
use crate::numeric::Numeric;

pub const INFINITY: i64 = i64::MAX;
pub const NEG_INFINITY: i64 = i64::MIN;

/// From 4714-11-24 BC to the end of the year 294276.
const RANGE: Range<i64> = -JULIAN_EPOCH * MICROS_PER_DAY..106_751_983 * MICROS_PER_DAY;

#[inline]
pub fn is_finite(timestamp: i64) -> bool {
    timestamp != INFINITY && timestamp != NEG_INFINITY
}

#[inline]
pub(crate) fn checked(micros: i128) -> Result<i64> {
    let micros = i64::try_from(micros).ok().filter(|micros| RANGE.contains(micros));
    micros.ok_or_else(|| overflow("timestamp out of range"))
}

#[inline]
pub(super) fn split(timestamp: i64) -> (i32, i64) {
    (timestamp.div_euclid(MICROS_PER_DAY) as i32, timestamp.rem_euclid(MICROS_PER_DAY))
}

#[inline]
pub(super) fn join(days: i64, time: i64) -> i128 {
    i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(time)
}

/// The local day and time, which may lie just outside the range of timestamps.
#[inline]
fn split_in(timestamp: i64, zone: Option<&TimeZone>) -> (i32, i64) {
    split(timestamp + zone.map_or(0, |zone| i64::from(zone.offset_seconds(timestamp)) * MICROS_PER_SECOND))
}

#[inline]
pub(super) fn join_in(days: i64, time: i64, zone: Option<&TimeZone>) -> Result<i64> {
    let local = join(days, time);
    let offset =
        zone.map_or(0, |zone| zone.offset_of_local(local.clamp(i64::MIN.into(), i64::MAX.into()) as i64));
    checked(local - i128::from(offset) * i128::from(MICROS_PER_SECOND))
}

pub fn make(year: i32, month: i32, day: i32, hour: i32, minute: i32, seconds: f64) -> Result<i64> {
    checked(join(date::make(year, month, day)?.into(), time::make(hour, minute, seconds)?)).map_err(|_| {
        overflow(format!(
            "timestamp out of range: {year}-{month:02}-{day:02} {hour}:{minute:02}:{seconds:02}"
        ))
    })
}

pub fn from_unix_seconds(seconds: f64) -> Result<i64> {
    if seconds.is_nan() {
        return Err(overflow("timestamp cannot be NaN"));
    } else if seconds.is_infinite() {
        return Ok(if seconds < 0.0 { NEG_INFINITY } else { INFINITY });
    }
    let micros = (seconds + (UNIX_EPOCH / MICROS_PER_SECOND) as f64) * MICROS_PER_SECOND as f64;
    checked(micros.round_ties_even() as i128).map_err(|_| {
        let mut shown = Vec::new();
        crate::scalar::print_f32(seconds as f32, 0, &mut shown);
        overflow(format!("timestamp out of range: \"{}\"", String::from_utf8_lossy(&shown)))
    })
}

#[inline]
pub fn to_date(timestamp: i64) -> i32 {
    match timestamp {
        INFINITY => date::INFINITY,
        NEG_INFINITY => date::NEG_INFINITY,
        _ => split(timestamp).0,
    }
}

#[inline]
pub fn to_time(timestamp: i64) -> Option<i64> {
    is_finite(timestamp).then(|| split(timestamp).1)
}

/// Adds the months, then the days, then the rest.
#[inline]
pub fn add_interval(mut timestamp: i64, span: Interval, zone: Option<&TimeZone>) -> Result<i64> {
    if !span.is_finite() {
        let (same, opposite) =
            if span.micros < 0 { (NEG_INFINITY, INFINITY) } else { (INFINITY, NEG_INFINITY) };
        return if timestamp == opposite { checked(timestamp.into()) } else { Ok(same) };
    } else if !is_finite(timestamp) {
        return Ok(timestamp);
    }
    if span.months != 0 {
        let (days, time) = split_in(timestamp, zone);
        timestamp = join_in(Civil::from_days(days).add_months(span.months).to_days(), time, zone)?;
    }
    if span.days != 0 {
        let (days, time) = split_in(timestamp, zone);
        timestamp = join_in(i64::from(days) + i64::from(span.days), time, zone)?;
    }
    checked(i128::from(timestamp) + i128::from(span.micros))
}

/// In days of 24 hours and the rest.
pub fn difference(later: i64, earlier: i64) -> Result<Interval> {
    if !is_finite(later) || !is_finite(earlier) {
        let infinity = if later > earlier { Interval::INFINITY } else { Interval::NEG_INFINITY };
        return if later == earlier { Err(interval_out_of_range()) } else { Ok(infinity) };
    }
    Interval::from_micros(later.checked_sub(earlier).ok_or_else(interval_out_of_range)?).justify_hours()
}

/// In calendar months and days. A borrowed month has the length of the earlier timestamp's.
pub fn age(later: i64, earlier: i64, zone: Option<&TimeZone>) -> Result<Interval> {
    if !is_finite(later) || !is_finite(earlier) {
        return difference(later, earlier);
    } else if later < earlier {
        return age(earlier, later, zone)?.neg();
    }
    let ((end, end_time), (start, start_time)) = (split_in(later, zone), split_in(earlier, zone));
    let (end, start) = (Civil::from_days(end), Civil::from_days(start));
    let days = end.day as i32 - start.day as i32 - i32::from(end_time < start_time);
    Ok(Interval {
        micros: (end_time - start_time).rem_euclid(MICROS_PER_DAY),
        days: if days < 0 { days + start.days_in_month() as i32 } else { days },
        months: (end.year - start.year) * 12 + end.month as i32 - start.month as i32 - i32::from(days < 0),
    })
}

pub fn truncate(unit: Unit, timestamp: i64, zone: Option<&TimeZone>) -> Result<i64> {
    let (days, time) = split_in(if is_finite(timestamp) { timestamp } else { 0 }, zone);
    let civil = Civil::from_days(days);
    let new_year = |year| Civil { year, month: 1, day: 1 }.to_days();
    let first_day = match unit {
        Unit::Week => i64::from(days) - i64::from((civil.day_of_week() + 6) % 7),
        Unit::Month => Civil { day: 1, ..civil }.to_days(),
        Unit::Quarter => Civil { month: (civil.month - 1) / 3 * 3 + 1, day: 1, ..civil }.to_days(),
        Unit::Year => new_year(civil.year),
        Unit::Decade => new_year(civil.year.div_euclid(10) * 10),
        Unit::Century => new_year((civil.year - 1).div_euclid(100) * 100 + 1),
        Unit::Millennium => new_year((civil.year - 1).div_euclid(1000) * 1000 + 1),
        _ if unit == Unit::Day || unit.micros().is_some() => days.into(),
        _ => return Err(unit.cannot_truncate(type_of(zone))),
    };
    match unit.micros() {
        _ if !is_finite(timestamp) => Ok(timestamp),
        Some(step) => checked((timestamp - time % step).into()),
        None => join_in(first_day, 0, zone),
    }
}

pub fn extract(unit: Unit, timestamp: i64, zone: Option<&TimeZone>) -> Result<Option<Numeric>> {
    if !is_finite(timestamp) {
        return Ok(unit.of_infinity(timestamp < 0));
    }
    let (days, time) = split_in(timestamp, zone);
    let offset = || zone.map(|zone| i64::from(zone.offset_seconds(timestamp)));
    let value = match unit {
        Unit::Epoch => Some(Numeric::from_scaled(i128::from(timestamp) - i128::from(UNIX_EPOCH), 6)),
        Unit::Julian => {
            let fraction = Numeric::from(time).div(&MICROS_PER_DAY.into())?;
            Some(fraction.add(&(i64::from(days) + JULIAN_EPOCH).into())?)
        }
        Unit::Timezone => offset().map(Numeric::from),
        Unit::TimezoneHour => offset().map(|seconds| (seconds / 3600).into()),
        Unit::TimezoneMinute => offset().map(|seconds| (seconds / 60 % 60).into()),
        _ => time::field(unit, time).or_else(|| date::field(unit, days).map(Numeric::from)),
    };
    value.map(Some).ok_or_else(|| unit.unsupported(type_of(zone)))
}

/// The start of the stretch of length `stride`, counted from `origin`, that holds the timestamp.
pub fn bin(stride: Interval, timestamp: i64, origin: i64) -> Result<i64> {
    if !is_finite(timestamp) {
        return Ok(timestamp);
    } else if !is_finite(origin) {
        return Err(overflow("origin out of range"));
    } else if !stride.is_finite() {
        return Err(overflow("timestamps cannot be binned into infinite intervals"));
    } else if stride.months != 0 {
        let message = "timestamps cannot be binned into intervals containing months or years";
        return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
    }
    let stride = i64::try_from(stride.length_micros()).map_err(|_| interval_out_of_range())?;
    if stride <= 0 {
        return Err(overflow("stride must be greater than zero"));
    }
    let elapsed = timestamp.checked_sub(origin).ok_or_else(interval_out_of_range)?;
    checked(i128::from(timestamp) - i128::from(elapsed.rem_euclid(stride)))
}

fn type_of(zone: Option<&TimeZone>) -> Type {
    if zone.is_some() { Type::TIMESTAMPTZ } else { Type::TIMESTAMP }
}

//! Arithmetic on times of day, which run from 00:00 to 24:00 inclusive.

use stampede_base::Result;

use super::{
    Interval, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, Unit, overflow,
};
use crate::Type;
use crate::numeric::Numeric;

pub(crate) fn checked(micros: i64) -> Result<i64> {
    if (0..=MICROS_PER_DAY).contains(&micros) { Ok(micros) } else { Err(overflow("time out of range")) }
}

/// Takes a leap second, and 24:00.
pub(super) fn from_parts(hour: i64, minute: i64, second_micros: i64) -> Option<i64> {
    let is_valid = (0..=24).contains(&hour)
        && (0..60).contains(&minute)
        && (0..=MICROS_PER_MINUTE + MICROS_PER_SECOND).contains(&second_micros);
    let micros = is_valid.then(|| hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + second_micros);
    micros.filter(|&micros| micros <= MICROS_PER_DAY)
}

pub fn make(hour: i32, minute: i32, seconds: f64) -> Result<i64> {
    let micros = (seconds * MICROS_PER_SECOND as f64).round_ties_even();
    from_parts(hour.into(), minute.into(), micros as i64)
        .filter(|_| micros <= MICROS_PER_MINUTE as f64)
        .ok_or_else(|| overflow(format!("time field value out of range: {hour}:{minute:02}:{seconds:02}")))
}

/// Wraps around midnight.
pub fn add_interval(time: i64, span: Interval) -> Result<i64> {
    if !span.is_finite() {
        return Err(overflow("cannot add infinite interval to time"));
    }
    Ok((time + span.micros % MICROS_PER_DAY).rem_euclid(MICROS_PER_DAY))
}

pub fn extract(unit: Unit, time: i64) -> Result<Option<Numeric>> {
    match unit {
        Unit::Epoch => Ok(Some(Numeric::from_scaled(time.into(), 6))),
        _ => field(unit, time).map(Some).ok_or_else(|| unit.unsupported(Type::TIME)),
    }
}

/// `None` for a unit that is not part of a time.
pub(super) fn field(unit: Unit, micros: i64) -> Option<Numeric> {
    let (value, scale) = match unit {
        Unit::Microsecond => (micros % MICROS_PER_MINUTE, 0),
        Unit::Millisecond => (micros % MICROS_PER_MINUTE, 3),
        Unit::Second => (micros % MICROS_PER_MINUTE, 6),
        Unit::Minute => (micros % MICROS_PER_HOUR / MICROS_PER_MINUTE, 0),
        Unit::Hour => (micros / MICROS_PER_HOUR, 0),
        _ => return None,
    };
    Some(Numeric::from_scaled(value.into(), scale))
}

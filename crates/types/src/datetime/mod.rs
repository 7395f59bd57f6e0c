//! Dates, times, timestamps and intervals, in the Gregorian calendar carried back to 4714 BC.
//!
//! A date counts days and a timestamp microseconds, both from 2000-01-01. The least and greatest values of
//! their integers are the infinities, so they order without special cases.

mod abbreviations;
mod calendar;
pub mod date;
pub mod fields;
pub(crate) mod input;
mod interval;
pub(crate) mod output;
pub mod time;
pub mod timestamp;
mod timetz;
mod unit;
mod zone;

use std::time::SystemTime;

use stampede_base::Error;
use stampede_base::sqlstate::DATETIME_FIELD_OVERFLOW;

pub use abbreviations::all as zone_abbreviations;
pub use calendar::{Civil, DAY_NAMES, MONTH_NAMES};
pub use interval::Interval;
pub use timetz::TimeTz;
pub use unit::Unit;
pub use zone::TimeZone;

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;

/// 1970-01-01 as a timestamp.
pub const UNIX_EPOCH: i64 = -10_957 * MICROS_PER_DAY;

/// The digits of a second that microseconds hold.
pub(crate) const MAX_PRECISION: u32 = 6;

/// The system's clock, as a `timestamptz`.
pub fn now() -> i64 {
    from_system_time(SystemTime::now())
}

pub fn from_system_time(time: SystemTime) -> i64 {
    UNIX_EPOCH + time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64)
}

/// Rounds a time or a timestamp to `precision` digits of a second.
#[inline]
pub fn round_micros(micros: i64, precision: Option<u32>) -> i64 {
    match precision {
        Some(digits) if timestamp::is_finite(micros) => round_to_digits(micros, digits).unwrap_or(micros),
        _ => micros,
    }
}

/// Halves round away from zero.
fn round_to_digits(micros: i64, digits: u32) -> Option<i64> {
    let step = 10_i64.pow(MAX_PRECISION.saturating_sub(digits));
    micros.checked_add(micros.signum() * (step / 2)).map(|nudged| nudged - nudged % step)
}

#[cold]
fn overflow(message: impl Into<String>) -> Error {
    Error::new(DATETIME_FIELD_OVERFLOW, message)
}

//! The units of `extract`, `date_trunc` and interval input.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_PARAMETER_VALUE};
use stampede_base::{Error, Result};

use super::{MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::Type;
use crate::numeric::Numeric;

/// PostgreSQL reads no further into the name of a unit.
const SIGNIFICANT_BYTES: usize = 10;

macro_rules! units {
    ($($unit:ident $name:literal $spellings:pat,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Unit {
            $($unit,)*
        }

        impl Unit {
            pub fn name(self) -> &'static str {
                match self { $(Self::$unit => $name,)* }
            }

            pub(super) fn from_lowercase(name: &[u8]) -> Option<Self> {
                match &name[..name.len().min(SIGNIFICANT_BYTES)] {
                    $($spellings => Some(Self::$unit),)*
                    _ => None,
                }
            }
        }
    };
}

// The lengths of time come first, in ascending order.
units! {
    Microsecond "microseconds" b"microsecon" | b"us" | b"usec" | b"usecs" | b"usecond" | b"useconds",
    Millisecond "milliseconds" b"millisecon" | b"ms" | b"msec" | b"msecs" | b"msecond" | b"mseconds",
    Second "second" b"s" | b"sec" | b"secs" | b"second" | b"seconds",
    Minute "minute" b"m" | b"min" | b"mins" | b"minute" | b"minutes",
    Hour "hour" b"h" | b"hr" | b"hrs" | b"hour" | b"hours",
    Day "day" b"d" | b"day" | b"days",
    Week "week" b"w" | b"week" | b"weeks",
    Month "month" b"mon" | b"mons" | b"month" | b"months",
    Quarter "quarter" b"qtr" | b"quarter",
    Year "year" b"y" | b"yr" | b"yrs" | b"year" | b"years",
    Decade "decade" b"dec" | b"decs" | b"decade" | b"decades",
    Century "century" b"c" | b"cent" | b"century" | b"centuries",
    Millennium "millennium" b"mil" | b"mils" | b"millennia" | b"millennium",
    Timezone "timezone" b"timezone",
    TimezoneHour "timezone_hour" b"timezone_h",
    TimezoneMinute "timezone_minute" b"timezone_m",
    DayOfWeek "dow" b"dow",
    IsoDayOfWeek "isodow" b"isodow",
    DayOfYear "doy" b"doy",
    IsoYear "isoyear" b"isoyear",
    Julian "julian" b"j" | b"jd" | b"julian",
    Epoch "epoch" b"epoch",
}

impl Unit {
    /// `ty` is the type that the unit is for, and goes in the error.
    pub fn parse(name: &[u8], ty: Type) -> Result<Self> {
        let start: smallvec::SmallVec<[u8; SIGNIFICANT_BYTES]> =
            name.iter().take(SIGNIFICANT_BYTES).map(u8::to_ascii_lowercase).collect();
        Self::from_lowercase(&start)
            .ok_or_else(|| not_recognized(&String::from_utf8_lossy(name).to_lowercase(), ty))
    }

    /// The length of a unit shorter than a day.
    pub(super) fn micros(self) -> Option<i64> {
        [1, 1000, MICROS_PER_SECOND, MICROS_PER_MINUTE, MICROS_PER_HOUR].get(self as usize).copied()
    }

    /// The length of a month or a longer unit.
    pub(super) fn months(self) -> Option<i32> {
        [1, 3, 12, 120, 1200, 12_000].get((self as usize).checked_sub(Self::Month as usize)?).copied()
    }

    /// A field that grows with time is infinite at infinity, and one that cycles has no value there.
    pub(super) fn of_infinity(self, is_negative: bool) -> Option<Numeric> {
        let grows = (Self::Year..=Self::Millennium).contains(&self) || self >= Self::IsoYear;
        grows.then_some(if is_negative { Numeric::NEG_INFINITY } else { Numeric::INFINITY })
    }

    pub(super) fn unsupported(self, ty: Type) -> Error {
        Error::new(FEATURE_NOT_SUPPORTED, format!("unit \"{}\" not supported for type {ty}", self.name()))
    }

    pub(super) fn cannot_truncate(self, ty: Type) -> Error {
        if self >= Self::DayOfWeek { not_recognized(self.name(), ty) } else { self.unsupported(ty) }
    }
}

fn not_recognized(name: &str, ty: Type) -> Error {
    Error::new(
        INVALID_PARAMETER_VALUE,
        format!("unit \"{name}\" not recognized for type {}", ty.without_modifier()),
    )
}

//! A time of day with its offset from UTC, packed into an `i64` whose order is SQL's.

use stampede_base::sqlstate::INVALID_TIME_ZONE_DISPLACEMENT_VALUE;
use stampede_base::{Error, Result};

use super::{MICROS_PER_DAY, MICROS_PER_SECOND, TimeZone, Unit, output, round_micros, time};
use crate::Type;
use crate::numeric::Numeric;

/// The low bits hold the offset, westward and biased. It settles ties between equal times in UTC.
const OFFSET_BITS: u32 = 22;
const OFFSET_BIAS: i64 = 1 << (OFFSET_BITS - 1);
const MAX_OFFSET_SECONDS: u32 = 16 * 3600 - 1;

#[derive(Clone, Copy, Debug)]
pub struct TimeTz {
    /// The local time.
    pub micros: i64,
    pub east_seconds: i32,
}

impl TimeTz {
    pub fn unpack(packed: i64) -> Self {
        let east_seconds = OFFSET_BIAS - (packed & ((1 << OFFSET_BITS) - 1));
        Self {
            micros: (packed >> OFFSET_BITS) + east_seconds * MICROS_PER_SECOND,
            east_seconds: east_seconds as i32,
        }
    }

    pub fn pack(self) -> i64 {
        self.utc_micros() << OFFSET_BITS
            | (OFFSET_BIAS - i64::from(self.east_seconds)) & ((1 << OFFSET_BITS) - 1)
    }

    /// The time of day in `zone` at an instant.
    pub fn at(utc: i64, zone: &TimeZone) -> Self {
        Self { micros: utc, east_seconds: 0 }.moved_to(zone.offset_seconds(utc))
    }

    pub(crate) fn checked(micros: i64, west_seconds: i32) -> Result<Self> {
        if west_seconds.unsigned_abs() > MAX_OFFSET_SECONDS {
            return Err(Error::new(
                INVALID_TIME_ZONE_DISPLACEMENT_VALUE,
                "time zone displacement out of range",
            ));
        }
        Ok(Self { micros: time::checked(micros)?, east_seconds: -west_seconds })
    }

    /// May lie outside the day.
    pub fn utc_micros(self) -> i64 {
        self.micros - i64::from(self.east_seconds) * MICROS_PER_SECOND
    }

    /// The same moment, as a clock with another offset shows it.
    pub fn moved_to(self, east_seconds: i32) -> Self {
        let micros = self.utc_micros() + i64::from(east_seconds) * MICROS_PER_SECOND;
        Self { micros: micros.rem_euclid(MICROS_PER_DAY), east_seconds }
    }

    pub fn rounded(self, precision: Option<u32>) -> Self {
        Self { micros: round_micros(self.micros, precision), ..self }
    }

    pub fn extract(self, unit: Unit) -> Result<Numeric> {
        let east_seconds = i64::from(self.east_seconds);
        Ok(match unit {
            Unit::Epoch => Numeric::from_scaled(self.utc_micros().into(), 6),
            Unit::Timezone => east_seconds.into(),
            Unit::TimezoneHour => (east_seconds / 3600).into(),
            Unit::TimezoneMinute => (east_seconds / 60 % 60).into(),
            _ => time::field(unit, self.micros).ok_or_else(|| unit.unsupported(Type::TIMETZ))?,
        })
    }

    pub(crate) fn print(self, out: &mut Vec<u8>) {
        output::time(self.micros, out);
        output::offset(self.east_seconds, out);
    }
}

//! Intervals: months, days and microseconds, kept apart because their lengths vary with the calendar.

use bytemuck::{Pod, Zeroable};
use stampede_base::{Error, Result};

use super::{MICROS_PER_DAY, MICROS_PER_SECOND, Unit, fields, overflow, round_to_digits, time};
use crate::Type;
use crate::numeric::{Numeric, division_by_zero};

pub(super) const DAYS_PER_MONTH: i64 = 30;

/// Equality compares the fields. SQL's compares [`Interval::length_micros`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Interval {
    pub micros: i64,
    pub days: i32,
    pub months: i32,
}

pub(super) fn out_of_range() -> Error {
    overflow("interval out of range")
}

// These can fail, so they cannot be the operator traits' methods.
#[expect(clippy::should_implement_trait)]
impl Interval {
    pub const ZERO: Self = Self::from_micros(0);
    pub const INFINITY: Self = Self { micros: i64::MAX, days: i32::MAX, months: i32::MAX };
    pub const NEG_INFINITY: Self = Self { micros: i64::MIN, days: i32::MIN, months: i32::MIN };

    pub const fn from_micros(micros: i64) -> Self {
        Self { micros, days: 0, months: 0 }
    }

    /// Fails unless each field fits and the result is finite.
    pub fn checked(months: i128, days: i128, micros: i128) -> Result<Self> {
        let fitted = || {
            Some(Self {
                micros: micros.try_into().ok()?,
                days: days.try_into().ok()?,
                months: months.try_into().ok()?,
            })
        };
        fitted().filter(|span| span.is_finite()).ok_or_else(out_of_range)
    }

    #[inline]
    pub fn is_finite(self) -> bool {
        self != Self::INFINITY && self != Self::NEG_INFINITY
    }

    /// With months of 30 days and days of 24 hours.
    #[inline]
    pub fn length_micros(self) -> i128 {
        super::timestamp::join(i64::from(self.months) * DAYS_PER_MONTH + i64::from(self.days), self.micros)
    }

    /// An interval of this length, with as much as fits in the larger fields.
    pub(crate) fn from_length(length_micros: i128) -> Self {
        let mut rest = length_micros;
        let [months, days] = [DAYS_PER_MONTH * MICROS_PER_DAY, MICROS_PER_DAY].map(i128::from).map(|unit| {
            let count = (rest / unit).clamp(i32::MIN.into(), i32::MAX.into());
            rest -= count * unit;
            count as i32
        });
        Self { micros: rest as i64, days, months }
    }

    pub fn add(self, other: Self) -> Result<Self> {
        self.add_times(other, 1)
    }

    pub fn sub(self, other: Self) -> Result<Self> {
        self.add_times(other, -1)
    }

    pub fn neg(self) -> Result<Self> {
        Self::ZERO.sub(self)
    }

    pub fn mul(self, factor: f64) -> Result<Self> {
        if self.is_finite() && factor.is_finite() {
            return self.scaled(|field| field * factor);
        }
        Self::infinity(self.length_micros() as f64 * factor)
    }

    pub fn div(self, divisor: f64) -> Result<Self> {
        if divisor == 0.0 {
            Err(division_by_zero())
        } else if self.is_finite() {
            self.scaled(|field| field / divisor)
        } else {
            Self::infinity(self.micros as f64 / divisor)
        }
    }

    /// Moves each 30 days into a month.
    pub fn justify_days(self) -> Result<Self> {
        self.map_finite(|[months, days, micros]| {
            let (months, days) = carry(months, days, DAYS_PER_MONTH);
            [months, days, micros]
        })
    }

    /// Moves each 24 hours into a day.
    pub fn justify_hours(self) -> Result<Self> {
        self.map_finite(|[months, days, micros]| {
            let (days, micros) = carry(days, micros, MICROS_PER_DAY);
            [months, days, micros]
        })
    }

    pub fn justify(self) -> Result<Self> {
        self.map_finite(|_| {
            let (days, micros) = carry(0, self.length_micros(), MICROS_PER_DAY);
            let (months, days) = carry(0, days, DAYS_PER_MONTH);
            [months, days, micros]
        })
    }

    pub fn truncate(self, unit: Unit) -> Result<Self> {
        let truncated = match (unit, unit.months(), unit.micros()) {
            (_, Some(step), _) => Self { months: self.months - self.months % step, ..Self::ZERO },
            (_, _, Some(step)) => Self { micros: self.micros - self.micros % step, ..self },
            (Unit::Day, ..) => Self { micros: 0, ..self },
            (Unit::Week, ..) => {
                return Err(unit.unsupported(Type::INTERVAL).detail("Months usually have fractional weeks."));
            }
            _ => return Err(unit.cannot_truncate(Type::INTERVAL)),
        };
        Ok(if self.is_finite() { truncated } else { self })
    }

    pub fn extract(self, unit: Unit) -> Result<Option<Numeric>> {
        let whole = |value: i32| Some(Numeric::from(i64::from(value)));
        let value = match (unit, unit.months()) {
            (Unit::Day, _) => whole(self.days),
            (Unit::Week, _) => whole(self.days / 7),
            (Unit::Month, _) => whole(self.months % 12),
            (Unit::Quarter, _) => whole(self.months % 12 / 3 + if self.months < 0 { -1 } else { 1 }),
            (_, Some(months)) => whole(self.months / months),
            (Unit::Epoch, _) => {
                // A whole year has 365.25 days, which is 5.25 more than its months.
                let surplus = i128::from(self.months / 12) * i128::from(21 * MICROS_PER_DAY / 4);
                Some(Numeric::from_scaled(self.length_micros() + surplus, 6))
            }
            _ => time::field(unit, self.micros),
        };
        let value = value.ok_or_else(|| unit.unsupported(Type::INTERVAL))?;
        let like = if matches!(unit, Unit::Hour | Unit::Day) { Unit::Year } else { unit };
        Ok(if self.is_finite() { Some(value) } else { like.of_infinity(self.micros < 0) })
    }

    /// Drops the fields below the type's smallest, and rounds to its precision.
    pub(crate) fn fit(self, ty: Type) -> Result<Self> {
        match (fields::smallest(ty.interval_fields()), ty.second_precision()) {
            (Unit::Second, Some(digits)) if self.is_finite() => {
                Ok(Self { micros: round_to_digits(self.micros, digits).ok_or_else(out_of_range)?, ..self })
            }
            (Unit::Second, _) => Ok(self),
            (unit, _) => self.truncate(unit),
        }
    }

    fn widened(self) -> [i128; 3] {
        [self.months.into(), self.days.into(), self.micros.into()]
    }

    fn map_finite(self, change: impl FnOnce([i128; 3]) -> [i128; 3]) -> Result<Self> {
        if !self.is_finite() {
            return Ok(self);
        }
        let [months, days, micros] = change(self.widened());
        Self::checked(months, days, micros)
    }

    fn add_times(self, other: Self, times: i8) -> Result<Self> {
        if other.is_finite() {
            let more = other.widened();
            return self
                .map_finite(|own| std::array::from_fn(|field| own[field] + more[field] * i128::from(times)));
        }
        let infinity = Self::infinity(other.micros as f64 * f64::from(times))?;
        if self.is_finite() || self == infinity { Ok(infinity) } else { Err(out_of_range()) }
    }

    /// The infinity with the sign of `direction`, which must have one.
    fn infinity(direction: f64) -> Result<Self> {
        match direction {
            _ if direction > 0.0 => Ok(Self::INFINITY),
            _ if direction < 0.0 => Ok(Self::NEG_INFINITY),
            _ => Err(out_of_range()),
        }
    }

    /// Fractions of a month become days, and fractions of a day become time. Nothing moves up.
    fn scaled(self, scale: impl Fn(f64) -> f64) -> Result<Self> {
        let (day_seconds, second_micros) =
            ((MICROS_PER_DAY / MICROS_PER_SECOND) as f64, MICROS_PER_SECOND as f64);
        let tidy = |value: f64| (value * second_micros).round_ties_even() / second_micros;
        let (months, days) = (scale(self.months.into()), scale(self.days.into()));
        let spare_days = tidy(months.fract() * DAYS_PER_MONTH as f64);
        let spare_seconds = tidy((days.fract() + spare_days - spare_days.trunc()) * day_seconds);
        let carried_days = (spare_seconds / day_seconds).trunc();
        let micros = scale(self.micros as f64) + (spare_seconds - carried_days * day_seconds) * second_micros;
        if micros.is_nan() {
            return Err(out_of_range());
        }
        let days = days.trunc() + spare_days.trunc() + carried_days;
        Self::checked(months as i128, days as i128, micros.round_ties_even() as i128)
    }
}

/// Splits the total again, so that the small part is less than one `unit` and both parts have one sign.
fn carry(large: i128, small: i128, unit: i64) -> (i128, i128) {
    let total = large * i128::from(unit) + small;
    (total / i128::from(unit), total % i128::from(unit))
}

//! Arithmetic on dates.

use std::ops::Range;

use stampede_base::Result;

use super::calendar::JULIAN_EPOCH;
use super::{Civil, MICROS_PER_DAY, UNIX_EPOCH, Unit, overflow, timestamp};
use crate::Type;
use crate::numeric::Numeric;

pub const INFINITY: i32 = i32::MAX;
pub const NEG_INFINITY: i32 = i32::MIN;

/// From 4714-11-24 BC to the end of the year 5874897.
const RANGE: Range<i64> = -JULIAN_EPOCH..2_145_031_949;

#[inline]
pub fn is_finite(date: i32) -> bool {
    date != INFINITY && date != NEG_INFINITY
}

#[inline]
pub(crate) fn checked(days: i64) -> Result<i32> {
    if RANGE.contains(&days) { Ok(days as i32) } else { Err(overflow("date out of range")) }
}

/// A negative year is BC.
pub fn make(year: i32, month: i32, day: i32) -> Result<i32> {
    let shown = || format!("{year}-{month:02}-{day:02}");
    let civil = Civil { year: year + i32::from(year < 0), month: month as u32, day: day as u32 };
    if year == 0 || !civil.is_valid() {
        return Err(overflow(format!("date field value out of range: {}", shown())));
    }
    checked(civil.to_days()).map_err(|_| overflow(format!("date out of range: {}", shown())))
}

#[inline]
pub fn add_days(date: i32, days: i32) -> Result<i32> {
    if is_finite(date) { checked(i64::from(date) + i64::from(days)) } else { Ok(date) }
}

#[inline]
pub fn sub_days(date: i32, days: i32) -> Result<i32> {
    if is_finite(date) { checked(i64::from(date) - i64::from(days)) } else { Ok(date) }
}

#[inline]
pub fn difference(later: i32, earlier: i32) -> Result<i32> {
    if is_finite(later) && is_finite(earlier) {
        Ok(later - earlier)
    } else {
        Err(overflow("cannot subtract infinite dates"))
    }
}

#[inline]
pub fn to_timestamp(date: i32) -> Result<i64> {
    match date {
        INFINITY => Ok(timestamp::INFINITY),
        NEG_INFINITY => Ok(timestamp::NEG_INFINITY),
        _ => timestamp::checked(i128::from(date) * i128::from(MICROS_PER_DAY))
            .map_err(|_| overflow("date out of range for timestamp")),
    }
}

/// The year of a finite date, where 1 BC is -1.
#[inline]
pub fn year(date: i32) -> i32 {
    without_year_zero(Civil::from_days(date).year)
}

#[inline]
fn without_year_zero(year: i32) -> i32 {
    year - i32::from(year <= 0)
}

pub fn extract(unit: Unit, date: i32) -> Result<Option<Numeric>> {
    let value = field(unit, date).ok_or_else(|| unit.unsupported(Type::DATE))?;
    Ok(if is_finite(date) { Some(value.into()) } else { unit.of_infinity(date < 0) })
}

/// `None` for a unit that is not part of a date.
pub(super) fn field(unit: Unit, date: i32) -> Option<i64> {
    let civil = Civil::from_days(date);
    let era = |years: i32| without_year_zero((civil.year - 1).div_euclid(years) + 1).into();
    Some(match unit {
        Unit::Day => civil.day.into(),
        Unit::Month => civil.month.into(),
        Unit::Quarter => civil.month.div_ceil(3).into(),
        Unit::Week => civil.iso_week().1.into(),
        Unit::Year => era(1),
        Unit::Decade => civil.year.div_euclid(10).into(),
        Unit::Century => era(100),
        Unit::Millennium => era(1000),
        Unit::IsoYear => without_year_zero(civil.iso_week().0).into(),
        Unit::DayOfWeek => civil.day_of_week().into(),
        Unit::IsoDayOfWeek => ((civil.day_of_week() + 6) % 7 + 1).into(),
        Unit::DayOfYear => civil.day_of_year().into(),
        Unit::Julian => i64::from(date) + JULIAN_EPOCH,
        Unit::Epoch => (i64::from(date) - UNIX_EPOCH / MICROS_PER_DAY) * 86_400,
        _ => return None,
    })
}

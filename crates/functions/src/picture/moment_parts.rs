//! Puts a day and a time together from the fields that a picture has read.

use stampede_base::Result;
use stampede_types::datetime::{Civil, MICROS_PER_SECOND};

use super::moment::JULIAN_EPOCH;
use super::moment_input::malformed;

#[derive(Clone, Copy)]
pub(super) enum Part {
    Ignored,
    Year,
    Century,
    IsBc,
    Month,
    Week,
    WeekOfMonth,
    DayOfYear,
    Day,
    /// From 1 for Monday.
    Weekday,
    Julian,
    Hour,
    IsAfternoon,
    Minute,
    Second,
    SecondOfDay,
    Millis,
    Micros,
    ZoneHour,
    ZoneMinute,
}

#[derive(Default)]
pub(super) struct Parts {
    /// Zero for a part that was not given.
    values: [i64; Part::ZoneMinute as usize + 1],
    pub has_short_year: bool,
    pub has_half_day: bool,
    pub is_iso: Option<bool>,
}

impl Parts {
    pub fn get(&self, part: Part) -> i64 {
        self.values[part as usize]
    }

    pub fn set(&mut self, part: Part, value: i64, name: &str) -> Result<()> {
        if ![0, value].contains(&std::mem::replace(&mut self.values[part as usize], value)) {
            return Err(malformed(format!("conflicting values for \"{name}\" field in formatting string"))
                .detail("This value contradicts a previous setting for the same field type."));
        }
        Ok(())
    }

    /// `None` if a field is out of range.
    pub fn time(&self) -> Result<Option<i64>> {
        let given = |part, otherwise| Some(self.get(part)).filter(|&value| value != 0).unwrap_or(otherwise);
        let seconds = self.get(Part::SecondOfDay);
        let (mut hour, minute) = (given(Part::Hour, seconds / 3600), given(Part::Minute, seconds / 60 % 60));
        if self.has_half_day && !(1..=12).contains(&hour) {
            return Err(malformed(format!("hour \"{hour}\" is invalid for the 12-hour clock"))
                .hint("Use the 24-hour clock, or give an hour between 1 and 12."));
        } else if self.has_half_day {
            hour = hour % 12 + 12 * self.get(Part::IsAfternoon);
        }
        let micros = self.get(Part::Millis) * 1000 + self.get(Part::Micros);
        let fields =
            [(hour, 24), (minute, 60), (given(Part::Second, seconds % 60), 60), (micros, MICROS_PER_SECOND)];
        Ok(fields
            .into_iter()
            .try_fold(0, |sum, (value, limit)| (0..limit).contains(&value).then_some(sum * limit + value)))
    }

    /// With 0 for 1 BC.
    fn year(&self) -> i64 {
        let sign = 1 - 2 * self.get(Part::IsBc);
        let (year, century) = (self.get(Part::Year), sign * self.get(Part::Century));
        match year % 100 {
            _ if year != 0 && !(century != 0 && self.has_short_year) => {
                sign * year + i64::from(sign * year < 0)
            }
            _ if century == 0 => 0,
            0 if year != 0 => century * 100 + i64::from(century < 0),
            _ if year == 0 => (century - i64::from(century > 0)) * 100 + 1,
            in_century if century > 0 => (century - 1) * 100 + in_century,
            in_century => (century + 1) * 100 - in_century + 1,
        }
    }

    /// `None` if a field is out of range.
    pub fn days(&self) -> Result<Option<i64>> {
        let Ok(year) = i32::try_from(self.year()) else { return Ok(None) };
        let [month, day, week, day_of_year] =
            [Part::Month, Part::Day, Part::Week, Part::DayOfYear].map(|it| self.get(it));
        let new_year = Civil { year, month: 1, day: 1 };
        let is_iso = self.is_iso == Some(true);
        let start =
            new_year.to_days() + if is_iso { 3 - i64::from(new_year.day_of_week() + 2) % 7 } else { 0 };
        let day_of_year = if week != 0 && !is_iso { (week - 1) * 7 + 1 } else { day_of_year };
        if self.get(Part::Julian) != 0 {
            return Ok(Some(self.get(Part::Julian) - JULIAN_EPOCH));
        } else if week != 0 && is_iso {
            return Ok(Some(start + (week - 1) * 7 + self.get(Part::Weekday).max(1) - 1));
        }
        let week_of_month = self.get(Part::WeekOfMonth);
        let (mut month, mut day) =
            (month, if week_of_month == 0 { day } else { (week_of_month - 1) * 7 + 1 });
        // The day of the year supplies the month and the day, where they are not given.
        if day_of_year != 0 && (month <= 1 || day <= 1) {
            if year == 0 && self.get(Part::IsBc) == 0 {
                return Err(malformed("cannot calculate day of year without year information"));
            }
            let (days, last) = (start + day_of_year - 1, Civil { year, month: 12, day: 31 }.day_of_year());
            if is_iso {
                return Ok(Some(days));
            }
            let days = i32::try_from(days).ok().filter(|_| (1..=last.into()).contains(&day_of_year));
            let Some(found) = days.map(Civil::from_days) else { return Ok(None) };
            month = if month <= 1 { found.month.into() } else { month };
            day = if day <= 1 { found.day.into() } else { day };
        }
        let [month, day] =
            [month, day].map(|value| if value == 0 { 1 } else { u32::try_from(value).unwrap_or(0) });
        Ok(Some(Civil { year, month, day }).filter(|civil| civil.is_valid()).map(Civil::to_days))
    }
}

//! `to_char` of a timestamp or an interval.

use stampede_base::sqlstate::INVALID_DATETIME_FORMAT;
use stampede_base::{Error, Result};
use stampede_types::Kind;
use stampede_types::datetime::*;
use stampede_vector::Vector;

use super::moment::{Field, JULIAN_EPOCH, Keyword, Picture};
use super::{Piece, ordinal_suffix, roman};
use crate::kernel::{Output, Row};
use crate::text::push_char;

const NAME_WIDTH: usize = 9;

/// An interval's fields may be negative or zero, and its hours may pass 24.
struct Moment<'a> {
    /// `None` for an interval.
    civil: Option<Civil>,
    year: i64,
    month: i64,
    day: i64,
    micros: i64,
    /// With the instant.
    zone: Option<(&'a TimeZone, i64)>,
    east_seconds: i64,
}

pub(super) fn push(picture: &Picture, row: Row, out: &mut Vector) -> Result<()> {
    let Some(moment) = Moment::read(row).filter(|_| !picture.is_empty()) else { return None::<()>.push(out) };
    out.strings_mut().push_with(|out| {
        picture.iter().try_for_each(|piece| match *piece {
            Piece::Keyword(keyword) => moment.write(keyword, out),
            Piece::Literal(character) | Piece::Quoted(character) => {
                push_char(character, out);
                Ok(())
            }
        })
    })
}

impl<'a> Moment<'a> {
    fn read(mut row: Row<'a>) -> Option<Self> {
        let kind = row.call.types[0].kind;
        if kind == Kind::Interval {
            let Interval { micros, days, months } =
                Some(row.read::<Interval>()).filter(|span| span.is_finite())?;
            let (year, month, day) = ((months / 12).into(), (months % 12).into(), days.into());
            return Some(Self { civil: None, year, month, day, micros, zone: None, east_seconds: 0 });
        }
        let at = Some(row.read()).filter(|&at| timestamp::is_finite(at))?;
        let zone = (kind == Kind::Timestamptz).then(|| (row.call.zone(), at));
        let east_seconds = zone.map_or(0, |(zone, at)| zone.offset_seconds(at).into());
        let local = at + east_seconds * MICROS_PER_SECOND;
        let civil = Civil::from_days(local.div_euclid(MICROS_PER_DAY) as i32);
        let (year, month, day) = (civil.year.into(), civil.month.into(), civil.day.into());
        Some(Self {
            civil: Some(civil),
            year,
            month,
            day,
            micros: local.rem_euclid(MICROS_PER_DAY),
            zone,
            east_seconds,
        })
    }

    fn date(&self) -> Result<Civil> {
        self.civil.ok_or_else(|| {
            Error::new(INVALID_DATETIME_FORMAT, "invalid format specification for an interval value")
                .hint("Intervals are not tied to specific calendar dates.")
        })
    }

    fn year_of_era(&self, year: i64) -> i64 {
        if self.civil.is_some() && year <= 0 { 1 - year } else { year }
    }

    /// The value of a numeric field, and its width.
    fn number(&self, field: Field) -> Result<Option<(i64, u8)>> {
        let last_digits = |year, digits: u8| {
            (self.year_of_era(year) % if digits < 4 { 10_i64.pow(digits.into()) } else { i64::MAX }, digits)
        };
        let day_of_year =
            || self.civil.map_or((self.year * 12 + self.month) * 30 + self.day, |it| it.day_of_year().into());
        let iso_day = || self.date().map(|date| i64::from(date.day_of_week() + 6) % 7 + 1);
        let hour = self.micros / MICROS_PER_HOUR;
        Ok(Some(match field {
            Field::Year(digits) => last_digits(self.year, digits),
            Field::IsoYear(digits) => last_digits(self.date()?.iso_week().0.into(), digits),
            Field::Century if self.civil.is_none() => (self.year / 100, 2),
            Field::Century => {
                (if self.year > 0 { (self.year - 1) / 100 + 1 } else { self.year / 100 - 1 }, 2)
            }
            Field::Quarter if self.month != 0 => ((self.month - 1) / 3 + 1, 1),
            Field::Month => (self.month, 2),
            Field::WeekOfYear => ((day_of_year() - 1) / 7 + 1, 2),
            Field::WeekOfMonth => ((self.day - 1) / 7 + 1, 1),
            Field::IsoWeek => (self.date()?.iso_week().1.into(), 2),
            Field::DayOfYear => (day_of_year(), 3),
            Field::IsoDayOfYear => (i64::from(self.date()?.iso_week().1 - 1) * 7 + iso_day()?, 3),
            Field::DayOfMonth => (self.day, 2),
            Field::DayOfWeek => (i64::from(self.date()?.day_of_week()) + 1, 1),
            Field::IsoDayOfWeek => (iso_day()?, 1),
            Field::Julian => (self.date()?.to_days() + JULIAN_EPOCH, 1),
            Field::Hour24 => (hour, 2),
            Field::Hour12 => (if hour % 12 == 0 { 12 } else { hour % 12 }, 2),
            Field::Minute => (self.micros / MICROS_PER_MINUTE % 60, 2),
            Field::Second => (self.micros / MICROS_PER_SECOND % 60, 2),
            Field::SecondOfDay => (self.micros / MICROS_PER_SECOND, 1),
            Field::Fraction(digits) => {
                (self.micros % MICROS_PER_SECOND / 10_i64.pow(6 - u32::from(digits)), digits)
            }
            Field::ZoneMinute => (self.date().map(|_| self.east_seconds.abs() / 60 % 60)?, 2),
            _ => return Ok(None),
        }))
    }

    fn write(&self, keyword: Keyword, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        if let Some((value, width)) = self.number(keyword.field)? {
            let is_padded =
                keyword.is_padded || matches!(keyword.field, Field::Fraction(_) | Field::ZoneMinute);
            let width = width
                - u8::from(
                    value < 0
                        && matches!(keyword.field, Field::DayOfMonth | Field::DayOfYear | Field::Fraction(_)),
                );
            write_number(value, if is_padded { width } else { 0 }, out);
        } else if keyword.field == Field::GroupedYear {
            let year = self.year_of_era(self.year);
            out.extend(format!("{},{:03}", year / 1000, year % 1000).bytes());
        } else {
            let width = self.write_word(keyword, out)?;
            for (position, letter) in out[start..].iter_mut().enumerate() {
                *letter = if keyword.capitals[position.min(1)] {
                    letter.to_ascii_uppercase()
                } else {
                    letter.to_ascii_lowercase()
                };
            }
            out.resize(out.len().max(start + if keyword.is_padded { width } else { 0 }), b' ');
            return Ok(());
        }
        if let Some(is_upper) = keyword.ordinal {
            out.extend(ordinal_suffix(&out[start..], is_upper));
        }
        Ok(())
    }

    /// Returns the width to pad to.
    fn write_word(&self, keyword: Keyword, out: &mut Vec<u8>) -> Result<usize> {
        let name = |name: &'static str, is_short| if is_short { (&name[..3], 0) } else { (name, NAME_WIDTH) };
        let choice = |words: [&'static str; 4], has_dots, is_second| {
            (words[2 * usize::from(has_dots) + usize::from(is_second)], 0)
        };
        let (word, width) = match keyword.field {
            Field::Era { has_dots } => choice(["AD", "BC", "A.D.", "B.C."], has_dots, self.date()?.year <= 0),
            Field::HalfDay { has_dots } => {
                choice(["AM", "PM", "A.M.", "P.M."], has_dots, self.micros / MICROS_PER_HOUR % 24 >= 12)
            }
            Field::MonthName { is_short } => name(MONTH_NAMES[self.date()?.month as usize - 1], is_short),
            Field::DayName { is_short } => name(DAY_NAMES[self.date()?.day_of_week() as usize], is_short),
            Field::RomanMonth => match (self.month, self.year.signum()) {
                (0, 0) => ("", 0),
                (0, sign) => (if sign > 0 { "XII" } else { "I" }, 4),
                (month, _) => (&*roman(if month < 0 { 13 + month } else { month } as i32), 4),
            },
            Field::Zone => (
                &*self
                    .date()
                    .map(|_| self.zone.map(|(zone, at)| zone.abbreviation(at)).unwrap_or_default())?,
                0,
            ),
            Field::ZoneHour | Field::Offset => {
                let (minutes, is_whole) =
                    (self.date().map(|_| self.east_seconds.abs() / 60)?, keyword.field == Field::Offset);
                out.push(if self.east_seconds < 0 { b'-' } else { b'+' });
                write_number(minutes / 60, if keyword.is_padded || !is_whole { 2 } else { 0 }, out);
                if is_whole && minutes % 60 != 0 {
                    out.push(b':');
                    write_number(minutes % 60, 2, out);
                }
                ("", 0)
            }
            _ => ("", 0),
        };
        out.extend_from_slice(word.as_bytes());
        Ok(width)
    }
}

/// `width` counts digits alone.
fn write_number(value: i64, width: u8, out: &mut Vec<u8>) {
    out.extend((value < 0).then_some(b'-'));
    let magnitude = value.unsigned_abs();
    let digits = magnitude.checked_ilog10().map_or(1, |log| log + 1).max(width.into());
    out.extend((0..digits).rev().map(|place| b'0' + (magnitude / 10_u64.pow(place) % 10) as u8));
}

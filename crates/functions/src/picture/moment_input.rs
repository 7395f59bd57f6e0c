//! `to_date` and `to_timestamp`: the picture's fields are read from the text.

use stampede_base::sqlstate::{
    DATETIME_FIELD_OVERFLOW, INVALID_DATETIME_FORMAT, INVALID_TIME_ZONE_DISPLACEMENT_VALUE,
};
use stampede_base::{Error, Result, SqlState};
use stampede_types::Kind;
use stampede_types::datetime::*;
use stampede_vector::Vector;

use super::moment::{Field, Keyword, Picture};
use super::moment_parts::{Part, Parts};
use super::{Piece, roman};
use crate::kernel::{Output, Row};

#[derive(Default)]
pub(super) struct Scanner<'a> {
    text: &'a str,
    pub rest: &'a str,
    parts: Parts,
    precision: Option<u32>,
    zone_sign: i64,
    zone: Option<TimeZone>,
    /// Characters that were skipped, less the separators that the picture has for them.
    surplus: i32,
}

pub(super) fn malformed(message: impl Into<String>) -> Error {
    Error::new(INVALID_DATETIME_FORMAT, message)
}

pub(super) fn push(picture: &Picture, mut row: Row, out: &mut Vector) -> Result<()> {
    let mut scanner = Scanner::new(row.read());
    scanner.scan(picture)?;
    let (day, time) = scanner.day_and_time()?;
    if row.call.result.kind == Kind::Date {
        return day.ok_or_else(|| scanner.out_of_range(DATETIME_FIELD_OVERFLOW, "date")).push(out);
    }
    scanner.local_and_utc(day, time, row.call.zone())?.1.push(out)
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, rest: text, ..Self::default() }
    }

    pub fn out_of_range(&self, code: SqlState, what: &str) -> Error {
        Error::new(code, format!("{what} out of range: \"{}\"", self.text))
    }

    /// There is no day if it lies outside the range of dates.
    pub fn day_and_time(&self) -> Result<(Option<i32>, i64)> {
        let fields = self.parts.days()?.zip(self.parts.time()?);
        let (days, time) =
            fields.ok_or_else(|| self.out_of_range(DATETIME_FIELD_OVERFLOW, "date/time field value"))?;
        let day = i32::try_from(days).ok().filter(|&day| date::is_finite(day));
        Ok((day.and_then(|day| date::add_days(0, day).ok()), round_micros(time, self.precision)))
    }

    /// `zone` serves if the text names none.
    pub fn local_and_utc(&self, day: Option<i32>, time: i64, zone: &TimeZone) -> Result<(i64, i64)> {
        let [hours, minutes] = [Part::ZoneHour, Part::ZoneMinute].map(|part| self.parts.get(part));
        if !(0..16).contains(&hours) || !(0..60).contains(&minutes) {
            return Err(self.out_of_range(INVALID_TIME_ZONE_DISPLACEMENT_VALUE, "time zone displacement"));
        }
        let midnight = day.and_then(|day| date::to_timestamp(day).ok());
        let local =
            midnight.ok_or_else(|| Error::new(DATETIME_FIELD_OVERFLOW, "timestamp out of range"))? + time;
        let utc = match self.zone_sign {
            0 => self.zone.as_ref().unwrap_or(zone).to_utc(local)?,
            sign => TimeZone::default().to_utc(local - sign * (hours * 60 + minutes) * MICROS_PER_MINUTE)?,
        };
        Ok((local, utc))
    }

    fn skip(&mut self, accepts: fn(char) -> bool) -> bool {
        self.rest.strip_prefix(accepts).map(|rest| self.rest = rest).is_some()
    }

    fn skip_blanks(&mut self) {
        while self.skip(char::is_whitespace) {
            self.surplus += 1;
        }
    }

    fn scan(&mut self, picture: &Picture) -> Result<()> {
        let is_separator = |character: char| character.is_ascii_punctuation() || character.is_whitespace();
        let mut is_exact = false;
        for (position, &piece) in picture.iter().enumerate() {
            if self.rest.is_empty() {
                break;
            }
            is_exact |= matches!(piece, Piece::Keyword(Keyword { field: Field::Exact, .. }));
            if !is_exact && (position == 0 || matches!(piece, Piece::Keyword(_))) {
                self.skip_blanks();
            }
            match piece {
                Piece::Keyword(keyword) => {
                    self.field(keyword, is_fixed_width(keyword, picture.get(position + 1)))?;
                    self.surplus = 0;
                    if !is_exact {
                        self.skip_blanks();
                    }
                }
                Piece::Literal(mark) if !is_exact && is_separator(mark) => {
                    self.surplus -= i32::from(!self.skip(is_separator));
                }
                _ if !is_exact && self.surplus > 0 => self.surplus -= 1,
                _ => _ = self.skip(|_| true),
            }
        }
        Ok(())
    }

    /// Reads exactly `width` characters if `is_fixed`, and else all the digits. Also gives how many it read.
    fn integer(&mut self, name: &str, width: usize, is_fixed: bool) -> Result<(i64, usize)> {
        const HINT: &str = "If your source string is not fixed-width, try using the \"FM\" modifier.";
        let text = self.rest.trim_start();
        let window = &text[..text.floor_char_boundary(width)];
        let source = if is_fixed { window } else { text };
        let sign = usize::from(source.starts_with(['+', '-']));
        let len = sign + source[sign..].bytes().take_while(u8::is_ascii_digit).count();
        let invalid = || malformed(format!("invalid value \"{window}\" for \"{name}\""));
        if is_fixed && text.len() < width {
            let detail = format!("Field requires {width} characters, but only {} remain.", text.len());
            return Err(malformed(format!("source string too short for \"{name}\" formatting field"))
                .detail(detail)
                .hint(HINT));
        } else if len == sign {
            return Err(invalid().detail("Value must be an integer."));
        } else if is_fixed && len < width {
            return Err(invalid()
                .detail(format!("Field requires {width} characters, but only {len} could be parsed."))
                .hint(HINT));
        }
        let value = text[..len].parse::<i32>().map_err(|_| {
            Error::new(
                DATETIME_FIELD_OVERFLOW,
                format!("value for \"{name}\" in source string is out of range"),
            )
            .detail("Value must be in the range -2147483648 to 2147483647.")
        })?;
        self.rest = &text[len..];
        Ok((value.into(), len))
    }

    /// The position in `words` of the longest that comes next.
    fn word(&mut self, name: &str, words: &[impl AsRef<str>]) -> Result<i64> {
        let is_next =
            |word: &str| self.rest.get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word));
        let found =
            (0..).zip(words.iter().map(AsRef::as_ref)).filter(|it| is_next(it.1)).max_by_key(|it| it.1.len());
        let (position, word) = found.ok_or_else(|| {
            malformed(format!(
                "invalid value \"{}\" for \"{name}\"",
                self.rest.split(' ').next().unwrap_or_default()
            ))
            .detail("The given value did not match any of the allowed values for this field.")
        })?;
        self.rest = &self.rest[word.len()..];
        Ok(position)
    }

    pub fn field(&mut self, Keyword { field, name, ordinal, .. }: Keyword, is_fixed: bool) -> Result<()> {
        use Field::*;
        if let Some(is_iso) = is_iso(field)
            && *self.parts.is_iso.get_or_insert(is_iso) != is_iso
        {
            return Err(malformed("invalid combination of date conventions")
                .hint("Do not mix Gregorian and ISO week date conventions in a formatting template."));
        }
        let cut = |word: &'static str, is_short| if is_short { &word[..3] } else { word };
        self.parts.has_half_day |= matches!(field, HalfDay { .. } | Hour12);
        let (part, value) = match field {
            Exact => return Ok(()),
            Zone | Offset | ZoneHour => return self.zone(field, name, is_fixed),
            Era { has_dots } => {
                (Part::IsBc, self.word(name, if has_dots { &["a.d.", "b.c."] } else { &["ad", "bc"] })?)
            }
            HalfDay { has_dots } => (
                Part::IsAfternoon,
                self.word(name, if has_dots { &["a.m.", "p.m."] } else { &["am", "pm"] })?,
            ),
            MonthName { is_short } => {
                (Part::Month, self.word(name, &MONTH_NAMES.map(|it| cut(it, is_short)))? + 1)
            }
            RomanMonth => (Part::Month, self.word(name, &(1..=12).map(roman).collect::<Vec<_>>())? + 1),
            DayName { is_short } => {
                (Part::Weekday, (self.word(name, &DAY_NAMES.map(|it| cut(it, is_short)))? + 6) % 7 + 1)
            }
            GroupedYear => {
                let thousands = self.integer(name, 1, false)?.0;
                self.skip(|next| next == ',');
                (Part::Year, thousands * 1000 + self.integer(name, 3, false)?.0)
            }
            // A quarter is read, and says nothing about the date.
            Quarter => self.integer(name, 1, is_fixed).map(|_| (Part::Ignored, 0))?,
            _ => self.number(field, name, is_fixed)?,
        };
        if ordinal.is_some() && is_numeric(field) {
            self.rest = &self.rest[self.rest.ceil_char_boundary(2)..];
        }
        self.parts.set(part, value, name)
    }

    fn number(&mut self, field: Field, name: &str, is_fixed: bool) -> Result<(Part, i64)> {
        use Field::*;
        let (part, width) = match field {
            Year(digits) | IsoYear(digits) => (Part::Year, digits.into()),
            Century => (Part::Century, 2),
            Month => (Part::Month, 2),
            WeekOfYear | IsoWeek => (Part::Week, 2),
            WeekOfMonth => (Part::WeekOfMonth, 1),
            DayOfYear | IsoDayOfYear => (Part::DayOfYear, 3),
            DayOfMonth => (Part::Day, 2),
            DayOfWeek | IsoDayOfWeek => (Part::Weekday, 1),
            Julian => (Part::Julian, 1),
            Hour24 | Hour12 => (Part::Hour, 2),
            Minute => (Part::Minute, 2),
            Second => (Part::Second, 2),
            SecondOfDay => (Part::SecondOfDay, name.len()),
            Fraction(digits) => (if name == "MS" { Part::Millis } else { Part::Micros }, digits.into()),
            _ => (Part::ZoneMinute, 2),
        };
        let (mut value, len) = self.integer(name, width, is_fixed)?;
        match part {
            Part::Year if width < 4 => {
                // A year of few digits is the one nearest to 2020.
                value += [(70, 2000), (100, 1900), (520, 2000), (1000, 1000)]
                    .iter()
                    .find(|it| len < 4 && value < it.0)
                    .map_or(0, |it| it.1);
                self.parts.has_short_year = true;
            }
            Part::Millis => value *= 10_i64.pow(3_usize.saturating_sub(len) as u32),
            Part::Micros => {
                value *= 10_i64.pow(6_usize.saturating_sub(len) as u32);
                self.precision = Some(width as u32);
            }
            Part::ZoneMinute if self.zone_sign == 0 => self.zone_sign = 1,
            _ => {}
        }
        Ok((part, value))
    }

    fn zone(&mut self, field: Field, name: &str, is_fixed: bool) -> Result<()> {
        let (letters, rest) =
            self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_alphabetic).count());
        if field == Field::Zone && !letters.is_empty() {
            let unknown = |_| {
                malformed(format!("invalid value \"{}\" for \"TZ\"", self.rest))
                    .detail("Time zone abbreviation is not recognized.")
            };
            (self.zone, self.rest) = (Some(TimeZone::lookup(letters).map_err(unknown)?), rest);
            return Ok(());
        }
        // A minus may have been skipped as a separator.
        let has_sign = self.skip(|next| matches!(next, '+' | '-' | ' ')) || self.surplus > 0;
        self.zone_sign =
            if has_sign && self.text[..self.text.len() - self.rest.len()].ends_with('-') { -1 } else { 1 };
        let hours = self.integer(name, 2, is_fixed)?.0;
        if field != Field::ZoneHour && self.skip(|next| next == ':') {
            let minutes = self.integer(name, 2, is_fixed)?.0;
            self.parts.set(Part::ZoneMinute, minutes, name)?;
        }
        self.parts.set(Part::ZoneHour, hours, name)
    }
}

/// Whether only its width tells where a field ends.
pub(super) fn is_fixed_width(keyword: Keyword, next: Option<&Piece<Keyword>>) -> bool {
    let is_followed_by_digit = match next {
        Some(Piece::Keyword(next)) => is_numeric(next.field),
        Some(Piece::Literal(next) | Piece::Quoted(next)) => next.is_ascii_digit(),
        None => false,
    };
    is_followed_by_digit && keyword.is_padded && keyword.ordinal.is_none()
}

fn is_numeric(field: Field) -> bool {
    use Field::*;
    !matches!(
        field,
        Era { .. }
            | HalfDay { .. }
            | MonthName { .. }
            | DayName { .. }
            | RomanMonth
            | Zone
            | ZoneHour
            | Offset
            | Exact
    )
}

/// Whether a field is of the ISO week calendar, or of the Gregorian. `None` if it suits both.
fn is_iso(field: Field) -> Option<bool> {
    use Field::*;
    match field {
        IsoYear(_) | IsoWeek | IsoDayOfYear | IsoDayOfWeek => Some(true),
        Year(_)
        | GroupedYear
        | Month
        | MonthName { .. }
        | RomanMonth
        | WeekOfYear
        | WeekOfMonth
        | DayOfYear
        | DayOfMonth
        | DayOfWeek => Some(false),
        _ => None,
    }
}

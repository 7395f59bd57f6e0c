//! Gives each token of a date, a time or a timestamp its meaning. No part may be given twice.

use super::keywords::{Keyword, Label, Special, keyword};
use super::numbers::{self, Clock, leading};
use super::tokens::{Shape, Token};
use super::{Parsed, Problem, require};
use crate::datetime::calendar::JULIAN_EPOCH;
use crate::datetime::{
    Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, TimeZone, time, timestamp,
};
use crate::{DateOrder, Formats};

/// A set of the parts below.
type Parts = u16;

const YEAR: Parts = 1;
const MONTH: Parts = 1 << 1;
const DAY: Parts = 1 << 2;
const TIME: Parts = 1 << 3;
const ZONE: Parts = 1 << 4;
const DAY_OF_YEAR: Parts = 1 << 5;
const WEEKDAY: Parts = 1 << 6;
const HALF_DAY: Parts = 1 << 7;
const ERA: Parts = 1 << 8;
const SUMMER: Parts = 1 << 9;
const YEAR_MONTH: Parts = YEAR | MONTH;
const MONTH_DAY: Parts = MONTH | DAY;
const DATE: Parts = YEAR | MONTH | DAY;

pub(super) struct Moment {
    pub days: i64,
    pub time: i64,
    pub zone: Zone,
    pub special: Option<Special>,
}

pub(super) enum Zone {
    Session,
    Offset(i32),
    Named(TimeZone),
}

/// For a time, a date is optional and bare numbers are clocks.
pub(super) fn read(tokens: &[Token], is_time: bool, formats: &Formats) -> Parsed<Moment> {
    let mut state = State::new(is_time, formats);
    let may_start_with_date = match tokens {
        [first, second, ..] if (first.shape, second.shape) == (Shape::Joined, Shape::Clock) => true,
        [_, .., last] => last.shape == Shape::Joined,
        _ => false,
    };
    for (position, &token) in tokens.iter().enumerate() {
        let parts = state.token(token, !is_time || (position == 0 && may_start_with_date))?;
        state.see(parts)?;
    }
    state.finish()
}

struct State<'a> {
    formats: &'a Formats,
    is_time: bool,
    seen: Parts,
    civil: Civil,
    day_of_year: u32,
    clock: Clock,
    zone: Zone,
    special: Option<Special>,
    label: Option<Label>,
    has_month_name: bool,
    has_short_year: bool,
    /// The date came from a day number, so its year needs no era.
    is_counted: bool,
    is_afternoon: bool,
    is_bc: bool,
}

impl<'a> State<'a> {
    fn new(is_time: bool, formats: &'a Formats) -> Self {
        Self {
            formats,
            is_time,
            seen: 0,
            civil: Civil::default(),
            day_of_year: 0,
            clock: Clock::default(),
            zone: Zone::Session,
            special: None,
            label: None,
            has_month_name: false,
            has_short_year: false,
            is_counted: false,
            is_afternoon: false,
            is_bc: false,
        }
    }

    fn see(&mut self, parts: Parts) -> Parsed<()> {
        require(self.seen & parts == 0)?;
        self.seen |= parts;
        Ok(())
    }

    fn has(&self, parts: Parts) -> bool {
        self.seen & parts == parts
    }

    /// Returns the parts that the token gave.
    fn token(&mut self, Token { shape, is_negative, text }: Token, may_be_date: bool) -> Parsed<Parts> {
        match shape {
            Shape::Word => self.word(text),
            Shape::SignedWord => {
                require(text == "infinity")?;
                self.keyword(Keyword::Special(if is_negative {
                    Special::NegInfinity
                } else {
                    Special::Infinity
                }))
            }
            Shape::Signed => self.offset(is_negative, text),
            Shape::Clock => {
                require(matches!(self.label.take(), None | Some(Label::Time)))?;
                self.clock = numbers::clock(text, false)?;
                self.time_of_day().map(|_| TIME)
            }
            Shape::Joined => self.joined(text, may_be_date),
            Shape::Number => self.number(text, may_be_date),
        }
    }

    fn offset(&mut self, is_negative: bool, text: &str) -> Parsed<Parts> {
        self.zone = Zone::Offset(numbers::offset_seconds(is_negative, text)?);
        Ok(ZONE)
    }

    fn joined(&mut self, text: &str, may_be_date: bool) -> Parsed<Parts> {
        let label = self.label.take();
        if label.is_none() && may_be_date && !self.has(MONTH_DAY) {
            return self.joined_date(text);
        } else if label.is_none() && !text.starts_with(|c: char| c.is_ascii_digit()) {
            self.zone =
                Zone::Named(TimeZone::named(text).ok_or_else(|| Problem::UnknownZone(text.to_owned()))?);
            return Ok(ZONE);
        }
        require(label != Some(Label::Unusable) && !self.has(TIME))?;
        let (number, offset) = text.split_once('-').ok_or(Problem::Syntax)?;
        Ok(self.offset(true, offset)?
            | match label {
                Some(Label::Julian) => self.julian(number)? | TIME,
                _ => self.run_together(number, self.is_time)?,
            })
    }

    /// Month names go first, as they settle what the numbers around them are.
    fn joined_date(&mut self, text: &str) -> Parsed<Parts> {
        require(
            !text.as_bytes().last_chunk::<2>().is_some_and(|end| end.iter().all(u8::is_ascii_punctuation)),
        )?;
        let pieces = || text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|piece| !piece.is_empty());
        let is_name = |piece: &&str| piece.starts_with(|c: char| c.is_ascii_alphabetic());
        for name in pieces().filter(is_name) {
            let Some(Keyword::Month(month)) = keyword(name) else { return Err(Problem::Syntax) };
            (self.civil.month, self.has_month_name) = (month, true);
            self.see(MONTH)?;
        }
        for number in pieces().filter(|piece| !is_name(piece)) {
            let parts = self.date_part(number)?;
            self.see(parts)?;
        }
        require(self.seen & !(DAY_OF_YEAR | ZONE) == DATE).map(|()| 0)
    }

    fn number(&mut self, text: &str, may_be_date: bool) -> Parsed<Parts> {
        match (self.label.take(), text.find('.')) {
            (Some(Label::Julian), _) => self.julian(text),
            (Some(Label::Time), _) => self.run_together(text, true),
            (Some(Label::Unusable), _) => Err(Problem::Syntax),
            (None, Some(_)) if may_be_date && self.seen & DATE == 0 => self.joined_date(text),
            _ if self.is_time => self.run_together(text, true),
            (None, Some(3..)) => self.run_together(text, false),
            _ if text.len() >= 6 && (self.seen & DATE == 0 || !self.has(TIME)) => {
                self.run_together(text, false)
            }
            _ => self.date_part(text),
        }
    }

    fn julian(&mut self, text: &str) -> Parsed<Parts> {
        let (number, fraction) = leading::<i32>(text)?;
        self.set_days((i64::from(number) - JULIAN_EPOCH) as i32);
        if fraction.is_empty() {
            return Ok(DATE);
        }
        self.set_time((numbers::fraction(fraction)? * MICROS_PER_DAY as f64) as i64);
        Ok(DATE | TIME)
    }

    /// Reads `yyyymmdd` or `yymmdd` while a date is missing, and then `hhmmss` or `hhmm`.
    fn run_together(&mut self, text: &str, is_clock: bool) -> Parsed<Parts> {
        let (digits, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
        require(digits.bytes().all(|byte| byte.is_ascii_digit()))?;
        if !is_clock && fraction.is_empty() && !self.has(DATE) && digits.len() >= 6 {
            let (year, rest) = digits.split_at(digits.len() - 4);
            let month_day = leading::<u32>(rest)?.0;
            self.civil = Civil { year: leading(year)?.0, month: month_day / 100, day: month_day % 100 };
            self.has_short_year = year.len() == 2;
            return Ok(DATE);
        }
        require(!self.has(TIME) && matches!(digits.len(), 4 | 6))?;
        let clock = leading::<i64>(digits)?.0 * if digits.len() == 4 { 100 } else { 1 };
        if self.is_time && clock % 100 > 60 {
            return Err(Problem::FieldOverflow);
        }
        let second_micros = clock % 100 * MICROS_PER_SECOND + numbers::fraction_micros(fraction)?;
        self.clock = Clock { hour: clock / 10_000, minute: clock / 100 % 100, second_micros };
        Ok(TIME)
    }

    /// A lone number is whichever part of the date should come next.
    fn date_part(&mut self, text: &str) -> Parsed<Parts> {
        let (value, rest) = leading::<i32>(text)?;
        require(rest.len() < text.len())?;
        self.clock.second_micros += numbers::fraction_micros(rest)?;
        let order = self.formats.date_style.order;
        let is_long = text.len() >= 3;
        let part = match self.seen & DATE {
            YEAR if text.len() == 3 && (1..=366).contains(&value) => {
                self.day_of_year = value as u32;
                return Ok(DAY_OF_YEAR | MONTH_DAY);
            }
            0 if is_long || order == DateOrder::Ymd => YEAR,
            0 if order == DateOrder::Dmy => DAY,
            0 | YEAR | DAY => MONTH,
            MONTH if self.has_month_name && (is_long || order == DateOrder::Ymd) => YEAR,
            YEAR_MONTH if self.has_month_name && is_long && self.has_short_year => {
                (self.civil.day, self.civil.year, self.has_short_year) =
                    (self.civil.year as u32, value, false);
                return Ok(DAY);
            }
            MONTH | YEAR_MONTH => DAY,
            MONTH_DAY => YEAR,
            DATE => return self.run_together(text, true),
            _ => return Err(Problem::Syntax),
        };
        match part {
            YEAR => (self.civil.year, self.has_short_year) = (value, !is_long),
            MONTH => self.civil.month = value as u32,
            _ => self.civil.day = value as u32,
        }
        Ok(part)
    }

    fn word(&mut self, word: &str) -> Parsed<Parts> {
        if let Some(keyword) = keyword(word) {
            return self.keyword(keyword);
        }
        let near = if self.has(DATE) && self.civil.is_valid() { self.civil.to_days() } else { 0 };
        self.zone =
            match self.formats.time_zone.offset_of_abbreviation(word, near.saturating_mul(MICROS_PER_DAY)) {
                Some(east_seconds) => Zone::Offset(east_seconds),
                None => Zone::Named(
                    TimeZone::abbreviated(word).or_else(|| TimeZone::named(word)).ok_or(Problem::Syntax)?,
                ),
            };
        Ok(ZONE)
    }

    fn keyword(&mut self, keyword: Keyword) -> Parsed<Parts> {
        let needs_date =
            matches!(keyword, Keyword::Month(_) | Keyword::Weekday | Keyword::Today(_) | Keyword::Special(_));
        require(!(self.is_time && needs_date))?;
        let now = self.formats.transaction_time;
        let east_seconds = self.formats.time_zone.offset_seconds(now);
        let (today, time) = timestamp::split(now + i64::from(east_seconds) * MICROS_PER_SECOND);
        Ok(match keyword {
            Keyword::Month(month) => {
                let was_day = self.seen & MONTH_DAY == MONTH
                    && !self.has_month_name
                    && (1..=31).contains(&self.civil.month);
                if was_day {
                    self.civil.day = self.civil.month;
                }
                (self.civil.month, self.has_month_name) = (month, true);
                if was_day { DAY } else { MONTH }
            }
            Keyword::Now => {
                self.set_days(today);
                self.set_time(time);
                self.zone = Zone::Offset(east_seconds);
                DATE | TIME | ZONE
            }
            Keyword::Today(days) => {
                self.set_days(today + days);
                DATE
            }
            Keyword::Midnight => {
                self.zone = Zone::Offset(0);
                TIME | ZONE
            }
            Keyword::Special(special) => {
                self.special = Some(special);
                self.set_days(0);
                DATE | TIME | ZONE
            }
            Keyword::HalfDay { is_afternoon } => {
                self.is_afternoon = is_afternoon;
                HALF_DAY
            }
            Keyword::Era { is_bc } => {
                self.is_bc = is_bc;
                ERA
            }
            Keyword::Label(label) => {
                require(
                    self.label.replace(label).is_none()
                        && (label != Label::Time || self.is_time || self.has(DATE)),
                )?;
                0
            }
            Keyword::Weekday => WEEKDAY,
            Keyword::Summer => SUMMER,
            Keyword::Filler => 0,
        })
    }

    fn set_days(&mut self, days: i32) {
        (self.civil, self.is_counted) = (Civil::from_days(days), true);
    }

    fn set_time(&mut self, time: i64) {
        let (hour, minute) = (time / MICROS_PER_HOUR, time / MICROS_PER_MINUTE % 60);
        self.clock = Clock { hour, minute, second_micros: time % MICROS_PER_MINUTE };
    }

    fn time_of_day(&self) -> Parsed<i64> {
        time::from_parts(self.clock.hour, self.clock.minute, self.clock.second_micros)
            .ok_or(Problem::FieldOverflow)
    }

    fn days(&self) -> Parsed<i64> {
        let mut civil = self.civil;
        civil.year = match civil.year {
            year if self.is_counted || !self.has(YEAR) => year,
            year @ 1.. if self.is_bc => 1 - year,
            year @ ..70 if self.has_short_year && !self.is_bc => year + 2000,
            year @ 70..100 if self.has_short_year => year + 1900,
            year @ 1.. => year,
            _ => return Err(Problem::FieldOverflow),
        };
        if self.has(DAY_OF_YEAR) {
            return Ok(Civil { month: 1, day: self.day_of_year, ..civil }.to_days());
        }
        if (self.has(MONTH) && !(1..=12).contains(&civil.month))
            || (self.has(DAY) && !(1..=31).contains(&civil.day))
        {
            return Err(Problem::MonthOrDay);
        }
        if self.has(DATE) && !civil.is_valid() { Err(Problem::FieldOverflow) } else { Ok(civil.to_days()) }
    }

    fn finish(mut self) -> Parsed<Moment> {
        require(self.label.is_none())?;
        let mut days = self.days()?;
        if !self.has(DATE) {
            days =
                self.formats.time_zone.to_local(self.formats.transaction_time).unwrap_or(0) / MICROS_PER_DAY;
        }
        if self.has(HALF_DAY) {
            if self.clock.hour > 12 {
                return Err(Problem::FieldOverflow);
            }
            self.clock.hour = self.clock.hour % 12 + if self.is_afternoon { 12 } else { 0 };
        }
        let time = self.time_of_day()?;
        require(self.has(if self.is_time { TIME } else { DATE }))?;
        let zone = match (self.has(SUMMER), self.has(DATE), self.zone) {
            (true, _, Zone::Offset(east_seconds)) => Zone::Offset(east_seconds + 3600),
            (true, ..) => return Err(Problem::Syntax),
            (_, false, Zone::Named(zone)) if !zone.is_fixed() => return Err(Problem::Syntax),
            (.., zone) => zone,
        };
        Ok(Moment { days, time, zone, special: self.special })
    }
}

//! Text input of dates, times, timestamps and intervals.
//!
//! The plain ISO spellings are read directly. Anything else is cut into tokens, whose meanings depend on
//! what has been seen so far, as in PostgreSQL.

mod iso;
mod iso_interval;
mod keywords;
mod moment;
mod numbers;
mod span;
mod tokens;

use stampede_base::sqlstate::{
    DATETIME_FIELD_OVERFLOW, INTERVAL_FIELD_OVERFLOW, INVALID_DATETIME_FORMAT,
    INVALID_TIME_ZONE_DISPLACEMENT_VALUE,
};
use stampede_base::{Error, Result};

pub(crate) use iso::iso_date;
use keywords::Special;
use moment::{Moment, Zone};

use super::{Interval, MICROS_PER_DAY, MICROS_PER_SECOND, TimeTz, UNIX_EPOCH, overflow, zone};
use crate::{Formats, Kind};

/// Why a text was refused. The message is made where the text and the type are known.
#[derive(Debug, PartialEq, Eq)]
enum Problem {
    Syntax,
    FieldOverflow,
    /// An overflow that another order of month and day might not have.
    MonthOrDay,
    Displacement,
    UnknownZone(String),
}

type Parsed<T> = Result<T, Problem>;

fn require(is_well_formed: bool) -> Parsed<()> {
    if is_well_formed { Ok(()) } else { Err(Problem::Syntax) }
}

impl Problem {
    fn into_error(self, kind: Kind, text: &[u8]) -> Error {
        let name =
            if matches!(kind, Kind::Timestamptz | Kind::Timetz) { kind.sql_name() } else { kind.name() };
        let error =
            |code, what: &str| Error::new(code, format!("{what}: \"{}\"", String::from_utf8_lossy(text)));
        let field_overflow = || error(DATETIME_FIELD_OVERFLOW, "date/time field value out of range");
        match self {
            Self::Syntax => error(INVALID_DATETIME_FORMAT, &format!("invalid input syntax for type {name}")),
            Self::FieldOverflow if kind == Kind::Interval => {
                error(INTERVAL_FIELD_OVERFLOW, "interval field value out of range")
            }
            Self::FieldOverflow => field_overflow(),
            Self::MonthOrDay => field_overflow().hint("Perhaps you need a different \"DateStyle\" setting."),
            Self::Displacement => {
                error(INVALID_TIME_ZONE_DISPLACEMENT_VALUE, "time zone displacement out of range")
            }
            Self::UnknownZone(name) => zone::not_recognized(&name),
        }
    }
}

pub(crate) fn date(text: &[u8], formats: &Formats) -> Result<i32> {
    if let Some(days) = iso_date(text) {
        return Ok(days);
    }
    let moment = read_moment(Kind::Date, text, formats)?;
    match moment.special {
        Some(Special::Epoch) => Ok((UNIX_EPOCH / MICROS_PER_DAY) as i32),
        Some(Special::Infinity) => Ok(super::date::INFINITY),
        Some(Special::NegInfinity) => Ok(super::date::NEG_INFINITY),
        None => super::date::checked(moment.days).map_err(|_| out_of_range("date", text)),
    }
}

pub(crate) fn time(text: &[u8], formats: &Formats) -> Result<i64> {
    Ok(read_moment(Kind::Time, text, formats)?.time)
}

pub(crate) fn timetz(text: &[u8], formats: &Formats) -> Result<TimeTz> {
    let Moment { days, time, zone, .. } = read_moment(Kind::Timetz, text, formats)?;
    let local = days.saturating_mul(MICROS_PER_DAY).saturating_add(time);
    let east_seconds = match zone {
        Zone::Offset(east_seconds) => east_seconds,
        Zone::Named(zone) => zone.offset_of_local(local),
        Zone::Session => formats.time_zone.offset_of_local(local),
    };
    Ok(TimeTz { micros: time, east_seconds })
}

/// A zone in the text is ignored.
pub(crate) fn timestamp(text: &[u8], formats: &Formats) -> Result<i64> {
    let moment = read_moment(Kind::Timestamp, text, formats)?;
    to_timestamp(Moment { zone: Zone::Offset(0), ..moment }, text, formats)
}

pub(crate) fn timestamptz(text: &[u8], formats: &Formats) -> Result<i64> {
    to_timestamp(read_moment(Kind::Timestamptz, text, formats)?, text, formats)
}

/// `fields` is the type's mask, which says what a bare number counts.
pub(crate) fn interval(text: &[u8], fields: i32, formats: &Formats) -> Result<Interval> {
    let total = match tokens::with_tokens(text, |tokens| span::read(tokens, fields, formats.interval_style)) {
        Err(Problem::Syntax) => iso_interval::read(text),
        total => total,
    };
    total.map_err(|problem| problem.into_error(Kind::Interval, text))?.finish()
}

fn read_moment(kind: Kind, text: &[u8], formats: &Formats) -> Result<Moment> {
    let is_time = matches!(kind, Kind::Time | Kind::Timetz);
    if let Some(moment) = iso::iso_timestamp(text).filter(|_| !is_time) {
        return Ok(moment);
    }
    let moment = tokens::with_tokens(text, |tokens| moment::read(tokens, is_time, formats));
    moment.map_err(|problem| problem.into_error(kind, text))
}

fn to_timestamp(moment: Moment, text: &[u8], formats: &Formats) -> Result<i64> {
    let (time, zone) = match (moment.special, &moment.zone) {
        (Some(Special::Epoch), _) => return Ok(UNIX_EPOCH),
        (Some(Special::Infinity), _) => return Ok(super::timestamp::INFINITY),
        (Some(Special::NegInfinity), _) => return Ok(super::timestamp::NEG_INFINITY),
        (None, Zone::Offset(east_seconds)) => {
            (moment.time - i64::from(*east_seconds) * MICROS_PER_SECOND, None)
        }
        (None, Zone::Named(zone)) => (moment.time, Some(zone)),
        (None, Zone::Session) => (moment.time, Some(&formats.time_zone)),
    };
    super::timestamp::join_in(moment.days, time, zone).map_err(|_| out_of_range("timestamp", text))
}

fn out_of_range(what: &str, text: &[u8]) -> Error {
    overflow(format!("{what} out of range: \"{}\"", String::from_utf8_lossy(text)))
}

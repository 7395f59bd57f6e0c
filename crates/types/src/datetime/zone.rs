//! Time zones: the bundled IANA database, POSIX rules, and fixed offsets. Offsets count east from UTC.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZoneDatabase};
use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Result};

use super::calendar::DAYS_PER_CYCLE;
use super::{MICROS_PER_DAY, MICROS_PER_SECOND, UNIX_EPOCH, abbreviations, fields, input, timestamp};
use crate::Formats;

static DATABASE: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);

const MAX_OFFSET_SECONDS: i32 = 168 * 3600 - 1;

/// When summer time runs if a POSIX zone doesn't say.
const DEFAULT_POSIX_RULES: &str = ",M3.2.0,M11.1.0";

/// The default is UTC, which shares no counter between the sessions that clone it.
#[derive(Clone, Debug, Default)]
pub struct TimeZone(Option<Arc<Zone>>);

#[derive(Debug)]
struct Zone {
    name: String,
    rules: Rules,
}

#[derive(Debug)]
enum Rules {
    Fixed {
        offset_seconds: i32,
        abbreviation: String,
    },
    Changing(jiff::tz::TimeZone),
    /// What an abbreviation has meant in a zone.
    Abbreviated(jiff::tz::TimeZone, String),
}

impl TimeZone {
    pub fn fixed(east_seconds: i32) -> Self {
        let mut clock = Vec::new();
        super::output::offset(east_seconds, &mut clock);
        let abbreviation = String::from_utf8_lossy(&clock).into_owned();
        let name =
            format!("<{abbreviation}>{}{}", if east_seconds < 0 { '+' } else { '-' }, &abbreviation[1..]);
        Self::new(name, Rules::Fixed { offset_seconds: east_seconds, abbreviation })
    }

    /// Reads the `TimeZone` setting: hours east, an interval, or a zone's name.
    pub fn from_setting(text: &str) -> Option<Self> {
        let seconds = if let Some(quoted) = text.to_ascii_lowercase().strip_prefix("interval") {
            let span = quoted.trim().strip_prefix('\'')?.strip_suffix('\'')?;
            let span = input::interval(span.as_bytes(), fields::ALL, &Formats::default()).ok()?;
            (span.months == 0 && span.days == 0).then_some((span.micros / MICROS_PER_SECOND) as f64)?
        } else if let Ok(hours) = text.trim().parse::<f64>() {
            hours * 3600.0
        } else {
            return Self::named(text);
        };
        (seconds.abs() <= MAX_OFFSET_SECONDS.into()).then(|| Self::fixed(seconds as i32))
    }

    /// Reads the zone of `AT TIME ZONE`: an abbreviation, or a zone's name.
    pub fn lookup(name: &str) -> Result<Self> {
        let word = name.to_ascii_lowercase();
        let fixed = abbreviations::offset_seconds(&word).map(Self::fixed);
        fixed
            .or_else(|| Self::abbreviated(&word))
            .or_else(|| Self::named(name))
            .ok_or_else(|| not_recognized(name))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        DATABASE.available().filter_map(|name| Self::named(name.as_str()))
    }

    /// An abbreviation, in lower case, whose offset has changed over the years.
    pub(super) fn abbreviated(word: &str) -> Option<Self> {
        let (rules, name) = (DATABASE.get(abbreviations::zone_of(word)?).ok()?, word.to_ascii_uppercase());
        Some(Self::new(name.clone(), Rules::Abbreviated(rules, name)))
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        if name.eq_ignore_ascii_case("utc") {
            return Some(Self::default());
        }
        match DATABASE.get(name) {
            Ok(rules) => Some(Self::new(rules.iana_name()?.to_owned(), Rules::Changing(rules))),
            Err(_) => Self::posix(name.to_ascii_uppercase()),
        }
    }

    /// POSIX counts offsets to the west.
    fn posix(name: String) -> Option<Self> {
        let is_clock = |c: char| c.is_ascii_digit() || matches!(c, '+' | '-');
        let (abbreviation, rest) = match name.strip_prefix('<') {
            Some(quoted) => quoted.split_once('>')?,
            None => name.split_at(name.find(is_clock)?),
        };
        let (clock, summer) = rest.split_at(rest.find(|c| !is_clock(c) && c != ':').unwrap_or(rest.len()));
        let mut parts = clock.strip_prefix(['+', '-']).unwrap_or(clock).split(':');
        let mut part = |limit: u8| {
            parts.next().map_or(Some(0), |part| part.parse::<u8>().ok()).filter(|&value| value <= limit)
        };
        let seconds = i32::from(part(167)?) * 3600 + i32::from(part(59)?) * 60 + i32::from(part(60)?);
        let rules = if summer.is_empty() {
            let offset_seconds = if clock.starts_with('-') { seconds } else { -seconds };
            Rules::Fixed { offset_seconds, abbreviation: abbreviation.to_owned() }
        } else {
            let rules = if summer.contains(',') { "" } else { DEFAULT_POSIX_RULES };
            Rules::Changing(jiff::tz::TimeZone::posix(&format!("{name}{rules}")).ok()?)
        };
        parts.next().is_none().then(|| Self::new(name.clone(), rules))
    }

    fn new(name: String, rules: Rules) -> Self {
        Self(Some(Arc::new(Zone { name, rules })))
    }

    pub fn name(&self) -> &str {
        self.0.as_ref().map_or("UTC", |zone| &zone.name)
    }

    pub fn to_local(&self, utc: i64) -> Result<i64> {
        shift(utc, self.offset_seconds(utc))
    }

    pub fn to_utc(&self, local: i64) -> Result<i64> {
        shift(local, -self.offset_of_local(local))
    }

    #[inline]
    pub fn offset_seconds(&self, utc: i64) -> i32 {
        match self.rules() {
            None => 0,
            Some(Rules::Fixed { offset_seconds, .. }) => *offset_seconds,
            Some(Rules::Changing(rules)) => rules.to_offset(instant(utc)).seconds(),
            Some(Rules::Abbreviated(rules, name)) => offset_named(rules, name, instant(utc)),
        }
    }

    /// A local time that is skipped takes the offset before the change, and one that repeats the one after.
    #[inline]
    pub(super) fn offset_of_local(&self, local: i64) -> i32 {
        match self.rules() {
            Some(Rules::Changing(rules)) => offset_of_local(rules, local),
            Some(Rules::Abbreviated(rules, _)) => {
                let east_micros = i64::from(offset_of_local(rules, local)) * MICROS_PER_SECOND;
                self.offset_seconds(local.saturating_sub(east_micros))
            }
            _ => self.offset_seconds(local),
        }
    }

    pub fn is_summer(&self, utc: i64) -> bool {
        self.changing_rules().is_some_and(|rules| rules.to_offset_info(instant(utc)).dst().is_dst())
    }

    pub fn abbreviation(&self, utc: i64) -> Cow<'_, str> {
        match self.rules() {
            None => "UTC".into(),
            Some(Rules::Fixed { abbreviation, .. } | Rules::Abbreviated(_, abbreviation)) => {
                abbreviation.into()
            }
            Some(Rules::Changing(rules)) => {
                rules.to_offset_info(instant(utc)).abbreviation().to_owned().into()
            }
        }
    }

    /// What an abbreviation means to a session in this zone: the zone's own use of it comes first.
    /// One whose offset changes has none here, as it is a zone of its own.
    pub(super) fn offset_of_abbreviation(&self, name: &str, near: i64) -> Option<i32> {
        if abbreviations::zone_of(name).is_some() {
            return None;
        } else if self.abbreviation(near).eq_ignore_ascii_case(name) {
            return Some(self.offset_seconds(near));
        }
        abbreviations::offset_seconds(name).or_else(|| {
            let rules = self.changing_rules()?;
            let befores = rules
                .preceding(instant(0))
                .map(|change| change.timestamp() - jiff::SignedDuration::from_secs(1));
            let mut periods = befores.map(|before| rules.to_offset_info(before));
            periods
                .find(|period| period.abbreviation().eq_ignore_ascii_case(name))
                .map(|period| period.offset().seconds())
        })
    }

    pub(super) fn is_fixed(&self) -> bool {
        self.changing_rules().is_none_or(|rules| rules.following(Timestamp::MIN).next().is_none())
    }

    fn changing_rules(&self) -> Option<&jiff::tz::TimeZone> {
        if let Some(Rules::Changing(rules)) = self.rules() { Some(rules) } else { None }
    }

    #[inline]
    fn rules(&self) -> Option<&Rules> {
        self.0.as_ref().map(|zone| &zone.rules)
    }
}

fn offset_of_local(rules: &jiff::tz::TimeZone, local: i64) -> i32 {
    match rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(instant(local))).offset() {
        AmbiguousOffset::Unambiguous { offset }
        | AmbiguousOffset::Gap { before: offset, .. }
        | AmbiguousOffset::Fold { after: offset, .. } => offset.seconds(),
    }
}

/// The offset that went by `name` at the time, or else last before it, or else first after it. A zone that never
/// used the name gives its own offset.
fn offset_named(rules: &jiff::tz::TimeZone, name: &str, at: Timestamp) -> i32 {
    /// Later changes only repeat.
    const MAX_CHANGES: usize = 400;
    let just_after = at + jiff::SignedDuration::from_secs(1);
    let mut changes = rules.preceding(just_after).chain(rules.following(at).take(MAX_CHANGES));
    let named = changes.find(|change| change.abbreviation() == name);
    named.map_or_else(|| rules.to_offset(at), |change| change.offset()).seconds()
}

pub(super) fn not_recognized(name: &str) -> Error {
    Error::new(INVALID_PARAMETER_VALUE, format!("time zone \"{name}\" not recognized"))
}

fn shift(micros: i64, seconds: i32) -> Result<i64> {
    if !timestamp::is_finite(micros) {
        return Ok(micros);
    }
    timestamp::checked(i128::from(micros) + i128::from(seconds) * i128::from(MICROS_PER_SECOND))
}

/// `jiff` ends with the year 9999. The calendar repeats every 400 years, so a later time moves back.
fn instant(micros: i64) -> Timestamp {
    const CYCLE_MICROS: i64 = DAYS_PER_CYCLE * MICROS_PER_DAY;
    let micros = if micros >= 2 * CYCLE_MICROS { micros % CYCLE_MICROS + CYCLE_MICROS } else { micros };
    Timestamp::from_second(micros.div_euclid(MICROS_PER_SECOND) - UNIX_EPOCH / MICROS_PER_SECOND)
        .unwrap_or(Timestamp::MIN)
}

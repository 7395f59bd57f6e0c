//! Pictures of dates and times.

use stampede_base::Result;

use super::{Piece, pieces, take};

/// The Julian day number of 2000-01-01.
pub(super) const JULIAN_EPOCH: i64 = 2_451_545;

/// The last `u8` of a variant is a number of digits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Era { has_dots: bool },
    HalfDay { has_dots: bool },
    Century,
    Year(u8),
    GroupedYear,
    IsoYear(u8),
    Quarter,
    Month,
    MonthName { is_short: bool },
    RomanMonth,
    WeekOfYear,
    WeekOfMonth,
    IsoWeek,
    DayOfYear,
    IsoDayOfYear,
    DayOfMonth,
    DayOfWeek,
    IsoDayOfWeek,
    DayName { is_short: bool },
    Julian,
    Hour24,
    Hour12,
    Minute,
    Second,
    SecondOfDay,
    Fraction(u8),
    Zone,
    ZoneHour,
    ZoneMinute,
    Offset,
    Exact,
}

#[derive(Clone, Copy)]
pub(super) struct Keyword {
    pub(super) field: Field,
    pub(super) name: &'static str,
    /// Whether the first letter is a capital, and whether the others are.
    pub(super) capitals: [bool; 2],
    pub(super) is_padded: bool,
    /// A `TH`, and whether it is in capitals.
    pub(super) ordinal: Option<bool>,
}

pub(super) type Picture = Vec<Piece<Keyword>>;

/// No name comes after one of its prefixes.
#[rustfmt::skip]
const FIELDS: &[(&str, Field)] = {
    use Field::*;
    &[
        ("YYYY", Year(4)), ("YYY", Year(3)), ("YY", Year(2)), ("Y,YYY", GroupedYear), ("Y", Year(1)),
        ("MM", Month), ("MI", Minute), ("DDD", DayOfYear), ("DD", DayOfMonth),
        ("HH24", Hour24), ("HH12", Hour12), ("HH", Hour12),
        ("SSSSS", SecondOfDay), ("SSSS", SecondOfDay), ("SS", Second), ("MS", Fraction(3)), ("US", Fraction(6)),
        ("MONTH", MonthName { is_short: false }), ("Month", MonthName { is_short: false }),
        ("MON", MonthName { is_short: true }), ("Mon", MonthName { is_short: true }),
        ("DAY", DayName { is_short: false }), ("Day", DayName { is_short: false }),
        ("DY", DayName { is_short: true }), ("Dy", DayName { is_short: true }), ("D", DayOfWeek),
        ("A.D.", Era { has_dots: true }), ("B.C.", Era { has_dots: true }),
        ("AD", Era { has_dots: false }), ("BC", Era { has_dots: false }),
        ("A.M.", HalfDay { has_dots: true }), ("P.M.", HalfDay { has_dots: true }),
        ("AM", HalfDay { has_dots: false }), ("PM", HalfDay { has_dots: false }),
        ("FF1", Fraction(1)), ("FF2", Fraction(2)), ("FF3", Fraction(3)), ("FF4", Fraction(4)), ("FF5", Fraction(5)),
        ("FF6", Fraction(6)), ("FX", Exact), ("CC", Century), ("IDDD", IsoDayOfYear), ("ID", IsoDayOfWeek),
        ("IW", IsoWeek), ("IYYY", IsoYear(4)), ("IYY", IsoYear(3)), ("IY", IsoYear(2)), ("I", IsoYear(1)),
        ("J", Julian), ("OF", Offset), ("Q", Quarter), ("RM", RomanMonth), ("TZH", ZoneHour), ("TZM", ZoneMinute),
        ("TZ", Zone), ("WW", WeekOfYear), ("W", WeekOfMonth),
    ]
};

fn keyword(text: &mut &str) -> Option<Keyword> {
    let is_fill = take(text, "FM").is_some();
    let is_translated = !is_fill && take(text, "TM").is_some();
    let first = text.bytes().next()?.to_ascii_uppercase();
    let mut candidates = FIELDS.iter().filter(|(name, _)| name.as_bytes()[0] == first);
    let (written, &(name, field)) = candidates.find_map(|entry| Some((take(text, entry.0)?, entry)))?;
    let ordinal = take(text, "TH").map(|suffix| suffix == "TH");
    let is_name = matches!(field, Field::MonthName { .. } | Field::DayName { .. });
    let capitals = [written.starts_with(char::is_uppercase), !written.contains(char::is_lowercase)];
    Some(Keyword { field, name, capitals, is_padded: !(is_fill || is_translated && is_name), ordinal })
}

pub(super) fn parse(text: &str) -> Result<Picture> {
    Ok(pieces(text, keyword))
}

//! Reads a date or a time as the SQL standard has it: the text must follow its picture to the letter, and the
//! picture's fields decide the type.

use stampede_base::{Result, sqlstate};
use stampede_types::Type;
use stampede_types::datetime::{MICROS_PER_DAY, MICROS_PER_SECOND, TimeTz, TimeZone};
use stampede_vector::Datum;

use super::Piece;
use super::moment::{self, Field, Picture};
use super::moment_input::{Scanner, is_fixed_width, malformed};

const SEPARATORS: &str = "-./,':; ";

/// The type, the value, and its offset from UTC in seconds.
pub(crate) fn read_exactly(text: &str, picture: &str) -> Result<(Type, Datum, i32)> {
    let (picture, mut scanner) = (moment::parse(picture)?, Scanner::new(text));
    scan(&mut scanner, &picture)?;
    let has = |wanted| {
        picture.iter().any(|piece| matches!(piece, Piece::Keyword(it) if part_of(it.field) == wanted))
    };
    let (day, time) = scanner.day_and_time()?;
    let instant = || {
        let (local, utc) = scanner.local_and_utc(day, time, &TimeZone::default())?;
        Ok::<_, stampede_base::Error>((utc, ((local - utc) / MICROS_PER_SECOND) as i32))
    };
    Ok(match [Part::Date, Part::Time, Part::Zone].map(has) {
        [true, false, false] => {
            let day = day.ok_or_else(|| scanner.out_of_range(sqlstate::DATETIME_FIELD_OVERFLOW, "date"))?;
            (Type::DATE, Datum::from_fixed(day), 0)
        }
        [true, true, has_zone] => {
            let (utc, east_seconds) = instant()?;
            (if has_zone { Type::TIMESTAMPTZ } else { Type::TIMESTAMP }, Datum::from_fixed(utc), east_seconds)
        }
        [false, true, false] => (Type::TIME, Datum::from_fixed(instant()?.0.rem_euclid(MICROS_PER_DAY)), 0),
        [false, true, true] => {
            let east_seconds = instant()?.1;
            (Type::TIMETZ, Datum::from_fixed(TimeTz { micros: time, east_seconds }.pack()), east_seconds)
        }
        [true, false, true] => return Err(malformed("datetime format is zoned but not timed")),
        [false, false, _] => return Err(malformed("datetime format is not dated and not timed")),
    })
}

fn scan(scanner: &mut Scanner, picture: &Picture) -> Result<()> {
    for (position, &piece) in picture.iter().enumerate() {
        let (wanted, noun) = match piece {
            Piece::Literal(mark) if !SEPARATORS.contains(mark) => {
                return Err(malformed(format!("invalid datetime format separator: \"{mark}\"")));
            }
            _ if scanner.rest.is_empty() => {
                return Err(malformed("input string is too short for datetime format"));
            }
            Piece::Keyword(keyword) => {
                scanner.field(keyword, is_fixed_width(keyword, picture.get(position + 1)))?;
                continue;
            }
            Piece::Literal(mark) => (mark, "separator"),
            Piece::Quoted(character) => (character, "character"),
        };
        let rest = scanner.rest.strip_prefix(wanted);
        scanner.rest = rest.ok_or_else(|| malformed(format!("unmatched format {noun} \"{wanted}\"")))?;
    }
    match scanner.rest.trim_start() {
        "" => Ok(()),
        _ => Err(malformed("trailing characters remain in input string after datetime format")),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Date,
    Time,
    Zone,
    None,
}

fn part_of(field: Field) -> Part {
    use Field::*;
    match field {
        Exact => Part::None,
        Zone | ZoneHour | ZoneMinute | Offset => Part::Zone,
        HalfDay { .. } | Hour24 | Hour12 | Minute | Second | SecondOfDay | Fraction(_) => Part::Time,
        _ => Part::Date,
    }
}

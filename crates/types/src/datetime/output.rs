//! Text output of dates, times, timestamps and intervals, in each of PostgreSQL's styles.

use super::{
    Civil, DAY_NAMES, Interval, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, MONTH_NAMES, TimeZone,
};
use crate::scalar::{print_int, print_padded};
use crate::{DateOrder, DateOutput, DateStyle, IntervalStyle};

pub(crate) fn date(days: i32, style: DateStyle, out: &mut Vec<u8>) {
    if !super::date::is_finite(days) {
        return infinity(days < 0, out);
    }
    let civil = Civil::from_days(days);
    numeric_date(civil, style, out);
    era(civil, out);
}

pub(crate) fn time(micros: i64, out: &mut Vec<u8>) {
    clock(micros.unsigned_abs(), 2, out);
}

pub(crate) fn timestamp(micros: i64, style: DateStyle, zone: Option<&TimeZone>, out: &mut Vec<u8>) {
    if !super::timestamp::is_finite(micros) {
        return infinity(micros < 0, out);
    }
    let east_seconds = zone.map_or(0, |zone| zone.offset_seconds(micros));
    let (days, time_of_day) = super::timestamp::split(micros + i64::from(east_seconds) * MICROS_PER_SECOND);
    let civil = Civil::from_days(days);
    if style.output == DateOutput::Postgres {
        let (weekday, month) =
            (&DAY_NAMES[civil.day_of_week() as usize][..3], &MONTH_NAMES[civil.month as usize - 1][..3]);
        out.extend(match style.order {
            DateOrder::Dmy => format!("{weekday} {:02} {month} ", civil.day).into_bytes(),
            _ => format!("{weekday} {month} {:02} ", civil.day).into_bytes(),
        });
        time(time_of_day, out);
        out.push(b' ');
        print_padded(year_of_era(civil), 4, out);
    } else {
        numeric_date(civil, style, out);
        out.push(b' ');
        time(time_of_day, out);
    }
    match zone {
        Some(_) if style.output == DateOutput::Iso => offset(east_seconds, out),
        Some(zone) => out.extend([b' '].into_iter().chain(zone.abbreviation(micros).bytes())),
        None => {}
    }
    era(civil, out);
}

/// `+HH`, with minutes and seconds only where they are needed.
pub(super) fn offset(east_seconds: i32, out: &mut Vec<u8>) {
    out.push(if east_seconds < 0 { b'-' } else { b'+' });
    let seconds = u64::from(east_seconds.unsigned_abs());
    print_padded(seconds / 3600, 2, out);
    for (unit, rest) in [(60, seconds % 3600), (1, seconds % 60)] {
        if rest != 0 {
            out.push(b':');
            print_padded(rest / unit, 2, out);
        }
    }
}

fn infinity(is_negative: bool, out: &mut Vec<u8>) {
    out.extend_from_slice(if is_negative { b"-infinity" } else { b"infinity" });
}

fn year_of_era(civil: Civil) -> u64 {
    u64::from(civil.year.unsigned_abs()) + u64::from(civil.year <= 0)
}

fn era(civil: Civil, out: &mut Vec<u8>) {
    if civil.year <= 0 {
        out.extend_from_slice(b" BC");
    }
}

#[inline]
fn numeric_date(civil: Civil, style: DateStyle, out: &mut Vec<u8>) {
    let (year, month, day) = (year_of_era(civil), u64::from(civil.month), u64::from(civil.day));
    let separator = match style.output {
        DateOutput::Iso | DateOutput::Postgres => b'-',
        DateOutput::Sql => b'/',
        DateOutput::German => b'.',
    };
    let parts = match (style.output, style.order) {
        (DateOutput::Iso, _) if year < 10_000 => {
            let [[a, b], [c, d], [e, f], [g, h]] = [year / 100, year % 100, month, day]
                .map(|pair| [b'0' + pair as u8 / 10, b'0' + pair as u8 % 10]);
            return out.extend_from_slice(&[a, b, c, d, separator, e, f, separator, g, h]);
        }
        (DateOutput::Iso, _) => [(year, 4), (month, 2), (day, 2)],
        (DateOutput::German, _) | (_, DateOrder::Dmy) => [(day, 2), (month, 2), (year, 4)],
        _ => [(month, 2), (day, 2), (year, 4)],
    };
    for (value, width) in parts {
        print_padded(value, width, out);
        out.push(separator);
    }
    out.pop();
}

fn clock(micros: u64, hour_width: usize, out: &mut Vec<u8>) {
    print_padded(micros / MICROS_PER_HOUR as u64, hour_width, out);
    out.push(b':');
    print_padded(micros / MICROS_PER_MINUTE as u64 % 60, 2, out);
    out.push(b':');
    seconds(micros % MICROS_PER_MINUTE as u64, 2, out);
}

fn seconds(micros: u64, width: usize, out: &mut Vec<u8>) {
    print_padded(micros / MICROS_PER_SECOND as u64, width, out);
    if let fraction @ 1.. = micros % MICROS_PER_SECOND as u64 {
        out.push(b'.');
        print_padded(fraction, 6, out);
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}

fn signed_seconds(micros: i64, out: &mut Vec<u8>) {
    sign(micros, false, out);
    seconds(micros.unsigned_abs(), 1, out);
}

fn sign(value: i64, shows_plus: bool, out: &mut Vec<u8>) {
    if value < 0 || shows_plus {
        out.push(if value < 0 { b'-' } else { b'+' });
    }
}

pub(crate) fn interval(span: Interval, style: IntervalStyle, out: &mut Vec<u8>) {
    if !span.is_finite() {
        return infinity(span.micros < 0, out);
    }
    let (months, micros) = (i64::from(span.months), span.micros);
    let parts = [
        (months / 12, "year"),
        (months % 12, "mon"),
        (span.days.into(), "day"),
        (micros / MICROS_PER_HOUR, "hour"),
        (micros % MICROS_PER_HOUR / MICROS_PER_MINUTE, "min"),
    ];
    match style {
        IntervalStyle::Postgres => postgres_interval(&parts[..3], micros, out),
        IntervalStyle::PostgresVerbose => verbose_interval(&parts, micros % MICROS_PER_MINUTE, out),
        IntervalStyle::SqlStandard => standard_interval(months, span.days.into(), micros, out),
        IntervalStyle::Iso8601 => iso_interval(&parts, micros, out),
    }
}

fn unit_name(name: &str, is_plural: bool, out: &mut Vec<u8>) {
    out.push(b' ');
    out.extend(name.bytes().chain(is_plural.then_some(b's')));
}

/// `-1 years -2 mons +3 days 04:05:06`
fn postgres_interval(parts: &[(i64, &str)], micros: i64, out: &mut Vec<u8>) {
    let mut previous = 0;
    for &(count, name) in parts.iter().filter(|part| part.0 != 0) {
        sign(count, previous < 0, out);
        print_int(count.abs(), out);
        unit_name(name, count != 1, out);
        out.push(b' ');
        previous = count;
    }
    if previous == 0 || micros != 0 {
        sign(micros, previous < 0, out);
        clock(micros.unsigned_abs(), 2, out);
    } else {
        out.pop();
    }
}

/// `@ 1 year 2 mons -3 days ago`
fn verbose_interval(parts: &[(i64, &str)], second_micros: i64, out: &mut Vec<u8>) {
    let first = parts.iter().map(|part| part.0).find(|&count| count != 0);
    let direction = first.unwrap_or(second_micros).signum();
    out.push(b'@');
    for &(count, name) in parts.iter().filter(|part| part.0 != 0) {
        out.push(b' ');
        print_int(count * direction, out);
        unit_name(name, count * direction != 1, out);
    }
    if second_micros != 0 {
        out.push(b' ');
        signed_seconds(second_micros * direction, out);
        unit_name("sec", second_micros.abs() != MICROS_PER_SECOND, out);
    }
    match direction {
        0 => out.extend_from_slice(b" 0"),
        -1 => out.extend_from_slice(b" ago"),
        _ => {}
    }
}

/// `1-2` or `3 4:05:06`, and `+1-2 -3 +4:05:06` for what the standard cannot say.
fn standard_interval(months: i64, days: i64, micros: i64, out: &mut Vec<u8>) {
    let is_mixed = (months != 0 && (days != 0 || micros != 0)) || days.signum() * micros.signum() < 0;
    if months != 0 || is_mixed {
        sign(months, is_mixed, out);
        print_int(months.abs() / 12, out);
        out.push(b'-');
        print_int(months.abs() % 12, out);
        if !is_mixed {
            return;
        }
        out.push(b' ');
    } else if days == 0 && micros == 0 {
        return out.push(b'0');
    }
    if days != 0 || is_mixed {
        sign(days, is_mixed, out);
        print_int(days.abs(), out);
        out.push(b' ');
    }
    if days == 0 || is_mixed {
        sign(micros, is_mixed, out);
    }
    clock(micros.unsigned_abs(), 1, out);
}

/// `P1Y2M3DT4H5M6S`
fn iso_interval(parts: &[(i64, &str)], micros: i64, out: &mut Vec<u8>) {
    out.push(b'P');
    let start = out.len();
    for &(count, name) in parts {
        if name == "hour" && micros != 0 {
            out.push(b'T');
        }
        if count != 0 {
            print_int(count, out);
            out.push(name.as_bytes()[0].to_ascii_uppercase());
        }
    }
    if micros % MICROS_PER_MINUTE != 0 {
        signed_seconds(micros % MICROS_PER_MINUTE, out);
        out.push(b'S');
    } else if out.len() == start {
        out.extend_from_slice(b"T0S");
    }
}

//! The numeric pieces that dates and intervals share: counts, fractions, clocks and offsets.

use super::{Parsed, Problem};
use crate::datetime::MICROS_PER_SECOND;
use crate::scalar::fold_digits;

/// The number that `text` starts with, which is zero if there are no digits, and what follows it.
pub(super) fn leading<T: TryFrom<u64>>(text: &str) -> Parsed<(T, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let value = fold_digits(digits.as_bytes(), 10).and_then(|value| value.try_into().ok());
    Ok((value.ok_or(Problem::FieldOverflow)?, rest))
}

/// Reads nothing, or a point and any digits.
pub(super) fn fraction(text: &str) -> Parsed<f64> {
    match text.as_bytes() {
        [] | [b'.'] => Ok(0.0),
        [b'.', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
            text.parse().map_err(|_| Problem::Syntax)
        }
        _ => Err(Problem::Syntax),
    }
}

pub(super) fn fraction_micros(text: &str) -> Parsed<i64> {
    Ok((fraction(text)? * MICROS_PER_SECOND as f64).round_ties_even() as i64)
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    pub hour: i64,
    pub minute: i64,
    pub second_micros: i64,
}

/// Reads `h:m:s.f`, `m:s.f` or `h:m`, which is `m:s` if `has_no_hours`.
pub(super) fn clock(text: &str, has_no_hours: bool) -> Parsed<Clock> {
    let (first, rest) = leading::<i64>(text)?;
    let (second, rest) = leading::<i32>(rest.strip_prefix(':').ok_or(Problem::Syntax)?)?;
    let (hour, minute, (second, rest)) = match rest.strip_prefix(':') {
        Some(rest) => (first, second.into(), leading(rest)?),
        None if rest.is_empty() && !has_no_hours => (first, second.into(), (0, rest)),
        None => (0, first, (second, rest)),
    };
    let second_micros = i64::from(second) * MICROS_PER_SECOND + fraction_micros(rest)?;
    if minute > 59 || second > 60 {
        Err(Problem::FieldOverflow)
    } else {
        Ok(Clock { hour, minute, second_micros })
    }
}

/// Reads `h`, `hhmm`, `h:m` or `h:m:s`.
pub(super) fn offset_seconds(is_negative: bool, text: &str) -> Parsed<i32> {
    let part = |text| leading::<i32>(text).map_err(|_| Problem::Displacement);
    let (mut hours, mut rest) = part(text)?;
    let mut smaller = [0; 2];
    if rest.is_empty() && text.len() > 2 {
        (hours, smaller[0]) = (hours / 100, hours % 100);
    }
    for value in &mut smaller {
        if let Some(after) = rest.strip_prefix(':') {
            (*value, rest) = part(after)?;
        }
    }
    match (hours, smaller) {
        (..16, [..60, ..60]) if text.is_empty() || !rest.is_empty() => Err(Problem::Syntax),
        (..16, [minutes @ ..60, seconds @ ..60]) => {
            Ok((hours * 3600 + minutes * 60 + seconds) * if is_negative { -1 } else { 1 })
        }
        _ => Err(Problem::Displacement),
    }
}

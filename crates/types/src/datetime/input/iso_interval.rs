//! Intervals in ISO 8601's spellings: `P1Y2M3DT4H`, `P0001-02-03T04:05:06` and `P00010203T040506`.

use super::span::Total;
use super::{Parsed, Problem, require};
use crate::datetime::Unit;

/// Beyond this, a float no longer holds the fraction of a field.
const MAX_FIELD: f64 = 1e15;

/// One side of the `T`.
struct Side {
    designators: &'static [(u8, Unit)],
    /// The units of the alternative formats, which have no designators.
    positional: [Unit; 3],
    separator: u8,
    /// The digits of the alternative format that has no separators either.
    compact_digits: usize,
}

const DATE: Side = Side {
    designators: &[(b'Y', Unit::Year), (b'M', Unit::Month), (b'W', Unit::Week), (b'D', Unit::Day)],
    positional: [Unit::Year, Unit::Month, Unit::Day],
    separator: b'-',
    compact_digits: 8,
};

const TIME: Side = Side {
    designators: &[(b'H', Unit::Hour), (b'M', Unit::Minute), (b'S', Unit::Second)],
    positional: [Unit::Hour, Unit::Minute, Unit::Second],
    separator: b':',
    compact_digits: 6,
};

pub(super) fn read(text: &[u8]) -> Parsed<Total> {
    let text = text.strip_prefix(b"P").filter(|rest| !rest.is_empty()).ok_or(Problem::Syntax)?;
    let mut total = Total::default();
    for (side, text) in [DATE, TIME].iter().zip(text.splitn(2, |&byte| byte == b'T')) {
        side.read(text, &mut total)?;
    }
    Ok(total)
}

impl Side {
    fn read(&self, text: &[u8], total: &mut Total) -> Parsed<()> {
        let mut rest = text;
        while !rest.is_empty() {
            let is_first = rest.len() == text.len();
            let value = take_number(&mut rest)?;
            let Some(&(_, unit)) = self.designators.iter().find(|entry| rest.first() == Some(&entry.0))
            else {
                require(is_first)?;
                return self.read_positional(text, total);
            };
            total.add(unit, value as i128, value.fract())?;
            rest = &rest[1..];
        }
        Ok(())
    }

    fn read_positional(&self, mut text: &[u8], total: &mut Total) -> Parsed<()> {
        let digits =
            text.iter().skip_while(|&&byte| byte == b'-').take_while(|byte| byte.is_ascii_digit()).count();
        for (position, unit) in self.positional.into_iter().enumerate() {
            let value = take_number(&mut text)?;
            if position == 0 && text.is_empty() && digits == self.compact_digits {
                let [large, middle, small] = self.positional;
                total.add(large, value as i128 / 10_000, 0.0)?;
                total.add(middle, value as i128 / 100 % 100, 0.0)?;
                return total.add(
                    small,
                    value as i128 % 100,
                    if small == Unit::Day { value.fract() } else { 0.0 },
                );
            }
            total.add(unit, value as i128, value.fract())?;
            match text.split_off_first() {
                None => return Ok(()),
                Some(&byte) => require(byte == self.separator)?,
            }
        }
        Err(Problem::Syntax)
    }
}

fn take_number(text: &mut &[u8]) -> Parsed<f64> {
    require(matches!(text.first(), Some(b'0'..=b'9' | b'-' | b'.')))?;
    let (value, len) = fast_float2::parse_partial::<f64, _>(*text).map_err(|_| Problem::Syntax)?;
    *text = &text[len..];
    if value.abs() <= MAX_FIELD { Ok(value) } else { Err(Problem::FieldOverflow) }
}

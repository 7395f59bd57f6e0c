//! Intervals in PostgreSQL's and SQL's spellings: `1 year -2 days 03:04 ago` and `1-2 3 4:05:06`.
//!
//! Tokens are read from the right, so that a number's unit is known when it is reached.

use stampede_base::Result;

use super::numbers::{self, leading};
use super::tokens::{Shape, Token};
use super::{Parsed, Problem, require};
use crate::IntervalStyle;
use crate::datetime::interval::DAYS_PER_MONTH;
use crate::datetime::{Interval, MICROS_PER_DAY, Unit, fields};

const SECOND_AND_BELOW: u32 = (1 << Unit::Minute as u32) - 1;
const CLOCK_UNITS: u32 = (1 << Unit::Day as u32) - 1;

/// Years are kept apart until the end, as overflow there is a different error.
#[derive(Default)]
pub(super) struct Total {
    years: i32,
    months: i32,
    days: i32,
    micros: i64,
    infinity: Option<Interval>,
}

fn add_to<T: Copy + Into<i128> + TryFrom<i128>>(field: &mut T, amount: i128) -> Parsed<()> {
    *field = T::try_from((*field).into() + amount).map_err(|_| Problem::FieldOverflow)?;
    Ok(())
}

impl Total {
    /// The fraction of a unit goes to the smaller fields, except that a year's ends at whole months.
    pub fn add(&mut self, unit: Unit, whole: i128, fraction: f64) -> Parsed<()> {
        match (unit, unit.micros(), unit.months()) {
            (_, Some(micros), _) => {
                add_to(&mut self.micros, whole * i128::from(micros))?;
                self.add_micros(fraction * micros as f64)
            }
            (Unit::Day | Unit::Week, ..) => {
                let days = if unit == Unit::Week { 7 } else { 1 };
                add_to(&mut self.days, whole * i128::from(days))?;
                self.add_days(fraction * f64::from(days))
            }
            (Unit::Month, ..) => {
                add_to(&mut self.months, whole)?;
                self.add_days(fraction * DAYS_PER_MONTH as f64)
            }
            (_, _, Some(months @ 12..)) => {
                add_to(&mut self.years, whole * i128::from(months / 12))?;
                add_to(&mut self.months, (fraction * f64::from(months)).round_ties_even() as i128)
            }
            _ => Err(Problem::Syntax),
        }
    }

    fn add_days(&mut self, days: f64) -> Parsed<()> {
        add_to(&mut self.days, days as i128)?;
        self.add_micros(days.fract() * MICROS_PER_DAY as f64)
    }

    fn add_micros(&mut self, micros: f64) -> Parsed<()> {
        add_to(&mut self.micros, micros as i128 + micros.fract().round_ties_even() as i128)
    }

    fn negated(self) -> Option<Self> {
        let (years, months) = (self.years.checked_neg()?, self.months.checked_neg()?);
        Some(Self {
            years,
            months,
            days: self.days.checked_neg()?,
            micros: self.micros.checked_neg()?,
            ..self
        })
    }

    pub fn finish(self) -> Result<Interval> {
        let months = i32::try_from(i64::from(self.years) * 12 + i64::from(self.months));
        let months = months.map_err(|_| crate::datetime::interval::out_of_range())?;
        Ok(self.infinity.unwrap_or(Interval { micros: self.micros, days: self.days, months }))
    }
}

pub(super) fn read(tokens: &[Token], mask: i32, style: IntervalStyle) -> Parsed<Total> {
    let (tokens, is_ago) = match tokens {
        [Token { text: "infinity", is_negative, .. }] => {
            let infinity = Some(if *is_negative { Interval::NEG_INFINITY } else { Interval::INFINITY });
            return Ok(Total { infinity, ..Total::default() });
        }
        [before @ .., Token { shape: Shape::Word, text: "ago", .. }] => (before, true),
        _ => (tokens, false),
    };
    // In SQL's style, a lone sign at the start is the sign of every field.
    let is_all_negative = style == IntervalStyle::SqlStandard
        && tokens.first().is_some_and(|first| first.is_negative)
        && tokens[1..].iter().all(|token| token.shape != Shape::Signed);
    let mut total = Total::default();
    let (mut unit, mut awaits_number, mut seen) = (fields::smallest(mask), false, 0);
    for token in tokens.iter().rev() {
        let sign = if token.is_negative || is_all_negative { -1 } else { 1 };
        let units = match token.shape {
            Shape::Word | Shape::SignedWord => {
                require(!awaits_number && token.shape == Shape::Word)?;
                unit = Unit::from_lowercase(token.text.as_bytes()).ok_or(Problem::Syntax)?;
                awaits_number = true;
                continue;
            }
            _ if token.text.contains(':') => {
                let clock = numbers::clock(token.text, mask == fields::MINUTE | fields::SECOND);
                let clock = clock
                    .map_err(|problem| if token.shape == Shape::Clock { problem } else { Problem::Syntax })?;
                let parts = [
                    (Unit::Hour, clock.hour),
                    (Unit::Minute, clock.minute),
                    (Unit::Microsecond, clock.second_micros),
                ];
                parts
                    .into_iter()
                    .try_for_each(|(unit, count)| total.add(unit, sign * i128::from(count), 0.0))?;
                unit = Unit::Day;
                CLOCK_UNITS
            }
            _ => add_number(&mut total, token.text, sign, &mut unit)?,
        };
        require(seen & units == 0)?;
        seen |= units;
        awaits_number = false;
    }
    require(seen != 0 && !awaits_number)?;
    if is_ago { total.negated().ok_or(Problem::FieldOverflow) } else { Ok(total) }
}

/// Adds a count of `unit`, or years and months as `1-2`, and returns the units that it used up.
fn add_number(total: &mut Total, text: &str, sign: i128, unit: &mut Unit) -> Parsed<u32> {
    let (whole, rest) = leading::<i128>(text)?;
    let (whole, fraction) = match rest.strip_prefix('-').map(leading::<i128>).transpose()? {
        Some((12.., _)) => return Err(Problem::FieldOverflow),
        Some((months, rest)) => {
            require(rest.is_empty())?;
            *unit = Unit::Month;
            (whole * 12 + months, 0.0)
        }
        None => (whole, numbers::fraction(rest)?),
    };
    total.add(*unit, sign * whole, sign as f64 * fraction)?;
    let units = if *unit == Unit::Second && fraction != 0.0 { SECOND_AND_BELOW } else { 1 << *unit as u32 };
    if *unit == Unit::Hour {
        *unit = Unit::Day;
    }
    Ok(units)
}

//! The values that a setting takes, and their canonical spellings.

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Result};
use stampede_syntax::ast::OptionValue;
use stampede_syntax::quote_identifier;
use stampede_types::scalar::parse_bool;

use super::units::Unit;

#[derive(Clone, Copy)]
pub(crate) enum Domain {
    Bool,
    /// With its least and greatest values.
    Integer(i32, i32),
    Quantity(Unit, i32, i32),
    Real(f64, f64),
    Choice(&'static [&'static str]),
    Text,
    /// Words, separated by commas.
    List,
    /// Identifiers, separated by commas.
    Names,
}

pub(crate) fn invalid_value(name: &str, text: &str) -> Error {
    invalid(format!("invalid value for parameter \"{name}\": \"{text}\""))
}

fn invalid(message: String) -> Error {
    Error::new(INVALID_PARAMETER_VALUE, message)
}

impl Domain {
    pub(super) fn join(self, name: &str, values: &[OptionValue]) -> Result<String> {
        if values.len() > 1 && !matches!(self, Self::List | Self::Names) {
            return Err(invalid(format!("SET {name} takes only one argument")));
        }
        let spell = |value: &OptionValue| match (self, value) {
            (Self::Names, OptionValue::Text(name)) => quote_identifier(name).into_owned(),
            _ => value.to_string(),
        };
        Ok(values.iter().map(spell).collect::<Vec<_>>().join(", "))
    }

    /// Checks `text`, and returns it in its canonical spelling and base unit.
    pub fn normalize(self, name: &str, text: &str) -> Result<String> {
        let switch = || parse_bool(text.as_bytes()).map(|is_on| if is_on { "on" } else { "off" });
        match self {
            Self::Bool => (switch().map(Into::into))
                .ok_or_else(|| invalid(format!("parameter \"{name}\" requires a Boolean value"))),
            Self::Integer(min, max) | Self::Quantity(_, min, max) => {
                let number = self.number(name, text)?.round_ties_even();
                if f64::from(number as i32) != number {
                    return Err(invalid_value(name, text).hint("Value exceeds integer range."));
                }
                self.check_range(name, number, min.into(), max.into()).map(|()| (number as i32).to_string())
            }
            Self::Real(min, max) => {
                let number = self.number(name, text)?;
                self.check_range(name, number, min, max).map(|()| self.print(number))
            }
            Self::Choice(choices) => {
                let chosen = choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(text));
                (chosen.or_else(|| switch().filter(|switch| choices.contains(switch))).map(Into::into))
                    .ok_or_else(|| {
                        invalid_value(name, text).hint(format!("Available values: {}.", choices.join(", ")))
                    })
            }
            Self::Names if stampede_syntax::split_names(text, ',').is_none() => {
                Err(invalid_value(name, text).detail("List syntax is invalid."))
            }
            Self::Text | Self::List | Self::Names => Ok(text.into()),
        }
    }

    /// A normalized value, as SHOW prints it.
    pub fn display(self, value: &str) -> String {
        match (self.unit(), value.parse()) {
            (Some(unit), Ok(number @ 1..)) => unit.display(number),
            _ => value.into(),
        }
    }

    pub fn unit(self) -> Option<Unit> {
        if let Self::Quantity(unit, ..) = self { Some(unit) } else { None }
    }

    /// As `pg_settings.vartype` names it.
    pub fn kind_name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Integer(..) | Self::Quantity(..) => "integer",
            Self::Real(..) => "real",
            Self::Choice(_) => "enum",
            Self::Text | Self::List | Self::Names => "string",
        }
    }

    pub fn bounds(self) -> Option<(String, String)> {
        match self {
            Self::Integer(min, max) | Self::Quantity(_, min, max) => Some((min.to_string(), max.to_string())),
            Self::Real(min, max) => Some((self.print(min), self.print(max))),
            _ => None,
        }
    }

    /// Reads a number and its unit, if it has one.
    fn number(self, name: &str, text: &str) -> Result<f64> {
        let trimmed = text.trim();
        if let Some(number) = self.prefixed_integer(trimmed) {
            return Ok(number.into());
        }
        let digits = trimmed.trim_end_matches(|it: char| it.is_ascii_alphabetic());
        let number: f64 = digits.trim_end().parse().map_err(|_| invalid_value(name, text))?;
        match (&trimmed[digits.len()..], self.unit()) {
            ("", _) => Ok(number),
            (suffix, Some(unit)) => {
                unit.convert(number, suffix).ok_or_else(|| invalid_value(name, text).hint(unit.hint()))
            }
            (_, None) => Err(invalid_value(name, text)),
        }
    }

    /// Reads C's hexadecimal and octal forms.
    fn prefixed_integer(self, text: &str) -> Option<i32> {
        match text.strip_prefix('0')?.split_at_checked(1)? {
            ("x" | "X", digits) => i32::from_str_radix(digits, 16).ok(),
            _ if matches!(self, Self::Real(..)) => None,
            _ => i32::from_str_radix(text, 8).ok(),
        }
    }

    fn check_range(self, name: &str, number: f64, min: f64, max: f64) -> Result<()> {
        if (min..=max).contains(&number) {
            return Ok(());
        }
        let unit = self.unit().map(|unit| format!(" {}", unit.name)).unwrap_or_default();
        let [number, min, max] = [number, min, max].map(|number| self.print(number) + &unit);
        Err(invalid(format!("{number} is outside the valid range for parameter \"{name}\" ({min} .. {max})")))
    }

    /// A real number prints as with C's `%g`.
    fn print(self, number: f64) -> String {
        let scientific = format!("{number:.5e}");
        let (Self::Real(..), Some((mantissa, exponent))) = (self, scientific.split_once('e')) else {
            return number.to_string();
        };
        match exponent.parse::<i32>().unwrap_or_default() {
            -4..6 => scientific.parse().unwrap_or(number).to_string(),
            exponent => format!("{}e{exponent:+03}", mantissa.trim_end_matches('0').trim_end_matches('.')),
        }
    }
}

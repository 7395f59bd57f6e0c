//! One option's value, read as the kind that the option takes.

use stampede_base::sqlstate::{INVALID_PARAMETER_VALUE, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_types::{Codec, Encoding, Formats, Type};

use super::{ColumnSet, Format, Header};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionValue {
    Absent,
    /// A word, a string or a number.
    Text(String),
    Star,
    Columns(Vec<String>),
}

impl OptionValue {
    pub(super) fn text(&self, name: &str) -> Result<String> {
        match self {
            Self::Absent => Err(Error::new(SYNTAX_ERROR, format!("{name} requires a parameter"))),
            Self::Text(text) => Ok(text.clone()),
            Self::Star => Ok("*".into()),
            Self::Columns(names) => Ok(names.join(".")),
        }
    }

    pub(super) fn boolean(&self, name: &str) -> Result<bool> {
        match self.text(name).map(|text| text.to_ascii_lowercase()).as_deref() {
            Err(_) | Ok("true" | "on" | "1") => Ok(true),
            Ok("false" | "off" | "0") => Ok(false),
            Ok(_) => Err(Error::new(SYNTAX_ERROR, format!("{name} requires a Boolean value"))),
        }
    }

    /// One of some words, in any case.
    pub(super) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text(name)?;
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&text));
        chosen.map(|&(_, choice)| choice).ok_or_else(|| not_recognized(&name.to_ascii_uppercase(), &text))
    }

    pub(super) fn format(&self) -> Result<Format> {
        match self.text("format")?.as_str() {
            "text" => Ok(Format::Text),
            "csv" => Ok(Format::Csv),
            "binary" => Ok(Format::Binary),
            other => Err(not_recognized("format", other)),
        }
    }

    pub(super) fn header(&self) -> Result<Header> {
        match (self, self.boolean("header")) {
            (_, Ok(true)) => Ok(Header::Present),
            (_, Ok(false)) => Ok(Header::Absent),
            (Self::Text(text), _) if text.eq_ignore_ascii_case("match") => Ok(Header::Match),
            _ => Err(Error::new(SYNTAX_ERROR, "header requires a Boolean value or \"match\"")),
        }
    }

    pub(super) fn columns(&self, name: &str) -> Result<ColumnSet> {
        match self {
            Self::Star => Ok(ColumnSet::All),
            Self::Columns(names) => Ok(ColumnSet::Named(names.clone())),
            _ => Err(invalid_argument(name, "a list of column names")),
        }
    }

    pub(super) fn encoding(&self) -> Result<Encoding> {
        Encoding::from_name(&self.text("encoding")?)
            .ok_or_else(|| invalid_argument("encoding", "a valid encoding name"))
    }

    pub(super) fn reject_limit(&self) -> Result<u64> {
        let Self::Text(text) = self else {
            return Err(Error::new(SYNTAX_ERROR, "reject_limit requires a numeric value"));
        };
        match Codec::new(Type::INT8).parse_datum(text, &Formats::default())?.fixed::<i64>().unwrap_or(0) {
            limit @ 1.. => Ok(limit as u64),
            limit => Err(Error::new(
                INVALID_PARAMETER_VALUE,
                format!("REJECT_LIMIT ({limit}) must be greater than zero"),
            )),
        }
    }
}

fn not_recognized(option: &str, text: &str) -> Error {
    Error::new(INVALID_PARAMETER_VALUE, format!("COPY {option} \"{text}\" not recognized"))
}

fn invalid_argument(name: &str, expected: &str) -> Error {
    Error::new(INVALID_PARAMETER_VALUE, format!("argument to option \"{name}\" must be {expected}"))
}

//! The options that a statement gave, and the rules for which of them go together.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_PARAMETER_VALUE, SYNTAX_ERROR};
use stampede_base::{Error, Result, SqlState};
use stampede_types::Encoding;

use super::{ColumnSet, Dialect, Direction, Format, Header, OnError, OptionValue, Options, Verbosity};

const ON_ERRORS: &[(&str, OnError)] = &[("stop", OnError::Stop), ("ignore", OnError::Ignore)];
const VERBOSITIES: &[(&str, Verbosity)] =
    &[("silent", Verbosity::Silent), ("default", Verbosity::Default), ("verbose", Verbosity::Verbose)];

#[derive(Default)]
pub(super) struct Given {
    format: Option<Format>,
    freeze: Option<bool>,
    delimiter: Option<String>,
    null: Option<String>,
    default: Option<String>,
    header: Option<Header>,
    quote: Option<String>,
    escape: Option<String>,
    force_quote: Option<ColumnSet>,
    force_not_null: Option<ColumnSet>,
    force_null: Option<ColumnSet>,
    on_error: Option<OnError>,
    reject_limit: Option<u64>,
    verbosity: Option<Verbosity>,
    encoding: Option<Encoding>,
}

/// Fails with the code and the message if the condition holds.
macro_rules! refuse {
    ($condition:expr, $code:expr, $($message:tt)*) => {
        if $condition {
            return Err(Error::new($code, format!($($message)*)));
        }
    };
}

impl Given {
    pub fn collect(direction: Direction, options: &[(String, OptionValue)]) -> Result<Self> {
        let mut given = Self::default();
        for (name, value) in options {
            match name.as_str() {
                "format" => set(&mut given.format, value.format()),
                "freeze" => set(&mut given.freeze, value.boolean(name)),
                "delimiter" => set(&mut given.delimiter, value.text(name)),
                "null" => set(&mut given.null, value.text(name)),
                "default" => set(&mut given.default, value.text(name)),
                "header" => set(&mut given.header, value.header()),
                "quote" => set(&mut given.quote, value.text(name)),
                "escape" => set(&mut given.escape, value.text(name)),
                "force_quote" => set(&mut given.force_quote, value.columns(name)),
                "force_not_null" => set(&mut given.force_not_null, value.columns(name)),
                "force_null" => set(&mut given.force_null, value.columns(name)),
                "on_error" if direction == Direction::To => {
                    Err(not_for_copy_to(INVALID_PARAMETER_VALUE, "ON_ERROR"))
                }
                "on_error" => set(&mut given.on_error, value.choice(name, ON_ERRORS)),
                "reject_limit" => set(&mut given.reject_limit, value.reject_limit()),
                "log_verbosity" => set(&mut given.verbosity, value.choice(name, VERBOSITIES)),
                "encoding" => set(&mut given.encoding, value.encoding()),
                _ => Err(Error::new(SYNTAX_ERROR, format!("option \"{name}\" not recognized"))),
            }?;
        }
        Ok(given)
    }

    pub fn settle(self, direction: Direction) -> Result<Options> {
        let format = self.format.unwrap_or(Format::Text);
        self.check_format(format)?;
        self.check_direction(direction)?;
        let options = Options {
            format,
            dialect: self.dialect(format)?,
            freeze: self.freeze.unwrap_or(false),
            on_error: self.on_error.unwrap_or(OnError::Stop),
            encoding: self.encoding,
            header: self.header.unwrap_or(Header::Absent),
            null: self.null.unwrap_or_else(|| if format == Format::Csv { "" } else { "\\N" }.into()),
            default: self.default,
            force_quote: self.force_quote.unwrap_or_default(),
            force_not_null: self.force_not_null.unwrap_or_default(),
            force_null: self.force_null.unwrap_or_default(),
            reject_limit: self.reject_limit,
            verbosity: self.verbosity.unwrap_or(Verbosity::Default),
        };
        check_marker(&options.null, "NULL", INVALID_PARAMETER_VALUE, options.dialect)?;
        if let Some(default) = &options.default {
            check_marker(default, "DEFAULT", FEATURE_NOT_SUPPORTED, options.dialect)?;
            refuse!(
                *default == options.null,
                FEATURE_NOT_SUPPORTED,
                "NULL specification and DEFAULT specification cannot be the same"
            );
        }
        refuse!(
            options.reject_limit.is_some() && options.on_error != OnError::Ignore,
            INVALID_PARAMETER_VALUE,
            "COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE"
        );
        Ok(options)
    }

    fn check_format(&self, format: Format) -> Result<()> {
        let is_binary = format == Format::Binary;
        for (option, is_given, code) in [
            ("DELIMITER", self.delimiter.is_some(), SYNTAX_ERROR),
            ("NULL", self.null.is_some(), SYNTAX_ERROR),
            ("DEFAULT", self.default.is_some(), SYNTAX_ERROR),
            ("HEADER", self.header.is_some_and(|header| header != Header::Absent), FEATURE_NOT_SUPPORTED),
        ] {
            refuse!(is_given && is_binary, code, "cannot specify {option} in BINARY mode");
        }
        for (option, is_given) in [
            ("QUOTE", self.quote.is_some()),
            ("ESCAPE", self.escape.is_some()),
            ("FORCE_QUOTE", self.force_quote.is_some()),
            ("FORCE_NOT_NULL", self.force_not_null.is_some()),
            ("FORCE_NULL", self.force_null.is_some()),
        ] {
            refuse!(
                is_given && format != Format::Csv,
                FEATURE_NOT_SUPPORTED,
                "COPY {option} requires CSV mode"
            );
        }
        let ignores_errors = self.on_error == Some(OnError::Ignore);
        refuse!(ignores_errors && is_binary, SYNTAX_ERROR, "only ON_ERROR STOP is allowed in BINARY mode");
        Ok(())
    }

    fn check_direction(&self, direction: Direction) -> Result<()> {
        if direction == Direction::From {
            let is_given = self.force_quote.is_some();
            refuse!(is_given, FEATURE_NOT_SUPPORTED, "COPY FORCE_QUOTE cannot be used with COPY FROM");
            return Ok(());
        }
        let matches_header = self.header == Some(Header::Match);
        refuse!(matches_header, FEATURE_NOT_SUPPORTED, "cannot use \"match\" with HEADER in COPY TO");
        let for_reading = [
            ("FORCE_NOT_NULL", self.force_not_null.is_some(), INVALID_PARAMETER_VALUE),
            ("FORCE_NULL", self.force_null.is_some(), INVALID_PARAMETER_VALUE),
            ("FREEZE", self.freeze == Some(true), INVALID_PARAMETER_VALUE),
            ("DEFAULT", self.default.is_some(), FEATURE_NOT_SUPPORTED),
        ];
        let misplaced = for_reading.into_iter().find(|&(_, is_given, _)| is_given);
        misplaced.map_or(Ok(()), |(option, _, code)| Err(not_for_copy_to(code, option)))
    }

    fn dialect(&self, format: Format) -> Result<Dialect> {
        let is_csv = format == Format::Csv;
        let delimiter = one_byte(&self.delimiter, "delimiter", if is_csv { b',' } else { b'\t' })?;
        let ends_lines = matches!(delimiter, b'\n' | b'\r');
        refuse!(ends_lines, INVALID_PARAMETER_VALUE, "COPY delimiter cannot be newline or carriage return");
        if !is_csv {
            // After a backslash these would mean something other than themselves.
            let is_reserved = matches!(delimiter, b'\\' | b'.' | b'a'..=b'z' | b'0'..=b'9');
            refuse!(
                is_reserved,
                INVALID_PARAMETER_VALUE,
                "COPY delimiter cannot be \"{}\"",
                char::from(delimiter)
            );
            return Ok(Dialect { delimiter, quote: None, escape: b'\\' });
        }
        let quote = one_byte(&self.quote, "quote", b'"')?;
        refuse!(delimiter == quote, INVALID_PARAMETER_VALUE, "COPY delimiter and quote must be different");
        Ok(Dialect { delimiter, quote: Some(quote), escape: one_byte(&self.escape, "escape", quote)? })
    }
}

fn set<T>(slot: &mut Option<T>, value: Result<T>) -> Result<()> {
    refuse!(slot.is_some(), SYNTAX_ERROR, "conflicting or redundant options");
    *slot = Some(value?);
    Ok(())
}

fn one_byte(text: &Option<String>, option: &str, default: u8) -> Result<u8> {
    match text.as_deref().map(str::as_bytes) {
        None => Ok(default),
        Some(&[byte]) => Ok(byte),
        Some(_) => Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            format!("COPY {option} must be a single one-byte character"),
        )),
    }
}

/// The text that stands for NULL or DEFAULT has to be readable as one unquoted field.
fn check_marker(marker: &str, option: &str, code: SqlState, dialect: Dialect) -> Result<()> {
    let holds = |byte| marker.as_bytes().contains(&byte);
    refuse!(
        holds(b'\n') || holds(b'\r'),
        INVALID_PARAMETER_VALUE,
        "COPY {} representation cannot use newline or carriage return",
        option.to_ascii_lowercase()
    );
    refuse!(
        holds(dialect.delimiter),
        code,
        "COPY delimiter character must not appear in the {option} specification"
    );
    refuse!(
        dialect.quote.is_some_and(holds),
        code,
        "CSV quote character must not appear in the {option} specification"
    );
    Ok(())
}

fn not_for_copy_to(code: SqlState, option: &str) -> Error {
    Error::new(code, format!("COPY {option} cannot be used with COPY TO"))
}

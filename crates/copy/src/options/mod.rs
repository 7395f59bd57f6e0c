//! COPY's options, checked against each other and with their defaults filled in.

mod given;
mod value;

use stampede_base::sqlstate::{DUPLICATE_COLUMN, INVALID_COLUMN_REFERENCE};
use stampede_base::{Error, Result};
use stampede_types::Encoding;

use crate::Column;
use given::Given;
pub use value::OptionValue;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    From,
    To,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Csv,
    Binary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnError {
    Stop,
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Header {
    Absent,
    Present,
    /// Present, and checked against the columns' names.
    Match,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verbosity {
    Silent,
    Default,
    Verbose,
}

/// The characters that give a line its structure. All are ASCII.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub delimiter: u8,
    /// `None` in the text format.
    pub quote: Option<u8>,
    pub escape: u8,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub format: Format,
    pub freeze: bool,
    pub on_error: OnError,
    /// The file's encoding. The caller may put the client's in place of `None`, which is read as UTF-8.
    pub encoding: Option<Encoding>,
    pub(crate) dialect: Dialect,
    pub(crate) header: Header,
    pub(crate) null: String,
    pub(crate) default: Option<String>,
    pub(crate) force_quote: ColumnSet,
    pub(crate) force_not_null: ColumnSet,
    pub(crate) force_null: ColumnSet,
    pub(crate) reject_limit: Option<u64>,
    pub(crate) verbosity: Verbosity,
}

impl Options {
    /// Names are in lower case.
    pub fn parse(direction: Direction, options: &[(String, OptionValue)]) -> Result<Self> {
        Given::collect(direction, options)?.settle(direction)
    }

    /// The columns that options name. Only the caller can tell whether the table has them.
    pub fn named_columns(&self) -> impl Iterator<Item = &str> {
        [&self.force_quote, &self.force_not_null, &self.force_null]
            .into_iter()
            .flat_map(ColumnSet::names)
            .map(String::as_str)
    }

    /// The file's encoding, if text has to be converted from or to it.
    pub(crate) fn foreign_encoding(&self) -> Option<Encoding> {
        self.encoding.filter(|encoding| !encoding.is_utf8())
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) enum ColumnSet {
    #[default]
    None,
    All,
    Named(Vec<String>),
}

impl ColumnSet {
    /// Whether each column is in the set.
    pub fn resolve(&self, option: &str, columns: &[Column]) -> Result<Vec<bool>> {
        let mut members = vec![matches!(self, Self::All); columns.len()];
        for name in self.names() {
            let position = columns.iter().position(|column| column.name == *name).ok_or_else(|| {
                Error::new(
                    INVALID_COLUMN_REFERENCE,
                    format!("{option} column \"{name}\" not referenced by COPY"),
                )
            })?;
            if std::mem::replace(&mut members[position], true) {
                return Err(Error::new(
                    DUPLICATE_COLUMN,
                    format!("column \"{name}\" specified more than once"),
                ));
            }
        }
        Ok(members)
    }

    fn names(&self) -> &[String] {
        match self {
            Self::Named(names) => names,
            Self::None | Self::All => &[],
        }
    }
}

//! Names of objects and types, and the options that many statements take.

use std::fmt;

#[derive(Clone, Debug)]
pub struct Ident {
    pub name: String,
    pub offset: u32,
}

/// `[[database.]schema.]name`: a relation, function, operator, type, collation or the like.
#[derive(Clone, Debug)]
pub struct QualifiedName {
    /// Empty, the schema, or the database and the schema.
    pub qualifiers: Vec<String>,
    pub name: String,
    pub offset: u32,
}

impl QualifiedName {
    pub fn bare(name: impl Into<String>, offset: u32) -> Self {
        Self { qualifiers: Vec::new(), name: name.into(), offset }
    }

    /// A name in `pg_catalog`, which the search path cannot hide.
    pub fn builtin(name: &str, offset: u32) -> Self {
        Self { qualifiers: vec!["pg_catalog".into()], name: name.into(), offset }
    }

    pub fn schema(&self) -> Option<&str> {
        self.qualifiers.last().map(String::as_str)
    }

    /// Whether it has no schema, or that of the built-in objects.
    pub fn may_be_built_in(&self) -> bool {
        self.schema().is_none_or(|schema| schema == "pg_catalog")
    }

    pub fn database(&self) -> Option<&str> {
        self.qualifiers.iter().rev().nth(1).map(String::as_str)
    }
}

/// Prints the parts without quotes, as error messages do.
impl fmt::Display for QualifiedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.qualifiers.iter().try_for_each(|qualifier| write!(f, "{qualifier}."))?;
        f.write_str(&self.name)
    }
}

/// A type under its `pg_type` name: `double precision` is `pg_catalog.float8`, and `char` is
/// `pg_catalog.bpchar(1)`.
#[derive(Clone, Debug)]
pub struct TypeName {
    pub name: QualifiedName,
    /// For `interval`: a mask of [`interval_fields`], then the precision if one was given.
    pub modifiers: Vec<i32>,
    /// Declared bounds and dimensions mean nothing, as in PostgreSQL.
    pub is_array: bool,
}

/// The bits of an interval type's first modifier, with PostgreSQL's values.
pub mod interval_fields {
    pub const MONTH: i32 = 1 << 1;
    pub const YEAR: i32 = 1 << 2;
    pub const DAY: i32 = 1 << 3;
    pub const HOUR: i32 = 1 << 10;
    pub const MINUTE: i32 = 1 << 11;
    pub const SECOND: i32 = 1 << 12;
    pub const ALL: i32 = 0x7FFF;
}

/// An option of COPY, EXPLAIN, VACUUM, `WITH (...)` and the like. Keyword forms arrive under the name that
/// the parenthesised form uses. A storage option keeps its prefix: `toast.autovacuum_enabled`.
#[derive(Clone, Debug)]
pub struct NamedOption {
    pub name: String,
    pub value: Option<OptionValue>,
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionValue {
    /// A string or a word, `true`, `false`, `on` and `off` included.
    Text(String),
    Integer(i64),
    /// Any other number.
    Numeric(String),
    /// `(a, b)`, in COPY.
    List(Vec<String>),
    /// `*`, in COPY.
    Star,
}

impl fmt::Display for OptionValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Numeric(text) => f.write_str(text),
            Self::Integer(value) => write!(f, "{value}"),
            Self::List(names) => f.write_str(&names.join(".")),
            Self::Star => f.write_str("*"),
        }
    }
}

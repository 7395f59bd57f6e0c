//! Tables and their columns.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::{Collation, Type};

/// The `WITH (…)` options of a table or index, already validated.
pub type Options = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Persistence {
    Permanent,
    Unlogged,
    Temporary,
}

/// Where a relation's pages are. TRUNCATE and rewrites give the relation a new file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct File {
    pub tablespace: Oid,
    pub database: Oid,
    pub id: u64,
    pub persistence: Persistence,
}

/// What becomes of a temporary table at the end of each transaction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OnCommit {
    #[default]
    PreserveRows,
    DeleteRows,
    Drop,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub oid: Oid,
    pub schema: Oid,
    pub name: String,
    pub owner: Oid,
    /// A system relation has none: the engine computes its rows when it is read.
    pub file: Option<File>,
    /// In stored order. A column's position never changes.
    pub columns: Vec<Column>,
    pub checks: Vec<Check>,
    pub options: Options,
    pub on_commit: OnCommit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    pub collation: Collation,
    pub not_null: bool,
    /// The name of the NOT NULL constraint, if one was given.
    pub not_null_name: Option<String>,
    /// SQL text. For an identity column it draws from the column's sequence.
    pub default: Option<String>,
    pub identity: Option<Generation>,
    /// A dropped column keeps its place, and holds NULL in new rows.
    pub is_dropped: bool,
    /// The value's bytes for rows stored before the column was added, unless that value is NULL.
    pub missing: Option<Vec<u8>>,
}

/// When an identity column takes its value from its sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Generation {
    Always,
    ByDefault,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    /// SQL text over the table's columns.
    pub condition: String,
}

impl Table {
    pub const MAX_COLUMNS: usize = 1600;

    /// The columns that statements see, with their positions.
    pub fn live_columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().enumerate().filter(|(_, column)| !column.is_dropped)
    }

    pub fn column_named(&self, name: &str) -> Option<(usize, &Column)> {
        self.live_columns().find(|(_, column)| column.name == name)
    }

    pub fn is_temporary(&self) -> bool {
        self.file.is_some_and(|file| file.persistence == Persistence::Temporary)
    }
}

impl Column {
    /// A column that takes NULLs and has no default.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            collation: Collation::Default,
            not_null: false,
            not_null_name: None,
            default: None,
            identity: None,
            is_dropped: false,
            missing: None,
        }
    }
}

//! Tables and their columns.

pub(crate) mod column;
pub(crate) mod constraint;
pub(crate) mod foreign_key;
pub(crate) mod index;
pub(crate) mod options;
pub(crate) mod trigger;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use stampede_base::{Oid, Result};

use crate::{Column, ForeignKey, Options, References, Trigger, Validity, choose_name};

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
    pub foreign_keys: Vec<ForeignKey>,
    /// In the order of their names, which is the order in which they fire.
    pub triggers: Vec<Trigger>,
    pub replica_identity: ReplicaIdentity,
    /// Present for a materialised view.
    pub materialized: Option<Materialized>,
}

/// The query whose rows a materialised view holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Materialized {
    /// As it was written.
    pub sql: String,
    pub references: References,
    pub is_populated: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReplicaIdentity {
    #[default]
    Default,
    Nothing,
    Full,
    Index(Oid),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// Zero until the catalog assigns it.
    pub oid: Oid,
    pub name: String,
    /// SQL text over the table's columns.
    pub condition: String,
    pub validity: Validity,
}

impl Table {
    pub const MAX_COLUMNS: usize = 1600;

    /// A table of no columns, which has no file yet.
    pub fn new(oid: Oid, schema: Oid, name: impl Into<String>, owner: Oid) -> Self {
        Self {
            oid,
            schema,
            name: name.into(),
            owner,
            file: None,
            columns: Vec::new(),
            checks: Vec::new(),
            options: Options::new(),
            on_commit: OnCommit::default(),
            foreign_keys: Vec::new(),
            triggers: Vec::new(),
            replica_identity: ReplicaIdentity::default(),
            materialized: None,
        }
    }

    /// The columns that statements see, with their positions.
    pub fn live_columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().enumerate().filter(|(_, column)| !column.is_dropped)
    }

    pub fn column_named(&self, name: &str) -> Option<(usize, &Column)> {
        self.live_columns().find(|(_, column)| column.name == name)
    }

    pub fn find_column(&self, name: &str) -> Result<usize> {
        Column::find(&self.columns, name, &self.name)
    }

    /// The name of the NOT NULL constraint that a column has, or would have.
    pub fn not_null_name(&self, position: usize) -> Cow<'_, str> {
        let column = &self.columns[position];
        let chosen = || choose_name(&self.name, &[&column.name], "not_null", |_| false).into();
        column.not_null_name.as_ref().map_or_else(chosen, Cow::from)
    }

    pub fn is_temporary(&self) -> bool {
        self.file.is_some_and(|file| file.persistence == Persistence::Temporary)
    }
}

//! Tables and their columns.

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::{Collation, Type};

use crate::{ForeignKey, Options, References, Trigger, Validity};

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
pub struct Column {
    /// What clients know its default and its NOT NULL constraint by. The catalog assigns it.
    pub oid: Oid,
    pub name: String,
    pub ty: Type,
    pub collation: Collation,
    pub not_null: bool,
    /// The name of the NOT NULL constraint, if one was given.
    pub not_null_name: Option<String>,
    pub not_null_validity: Validity,
    /// SQL text. For an identity column it draws from the column's sequence, and for a generated column it reads
    /// the other columns.
    pub default: Option<String>,
    pub identity: Option<Generation>,
    pub generated: Option<Generated>,
    pub tuning: ColumnTuning,
    /// A dropped column keeps its place, and holds NULL in new rows.
    pub is_dropped: bool,
    /// The value's bytes for rows stored before the column was added, unless that value is NULL.
    pub missing: Option<Vec<u8>>,
}

/// Both kinds of generated column are computed as rows are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Generated {
    Stored,
    Virtual,
}

/// What ALTER COLUMN has set for the sake of speed. It is kept for the catalogs and dumps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColumnTuning {
    pub statistics_target: Option<i16>,
    /// As `pg_attribute.attstorage` has it. Absent for the type's own.
    pub storage: Option<char>,
    /// As `pg_attribute.attcompression` has it.
    pub compression: Option<char>,
    pub options: Options,
}

/// When an identity column takes its value from its sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Generation {
    Always,
    ByDefault,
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

    pub fn is_temporary(&self) -> bool {
        self.file.is_some_and(|file| file.persistence == Persistence::Temporary)
    }
}

impl Column {
    /// A column that takes NULLs and has no default.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self {
            oid: Oid(0),
            name: name.into(),
            ty,
            collation: Collation::Default,
            not_null: false,
            not_null_name: None,
            not_null_validity: Validity::Valid,
            default: None,
            identity: None,
            generated: None,
            tuning: ColumnTuning::default(),
            is_dropped: false,
            missing: None,
        }
    }
}

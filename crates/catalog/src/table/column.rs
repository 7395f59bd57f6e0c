//! The columns of tables, views and composite types.

use serde::{Deserialize, Serialize};
use stampede_base::sqlstate::{DUPLICATE_COLUMN, TOO_MANY_COLUMNS, UNDEFINED_COLUMN};
use stampede_base::{Error, Oid, Result};
use stampede_types::{Collation, Type};

use crate::{Options, Table, Validity};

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

impl Column {
    /// Whether the rows that were there before its NOT NULL are known to obey that too.
    pub fn is_never_null(&self) -> bool {
        self.not_null && self.not_null_validity == Validity::Valid
    }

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

    /// What keeps the place of the column that was at `position`.
    pub fn dropped(position: usize, ty: Type) -> Self {
        Self { is_dropped: true, ..Self::new(format!("........pg.dropped.{}........", position + 1), ty) }
    }

    /// The position of the one called `name`, among the columns of `relation`.
    pub fn find(columns: &[Self], name: &str, relation: &str) -> Result<usize> {
        let position = columns.iter().position(|column| !column.is_dropped && column.name == name);
        let message = || format!("column \"{name}\" of relation \"{relation}\" does not exist");
        position.ok_or_else(|| Error::new(UNDEFINED_COLUMN, message()))
    }

    /// Fails if no column can follow `columns`.
    pub fn check_room(columns: &[Self]) -> Result<()> {
        if columns.len() < Table::MAX_COLUMNS {
            return Ok(());
        }
        Err(Error::new(TOO_MANY_COLUMNS, format!("tables can have at most {} columns", Table::MAX_COLUMNS)))
    }

    pub fn listed_twice(name: &str) -> Error {
        Error::new(DUPLICATE_COLUMN, format!("column \"{name}\" specified more than once"))
    }

    /// Whether PostgreSQL gives every table a column of this name.
    pub fn is_system_name(name: &str) -> bool {
        matches!(name, "ctid" | "xmin" | "xmax" | "cmin" | "cmax" | "tableoid")
    }
}

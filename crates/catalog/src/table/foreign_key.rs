//! Foreign keys, and when a constraint is checked.

use serde::{Deserialize, Serialize};
use stampede_base::Oid;

/// Kept in the referencing table, which therefore is among the referenced table's dependents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForeignKey {
    pub oid: Oid,
    pub name: String,
    /// Positions in the referencing table.
    pub columns: Vec<usize>,
    pub referenced_table: Oid,
    /// Positions in the referenced table, one for each of `columns`.
    pub referenced_columns: Vec<usize>,
    /// The unique index on the referenced columns.
    pub referenced_index: Oid,
    pub match_full: bool,
    pub on_update: ReferentialAction,
    pub on_delete: ReferentialAction,
    /// The columns that ON DELETE sets to NULL or their defaults. Empty for all of `columns`.
    pub set_on_delete: Vec<usize>,
    pub deferral: Deferral,
    pub validity: Validity,
    /// When its checks run, which ALTER TABLE changes on the referencing table.
    pub checks_fire: crate::Firing,
    /// When its actions run, which ALTER TABLE changes on the referenced table.
    pub actions_fire: crate::Firing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReferentialAction {
    NoAction,
    Restrict,
    Cascade,
    SetNull,
    SetDefault,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Deferral {
    #[default]
    NotDeferrable,
    InitiallyImmediate,
    InitiallyDeferred,
}

/// Which rows are known to satisfy a constraint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Validity {
    #[default]
    Valid,
    /// Those written since it was added.
    NotValid,
    NotEnforced,
}

impl Deferral {
    pub fn new(is_deferrable: bool, is_initially_deferred: bool) -> Self {
        match (is_deferrable, is_initially_deferred) {
            (_, true) => Self::InitiallyDeferred,
            (true, false) => Self::InitiallyImmediate,
            (false, false) => Self::NotDeferrable,
        }
    }

    pub fn is_deferrable(self) -> bool {
        self != Self::NotDeferrable
    }
}

//! The nodes that write or lock rows. Each gives one row for each row that it changed or locked.
//!
//! Under READ COMMITTED a row may have changed since the input read it. The node then takes the newest version,
//! keeps the input row's other columns, and goes on only if its `recheck` conditions still hold.

use std::sync::Arc;

use crate::{BoundCheck, BoundTable, ColumnId, ColumnSet, Command, Expr};

/// Offers the columns of `target`, which name the row as it was stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub target: Arc<BoundTable>,
    /// For each of the table's columns, the input's column, already of its type.
    pub values: Vec<ColumnId>,
    pub on_conflict: Option<OnConflict>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OnConflict {
    /// Positions in [`BoundTable::indexes`].
    pub arbiters: Vec<usize>,
    pub action: ConflictAction,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConflictAction {
    Nothing,
    /// The expressions read the row in the way as `existing`, and the proposed row as [`Insert::values`]. The
    /// node offers `existing` too, as NULLs where there was no conflict.
    Update {
        existing: Arc<BoundTable>,
        assignments: Vec<Assignment>,
        condition: Option<Expr>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// A column's position in the table.
    pub position: usize,
    pub value: Expr,
}

/// Offers its input's columns, where `source` is the old row, and those of `target`, which is the new row.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    /// The mention that the input scans.
    pub source: Arc<BoundTable>,
    pub target: Arc<BoundTable>,
    /// In the order of their positions.
    pub assignments: Vec<Assignment>,
    pub recheck: Vec<Expr>,
}

/// Offers its input's columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Delete {
    /// The mention that the input scans.
    pub source: Arc<BoundTable>,
    pub recheck: Vec<Expr>,
}

/// Does the first clause whose conditions hold, for each row of its input. It offers the input's columns, and
/// those of `target`, which is the new row and NULL after a delete.
///
/// If the table has no file it is a view, whose INSTEAD OF triggers do the writing.
#[derive(Clone, Debug, PartialEq)]
pub struct Merge {
    /// The statement, which need not be MERGE for a view.
    pub command: Command,
    /// The mention that the input scans. Its row id is NULL where no row matched.
    pub source: Arc<BoundTable>,
    pub target: Arc<BoundTable>,
    pub clauses: Vec<MergeClause>,
    /// The conditions of the join.
    pub recheck: Vec<Expr>,
    /// Whether a clause is for the table's rows that match nothing.
    pub takes_unmatched_targets: bool,
    /// The value of `merge_action()`.
    pub action_name: ColumnId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MergeClause {
    pub conditions: Vec<Expr>,
    pub action: MergeAction,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MergeAction {
    Nothing,
    /// A value for each of the table's columns.
    Insert(Vec<Expr>),
    Update(Vec<Assignment>),
    Delete,
}

/// Fails unless each row that its input wrote to `table` passes the conditions of the views that `checks` name.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckOption {
    pub table: Arc<BoundTable>,
    pub checks: Vec<BoundCheck>,
}

/// Offers its input's columns, with the newest values of the locked rows.
#[derive(Clone, Debug, PartialEq)]
pub struct LockRows {
    pub locks: Vec<RowLock>,
    /// Applied in order to a row that has changed, before it is rechecked.
    pub replay: Vec<Replay>,
    pub recheck: Vec<Expr>,
}

/// Brings other columns into line with the newest values of the locked rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Replay {
    Compute(ColumnId, Expr),
    /// Makes the nullable side of an outer join NULL.
    Pad {
        unless: Vec<Expr>,
        columns: ColumnSet,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct RowLock {
    pub source: Arc<BoundTable>,
    pub mode: RowLockMode,
    pub wait: WaitPolicy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowLockMode {
    KeyShare,
    Share,
    NoKeyUpdate,
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WaitPolicy {
    Wait,
    SkipLocked,
    NoWait,
}

//! MERGE.

use super::{Assignment, ColumnTarget, Expr, FromItem, Overriding, Returning, TableRef, With};

#[derive(Clone, Debug)]
pub struct Merge {
    pub with: Option<With>,
    pub table: TableRef,
    pub source: FromItem,
    pub condition: Expr,
    pub clauses: Vec<MergeClause>,
    pub returning: Returning,
}

#[derive(Clone, Debug)]
pub struct MergeClause {
    pub case: MergeCase,
    pub condition: Option<Expr>,
    pub action: MergeAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeCase {
    Matched,
    NotMatchedBySource,
    NotMatchedByTarget,
}

#[derive(Clone, Debug)]
pub enum MergeAction {
    Nothing,
    /// DEFAULT VALUES has no columns and no values.
    Insert {
        columns: Vec<ColumnTarget>,
        overriding: Option<Overriding>,
        values: Vec<Expr>,
    },
    Update(Vec<Assignment>),
    Delete,
}

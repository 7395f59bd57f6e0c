//! Statements that change rows or move them in bulk.

use super::{
    Accessor, Expr, FromItem, Ident, IndexKey, NamedOption, QualifiedName, Query, Statement, TableRef,
    Target, With,
};

#[derive(Clone, Debug)]
pub struct Insert {
    pub with: Option<With>,
    pub table: TableRef,
    pub columns: Vec<ColumnTarget>,
    pub overriding: Option<Overriding>,
    /// Absent for DEFAULT VALUES.
    pub source: Option<Query>,
    pub on_conflict: Option<OnConflict>,
    pub returning: Returning,
}

/// A column that is assigned to, or a part of one: `a`, `a[1]`, `a.field`.
#[derive(Clone, Debug)]
pub struct ColumnTarget {
    pub name: Ident,
    pub path: Vec<Accessor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overriding {
    SystemValue,
    UserValue,
}

#[derive(Clone, Debug)]
pub struct OnConflict {
    pub target: Option<ConflictTarget>,
    pub action: ConflictAction,
    pub offset: u32,
}

#[derive(Clone, Debug)]
pub enum ConflictTarget {
    Index { keys: Vec<IndexKey>, predicate: Option<Expr> },
    Constraint(Ident),
}

#[derive(Clone, Debug)]
pub enum ConflictAction {
    Nothing,
    Update { assignments: Vec<Assignment>, filter: Option<Expr> },
}

#[derive(Clone, Debug)]
pub enum Assignment {
    /// `SET (a, b) = (1, 2)` arrives as two of these.
    Column { target: ColumnTarget, value: Expr },
    /// `SET (a, b) = (SELECT ...)`.
    Subquery { targets: Vec<ColumnTarget>, query: Box<Query> },
}

/// With no targets, the statement has no RETURNING.
#[derive(Clone, Debug, Default)]
pub struct Returning {
    pub targets: Vec<Target>,
    /// `WITH (OLD AS name)`.
    pub old_alias: Option<Ident>,
    pub new_alias: Option<Ident>,
}

#[derive(Clone, Debug)]
pub struct Update {
    pub with: Option<With>,
    pub table: TableRef,
    pub assignments: Vec<Assignment>,
    pub from: Vec<FromItem>,
    pub filter: Option<Expr>,
    pub returning: Returning,
}

#[derive(Clone, Debug)]
pub struct Delete {
    pub with: Option<With>,
    pub table: TableRef,
    pub using: Vec<FromItem>,
    pub filter: Option<Expr>,
    pub returning: Returning,
}

#[derive(Clone, Debug)]
pub struct CopyStatement {
    pub subject: CopySubject,
    /// FROM, which is never used with a query.
    pub is_from: bool,
    pub endpoint: CopyEndpoint,
    pub options: Vec<NamedOption>,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum CopySubject {
    Table {
        name: QualifiedName,
        columns: Vec<Ident>,
    },
    /// A query, INSERT, UPDATE, DELETE or MERGE.
    Query(Statement),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CopyEndpoint {
    /// STDIN or STDOUT.
    Client,
    File(String),
    Program(String),
}

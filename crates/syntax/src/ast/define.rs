//! Statements that create, change and drop objects other than tables.

use super::{Expr, Ident, NamedOption, Persistence, QualifiedName, Query, Role, TypeName};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Table,
    Index,
    View,
    MaterializedView,
    Sequence,
    Schema,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DropBehavior {
    Restrict,
    Cascade,
}

#[derive(Clone, Debug)]
pub struct DropObjects {
    pub kind: ObjectKind,
    pub names: Vec<QualifiedName>,
    pub if_exists: bool,
    pub concurrently: bool,
    pub behavior: DropBehavior,
}

#[derive(Clone, Debug)]
pub struct CreateIndex {
    pub name: Option<Ident>,
    pub table: QualifiedName,
    pub unique: bool,
    pub concurrently: bool,
    pub if_not_exists: bool,
    pub access_method: Option<Ident>,
    pub keys: Vec<IndexKey>,
    pub include: Vec<IndexKey>,
    pub nulls_not_distinct: bool,
    pub options: Vec<NamedOption>,
    pub tablespace: Option<Ident>,
    pub predicate: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct IndexKey {
    /// A plain column is a `Column` with one name.
    pub expr: Expr,
    pub collation: Option<QualifiedName>,
    pub operator_class: Option<QualifiedName>,
    pub operator_class_options: Vec<NamedOption>,
    /// Absent when neither ASC nor DESC was written.
    pub descending: Option<bool>,
    pub nulls_first: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Reindex {
    pub target: ReindexTarget,
    /// CONCURRENTLY is among these.
    pub options: Vec<NamedOption>,
}

#[derive(Clone, Debug)]
pub enum ReindexTarget {
    Index(QualifiedName),
    Table(QualifiedName),
    Schema(Ident),
    Database(Option<Ident>),
    System(Option<Ident>),
}

#[derive(Clone, Debug)]
pub struct CreateSequence {
    pub name: QualifiedName,
    pub persistence: Persistence,
    pub if_not_exists: bool,
    pub options: Vec<SequenceOption>,
}

#[derive(Clone, Debug)]
pub struct AlterSequence {
    pub name: QualifiedName,
    pub if_exists: bool,
    pub options: Vec<SequenceOption>,
}

/// The parser has refused a list that repeats one.
#[derive(Clone, Debug)]
pub enum SequenceOption {
    As(TypeName),
    Increment(i64),
    /// Absent for NO MINVALUE.
    MinValue(Option<i64>),
    MaxValue(Option<i64>),
    Start(i64),
    Restart(Option<i64>),
    Cache(i64),
    Cycle(bool),
    /// The table and the column. Absent for NONE.
    OwnedBy(Option<(QualifiedName, String)>),
    /// SEQUENCE NAME, for an identity column.
    Name(QualifiedName),
    /// LOGGED or UNLOGGED, for an identity column.
    Logged(bool),
}

#[derive(Clone, Debug)]
pub struct CreateView {
    pub name: QualifiedName,
    pub or_replace: bool,
    pub persistence: Persistence,
    pub columns: Vec<Ident>,
    /// WITH CHECK OPTION is the option `check_option`.
    pub options: Vec<NamedOption>,
    /// A recursive view arrives as a query WITH RECURSIVE.
    pub query: Query,
    /// Text that parses to `query`.
    pub sql: String,
}

#[derive(Clone, Debug)]
pub struct CreateSchema {
    /// Absent when the schema is named after its owner.
    pub name: Option<Ident>,
    pub owner: Option<Role>,
    pub if_not_exists: bool,
}

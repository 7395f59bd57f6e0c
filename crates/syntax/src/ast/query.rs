//! SELECT, VALUES and set operations. `TABLE t` is `SELECT * FROM t`.

use super::{Expr, Ident, QualifiedName, Statement, TypeName, Window};

/// Clauses outside parentheses are merged into the query inside them, as in PostgreSQL.
#[derive(Clone, Debug)]
pub struct Query {
    pub with: Option<With>,
    pub body: QueryBody,
    pub order_by: Vec<OrderItem>,
    /// LIMIT or FETCH FIRST. `LIMIT ALL` is a NULL literal.
    pub limit: Option<Expr>,
    pub with_ties: bool,
    /// OFFSET.
    pub skip: Option<Expr>,
    pub locking: Vec<Locking>,
    /// For a subquery that is not very long, its tokens in a form that is the same wherever it is written again.
    pub spelling: Option<String>,
}

#[derive(Clone, Debug)]
pub enum QueryBody {
    Select(Box<Select>),
    Values(Vec<Vec<Expr>>),
    SetOperation { operator: SetOperator, all: bool, left: Box<Query>, right: Box<Query> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

#[derive(Clone, Debug)]
pub struct With {
    pub recursive: bool,
    pub tables: Vec<CommonTable>,
    pub offset: u32,
}

#[derive(Clone, Debug)]
pub struct CommonTable {
    pub name: Ident,
    pub columns: Vec<Ident>,
    pub materialized: Option<bool>,
    /// A query, INSERT, UPDATE, DELETE or MERGE.
    pub statement: Statement,
    pub search: Option<Box<Search>>,
    pub cycle: Option<Box<Cycle>>,
    /// The unqualified names in its FROM clauses that no WITH inside it defines. They may be those of other
    /// WITH queries.
    pub reads: Vec<String>,
}

/// `SEARCH {DEPTH | BREADTH} FIRST BY columns SET sequence`.
#[derive(Clone, Debug)]
pub struct Search {
    pub is_breadth_first: bool,
    pub columns: Vec<Ident>,
    pub sequence: Ident,
}

/// `CYCLE columns SET mark [TO value DEFAULT value] USING path`.
#[derive(Clone, Debug)]
pub struct Cycle {
    pub columns: Vec<Ident>,
    pub mark: Ident,
    /// The mark of a row that closes a cycle, and of any other. Without them it is true or false.
    pub values: Option<[Expr; 2]>,
    pub path: Ident,
}

/// `SELECT ... INTO` arrives as CREATE TABLE AS.
#[derive(Clone, Debug, Default)]
pub struct Select {
    pub distinct: Option<Distinct>,
    pub targets: Vec<Target>,
    pub from: Vec<FromItem>,
    pub filter: Option<Expr>,
    pub group_by: Vec<GroupItem>,
    /// `GROUP BY DISTINCT`.
    pub group_distinct: bool,
    pub having: Option<Expr>,
    pub windows: Vec<(Ident, Window)>,
}

#[derive(Clone, Debug)]
pub enum Distinct {
    Rows,
    On(Vec<Expr>),
}

/// An item of a select list or of RETURNING.
#[derive(Clone, Debug)]
pub struct Target {
    pub expr: Expr,
    pub alias: Option<String>,
}

/// `GROUP BY (a, b)` is flattened to `GROUP BY a, b`, so a `Set` at the top is always `()`.
#[derive(Clone, Debug)]
pub enum GroupItem {
    Expr(Expr),
    /// `()` or `(a, b)`.
    Set(Vec<Expr>),
    /// Each element is one expression, or several that were in parentheses.
    Rollup(Vec<Vec<Expr>>),
    Cube(Vec<Vec<Expr>>),
    GroupingSets(Vec<GroupItem>),
}

#[derive(Clone, Debug)]
pub struct OrderItem {
    pub expr: Expr,
    pub descending: bool,
    /// `USING operator`.
    pub using: Option<Box<QualifiedName>>,
    pub nulls_first: Option<bool>,
}

/// `FOR UPDATE` and its kin.
#[derive(Clone, Debug)]
pub struct Locking {
    pub strength: LockStrength,
    /// Empty for all tables.
    pub tables: Vec<QualifiedName>,
    pub wait: LockWait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockStrength {
    KeyShare,
    Share,
    NoKeyUpdate,
    Update,
}

impl LockStrength {
    pub fn clause(self) -> &'static str {
        match self {
            Self::KeyShare => "FOR KEY SHARE",
            Self::Share => "FOR SHARE",
            Self::NoKeyUpdate => "FOR NO KEY UPDATE",
            Self::Update => "FOR UPDATE",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockWait {
    Block,
    SkipLocked,
    NoWait,
}

#[derive(Clone, Debug)]
pub enum FromItem {
    Table(TableRef),
    Subquery {
        query: Box<Query>,
        lateral: bool,
        alias: Option<Alias>,
    },
    /// One function, or those of `ROWS FROM (...)`.
    Functions {
        functions: Vec<FromFunction>,
        lateral: bool,
        with_ordinality: bool,
        alias: Option<Alias>,
    },
    Join(Box<Join>),
    Sample(Box<Sample>),
}

/// `table TABLESAMPLE method (args) [REPEATABLE (seed)]`.
#[derive(Clone, Debug)]
pub struct Sample {
    pub table: TableRef,
    pub method: QualifiedName,
    pub args: Vec<Expr>,
    pub seed: Option<Expr>,
}

/// ONLY and `*` are dropped, since no table inherits from another.
#[derive(Clone, Debug)]
pub struct TableRef {
    pub name: QualifiedName,
    pub alias: Option<Alias>,
}

impl TableRef {
    /// The name that its columns are qualified with: its alias, or else its own.
    pub fn visible_name(&self) -> &str {
        self.alias.as_ref().map_or(&self.name.name, |alias| &alias.name.name)
    }
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub name: Ident,
    pub columns: Vec<Ident>,
}

#[derive(Clone, Debug)]
pub struct FromFunction {
    /// A `Call`, or a form that looks like one, such as COALESCE or CAST.
    pub call: Expr,
    /// `AS (a int, b text)`, for a function that returns `record`.
    pub columns: Vec<(Ident, TypeName)>,
}

#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub left: FromItem,
    pub right: FromItem,
    pub condition: JoinCondition,
    pub alias: Option<Alias>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Clone, Debug)]
pub enum JoinCondition {
    Cross,
    Natural,
    On(Expr),
    Using { columns: Vec<Ident>, alias: Option<Ident> },
}

impl Query {
    /// Whether it is nothing but its body.
    pub fn is_bare(&self) -> bool {
        self.with.is_none()
            && self.order_by.is_empty()
            && self.limit.is_none()
            && self.skip.is_none()
            && self.locking.is_empty()
    }
}

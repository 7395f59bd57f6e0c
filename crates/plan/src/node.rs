//! The plan tree.

use std::sync::Arc;

use stampede_functions::{cast, common_type};
use stampede_types::SortOrder;

use crate::{
    Aggregate, BoundTable, CheckOption, ColumnId, Delete, Distribution, Expr, ExprOp, Insert, LockRows,
    Merge, Routine, Scan, Update, Window,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub op: Operator,
    pub inputs: Vec<Node>,
    pub estimate: Estimate,
}

/// The planner's guess, in PostgreSQL's cost units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    pub rows: f64,
    pub width_bytes: u32,
    pub startup_cost: f64,
    pub total_cost: f64,
}

/// What a node does. It has one input unless its comment says otherwise.
#[derive(Clone, Debug, PartialEq)]
pub enum Operator {
    /// No input.
    Scan(Scan),
    /// No input. One row of no columns is the source of a SELECT without FROM.
    Values {
        columns: Vec<ColumnId>,
        rows: Vec<Vec<Expr>>,
    },
    /// Keeps the rows that pass each condition, in turn.
    Filter(Vec<Expr>),
    /// Adds columns, each computed from the input's.
    Compute(Vec<(ColumnId, Expr)>),
    Expand(Expand),
    /// Two inputs: the left one streams past the right one.
    Join(Join),
    Aggregate(Aggregate),
    Window(Window),
    /// `bound` is the LIMIT and the OFFSET above, where no more rows than their sum can be asked for.
    Sort {
        keys: Vec<SortKey>,
        bound: Vec<Expr>,
    },
    /// Keeps the first of each run of rows that are equal in these columns.
    Unique(Vec<SortKey>),
    /// The counts are `bigint`, and NULL means none. Rows equal to the last in `ties` are kept too.
    Limit {
        count: Option<Expr>,
        offset: Option<Expr>,
        ties: Vec<SortKey>,
    },
    /// Any number of inputs, one after another. `sources` has each input's counterparts of `columns`.
    Append {
        columns: Vec<ColumnId>,
        sources: Vec<Vec<ColumnId>>,
    },
    /// Two inputs: a query that runs at most once, and the body, which reads it with `CteScan`.
    With(Cte),
    /// Two inputs: a seed, and a step that reads the last round's rows with `CteScan`. Otherwise as `Append`.
    Recursive {
        id: CteId,
        columns: Vec<ColumnId>,
        sources: Vec<Vec<ColumnId>>,
        is_distinct: bool,
    },
    /// No input. `columns` stand for the query's columns, by position.
    CteScan {
        id: CteId,
        name: String,
        columns: Vec<ColumnId>,
    },
    /// Lets the nodes below use workers. Rows arrive in the order that a serial run would give.
    Gather {
        workers: usize,
    },
    /// Gives the same rows, with equal keys on one thread.
    Redistribute(Distribution),
    LockRows(LockRows),
    Insert(Insert),
    Update(Update),
    Delete(Delete),
    Merge(Box<Merge>),
    CheckOption(CheckOption),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortKey {
    pub column: ColumnId,
    pub order: SortOrder,
}

/// Repeats each input row for the values of set-returning functions, which run in step and are padded with
/// NULLs. A function in FROM expands a single row.
#[derive(Clone, Debug, PartialEq)]
pub struct Expand {
    pub calls: Vec<SetCall>,
    pub ordinality: Option<ColumnId>,
    /// The name in FROM. A call in the select list has none.
    pub alias: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SetCall {
    pub output: ColumnId,
    pub routine: Routine,
    pub args: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub method: JoinMethod,
    /// What a pair of rows must pass to match, besides the method's keys.
    pub conditions: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have a match.
    Semi,
    /// The left rows that have none.
    Anti,
    /// The right rows that have a match.
    RightSemi,
    /// The right rows that have none.
    RightAnti,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinMethod {
    /// If the right input has left columns among its outer columns, it runs once for each left row.
    NestedLoop,
    /// A nested loop that keeps nothing: the right input runs for each left row, whatever it reads.
    Rescan,
    /// Keeps the order of the left rows only while the right ones fit in memory.
    Hash(Vec<JoinKey>),
    /// Both inputs are in the default order of their keys.
    Merge(Vec<JoinKey>),
    /// For an OR of equalities, with a hash table for each key. Rows that agree in any one are candidates, so the
    /// OR is still among the conditions.
    AnyHash(Vec<JoinKey>),
}

/// Two expressions of one type that are equal in matching rows.
#[derive(Clone, Debug, PartialEq)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    /// IS NOT DISTINCT FROM, in place of `=`.
    pub nulls_match: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CteId(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub id: CteId,
    pub name: String,
    pub columns: Vec<ColumnId>,
    /// A query that writes runs to its end whether it is read or not.
    pub writes: bool,
    /// MATERIALIZED or NOT MATERIALIZED, if either was written.
    pub is_materialized: Option<bool>,
}

impl Node {
    pub fn new(op: Operator, inputs: impl Into<Vec<Self>>) -> Self {
        Self { op, inputs: inputs.into(), estimate: Estimate::default() }
    }

    /// Reads all of a table, in sequence.
    pub fn scan(table: Arc<BoundTable>) -> Self {
        Self::new(Operator::Scan(Scan { table, filter: Vec::new(), access: None }), [])
    }

    /// Offers `columns`, and has no rows.
    pub fn empty(columns: impl IntoIterator<Item = ColumnId>) -> Self {
        Self::new(Operator::Values { columns: columns.into_iter().collect(), rows: Vec::new() }, [])
    }

    pub fn single_row() -> Self {
        Self::new(Operator::Values { columns: Vec::new(), rows: vec![Vec::new()] }, [])
    }

    /// This node under a new one.
    pub fn then(self, op: Operator) -> Self {
        Self::new(op, [self])
    }

    pub fn filter(self, conditions: Vec<Expr>) -> Self {
        if conditions.is_empty() { self } else { self.then(Operator::Filter(conditions)) }
    }

    pub fn compute(self, columns: Vec<(ColumnId, Expr)>) -> Self {
        if columns.is_empty() { self } else { self.then(Operator::Compute(columns)) }
    }
}

impl JoinKey {
    /// The two sides of an `=`, brought to one type so that equal values hash alike.
    pub fn equating(left: &Expr, right: &Expr) -> Option<Self> {
        let ty = common_type("JOIN", &[left.ty, right.ty]).ok()?;
        let convert = |value: &Expr| {
            if value.ty == ty {
                return Some(value.clone());
            }
            let cast = cast::find(value.ty, ty, cast::Context::Assignment)?;
            Some(Expr::new(ExprOp::Cast { cast, is_explicit: false }, [value.clone()], ty))
        };
        Some(Self { left: convert(left)?, right: convert(right)?, nulls_match: false })
    }
}

impl JoinKind {
    pub fn offers_left(self) -> bool {
        !matches!(self, Self::RightSemi | Self::RightAnti)
    }

    pub fn offers_right(self) -> bool {
        !matches!(self, Self::Semi | Self::Anti)
    }

    /// The kind that gives the same rows with the inputs swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Inner | Self::Full => self,
            Self::Left => Self::Right,
            Self::Right => Self::Left,
            Self::Semi => Self::RightSemi,
            Self::RightSemi => Self::Semi,
            Self::Anti => Self::RightAnti,
            Self::RightAnti => Self::Anti,
        }
    }
}

impl JoinMethod {
    pub fn is_loop(&self) -> bool {
        matches!(self, Self::NestedLoop | Self::Rescan)
    }
}

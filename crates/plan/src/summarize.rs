//! Grouping, aggregates and window functions.

use stampede_syntax::ast::{FrameExclusion, FrameUnit};
use stampede_types::SortOrder;

use crate::{ColumnId, Expr, Routine, SortKey};

/// Offers only its own columns. With no keys and no sets it gives exactly one row. With no calls it is DISTINCT.
#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    pub keys: Vec<(ColumnId, Expr)>,
    pub sets: Option<GroupingSets>,
    pub calls: Vec<AggregateCall>,
    /// The keys are columns by which the input is sorted, so groups are finished as they end, in that order.
    pub has_sorted_input: bool,
}

impl Aggregate {
    /// Without grouping sets.
    pub fn new(keys: Vec<(ColumnId, Expr)>, calls: Vec<AggregateCall>) -> Self {
        Self { keys, sets: None, calls, has_sorted_input: false }
    }

    /// The keys that are plain columns, in their default order.
    pub fn sort_keys(&self) -> Vec<SortKey> {
        let columns = self.keys.iter().filter_map(|(_, key)| key.as_column());
        columns.map(|column| SortKey { column, order: SortOrder::default() }).collect()
    }

    /// Whether a result depends on the order of the input. One thread then takes all rows from the workers.
    pub fn reads_in_order(&self) -> bool {
        let is_unsorted = |call: &&AggregateCall| call.order.is_empty() && !call.is_distinct;
        self.calls.iter().filter(is_unsorted).any(|call| call.routine.function.depends_on_order())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupingSets {
    /// Positions in [`Aggregate::keys`]. The keys outside a set are NULL in its rows.
    pub sets: Vec<Vec<usize>>,
    /// An `integer`: the position of each row's set, counted from one.
    pub set_number: ColumnId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AggregateCall {
    pub output: ColumnId,
    pub routine: Routine,
    pub args: Vec<Expr>,
    pub is_distinct: bool,
    pub order: Vec<(Expr, SortOrder)>,
    pub filter: Option<Expr>,
}

impl AggregateCall {
    /// Over all the rows, in any order.
    pub fn plain(output: ColumnId, routine: Routine, args: Vec<Expr>) -> Self {
        Self { output, routine, args, is_distinct: false, order: Vec::new(), filter: None }
    }
}

/// Adds a column for each call. Its input is sorted by `partition` and then by `order`.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub partition: Vec<SortKey>,
    pub order: Vec<SortKey>,
    pub frame: Frame,
    pub calls: Vec<WindowCall>,
}

/// A window function, or an aggregate over the frame.
#[derive(Clone, Debug, PartialEq)]
pub struct WindowCall {
    pub output: ColumnId,
    pub routine: Routine,
    pub args: Vec<Expr>,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
    pub exclusion: FrameExclusion,
}

/// An offset reads no column of the input. It is a `bigint`, unless it is a RANGE over a float (`double
/// precision`), a numeric (`numeric`), or a date, time or interval (`interval`).
#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    Unbounded,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
}

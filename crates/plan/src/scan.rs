//! Tables as a statement sees them, and the ways to read them.

use std::sync::Arc;

use stampede_catalog::{Index, Table};
use stampede_functions::Comparison;

use crate::{ColumnId, Expr, ExprOp, Quantifier, WriteRules};

/// One mention of a table, with its stored expressions bound to that mention's columns.
#[derive(Clone, Debug, PartialEq)]
pub struct BoundTable {
    pub table: Arc<Table>,
    pub schema_name: String,
    pub alias: String,
    /// One for each of the table's columns, dropped ones too.
    pub columns: Vec<ColumnId>,
    /// Of type `tid`.
    pub row_id: ColumnId,
    /// The column `xmin`, for a mention of rows that are stored already.
    pub writer: Option<ColumnId>,
    pub indexes: Vec<BoundIndex>,
    /// Bound only where rows are written.
    pub checks: Vec<BoundCheck>,
    /// Likewise.
    pub rules: WriteRules,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BoundIndex {
    pub index: Arc<Index>,
    pub keys: Vec<Expr>,
    pub predicate: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BoundCheck {
    pub name: String,
    pub condition: Expr,
}

impl BoundTable {
    /// The position in the table of one of this mention's columns.
    pub fn position_of(&self, column: ColumnId) -> Option<usize> {
        self.columns.iter().position(|&id| id == column)
    }

    /// Whether `column` is one of this mention's, and has a valid NOT NULL constraint.
    pub fn is_never_null(&self, column: ColumnId) -> bool {
        self.position_of(column).is_some_and(|position| self.table.columns[position].is_never_null())
    }

    pub fn column_expr(&self, position: usize) -> Expr {
        Expr::column(self.columns[position], self.table.columns[position].ty)
    }

    /// How a condition compares the row id with a value that is the same for all rows. For `= ANY`, that is an array.
    pub fn row_id_test<'e>(&self, condition: &'e Expr) -> Option<(Comparison, &'e Expr)> {
        let is_row_id = |side: &Expr| side.as_column() == Some(self.row_id);
        let (comparison, value) = match (&condition.op, condition.as_comparison()) {
            (ExprOp::Quantified(Quantifier::Any, routine), _) if is_row_id(&condition.args[0]) => {
                (routine.function.comparison.filter(|&it| it == Comparison::Eq)?, &condition.args[1])
            }
            (_, Some((left, comparison, right))) if is_row_id(left) => (comparison, right),
            (_, Some((left, comparison, right))) if is_row_id(right) => (comparison.commuted(), left),
            _ => return None,
        };
        let read = value.columns();
        let is_steady = !value.is_volatile() && self.all_columns().all(|column| !read.contains(&column));
        (is_steady && comparison != Comparison::Ne).then_some((comparison, value))
    }

    /// Whether `value` is the first key of an index.
    pub fn is_indexed_by(&self, value: &Expr) -> bool {
        self.indexes.iter().any(|index| index.keys[0].means_the_same(value))
    }

    /// Whether `column` is among [`Self::all_columns`].
    pub fn has(&self, column: ColumnId) -> bool {
        self.all_columns().any(|id| id == column)
    }

    /// The table's columns, its row id and any writer.
    pub fn all_columns(&self) -> impl Iterator<Item = ColumnId> {
        self.columns.iter().copied().chain([self.row_id]).chain(self.writer)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scan {
    pub table: Arc<BoundTable>,
    /// Conditions besides those of the index, in the order in which they are applied.
    pub filter: Vec<Expr>,
    /// Without one, the scan is sequential.
    pub access: Option<IndexAccess>,
}

/// Yields each matching row once, in the index's order.
#[derive(Clone, Debug, PartialEq)]
pub struct IndexAccess {
    /// A position in [`BoundTable::indexes`].
    pub index: usize,
    /// In key order. Each key before the last one tested has a test that gives single values: `=`, `= ANY`
    /// or IS NULL. A key may have several tests. The first key may have none, and is then skipped through.
    pub conditions: Vec<KeyCondition>,
    pub is_backward: bool,
    /// The plan relies on the order of the rows.
    pub is_ordered: bool,
    /// The index holds every column that is read.
    pub is_index_only: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KeyCondition {
    /// A position among the index's keys.
    pub key: usize,
    pub test: KeyTest,
}

/// A value is evaluated once per scan. It need not have the key's type, if `bound_for` can restate it.
#[derive(Clone, Debug, PartialEq)]
pub enum KeyTest {
    Compare(Comparison, Expr),
    /// Equal to an element of an array.
    AnyOf(Expr),
    /// `>=` or `<=` a row of values, for this key and those after it. It moves the end of the range that a
    /// comparison of this key with the first value gives, and no further than every wanted row allows.
    RowBound(Comparison, Expr),
    IsNull,
    IsNotNull,
}

impl IndexAccess {
    /// Whether the later keys are searched once for each value that the first one has.
    pub fn skips(&self) -> bool {
        self.conditions.first().is_some_and(|condition| condition.key > 0)
    }
}

impl KeyTest {
    pub fn value(&self) -> Option<&Expr> {
        match self {
            Self::Compare(_, value) | Self::AnyOf(value) | Self::RowBound(_, value) => Some(value),
            Self::IsNull | Self::IsNotNull => None,
        }
    }
}

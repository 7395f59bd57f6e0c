//! Ranges of integers outside which a scan needs no row, so that it can skip pages by their bounds.
//!
//! A range may be wider than its condition: rows are still filtered. It never takes in NULL.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::Result;
use stampede_eval::{Environment, NoSubqueries, Scalar};
use stampede_functions::{Bound, Comparison, bound_for};
use stampede_plan::{BoundTable, ColumnId, Expr, ExprOp, Quantifier};
use stampede_storage::ColumnBounds;
use stampede_types::{Array, Type};
use stampede_vector::Datum;

use super::own_columns;
use crate::context::Context;
use crate::handles::orders_as_integer;

const EVERYTHING: (i64, i64) = (i64::MIN, i64::MAX);
const NOTHING: (i64, i64) = (i64::MAX, i64::MIN);

/// A condition that compares a column with something that is the same for every row.
pub(super) struct PageTest {
    position: usize,
    column_type: Type,
    comparison: Comparison,
    value: Scalar,
    /// An array for `= ANY`.
    value_type: Type,
}

impl PageTest {
    pub fn of(table: &BoundTable, condition: &Expr) -> Option<Self> {
        let sides = match (&condition.op, condition.args.as_slice()) {
            (ExprOp::Quantified(Quantifier::Any, routine), [left, right]) => {
                vec![(left, routine.function.comparison?, right)]
            }
            _ => {
                let (left, comparison, right) = condition.as_comparison()?;
                vec![(left, comparison, right), (right, comparison.commuted(), left)]
            }
        };
        sides.into_iter().find_map(|(column, comparison, value)| {
            let position = table.position_of(column.without_relabels().as_column()?)?;
            let column_type = table.table.columns[position].ty;
            let is_steady = own_columns(table, [value]).is_empty() && !value.is_volatile();
            if !is_steady || !orders_as_integer(column_type) || comparison == Comparison::Ne {
                return None;
            }
            let (value_type, value) = (value.ty, Scalar::compile(value, &mut NoSubqueries).ok()?);
            Some(Self { position, column_type, comparison, value, value_type })
        })
    }

    /// `None` if the value cannot be computed. The filter raises that error, if any row gets as far.
    pub fn evaluate(&self, context: &Context) -> Option<ColumnBounds> {
        let value = self.value.evaluate(context).ok()?;
        let (min, max) = match value.get(0) {
            Some(array) if self.value_type.is_array => {
                let array = Array::read(array);
                array.iter().try_fold(NOTHING, |(min, max), element| {
                    let (low, high) = self.range_for(array.element_type(), element, context).ok()?;
                    Some((min.min(low), max.max(high)))
                })?
            }
            value => self.range_for(self.value_type, value, context).ok()?,
        };
        Some(ColumnBounds { column: self.position, min, max })
    }

    fn range_for(&self, ty: Type, value: Option<&[u8]>, context: &Context) -> Result<(i64, i64)> {
        Ok(match bound_for(self.column_type, self.comparison, ty, &Datum::from(value), context.host())? {
            Bound::Compare(comparison, value) => match (comparison, value.bytes().map(widen)) {
                (Comparison::Eq, Some(value)) => (value, value),
                (Comparison::Lt | Comparison::Le, Some(value)) => (i64::MIN, value),
                (Comparison::Gt | Comparison::Ge, Some(value)) => (value, i64::MAX),
                _ => EVERYTHING,
            },
            Bound::AllButNulls => EVERYTHING,
            Bound::Nothing => NOTHING,
        })
    }
}

/// A little-endian signed integer of up to eight bytes.
fn widen(value: &[u8]) -> i64 {
    let mut bytes = [0; 8];
    bytes[8 - value.len()..].copy_from_slice(value);
    i64::from_le_bytes(bytes) >> (64 - 8 * value.len())
}

/// What an operator has learnt about the rows that it needs from a scan below it: those whose `column`, which
/// orders as an integer, is in a range that only ever shrinks. Until the range has an end, it needs NULLs too.
pub(crate) struct Narrowing {
    pub column: ColumnId,
    min: AtomicI64,
    max: AtomicI64,
}

impl Narrowing {
    pub fn new(column: ColumnId) -> Self {
        Self { column, min: AtomicI64::new(i64::MIN), max: AtomicI64::new(i64::MAX) }
    }

    pub fn at_least(&self, value: &[u8]) {
        self.min.fetch_max(widen(value), Relaxed);
    }

    pub fn at_most(&self, value: &[u8]) {
        self.max.fetch_min(widen(value), Relaxed);
    }

    /// For the column, which is at `position` in its table.
    pub(super) fn bounds(&self, position: usize) -> Option<ColumnBounds> {
        let (min, max) = (self.min.load(Relaxed), self.max.load(Relaxed));
        ((min, max) != EVERYTHING).then_some(ColumnBounds { column: position, min, max })
    }
}

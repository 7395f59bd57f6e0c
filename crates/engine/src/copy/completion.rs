//! Turns parsed rows into the table's: fills in defaults, and applies WHERE.

use std::sync::Arc;

use stampede_base::Result;
use stampede_binder::{Condition, TableScope};
use stampede_copy::Rows;
use stampede_eval::{NoSubqueries, Predicate, Projection, Standalone};
use stampede_functions::{Host, Parallel, Volatility};
use stampede_plan::{ColumnId, Expr};
use stampede_syntax::ast;
use stampede_vector::{Batch, Vector};

pub(super) struct Completion {
    /// The table's columns, from the input's.
    columns: Projection,
    /// The default of each of the input's columns, if the input can ask for them.
    marked_defaults: Vec<Projection>,
    filter: Predicate,
    /// Whether it calls a function such as `nextval`, whose calls must follow the input's order.
    pub is_stateful: bool,
    /// Whether it calls a user's volatile function, which must see the rows before its own.
    pub takes_rows_in_turn: bool,
}

impl Completion {
    /// The input has the table's columns at `positions`.
    pub fn compile(
        scope: &mut TableScope,
        positions: &[usize],
        marks_defaults: bool,
        filter: Option<&ast::Expr>,
    ) -> Result<Self> {
        let table = scope.table().clone();
        let filter =
            Vec::from_iter(filter.map(|filter| scope.condition(filter, Condition::CopyFilter)).transpose()?);
        let value_at = |position| {
            if positions.contains(&position) {
                Ok(scope.checked_column(position))
            } else {
                scope.default_of(position)
            }
        };
        let values = (0..table.columns.len()).map(value_at).collect::<Result<Vec<_>>>()?;
        let marked = positions.iter().filter(|_| marks_defaults).map(|&position| scope.default_of(position));
        let marked = marked.collect::<Result<Vec<_>>>()?;

        let input: Vec<ColumnId> = positions.iter().map(|&position| table.columns[position]).collect();
        let is_stateful = |expr: &Expr| expr.effects().parallel != Parallel::Safe;
        let compile_default = |default| Projection::compile([default], &[], &mut NoSubqueries);
        Ok(Self {
            columns: Projection::compile(&values, &input, &mut NoSubqueries)?,
            marked_defaults: marked.iter().map(compile_default).collect::<Result<_>>()?,
            filter: Predicate::compile(&filter, &table.columns, &mut NoSubqueries)?,
            is_stateful: values.iter().chain(&marked).chain(&filter).any(is_stateful),
            takes_rows_in_turn: (values.iter().chain(&marked).chain(&filter))
                .any(|expr| expr.contains(&calls_defined_volatile)),
        })
    }

    /// Returns the rows to store, and the line of each.
    pub fn complete(&self, rows: Rows, host: &dyn Host) -> Result<(Batch, Vec<u64>)> {
        let (Rows { mut batch, lines, defaults }, environment) = (rows, Standalone(host));
        for (column, marked) in defaults {
            let values =
                self.marked_defaults[column].evaluate(&Batch::without_columns(marked.len()), &environment)?;
            batch.columns[column] = Arc::new(overlay(&batch.columns[column], &marked, &values.columns[0]));
        }
        let batch = self.columns.evaluate(&batch, &environment)?;
        if self.filter.is_empty() {
            return Ok((batch, lines));
        }
        let kept = self.filter.select(&batch, &environment)?;
        Ok((batch.filter(&kept), kept.iter().map(|&row| lines[row as usize]).collect()))
    }
}

fn calls_defined_volatile(expr: &Expr) -> bool {
    expr.function().is_some_and(|it| it.volatility == Volatility::Volatile && it.defined_oid().is_some())
}

pub(super) fn one_by_one(rows: &Rows) -> impl Iterator<Item = Rows> {
    (0..rows.batch.rows).map(|row| {
        let defaults = rows.defaults.iter().filter(|(_, marked)| marked.binary_search(&(row as u32)).is_ok());
        Rows {
            batch: rows.batch.slice(row..row + 1),
            lines: vec![rows.lines[row]],
            defaults: defaults.map(|&(column, _)| (column, vec![0])).collect(),
        }
    })
}

/// `base`, with `values` in place of its `rows`, which are ascending.
fn overlay(base: &Vector, rows: &[u32], values: &Vector) -> Vector {
    let mut result = Vector::with_capacity(base.layout(), base.len());
    for (&row, value) in rows.iter().zip(values.iter()) {
        result.extend_from_range(base, result.len()..row as usize);
        result.push(value);
    }
    result.extend_from_range(base, result.len()..base.len());
    result
}

//! Expressions that give values.

use std::sync::Arc;

use stampede_base::Result;
use stampede_functions::{Host, Parallel};
use stampede_plan::{ColumnId, Expr};
use stampede_vector::{Batch, Datum, Vector};

use crate::compile::compile;
use crate::step::{Rows, Step, evaluate_each};
use crate::{Environment, NoSubqueries, Standalone, Subqueries};

/// Computes a column for each of some expressions.
pub struct Projection {
    steps: Vec<Step>,
    /// With several calls that change the session, such as `nextval`, the order of the calls shows.
    takes_rows_in_turn: bool,
}

impl Projection {
    /// Batches will have the columns `input`.
    pub fn compile<'a>(
        exprs: impl IntoIterator<Item = &'a Expr>,
        input: &[ColumnId],
        subqueries: &mut dyn Subqueries,
    ) -> Result<Self> {
        let mut stateful_calls = 0;
        let steps = exprs.into_iter().map(|expr| {
            expr.walk(&mut |expr| {
                stateful_calls +=
                    usize::from(expr.function().is_some_and(|it| it.parallel == Parallel::Unsafe));
            });
            compile(expr, input, subqueries)
        });
        Ok(Self { steps: steps.collect::<Result<_>>()?, takes_rows_in_turn: stateful_calls > 1 })
    }

    pub fn evaluate(&self, batch: &Batch, env: &dyn Environment) -> Result<Batch> {
        let rows = Rows::all(batch, env);
        if batch.rows == 0 {
            Ok(Batch::new(self.steps.iter().map(|step| Vector::new(step.ty.layout())), 0))
        } else if self.takes_rows_in_turn && batch.rows > 1 {
            (0..batch.rows as u32).try_fold(Batch::default(), |mut result, row| {
                result.append(&evaluate_each(&self.steps, Rows { selection: Some(&[row]), ..rows })?);
                Ok(result)
            })
        } else {
            evaluate_each(&self.steps, rows)
        }
    }
}

/// An expression with no input: a LIMIT, an index bound or an item of VALUES.
pub struct Scalar(Step);

impl Scalar {
    pub fn compile(expr: &Expr, subqueries: &mut dyn Subqueries) -> Result<Self> {
        compile(expr, &[], subqueries).map(Self)
    }

    /// A vector of one row.
    pub fn evaluate(&self, env: &dyn Environment) -> Result<Arc<Vector>> {
        self.0.evaluate(Rows::all(&Batch::without_columns(1), env))
    }
}

/// The value of an expression that reads no column, parameter or subquery.
pub fn constant(expr: &Expr, host: &dyn Host) -> Result<Datum> {
    Ok(Scalar::compile(expr, &mut NoSubqueries)?.evaluate(&Standalone(host))?.datum(0))
}

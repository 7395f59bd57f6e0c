//! Conditions that pick rows.

use stampede_base::{Error, Result};
use stampede_plan::{ColumnId, Expr};
use stampede_vector::Batch;

use crate::compile::compile;
use crate::conditional::{is, retain};
use crate::step::Rows;
use crate::step::Step;
use crate::{Environment, Subqueries};

/// The AND of some conditions. Each sees only the rows that passed those before it.
pub struct Predicate {
    conditions: Vec<Step>,
    is_volatile: bool,
}

impl Predicate {
    /// Batches will have the columns `input`.
    pub fn compile(conditions: &[Expr], input: &[ColumnId], subqueries: &mut dyn Subqueries) -> Result<Self> {
        let steps = conditions.iter().map(|condition| compile(condition, input, subqueries));
        Ok(Self {
            conditions: steps.collect::<Result<_>>()?,
            is_volatile: conditions.iter().any(Expr::is_volatile),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    /// The rows for which every condition is true, ascending.
    pub fn select(&self, batch: &Batch, env: &dyn Environment) -> Result<Vec<u32>> {
        self.select_among((0..batch.rows as u32).collect(), batch, env)
    }

    /// The same, for a reader that may stop early. If a row's values make a condition fail, this gives the rows before
    /// it, and leaves the error in `failure` for the reader that goes on.
    pub fn select_until(
        &self,
        batch: &Batch,
        env: &dyn Environment,
        failure: &mut Option<Error>,
    ) -> Result<Vec<u32>> {
        match self.select(batch, env) {
            Err(error) if error.code.is_data_exception() && !self.is_volatile && batch.rows > 1 => {}
            outcome => return outcome,
        }
        let mut selection = Vec::new();
        for row in 0..batch.rows as u32 {
            match self.select_among(vec![row], batch, env) {
                Ok(passed) => selection.extend(passed),
                Err(error) => {
                    *failure = Some(error);
                    break;
                }
            }
        }
        Ok(selection)
    }

    #[inline]
    fn select_among(
        &self,
        mut selection: Vec<u32>,
        batch: &Batch,
        env: &dyn Environment,
    ) -> Result<Vec<u32>> {
        for condition in &self.conditions {
            if selection.is_empty() {
                break;
            }
            let values = condition.evaluate_part(Rows::all(batch, env), &selection)?;
            if values.nulls.any() {
                retain(&mut selection, is(&values, true).fixed(), true);
            } else {
                retain(&mut selection, values.fixed(), true);
            }
        }
        Ok(selection)
    }
}

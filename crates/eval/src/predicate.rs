//! Conditions that pick rows.

use stampede_base::Result;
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
}

impl Predicate {
    /// Batches will have the columns `input`.
    pub fn compile(conditions: &[Expr], input: &[ColumnId], subqueries: &mut dyn Subqueries) -> Result<Self> {
        let conditions = conditions.iter().map(|condition| compile(condition, input, subqueries));
        Ok(Self { conditions: conditions.collect::<Result<_>>()? })
    }

    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    /// The rows for which every condition is true, ascending.
    pub fn select(&self, batch: &Batch, env: &dyn Environment) -> Result<Vec<u32>> {
        let mut selection: Vec<u32> = (0..batch.rows as u32).collect();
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

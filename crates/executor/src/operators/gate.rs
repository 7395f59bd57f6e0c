//! Leaves an operator unopened if a condition that reads none of its columns is false.
//!
//! That saves its work, and lets such a condition guard the values that a scan would search for.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::{NoSubqueries, Predicate};
use stampede_plan::Expr;
use stampede_vector::Batch;

use crate::context::Context;
use crate::stream::{Operator, Ready, Stream};

struct Gate {
    conditions: Vec<Predicate>,
    /// The input tests the conditions again, and raises their errors if any row gets as far.
    is_repeated: bool,
    input: Arc<dyn Operator>,
}

/// A gate that alone tests `condition`.
pub(crate) fn over(input: Arc<dyn Operator>, condition: Predicate) -> Arc<dyn Operator> {
    Arc::new(Gate { conditions: vec![condition], is_repeated: false, input })
}

/// The conditions stay in a scan's filter too, so only those are taken that cost little to test twice.
pub(crate) fn before_scan<'a>(
    input: Arc<dyn Operator>,
    conditions: impl Iterator<Item = &'a Expr>,
) -> Result<Arc<dyn Operator>> {
    let conditions: Vec<_> = conditions
        .filter(|it| !it.is_volatile() && !it.is_dear())
        .map(|condition| Predicate::compile(std::slice::from_ref(condition), &[], &mut NoSubqueries))
        .collect::<Result<_>>()?;
    Ok(if conditions.is_empty() { input } else { Arc::new(Gate { conditions, is_repeated: true, input }) })
}

impl Operator for Gate {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        for condition in &self.conditions {
            match condition.select(&Batch::without_columns(1), context) {
                Ok(passed) if passed.is_empty() => return Ok(Ready::boxed(Vec::new())),
                Err(error) if !self.is_repeated => return Err(error),
                _ => {}
            }
        }
        self.input.clone().open(context)
    }
}

//! Leaves a scan unopened if a condition that reads none of its columns is false.
//!
//! That saves the scan, and lets such a condition guard the values that the scan would search for.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::{NoSubqueries, Predicate};
use stampede_plan::{Expr, Scan};
use stampede_vector::Batch;

use super::own_columns;
use crate::context::Context;
use crate::stream::{Operator, Ready, Stream};

struct Gate {
    conditions: Vec<Predicate>,
    input: Arc<dyn Operator>,
}

/// The conditions stay in the scan's filter too, so only those are taken that cost little to test twice.
pub(super) fn before(scan: &Scan, input: Arc<dyn Operator>) -> Result<Arc<dyn Operator>> {
    let is_cheap = |it: &Expr| !it.is_volatile() && !it.has_subquery() && !it.calls_users_function();
    let conditions: Vec<_> = (scan.filter.iter())
        .filter(|it| is_cheap(it) && own_columns(&scan.table, [*it]).is_empty())
        .map(|condition| Predicate::compile(std::slice::from_ref(condition), &[], &mut NoSubqueries))
        .collect::<Result<_>>()?;
    Ok(if conditions.is_empty() { input } else { Arc::new(Gate { conditions, input }) })
}

impl Operator for Gate {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        // The filter raises a condition's error, if any row gets as far.
        let is_false = |condition: &Predicate| {
            condition.select(&Batch::without_columns(1), context).is_ok_and(|passed| passed.is_empty())
        };
        if self.conditions.iter().any(is_false) {
            return Ok(Ready::boxed(Vec::new()));
        }
        self.input.clone().open(context)
    }
}

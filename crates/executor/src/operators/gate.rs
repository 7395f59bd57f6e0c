//! Leaves an operator unopened if a condition that reads none of its columns is false.
//!
//! That saves its work, and lets such a condition guard the values that a scan would search for.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::{NoSubqueries, Predicate};
use stampede_plan::Expr;
use stampede_vector::Batch;

use crate::compile::Compiler;
use crate::context::Context;
use crate::stream::{Operator, Ready, Stream};

struct Gate {
    /// These are in the input's filter too, which raises their errors if any row gets as far.
    guards: Vec<Predicate>,
    own: Option<Predicate>,
    input: Arc<dyn Operator>,
}

/// The caller leaves out of its filter the `conditions` that are [`Expr::is_tested_once`]. The others stay there, so the
/// gate takes only those that cost little to test twice, and for which `reads_no_row` holds.
pub(crate) fn before(
    compiler: &mut Compiler<'_>,
    input: Arc<dyn Operator>,
    conditions: &[Expr],
    reads_no_row: &dyn Fn(&Expr) -> bool,
) -> Result<Arc<dyn Operator>> {
    let is_cheap = |it: &Expr| !it.is_volatile() && !it.has_subquery() && !it.calls_users_function();
    let guards: Vec<_> = (conditions.iter())
        .filter(|it| is_cheap(it) && reads_no_row(it))
        .map(|condition| Predicate::compile(std::slice::from_ref(condition), &[], &mut NoSubqueries))
        .collect::<Result<_>>()?;
    let own: Vec<_> = conditions.iter().filter(|it| it.is_tested_once()).cloned().collect();
    let own = (!own.is_empty()).then(|| Predicate::compile(&own, &[], compiler)).transpose()?;
    Ok(if guards.is_empty() && own.is_none() { input } else { Arc::new(Gate { guards, own, input }) })
}

impl Operator for Gate {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let is_false = |condition: &Predicate| {
            condition.select(&Batch::without_columns(1), context).map(|passed| passed.is_empty())
        };
        if self.guards.iter().any(|guard| is_false(guard).unwrap_or(false))
            || self.own.as_ref().map_or(Ok(false), is_false)?
        {
            return Ok(Ready::boxed(Vec::new()));
        }
        self.input.clone().open(context)
    }
}

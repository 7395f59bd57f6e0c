//! The order in which a scan applies its conditions.
//!
//! Queries rely on a cheap guard running before the dearer condition that it protects, as it does in PostgreSQL.
//! So conditions go by their number of operators, and only those that cannot fail overtake their equals.

use stampede_plan::{BoundTable, Estimate, Expr, ExprOp};

use crate::build::Planner;
use crate::estimate::cost::operators;
use crate::expr::plain;

/// A cheaper scan keeps its comparisons in the order written.
const MIN_REORDERED_COST: f64 = 2000.0;

/// How many times dearer a comparison of strings is than one of numbers.
const STRING_COMPARISON: f64 = 4.0;

impl Planner<'_> {
    pub(super) fn order_conditions(&self, conditions: &mut Vec<Expr>, table: &BoundTable, scan: Estimate) {
        if conditions.len() < 2 {
            return;
        }
        // Among comparisons, the one that removes the most rows for its cost goes first.
        let merit = |condition: &Expr| {
            if scan.total_cost < MIN_REORDERED_COST || !is_plain_comparison(condition) {
                return 0.0;
            }
            let removed = 1.0 - self.table_estimator(self.relations.profile(table)).fraction([condition]);
            let is_string = condition.args[0].ty.layout().width_bytes().is_none();
            (removed + f64::EPSILON) / if is_string { STRING_COMPARISON } else { 1.0 }
        };
        let mut ranked: Vec<_> = conditions.drain(..).map(|it| (operators(&it), merit(&it), it)).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
        conditions.extend(ranked.into_iter().map(|(.., condition)| condition));
    }
}

fn is_plain_comparison(condition: &Expr) -> bool {
    condition.as_comparison().is_some() && condition.args.iter().all(|arg| plain(arg).args.is_empty())
}

/// Whether a condition only says that a NOT NULL column is not NULL.
pub(super) fn always_holds(condition: &Expr, table: &BoundTable) -> bool {
    let (ExprOp::Not, [Expr { op: ExprOp::IsNull, args, .. }]) = (&condition.op, condition.args.as_slice())
    else {
        return false;
    };
    args[0].as_column().is_some_and(|column| table.is_never_null(column))
}

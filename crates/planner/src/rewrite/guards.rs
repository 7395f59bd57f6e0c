//! Lets a CASE or a FILTER guard a value that a view or a subquery computes.
//!
//! A column is computed for every row. So where only some rows read one that may fail, its expression takes its place.

use stampede_base::{Result, stack};
use stampede_plan::{ColumnId, Expr, ExprOp, JoinKind, Node, Operator, substitute};

use super::each_subquery;
use crate::expr::{is_repeatable, may_fail, reads};

/// Bound the growth of expressions, and the time that the pass takes.
const MAX_NODES: usize = 64;
const MAX_COLUMNS: usize = 256;

/// Columns that may fail, each as an expression over columns that are still offered.
type Risky = Vec<(ColumnId, Expr)>;

pub(crate) fn extend_guards(root: &mut Node) -> Result<()> {
    visit(root).map(drop)
}

fn visit(node: &mut Node) -> Result<Risky> {
    stack::check_depth()?;
    each_subquery(&mut node.op, &mut |subquery| extend_guards(&mut subquery.root))?;
    let mut risky = Risky::new();
    for (position, input) in node.inputs.iter_mut().enumerate() {
        let below = visit(input)?;
        if reads_rows_as_they_are(&node.op, position) {
            risky.extend(below.into_iter().take(MAX_COLUMNS - risky.len()));
        }
    }
    if !risky.is_empty() {
        node.op.exprs_mut().into_iter().try_for_each(|expr| inline_guarded(expr, &risky))?;
    }
    match &mut node.op {
        Operator::Aggregate(aggregate) => {
            let filtered = aggregate.calls.iter_mut().filter(|call| call.filter.is_some());
            filtered.flat_map(|call| &mut call.args).for_each(|arg| arg.rewrite(&mut substitute(&risky)));
            risky.clear();
        }
        Operator::Compute(values) => {
            let whole = values.iter().filter_map(|(id, value)| Some((*id, whole_if_risky(value, &risky)?)));
            let whole: Risky = whole.take(MAX_COLUMNS - risky.len()).collect();
            risky.extend(whole);
        }
        _ => {}
    }
    Ok(risky)
}

/// Whether an expression over the input at `position` means the same in the operator as below it.
fn reads_rows_as_they_are(op: &Operator, position: usize) -> bool {
    match op {
        Operator::Compute(_) | Operator::Filter(_) | Operator::Aggregate(_) => true,
        Operator::Join(join) => {
            join.kind == JoinKind::Inner
                || position == 0 && matches!(join.kind, JoinKind::Left | JoinKind::Semi | JoinKind::Anti)
        }
        _ => false,
    }
}

fn whole_if_risky(value: &Expr, risky: &Risky) -> Option<Expr> {
    let is_risky = may_fail(value) || reads(value, &|column| risky.iter().any(|(id, _)| *id == column));
    let mut whole = (is_risky && is_repeatable(value)).then(|| value.clone())?;
    whole.rewrite(&mut substitute(risky));
    (whole.node_count() <= MAX_NODES).then_some(whole)
}

fn inline_guarded(expr: &mut Expr, risky: &Risky) -> Result<()> {
    stack::check_depth()?;
    let is_guard = matches!(expr.op, ExprOp::Case | ExprOp::Coalesce | ExprOp::And | ExprOp::Or);
    for (position, arg) in expr.args.iter_mut().enumerate() {
        if is_guard && position > 0 {
            arg.rewrite(&mut substitute(risky));
        } else {
            inline_guarded(arg, risky)?;
        }
    }
    Ok(())
}

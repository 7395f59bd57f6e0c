//! Computes once what the arguments of several aggregates have in common.

use stampede_plan::{Aggregate, ColumnId, Columns, Expr, ExprOp, Then};

use crate::expr::is_repeatable;

/// Every pair of parts is compared, so larger aggregates are left alone.
const MAX_NODES: usize = 500;

/// Replaces each largest repeated part by a column, and returns the definitions of those columns.
pub(super) fn share_arguments(aggregate: &mut Aggregate, columns: &mut Columns) -> Vec<(ColumnId, Expr)> {
    // A call with a FILTER sees only some rows, and its argument may fail on the others.
    let calls = aggregate.calls.iter_mut().filter(|call| call.filter.is_none() && call.order.is_empty());
    let mut args: Vec<&mut Expr> = calls.flat_map(|call| &mut call.args).collect();
    if args.iter().map(|arg| arg.node_count()).sum::<usize>() > MAX_NODES {
        return Vec::new();
    }
    let (mut seen, mut repeated) = (Vec::new(), Vec::new());
    args.iter().for_each(|arg| find_repeated(arg, &mut seen, &mut repeated));
    let mut shared: Vec<(ColumnId, Expr)> = Vec::new();
    for arg in args.iter_mut().filter(|_| !repeated.is_empty()) {
        arg.rewrite(&mut |part| {
            if !repeated.contains(part) {
                return if is_eager(part) { Then::Descend } else { Then::Skip };
            }
            let known = shared.iter().find(|(_, value)| value == part).map(|&(id, _)| id);
            let id = known.unwrap_or_else(|| {
                let id = columns.add_computed(part.ty);
                shared.push((id, part.clone()));
                id
            });
            *part = Expr::column(id, part.ty);
            Then::Skip
        });
    }
    shared
}

fn find_repeated<'e>(expr: &'e Expr, seen: &mut Vec<&'e Expr>, repeated: &mut Vec<Expr>) {
    if !is_eager(expr) {
        return;
    }
    if expr.function().is_some() && seen.contains(&expr) && is_repeatable(expr) {
        repeated.push(expr.clone());
    } else {
        seen.push(expr);
        expr.args.iter().for_each(|arg| find_repeated(arg, seen, repeated));
    }
}

/// Whether the expression computes all its arguments for every row.
fn is_eager(expr: &Expr) -> bool {
    matches!(expr.op, ExprOp::Call(_) | ExprOp::Cast { .. })
}

//! Rewrites that are made without comparing costs.

mod common_table;
mod correlation;
mod guards;
mod run_once;
mod survey;
mod twins;
mod unnest;

pub(crate) use common_table::inline_common_tables;
pub(crate) use guards::extend_guards;
pub(crate) use run_once::run_subqueries_once;
use stampede_base::{Result, stack};
use stampede_plan::{Expr, ExprOp, Node, Operator, Subquery};
pub(crate) use survey::Survey;
pub(crate) use twins::share_twins;
pub(crate) use unnest::unnest;

/// Takes a node out of its place, which the caller fills again.
pub(crate) fn take_node(node: &mut Node) -> Node {
    std::mem::replace(node, Node::new(Operator::Filter(Vec::new()), []))
}

/// Calls `visit` on each of an operator's own subqueries.
pub(crate) fn each_subquery(
    op: &mut Operator,
    visit: &mut dyn FnMut(&mut Subquery) -> Result<()>,
) -> Result<()> {
    fn within(expr: &mut Expr, visit: &mut dyn FnMut(&mut Subquery) -> Result<()>) -> Result<()> {
        if let ExprOp::Subquery(subquery) = &mut expr.op {
            visit(subquery)?;
        }
        expr.args.iter_mut().try_for_each(|arg| within(arg, visit))
    }
    op.exprs_mut().into_iter().try_for_each(|expr| within(expr, visit))
}

/// Calls `visit` on a node's inputs, and on the roots of its subqueries.
fn each_child(node: &mut Node, visit: &mut dyn FnMut(&mut Node) -> Result<()>) -> Result<()> {
    stack::check_depth()?;
    node.inputs.iter_mut().try_for_each(&mut *visit)?;
    each_subquery(&mut node.op, &mut |subquery| visit(&mut subquery.root))
}

//! Lets indexes cut short the rows that are sorted for a LIMIT.
//!
//! The first n rows by `a, b` are among the first n by `a` and those that tie with the last of them.

use stampede_base::Result;
use stampede_plan::{ColumnSet, Expr, Node, Operator};

use super::Planner;
use super::order::first_rows;
use crate::expr::is_repeatable;
use crate::rewrite::take_node;

/// Each length of prefix is planned on its own.
const MAX_PREFIX_KEYS: usize = 3;

impl Planner<'_> {
    /// The cheapest plan for `limit` that first cuts the rows short by a prefix of its order, if an index serves one.
    pub(super) fn presorted(&mut self, limit: &Node, columns: &ColumnSet) -> Result<Option<Node>> {
        let Some((count, keys)) = candidate(limit).filter(|_| self.context.settings.enable_incremental_sort)
        else {
            return Ok(None);
        };
        let mut plans = Vec::new();
        for prefix in 1..keys.min(MAX_PREFIX_KEYS + 1) {
            let mut plan = limit.clone();
            cut_short(&mut plan.inputs[0], prefix, count.clone());
            plans.push(self.limited(plan, columns)?);
        }
        Ok(plans.into_iter().min_by(|a, b| a.estimate.total_cost.total_cmp(&b.estimate.total_cost)))
    }
}

/// The rows that a LIMIT reads from the sort of one indexed table, and the number of the sort's keys.
fn candidate(limit: &Node) -> Option<(Expr, usize)> {
    let mut steps = std::iter::successors(limit.inputs.first(), |node| node.inputs.first());
    let sort = steps.find(|node| {
        !matches!(node.op, Operator::Compute(_)) || !node.op.exprs().into_iter().all(is_repeatable)
    })?;
    let Operator::Sort { keys, .. } = &sort.op else { return None };
    (keys.len() > 1 && reads_indexed_table(&sort.inputs[0])).then_some((rows_read(&limit.op)?, keys.len()))
}

/// How many rows a LIMIT reads at most, if that can be said again.
pub(super) fn rows_read(limit: &Operator) -> Option<Expr> {
    let Operator::Limit { count: Some(count), offset, ties } = limit else { return None };
    let value = |count: &Expr| count.as_constant()?.fixed::<i64>().filter(|&count| count >= 0);
    match offset {
        _ if !ties.is_empty() => None,
        None => Some(count.clone()).filter(is_repeatable),
        Some(offset) => Some(Expr::bigint(value(count)?.checked_add(value(offset)?)?)),
    }
}

/// Whether `node` only filters and computes on the rows of a table with an index, and is cheap to plan twice.
pub(super) fn reads_indexed_table(node: &Node) -> bool {
    match &node.op {
        Operator::Compute(_) | Operator::Filter(_) => {
            node.op.exprs().into_iter().all(is_repeatable) && reads_indexed_table(&node.inputs[0])
        }
        op => matches!(op, Operator::Scan(scan) if !scan.table.indexes.is_empty()),
    }
}

fn cut_short(node: &mut Node, prefix: usize, count: Expr) {
    let Operator::Sort { keys, .. } = &node.op else { return cut_short(&mut node.inputs[0], prefix, count) };
    let ties = keys[..prefix].to_vec();
    node.inputs[0] = first_rows(take_node(&mut node.inputs[0]), ties.clone(), count, ties);
}

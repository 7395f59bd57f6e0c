//! Sorts and limits: an order or a number of rows is asked of the nodes below, in case an index can give it.

use stampede_base::Result;
use stampede_plan::{ColumnSet, Estimate, Expr, Node, Operator, SortKey};
use stampede_types::SortOrder;

use super::{Built, Planner, Want};
use crate::estimate::cost::of_first_rows;
use crate::expr::is_repeatable;

/// The guess for a LIMIT or an OFFSET whose value is not known yet.
const DEFAULT_COUNT: f64 = 100.0;

impl Planner<'_> {
    pub(super) fn compute(&mut self, mut node: Node, conditions: Vec<Expr>, want: Want<'_>) -> Result<Built> {
        let mut order = want.order.to_vec();
        restate_below(&node.op, &mut order);
        let input = self.build(node.inputs.remove(0), conditions, Want { order: &order, ..want })?;
        let rows = want.rows.filter(|_| order.is_empty() || input.is_ordered);
        Ok(Built { node: self.finish_for(node.op, vec![input.node], rows)?, is_ordered: input.is_ordered })
    }

    pub(super) fn sort(&mut self, mut node: Node, conditions: Vec<Expr>, want: Want<'_>) -> Result<Node> {
        let Operator::Sort { keys, .. } = &node.op else { return Ok(node) };
        let order: Vec<_> = keys.iter().map(|key| (self.column_expr(key.column), key.order)).collect();
        let rows = want.rows.filter(|_| want.order.is_empty());
        let input = self.build(node.inputs.remove(0), conditions, Want { order: &order, rows, ..want })?;
        if input.is_ordered || comes_in(&input.node, &order) {
            return Ok(input.node);
        }
        Ok(self.sorted(input.node, keys.clone(), rows))
    }

    /// Only the first `rows` rows will probably be read.
    pub fn sorted(&self, input: Node, keys: Vec<SortKey>, rows: Option<f64>) -> Node {
        let (settings, estimate) = (self.context.settings, input.estimate);
        let startup_cost = estimate.total_cost + settings.sort_cost(estimate.rows, rows);
        let total_cost = startup_cost + estimate.rows * settings.cpu_operator_cost;
        Node {
            estimate: Estimate { startup_cost, total_cost, ..estimate },
            ..input.then(Operator::Sort { keys, bound: Vec::new() })
        }
    }

    pub(super) fn limit(&mut self, mut node: Node, want: Want<'_>) -> Result<Node> {
        self.limit_branches(&mut node);
        let presorted = self.presorted(&node, want.columns)?;
        let plain = self.limited(node, want.columns)?;
        Ok(presorted.filter(|it| it.estimate.total_cost < plain.estimate.total_cost).unwrap_or(plain))
    }

    pub(super) fn limited(&mut self, mut node: Node, columns: &ColumnSet) -> Result<Node> {
        let Operator::Limit { count, offset, ties } = &node.op else { return Ok(node) };
        let guess = |count: &Option<Expr>| match self.estimator().value(count.as_ref()?) {
            Some(value) => value.fixed::<i64>().map(|count| count.max(0) as f64),
            None => Some(DEFAULT_COUNT),
        };
        let skipped = guess(offset).unwrap_or(0.0);
        let rows = guess(count).map(|count| count + skipped);
        let mut input =
            self.build(node.inputs.remove(0), Vec::new(), Want { rows, ..Want::all(columns) })?.node;
        let tied: Vec<_> = ties.iter().map(|key| self.column_expr(key.column)).collect();
        let tying_rows = input.estimate.rows / self.estimator().groups(tied.iter(), input.estimate.rows);
        let rows = rows.map(|rows| if tied.is_empty() { rows } else { rows + tying_rows });
        if count.is_some() && ties.is_empty() && count.iter().chain(offset).all(is_repeatable) {
            bound_sort(&mut input, count.iter().chain(offset).cloned().collect());
        }
        let estimate = Estimate {
            rows: (rows.map_or(input.estimate.rows, |rows| rows.min(input.estimate.rows)) - skipped).max(1.0),
            startup_cost: of_first_rows(input.estimate, Some(skipped)),
            total_cost: of_first_rows(input.estimate, rows),
            ..input.estimate
        };
        self.with_subqueries_planned(Node { estimate, ..input.then(node.op) }, 1.0)
    }
}

/// Tells the sort that gives `node` its rows, if there is one, how many can be asked for.
fn bound_sort(node: &mut Node, counts: Vec<Expr>) {
    match &mut node.op {
        Operator::Sort { bound, .. } => *bound = counts,
        Operator::Compute(_) => bound_sort(&mut node.inputs[0], counts),
        _ => {}
    }
}

/// Whether a sort at or below `node` puts its rows in this order.
pub(super) fn comes_in(mut node: &Node, order: &[(Expr, SortOrder)]) -> bool {
    let mut order = order.to_vec();
    loop {
        match &node.op {
            Operator::Sort { keys, .. } => {
                let keys = keys.iter().map(|key| (Some(key.column), key.order)).take(order.len());
                return keys.eq(order.iter().map(|(value, order)| (value.as_column(), *order)));
            }
            Operator::Compute(_) => restate_below(&node.op, &mut order),
            Operator::Filter(_) | Operator::Unique(_) | Operator::Window(_) | Operator::Limit { .. } => {}
            _ => return false,
        }
        node = &node.inputs[0];
    }
}

/// Replaces the keys that `op` computes by their definitions.
fn restate_below(op: &Operator, order: &mut [(Expr, SortOrder)]) {
    let Operator::Compute(values) = op else { return };
    for (key, _) in order {
        if let Some((_, value)) = values.iter().find(|(id, _)| key.as_column() == Some(*id)) {
            *key = value.clone();
        }
    }
}

/// The first `count` rows by `keys`, and those that equal the last of them in `ties`.
pub(super) fn first_rows(rows: Node, keys: Vec<SortKey>, count: Expr, ties: Vec<SortKey>) -> Node {
    let sorted = if keys.is_empty() { rows } else { rows.then(Operator::Sort { keys, bound: Vec::new() }) };
    sorted.then(Operator::Limit { count: Some(count), offset: None, ties })
}

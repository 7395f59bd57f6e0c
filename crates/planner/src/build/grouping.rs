//! Grouping without a hash table of all the groups: the rows are brought into the order of their keys.

use stampede_base::Result;
use stampede_plan::{Aggregate, ColumnSet, Expr, Node, Operator, SortKey};

use super::presorted::reads_indexed_table;
use super::{Built, Planner, Want};
use crate::estimate::cost::of_first_rows;
use crate::expr::is_repeatable;

impl Planner<'_> {
    /// For an aggregate with keys and no sets. Hashing must see all rows, so under a LIMIT an index may beat it.
    pub(super) fn grouping(
        &mut self,
        aggregate: Aggregate,
        input: Node,
        conditions: Vec<Expr>,
        want: Want<'_>,
    ) -> Result<Built> {
        let settings = self.context.settings;
        if !settings.enable_hashagg && aggregate.keys.iter().all(|(_, key)| key.ty.has_order()) {
            return self.sorted_aggregate(aggregate, input, conditions, want);
        }
        let op = Operator::Aggregate(aggregate.clone());
        let is_key =
            |(value, _): &(Expr, _)| aggregate.keys.iter().any(|(id, _)| value.as_column() == Some(*id));
        let is_simple = || {
            (reads_indexed_table(&input) || want.order.iter().all(is_key) && joins_tables(&input))
                && op.exprs().into_iter().chain(&conditions).all(is_repeatable)
        };
        let sorted = match want.rows.is_some() && is_simple() {
            true => Some(self.sorted_aggregate(aggregate, input.clone(), conditions.clone(), want)?),
            false => None,
        };
        let input = self.plan(input, conditions, want.columns)?;
        let hashed = self.finish(op, vec![input])?;
        let is_better = |sorted: &Built| {
            let rows = want.rows.filter(|_| sorted.is_ordered);
            !has_sort(&sorted.node) && of_first_rows(sorted.node.estimate, rows) < hashed.estimate.total_cost
        };
        Ok(sorted.filter(is_better).unwrap_or_else(|| hashed.into()))
    }

    /// For DISTINCT ON. How many rows the first groups take is known only once the input is built, so a plan that
    /// starts quickly and one that ends quickly are both tried.
    pub(super) fn unique(&mut self, mut node: Node, conditions: Vec<Expr>, want: Want<'_>) -> Result<Node> {
        let input = node.inputs.remove(0);
        let rows = want.rows.filter(|_| want.order.is_empty());
        let mut build = |input, conditions, rows| {
            let input = self.build(input, conditions, Want { rows, ..Want::all(want.columns) })?.node;
            self.finish(node.op.clone(), vec![input])
        };
        let is_tried = rows.is_some() && joins_tables(&input) && conditions.iter().all(is_repeatable);
        let quick = is_tried.then(|| build(input.clone(), conditions.clone(), rows)).transpose()?;
        let whole = build(input, conditions, None)?;
        let cost = |plan: &Node| of_first_rows(plan.estimate, rows);
        Ok(quick.filter(|quick| cost(quick) < cost(&whole)).unwrap_or(whole))
    }

    fn sorted_aggregate(
        &mut self,
        mut aggregate: Aggregate,
        input: Node,
        conditions: Vec<Expr>,
        want: Want<'_>,
    ) -> Result<Built> {
        let mut values = Vec::new();
        for (_, key) in &mut aggregate.keys {
            let column = self.columns.add_computed(key.ty);
            values.push((column, std::mem::replace(key, Expr::column(column, key.ty))));
        }
        let wanted = want.order.iter().map(|(wanted, order)| {
            let (_, key) = aggregate.keys.iter().find(|(id, _)| wanted.as_column() == Some(*id))?;
            Some(SortKey { column: key.as_column()?, order: *order })
        });
        let wanted: Option<Vec<_>> = wanted.collect();
        let (is_ordered, mut keys) = (wanted.is_some(), wanted.unwrap_or_default());
        let mut others = aggregate.sort_keys();
        others.retain(|other| keys.iter().all(|key| key.column != other.column));
        keys.extend(others);
        let sorted = input.compute(values).then(Operator::Sort { keys, bound: Vec::new() });
        let op = Operator::Aggregate(Aggregate { has_sorted_input: true, ..aggregate });
        let columns: ColumnSet = op.read_columns();
        let input = self.build(
            sorted,
            conditions,
            Want { rows: want.rows.filter(|_| is_ordered), is_for_grouping: true, ..Want::all(&columns) },
        )?;
        let startup_cost = input.node.estimate.startup_cost;
        let mut node = self.finish(op, vec![input.node])?;
        node.estimate.startup_cost = startup_cost;
        Ok(Built { node, is_ordered })
    }
}

fn has_sort(aggregate: &Node) -> bool {
    matches!(aggregate.inputs[0].op, Operator::Sort { .. })
}

/// Whether `node` only joins, filters, computes and sorts the rows of tables, and so is cheap to plan twice.
fn joins_tables(node: &Node) -> bool {
    let mut pending = vec![node];
    while let Some(Node { op, inputs, .. }) = pending.pop() {
        use Operator::*;
        let is_plain = matches!(op, Scan(_) | Join(_) | Filter(_) | Compute(_) | Sort { .. });
        if !is_plain || !op.exprs().into_iter().all(is_repeatable) {
            return false;
        }
        pending.extend(inputs);
    }
    true
}

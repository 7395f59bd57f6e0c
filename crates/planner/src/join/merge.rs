//! Merge joins: what it costs to bring each input into the order of the keys, and the nodes that do it.

use stampede_base::Result;
use stampede_plan::{ColumnSet, Estimate, Expr, JoinKey, Node, Operator, SortKey};
use stampede_types::SortOrder;

use super::graph::Graph;
use super::method::{Shape, Tree};
use crate::build::{Built, Planner, Want};
use crate::estimate::cost::penalty;

/// The order that a merge join needs of its input at `position`.
pub(super) fn order_of(keys: &[JoinKey], position: usize) -> Vec<(Expr, SortOrder)> {
    keys.iter().map(|key| ([&key.left, &key.right][position].clone(), SortOrder::default())).collect()
}

impl Planner<'_> {
    /// The cost and the penalty of a tree's rows in `order`: from an index, or else through a sort.
    pub(super) fn ordered_cost(
        &self,
        graph: &Graph,
        tree: &Tree,
        columns: &ColumnSet,
        order: &[(Expr, SortOrder)],
    ) -> (f64, f64) {
        if let Shape::Leaf(leaf) = tree.shape
            && let Some(path) = self.ordered_path(&graph.leaves[leaf], Want { order, ..Want::all(columns) })
        {
            return (path.estimate.total_cost, path.penalty);
        }
        let (settings, rows @ Estimate { total_cost, .. }) = (self.context.settings, tree.estimate);
        let spilling = if settings.fits_in_memory(rows) { 0.0 } else { settings.spill_cost(rows) };
        (
            total_cost + settings.sort_cost(rows.rows, None) + spilling,
            tree.penalty + penalty(settings.enable_sort),
        )
    }

    /// Sorts the input at `position`, unless it is in order. Its side of `keys` then reads the sorted columns.
    pub(super) fn merge_input(
        &mut self,
        input: Built,
        keys: &mut [JoinKey],
        position: usize,
    ) -> Result<Node> {
        if input.is_ordered {
            return Ok(input.node);
        }
        let (mut values, mut sort_keys) = (Vec::new(), Vec::new());
        for key in keys {
            let side = if position == 0 { &mut key.left } else { &mut key.right };
            let column = self.columns.add_computed(side.ty);
            values.push((column, std::mem::replace(side, self.column_expr(column))));
            sort_keys.push(SortKey { column, order: SortOrder::default() });
        }
        let keyed = self.finish(Operator::Compute(values), vec![input.node])?;
        Ok(self.sorted(keyed, sort_keys, None))
    }
}

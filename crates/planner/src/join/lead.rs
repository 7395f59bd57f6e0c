//! The first leaf of a chain of lookups, which gives its rows in the order that a LIMIT wants.

use stampede_base::Result;
use stampede_plan::{Estimate, Node};

use super::graph::Graph;
use crate::build::{Planner, Want};

impl Planner<'_> {
    /// Builds a second time each query that could lead.
    pub(super) fn build_leaders(&mut self, graph: &mut Graph, want: Want<'_>) -> Result<()> {
        for position in (0..graph.leaves.len()).filter(|_| want.rows.is_some()) {
            let leaf = &graph.leaves[position];
            if let Some(query) = leaf.searchable.as_ref().filter(|_| !leaf.is_dependent())
                && let Some(order) = &graph.order_in(position, want.order)
                && let Some(copy) = self.copy_of(query)
            {
                let built = self.build(copy, Vec::new(), Want { order, ..want })?;
                if let Some(query) = &mut graph.leaves[position].searchable {
                    query.leader = (built.is_ordered || order.is_empty()).then_some(built.node);
                }
            }
        }
        Ok(())
    }

    /// The estimate and the penalty of a leaf's rows in the wanted order, unless they would have to be sorted.
    pub(super) fn leading_cost(
        &self,
        graph: &Graph,
        position: usize,
        want: Want<'_>,
    ) -> Option<(Estimate, f64)> {
        let leaf = Some(&graph.leaves[position]).filter(|leaf| !leaf.is_dependent())?;
        if let Some(query) = &leaf.searchable {
            return query.leader.as_ref().map(|node| (node.estimate, 0.0));
        }
        // A scan of one row is in every order, but the rows that are joined to it are not.
        let order = &graph.order_in(position, want.order)?;
        self.ordered_path(leaf, Want { order, ..want }).map(|path| (path.estimate, path.penalty))
    }

    /// A leaf's rows. Only the first leaf of a chain is asked for an order or a number of them.
    pub(super) fn leading_node(
        &mut self,
        graph: &mut Graph,
        position: usize,
        want: Want<'_>,
    ) -> Result<Node> {
        let order = &graph.order_in(position, want.order).unwrap_or_default();
        let leaf = &mut graph.leaves[position];
        match leaf.searchable.take().and_then(|query| query.leader).filter(|_| want.rows.is_some()) {
            Some(leader) => Ok(leader),
            None => Ok(self.leaf_node(leaf, Vec::new(), Want { order, ..want })?.node),
        }
    }
}

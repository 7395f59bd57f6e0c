//! Plans a tree of joins as a whole.
//!
//! The tree is flattened into leaves and the conditions between them. Conditions that follow from those are
//! added, the cheapest order and methods are searched for, and a tree is put together again.

mod assemble;
mod cardinality;
mod flatten;
mod full;
mod graph;
mod implied;
mod keys;
mod lead;
mod lookup;
mod merge;
mod method;
mod needless;
mod one_row;
mod reduce;
mod search;

use stampede_base::Result;
use stampede_plan::{ColumnSet, Expr, JoinKind, Node, Operator};

use self::graph::{Graph, Input, Leaf};
use crate::build::{Built, Planner, Want};
use crate::expr::is_false;
use crate::rewrite::take_node;

impl Planner<'_> {
    pub fn joins(&mut self, mut node: Node, conditions: Vec<Expr>, want: Want<'_>) -> Result<Built> {
        let (volatile, conditions): (Vec<_>, Vec<_>) = conditions.into_iter().partition(Expr::is_volatile);
        let mut columns = want.columns.clone();
        volatile.iter().for_each(|condition| condition.collect_columns(&mut columns));
        flatten::reduce_outer_join(&mut node, conditions.iter());
        let built = match &node.op {
            Operator::Join(join) if join.kind == JoinKind::Full => {
                self.full_join(node, conditions, Want { columns: &columns, ..want })?.into()
            }
            Operator::Join(join) if join.kind == JoinKind::Inner && join.conditions.iter().any(is_false) => {
                self.build(node, vec![Expr::boolean(false)], want)?
            }
            _ => self.ordered_joins(node, conditions, columns, want)?,
        };
        Ok(Built { node: self.filtered(built.node, volatile)?, ..built })
    }

    fn ordered_joins(
        &mut self,
        node: Node,
        conditions: Vec<Expr>,
        mut columns: ColumnSet,
        want: Want<'_>,
    ) -> Result<Built> {
        let mut flat = flatten::flatten(node, conditions, &columns)?;
        flat.remove_needless_joins(&columns);
        if let [only] = &mut flat.leaves[..] {
            let rows = match &mut only.input {
                Input::Table(table) => Node::scan(table.clone()),
                Input::Query(node) => take_node(node),
            };
            let node = flat.hoisted.into_iter().rev().fold(rows.filter(flat.conditions), Node::compute);
            return self.build(node, Vec::new(), Want { columns: &columns, ..want });
        }
        let mut graph = Graph::new(flat.leaves, flat.conditions)?;
        graph.add_implied_conditions()?;
        graph.collect_columns(&mut columns);
        for values in &mut flat.hoisted {
            values.retain(|(id, _)| columns.contains(id));
            values.iter().for_each(|(_, value)| value.collect_columns(&mut columns));
        }
        self.build_leaves(&mut graph, Want { columns: &columns, ..want })?;
        self.build_searches(&mut graph, Want { columns: &columns, ..want })?;
        self.build_leaders(&mut graph, Want { columns: &columns, ..want })?;
        if !self.stops_before_semi_joins_are_read(&graph, Want { columns: &columns, ..want })? {
            self.drive_from_small_semi_joins(&mut graph, &mut columns)?;
            self.build_searches(&mut graph, Want { columns: &columns, ..want })?;
        }
        let want = Want { columns: &columns, ..want };
        let found = search::search(self, &graph, want)?;
        let mut joined = self.assemble(&mut graph, &found, want)?;
        joined.node = self.filtered(joined.node, graph.gate)?;
        for values in flat.hoisted.into_iter().rev().filter(|values| !values.is_empty()) {
            joined.node = self.finish(Operator::Compute(values), vec![joined.node])?;
        }
        Ok(joined)
    }

    /// A table's scan is only estimated, since the join that reads it may yet give it conditions.
    fn build_leaves(&mut self, graph: &mut Graph, want: Want<'_>) -> Result<()> {
        let columns = want.columns;
        let can_lead = |position| self.leading_cost(graph, position, want).is_some();
        let has_lateral = graph.leaves.iter().any(|leaf| leaf.is_lateral);
        let most_runs = want.rows.filter(|_| has_lateral && (0..graph.leaves.len()).any(can_lead));
        for leaf in &mut graph.leaves {
            if let Input::Table(table) = &leaf.input {
                let path = self.cheapest_path(table, &leaf.filters, Want::all(columns));
                leaf.set_estimate(path.estimate, self.relations.profile(table).rows);
                leaf.penalty = path.penalty;
            }
        }
        for position in 0..graph.leaves.len() {
            if let leaf @ Leaf { is_lateral: false, .. } = &mut graph.leaves[position]
                && let Input::Query(node) = &leaf.input
            {
                leaf.searchable = self.searchable(node, &leaf.filters);
            }
            let kept_fraction = self.reduce_aggregate(graph, position)?;
            let runs = graph::each(graph.leaves[position].requires)
                .map(|other| graph.leaves[other].rows)
                .fold(1.0, f64::max)
                .min(most_runs.unwrap_or(f64::INFINITY));
            let leaf = &mut graph.leaves[position];
            if let Input::Query(node) = &mut leaf.input {
                let (query, filters) = (take_node(node), std::mem::take(&mut leaf.filters));
                **node = match leaf.is_lateral {
                    true => self.build_repeated(query, filters, Want::all(columns), runs)?,
                    false => self.plan(query, filters, columns)?,
                };
                let estimate = node.estimate;
                leaf.set_estimate(estimate, estimate.rows / kept_fraction);
                leaf.rows /= kept_fraction;
            }
        }
        Ok(())
    }
}

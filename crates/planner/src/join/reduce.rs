//! Lets a small input narrow a large one that it could not otherwise reach.

use stampede_base::Result;
use stampede_functions::Comparison;
use stampede_plan::{Aggregate, ColumnId, ColumnSet, Expr, Join, JoinKind, JoinMethod, Node, Operator};

use super::graph::{Graph, Input, Leaf};
use super::search::search;
use crate::build::{Planner, Want};
use crate::estimate::cost::of_first_rows;
use crate::expr::{compare, is_repeatable, is_same_value, renamed};
use crate::rewrite::take_node;

/// A narrowing must keep less than this fraction of the rows to repay its own work.
const MAX_KEPT_FRACTION: f64 = 0.1;

impl Planner<'_> {
    /// If a leaf is an aggregate whose key is joined to few rows of a table, makes it skip the other groups, by a
    /// semi join with a second scan of that table. Returns the fraction of its groups that are left.
    pub(super) fn reduce_aggregate(&mut self, graph: &mut Graph, position: usize) -> Result<f64> {
        let leaf = &graph.leaves[position];
        let Input::Query(node) = &leaf.input else { return Ok(1.0) };
        let Some(aggregate) = aggregate_in(node).filter(|_| !leaf.is_lateral) else { return Ok(1.0) };
        let mut best = None;
        for (id, key) in &aggregate.keys {
            let Some(groups) = self.estimator().distinct(key) else { continue };
            for (partner, value) in partners(graph, position, &Expr::column(*id, key.ty)) {
                let partner = &graph.leaves[partner];
                let fraction = partner.rows / groups;
                if let Input::Table(table) = &partner.input
                    && partner.filters.iter().all(is_repeatable)
                    && fraction < best.as_ref().map_or(MAX_KEPT_FRACTION, |&(fraction, _)| fraction)
                {
                    best = Some((fraction, (key.clone(), table, &partner.filters, value)));
                }
            }
        }
        let is_pinned = |key: &Expr| {
            leaf.filters.iter().any(|filter| graph.key_of(position, filter).is_some_and(|it| it.0 == key))
        };
        let is_narrow = aggregate.keys.iter().any(|(id, key)| is_pinned(&Expr::column(*id, key.ty)));
        let Some((fraction, (key, table, filters, value))) = best.filter(|_| !is_narrow) else {
            return Ok(1.0);
        };
        if node.is_volatile() {
            return Ok(1.0);
        }
        let copy = self.mention_again(table, format!("{}_1", table.alias));
        let (old, new): (Vec<_>, Vec<_>) = table.all_columns().zip(copy.all_columns()).unzip();
        let scan =
            Node::scan(copy).filter(filters.iter().map(|filter| renamed(filter, &old, &new)).collect());
        let conditions = vec![compare(key, Comparison::Eq, renamed(value, &old, &new))?];
        if let Input::Query(node) = &mut graph.leaves[position].input {
            let input = aggregate_input(node);
            let join = Join { kind: JoinKind::Semi, method: JoinMethod::NestedLoop, conditions };
            *input = Node::new(Operator::Join(join), [take_node(input), scan]);
        }
        Ok(fraction)
    }

    /// Whether a LIMIT is reached by lookups in less time than it takes to read the semi joins that would be turned round.
    pub(super) fn stops_before_semi_joins_are_read(&self, graph: &Graph, want: Want<'_>) -> Result<bool> {
        let turned =
            (0..graph.leaves.len()).filter(|&it| want.rows.is_some() && lookup_keys(graph, it).is_some());
        let key_cost = self.context.settings.descent_cost();
        let cost_of = |leaf: &Leaf| leaf.estimate.total_cost + leaf.rows * key_cost;
        let least_cost: f64 = turned.map(|position| cost_of(&graph.leaves[position])).sum();
        if least_cost == 0.0 {
            return Ok(false);
        }
        let found = search(self, graph, want)?;
        let root = &found.trees[found.root];
        Ok(found.is_ordered && root.penalty + of_first_rows(root.estimate, want.rows) < least_cost)
    }

    /// Turns a semi join with few rows into an inner join with their distinct keys, if those could then be
    /// looked up in an index of the other table.
    pub(super) fn drive_from_small_semi_joins(
        &mut self,
        graph: &mut Graph,
        columns: &mut ColumnSet,
    ) -> Result<()> {
        for position in 0..graph.leaves.len() {
            let Some(pairs) = lookup_keys(graph, position) else { continue };
            let input = self.leaf_node(&mut graph.leaves[position], Vec::new(), Want::all(columns))?.node;
            let keys: Vec<_> =
                pairs.iter().map(|(key, _)| (self.columns.add_computed(key.ty), key.clone())).collect();
            let ids: Vec<ColumnId> = keys.iter().map(|&(id, _)| id).collect();
            let distinct = self.finish(Operator::Aggregate(Aggregate::new(keys, Vec::new())), vec![input])?;
            let leaf = &mut graph.leaves[position];
            leaf.set_estimate(distinct.estimate, leaf.source_rows);
            (leaf.input, leaf.kind, leaf.on, leaf.requires) =
                (Input::Query(Box::new(distinct)), JoinKind::Inner, Vec::new(), 0);
            leaf.searchable = None;
            graph.claim_columns(position);
            columns.extend(&ids);
            for (id, (_, other)) in ids.into_iter().zip(pairs) {
                let condition = compare(other, Comparison::Eq, self.column_expr(id))?;
                let leaves = graph.leaves_of(&condition);
                graph.add_edge(condition, leaves);
            }
        }
        Ok(())
    }
}

/// The aggregate whose groups are the node's rows, if a join may come between it and its input.
fn aggregate_in(node: &Node) -> Option<&Aggregate> {
    match &node.op {
        Operator::Aggregate(aggregate) => {
            let needs_order = aggregate.calls.iter().any(|call| call.routine.function.depends_on_order());
            (aggregate.sets.is_none() && !needs_order).then_some(aggregate)
        }
        Operator::Filter(_) | Operator::Compute(_) => aggregate_in(&node.inputs[0]),
        _ => None,
    }
}

fn aggregate_input(node: &mut Node) -> &mut Node {
    let is_aggregate = matches!(node.op, Operator::Aggregate(_));
    if is_aggregate { &mut node.inputs[0] } else { aggregate_input(&mut node.inputs[0]) }
}

/// Values of other leaves such that a row of the leaf at `position` matters only if its `key` is among them.
fn partners<'g>(graph: &'g Graph, position: usize, key: &Expr) -> Vec<(usize, &'g Expr)> {
    let own_keys = graph.leaves[position].on.iter().filter_map(|condition| graph.key_of(position, condition));
    let others = own_keys.filter(|(own, _)| is_same_value(own, key)).map(|(_, other)| other);
    let mut partners: Vec<_> =
        others.filter_map(|other| Some((graph.inner_leaf_of(other)?, other))).collect();
    let classes: Vec<_> =
        partners.iter().map(|&(_, value)| value).chain([key]).filter_map(|it| graph.class_of(it)).collect();
    partners.extend(
        classes
            .into_iter()
            .flat_map(|class| &graph.classes[class].members)
            .map(|(leaf, value)| (*leaf, value)),
    );
    for (semi, leaf) in graph.leaves.iter().enumerate().filter(|(_, leaf)| leaf.kind == JoinKind::Semi) {
        for (own, other) in leaf.on.iter().filter_map(|condition| graph.key_of(semi, condition)) {
            if is_same_value(other, key) || partners.iter().any(|(_, value)| is_same_value(value, other)) {
                partners.push((semi, own));
            }
        }
    }
    partners
}

/// The keys of a semi join that is worth turning round, each with the value that it must equal.
fn lookup_keys(graph: &Graph, position: usize) -> Option<Vec<(Expr, Expr)>> {
    let leaf = &graph.leaves[position];
    if leaf.kind != JoinKind::Semi || leaf.is_lateral {
        return None;
    }
    let pairs =
        leaf.on.iter().map(|condition| graph.key_of(position, condition)).collect::<Option<Vec<_>>>()?;
    let is_looked_up = |value: &Expr| {
        graph.inner_leaf_of(value).map(|other| &graph.leaves[other]).is_some_and(|other| {
            (matches!(&other.input, Input::Table(table) if table.is_indexed_by(value))
                || other.searchable.is_some())
                && leaf.rows < other.rows * MAX_KEPT_FRACTION
        })
    };
    pairs
        .iter()
        .any(|(_, other)| is_looked_up(other))
        .then(|| pairs.iter().map(|&(key, other)| (key.clone(), other.clone())).collect())
}

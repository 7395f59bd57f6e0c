//! Makes the nodes for the tree that the search chose.

use std::mem::take;

use stampede_base::{Result, stack};
use stampede_plan::{
    ColumnSet, Estimate, Expr, Join, JoinKey, JoinKind, JoinMethod, Node, Operator, SortKey,
};
use stampede_types::SortOrder;

use super::graph::{Graph, Input, Leaf, Leaves, only};
use super::method::{Method, Shape, is_key, rows_read};
use super::search::Found;
use crate::build::{Built, Planner, Want};
use crate::estimate::clamp_rows;
use crate::expr::as_equality;
use crate::rewrite::take_node;

impl Planner<'_> {
    pub(super) fn assemble(&mut self, graph: &mut Graph, found: &Found, want: Want<'_>) -> Result<Built> {
        let want = if found.is_ordered { want } else { Want::all(want.columns) };
        Ok(Built { node: self.subtree(graph, found, found.root, want)?, is_ordered: found.is_ordered })
    }

    /// A leaf's rows, which also pass `conditions` if it is a table.
    pub(super) fn leaf_node(
        &mut self,
        leaf: &mut Leaf,
        mut conditions: Vec<Expr>,
        want: Want<'_>,
    ) -> Result<Built> {
        match &mut leaf.input {
            Input::Query(node) => Ok(take_node(node).into()),
            Input::Table(table) => {
                conditions.splice(..0, take(&mut leaf.filters));
                self.build(Node::scan(table.clone()), conditions, want)
            }
        }
    }

    /// A full join can be neither reordered nor filtered early.
    pub(super) fn full_join(
        &mut self,
        mut node: Node,
        above: Vec<Expr>,
        mut columns: ColumnSet,
    ) -> Result<Node> {
        let Operator::Join(join) = node.op else { return Ok(node) };
        join.conditions.iter().chain(&above).for_each(|condition| condition.collect_columns(&mut columns));
        let right = self.plan(node.inputs.remove(1), Vec::new(), &columns)?;
        let mut inputs = [self.plan(node.inputs.remove(0), Vec::new(), &columns)?, right];
        inputs.sort_by(|a, b| b.estimate.rows.total_cmp(&a.estimate.rows));
        let [left, right] = inputs.each_ref().map(|input| input.estimate);
        let settings = self.context.settings;
        let startup_cost = right.total_cost + settings.hash_build_cost(right.rows, right.width_bytes);
        let estimate = Estimate {
            rows: clamp_rows(
                (left.rows * right.rows * self.estimator().fraction(&join.conditions)).max(left.rows),
            ),
            width_bytes: left.width_bytes.saturating_add(right.width_bytes),
            startup_cost,
            total_cost: startup_cost + left.total_cost + settings.hash_probe_cost(left.rows, right.rows),
        };
        let leaves = inputs
            .iter()
            .map(|input| Leaf::new(Node::empty(input.offered_columns()), JoinKind::Inner, Vec::new()));
        let mut join = hash_join(
            &Graph::new(leaves.collect(), Vec::new())?,
            join.kind,
            join.conditions,
            [only(0), only(1)],
        )?;
        if !settings.enable_hashjoin && settings.enable_mergejoin {
            self.merge_instead(&mut join, &mut inputs)?;
        }
        let node = self.with_subqueries_planned(
            Node { op: Operator::Join(join), inputs: inputs.into(), estimate },
            estimate.rows,
        )?;
        self.filtered(node, above)
    }

    /// Turns a hash join into a merge join over sorted inputs.
    fn merge_instead(&mut self, join: &mut Join, inputs: &mut [Node]) -> Result<()> {
        let JoinMethod::Hash(keys) = &mut join.method else { return Ok(()) };
        for (position, input) in inputs.iter_mut().enumerate() {
            let (mut values, mut sort_keys) = (Vec::new(), Vec::new());
            for key in keys.iter_mut() {
                let side = if position == 0 { &mut key.left } else { &mut key.right };
                let column = self.columns.add_computed(side.ty);
                values.push((column, std::mem::replace(side, self.column_expr(column))));
                sort_keys.push(SortKey { column, order: SortOrder::default() });
            }
            let keyed = self.finish(Operator::Compute(values), vec![take_node(input)])?;
            *input = self.sorted(keyed, sort_keys, None);
        }
        join.method = JoinMethod::Merge(take(keys));
        Ok(())
    }

    /// `want` is for the leftmost leaf.
    fn subtree(&mut self, graph: &mut Graph, found: &Found, position: usize, want: Want<'_>) -> Result<Node> {
        stack::check_depth()?;
        let (estimate, all) = (found.trees[position].estimate, Want::all(want.columns));
        let (left, right, method) = match found.trees[position].shape {
            Shape::Leaf(leaf) => return Ok(self.leaf_node(&mut graph.leaves[leaf], Vec::new(), want)?.node),
            Shape::Join { left, right, method } => (left, right, method),
        };
        let mut sides = [found.trees[left].leaves, found.trees[right].leaves];
        let mut conditions = graph.conditions_between(sides[0], sides[1])?;
        let (mut kind, mut after) = (JoinKind::Inner, Vec::new());
        let leaf = if let Shape::Leaf(leaf) = found.trees[right].shape { Some(leaf) } else { None };
        if let Some(leaf) =
            leaf.map(|leaf| &mut graph.leaves[leaf]).filter(|leaf| leaf.kind != JoinKind::Inner)
        {
            (kind, after) = (leaf.kind, std::mem::replace(&mut conditions, take(&mut leaf.on)));
        }
        let outer = self.subtree(graph, found, left, want)?;
        let inner = match leaf {
            Some(leaf) if method == Method::Lookup => {
                let pushed = conditions.extract_if(.., |condition| !condition.is_volatile()).collect();
                self.leaf_node(&mut graph.leaves[leaf], pushed, Want { rows: rows_read(kind), ..all })?.node
            }
            _ => self.subtree(graph, found, right, all)?,
        };
        let mut inputs = vec![outer, inner];
        if method == Method::MirroredHash {
            inputs.reverse();
            sides.reverse();
            kind = kind.mirrored();
        }
        let mut join = match method {
            Method::Hash | Method::MirroredHash | Method::Merge => hash_join(graph, kind, conditions, sides)?,
            Method::Loop | Method::Lookup => Join { kind, method: JoinMethod::NestedLoop, conditions },
        };
        if method == Method::Merge {
            self.merge_instead(&mut join, &mut inputs)?;
        }
        let node =
            self.with_subqueries_planned(Node { op: Operator::Join(join), inputs, estimate }, estimate.rows)?;
        let filtered = self.filtered(node, after)?;
        Ok(Node { estimate: Estimate { rows: estimate.rows, ..filtered.estimate }, ..filtered })
    }
}

/// Makes keys of the conditions that can be. With none, the join is a nested loop.
fn hash_join(graph: &Graph, kind: JoinKind, all: Vec<Expr>, [left, right]: [Leaves; 2]) -> Result<Join> {
    let (mut keys, mut conditions) = (Vec::new(), Vec::new());
    for condition in all {
        let is_swapped = graph.sides(&condition).and_then(|sides| is_key(sides, left, right));
        let key = is_swapped.zip(as_equality(&condition)).and_then(|(is_swapped, (a, b, nulls_match))| {
            let key = if is_swapped { JoinKey::equating(b, a) } else { JoinKey::equating(a, b) };
            Some(JoinKey { nulls_match, ..key? })
        });
        match key {
            Some(key) => keys.push(key),
            None => conditions.push(condition),
        }
    }
    let method = if keys.is_empty() { JoinMethod::NestedLoop } else { JoinMethod::Hash(keys) };
    Ok(Join { kind, method, conditions })
}

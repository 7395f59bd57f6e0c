//! Makes the nodes for the tree that the search chose.

use std::mem::take;

use stampede_base::{Result, stack};
use stampede_plan::{Estimate, Expr, Join, JoinKind, JoinMethod, Node, Operator};

use super::graph::{Graph, Input, Leaf};
use super::merge::order_of;
use super::method::{Method, Shape};
use super::one_row::{extended, is_bare_row, source_of};
use super::search::Found;
use crate::access::Path;
use crate::build::{Built, Planner, Want};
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

    /// The best scan of a leaf for rows in the wanted order, unless they are better sorted afterwards.
    pub(super) fn ordered_path(&self, leaf: &Leaf, want: Want<'_>) -> Option<Path> {
        let Input::Table(table) = &leaf.input else { return None };
        Some(self.cheapest_path(table, &leaf.filters, want)).filter(|path| path.is_ordered)
    }

    /// `want` is for the leftmost leaf.
    fn subtree(&mut self, graph: &mut Graph, found: &Found, position: usize, want: Want<'_>) -> Result<Node> {
        stack::check_depth()?;
        let estimate = found.trees[position].estimate;
        let (left, right, method) = match found.trees[position].shape {
            Shape::Leaf(leaf) => return self.leading_node(graph, leaf, want),
            Shape::Join { left, right, method } => (left, right, method),
        };
        let mut sides = [found.trees[left].leaves, found.trees[right].leaves];
        let mut conditions = graph.conditions_between(sides[0], sides[1])?;
        let (mut kind, mut after) = (JoinKind::Inner, Vec::new());
        let leaf = if let Shape::Leaf(leaf) = found.trees[right].shape { Some(leaf) } else { None };
        let is_lateral = leaf.is_some_and(|leaf| graph.leaves[leaf].is_lateral);
        if let Some(leaf) =
            leaf.map(|leaf| &mut graph.leaves[leaf]).filter(|leaf| leaf.kind != JoinKind::Inner)
        {
            (kind, after) = (leaf.kind, std::mem::replace(&mut conditions, take(&mut leaf.on)));
        }
        if method == Method::MirroredHash {
            sides.reverse();
            kind = kind.mirrored();
        }
        let mut join = match method {
            Method::Hash | Method::MirroredHash | Method::Merge => graph.hash_join(kind, conditions, sides),
            Method::Loop | Method::Lookup => Join { kind, method: JoinMethod::NestedLoop, conditions },
        };
        let mut inputs = self.inputs(graph, found, ([left, right], method), &mut join, want)?;
        if method == Method::Loop && self.rescans(&inputs[1], is_lateral) {
            join.method = JoinMethod::Rescan;
        }
        let node = if is_lateral && kind == JoinKind::Inner && is_bare_row(source_of(&inputs[1])) {
            let row = inputs.remove(1);
            self.filtered(extended(inputs.remove(0), row, estimate), join.conditions)?
        } else {
            self.with_subqueries_planned(Node { op: Operator::Join(join), inputs, estimate }, estimate.rows)?
        };
        let filtered = self.filtered(node, after)?;
        Ok(Node { estimate: Estimate { rows: estimate.rows, ..filtered.estimate }, ..filtered })
    }

    /// A volatile input runs for each left row if it was written as lateral, though the columns that made
    /// it so may have been dropped as unwanted. Otherwise it runs once.
    fn rescans(&self, right: &Node, is_lateral: bool) -> bool {
        if right.is_volatile() { is_lateral } else { !self.context.settings.enable_material }
    }

    /// Builds the two inputs of `join`, which gives up the conditions that they apply.
    fn inputs(
        &mut self,
        graph: &mut Graph,
        found: &Found,
        (trees @ [left, right], method): ([usize; 2], Method),
        join: &mut Join,
        want: Want<'_>,
    ) -> Result<Vec<Node>> {
        let all = Want::all(want.columns);
        if let (Method::Merge, JoinMethod::Hash(keys)) = (method, &mut join.method) {
            let mut inputs = Vec::new();
            for (position, tree) in trees.into_iter().enumerate() {
                let order = &order_of(keys, position);
                let input = match found.trees[tree].shape {
                    Shape::Leaf(leaf) => {
                        self.leaf_node(&mut graph.leaves[leaf], Vec::new(), Want { order, ..all })?
                    }
                    Shape::Join { .. } => self.subtree(graph, found, tree, all)?.into(),
                };
                inputs.push(self.merge_input(input, keys, position)?);
            }
            join.method = JoinMethod::Merge(take(keys));
            return Ok(inputs);
        }
        let outer = self.subtree(graph, found, left, want)?;
        let inner = match found.trees[right].shape {
            Shape::Leaf(leaf) if method == Method::Lookup => {
                self.lookup_input(&mut graph.leaves[leaf], found.trees[left].leaves, join, all)?
            }
            _ => self.subtree(graph, found, right, all)?,
        };
        Ok(if method == Method::MirroredHash { vec![inner, outer] } else { vec![outer, inner] })
    }
}

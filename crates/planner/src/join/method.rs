//! The cheapest way to join two given inputs.

use std::collections::HashMap;

use stampede_base::Result;
use stampede_plan::{ColumnSet, Estimate, JoinKind, JoinMethod};

use super::cardinality::Cardinality;
use super::graph::{Graph, Leaf, Leaves, is_within, only};
use super::keys::is_key;
use super::merge::order_of;
use crate::Settings;
use crate::build::{Planner, Want};
use crate::estimate::cost::{of_first_rows, penalty};

/// A plan for some of the leaves.
#[derive(Clone, Copy)]
pub(super) struct Tree {
    pub leaves: Leaves,
    /// The leaves that share a condition with any of these.
    neighbours: Leaves,
    pub estimate: Estimate,
    pub penalty: f64,
    pub shape: Shape,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Leaf(usize),
    Join { left: usize, right: usize, method: Method },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// Builds on the right input.
    Hash,
    /// Builds on the left input, where the right one is a dependent leaf.
    MirroredHash,
    /// Reads both inputs in the order of the keys, from an index or through a sort.
    Merge,
    Loop,
    /// Scans an index of the right input for each left row.
    Lookup,
}

impl Tree {
    pub fn cost(&self) -> f64 {
        self.estimate.total_cost + self.penalty
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.shape, Shape::Join { method: Method::Loop | Method::Lookup, .. })
    }
}

pub(super) struct Costing<'a> {
    planner: &'a Planner<'a>,
    settings: &'a Settings,
    graph: &'a Graph,
    columns: &'a ColumnSet,
    cardinality: Cardinality,
    /// For each edge and then for each leaf's conditions, the sides of those that are equalities.
    edge_sides: Vec<Option<[Leaves; 2]>>,
    on_sides: Vec<Vec<[Leaves; 2]>>,
    /// The index scan of a leaf, given the neighbours whose columns it can read.
    lookups: HashMap<(usize, Leaves), Option<(Estimate, f64)>>,
    pub trees: Vec<Tree>,
}

impl<'a> Costing<'a> {
    pub fn new(planner: &'a Planner<'a>, graph: &'a Graph, columns: &'a ColumnSet) -> Self {
        let links =
            graph.classes.iter().map(|class| class.leaves).chain(graph.edges.iter().map(|edge| edge.leaves));
        let tree = |(position, leaf): (usize, &Leaf)| Tree {
            leaves: only(position),
            neighbours: links
                .clone()
                .filter(|link| link & only(position) != 0)
                .fold(leaf.requires, |all, link| all | link),
            estimate: leaf.estimate,
            penalty: leaf.penalty,
            shape: Shape::Leaf(position),
        };
        Self {
            planner,
            settings: planner.context.settings,
            graph,
            columns,
            cardinality: Cardinality::new(graph, planner.estimator()),
            edge_sides: graph.edges.iter().map(|edge| graph.sides(&edge.condition)).collect(),
            on_sides: graph
                .leaves
                .iter()
                .map(|leaf| leaf.on.iter().filter_map(|it| graph.sides(it)).collect())
                .collect(),
            lookups: HashMap::new(),
            trees: graph.leaves.iter().enumerate().map(tree).collect(),
        }
    }

    pub fn keep(&mut self, tree: Tree) -> usize {
        self.trees.push(tree);
        self.trees.len() - 1
    }

    /// Whether a condition applies to the join of two trees.
    pub fn are_linked(&self, left: usize, right: usize) -> bool {
        let (left, right) = (&self.trees[left], &self.trees[right]);
        self.dependent_leaf(right).is_some()
            || (left.neighbours & right.leaves != 0
                && (self.graph.classes.iter().any(|class| class.joins(left.leaves, right.leaves))
                    || self.graph.edges.iter().any(|edge| edge.joins(left.leaves, right.leaves))))
    }

    pub fn either_way(&mut self, a: usize, b: usize) -> Result<Option<Tree>> {
        let first = self.join(a, b, None)?;
        let second = self.join(b, a, first.map(|tree| tree.estimate.rows))?;
        Ok(first.into_iter().chain(second).min_by(|a, b| a.cost().total_cmp(&b.cost())))
    }

    /// Gives nothing if the two cannot be joined in this order. `rows` is the size of the result, if known.
    pub fn join(&mut self, left: usize, right: usize, rows: Option<f64>) -> Result<Option<Tree>> {
        let (outer, inner) = (self.trees[left], self.trees[right]);
        if !self.can_join(&outer, &inner) {
            return Ok(None);
        }
        let rows = rows.unwrap_or_else(|| self.cardinality.rows(outer.leaves | inner.leaves));
        let dependent = self.dependent_leaf(&inner);
        let is_lateral = dependent.is_some_and(|leaf| self.graph.leaves[leaf].is_lateral);
        let has_keys = !is_lateral && self.has_keys(outer.leaves, inner.leaves, dependent);
        let tables = if has_keys {
            1
        } else if is_lateral {
            0
        } else {
            self.hashed_arms(&outer, &inner)
        };
        let Settings { enable_hashjoin, enable_nestloop, .. } = *self.settings;
        let methods = [
            (Method::Hash, tables > 0),
            (Method::MirroredHash, tables > 0 && dependent.is_some()),
            // With keys, a loop could win only on a guess of very few rows, and is ruinous if that is wrong.
            (Method::Loop, tables == 0 || !enable_hashjoin),
        ];
        let trees = methods.into_iter().filter(|&(_, is_tried)| is_tried).map(|(method, _)| {
            let (cost, is_enabled) = match method {
                Method::Hash => (self.hash_cost(&outer, &inner, tables), enable_hashjoin),
                Method::MirroredHash => (self.hash_cost(&inner, &outer, tables), enable_hashjoin),
                _ if is_lateral => (
                    self.restarts(&outer, inner.estimate.total_cost + self.settings.restart_cost()),
                    enable_nestloop,
                ),
                _ => (self.loop_cost(&outer, &inner), enable_nestloop),
            };
            self.tree((left, right, method), rows, cost, inner.penalty + penalty(is_enabled))
        });
        let mut best = trees.min_by(|a, b| a.cost().total_cmp(&b.cost()));
        if let Some(rival) = best.filter(|_| has_keys) {
            best = Some(self.merge_join(left, right, rival)?.unwrap_or(rival));
        }
        if best.is_some_and(|best| {
            self.restarts(&outer, self.settings.descent_cost()).1 + outer.penalty < best.cost()
        }) && let Some(lookup) = self.lookup_join(left, right)?
            && best.is_some_and(|best| lookup.cost() < best.cost())
        {
            best = Some(lookup);
        }
        Ok(best)
    }

    pub fn lookup_join(&mut self, left: usize, right: usize) -> Result<Option<Tree>> {
        let (outer, inner) = (self.trees[left], self.trees[right]);
        let Shape::Leaf(leaf) = inner.shape else { return Ok(None) };
        let known = outer.leaves & inner.neighbours;
        if known == 0 || !self.can_join(&outer, &inner) {
            return Ok(None);
        }
        if !self.lookups.contains_key(&(leaf, known)) {
            self.lookups
                .insert((leaf, known), self.planner.lookup_cost(self.graph, (leaf, known), self.columns)?);
        }
        Ok(self.lookups[&(leaf, known)].map(|(scan, scan_penalty)| {
            let cost = self.restarts(&outer, of_first_rows(scan, rows_read(self.graph.leaves[leaf].kind)));
            let rows = self.cardinality.rows(outer.leaves | inner.leaves);
            self.tree(
                (left, right, Method::Lookup),
                rows,
                cost,
                scan_penalty + penalty(self.settings.enable_nestloop),
            )
        }))
    }

    /// A scan of a leaf that gives the wanted order, if there is one.
    pub fn ordered_leaf(&self, position: usize, want: Want<'_>) -> Option<Tree> {
        let (estimate, penalty) = self.planner.leading_cost(self.graph, position, want)?;
        Some(Tree { estimate, penalty, ..self.trees[position] })
    }

    fn dependent_leaf(&self, tree: &Tree) -> Option<usize> {
        match tree.shape {
            Shape::Leaf(leaf) if self.graph.leaves[leaf].is_dependent() => Some(leaf),
            _ => None,
        }
    }

    fn can_join(&self, left: &Tree, right: &Tree) -> bool {
        self.dependent_leaf(left).is_none()
            && self
                .dependent_leaf(right)
                .is_none_or(|leaf| is_within(self.graph.leaves[leaf].requires, left.leaves))
    }

    fn has_keys(&self, left: Leaves, right: Leaves, dependent: Option<usize>) -> bool {
        let is_key = |&sides: &[Leaves; 2]| is_key(sides, left, right).is_some();
        match dependent {
            Some(leaf) => self.on_sides[leaf].iter().any(is_key),
            None => {
                self.graph.classes.iter().any(|class| class.joins(left, right))
                    || self.edge_sides.iter().flatten().any(is_key)
            }
        }
    }

    /// `cost` is before the first row and in all, but for handing on the rows.
    fn tree(
        &self,
        (left, right, method): (usize, usize, Method),
        rows: f64,
        cost: (f64, f64),
        penalty: f64,
    ) -> Tree {
        let (outer, inner) = (&self.trees[left], &self.trees[right]);
        let estimate = Estimate {
            rows,
            width_bytes: outer.estimate.width_bytes.saturating_add(inner.estimate.width_bytes),
            startup_cost: cost.0,
            total_cost: cost.1 + 2.0 * rows * self.settings.cpu_tuple_cost,
        };
        let (leaves, neighbours) = (outer.leaves | inner.leaves, outer.neighbours | inner.neighbours);
        Tree {
            leaves,
            neighbours,
            estimate,
            penalty: outer.penalty + penalty,
            shape: Shape::Join { left, right, method },
        }
    }

    /// How many arms the join's OR of equalities has, if it has one.
    fn hashed_arms(&self, left: &Tree, right: &Tree) -> usize {
        let sides = [left.leaves, right.leaves];
        let keys = match self.dependent_leaf(right).map(|leaf| &self.graph.leaves[leaf]) {
            Some(leaf) => self.graph.keys_of_arms(&leaf.on, sides),
            None => {
                let edges = self.graph.edges.iter().filter(|edge| edge.joins(left.leaves, right.leaves));
                self.graph.keys_of_arms(edges.map(|edge| &edge.condition), sides)
            }
        };
        keys.map_or(0, |keys| keys.len())
    }

    /// A merge join, if it is cheaper than `rival`.
    fn merge_join(&self, left: usize, right: usize, rival: Tree) -> Result<Option<Tree>> {
        let (outer, inner) = (&self.trees[left], &self.trees[right]);
        let merging = self.settings.merge_cost(outer.estimate, inner.estimate);
        let with_inputs = |[(left_cost, left_penalty), (right_cost, right_penalty)]: [(f64, f64); 2]| {
            let cost = (right_cost, left_cost + right_cost + merging);
            let tree = self.tree((left, right, Method::Merge), rival.estimate.rows, cost, 0.0);
            let penalty = left_penalty + right_penalty + penalty(self.settings.enable_mergejoin);
            Some(Tree { penalty, ..tree }).filter(|tree| tree.cost() < rival.cost())
        };
        // Order never comes cheaper than an index entry for each row, which rules out most joins at once.
        let least = |tree: &Tree| {
            (tree.estimate.total_cost.max(tree.estimate.rows * self.settings.entry_cost()), 0.0)
        };
        if with_inputs([least(outer), least(inner)]).is_none() {
            return Ok(None);
        }
        let conditions = match self.dependent_leaf(inner) {
            Some(leaf) => self.graph.leaves[leaf].on.clone(),
            None => self.graph.conditions_between(outer.leaves, inner.leaves)?,
        };
        let join = self.graph.hash_join(JoinKind::Inner, conditions, [outer.leaves, inner.leaves]);
        let JoinMethod::Hash(keys) = join.method else { return Ok(None) };
        let ordered = |tree, position| {
            self.planner.ordered_cost(self.graph, tree, self.columns, &order_of(&keys, position))
        };
        Ok(with_inputs([ordered(outer, 0), ordered(inner, 1)]))
    }

    fn hash_cost(
        &self,
        Tree { estimate: probe, .. }: &Tree,
        Tree { estimate: build, .. }: &Tree,
        tables: usize,
    ) -> (f64, f64) {
        let (settings, tables) = (self.settings, tables as f64);
        let mut built = build.total_cost + tables * settings.hash_build_cost(build.rows, build.width_bytes);
        if !settings.fits_in_memory(*build) {
            built += settings.spill_cost(*build) + settings.spill_cost(*probe);
        }
        (
            built + probe.startup_cost,
            built + probe.total_cost + tables * settings.hash_probe_cost(probe.rows, build.rows),
        )
    }

    /// The right input is read once and kept.
    fn loop_cost(
        &self,
        Tree { estimate: left, .. }: &Tree,
        Tree { estimate: right, .. }: &Tree,
    ) -> (f64, f64) {
        let kept = right.total_cost + right.rows * self.settings.cpu_tuple_cost;
        (
            kept + left.startup_cost,
            kept + left.total_cost + left.rows * right.rows * self.settings.cpu_tuple_cost,
        )
    }

    /// The right input runs for each left row, at `run_cost`.
    fn restarts(&self, Tree { estimate: left, .. }: &Tree, run_cost: f64) -> (f64, f64) {
        (left.startup_cost, left.total_cost + left.rows * run_cost)
    }
}

/// How many of the right input's rows a join needs for each left row, if not all.
pub(super) fn rows_read(kind: JoinKind) -> Option<f64> {
    matches!(kind, JoinKind::Semi | JoinKind::Anti).then_some(1.0)
}

//! The cheapest way to join two given inputs.

use std::collections::HashMap;

use stampede_base::Result;
use stampede_functions::Comparison;
use stampede_plan::{ColumnSet, Estimate, JoinKind, KeyTest};

use super::cardinality::Cardinality;
use super::graph::{Graph, Input, Leaf, Leaves, is_within, only};
use crate::Settings;
use crate::access::Path;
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
    /// Sorts both inputs. It is never cheaper than hashing, so it is tried only when that is not enabled.
    Merge,
    Loop,
    /// Scans an index of the right input for each left row.
    Lookup,
}

impl Tree {
    pub fn cost(&self) -> f64 {
        self.estimate.total_cost + self.penalty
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
        let Settings { enable_hashjoin, enable_mergejoin, enable_nestloop, .. } = *self.settings;
        let methods = [
            (Method::Hash, has_keys),
            (Method::MirroredHash, has_keys && dependent.is_some()),
            (Method::Merge, has_keys && !enable_hashjoin),
            // With keys, a loop could win only on a guess of very few rows, and is ruinous if that is wrong.
            (Method::Loop, !has_keys || !enable_hashjoin),
        ];
        let trees = methods.into_iter().filter(|&(_, is_tried)| is_tried).map(|(method, _)| {
            let (cost, is_enabled) = match method {
                Method::Hash => (self.hash_cost(&outer, &inner), enable_hashjoin),
                Method::MirroredHash => (self.hash_cost(&inner, &outer), enable_hashjoin),
                Method::Merge => (self.merge_cost(&outer, &inner), enable_mergejoin),
                _ if is_lateral => (
                    self.restarts(&outer, inner.estimate.total_cost + self.settings.restart_cost()),
                    enable_nestloop,
                ),
                _ => (self.loop_cost(&outer, &inner), enable_nestloop),
            };
            self.tree((left, right, method), rows, cost, inner.penalty + penalty(is_enabled))
        });
        let mut best = trees.min_by(|a, b| a.cost().total_cmp(&b.cost()));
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
            let path = self.lookup_path(leaf, known)?;
            self.lookups.insert((leaf, known), path.map(|path| (path.estimate, path.penalty)));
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
        let leaf = &self.graph.leaves[position];
        let Input::Table(table) = &leaf.input else { return None };
        let path = self.planner.cheapest_path(table, &leaf.filters, want);
        (path.is_ordered && !leaf.is_dependent()).then(|| Tree {
            estimate: path.estimate,
            penalty: path.penalty,
            ..self.trees[position]
        })
    }

    fn lookup_path(&self, position: usize, known: Leaves) -> Result<Option<Path>> {
        let leaf = &self.graph.leaves[position];
        let Input::Table(table) = &leaf.input else { return Ok(None) };
        if table.indexes.is_empty() {
            return Ok(None);
        }
        let mut conditions = match leaf.kind {
            JoinKind::Inner => self.graph.conditions_between(known, only(position))?,
            _ => leaf.on.clone(),
        };
        conditions.splice(..0, leaf.filters.iter().cloned());
        let mut path = self.planner.cheapest_path(
            table,
            &conditions,
            Want { rows: rows_read(leaf.kind), ..Want::all(self.columns) },
        );
        let mut values =
            path.access.iter().flat_map(|access| &access.conditions).filter_map(|it| it.test.value());
        let is_lookup = values.any(|value| self.graph.leaves_of(value) != 0);
        // Equalities are looked up a batch at a time. Any other search starts a scan for each row.
        let is_batched = (path.access.iter().flat_map(|access| &access.conditions))
            .all(|it| matches!(it.test, KeyTest::Compare(Comparison::Eq, _)));
        let overhead = if is_batched { self.settings.lookup_cost() } else { self.settings.restart_cost() };
        path.estimate.startup_cost += overhead;
        path.estimate.total_cost += overhead;
        Ok(is_lookup.then_some(path))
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

    fn merge_cost(&self, left: &Tree, right: &Tree) -> (f64, f64) {
        let sorted =
            |Tree { estimate, .. }: &Tree| estimate.total_cost + self.settings.sort_cost(estimate.rows, None);
        let startup_cost = sorted(left) + sorted(right);
        (
            startup_cost,
            startup_cost + (left.estimate.rows + right.estimate.rows) * self.settings.cpu_tuple_cost,
        )
    }

    fn hash_cost(
        &self,
        Tree { estimate: probe, .. }: &Tree,
        Tree { estimate: build, .. }: &Tree,
    ) -> (f64, f64) {
        let built = build.total_cost + self.settings.hash_build_cost(build.rows, build.width_bytes);
        (
            built + probe.startup_cost,
            built + probe.total_cost + self.settings.hash_probe_cost(probe.rows, build.rows),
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

/// Whether an equality with these sides is a key between two inputs, and if so whether its sides are swapped.
pub(super) fn is_key([first, second]: [Leaves; 2], left: Leaves, right: Leaves) -> Option<bool> {
    [(first, second, false), (second, first, true)]
        .into_iter()
        .find_map(|(a, b, is_swapped)| (is_within(a, left) && is_within(b, right)).then_some(is_swapped))
}

/// How many of the right input's rows a join needs for each left row, if not all.
pub(super) fn rows_read(kind: JoinKind) -> Option<f64> {
    matches!(kind, JoinKind::Semi | JoinKind::Anti).then_some(1.0)
}

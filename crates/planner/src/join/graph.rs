//! The leaves of a tree of joins, and the conditions between them.

use std::collections::HashMap;
use std::sync::Arc;

use stampede_base::Result;
use stampede_functions::Comparison;
use stampede_plan::{BoundTable, ColumnId, ColumnSet, Estimate, Expr, JoinKind, Node, Operator};
use stampede_types::SortOrder;

use super::lookup::Searchable;
use crate::expr::{as_equality, as_exact_equality, compare, is_repeatable, is_same_value, reads};

/// A set of leaves, with a bit for each.
pub(super) type Leaves = u128;

/// The part of a larger tree that does not fit is a leaf, and is planned on its own.
pub(super) const MAX_LEAVES: usize = Leaves::BITS as usize;

pub(super) fn only(leaf: usize) -> Leaves {
    1 << leaf
}

pub(super) fn each(mut leaves: Leaves) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let leaf = (leaves != 0).then(|| leaves.trailing_zeros() as usize)?;
        leaves &= leaves - 1;
        Some(leaf)
    })
}

pub(super) fn is_within(part: Leaves, whole: Leaves) -> bool {
    part & !whole == 0
}

pub(super) struct Graph {
    pub leaves: Vec<Leaf>,
    pub classes: Vec<Class>,
    pub edges: Vec<Edge>,
    /// The conditions that read no leaf. They may guard any other, so they are tested before all.
    pub gate: Vec<Expr>,
    owners: HashMap<ColumnId, usize>,
}

pub(super) enum Input {
    Table(Arc<BoundTable>),
    Query(Box<Node>),
}

pub(super) struct Leaf {
    pub input: Input,
    /// Present if the input is a query of which a join may need only some rows.
    pub searchable: Option<Searchable>,
    /// Inner, or the left, semi or anti join of which this is the right input.
    pub kind: JoinKind,
    /// That join's conditions.
    pub on: Vec<Expr>,
    /// The conditions that read no other leaf.
    pub filters: Vec<Expr>,
    /// The leaves that must be joined before this one.
    pub requires: Leaves,
    /// The input itself reads other leaves, so it runs for each of their rows.
    pub is_lateral: bool,
    pub estimate: Estimate,
    pub penalty: f64,
    /// The rows that count towards the size of a join.
    pub rows: f64,
    /// The rows before any filter.
    pub source_rows: f64,
}

/// Values from different leaves that are all equal. Any two can be a join's key.
pub(super) struct Class {
    /// At most one for each leaf.
    pub members: Vec<(usize, Expr)>,
    pub leaves: Leaves,
    /// Each member is also filtered to one constant, so joining them removes no more rows.
    pub is_pinned: bool,
}

/// Any other condition, which applies once its leaves are joined.
pub(super) struct Edge {
    pub condition: Expr,
    pub leaves: Leaves,
    /// Conditions that follow from this one, and are among the filters of its leaves.
    pub implied: Vec<Expr>,
}

impl Leaf {
    pub fn new(node: Node, kind: JoinKind, on: Vec<Expr>) -> Self {
        Self {
            input: if let Operator::Scan(scan) = node.op {
                Input::Table(scan.table)
            } else {
                Input::Query(Box::new(node))
            },
            searchable: None,
            kind,
            on,
            filters: Vec::new(),
            requires: 0,
            is_lateral: false,
            estimate: Estimate::default(),
            penalty: 0.0,
            rows: 1.0,
            source_rows: 1.0,
        }
    }

    /// Whether the leaf can only be the right input of a join.
    pub fn is_dependent(&self) -> bool {
        self.kind != JoinKind::Inner || self.is_lateral
    }

    pub fn set_estimate(&mut self, estimate: Estimate, source_rows: f64) {
        (self.estimate, self.rows, self.source_rows) =
            (estimate, estimate.rows.max(1.0), source_rows.max(1.0));
    }
}

impl Graph {
    pub fn new(leaves: Vec<Leaf>, conditions: Vec<Expr>) -> Result<Self> {
        let mut graph =
            Self { leaves, classes: Vec::new(), edges: Vec::new(), gate: Vec::new(), owners: HashMap::new() };
        (0..graph.leaves.len()).for_each(|position| graph.claim_columns(position));
        (0..graph.leaves.len()).for_each(|position| graph.find_requirements(position));
        for condition in conditions {
            graph.add_condition(condition)?;
        }
        Ok(graph)
    }

    pub fn all(&self) -> Leaves {
        Leaves::MAX >> (MAX_LEAVES - self.leaves.len())
    }

    pub fn owner_of(&self, column: ColumnId) -> Option<usize> {
        self.owners.get(&column).copied()
    }

    pub fn leaves_of(&self, expr: &Expr) -> Leaves {
        self.owners_of(&expr.columns())
    }

    /// The leaves that each side of an equality reads, if a hash table can serve it.
    pub fn sides(&self, condition: &Expr) -> Option<[Leaves; 2]> {
        let (left, right, _) = as_equality(condition)?;
        Some([self.leaves_of(left), self.leaves_of(right)]).filter(|sides| !sides.contains(&0))
    }

    /// The leaf's own side of an equality with other leaves, and then the other side.
    pub fn key_of<'e>(&self, leaf: usize, condition: &'e Expr) -> Option<(&'e Expr, &'e Expr)> {
        let (left, right) = as_exact_equality(condition)?;
        let is_key = |&(own, other): &(&Expr, &Expr)| {
            self.leaves_of(own) == only(leaf) && self.leaves_of(other) & only(leaf) == 0
        };
        [(left, right), (right, left)].into_iter().find(is_key)
    }

    pub fn class_of(&self, value: &Expr) -> Option<usize> {
        self.classes
            .iter()
            .position(|class| class.members.iter().any(|(_, member)| is_same_value(member, value)))
    }

    /// The same order of the joined rows, in values of the leaf at `position` alone.
    pub fn order_in(&self, position: usize, order: &[(Expr, SortOrder)]) -> Option<Vec<(Expr, SortOrder)>> {
        let own = |key: &Expr| {
            let members = self.class_of(key).map_or(&[][..], |class| &self.classes[class].members);
            let key = members.iter().find(|(leaf, _)| *leaf == position).map_or(key, |(_, member)| member);
            let is_foreign = |column| self.owner_of(column) != Some(position);
            (is_repeatable(key) && !reads(key, &is_foreign)).then(|| key.clone())
        };
        order.iter().map(|(key, order)| Some((own(key)?, *order))).collect()
    }

    /// The one inner leaf that an expression reads.
    pub fn inner_leaf_of(&self, expr: &Expr) -> Option<usize> {
        let leaves = self.leaves_of(expr);
        each(leaves).next().filter(|&leaf| leaves == only(leaf) && self.leaves[leaf].kind == JoinKind::Inner)
    }

    /// Adds the columns that the joins read. A leaf's own filters are its own business.
    pub fn collect_columns(&self, columns: &mut ColumnSet) {
        let members = self.classes.iter().flat_map(|class| class.members.iter().map(|(_, member)| member));
        let conditions =
            self.edges.iter().map(|edge| &edge.condition).chain(self.leaves.iter().flat_map(|leaf| &leaf.on));
        members.chain(conditions).for_each(|expr| expr.collect_columns(columns));
        for leaf in self.leaves.iter().filter(|leaf| leaf.is_lateral) {
            if let Input::Query(node) = &leaf.input {
                columns.extend(node.outer_columns());
            }
        }
    }

    /// The conditions that become due when `left` is joined with `right`, but for those of a dependent leaf.
    pub fn conditions_between(&self, left: Leaves, right: Leaves) -> Result<Vec<Expr>> {
        let mut conditions = Vec::new();
        for class in self.classes.iter().filter(|class| class.joins(left, right)) {
            // A hash join may filter the scan that a key comes from, and the largest gains most.
            let largest = |side: Leaves| {
                let members = class.members.iter().filter(|(leaf, _)| is_within(only(*leaf), side));
                members
                    .max_by(|a, b| self.leaves[a.0].rows.total_cmp(&self.leaves[b.0].rows))
                    .map(|(_, member)| member.clone())
            };
            if let (Some(left), Some(right)) = (largest(left), largest(right)) {
                conditions.push(compare(left, Comparison::Eq, right)?);
            }
        }
        conditions.extend(
            self.edges.iter().filter(|edge| edge.joins(left, right)).map(|edge| edge.condition.clone()),
        );
        Ok(conditions)
    }

    /// What a row of the leaf at `position` must pass to match one of the leaves that are `known`.
    pub fn conditions_on(&self, position: usize, known: Leaves) -> Result<Vec<Expr>> {
        match self.leaves[position].kind {
            JoinKind::Inner => self.conditions_between(known, only(position)),
            _ => Ok(self.leaves[position].on.clone()),
        }
    }

    pub fn claim_columns(&mut self, position: usize) {
        let columns = match &self.leaves[position].input {
            Input::Table(table) => table.all_columns().collect(),
            Input::Query(node) => node.offered_columns(),
        };
        self.owners.extend(columns.into_iter().map(|column| (column, position)));
    }

    pub fn add_edge(&mut self, condition: Expr, leaves: Leaves) {
        self.edges.push(Edge { condition, leaves, implied: Vec::new() });
    }

    fn owners_of(&self, columns: &ColumnSet) -> Leaves {
        columns
            .iter()
            .filter_map(|column| self.owners.get(column))
            .fold(0, |leaves, &leaf| leaves | only(leaf))
    }

    fn find_requirements(&mut self, position: usize) {
        let lateral = match &self.leaves[position].input {
            Input::Table(_) => 0,
            Input::Query(node) => self.owners_of(&node.outer_columns()),
        };
        let is_local = |condition: &Expr| {
            is_within(self.leaves_of(condition), only(position)) && !condition.is_volatile()
        };
        let (filters, on): (Vec<_>, Vec<_>) = self.leaves[position].on.iter().cloned().partition(is_local);
        let mut requires = on.iter().fold(lateral, |leaves, condition| leaves | self.leaves_of(condition));
        if on.iter().any(Expr::is_volatile) {
            requires |= only(position) - 1;
        }
        let leaf = &mut self.leaves[position];
        (leaf.filters, leaf.on, leaf.requires, leaf.is_lateral) =
            (filters, on, requires & !only(position), lateral != 0);
    }

    fn add_condition(&mut self, condition: Expr) -> Result<()> {
        let leaves = self.leaves_of(&condition);
        let members = as_exact_equality(&condition).and_then(|(left, right)| {
            Some([(self.inner_leaf_of(left)?, left.clone()), (self.inner_leaf_of(right)?, right.clone())])
        });
        match (self.inner_leaf_of(&condition), members) {
            _ if condition.is_volatile() => self.add_edge(condition, self.all()),
            _ if leaves == 0 => self.gate.push(condition),
            (Some(leaf), _) => self.leaves[leaf].filters.push(condition),
            (None, Some(members)) => self.add_equality(members)?,
            (None, None) => self.add_edge(condition, leaves),
        }
        Ok(())
    }

    /// Merges the classes of two values. Members that meet in one leaf are compared there.
    fn add_equality(&mut self, pair: [(usize, Expr); 2]) -> Result<()> {
        let mut merged = Class { members: Vec::new(), leaves: 0, is_pinned: false };
        for member in pair {
            let members = self
                .class_of(&member.1)
                .map_or_else(|| vec![member], |class| self.classes.remove(class).members);
            for (leaf, value) in members {
                match merged.members.iter().find(|(other, _)| *other == leaf) {
                    None => merged.members.push((leaf, value)),
                    Some((_, known)) if is_same_value(known, &value) => {}
                    Some((_, known)) => {
                        self.leaves[leaf].filters.push(compare(known.clone(), Comparison::Eq, value)?)
                    }
                }
                merged.leaves |= only(leaf);
            }
        }
        self.classes.push(merged);
        Ok(())
    }
}

impl Class {
    pub fn joins(&self, left: Leaves, right: Leaves) -> bool {
        self.leaves & left != 0 && self.leaves & right != 0
    }
}

impl Edge {
    /// A condition on an outer-joined leaf alone is due when that leaf, which is on the right, is joined.
    pub fn joins(&self, left: Leaves, right: Leaves) -> bool {
        let is_due_in_right = is_within(self.leaves, right) && !right.is_power_of_two();
        is_within(self.leaves, left | right) && !is_within(self.leaves, left) && !is_due_in_right
    }
}

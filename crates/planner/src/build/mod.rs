//! Builds the physical plan, from the top down.
//!
//! Each node is given the conditions that its rows must pass and what its parent wants of them. It hands down
//! those that it can, and applies the rest above itself. Estimates are made on the way back up.

mod branches;
mod extreme;
mod grouping;
mod operator;
mod order;
mod presorted;
mod pushdown;
mod sharing;
mod window;

use std::cell::Cell;
use std::collections::HashMap;

use stampede_base::{Result, backend, stack};
use stampede_plan::{ColumnId, ColumnSet, Columns, CteId, Estimate, Expr, Node, Operator, SubqueryKind};
use stampede_types::SortOrder;

use crate::estimate::cost::of_first_rows;
use crate::estimate::{Estimator, Relations, clamp_rows};
use crate::expr::{Folder, is_false, is_tested_once};
use crate::reuse::ChosenRange;
use crate::rewrite::{Survey, each_subquery, take_node};
use crate::{Context, Reuse};

pub(crate) struct Planner<'a> {
    pub context: Context<'a>,
    pub columns: &'a mut Columns,
    pub relations: Relations<'a>,
    /// Each WITH query that has been built, with its columns.
    common_tables: HashMap<CteId, (Estimate, Vec<ColumnId>)>,
    has_subqueries: bool,
    pub repetition: crate::access::Repetition,
    /// How often a join has copied one of its queries, to build it again for a few rows.
    pub query_copies: usize,
    pub ranges: Vec<ChosenRange>,
    /// Other values of the parameters could make this plan a bad one, and no cheap check would tell.
    pub needs_values: bool,
    /// The snapshot is too old for an index that a later one could read.
    pub skipped_an_index: Cell<bool>,
}

/// What a parent wants of a node's rows.
#[derive(Clone, Copy)]
pub(crate) struct Want<'a> {
    /// It may name columns that the node does not offer.
    pub columns: &'a ColumnSet,
    /// The order into which the parent will sort them, unless they come in it.
    pub order: &'a [(Expr, SortOrder)],
    /// The order only has to bring equal keys together.
    pub is_for_grouping: bool,
    /// How many will probably be read, in that order.
    pub rows: Option<f64>,
}

pub(crate) struct Built {
    pub node: Node,
    /// The rows come in the order that was wanted.
    pub is_ordered: bool,
}

impl<'a> Want<'a> {
    pub fn all(columns: &'a ColumnSet) -> Self {
        Self { columns, order: &[], is_for_grouping: false, rows: None }
    }
}

impl From<Node> for Built {
    fn from(node: Node) -> Self {
        Self { node, is_ordered: false }
    }
}

impl<'a> Planner<'a> {
    pub fn new(context: Context<'a>, columns: &'a mut Columns, survey: &Survey) -> Self {
        let mut relations = Relations::new(context.tables);
        survey.tables.iter().for_each(|table| relations.add_table(table));
        Self {
            context,
            columns,
            relations,
            common_tables: HashMap::new(),
            has_subqueries: survey.has_subqueries,
            ranges: Vec::new(),
            repetition: Default::default(),
            query_copies: 0,
            needs_values: false,
            skipped_an_index: Cell::new(false),
        }
    }

    pub fn into_reuse(self) -> Reuse {
        let is_possible = !self.skipped_an_index.get();
        Reuse { is_possible, profiles: self.relations.into_loaded_profiles(), ranges: self.ranges }
    }

    pub fn estimator(&self) -> Estimator<'_> {
        Estimator { origins: &self.relations, parameters: self.context.parameters, host: self.context.host }
    }

    pub fn folder(&self) -> Folder<'a> {
        Folder { host: self.context.host, parameters: None }
    }

    /// Builds a node of which every row is wanted, in any order.
    pub fn plan(&mut self, node: Node, conditions: Vec<Expr>, columns: &ColumnSet) -> Result<Node> {
        Ok(self.build(node, conditions, Want::all(columns))?.node)
    }

    pub fn build(&mut self, mut node: Node, mut conditions: Vec<Expr>, want: Want<'_>) -> Result<Built> {
        stack::check_depth()?;
        backend::check_interrupts()?;
        if conditions.iter().any(is_false) {
            return Ok(Built { node: Node::empty(node.offered_columns()), is_ordered: true });
        }
        match node.op {
            Operator::Filter(mut own) => {
                own.append(&mut conditions);
                self.build(node.inputs.remove(0), own, want)
            }
            _ if conditions.iter().any(is_tested_once) => self.gated(node, conditions, want),
            Operator::Scan(scan) => self.scan(scan.table, conditions, want),
            Operator::Join(_) => self.joins(node, conditions, want),
            _ => {
                let node = self.cut_off_window(node, &conditions)?;
                let pushed = pushdown::push(&node, &mut conditions, self.folder())?;
                if conditions.is_empty() {
                    return self.operator(node, pushed, want);
                }
                let mut columns = want.columns.clone();
                conditions.iter().for_each(|condition| condition.collect_columns(&mut columns));
                let rows = want.rows.map(|rows| rows / self.estimator().fraction(&conditions));
                let built = self.operator(node, pushed, Want { columns: &columns, rows, ..want })?;
                Ok(Built { node: self.filtered(built.node, conditions)?, ..built })
            }
        }
    }

    /// Any condition that reads none of the node's rows may guard one that is tested once, so all go to the gate in their order.
    fn gated(&mut self, node: Node, conditions: Vec<Expr>, want: Want<'_>) -> Result<Built> {
        let offered = node.offered_columns();
        let (gate, rest) = conditions.into_iter().partition(|it| it.is_same_for_rows_of(&offered));
        let built = self.build(node, rest, want)?;
        Ok(Built { node: self.filtered(built.node, gate)?, ..built })
    }

    pub fn filtered(&mut self, input: Node, conditions: Vec<Expr>) -> Result<Node> {
        if conditions.is_empty() {
            return Ok(input);
        }
        let Estimate { rows, total_cost, .. } = input.estimate;
        let estimate = Estimate {
            rows: clamp_rows(rows * self.estimator().fraction(&conditions)),
            total_cost: total_cost + rows * self.context.settings.expression_cost(&conditions),
            ..input.estimate
        };
        self.with_subqueries_planned(Node { estimate, ..input.filter(conditions) }, rows)
    }

    /// Plans the node's own subqueries, and adds their cost. A correlated one runs `runs` times.
    pub fn with_subqueries_planned(&mut self, node: Node, runs: f64) -> Result<Node> {
        self.plan_subqueries(node, runs, runs)
    }

    /// The cost is that of all `runs`, and the plans suit the `likely_runs` after which a LIMIT will stop them.
    fn plan_subqueries(&mut self, mut node: Node, runs: f64, likely_runs: f64) -> Result<Node> {
        if !self.has_subqueries {
            return Ok(node);
        }
        let estimate = &mut node.estimate;
        each_subquery(&mut node.op, &mut |subquery| {
            let (columns, rows) = (
                subquery.outputs.iter().copied().collect(),
                (subquery.kind == SubqueryKind::Exists).then_some(1.0),
            );
            let is_correlated = !subquery.root.outer_columns().is_empty();
            let want = Want { rows, ..Want::all(&columns) };
            subquery.root =
                self.build_repeated(take_node(&mut subquery.root), Vec::new(), want, likely_runs)?;
            let cost = of_first_rows(subquery.root.estimate, rows);
            estimate.startup_cost += if is_correlated { 0.0 } else { cost };
            estimate.total_cost += if is_correlated { cost * runs } else { cost };
            Ok(())
        })?;
        Ok(node)
    }
}

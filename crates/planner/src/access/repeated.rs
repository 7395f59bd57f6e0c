//! Reads a table once for all the runs of a correlated subquery.
//!
//! A scan for the rows that equal an outer value becomes a hash join of that one value with the table. The executor
//! keeps a hash table for as long as it cannot change, so each later run is a probe. That holds whatever is above
//! the scan, so it unnests the subqueries that no rewrite can turn into a join.

use std::sync::Arc;

use stampede_base::Result;
use stampede_plan::{
    BoundTable, ColumnSet, Estimate, Expr, Join, JoinKey, JoinKind, JoinMethod, Node, Operator,
};

use super::Path;
use crate::build::{Planner, Want};
use crate::estimate::cost::of_first_rows;
use crate::expr::{as_equality, is_repeatable, may_fail, reads};

/// The number of runs is a guess, which may be far too high. So the gain must be this many times the work.
const MIN_GAIN: f64 = 4.0;

/// The part of a plan that is being built runs once for each outer row.
#[derive(Clone, Default)]
pub(crate) struct Repetition {
    pub runs: f64,
    pub outer: ColumnSet,
}

impl Planner<'_> {
    /// Builds a node that runs `runs` times if it has outer columns.
    pub fn build_repeated(
        &mut self,
        node: Node,
        conditions: Vec<Expr>,
        want: Want<'_>,
        runs: f64,
    ) -> Result<Node> {
        let outer = node.outer_columns();
        let runs = if outer.is_empty() { 1.0 } else { runs * self.repetition.runs.max(1.0) };
        let around = std::mem::replace(&mut self.repetition, Repetition { runs, outer });
        let built = self.build(node, conditions, want);
        self.repetition = around;
        Ok(built?.node)
    }

    /// The probe of a kept table, if over all runs that beats `path`.
    pub(super) fn kept_scan(
        &mut self,
        table: &Arc<BoundTable>,
        conditions: &[Expr],
        path: &Path,
        want: Want<'_>,
    ) -> Result<Option<Node>> {
        let (settings, runs) = (self.context.settings, self.repetition.runs);
        if runs <= MIN_GAIN || !settings.enable_hashjoin || (path.is_ordered && !want.order.is_empty()) {
            return Ok(None);
        }
        let (mut keys, mut own, mut rest) = (Vec::new(), Vec::new(), Vec::new());
        for condition in conditions {
            // Every row is hashed, so nothing may fail on one that no run asks for.
            let is_safe = is_repeatable(condition) && !may_fail(condition);
            match self.outer_key(table, condition).filter(|_| is_safe) {
                Some(key) => keys.push(key),
                None if is_safe && !reads(condition, &|column| !table.has(column)) => {
                    own.push(condition.clone())
                }
                None => rest.push(condition.clone()),
            }
        }
        let mut columns = want.columns.clone();
        conditions.iter().for_each(|condition| condition.collect_columns(&mut columns));
        let whole = self.single_path(table, &own, Want::all(&columns));
        let Estimate { rows, width_bytes, total_cost, .. } = whole.estimate;
        let startup_cost = whole.penalty + total_cost + settings.hash_build_cost(rows, width_bytes);
        let run_cost = settings.restart_cost() + path.estimate.rows * settings.cpu_tuple_cost;
        let saving = of_first_rows(path.estimate, want.rows.filter(|_| path.is_ordered)) - run_cost;
        if keys.is_empty() || MIN_GAIN * startup_cost > runs * saving {
            return Ok(None);
        }
        let inputs = vec![Node::single_row(), self.scan_by(table.clone(), own, whole)?.node];
        let join = Join { kind: JoinKind::Inner, method: JoinMethod::Hash(keys), conditions: Vec::new() };
        let estimate =
            Estimate { startup_cost: 0.0, total_cost: run_cost + startup_cost / runs, ..path.estimate };
        self.filtered(Node { op: Operator::Join(join), inputs, estimate }, rest).map(Some)
    }

    fn outer_key(&self, table: &BoundTable, condition: &Expr) -> Option<JoinKey> {
        let (a, b, nulls_match) = as_equality(condition)?;
        let reads_only = |value: &Expr, is_allowed: &dyn Fn(_) -> bool| {
            reads(value, is_allowed) && !reads(value, &|column| !is_allowed(column))
        };
        let (outer, own) = [(a, b), (b, a)].into_iter().find(|(outer, own)| {
            reads_only(outer, &|column| self.repetition.outer.contains(&column))
                && reads_only(own, &|column| table.has(column))
        })?;
        Some(JoinKey { nulls_match, ..JoinKey::equating(outer, own)? })
    }
}

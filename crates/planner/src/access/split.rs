//! Answers an OR with an index scan for each arm.
//!
//! A row belongs to the first arm that it passes, so the scans give no row twice and need no memory.

use std::sync::Arc;

use stampede_base::Result;
use stampede_plan::{BoundIndex, BoundTable, ColumnId, ColumnInfo, Estimate, Expr, ExprOp, Node, Operator};
use stampede_types::Type;

use super::Path;
use crate::build::{Planner, Want};
use crate::expr::{conjuncts, is_repeatable, renamed, restrictions};

/// Each arm repeats those before it.
const MAX_ARMS: usize = 64;

impl Planner<'_> {
    /// The cheapest way to split an OR, if it beats `rival`, which reads the table once.
    pub(super) fn split_path(
        &self,
        table: &Arc<BoundTable>,
        conditions: &[Expr],
        want: Want<'_>,
        rival: &Path,
    ) -> Option<Path> {
        let settings = self.context.settings;
        // A list of values is better searched for in one scan.
        let is_list = |or: &Expr| {
            restrictions(or, &|column| table.columns.contains(&column)).iter().any(|it| it.is_exact)
        };
        let is_candidate = |or: &Expr| {
            let least_cost = or.args.len() as f64 * settings.descent_cost();
            or.op == ExprOp::Or
                && or.args.len() <= MAX_ARMS
                && least_cost < rival.penalty + rival.estimate.total_cost
                && is_repeatable(or)
                && !is_list(or)
        };
        let path_for = |position: usize| {
            let mut total_cost = 0.0;
            for arm in &conditions[position].args {
                let own = with_arm(conditions, position, arm);
                let path = self.single_path(table, &own, Want::all(want.columns));
                total_cost +=
                    path.access.filter(|it| !it.conditions.is_empty()).map(|_| path.estimate.total_cost)?;
            }
            let estimate = Estimate { startup_cost: settings.descent_cost(), total_cost, ..rival.estimate };
            Some(Path { split: Some(position), ..Path::sequential(estimate) })
        };
        let candidates = (0..conditions.len()).filter(|&position| is_candidate(&conditions[position]));
        let paths = candidates
            .filter(|_| settings.enable_bitmapscan && !table.indexes.is_empty())
            .filter_map(path_for);
        let best = paths.min_by(|a, b| a.estimate.total_cost.total_cmp(&b.estimate.total_cost))?;
        (self.path_cost(&best, want) < self.path_cost(rival, want)).then_some(best)
    }

    /// The scans for the arms of the OR at `position`, appended under the table's own columns.
    pub(super) fn split_scan(
        &mut self,
        table: &BoundTable,
        conditions: Vec<Expr>,
        (position, estimate): (usize, Estimate),
        want: Want<'_>,
    ) -> Result<Node> {
        let (columns, arms): (Vec<_>, _) = (table.all_columns().collect(), &conditions[position].args);
        let above: Vec<_> = conditions.iter().filter(|it| !is_repeatable(it)).cloned().collect();
        let mut needed = want.columns.clone();
        above.iter().for_each(|condition| condition.collect_columns(&mut needed));
        let (mut inputs, mut sources) = (Vec::new(), Vec::new());
        for (number, arm) in arms.iter().enumerate() {
            let copy = self.mention_again(table, table.alias.clone());
            let own: Vec<_> = copy.all_columns().collect();
            let fails = |earlier: &Expr| Expr::new(ExprOp::Is(true), [earlier.clone()], Type::BOOL).negated();
            let tests =
                with_arm(&conditions, position, arm).into_iter().chain(arms[..number].iter().map(fails));
            let tests: Vec<_> = tests.map(|test| renamed(&test, &columns, &own)).collect();
            let wanted = columns.iter().zip(&own).filter(|(column, _)| needed.contains(column));
            let wanted = wanted.map(|(_, &own)| own).collect();
            let path = self.single_path(&copy, &tests, Want::all(&wanted));
            inputs.push(self.scan_by(copy, tests, path)?.node);
            sources.push(own);
        }
        self.filtered(Node { op: Operator::Append { columns, sources }, inputs, estimate }, above)
    }

    /// A mention of the same table, with columns of its own.
    pub fn mention_again(&mut self, table: &BoundTable, alias: String) -> Arc<BoundTable> {
        let mut copy_of = |id: ColumnId| {
            let info = ColumnInfo { qualifier: Some(alias.clone()), ..self.columns[id].clone() };
            self.columns.add(info)
        };
        let columns: Vec<_> = table.columns.iter().map(|&id| copy_of(id)).collect();
        let writer = table.writer.map(&mut copy_of);
        let (row_id, rename) = (copy_of(table.row_id), |expr| renamed(expr, &table.columns, &columns));
        let indexes = table.indexes.iter().map(|BoundIndex { index, keys, predicate }| BoundIndex {
            index: index.clone(),
            keys: keys.iter().map(rename).collect(),
            predicate: predicate.as_ref().map(rename),
        });
        let indexes = indexes.collect();
        let copy = Arc::new(BoundTable { alias, columns, row_id, writer, indexes, ..table.clone() });
        self.relations.add_table(&copy);
        copy
    }
}

/// The conditions that can be repeated, with `arm` in place of the OR at `position`.
fn with_arm(conditions: &[Expr], position: usize, arm: &Expr) -> Vec<Expr> {
    let all = conditions[..position].iter().chain(conjuncts(arm)).chain(&conditions[position + 1..]);
    all.filter(|condition| is_repeatable(condition)).cloned().collect()
}

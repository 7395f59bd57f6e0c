//! Repeats a LIMIT in the branches of a UNION, where an index may serve it.
//!
//! The first n rows of a UNION ALL are among the first n of each branch, and those of a UNION among each branch's first
//! n distinct rows.

use stampede_plan::{Aggregate, ColumnId, Expr, Node, Operator, SortKey};

use super::Planner;
use super::order::first_rows;
use super::presorted::{reads_indexed_table, rows_read};
use super::pushdown::for_branches;
use crate::expr::is_repeatable;
use crate::rewrite::take_node;

impl Planner<'_> {
    /// Changes the branches that read one indexed table.
    pub(super) fn limit_branches(&mut self, limit: &mut Node) -> Option<()> {
        let (count, mut node) = (rows_read(&limit.op)?, &mut limit.inputs[0]);
        while matches!(node.op, Operator::Compute(_)) {
            node = &mut node.inputs[0];
        }
        let mut order = Vec::new();
        if let Operator::Sort { keys, .. } = &node.op {
            order.clone_from(keys);
            node = &mut node.inputs[0];
        }
        let mut distinct = None;
        if let Operator::Aggregate(Aggregate { keys, calls, sets: None, .. }) = &node.op
            && calls.is_empty()
            && !keys.is_empty()
        {
            for key in &mut order {
                key.column = keys.iter().find(|(id, _)| *id == key.column)?.1.as_column()?;
            }
            distinct = Some(keys.iter().map(|(_, key)| key.as_column()).collect::<Option<Vec<_>>>()?);
            node = &mut node.inputs[0];
        }
        filter_branches(node);
        let Node { op: Operator::Append { columns, sources }, inputs, .. } = node else { return None };
        if let Some(kept) = &distinct {
            // A branch that is made distinct offers no other columns.
            let positions = positions_in(columns, kept.iter().copied())?;
            for list in sources.iter_mut().chain([&mut *columns]) {
                *list = positions.iter().map(|&position| list[position]).collect();
            }
        } else if order.is_empty() {
            return None;
        }
        let positions = positions_in(columns, order.iter().map(|key| key.column))?;
        for (branch, own) in inputs.iter_mut().zip(sources).filter(|(branch, _)| reads_indexed_table(branch))
        {
            let mut rows = take_node(branch);
            if distinct.is_some() {
                rows = rows.then(Operator::Aggregate(Aggregate::new(self.as_group_keys(own), Vec::new())));
            }
            let keys = order
                .iter()
                .zip(&positions)
                .map(|(key, &position)| SortKey { column: own[position], ..*key });
            *branch = first_rows(rows, keys.collect(), count.clone(), Vec::new());
        }
        Some(())
    }

    /// Replaces each column by that of a key which reads it.
    fn as_group_keys(&mut self, columns: &mut [ColumnId]) -> Vec<(ColumnId, Expr)> {
        let as_key = |column: &mut ColumnId| {
            let value = self.column_expr(*column);
            *column = self.column_like(*column);
            (*column, value)
        };
        columns.iter_mut().map(as_key).collect()
    }
}

/// Moves a filter on a UNION ALL into its branches.
fn filter_branches(node: &mut Node) {
    if let (Operator::Filter(conditions), [below]) = (&node.op, &mut node.inputs[..])
        && let Operator::Append { columns, sources } = &below.op
        && conditions.iter().all(is_repeatable)
    {
        for (branch, own) in below.inputs.iter_mut().zip(for_branches(conditions, columns, sources)) {
            *branch = take_node(branch).filter(own);
        }
        *node = take_node(below);
    }
}

fn positions_in(all: &[ColumnId], columns: impl Iterator<Item = ColumnId>) -> Option<Vec<usize>> {
    columns.map(|column| all.iter().position(|&it| it == column)).collect()
}

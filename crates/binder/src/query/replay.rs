//! Works out what a locking query must do again when a lock brings in a newer version of a row.
//!
//! The row keeps the partners that it was joined to. Whatever was computed from it is computed again, each
//! condition that read it is tested again, and an outer join whose conditions now fail gives NULLs. A subquery
//! that groups, limits or sorts its rows keeps its earlier result, as in PostgreSQL.

use stampede_base::{Result, stack};
use stampede_plan::{
    ColumnId, ColumnSet, Columns, Expr, JoinKind, LockRows, Node, Operator, Replay, RowLock,
};
use stampede_types::Type;

/// The node that takes `locks` on the rows of `input`.
pub(super) fn locking(input: &mut Node, locks: Vec<RowLock>, columns: &mut Columns) -> Result<LockRows> {
    let mut walk = Walk {
        changed: locks.iter().flat_map(|lock| lock.source.all_columns()).collect(),
        locked_rows: locks.iter().map(|lock| lock.source.row_id).collect(),
        steps: Vec::new(),
        columns,
    };
    let recheck = walk.conditions_in(input)?;
    Ok(LockRows { locks, replay: walk.steps, recheck })
}

struct Walk<'a> {
    /// The columns that may have new values after the steps so far.
    changed: ColumnSet,
    locked_rows: ColumnSet,
    steps: Vec<Replay>,
    columns: &'a mut Columns,
}

impl Walk<'_> {
    /// Adds the steps for `node`, and returns the conditions that its row must pass again.
    fn conditions_in(&mut self, node: &mut Node) -> Result<Vec<Expr>> {
        stack::check_depth()?;
        let is_locked = |input: &Node| !input.offered_columns().is_disjoint(&self.locked_rows);
        match (&node.op, node.inputs.as_mut_slice()) {
            (Operator::Sort { .. }, [input]) if is_locked(input) => self.conditions_in(input),
            (Operator::Filter(conditions), [input]) => {
                Ok([self.conditions_in(input)?, self.affected(conditions)].concat())
            }
            (Operator::Compute(values), [input]) => {
                let below = self.conditions_in(input)?;
                self.compute(values.iter().map(|(id, value)| (*id, value)));
                Ok(below)
            }
            (Operator::Values { columns, rows }, []) if rows.len() == 1 => {
                self.compute(columns.iter().copied().zip(&rows[0]));
                Ok(Vec::new())
            }
            (Operator::Join(join), [left, right]) => match join.kind {
                JoinKind::Inner => Ok([
                    self.conditions_in(left)?,
                    self.conditions_in(right)?,
                    self.affected(&join.conditions),
                ]
                .concat()),
                JoinKind::Left => self.outer_join(left, right, &join.conditions),
                JoinKind::Right => self.outer_join(right, left, &join.conditions),
                _ => Ok(Vec::new()),
            },
            _ => Ok(Vec::new()),
        }
    }

    fn compute<'e>(&mut self, values: impl Iterator<Item = (ColumnId, &'e Expr)>) {
        for (id, value) in values {
            if self.is_affected(value) {
                self.changed.insert(id);
                self.steps.push(Replay::Compute(id, value.clone()));
            }
        }
    }

    fn outer_join(&mut self, kept: &mut Node, padded: &mut Node, on: &[Expr]) -> Result<Vec<Expr>> {
        let passed = self.conditions_in(kept)?;
        let first_step = self.steps.len();
        let mut conditions = self.conditions_in(padded)?;
        let is_recomputed = self.steps.len() > first_step;
        if !is_recomputed && conditions.is_empty() && !on.iter().any(|condition| self.is_affected(condition))
        {
            return Ok(passed);
        }
        conditions.extend_from_slice(on);
        if is_recomputed && !is_one_row(padded) {
            conditions.insert(0, self.was_matched(padded));
        }
        let columns = padded.offered_columns();
        self.changed.extend(&columns);
        self.steps.push(Replay::Pad { unless: conditions, columns });
        Ok(passed)
    }

    /// A row that had no partner gains none, whatever is computed for it.
    fn was_matched(&mut self, padded: &mut Node) -> Expr {
        let presence = self.columns.add_computed(Type::BOOL);
        *padded =
            std::mem::replace(padded, Node::single_row()).compute(vec![(presence, Expr::boolean(true))]);
        Expr::column(presence, Type::BOOL).tested_for_null().negated()
    }

    fn affected(&self, conditions: &[Expr]) -> Vec<Expr> {
        conditions.iter().filter(|condition| self.is_affected(condition)).cloned().collect()
    }

    fn is_affected(&self, expr: &Expr) -> bool {
        !expr.columns().is_disjoint(&self.changed)
    }
}

/// Whether `node` makes its row from outer columns alone, and is made again in full.
fn is_one_row(node: &Node) -> bool {
    match &node.op {
        Operator::Compute(_) | Operator::Filter(_) => is_one_row(&node.inputs[0]),
        op => matches!(op, Operator::Values { columns, rows } if columns.is_empty() && rows.len() == 1),
    }
}

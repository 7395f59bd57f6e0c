//! MERGE, and any write to a view that has INSTEAD OF triggers.
//!
//! A join gives its rows in no promised order. So unless triggers or RETURNING would show the order, a batch is
//! sorted by clause, and each clause takes all of its rows at once.

mod action;

use std::sync::Arc;

use stampede_base::sqlstate::CARDINALITY_VIOLATION;
use stampede_base::{Error, Result, RowId};
use stampede_catalog::TriggerEvent;
use stampede_eval::Predicate;
use stampede_plan::{self as plan, ColumnId, Node};
use stampede_storage::{Outcome, Snapshot};
use stampede_vector::{Batch, Vector};

use self::action::Action;
use super::input::{Portion, for_each_batch};
use super::recheck::{SourceTable, Verdict, target, verdict};
use super::returned::Returned;
use super::{row_ids, stored_column};
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::stream::{Operator, Stream};

struct Merge {
    input: Arc<dyn Operator>,
    /// A view has none.
    source: Option<SourceTable>,
    /// For each of the input's columns, whether it is the written table's.
    is_own: Vec<bool>,
    row_id: usize,
    clauses: Vec<(Predicate, Option<Action>)>,
    recheck: Predicate,
    takes_unmatched_targets: bool,
    is_order_shown: bool,
    /// Whether each clause's condition must see what triggers did for the rows before.
    takes_rows_in_turn: bool,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    merge: &plan::Merge,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let (input, columns) = compiler.compile_below(node, wanted)?;
    let clauses = merge.clauses.iter().map(|clause| {
        let action = Action::compile(compiler, (merge, &clause.action), &columns, wanted)?;
        Ok((Predicate::compile(&clause.conditions, &columns, compiler)?, action))
    });
    let clauses = clauses.collect::<Result<_>>()?;
    let source =
        merge.source.table.file.map(|_| SourceTable::compile(compiler.storage, &merge.source, &columns));
    Ok(Arc::new(Merge {
        input,
        source: source.transpose()?,
        is_own: columns.iter().map(|&id| stored_column(&merge.source, id).is_some()).collect(),
        row_id: positions([merge.source.row_id], &columns)?[0],
        clauses,
        recheck: Predicate::compile(&merge.recheck, &columns, compiler)?,
        takes_unmatched_targets: merge.takes_unmatched_targets,
        is_order_shown: !wanted.is_empty() || !merge.target.rules.triggers.is_empty(),
        takes_rows_in_turn: merge.target.has_triggers_between_rows(),
    }))
}

impl Operator for Merge {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let mut actions: Vec<_> = self.clauses.iter().filter_map(|(_, action)| action.as_ref()).collect();
        actions.sort_by_key(|action| {
            (action.event != TriggerEvent::Insert, action.event == TriggerEvent::Delete)
        });
        actions.iter().try_for_each(|action| action.triggers().begin_statement(context))?;
        let mut returned = Returned::default();
        for_each_batch(
            &self.input,
            Portion::AsGiven.unless_in_turn(self.takes_rows_in_turn),
            context,
            |batch| self.merge(&batch, context.snapshot(), &mut returned, context),
        )?;
        actions.iter().rev().try_for_each(|action| action.triggers().end_statement(context))?;
        Ok(Box::new(returned))
    }
}

impl Merge {
    fn merge(
        &self,
        batch: &Batch,
        snapshot: &Snapshot,
        returned: &mut Returned,
        context: &Context,
    ) -> Result<()> {
        let mut chosen = self.choose_clauses(batch, context)?;
        if self.is_order_shown {
            chosen.sort_unstable_by_key(|&(_, row)| row);
        }
        for run in chosen.chunk_by(|a, b| a.0 == b.0) {
            let Some(action) = &self.clauses[run[0].0].1 else { continue };
            for part in run.chunks(if action.takes_rows_in_turn() { 1 } else { run.len() }) {
                let rows = batch.clone().filter(&part.iter().map(|&(_, row)| row).collect::<Vec<_>>());
                self.act(action, &rows, snapshot, returned, context)?;
            }
        }
        Ok(())
    }

    /// Each (clause, row), by clause.
    fn choose_clauses(&self, batch: &Batch, context: &Context) -> Result<Vec<(usize, u32)>> {
        let (mut chosen, mut open) = (Vec::with_capacity(batch.rows), Vec::from_iter(0..batch.rows as u32));
        for (clause, (condition, _)) in self.clauses.iter().enumerate() {
            let (first, selected) = (chosen.len(), condition.select(&batch.clone().filter(&open), context)?);
            chosen.extend(selected.into_iter().map(|position| (clause, open[position as usize])));
            let mut taken = chosen[first..].iter().peekable();
            open.retain(|&row| taken.next_if(|it| it.1 == row).is_none());
        }
        Ok(chosen)
    }

    fn act(
        &self,
        action: &Action,
        batch: &Batch,
        snapshot: &Snapshot,
        returned: &mut Returned,
        context: &Context,
    ) -> Result<()> {
        let rows = row_ids(&batch.columns[self.row_id]);
        let (outcomes, outputs) = action.apply(batch, &target(&rows, snapshot, context), context)?;
        if outcomes.iter().all(|&outcome| outcome == Outcome::Done) {
            return returned.push(outputs, context);
        } else if outcomes.contains(&Outcome::ChangedByThisCommand) {
            return Err(Error::new(CARDINALITY_VIOLATION, "MERGE command cannot affect row a second time")
                .hint("Ensure that not more than one source row matches any one target row."));
        }
        for (position, &outcome) in outcomes.iter().enumerate() {
            let row = || batch.slice(position..position + 1);
            match verdict(outcome, "updated or deleted", context)? {
                Verdict::Keep => returned.push(outputs.slice(position..position + 1), context)?,
                Verdict::Recheck => self.merge_newest(row(), rows[position], returned, context)?,
                Verdict::Skip if outcome == Outcome::Deleted => {
                    self.merge(&self.one_side(row(), false), snapshot, returned, context)?
                }
                Verdict::Skip => {}
            }
        }
        Ok(())
    }

    /// Starts again with the newest version of a row, which is now locked. If it no longer joins, each side goes on
    /// alone.
    fn merge_newest(
        &self,
        mut row: Batch,
        id: RowId,
        returned: &mut Returned,
        context: &Context,
    ) -> Result<()> {
        let Some(source) = &self.source else { return Ok(()) };
        let newest = source.refresh(&mut row, id, context)?;
        if !self.recheck.select(&row, context)?.is_empty() {
            return self.merge(&row, &newest, returned, context);
        } else if self.takes_unmatched_targets {
            self.merge(&self.one_side(row.clone(), true), &newest, returned, context)?;
        }
        self.merge(&self.one_side(row, false), &newest, returned, context)
    }

    /// A joined row with NULLs for the other side.
    fn one_side(&self, mut row: Batch, keeps_target: bool) -> Batch {
        for (column, _) in
            row.columns.iter_mut().zip(&self.is_own).filter(|(_, is_own)| **is_own != keeps_target)
        {
            *column = Arc::new(Vector::repeat(column.layout(), None, 1));
        }
        row
    }
}

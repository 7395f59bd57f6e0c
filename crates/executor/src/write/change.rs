//! UPDATE and DELETE.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::{Predicate, Projection};
use stampede_plan::{self as plan, ColumnId, Node};
use stampede_storage::{Outcome, Outcomes, Snapshot, Target};
use stampede_vector::Batch;

use super::deleter::Deleter;
use super::input::{Portion, for_each_batch};
use super::recheck::{SourceTable, settle, target};
use super::returned::Returned;
use super::row_ids;
use super::updater::Updater;
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::stream::{Operator, Stream};

struct Change {
    input: Arc<dyn Operator>,
    source: SourceTable,
    recheck: Predicate,
    action: Action,
    /// Positions among the input's columns, followed for an update by those of the new row.
    outputs: Vec<usize>,
}

enum Action {
    Update { values: Projection, updater: Box<Updater> },
    Delete(Box<Deleter>),
}

pub(crate) fn compile_update(
    compiler: &mut Compiler<'_>,
    node: &Node,
    update: &plan::Update,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let (input, columns) = compiler.compile_below(node, wanted)?;
    let updater = Box::new(Updater::compile(compiler.storage, &update.target, &update.assignments, wanted)?);
    let values = Projection::compile(
        update.assignments.iter().map(|assignment| &assignment.value),
        &columns,
        compiler,
    )?;
    Ok(Arc::new(Change {
        input,
        source: SourceTable::compile(compiler.storage, &update.source, &columns)?,
        recheck: Predicate::compile(&update.recheck, &columns, compiler)?,
        outputs: positions(wanted.iter().copied(), &[columns.as_slice(), &updater.columns].concat())?,
        action: Action::Update { values, updater },
    }))
}

pub(crate) fn compile_delete(
    compiler: &mut Compiler<'_>,
    node: &Node,
    delete: &plan::Delete,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let (input, columns) = compiler.compile_below(node, wanted)?;
    let source = SourceTable::compile(compiler.storage, &delete.source, &columns)?;
    Ok(Arc::new(Change {
        input,
        source,
        recheck: Predicate::compile(&delete.recheck, &columns, compiler)?,
        action: Action::Delete(Box::new(Deleter::compile(compiler.storage, &delete.source)?)),
        outputs: positions(wanted.iter().copied(), &columns)?,
    }))
}

impl Operator for Change {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let (triggers, portion) = match &self.action {
            Action::Update { updater, .. } => {
                (&updater.triggers, Portion::AsGiven.unless_in_turn(updater.takes_rows_in_turn()))
            }
            Action::Delete(deleter) => {
                (&deleter.triggers, Portion::Gathered.unless_in_turn(deleter.triggers.see_each_row()))
            }
        };
        triggers.begin_statement(context)?;
        let mut returned = Returned::default();
        for_each_batch(&self.input, portion, context, |batch| {
            returned.push(self.change(&batch, context.snapshot(), context)?, context)
        })?;
        triggers.end_statement(context)?;
        Ok(Box::new(returned))
    }
}

impl Change {
    /// Changes the rows of `batch`, as `snapshot` saw them, and returns the outputs of those that were changed.
    fn change(&self, batch: &Batch, snapshot: &Snapshot, context: &Context) -> Result<Batch> {
        let rows = row_ids(&batch.columns[self.source.row_id]);
        let (outcomes, new) = self.apply(batch, &target(&rows, snapshot, context), context)?;
        let column = |&position: &usize| {
            batch
                .columns
                .get(position)
                .unwrap_or_else(|| &new.columns[position - batch.columns.len()])
                .clone()
        };
        let outputs = match outcomes.contains(&Outcome::Done) {
            true => Batch { columns: self.outputs.iter().map(column).collect(), rows: batch.rows },
            false => Batch::default(),
        };
        let recheck = |position: usize| {
            let mut row = batch.slice(position..position + 1);
            let newest = self.source.refresh(&mut row, rows[position], context)?;
            let qualifies = !self.recheck.select(&row, context)?.is_empty();
            qualifies.then(|| self.change(&row, &newest, context)).transpose()
        };
        let change = if matches!(self.action, Action::Delete { .. }) { "deleted" } else { "updated" };
        settle(outputs, &outcomes, change, recheck, context)
    }

    fn apply(&self, batch: &Batch, target: &Target<'_>, context: &Context) -> Result<(Outcomes, Batch)> {
        match &self.action {
            Action::Update { values, updater } => {
                updater.update(target, values.evaluate(batch, context)?, context)
            }
            Action::Delete(deleter) => Ok((deleter.delete(target, context)?, Batch::default())),
        }
    }
}

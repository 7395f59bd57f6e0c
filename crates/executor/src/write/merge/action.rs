//! What one WHEN clause does with its rows.

use std::sync::Arc;

use stampede_base::Result;
use stampede_catalog::TriggerEvent;
use stampede_eval::Projection;
use stampede_plan::{self as plan, Assignment, ColumnId, MergeAction};
use stampede_storage::{Outcome, Outcomes, Target};
use stampede_types::Type;
use stampede_vector::{Batch, Layout, Vector};

use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::write::deleter::Deleter;
use crate::write::insert::Destination;
use crate::write::triggers::Triggers;
use crate::write::updater::Updater;
use crate::write::{SKIPPED, row_id_vector};

pub(super) struct Action {
    pub event: TriggerEvent,
    /// The new row or the assigned columns, over the input.
    values: Projection,
    writer: Writer,
    outputs: Vec<Output>,
}

enum Writer {
    Insert(Destination),
    Update(Box<Updater>),
    Delete(Deleter),
    /// A view's triggers, and where the input has its old row.
    Instead(Triggers, Vec<usize>),
}

enum Output {
    Input(usize),
    /// A position in the row that the writer gives.
    New(usize),
    Null(Layout),
    ActionName,
}

impl Action {
    /// Batches will have the columns `input`. `None` for DO NOTHING.
    pub fn compile(
        compiler: &mut Compiler<'_>,
        (merge, action): (&plan::Merge, &MergeAction),
        input: &[ColumnId],
        wanted: &[ColumnId],
    ) -> Result<Option<Self>> {
        let (target, is_view) = (&merge.target, merge.target.table.file.is_none());
        let (event, values, assignments) = match action {
            MergeAction::Nothing => return Ok(None),
            MergeAction::Insert(row) => (TriggerEvent::Insert, row.clone(), &[][..]),
            MergeAction::Update(set) if is_view => (TriggerEvent::Update, updated_row(merge, set), &set[..]),
            MergeAction::Update(set) => {
                (TriggerEvent::Update, set.iter().map(|it| it.value.clone()).collect(), &set[..])
            }
            MergeAction::Delete => (TriggerEvent::Delete, Vec::new(), &[][..]),
        };
        let writer = match event {
            _ if is_view => {
                let listed: Vec<_> = assignments.iter().map(|assignment| assignment.position).collect();
                let old = positions(merge.source.columns.iter().copied(), input)?;
                Writer::Instead(Triggers::compile(target, event, &listed)?, old)
            }
            TriggerEvent::Insert => Writer::Insert(Destination::compile(compiler.storage, target)?),
            TriggerEvent::Update => {
                Writer::Update(Box::new(Updater::compile(compiler.storage, target, assignments, wanted)?))
            }
            _ => Writer::Delete(Deleter::compile(compiler.storage, target)?),
        };
        let new: Vec<_> = match &writer {
            Writer::Update(updater) => updater.columns.clone(),
            _ => target.all_columns().filter(|_| event != TriggerEvent::Delete).collect(),
        };
        let output = |id: &ColumnId| match [input, &new].map(|columns| columns.iter().position(|it| it == id))
        {
            _ if *id == merge.action_name => Output::ActionName,
            [Some(position), _] => Output::Input(position),
            [_, Some(position)] => Output::New(position),
            _ => Output::Null(compiler.type_of(*id).layout()),
        };
        let outputs = wanted.iter().map(output).collect();
        Ok(Some(Self { event, values: Projection::compile(&values, input, compiler)?, writer, outputs }))
    }

    pub fn triggers(&self) -> &Triggers {
        match &self.writer {
            Writer::Insert(destination) => &destination.triggers,
            Writer::Update(updater) => &updater.triggers,
            Writer::Delete(deleter) => &deleter.triggers,
            Writer::Instead(triggers, _) => triggers,
        }
    }

    pub fn takes_rows_in_turn(&self) -> bool {
        match &self.writer {
            Writer::Update(updater) => updater.takes_rows_in_turn(),
            Writer::Instead(..) => true,
            _ => self.triggers().see_each_row(),
        }
    }

    /// Returns what became of each row, and the outputs that each has if it was changed.
    pub fn apply(&self, batch: &Batch, target: &Target<'_>, context: &Context) -> Result<(Outcomes, Batch)> {
        let values = self.values.evaluate(batch, context)?;
        let all_or_none = |written: Option<Batch>| {
            let outcome = if written.is_some() { Outcome::Done } else { SKIPPED };
            (Outcomes::from_elem(outcome, batch.rows), written.unwrap_or_default())
        };
        let (outcomes, new) = match &self.writer {
            Writer::Insert(destination) => all_or_none(destination.insert(values, true, context)?),
            Writer::Update(updater) => updater.update(target, values, context)?,
            Writer::Delete(deleter) => (deleter.delete(target, context)?, Batch::default()),
            Writer::Instead(triggers, old) => {
                let old = batch.project(old.iter().copied());
                let row = if self.event == TriggerEvent::Delete { old.clone() } else { values };
                let old = Some(&old).filter(|_| self.event != TriggerEvent::Insert);
                let mut written = triggers.before_row(old, row, context)?;
                // Any id will do to show that there is a new row.
                written.iter_mut().for_each(|row| {
                    row.columns.push(Arc::new(row_id_vector(&[stampede_base::RowId::from_i64(0)])))
                });
                all_or_none(written)
            }
        };
        if !outcomes.contains(&Outcome::Done) {
            return Ok((outcomes, Batch::default()));
        }
        let repeated = |layout, value| Arc::new(Vector::repeat(layout, value, batch.rows));
        let column = |output: &Output| match *output {
            Output::Input(position) => batch.columns[position].clone(),
            Output::New(position) => new.columns[position].clone(),
            Output::Null(layout) => repeated(layout, None),
            Output::ActionName => repeated(Type::TEXT.layout(), Some(self.event.name().as_bytes())),
        };
        Ok((outcomes, Batch { columns: self.outputs.iter().map(column).collect(), rows: batch.rows }))
    }
}

fn updated_row(merge: &plan::Merge, assignments: &[Assignment]) -> Vec<plan::Expr> {
    let mut row: Vec<_> =
        (0..merge.source.columns.len()).map(|position| merge.source.column_expr(position)).collect();
    assignments.iter().for_each(|assignment| row[assignment.position] = assignment.value.clone());
    row
}

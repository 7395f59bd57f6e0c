//! UPDATE and DELETE.

use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_eval::{Predicate, Projection};
use stampede_plan::{self as plan, ColumnId, ColumnSet, Node};
use stampede_storage::{IndexKeys, Outcomes, Snapshot, Target};
use stampede_vector::Batch;

use super::indexes::Indexes;
use super::recheck::{SourceTable, settle, target};
use super::returned::Returned;
use super::updater::Updater;
use super::{fetch, row_ids, stored_column};
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::gather::in_order;
use crate::index::entries::EntryMaker;
use crate::stream::{ANY_ROWS, Operator, Stream, Surplus};

struct Change {
    input: Arc<dyn Operator>,
    source: SourceTable,
    recheck: Predicate,
    action: Action,
    /// Positions among the input's columns, followed for an update by those of the new row.
    outputs: Vec<usize>,
}

enum Action {
    Update {
        values: Projection,
        updater: Box<Updater>,
    },
    /// The indexes read the stored columns `indexed`.
    Delete {
        indexed: Vec<usize>,
        indexes: Indexes,
    },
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
    let (table, source) = (&delete.source, SourceTable::compile(compiler.storage, &delete.source, &columns)?);
    let read: ColumnSet =
        table.indexes.iter().flat_map(|index| EntryMaker::columns_read(table, index)).collect();
    let (read, indexed): (Vec<_>, _) =
        read.into_iter().filter_map(|id| Some((id, stored_column(table, id)?))).unzip();
    let indexes = Indexes::compile(compiler.storage, table, &source.handle, table.indexes.iter(), &read)?;
    Ok(Arc::new(Change {
        input,
        source,
        recheck: Predicate::compile(&delete.recheck, &columns, compiler)?,
        action: Action::Delete { indexed, indexes },
        outputs: positions(wanted.iter().copied(), &columns)?,
    }))
}

impl Operator for Change {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let at_once = match &self.action {
            Action::Update { updater, .. } if updater.takes_rows_in_turn() => 1,
            _ => ANY_ROWS,
        };
        let mut input = in_order(self.input.clone().open(context)?, context)?;
        let (mut surplus, mut returned) = (Surplus::default(), Returned::default());
        while let Some(batch) = surplus.take(at_once, || input.next(ANY_ROWS))? {
            backend::check_interrupts()?;
            returned.push(self.change(&batch, context.snapshot(), context)?, context)?;
        }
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
        let outputs = Batch { columns: self.outputs.iter().map(column).collect(), rows: batch.rows };
        let recheck = |position: usize| {
            let mut row = batch.slice(position..position + 1);
            let newest = self.source.refresh(&mut row, rows[position], context)?;
            let qualifies = !self.recheck.select(&row, context)?.is_empty();
            qualifies.then(|| self.change(&row, &newest, context)).transpose()
        };
        settle(outputs, &outcomes, recheck, context)
    }

    fn apply(&self, batch: &Batch, target: &Target<'_>, context: &Context) -> Result<(Outcomes, Batch)> {
        match &self.action {
            Action::Update { values, updater } => {
                updater.update(target, values.evaluate(batch, context)?, context)
            }
            Action::Delete { indexed, indexes } => {
                let old = fetch(&self.source.handle, target.snapshot, indexed, target.rows, context)?;
                let entries = indexes.entries(&old, context)?;
                let keys: Vec<IndexKeys> = indexes
                    .list
                    .iter()
                    .zip(&entries)
                    .map(|(index, old)| old.for_index(&index.handle))
                    .collect();
                Ok((context.transaction().delete(&self.source.handle, target, &keys)?, Batch::default()))
            }
        }
    }
}

//! INSERT … ON CONFLICT. Each row sees those before it, so they go one at a time.

use std::sync::Arc;

use stampede_base::sqlstate::CARDINALITY_VIOLATION;
use stampede_base::{Error, Result, RowId, backend};
use stampede_eval::{Predicate, Projection};
use stampede_plan::{self as plan, ColumnId, ColumnSet, ConflictAction};
use stampede_storage::Conflict;
use stampede_vector::{Batch, Layout, Vector};

use super::insert::Destination;
use super::recheck::{Verdict, serialization_failure, target, verdict};
use super::triggers::Triggers;
use super::updater::Updater;
use super::{fetch, row_id_vector, stored_column};
use crate::compile::{Compiler, positions};
use crate::context::{Context, Isolation};
use crate::index::entries::RowEntries;

pub(super) struct OnConflict {
    arbiters: Vec<usize>,
    update: Option<Update>,
    /// For a row that is inserted: a position among the table's columns and its row id, or else a column of
    /// the row that was not there.
    outputs: Vec<Result<usize, Layout>>,
}

/// Works on a row that has the proposed columns, then those read of the existing row, then the new row's.
struct Update {
    existing: Vec<usize>,
    condition: Predicate,
    values: Projection,
    updater: Updater,
    outputs: Vec<usize>,
}

impl OnConflict {
    pub fn compile(
        compiler: &mut Compiler<'_>,
        insert: &plan::Insert,
        clause: &plan::OnConflict,
        wanted: &[ColumnId],
    ) -> Result<Self> {
        let stored = |&id: &ColumnId| {
            insert.target.all_columns().position(|column| column == id).ok_or(compiler.type_of(id).layout())
        };
        let (arbiters, outputs) = (clause.arbiters.clone(), wanted.iter().map(stored).collect());
        let ConflictAction::Update { existing, assignments, condition } = &clause.action else {
            return Ok(Self { arbiters, update: None, outputs });
        };
        let values = assignments.iter().map(|assignment| &assignment.value);
        let mut read: ColumnSet = wanted.iter().copied().collect();
        values.clone().chain(condition).for_each(|expr| expr.collect_columns(&mut read));
        let (read, existing): (Vec<_>, _) =
            read.into_iter().filter_map(|id| Some((id, stored_column(existing, id)?))).unzip();
        let columns = [insert.values.as_slice(), &read].concat();
        let updater = Updater::compile(compiler.storage, &insert.target, assignments, wanted)?;
        let update = Update {
            existing,
            condition: Predicate::compile(condition.as_slice(), &columns, compiler)?,
            values: Projection::compile(values, &columns, compiler)?,
            outputs: positions(wanted.iter().copied(), &[columns.as_slice(), &updater.columns].concat())?,
            updater,
        };
        Ok(Self { arbiters, update: Some(update), outputs })
    }

    pub fn update_triggers(&self) -> Option<&Triggers> {
        self.update.as_ref().map(|update| &update.updater.triggers)
    }

    /// Returns the outputs of the rows that were inserted or updated.
    pub fn insert(&self, destination: &Destination, batch: &Batch, context: &Context) -> Result<Batch> {
        (0..batch.rows).try_fold(Batch::default(), |mut outputs, position| {
            outputs.append(&self.insert_one(destination, batch.slice(position..position + 1), context)?);
            Ok(outputs)
        })
    }

    fn insert_one(&self, destination: &Destination, mut row: Batch, context: &Context) -> Result<Batch> {
        let (transaction, entries) = (context.transaction(), destination.indexes.entries(&row, context)?);
        let id = loop {
            backend::check_interrupts()?;
            if let Some(conflict) = self.find_conflict(destination, &entries, context)? {
                return self.resolve(conflict, row, context);
            }
            let before = transaction.savepoint();
            let ids = destination.store(&row, context)?;
            match destination.indexes.try_insert(&entries, &ids, context)? {
                None => break ids[0],
                // Another transaction took the key after the search for it.
                Some(collision) if self.arbiters.contains(&collision.index) => {
                    transaction.rollback_to(before)?
                }
                Some(collision) => return Err(destination.indexes.violation(collision, &row, context)?),
            }
        };
        destination.note(&row, &[id], context)?;
        row.columns.push(Arc::new(row_id_vector(&[id])));
        let column = |output: &Result<usize, Layout>| match *output {
            Ok(position) => row.columns[position].clone(),
            Err(layout) => Arc::new(Vector::repeat(layout, None, 1)),
        };
        Ok(Batch { columns: self.outputs.iter().map(column).collect(), rows: 1 })
    }

    /// The row in the way, locked if it is to be updated.
    fn find_conflict(
        &self,
        destination: &Destination,
        entries: &[RowEntries],
        context: &Context,
    ) -> Result<Option<Conflict>> {
        let lock = self.update.as_ref().map(|update| update.updater.lock_mode);
        for &arbiter in &self.arbiters {
            let (index, key) = (&destination.indexes.list[arbiter].handle, entries[arbiter].keys.get(0));
            if !key.is_empty()
                && !entries[arbiter].exempt.contains(0)
                && let Some(conflict) =
                    context.transaction().find_conflict(index, context.snapshot(), key, lock)?
            {
                return Ok(Some(conflict));
            }
        }
        Ok(None)
    }

    fn resolve(&self, conflict: Conflict, proposed: Batch, context: &Context) -> Result<Batch> {
        if !conflict.is_visible
            && !conflict.is_from_this_command
            && context.execution.isolation != Isolation::ReadCommitted
        {
            return Err(serialization_failure("update"));
        }
        match &self.update {
            None => Ok(Batch::default()),
            Some(_) if conflict.is_from_this_command => {
                Err(Error::new(CARDINALITY_VIOLATION, "ON CONFLICT DO UPDATE command cannot affect row a second time")
                    .hint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values."))
            }
            Some(update) => update.apply(conflict.row, proposed, context),
        }
    }
}

impl Update {
    fn apply(&self, id: RowId, mut row: Batch, context: &Context) -> Result<Batch> {
        let newest = context.transaction().refreshed(context.snapshot());
        row.columns.extend(fetch(&self.updater.handle, &newest, &self.existing, &[id], context)?.columns);
        if self.condition.select(&row, context)?.is_empty() {
            return Ok(Batch::default());
        }
        let (outcomes, new) = self.updater.update(
            &target(&[id], &newest, context),
            self.values.evaluate(&row, context)?,
            context,
        )?;
        // The row is locked, but a subquery or a function among the new values may have changed it.
        if verdict(outcomes[0], "updated", context)? != Verdict::Keep {
            return Ok(Batch::default());
        }
        row.columns.extend(new.columns);
        Ok(row.project(self.outputs.iter().copied()))
    }
}

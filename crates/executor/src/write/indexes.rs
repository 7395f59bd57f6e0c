//! Keeps a table's indexes in step with its rows.

use std::sync::Arc;

use stampede_base::sqlstate::UNIQUE_VIOLATION;
use stampede_base::{Error, Result, RowId};
use stampede_catalog::Index;
use stampede_plan::{BoundIndex, BoundTable, ColumnId};
use stampede_storage::{self as storage, Storage, Uniqueness};
use stampede_vector::{Batch, Layout, Vector};

use super::RowError;
use super::constraints::may_show;
use crate::context::Context;
use crate::events::{Duty, Reaction};
use crate::index::entries::{EntryMaker, RowEntries};
use crate::open_index;

pub(super) struct Indexes {
    table: Arc<BoundTable>,
    pub list: Vec<MaintainedIndex>,
}

pub(super) struct MaintainedIndex {
    pub handle: storage::Index,
    pub maker: EntryMaker,
}

/// An index and a row whose key it already has.
#[derive(Clone, Copy)]
pub(super) struct Collision {
    pub index: usize,
    pub row: usize,
}

impl Indexes {
    /// Batches will have the columns `input`, which include those that `indexes` read.
    pub fn compile<'a>(
        storage: &Storage,
        table: &Arc<BoundTable>,
        handle: &storage::Table,
        indexes: impl Iterator<Item = &'a BoundIndex>,
        input: &[ColumnId],
    ) -> Result<Self> {
        let list = indexes.map(|index| {
            Ok(MaintainedIndex {
                handle: open_index(storage, &index.index, handle)?,
                maker: EntryMaker::compile(table, index, input)?,
            })
        });
        Ok(Self { table: table.clone(), list: list.collect::<Result<_>>()? })
    }

    /// Whether a key is checked as its row is written.
    pub fn any_is_unique(&self) -> bool {
        self.list.iter().any(|index| index.maker.definition.is_unique_at_once())
    }

    /// For each index, the entries of `batch`'s rows.
    pub fn entries(&self, batch: &Batch, context: &Context) -> Result<Vec<RowEntries>> {
        self.list.iter().map(|index| index.maker.make(batch, context)).collect()
    }

    /// Adds the entries of rows that were just stored. Stops at the first collision.
    pub fn try_insert(
        &self,
        entries: &[RowEntries],
        rows: &[RowId],
        context: &Context,
    ) -> Result<Option<Collision>> {
        for (position, (index, entries)) in self.list.iter().zip(entries).enumerate() {
            if index.maker.definition.deferral.is_deferrable() {
                self.insert_deferrable(index, entries, rows, context)?;
                continue;
            }
            let is_unique = index.maker.definition.is_unique;
            let uniqueness = if is_unique {
                Uniqueness::Checked { exempt: &entries.exempt }
            } else {
                Uniqueness::Unchecked
            };
            if let Some(duplicate) =
                context.transaction().insert_entries(&entries.for_index(&index.handle), rows, uniqueness)?
            {
                return Ok(Some(Collision { index: position, row: duplicate.position }));
            }
        }
        Ok(None)
    }

    pub fn insert(
        &self,
        entries: &[RowEntries],
        batch: &Batch,
        rows: &[RowId],
        context: &Context,
    ) -> Result<(), RowError> {
        match self.try_insert(entries, rows, context)? {
            None => Ok(()),
            Some(collision) => {
                Err(RowError { row: Some(collision.row), error: self.violation(collision, batch, context)? })
            }
        }
    }

    pub fn violation(&self, collision: Collision, batch: &Batch, context: &Context) -> Result<Error> {
        let maker = &self.list[collision.index].maker;
        Ok(duplicate_key(
            &self.table,
            &maker.definition,
            &maker.describe(batch, collision.row, context)?,
            context,
        ))
    }

    /// A key that is taken goes in all the same, and is looked at again when its constraint is due.
    fn insert_deferrable(
        &self,
        index: &MaintainedIndex,
        entries: &RowEntries,
        rows: &[RowId],
        context: &Context,
    ) -> Result<()> {
        let (definition, mut taken) = (&index.maker.definition, Vector::new(Layout::Varying));
        for (position, row) in rows.iter().enumerate() {
            let mut entry = RowEntries::default();
            entry.keys.push(entries.keys.get(position));
            entry.payloads.push(entries.payload(position));
            let insert = |unique| {
                context.transaction().insert_entries(&entry.for_index(&index.handle), &[*row], unique)
            };
            let is_exempt = entries.exempt.contains(position);
            if insert(if is_exempt {
                Uniqueness::Unchecked
            } else {
                Uniqueness::Checked { exempt: &entry.exempt }
            })?
            .is_some()
            {
                insert(Uniqueness::Unchecked)?;
                taken.push(Some(entry.keys.get(0)));
            }
        }
        let (object, deferral, count) = (definition.oid, definition.deferral, taken.len());
        if count == 0 {
            return Ok(());
        }
        let reaction = Reaction {
            object,
            duty: Duty::CheckUnique,
            table: definition.table,
            deferral,
            layouts: vec![Layout::Varying],
        };
        context.note_events(&Arc::new(reaction), &Batch::new([taken], count))
    }
}

/// `key` is as messages show it.
pub(crate) fn duplicate_key(table: &BoundTable, index: &Index, key: &str, context: &Context) -> Error {
    let error = Error::new(
        UNIQUE_VIOLATION,
        format!("duplicate key value violates unique constraint \"{}\"", index.name),
    )
    .in_table(&table.schema_name, &table.table.name)
    .in_constraint(&index.name);
    let is_visible = index.keys.iter().all(|key| may_show(&table.table, key.column(), context));
    if is_visible { error.detail(format!("Key {key} already exists.")) } else { error }
}

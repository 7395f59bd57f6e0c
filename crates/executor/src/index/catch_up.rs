//! Brings an index that was built from a snapshot up to date, while the table's writers go on.
//!
//! After each round the index has exactly the entries of one snapshot's rows. A round takes a newer snapshot, and
//! reads the rows that the side log names under both. Keys are unique in any snapshot or the build must fail, so a
//! round removes all old entries before it adds a new one.

use stampede_base::{Result, RowId, progress};
use stampede_btree::Entry;
use stampede_plan::{BoundIndex, BoundTable};
use stampede_storage::{ChangedSlots, Index, OpenSideLog};
use stampede_vector::BATCH_ROWS;

use super::build::Build;
use super::entries::RowEntries;
use crate::context::{Context, Execution};
use crate::handles::open_index;

const CHANGES_PER_TASK: usize = 256;

/// An index that is complete as of some snapshot.
pub struct CatchUp<'a> {
    build: Build<'a>,
    index: Index,
    log: &'a OpenSideLog,
}

#[derive(Clone, Copy)]
enum Pass {
    Remove,
    Add,
}

impl<'a> CatchUp<'a> {
    /// Builds the index. Every transaction that could write when `log` was opened has ended.
    pub fn build(
        execution: Execution,
        table: &'a BoundTable,
        index: &BoundIndex,
        log: &'a OpenSideLog,
    ) -> Result<Self> {
        let build = Build::new(execution, table, index, &[])?;
        // What the build's snapshot sees needs no round.
        log.take(build.context.transaction(), build.context.snapshot());
        build.run(&[])?;
        let index = open_index(build.context.transaction().storage(), &index.index, &build.rows.table)?;
        Ok(Self { build, index, log })
    }

    /// Applies what has committed since the last round.
    pub fn round(&mut self) -> Result<()> {
        let before = &self.build.context;
        let after = before.with_newest_snapshot();
        let changes = self.log.take(after.transaction(), after.snapshot());
        let tasks: Vec<_> = changes.chunks(CHANGES_PER_TASK).collect();
        let _shown = progress::begin(progress::CATCHING_UP, "changes", Some(2 * changes.len() as u64));
        for pass in [Pass::Remove, Pass::Add] {
            before.workers.for_each(tasks.len(), &|_, task| self.apply(pass, tasks[task], &after))?;
        }
        self.build.context = after;
        Ok(())
    }

    fn apply(&self, pass: Pass, changes: &[ChangedSlots], after: &Context) -> Result<()> {
        let mut rows = Vec::new();
        changes.iter().try_for_each(|slots| self.log.list_rows(slots, &mut rows))?;
        for rows in rows.chunks(BATCH_ROWS) {
            stampede_base::backend::check_interrupts()?;
            let (old, new) = (self.versions(rows, &self.build.context)?, self.versions(rows, after)?);
            for (position, &row) in rows.iter().enumerate() {
                match (pass, old.entry(position, row), new.entry(position, row)) {
                    (_, old, new) if old == new => {}
                    (Pass::Remove, Some(old), _) => {
                        after.transaction().remove_built_entry(&self.index, old)?
                    }
                    (Pass::Add, _, Some(new)) => self.add(new, after)?,
                    _ => {}
                }
            }
        }
        progress::advance(changes.len() as u64);
        Ok(())
    }

    fn add(&self, entry: Entry, context: &Context) -> Result<()> {
        let transaction = context.transaction();
        transaction.add_built_entry(&self.index, entry)?;
        if !self.build.rows.maker.may_repeat(entry.key)
            && transaction.is_built_key_repeated(&self.index, entry.key)?
        {
            return Err(self.build.duplicate(entry.row, context));
        }
        Ok(())
    }

    fn versions(&self, ids: &[RowId], context: &Context) -> Result<Versions> {
        let rows = &self.build.rows;
        let fetched =
            context.transaction().fetch(&rows.table, context.snapshot(), &rows.spec.columns, ids)?;
        Ok(Versions { entries: rows.maker.make(&fetched.batch, context)?, absent: fetched.absent })
    }
}

/// The entries of some rows, as one snapshot sees them.
struct Versions {
    entries: RowEntries,
    /// The positions of the rows that it does not see, ascending.
    absent: Vec<u32>,
}

impl Versions {
    fn entry(&self, position: usize, row: RowId) -> Option<Entry<'_>> {
        let present = position - self.absent.binary_search(&(position as u32)).err()?;
        let entry =
            Entry { key: self.entries.keys.get(present), row, payload: self.entries.payload(present) };
        (!entry.key.is_empty()).then_some(entry)
    }
}

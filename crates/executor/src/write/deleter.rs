//! Deletes rows, for DELETE and for MERGE.

use std::sync::Arc;

use stampede_base::Result;
use stampede_base::usage::Use;
use stampede_catalog::TriggerEvent;
use stampede_plan::{BoundTable, ColumnSet};
use stampede_storage::{
    self as storage, IndexKeys, Outcome, Outcomes, RowLockMode, Storage, Target, WaitPolicy,
};

use super::indexes::Indexes;
use super::triggers::Triggers;
use super::watchers::Watchers;
use super::{SKIPPED, fetch, fetch_whole, stored_column};
use crate::context::Context;
use crate::index::entries::EntryMaker;
use crate::open_table;

pub(super) struct Deleter {
    handle: storage::Table,
    oid: stampede_base::Oid,
    /// The stored columns that the indexes read.
    indexed: Vec<usize>,
    indexes: Indexes,
    pub triggers: Triggers,
    watchers: Option<Watchers>,
}

impl Deleter {
    pub fn compile(storage: &Storage, table: &Arc<BoundTable>) -> Result<Self> {
        let handle = open_table(storage, &table.table)?;
        let read: ColumnSet =
            table.indexes.iter().flat_map(|index| EntryMaker::columns_read(table, index)).collect();
        let (read, indexed): (Vec<_>, _) =
            read.into_iter().filter_map(|id| Some((id, stored_column(table, id)?))).unzip();
        Ok(Self {
            indexes: Indexes::compile(storage, table, &handle, table.indexes.iter(), &read)?,
            triggers: Triggers::compile(table, TriggerEvent::Delete, &[])?,
            watchers: Watchers::compile(table, TriggerEvent::Delete, &[], &[])?,
            handle,
            oid: table.table.oid,
            indexed,
        })
    }

    /// Where triggers see each row, it takes only one.
    pub fn delete(&self, target: &Target<'_>, context: &Context) -> Result<Outcomes> {
        let read = |columns: &[usize]| fetch(&self.handle, target.snapshot, columns, target.rows, context);
        if self.triggers.see_each_row() {
            let locked = context.transaction().lock_rows(
                &self.handle,
                target,
                RowLockMode::Update,
                WaitPolicy::Wait,
            )?;
            if locked[0] != Outcome::Done {
                return Ok(locked);
            }
            let old = fetch_whole(&self.handle, target.snapshot, target.rows, context)?;
            if self.triggers.before_row(Some(&old), old.clone(), context)?.is_none() {
                return Ok(Outcomes::from_elem(SKIPPED, 1));
            }
        }
        let watched = self.watchers.as_ref().map(|watchers| read(&watchers.columns)).transpose()?;
        let entries = self.indexes.entries(&read(&self.indexed)?, context)?;
        let keys: Vec<IndexKeys> =
            self.indexes.list.iter().zip(&entries).map(|(index, old)| old.for_index(&index.handle)).collect();
        let outcomes = context.transaction().delete(&self.handle, target, &keys)?;
        context.count(self.oid, Use::Deleted, outcomes.iter().filter(|it| **it == Outcome::Done).count());
        if let Some((watchers, old)) = self.watchers.as_ref().zip(watched) {
            watchers.note(&old, &old, target.rows, &outcomes, context)?;
        }
        Ok(outcomes)
    }
}

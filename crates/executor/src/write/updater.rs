//! Gives rows new values, for UPDATE and for ON CONFLICT.
//!
//! Only the indexes and checks that read an assigned column are touched, and only the columns that those read
//! are fetched. An update of an unindexed column reads nothing.

use std::sync::Arc;

use stampede_base::{Result, RowId};
use stampede_catalog::Index;
use stampede_functions::Volatility;
use stampede_plan::{Assignment, BoundIndex, BoundTable, ColumnId, ColumnSet};
use stampede_storage::{self as storage, IndexKeys, Outcome, Outcomes, RowLockMode, Storage, Target};
use stampede_vector::{Batch, ByteRows};

use super::constraints::Constraints;
use super::indexes::Indexes;
use super::{fetch, stored_column};
use crate::context::Context;
use crate::index::entries::{EntryMaker, RowEntries};
use crate::open_table;

pub(super) struct Updater {
    pub handle: storage::Table,
    /// The columns of a new row: first the assigned ones, then those in `kept`.
    pub columns: Vec<ColumnId>,
    assigned: Vec<usize>,
    /// The columns that keep their values but are needed, by their stored numbers.
    kept: Vec<usize>,
    constraints: Constraints,
    indexes: Indexes,
}

impl Updater {
    /// `target` names the new rows, of which the caller wants `wanted` back.
    pub fn compile(
        storage: &Storage,
        target: &Arc<BoundTable>,
        assignments: &[Assignment],
        wanted: &[ColumnId],
    ) -> Result<Self> {
        let assigned: Vec<_> = assignments.iter().map(|assignment| assignment.position).collect();
        let mut columns: Vec<_> = assigned.iter().map(|&position| target.columns[position]).collect();
        let changed: ColumnSet = columns.iter().copied().collect();
        let is_affected =
            |index: &&BoundIndex| !EntryMaker::columns_read(target, index).is_disjoint(&changed);
        let indexes = target.indexes.iter().filter(is_affected);
        // A check that is not immutable may now fail for a row that once passed it.
        let checks = target.checks.iter().filter(|check| {
            !check.condition.columns().is_disjoint(&changed)
                || check.condition.effects().volatility != Volatility::Immutable
        });

        let mut needed: ColumnSet = wanted.iter().copied().collect();
        needed.extend(indexes.clone().flat_map(|index| EntryMaker::columns_read(target, index)));
        checks.clone().for_each(|check| check.condition.collect_columns(&mut needed));
        let others = needed.difference(&changed).filter_map(|&id| Some((id, stored_column(target, id)?)));
        let (others, kept): (Vec<_>, _) = others.unzip();
        columns.extend(others);

        let handle = open_table(storage, &target.table)?;
        Ok(Self {
            constraints: Constraints::compile(target, checks, &columns)?,
            indexes: Indexes::compile(storage, target, &handle, indexes, &columns)?,
            handle,
            columns,
            assigned,
            kept,
        })
    }

    /// A unique key is checked as each row changes, so whether an update succeeds depends on the rows' order.
    pub fn takes_rows_in_turn(&self) -> bool {
        self.indexes.any_is_unique()
    }

    /// The strongest lock that an update can need.
    pub fn lock_mode(&self) -> RowLockMode {
        let may_change_key = self.indexes.list.iter().any(|index| can_be_referenced(&index.maker.definition));
        if may_change_key { RowLockMode::Update } else { RowLockMode::NoKeyUpdate }
    }

    /// `values` has the assigned columns. Returns what became of each row, and the rows as they would now be.
    pub fn update(&self, target: &Target<'_>, values: Batch, context: &Context) -> Result<(Outcomes, Batch)> {
        let read =
            |columns: &[usize], rows: &[RowId]| fetch(&self.handle, target.snapshot, columns, rows, context);
        let mut new = values.clone();
        new.columns.extend(read(&self.kept, target.rows)?.columns);
        let whole_row = |row: usize| {
            let mut whole =
                read(&(0..self.handle.columns().len()).collect::<Vec<_>>(), &target.rows[row..=row])?;
            self.assigned
                .iter()
                .zip(values.slice(row..row + 1).columns)
                .for_each(|(&position, value)| whole.columns[position] = value);
            Ok(whole)
        };
        self.constraints.check(&new, whole_row, context)?;
        if self.indexes.list.is_empty() {
            return Ok((
                context.transaction().update(&self.handle, target, &self.assigned, &values, &[], &[])?,
                new,
            ));
        }

        let mut old = read(&self.assigned, target.rows)?;
        old.columns.extend_from_slice(&new.columns[self.assigned.len()..]);
        let (mut old_entries, mut new_entries) =
            (self.indexes.entries(&old, context)?, self.indexes.entries(&new, context)?);
        let mut changes_key = vec![false; new.rows];
        for ((index, old), new) in self.indexes.list.iter().zip(&mut old_entries).zip(&mut new_entries) {
            let is_same: Vec<_> = (0..values.rows)
                .map(|row| (old.keys.get(row), old.payload(row)) == (new.keys.get(row), new.payload(row)))
                .collect();
            if can_be_referenced(&index.maker.definition) {
                changes_key
                    .iter_mut()
                    .enumerate()
                    .for_each(|(row, changes)| *changes |= old.keys.get(row) != new.keys.get(row));
            }
            leave_out(old, |row| is_same[row]);
            leave_out(new, |row| is_same[row]);
        }
        let old_keys: Vec<IndexKeys> = self
            .indexes
            .list
            .iter()
            .zip(&old_entries)
            .map(|(index, old)| old.for_index(&index.handle))
            .collect();
        let outcomes = context.transaction().update(
            &self.handle,
            target,
            &self.assigned,
            &values,
            &changes_key,
            &old_keys,
        )?;
        new_entries.iter_mut().for_each(|new| leave_out(new, |row| outcomes[row] != Outcome::Done));
        self.indexes.insert(&new_entries, &new, target.rows, context)?;
        Ok((outcomes, new))
    }
}

/// Only a key that a foreign key could refer to is protected by FOR KEY SHARE.
fn can_be_referenced(index: &Index) -> bool {
    index.is_unique && index.predicate.is_none() && index.keys.iter().all(|key| key.column().is_some())
}

/// Storage passes over a row whose key is empty.
fn leave_out(entries: &mut RowEntries, is_left_out: impl Fn(usize) -> bool) {
    if (0..entries.keys.len()).any(&is_left_out) {
        let mut keys = ByteRows::default();
        entries
            .keys
            .iter()
            .enumerate()
            .for_each(|(row, key)| keys.push(if is_left_out(row) { &[] } else { key }));
        entries.keys = keys;
    }
}

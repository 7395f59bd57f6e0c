//! Gives rows new values, for UPDATE and for ON CONFLICT.
//!
//! Only the indexes and checks that read an assigned column are touched, and only the columns that those read
//! are fetched. An update of an unindexed column reads nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use stampede_base::bytes::are_equal;
use stampede_base::usage::Use;
use stampede_base::{Result, RowId};
use stampede_catalog::{Index, TriggerEvent, Validity};
use stampede_functions::Volatility;
use stampede_plan::{Assignment, BoundIndex, BoundTable, ColumnId, ColumnSet};
use stampede_storage::{
    self as storage, IndexKeys, Outcome, Outcomes, RowLockMode, Storage, Target, WaitPolicy,
};
use stampede_vector::{Batch, ByteRows};

use super::constraints::Constraints;
use super::generated::Generated;
use super::indexes::Indexes;
use super::triggers::Triggers;
use super::watchers::Watchers;
use super::{SKIPPED, fetch, fetch_whole, overlay, stored_column};
use crate::context::Context;
use crate::index::entries::{EntryMaker, RowEntries};
use crate::open_table;

pub(super) struct Updater {
    pub handle: storage::Table,
    oid: stampede_base::Oid,
    /// The columns of a new row: first the assigned ones, then those in `kept`.
    pub columns: Vec<ColumnId>,
    /// The positions that the statement names.
    listed: Vec<usize>,
    /// Those, and any that a trigger or a generation expression may change.
    assigned: Vec<usize>,
    /// The columns that keep their values but are needed, by their stored numbers.
    kept: Vec<usize>,
    constraints: Constraints,
    indexes: Indexes,
    generated: Generated,
    pub triggers: Triggers,
    watchers: Option<Watchers>,
    /// The strongest lock that an update of the listed columns can need.
    pub lock_mode: RowLockMode,
}

impl Updater {
    /// `target` names the new rows, of which the caller wants `wanted` back.
    pub fn compile(
        storage: &Storage,
        target: &Arc<BoundTable>,
        assignments: &[Assignment],
        wanted: &[ColumnId],
    ) -> Result<Self> {
        let listed: Vec<_> = assignments.iter().map(|assignment| assignment.position).collect();
        let mut generated = Generated::compile(target, Some(&listed))?;
        let named = Vec::from_iter(BTreeSet::from_iter(listed.iter().chain(&generated.positions).copied()));
        let triggers = Triggers::compile(target, TriggerEvent::Update, &named)?;
        let mut assigned = named.clone();
        if triggers.see_each_row() {
            assigned = target.table.live_columns().map(|(position, _)| position).collect();
            generated = Generated::compile(target, None)?;
        }
        let mut columns: Vec<_> = assigned.iter().map(|&position| target.columns[position]).collect();
        let changed: ColumnSet = columns.iter().copied().collect();
        let is_affected =
            |index: &&BoundIndex| !EntryMaker::columns_read(target, index).is_disjoint(&changed);
        let indexes = target.indexes.iter().filter(is_affected);
        // A check that is not immutable may now fail for a row that once passed it, and an old row may never have
        // passed one that is not valid.
        let is_valid = |name: &str| {
            target.table.checks.iter().any(|it| it.name == name && it.validity == Validity::Valid)
        };
        let checks = target.checks.iter().filter(|check| {
            !check.condition.columns().is_disjoint(&changed)
                || check.condition.effects().volatility != Volatility::Immutable
                || !is_valid(&check.name)
        });

        let mut needed: ColumnSet = wanted.iter().copied().collect();
        needed.extend(indexes.clone().flat_map(|index| EntryMaker::columns_read(target, index)));
        checks.clone().for_each(|check| check.condition.collect_columns(&mut needed));
        needed.extend(unvalidated_not_null(target));
        let others = needed.difference(&changed).filter_map(|&id| Some((id, stored_column(target, id)?)));
        let (others, kept): (Vec<_>, _) = others.unzip();
        columns.extend(others);

        let handle = open_table(storage, &target.table)?;
        Ok(Self {
            constraints: Constraints::compile(target, checks, &columns)?,
            indexes: Indexes::compile(storage, target, &handle, indexes, &columns)?,
            watchers: Watchers::compile(target, TriggerEvent::Update, &named, &assigned)?,
            lock_mode: lock_mode_for(target, &named),
            handle,
            oid: target.table.oid,
            columns,
            listed,
            generated,
            triggers,
            assigned,
            kept,
        })
    }

    /// A unique key is checked as each row changes, so whether an update succeeds depends on the rows' order.
    pub fn takes_rows_in_turn(&self) -> bool {
        self.indexes.any_is_unique() || self.triggers.see_each_row()
    }

    /// `values` has the listed columns. Returns what became of each row and, if any was changed, the rows as they
    /// would now be.
    pub fn update(
        &self,
        target: &Target<'_>,
        mut values: Batch,
        context: &Context,
    ) -> Result<(Outcomes, Batch)> {
        if self.triggers.see_each_row() || !self.generated.positions.is_empty() {
            values = match self.complete(target, &values, context)? {
                Ok(row) => row.project(self.assigned.iter().copied()),
                Err(outcome) => return Ok((Outcomes::from_elem(outcome, 1), Batch::default())),
            };
        }
        let write = |values| {
            self.write(target, values, context).inspect(|(outcomes, _)| {
                context.count(
                    self.oid,
                    Use::Updated,
                    outcomes.iter().filter(|it| **it == Outcome::Done).count(),
                );
            })
        };
        let Some(watchers) = &self.watchers else { return write(values) };
        let old = fetch(&self.handle, target.snapshot, &watchers.columns, target.rows, context)?;
        let mut watched = old.clone();
        for (column, position) in watched.columns.iter_mut().zip(&watchers.columns) {
            if let Ok(assigned) = self.assigned.binary_search(position) {
                *column = values.columns[assigned].clone();
            }
        }
        let (outcomes, new) = write(values)?;
        watchers.note(&old, &watched, target.rows, &outcomes, context)?;
        Ok((outcomes, new))
    }

    /// The whole new rows, after triggers and generation expressions. A trigger sees a row only once it is locked.
    fn complete(
        &self,
        target: &Target<'_>,
        values: &Batch,
        context: &Context,
    ) -> Result<Result<Batch, Outcome>> {
        let old = fetch_whole(&self.handle, target.snapshot, target.rows, context)?;
        let mut new = old.clone();
        overlay(&mut new, &self.listed, values);
        if self.triggers.see_each_row() {
            let locked =
                context.transaction().lock_rows(&self.handle, target, self.lock_mode, WaitPolicy::Wait)?;
            if locked[0] != Outcome::Done {
                return Ok(Err(locked[0]));
            }
            let Some(changed) = self.triggers.before_row(Some(&old), new, context)? else {
                return Ok(Err(SKIPPED));
            };
            new = changed;
        }
        self.generated.fill(&mut new, context)?;
        Ok(Ok(new))
    }

    /// `values` has the assigned columns.
    fn write(&self, target: &Target<'_>, values: Batch, context: &Context) -> Result<(Outcomes, Batch)> {
        let read =
            |columns: &[usize], rows: &[RowId]| fetch(&self.handle, target.snapshot, columns, rows, context);
        let mut new = values.clone();
        new.columns.extend(read(&self.kept, target.rows)?.columns);
        let whole_row = |row: usize| {
            let mut whole = fetch_whole(&self.handle, target.snapshot, &target.rows[row..=row], context)?;
            overlay(&mut whole, &self.assigned, &values.slice(row..row + 1));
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
                .map(|row| {
                    old.keys.get(row) == new.keys.get(row) && are_equal(old.payload(row), new.payload(row))
                })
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

/// The columns in which an old row may have a NULL that no new version may keep.
fn unvalidated_not_null(table: &BoundTable) -> impl Iterator<Item = ColumnId> {
    let columns = table.table.live_columns().filter(|(_, column)| column.not_null && !column.is_never_null());
    columns.map(|(position, _)| table.columns[position])
}

fn lock_mode_for(table: &BoundTable, changed: &[usize]) -> RowLockMode {
    let mut keys = table
        .indexes
        .iter()
        .filter(|bound| can_be_referenced(&bound.index))
        .flat_map(|bound| &bound.index.keys);
    let may_change_key = keys.any(|key| key.column().is_some_and(|position| changed.contains(&position)));
    if may_change_key { RowLockMode::Update } else { RowLockMode::NoKeyUpdate }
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

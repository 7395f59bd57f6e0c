//! Notes the events that written rows give rise to.
//!
//! Only the columns that a foreign key or a trigger needs are read, and an update that leaves a key as it was
//! gives no event.

use std::collections::BTreeSet;
use std::sync::Arc;

use stampede_base::{Oid, Result, RowId};
use stampede_catalog::{Deferral, ForeignKey, ReferentialAction, TriggerEvent, TriggerTiming};
use stampede_eval::{NoSubqueries, Predicate};
use stampede_plan::{BoundTable, BoundTrigger};
use stampede_storage::Outcome;
use stampede_types::Type;
use stampede_vector::Batch;

use super::row_id_vector;
use super::triggers::applies;
use crate::context::Context;
use crate::events::{Duty, Reaction};

/// They work on batches that have the old values of `columns`, then the new ones, and then the row's id.
pub(super) struct Watchers {
    /// Positions in the table, ascending.
    pub columns: Vec<usize>,
    list: Vec<Watcher>,
    /// A trigger could tell if one row's events did not all come before the next row's.
    keeps_row_order: bool,
    /// Whether transition tables have the old rows, and the new ones.
    keeps_versions: [bool; 2],
    table: Oid,
    event: TriggerEvent,
}

struct Watcher {
    reaction: Arc<Reaction>,
    test: Test,
    /// The positions of the values that an event carries.
    values: Vec<usize>,
}

enum Test {
    /// The `key` has no NULL, or with `may_be_partial` not only NULLs, and differs from any `other` version.
    Key {
        key: Vec<usize>,
        may_be_partial: bool,
        other: Vec<usize>,
    },
    When(Predicate),
}

impl Watchers {
    /// An update names the columns `listed`, and may change those in `changed`. `None` if there is nothing to note.
    pub fn compile(
        table: &BoundTable,
        event: TriggerEvent,
        listed: &[usize],
        changed: &[usize],
    ) -> Result<Option<Self>> {
        let rules = &table.rules;
        let is_touched =
            |key: &[usize]| event != TriggerEvent::Update || key.iter().any(|it| changed.contains(it));
        let released = rules
            .referenced_by
            .iter()
            .filter(|(_, key)| event != TriggerEvent::Insert && is_touched(&key.referenced_columns));
        let checked =
            rules.foreign_keys.iter().filter(|key| event != TriggerEvent::Delete && is_touched(&key.columns));
        let after = rules
            .triggers
            .iter()
            .filter(|it| it.trigger.timing == TriggerTiming::After && applies(it, event, listed));
        let row_triggers = after.clone().filter(|it| it.trigger.for_each_row);
        let keeps_versions = [
            event != TriggerEvent::Insert && after.clone().any(|it| it.trigger.old_table.is_some()),
            event != TriggerEvent::Delete && after.clone().any(|it| it.trigger.new_table.is_some()),
        ];
        let keeps_row_order = row_triggers.clone().next().is_some();

        let mut columns: BTreeSet<usize> = checked.clone().flat_map(|key| &key.columns).copied().collect();
        columns.extend(released.clone().flat_map(|(_, key)| &key.referenced_columns));
        if keeps_row_order || keeps_versions.contains(&true) {
            columns.extend(0..table.columns.len());
        } else if columns.is_empty() {
            return Ok(None);
        }
        let columns = columns.into_iter().collect();
        let mut all = Self {
            columns,
            list: Vec::new(),
            keeps_row_order,
            keeps_versions,
            table: table.table.oid,
            event,
        };
        released.for_each(|(referencing, key)| all.watch_referenced(table, *referencing, key));
        checked.for_each(|key| all.watch_referencing(table, key));
        row_triggers.clone().try_for_each(|trigger| all.watch_for(table, trigger))?;
        Ok(Some(all))
    }

    /// `old` and `new` have `columns`. An insert or a delete passes its one version as both. With `outcomes`, only
    /// the rows that were changed count.
    pub fn note(
        &self,
        old: &Batch,
        new: &Batch,
        rows: &[RowId],
        outcomes: &[Outcome],
        context: &Context,
    ) -> Result<()> {
        let (events, width) = (context.events()?, self.columns.len());
        let columns = [&old.columns[..], &new.columns, &[Arc::new(row_id_vector(rows))]].concat();
        let mut batch = Batch { columns, rows: rows.len() };
        if outcomes.iter().any(|&outcome| outcome != Outcome::Done) {
            batch = batch.take(&Vec::from_iter(
                (0..rows.len() as u32).filter(|&row| outcomes[row as usize] == Outcome::Done),
            ));
        }
        for version in (0..2).filter(|&version| self.keeps_versions[version]) {
            events.keep_rows(
                self.table,
                self.event,
                version == 1,
                batch.project(version * width..(version + 1) * width),
            )?;
        }
        let at_once = if self.keeps_row_order && self.list.len() > 1 { 1 } else { batch.rows.max(1) };
        for part in (0..batch.rows).step_by(at_once).map(|first| batch.slice(first..first + at_once)) {
            for Watcher { reaction, test, values } in &self.list {
                let selected = test.select(&part, context)?;
                if !selected.is_empty() {
                    context.note_events(reaction, &part.project(values.iter().copied()).filter(&selected))?;
                }
            }
        }
        Ok(())
    }

    fn watch_referenced(&mut self, table: &BoundTable, referencing: Oid, key: &ForeignKey) {
        let is_update = self.event == TriggerEvent::Update;
        let old = self.positions_of(&key.referenced_columns, false);
        let new = if is_update { self.positions_of(&key.referenced_columns, true) } else { Vec::new() };
        let action = if is_update { key.on_update } else { key.on_delete };
        let deferral =
            if action == ReferentialAction::NoAction { key.deferral } else { Deferral::NotDeferrable };
        let (duty, values) = (Duty::ReleaseKey { referencing, event: self.event }, [&old[..], &new].concat());
        self.add(
            table,
            (key.oid, duty, deferral),
            Test::Key { key: old, may_be_partial: false, other: new },
            values,
        );
    }

    fn watch_referencing(&mut self, table: &BoundTable, key: &ForeignKey) {
        let new = self.positions_of(&key.columns, true);
        let old = if self.event == TriggerEvent::Update {
            self.positions_of(&key.columns, false)
        } else {
            Vec::new()
        };
        let values = [&new[..], &[2 * self.columns.len()]].concat();
        let test = Test::Key { key: new, may_be_partial: key.match_full, other: old };
        self.add(table, (key.oid, Duty::CheckReference, key.deferral), test, values);
    }

    fn watch_for(
        &mut self,
        table: &BoundTable,
        BoundTrigger { trigger, condition }: &BoundTrigger,
    ) -> Result<()> {
        let (input, width) = ([&table.rules.old_columns[..], &table.columns].concat(), self.columns.len());
        let test = Test::When(Predicate::compile(condition.as_slice(), &input, &mut NoSubqueries)?);
        let versions = if self.event == TriggerEvent::Update { 2 } else { 1 };
        let reaction = (trigger.oid, Duty::RowTrigger(self.event), trigger.deferral.unwrap_or_default());
        self.add(table, reaction, test, (0..versions * width).collect());
        Ok(())
    }

    fn add(
        &mut self,
        table: &BoundTable,
        (object, duty, deferral): (Oid, Duty, Deferral),
        test: Test,
        values: Vec<usize>,
    ) {
        let types = self.columns.iter().map(|&position| table.table.columns[position].ty);
        let types: Vec<_> = types.clone().chain(types).chain([Type::TID]).collect();
        let layouts = values.iter().map(|&value| types[value].layout()).collect();
        let reaction = Arc::new(Reaction { object, duty, table: self.table, deferral, layouts });
        self.list.push(Watcher { reaction, test, values });
    }

    /// Where a batch has one version of some of the table's columns.
    fn positions_of(&self, columns: &[usize], is_new: bool) -> Vec<usize> {
        let first = if is_new { self.columns.len() } else { 0 };
        columns.iter().map(|column| first + self.columns.partition_point(|it| it < column)).collect()
    }
}

impl Test {
    fn select(&self, batch: &Batch, context: &Context) -> Result<Vec<u32>> {
        let (key, may_be_partial, other) = match self {
            Self::When(condition) => return condition.select(batch, context),
            Self::Key { key, may_be_partial, other } => (key, *may_be_partial, other),
        };
        let (columns, mut rows) = (&batch.columns, Vec::from_iter(0..batch.rows as u32));
        if key.iter().any(|&column| columns[column].nulls.any()) {
            let max_nulls = if may_be_partial { key.len() - 1 } else { 0 };
            rows.retain(|&row| {
                key.iter().filter(|&&it| columns[it].is_null(row as usize)).count() <= max_nulls
            });
        }
        if !other.is_empty() {
            let differs =
                |row: usize| key.iter().zip(other).any(|(&a, &b)| columns[a].get(row) != columns[b].get(row));
            rows.retain(|&row| differs(row as usize));
        }
        Ok(rows)
    }
}

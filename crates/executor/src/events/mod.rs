//! The work that writes leave for the end of their statement: foreign keys, AFTER triggers and deferrable keys.
//!
//! Operators only note events. The session reacts to them once the statement has made all of its changes.

mod queue;
mod unique_key;

use std::sync::Arc;

use parking_lot::Mutex;
pub use queue::{EventQueue, EventRun};
use stampede_base::{Oid, Result};
use stampede_catalog::{Deferral, Table, Trigger, TriggerEvent};
use stampede_vector::{Batch, Layout};
pub use unique_key::{UniqueKey, compared_as};

use crate::Execution;
use crate::spill::{SpillSpace, Spool};

/// What is to be done about some events.
#[derive(Clone, Debug, PartialEq)]
pub struct Reaction {
    /// A foreign key, an index or a trigger.
    pub object: Oid,
    pub duty: Duty,
    /// The table that was written.
    pub table: Oid,
    pub deferral: Deferral,
    /// Of the values that each event carries.
    pub layouts: Vec<Layout>,
}

/// Each variant's comment starts with the values that its events carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// The new key and the row's id. The key must be in the referenced table.
    CheckReference,
    /// The old key, and for an update the new one. The rows of `referencing` that have it need the key's action.
    ReleaseKey { referencing: Oid, event: TriggerEvent },
    /// An encoded key, which was in the index already.
    CheckUnique,
    /// The old row and the new row, as far as there are such.
    RowTrigger(TriggerEvent),
    /// Nothing. Only the last of these in a queue counts.
    StatementTrigger(TriggerEvent),
}

/// One firing of a trigger. A row has all of the table's columns.
pub struct TriggerCall<'a> {
    pub table: &'a Table,
    pub trigger: &'a Trigger,
    pub event: TriggerEvent,
    pub old: Option<&'a Batch>,
    pub new: Option<&'a Batch>,
}

/// The events of one statement, and of those that its foreign keys run. Past `work_mem` they are on disk.
pub struct Events {
    space: Arc<SpillSpace>,
    round: Mutex<Round>,
}

/// What has been noted since the session last looked.
#[derive(Default)]
pub struct Round {
    pub queue: Option<EventQueue>,
    pub transitions: Vec<Transition>,
    /// The BEFORE STATEMENT triggers that have fired.
    begun: Vec<(Oid, TriggerEvent)>,
}

/// The old or the new versions of the rows that were changed, for transition tables.
pub struct Transition {
    pub table: Oid,
    pub event: TriggerEvent,
    pub is_new: bool,
    pub rows: Spool,
}

impl Events {
    pub fn new(execution: &Execution) -> Arc<Self> {
        Arc::new(Self {
            space: execution.resources.spill_space(execution.settings.work_mem_bytes),
            round: Mutex::default(),
        })
    }

    pub fn take_round(&self) -> Round {
        std::mem::take(&mut self.round.lock())
    }

    pub(crate) fn push(&self, reaction: &Arc<Reaction>, role: Oid, values: &Batch) -> Result<()> {
        let queue = &mut self.round.lock().queue;
        queue
            .get_or_insert_with(|| EventQueue::new(self.space.clone()))
            .push(reaction, role, values)
            .map(drop)
    }

    pub(crate) fn keep_rows(&self, table: Oid, event: TriggerEvent, is_new: bool, rows: Batch) -> Result<()> {
        let all = &mut self.round.lock().transitions;
        let known = all.iter().position(|it| (it.table, it.event, it.is_new) == (table, event, is_new));
        let position = known.unwrap_or_else(|| {
            all.push(Transition { table, event, is_new, rows: Spool::new(self.space.clone()) });
            all.len() - 1
        });
        all[position].rows.push(rows)
    }

    /// Whether a BEFORE STATEMENT trigger is still to fire. Several parts of a statement may write one table.
    pub(crate) fn is_first_beginning(&self, trigger: Oid, event: TriggerEvent) -> bool {
        let begun = &mut self.round.lock().begun;
        let is_first = !begun.contains(&(trigger, event));
        begun.extend(is_first.then_some((trigger, event)));
        is_first
    }
}

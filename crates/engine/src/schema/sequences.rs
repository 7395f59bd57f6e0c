//! The sequence functions. A sequence's counter is named by the id of its file, which is otherwise empty, so
//! that giving it a new file restarts it in a way that rolls back.

use std::collections::HashMap;
use std::sync::Arc;

use stampede_base::sqlstate::{
    NUMERIC_VALUE_OUT_OF_RANGE, OBJECT_NOT_IN_PREREQUISITE_STATE, SEQUENCE_GENERATOR_LIMIT_EXCEEDED,
};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Object, Sequence};
use stampede_locks::{Mode, Scope};
use stampede_storage::{SequenceRule, SequenceState};

use stampede_types::acl::Privileges;

use super::{SessionCatalog, cannot_open};
use crate::access::Securable;

/// What `currval` and `lastval` remember.
#[derive(Default)]
pub(super) struct DrawnValues {
    values: HashMap<Oid, i64>,
    last_sequence: Option<Oid>,
}

impl SessionCatalog {
    pub fn next_value(&self, sequence: Oid) -> Result<i64> {
        self.draw(&*self.lock_sequence(sequence, Privileges::USAGE | Privileges::UPDATE)?)
    }

    /// Whoever may write an identity column may draw its default.
    pub fn next_identity(&self, sequence: Oid) -> Result<i64> {
        self.draw(&*self.lock_sequence(sequence, Privileges::NONE)?)
    }

    fn draw(&self, sequence: &Sequence) -> Result<i64> {
        let Sequence { start, increment, min, max, cycles, .. } = *sequence;
        let rule = SequenceRule { start, increment, min, max, cycles };
        let Some(value) = self.transaction.next_value(sequence.file.id, &rule)? else {
            let (end, limit) = if increment > 0 { ("maximum", max) } else { ("minimum", min) };
            let message = format!("nextval: reached {end} value of sequence \"{}\" ({limit})", sequence.name);
            return Err(Error::new(SEQUENCE_GENERATOR_LIMIT_EXCEEDED, message));
        };
        let mut drawn = self.drawn_values.lock();
        drawn.values.insert(sequence.oid, value);
        drawn.last_sequence = Some(sequence.oid);
        Ok(value)
    }

    pub fn current_value(&self, sequence: Oid) -> Result<i64> {
        let sequence = self.lock_sequence(sequence, Privileges::USAGE | Privileges::SELECT)?;
        let value = self.drawn_values.lock().values.get(&sequence.oid).copied();
        value.ok_or_else(|| not_yet_defined(&format!("currval of sequence \"{}\"", sequence.name)))
    }

    pub fn last_value(&self) -> Result<i64> {
        let last = self.drawn_values.lock().last_sequence;
        self.current_value(
            last.filter(|&oid| self.get(oid).is_some()).ok_or_else(|| not_yet_defined("lastval"))?,
        )
    }

    pub fn set_value(&self, sequence: Oid, value: i64, is_called: bool) -> Result<()> {
        let sequence = self.lock_sequence(sequence, Privileges::UPDATE)?;
        let Sequence { name, min, max, .. } = &*sequence;
        if !(*min..=*max).contains(&value) {
            let message =
                format!("setval: value {value} is out of bounds for sequence \"{name}\" ({min}..{max})");
            return Err(Error::new(NUMERIC_VALUE_OUT_OF_RANGE, message));
        }
        self.transaction.set_value(sequence.file.id, SequenceState { last: value, is_called })?;
        if is_called {
            self.drawn_values.lock().values.insert(sequence.oid, value);
        }
        Ok(())
    }

    pub fn sequence_state(&self, sequence: Oid) -> Option<(i64, bool)> {
        let object = self.get(sequence)?;
        let Object::Sequence(sequence) = &object else { return None };
        self.require(&object, Privileges::SELECT)
            .or_else(|_| self.require(&object, Privileges::USAGE))
            .ok()?;
        let state = self.store.storage.sequence_state(sequence.file.id);
        Some(state.map_or((sequence.start, false), |state| (state.last, state.is_called)))
    }

    pub fn discard_sequences(&self) {
        *self.drawn_values.lock() = DrawnValues::default();
    }

    /// The qualified name of the sequence that a column owns.
    pub fn serial_sequence(&self, table: Oid, column: &str) -> Result<Option<String>> {
        let position = self.get(table).ok_or_else(|| no_such_oid(table))?.find_column(column)?;
        let sequence = self.sequences_of(table, position).into_iter().next();
        Ok(sequence.map(|sequence| self.qualified_name(&Object::Sequence(sequence))))
    }

    /// The sequences that a column owns, oldest first.
    pub fn sequences_of(&self, table: Oid, position: usize) -> Vec<Arc<Sequence>> {
        let owned = self.children(table).into_iter().filter_map(|child| match child {
            Object::Sequence(sequence) if sequence.owned_by == Some((table, position)) => Some(sequence),
            _ => None,
        });
        owned.collect()
    }

    /// Any of `wanted` will do, unless there are none.
    fn lock_sequence(&self, oid: Oid, wanted: Privileges) -> Result<Arc<Sequence>> {
        self.transaction.locks().acquire(self.lock_tag(oid), Mode::RowExclusive, Scope::Transaction)?;
        let state = self.state();
        let object = state.view.get(oid).ok_or_else(|| no_such_oid(oid))?;
        let (Object::Sequence(sequence), Some(securable)) = (object, Securable::of(object)) else {
            return Err(cannot_open(object));
        };
        if wanted.is_empty() || state.may(&securable, wanted) {
            return Ok(sequence.clone());
        }
        Err(securable.refusal())
    }
}

fn not_yet_defined(what: &str) -> Error {
    Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, format!("{what} is not yet defined in this session"))
}

fn no_such_oid(oid: Oid) -> Error {
    Error::internal(format!("could not open relation with OID {oid}"))
}

//! Sequences' counters. They belong to no transaction, and are logged some steps ahead, so a crash may skip
//! values but never repeats one that a committed transaction saw.

use foldhash::HashMap;
use parking_lot::Mutex;
use stampede_base::{Lsn, Result};
use stampede_pager::Pager;

use crate::codec::{Decoder, Encoder};
use crate::log::LogRecord;
use crate::{Storage, Transaction};

const STEPS_LOGGED_AHEAD: i64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SequenceState {
    pub last: i64,
    /// False if `last` is still to be handed out.
    pub is_called: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SequenceRule {
    pub start: i64,
    pub increment: i64,
    pub min: i64,
    pub max: i64,
    pub cycles: bool,
}

impl SequenceState {
    fn called(last: i64) -> Self {
        Self { last, is_called: true }
    }

    pub(crate) fn encode(self, out: &mut Vec<u8>) {
        out.number(self.last.cast_unsigned()).number(self.is_called);
    }

    pub(crate) fn decode(input: &mut Decoder) -> Result<Self> {
        Ok(Self { last: input.number::<u64>()?.cast_signed(), is_called: input.number::<u8>()? != 0 })
    }
}

impl SequenceRule {
    fn value_after(&self, state: SequenceState) -> Option<i64> {
        if !state.is_called {
            return Some(state.last);
        }
        let first = if self.increment > 0 { self.min } else { self.max };
        let next = state.last.checked_add(self.increment);
        next.filter(|next| (self.min..=self.max).contains(next)).or(self.cycles.then_some(first))
    }

    fn value_ahead_of(&self, value: i64) -> i64 {
        value.saturating_add(self.increment.saturating_mul(STEPS_LOGGED_AHEAD)).min(self.max).max(self.min)
    }
}

#[derive(Clone, Copy)]
struct Counter {
    current: SequenceState,
    /// What a crash would resume from, once the log is durable up to `lsn`.
    logged: SequenceState,
    lsn: Lsn,
}

impl Counter {
    fn resuming(state: SequenceState) -> Self {
        Self { current: state, logged: state, lsn: Lsn(0) }
    }

    /// Whether `next` lies on the way from the current value to the logged one.
    fn covers(&self, next: i64) -> bool {
        let (current, logged) = (self.current.last, self.logged.last);
        (current < next && next <= logged) || (logged <= next && next < current)
    }

    fn log(pager: &Pager, id: u64, current: SequenceState, logged: SequenceState) -> Result<Self> {
        let lsn = pager.apply(&LogRecord::Sequence { id, state: Some(logged) }, &mut [])?;
        Ok(Self { current, logged, lsn })
    }
}

/// Records are logged under the lock, which keeps them in step with checkpoints.
#[derive(Default)]
pub(crate) struct Sequences(Mutex<HashMap<u64, Counter>>);

impl Sequences {
    pub fn resuming(states: impl Iterator<Item = (u64, SequenceState)>) -> Self {
        Self(Mutex::new(states.map(|(id, state)| (id, Counter::resuming(state))).collect()))
    }

    /// Takes over what another server has logged.
    pub fn follow(&self, id: u64, state: Option<SequenceState>) {
        match state {
            Some(state) => self.0.lock().insert(id, Counter::resuming(state)),
            None => self.0.lock().remove(&id),
        };
    }

    pub fn logged_states(&self) -> HashMap<u64, SequenceState> {
        self.0.lock().iter().map(|(&id, counter)| (id, counter.logged)).collect()
    }

    /// Gives back the steps logged ahead, so that the last checkpoint skips no value.
    pub fn settle(&self) {
        self.0.lock().values_mut().for_each(|counter| counter.logged = counter.current);
    }
}

impl Storage {
    /// `None` for a sequence that was never used.
    pub fn sequence_state(&self, id: u64) -> Option<SequenceState> {
        self.state.sequences.0.lock().get(&id).map(|counter| counter.current)
    }

    /// Forgets a counter, once the transaction that dropped its sequence has committed.
    pub fn drop_sequence(&self, id: u64) -> Result<()> {
        let mut counters = self.state.sequences.0.lock();
        self.pager.apply_reserved(&LogRecord::Sequence { id, state: None }, &mut [])?;
        counters.remove(&id);
        Ok(())
    }
}

impl Transaction {
    /// Advances a sequence. Returns `None` if it has reached its limit.
    pub fn next_value(&self, id: u64, rule: &SequenceRule) -> Result<Option<i64>> {
        let storage = self.storage();
        let mut counters = storage.state.sequences.0.lock();
        let counter = counters.get(&id).copied();
        let Some(next) = counter.map_or(Some(rule.start), |counter| rule.value_after(counter.current)) else {
            return Ok(None);
        };
        let current = SequenceState::called(next);
        let counter = match counter.filter(|counter| counter.covers(next)) {
            Some(counter) => Counter { current, ..counter },
            None => {
                Counter::log(&storage.pager, id, current, SequenceState::called(rule.value_ahead_of(next)))?
            }
        };
        counters.insert(id, counter);
        if counter.lsn > storage.pager.flushed() {
            self.await_log_at_commit();
        }
        Ok(Some(next))
    }

    pub fn set_value(&self, id: u64, state: SequenceState) -> Result<()> {
        let mut counters = self.storage().state.sequences.0.lock();
        counters.insert(id, Counter::log(&self.storage().pager, id, state, state)?);
        self.await_log_at_commit();
        Ok(())
    }
}

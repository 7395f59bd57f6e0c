//! Groups in memory: their keys, and each call's states.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::Result;
use stampede_functions::Accumulator;
use stampede_types::Type;
use stampede_vector::{Batch, Vector};

use super::keys::{Found, KeyTable, NewKeys};
use super::lanes::{Call, Feed};
use crate::context::Context;

/// What is grouped by, and what is computed.
pub(super) struct Shape {
    pub key_types: Arc<[Type]>,
    pub calls: Arc<[Call]>,
    pub lanes: usize,
    /// The planner's guess, or zero.
    pub expected_groups: usize,
}

/// An accumulator for each call.
pub(super) struct States {
    calls: Arc<[Call]>,
    accumulators: Vec<Box<dyn Accumulator>>,
}

impl States {
    fn new(calls: &Arc<[Call]>, context: &Context) -> Result<Self> {
        Ok(Self {
            calls: calls.clone(),
            accumulators: calls.iter().map(|call| call.accumulator(context)).collect::<Result<_>>()?,
        })
    }

    fn resize(&mut self, groups: usize) {
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.resize(groups));
    }

    /// Without `groups`, all rows go to the first.
    fn update(&mut self, feed: &Feed, groups: Option<&[u32]>) -> Result<()> {
        let mut args = Vec::new();
        for (call, accumulator) in self.calls.iter().zip(&mut self.accumulators) {
            if call.lane == feed.lane && feed.args.rows > 0 {
                args.clear();
                args.extend(call.args.iter().map(|&arg| &*feed.args.columns[arg]));
                match groups {
                    Some(groups) => accumulator.update(&args, groups)?,
                    None => accumulator.update_one(&args, feed.args.rows, 0)?,
                }
            }
        }
        Ok(())
    }

    pub fn memory_bytes(&self) -> usize {
        self.accumulators.iter().map(|accumulator| accumulator.memory_bytes()).sum()
    }
}

pub(super) struct Table {
    keys: KeyTable,
    states: States,
    /// The outcome of the last search.
    pub found: Found,
}

impl Table {
    pub fn new(shape: &Shape, context: &Context) -> Result<Self> {
        let (keys, mut states) = (KeyTable::new(&shape.key_types), States::new(&shape.calls, context)?);
        states.resize(keys.keys().rows);
        Ok(Self { keys, states, found: Found::default() })
    }

    pub fn groups(&self) -> usize {
        self.keys().rows
    }

    pub fn keys(&self) -> &Batch {
        self.keys.keys()
    }

    pub fn states(&self) -> &States {
        &self.states
    }

    pub fn reserve(&mut self, groups: usize) {
        self.keys.reserve(groups);
    }

    pub fn memory_bytes(&self) -> usize {
        self.keys.memory_bytes() + self.states.memory_bytes()
    }

    pub fn search(&mut self, keys: &Batch, new_keys: NewKeys) {
        self.keys.search(keys, new_keys, &mut self.found);
        if !self.found.first_rows.is_empty() {
            self.states.resize(self.groups());
        }
    }

    /// Adds rows to their groups, which are made as needed.
    pub fn add<'a>(&mut self, keys: &Batch, mut feeds: impl Iterator<Item = &'a Feed>) -> Result<()> {
        if keys.columns.is_empty() {
            return feeds.try_for_each(|feed| self.states.update(feed, None));
        }
        self.search(keys, NewKeys::Add);
        feeds.try_for_each(|feed| self.add_found(feed))
    }

    /// Adds rows of the batch that was last searched for.
    pub fn add_found(&mut self, feed: &Feed) -> Result<()> {
        let groups = self.found.groups.as_slice();
        let picked =
            feed.rows.as_ref().map(|rows| rows.iter().map(|&row| groups[row as usize]).collect::<Vec<_>>());
        self.states.update(feed, Some(picked.as_deref().unwrap_or(groups)))
    }

    /// Adds the groups `from` of `other`, which have these keys.
    pub fn merge(&mut self, keys: &Batch, other: &States, from: &[u32]) -> Result<()> {
        self.search(keys, NewKeys::Add);
        let into = &self.found.groups;
        let mut pairs = self.states.accumulators.iter_mut().zip(&other.accumulators);
        pairs.try_for_each(|(own, other)| own.merge(&**other, from, into))
    }

    /// Takes the groups out, and leaves the table empty.
    pub fn take_groups(&mut self, context: &Context) -> Result<(Batch, States)> {
        let empty = States::new(&self.states.calls, context)?;
        Ok((self.keys.take_keys(), std::mem::replace(&mut self.states, empty)))
    }

    /// The results of one call.
    pub fn finish(&self, call: usize, groups: Range<usize>) -> Result<Vector> {
        let mut results = Vector::with_capacity(self.states.calls[call].result.layout(), groups.len());
        self.states.accumulators[call].finish(groups, &mut results).map(|()| results)
    }
}

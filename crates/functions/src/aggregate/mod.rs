//! Aggregates. An accumulator holds the states of many groups, and takes a batch at a time.

mod bits;
mod collect;
mod count;
mod defined;
mod extreme;
mod fold;
mod json;
mod ordered_set;
mod regression;
mod steps;
mod sum;
mod variance;

use std::any::Any;
use std::ops::Range;

use stampede_base::Result;
use stampede_types::{Formats, Type};
use stampede_vector::Vector;

pub use self::defined::{Form, Recipe, Step};
pub(crate) use self::extreme::collated_extreme;
use crate::declare::*;
use crate::{Body, Parameter};

/// Every argument has one value for each row. The caller applies FILTER, DISTINCT and ORDER BY.
pub trait Accumulator: Any + Send + Sync {
    /// Gives the session's settings, before any row, to an aggregate that prints its values.
    fn use_formats(&mut self, _: &Formats) {}

    /// Grows to `groups` groups, the new ones empty. A group must exist before it is named.
    fn resize(&mut self, groups: usize);

    /// Adds each row to its own group.
    fn update(&mut self, args: &[&Vector], groups: &[u32]) -> Result<()>;

    /// Adds all rows to one group.
    fn update_one(&mut self, args: &[&Vector], rows: usize, group: u32) -> Result<()>;

    /// Takes the earliest rows out of the first group again. After `false`, that group must be started afresh.
    fn remove(&mut self, _args: &[&Vector], _rows: usize) -> Result<bool> {
        Ok(false)
    }

    /// Adds group `from[i]` of `other`, an accumulator of the same call, to group `into[i]`, as later rows.
    fn merge(&mut self, other: &dyn Accumulator, from: &[u32], into: &[u32]) -> Result<()>;

    /// Adds to each of `groups` all that follow it among them, as later rows.
    fn merge_suffixes(&mut self, groups: Range<usize>) -> Result<()>;

    /// Appends the results of `groups`. They can take more rows afterwards.
    fn finish(&self, groups: Range<usize>, out: &mut Vector) -> Result<()>;

    /// Forgets all groups, and keeps the room for them.
    fn clear(&mut self);

    fn memory_bytes(&self) -> usize;
}

#[derive(Clone, Copy)]
pub struct Aggregate {
    pub(crate) start: Start,
    pub(crate) order: InputOrder,
}

/// What the order of its rows means to an aggregate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputOrder {
    Irrelevant,
    /// It shows in the result, if only in how floats round.
    Shows,
    /// The rows are sorted by the last argument, which is written in WITHIN GROUP.
    WithinGroup,
}

/// Makes an accumulator, given the types of the arguments.
type Start = fn(&[Type]) -> Box<dyn Accumulator>;

pub(crate) fn declare(registry: &mut Registry) {
    count::declare(registry);
    sum::declare(registry);
    extreme::declare(registry);
    variance::declare(registry);
    regression::declare(registry);
    steps::declare(registry);
    bits::declare(registry);
    collect::declare(registry);
    json::declare(registry);
    ordered_set::declare(registry);
}

impl Registry {
    fn aggregate(
        &mut self,
        names: &[&'static str],
        parameters: &[Parameter],
        result: Parameter,
        start: Start,
    ) {
        let body = Body::Aggregate(Aggregate { start, order: InputOrder::Irrelevant });
        self.add(names, parameters, result, IMMUTABLE.called_on_null(), body);
    }

    fn ordered_aggregate(
        &mut self,
        name: &'static str,
        parameters: &[Parameter],
        result: Parameter,
        start: Start,
    ) {
        let body = Body::Aggregate(Aggregate { start, order: InputOrder::Shows });
        self.add(&[name], parameters, result, IMMUTABLE.called_on_null(), body);
    }
}

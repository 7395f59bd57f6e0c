//! `string_agg` and `array_agg`, which keep all their values, in the order that they came.

use stampede_base::sqlstate::{ARRAY_SUBSCRIPT_ERROR, NULL_VALUE_NOT_ALLOWED};
use stampede_base::{Error, Result};
use stampede_types::{Array, Dimension, Type};
use stampede_vector::{Nulls, Vector};

use super::fold::{Fold, Targets};
use crate::declare::*;
use crate::kernel::{Output, check_size};

pub(super) fn declare(registry: &mut Registry) {
    registry.ordered_aggregate("string_agg", &[TEXT, TEXT], TEXT, |_| Join.start());
    registry.ordered_aggregate("string_agg", &[BYTEA, BYTEA], BYTEA, |_| Join.start());
    registry.ordered_aggregate("array_agg", &[ANY_NON_ARRAY], ANY_ARRAY, |types| Collect(types[0]).start());
    registry.ordered_aggregate("array_agg", &[ANY_ARRAY], ANY_ARRAY, |types| Collect(types[0]).start());
}

struct Join;

/// The first value keeps its delimiter until the end, in case a merge puts other values before it.
#[derive(Default)]
struct Joined {
    bytes: Vec<u8>,
    /// `None` until there is a value.
    first_delimiter_bytes: Option<usize>,
}

impl Fold for Join {
    type State = Joined;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        targets.each(
            args[0].strings().iter().zip(args[1].iter()),
            &args[0].nulls,
            |joined, (value, delimiter)| {
                let delimiter = delimiter.unwrap_or_default();
                joined.first_delimiter_bytes.get_or_insert(delimiter.len());
                joined.bytes.extend_from_slice(delimiter);
                joined.bytes.extend_from_slice(value);
                check_size(joined.bytes.len())
            },
        )
    }

    fn merge(&self, joined: &mut Joined, later: &Joined) -> Result<()> {
        joined.first_delimiter_bytes = joined.first_delimiter_bytes.or(later.first_delimiter_bytes);
        joined.bytes.extend_from_slice(&later.bytes);
        check_size(joined.bytes.len())
    }

    fn finish(&self, joined: &Joined, out: &mut Vector) -> Result<()> {
        joined.first_delimiter_bytes.map(|start| &joined.bytes[start..]).push(out)
    }

    fn heap_bytes(joined: &Joined) -> usize {
        joined.bytes.capacity()
    }
}

/// Collects values of this type. Arrays are stacked into one with a further dimension.
struct Collect(Type);

impl Collect {
    fn values<'a>(&self, state: &'a mut Option<Vector>) -> &'a mut Vector {
        state.get_or_insert_with(|| Vector::new(self.0.layout()))
    }
}

impl Fold for Collect {
    type State = Option<Vector>;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        targets.each(args[0].iter(), &Nulls::default(), |state, value| {
            let values = self.values(state);
            values.push(value);
            // The memory counts spare capacity, which is at most as much again.
            check_size(values.memory_bytes() / 2)
        })
    }

    fn merge(&self, state: &mut Option<Vector>, later: &Option<Vector>) -> Result<()> {
        later.iter().for_each(|later| self.values(state).extend_from_range(later, 0..later.len()));
        Ok(())
    }

    fn finish(&self, state: &Option<Vector>, out: &mut Vector) -> Result<()> {
        match state {
            None => None::<()>.push(out),
            Some(arrays) if self.0.is_array => {
                out.strings_mut().push_with(|out| stack(self.0.element(), arrays, out))
            }
            Some(values) => out.strings_mut().push_with(|out| Array::write(self.0, None, values.iter(), out)),
        }
    }

    fn heap_bytes(state: &Option<Vector>) -> usize {
        state.as_ref().map_or(0, Vector::memory_bytes)
    }
}

fn stack(element: Type, arrays: &Vector, out: &mut Vec<u8>) -> Result<()> {
    if arrays.nulls.any() {
        return Err(Error::new(NULL_VALUE_NOT_ALLOWED, "cannot accumulate null arrays"));
    }
    let arrays: Vec<_> = arrays.strings().iter().map(Array::read).collect();
    let inner = arrays[0].dimensions();
    if inner.is_empty() {
        return Err(Error::new(ARRAY_SUBSCRIPT_ERROR, "cannot accumulate empty arrays"));
    }
    if arrays.iter().any(|array| array.dimensions() != inner) {
        return Err(Error::new(
            ARRAY_SUBSCRIPT_ERROR,
            "cannot accumulate arrays of different dimensionality",
        ));
    }
    let dimensions = [&[Dimension { len: arrays.len() as i32, lower: 1 }], inner].concat();
    Array::write(element, Some(&dimensions), arrays.iter().flat_map(Array::iter), out)
}

//! Makes an [`Accumulator`] from a description of what happens to one group's state.

use std::any::Any;
use std::ops::Range;

use bytemuck::Pod;
use stampede_base::{Error, Result};
use stampede_types::Formats;
use stampede_vector::{Nulls, Vector};

use super::Accumulator;

pub(super) trait Fold: Sized + Send + Sync + 'static {
    /// The default is the state of a group with no rows.
    type State: Default + Send + Sync;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()>;

    fn merge(&self, state: &mut Self::State, later: &Self::State) -> Result<()>;

    fn finish(&self, state: &Self::State, out: &mut Vector) -> Result<()>;

    fn use_formats(&mut self, _: &Formats) {}

    /// The memory that a state owns besides its own bytes.
    fn heap_bytes(_: &Self::State) -> usize {
        0
    }

    fn start(self) -> Box<dyn Accumulator> {
        Box::new(States { fold: self, states: Vec::new(), heap_bytes: 0 })
    }
}

/// The states that the rows of a batch go to.
pub(super) struct Targets<'a, F: Fold> {
    states: &'a mut [F::State],
    groups: Groups<'a>,
    heap_bytes: &'a mut usize,
    pub(super) rows: usize,
}

#[derive(Clone, Copy)]
enum Groups<'a> {
    One(u32),
    PerRow(&'a [u32]),
}

impl<F: Fold> Targets<'_, F> {
    /// Gives each value to its group's state, but for those in `skipped` rows.
    #[inline]
    pub(super) fn each<T>(
        self,
        values: impl Iterator<Item = T>,
        skipped: &Nulls,
        mut add: impl FnMut(&mut F::State, T) -> Result<()>,
    ) -> Result<()> {
        let mut add =
            |state: &mut F::State, value| tracking::<F>(self.heap_bytes, state, |state| add(state, value));
        match self.groups {
            _ if skipped.any() => values
                .enumerate()
                .filter(|&(row, _)| !skipped.contains(row))
                .try_for_each(|(row, value)| add(&mut self.states[self.groups.of(row)], value)),
            Groups::PerRow(groups) => values
                .zip(groups)
                .try_for_each(|(value, &group)| add(&mut self.states[group as usize], value)),
            Groups::One(group) => {
                // A local state can stay in registers.
                let mut state = std::mem::take(&mut self.states[group as usize]);
                let outcome = { values }.try_for_each(|value| add(&mut state, value));
                self.states[group as usize] = state;
                outcome
            }
        }
    }

    /// Gives each value of a fixed-width column that is not NULL to its group's state.
    #[inline]
    pub(super) fn each_fixed<T: Pod>(
        self,
        column: &Vector,
        add: impl FnMut(&mut F::State, T) -> Result<()>,
    ) -> Result<()> {
        self.each(column.fixed().iter().copied(), &column.nulls, add)
    }

    /// Gives the bytes of each value that is not NULL to its group's state.
    pub(super) fn each_value(
        self,
        column: &Vector,
        add: impl FnMut(&mut F::State, &[u8]) -> Result<()>,
    ) -> Result<()> {
        self.each((0..column.len()).map(|row| column.values.get(row)), &column.nulls, add)
    }
}

impl Groups<'_> {
    #[inline]
    fn of(self, row: usize) -> usize {
        match self {
            Self::One(group) => group as usize,
            Self::PerRow(groups) => groups[row] as usize,
        }
    }
}

/// Changes a state, and keeps the total of what all states own. For states that own nothing this compiles
/// away.
#[inline(always)]
fn tracking<F: Fold>(
    total_bytes: &mut usize,
    state: &mut F::State,
    change: impl FnOnce(&mut F::State) -> Result<()>,
) -> Result<()> {
    let before = F::heap_bytes(state);
    let outcome = change(state);
    *total_bytes = *total_bytes + F::heap_bytes(state) - before;
    outcome
}

struct States<F: Fold> {
    fold: F,
    states: Vec<F::State>,
    heap_bytes: usize,
}

impl<F: Fold> States<F> {
    fn add_rows(&mut self, args: &[&Vector], groups: Groups, rows: usize) -> Result<()> {
        self.fold.update(
            Targets { states: &mut self.states, groups, heap_bytes: &mut self.heap_bytes, rows },
            args,
        )
    }
}

impl<F: Fold> Accumulator for States<F> {
    fn use_formats(&mut self, formats: &Formats) {
        self.fold.use_formats(formats);
    }

    fn resize(&mut self, groups: usize) {
        self.states.resize_with(groups.max(self.states.len()), Default::default);
    }

    fn update(&mut self, args: &[&Vector], groups: &[u32]) -> Result<()> {
        self.add_rows(args, Groups::PerRow(groups), groups.len())
    }

    fn update_one(&mut self, args: &[&Vector], rows: usize, group: u32) -> Result<()> {
        self.add_rows(args, Groups::One(group), rows)
    }

    fn merge(&mut self, other: &dyn Accumulator, from: &[u32], into: &[u32]) -> Result<()> {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        let other =
            other.ok_or_else(|| Error::internal("cannot merge the states of different aggregates"))?;
        from.iter().zip(into).try_for_each(|(&from, &into)| {
            let merge = |state: &mut F::State| self.fold.merge(state, &other.states[from as usize]);
            tracking::<F>(&mut self.heap_bytes, &mut self.states[into as usize], merge)
        })
    }

    fn merge_suffixes(&mut self, groups: Range<usize>) -> Result<()> {
        let mut states = self.states[groups].iter_mut().rev();
        let Some(mut later) = states.next() else { return Ok(()) };
        for state in states {
            tracking::<F>(&mut self.heap_bytes, state, |state| self.fold.merge(state, later))?;
            later = state;
        }
        Ok(())
    }

    fn finish(&self, groups: Range<usize>, out: &mut Vector) -> Result<()> {
        self.states[groups].iter().try_for_each(|state| self.fold.finish(state, out))
    }

    fn clear(&mut self) {
        self.states.clear();
        self.heap_bytes = 0;
    }

    fn memory_bytes(&self) -> usize {
        self.states.capacity() * size_of::<F::State>() + self.heap_bytes
    }
}

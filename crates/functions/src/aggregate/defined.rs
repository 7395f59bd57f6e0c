//! Aggregates that users define: a state, and functions that change it.
//!
//! Each group's rows are taken in turn, but one call serves a row of each of many groups.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use stampede_base::sqlstate::NULL_VALUE_NOT_ALLOWED;
use stampede_base::{Error, Result, backend};
use stampede_types::{Collation, Type};
use stampede_vector::{Datum, Vector};

use super::Accumulator;
use crate::{Call, Function, Host};

/// What an aggregate is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub plain: Form,
    /// Present only if the rows may be split among states.
    pub combine: Option<Step>,
    pub moving: Option<Form>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub initial: Datum,
    pub transition: Step,
    /// Takes a row out of the state, or gives NULL if it cannot.
    pub inverse: Option<Step>,
    pub finish: Option<Step>,
}

/// A function whose first parameter is the state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub function: &'static Function,
    pub types: Vec<Type>,
    pub result: Type,
}

#[derive(Clone)]
struct State {
    value: Datum,
    /// Without those that a strict transition skipped.
    rows: u64,
}

struct Defined {
    form: &'static Form,
    combine: Option<&'static Step>,
    host: Arc<dyn Host + Send>,
    states: Vec<State>,
    value_bytes: usize,
}

impl Recipe {
    /// `moves` asks for the form that can remove rows, if there is one.
    pub fn accumulator(&'static self, moves: bool, host: Arc<dyn Host + Send>) -> Box<dyn Accumulator> {
        let form = self.moving.as_ref().filter(|_| moves).unwrap_or(&self.plain);
        Box::new(Defined { form, combine: self.combine.as_ref(), host, states: Vec::new(), value_bytes: 0 })
    }
}

impl Defined {
    /// Runs `step` on the states of `groups`, each with its row of `args`.
    fn call(&self, step: &Step, groups: impl Iterator<Item = usize>, args: &[Vector]) -> Result<Vector> {
        backend::check_interrupts()?;
        let mut states = Vector::new(step.types[0].layout());
        groups.for_each(|group| states.push(self.states[group].value.bytes()));
        let args: Vec<_> = std::iter::once(&states).chain(args).collect();
        let (types, result, collation) = (&step.types[..], step.result, Collation::Default);
        step.function.call(&Call {
            args: &args,
            types,
            result,
            collation,
            rows: states.len(),
            host: &*self.host,
        })
    }

    fn set(&mut self, group: usize, state: State) {
        let size_bytes = |state: &State| state.value.bytes().map_or(0, <[u8]>::len);
        self.value_bytes =
            (self.value_bytes + size_bytes(&state)).saturating_sub(size_bytes(&self.states[group]));
        self.states[group] = state;
    }

    fn skips(&self, args: &[&Vector], row: usize) -> bool {
        self.form.transition.function.is_strict && args.iter().any(|arg| arg.is_null(row))
    }

    /// Adds `rows`, of which no two have one group.
    fn advance(&mut self, args: &[&Vector], mut rows: Vec<u32>, groups: &[u32]) -> Result<()> {
        let Form { initial, transition, inverse, .. } = self.form;
        if transition.function.is_strict && initial.is_null() {
            // A strict transition cannot start from NULL, so the first value is the first state.
            rows.retain(|&row| {
                let group = groups[row as usize] as usize;
                let is_first = self.states[group].rows == 0;
                if is_first {
                    self.set(group, State { value: args[0].datum(row as usize), rows: 1 });
                }
                !is_first
            });
        }
        let groups = rows.iter().map(|&row| groups[row as usize] as usize);
        let next = self.call(
            transition,
            groups.clone(),
            &args.iter().map(|arg| arg.take(&rows)).collect::<Vec<_>>(),
        )?;
        if inverse.is_some() && next.nulls.any() {
            return Err(Error::new(
                NULL_VALUE_NOT_ALLOWED,
                "moving-aggregate transition function must not return null",
            ));
        }
        for (group, value) in groups.zip(next.iter()) {
            self.set(group, State { value: value.into(), rows: self.states[group].rows + 1 });
        }
        Ok(())
    }

    fn absorb(&mut self, group: usize, later: &State) -> Result<()> {
        let rows = self.states[group].rows + later.rows;
        let value = match self.combine {
            _ if later.rows == 0 => return Ok(()),
            _ if rows == later.rows => later.value.clone(),
            Some(combine) if combine.function.is_strict && later.value.is_null() => return Ok(()),
            Some(combine) => self
                .call(combine, [group].into_iter(), &[later.value.to_vector(combine.result.layout())])?
                .datum(0),
            None => return Err(Error::internal("the rows of an aggregate were split between two states")),
        };
        self.set(group, State { value, rows });
        Ok(())
    }
}

impl Accumulator for Defined {
    fn resize(&mut self, groups: usize) {
        self.states
            .resize(groups.max(self.states.len()), State { value: self.form.initial.clone(), rows: 0 });
    }

    fn update(&mut self, args: &[&Vector], groups: &[u32]) -> Result<()> {
        // Round n has the n-th row of each group.
        let (mut rounds, mut met) = (Vec::<Vec<u32>>::new(), hashbrown::HashMap::<u32, usize>::new());
        for row in (0..groups.len()).filter(|&row| !self.skips(args, row)) {
            let round = met.entry(groups[row]).or_default();
            rounds.resize_with(rounds.len().max(*round + 1), Vec::new);
            rounds[*round].push(row as u32);
            *round += 1;
        }
        rounds.into_iter().try_for_each(|rows| self.advance(args, rows, groups))
    }

    fn update_one(&mut self, args: &[&Vector], rows: usize, group: u32) -> Result<()> {
        self.update(args, &vec![group; rows])
    }

    fn remove(&mut self, args: &[&Vector], rows: usize) -> Result<bool> {
        let Some(inverse) = &self.form.inverse else { return Ok(false) };
        for row in 0..rows {
            let value = match self.states[0].rows {
                _ if self.skips(args, row) => continue,
                0 | 1 => self.form.initial.clone(),
                _ => {
                    let args: Vec<_> = args.iter().map(|arg| arg.slice(row..row + 1)).collect();
                    match self.call(inverse, 0..1, &args)?.datum(0) {
                        value if value.is_null() => return Ok(false),
                        value => value,
                    }
                }
            };
            self.set(0, State { value, rows: self.states[0].rows.saturating_sub(1) });
        }
        Ok(true)
    }

    fn merge(&mut self, other: &dyn Accumulator, from: &[u32], into: &[u32]) -> Result<()> {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        let other =
            other.ok_or_else(|| Error::internal("cannot merge the states of different aggregates"))?;
        from.iter()
            .zip(into)
            .try_for_each(|(&from, &into)| self.absorb(into as usize, &other.states[from as usize]))
    }

    fn merge_suffixes(&mut self, groups: Range<usize>) -> Result<()> {
        groups.rev().skip(1).try_for_each(|group| self.absorb(group, &self.states[group + 1].clone()))
    }

    fn finish(&self, groups: Range<usize>, out: &mut Vector) -> Result<()> {
        let Some(finish) = &self.form.finish else {
            self.states[groups].iter().for_each(|state| out.push(state.value.bytes()));
            return Ok(());
        };
        let nulls: Vec<_> =
            finish.types[1..].iter().map(|ty| Vector::repeat(ty.layout(), None, groups.len())).collect();
        let results = self.call(finish, groups, &nulls)?;
        out.extend_from_range(&results, 0..results.len());
        Ok(())
    }

    fn clear(&mut self) {
        self.states.clear();
        self.value_bytes = 0;
    }

    fn memory_bytes(&self) -> usize {
        self.states.capacity() * size_of::<State>() + self.value_bytes
    }
}

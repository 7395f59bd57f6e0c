//! Aggregates over frames, at a constant cost per row however wide the frames are.
//!
//! Each row becomes a state of its own, and a frame's state is merged from those. A moving stretch of rows is
//! kept in two parts: at the back, one state that rows are added to, and at the front, a state for every suffix.
//! When the front is used up, the back becomes the new front. No aggregate needs an inverse.

use std::ops::Range;

use stampede_base::{Result, backend};
use stampede_functions::Accumulator;
use stampede_vector::{BATCH_ROWS, Layout, Vector};

use super::calls::Call;
use super::frame::Pieces;
use super::held::Inputs;
use super::stepping::Stepping;
use crate::context::Context;

/// A sum of floats over a frame up to this size is added up in order, and so rounds as PostgreSQL's does.
const MAX_REPLAYED_ROWS: usize = 256;

const FIRST: &[u32] = &[0; BATCH_ROWS];
const ASCENDING: &[u32] = &{
    let (mut numbers, mut next) = ([0; BATCH_ROWS], 0);
    while next < BATCH_ROWS {
        numbers[next] = next as u32;
        next += 1;
    }
    numbers
};

pub(super) enum FrameAggregate {
    Merging(Box<Merging>),
    Stepping(Stepping),
}

impl FrameAggregate {
    pub fn new(call: &Call, only_grows: bool, context: &Context) -> Result<Self> {
        Ok(match call.routine.function.recipe() {
            Some(recipe) => {
                Self::Stepping(Stepping::new(recipe.accumulator(!only_grows, context.execution.host.clone())))
            }
            None => Self::Merging(Box::new(Merging::new(call, only_grows, context)?)),
        })
    }

    pub fn compute(
        &mut self,
        call: &Call,
        inputs: &Inputs,
        frames: impl Iterator<Item = Pieces>,
    ) -> Result<Vector> {
        let (source, mut last_frame) = (Source { call, inputs }, None);
        let (mut results, mut result_rows) = (Vector::new(call.result.layout()), Vec::new());
        for frame in frames {
            if last_frame.as_ref() != Some(&frame) {
                let states = match self {
                    Self::Merging(merging) => merging.aggregate(source, &frame)?,
                    Self::Stepping(stepping) => stepping.aggregate(source, &frame)?,
                };
                states.finish(0..1, &mut results)?;
                last_frame = Some(frame);
            }
            result_rows.push(results.len() as u32 - 1);
        }
        Ok(if result_rows.len() == results.len() { results } else { results.take(&result_rows) })
    }
}

pub(super) struct Merging {
    /// One for each piece of a frame.
    stretches: [Stretch; 3],
    total: Box<dyn Accumulator>,
    /// Frames up to this size are aggregated afresh.
    max_replayed_rows: usize,
    only_grows: bool,
}

impl Merging {
    fn new(call: &Call, only_grows: bool, context: &Context) -> Result<Self> {
        let max_replayed_rows = match call.result.layout() {
            _ if !call.routine.function.depends_on_order() => 0,
            // The result is as large as the frame, so keeping states would save nothing.
            Layout::Varying => usize::MAX,
            _ => MAX_REPLAYED_ROWS,
        };
        let stretches =
            [Stretch::new(call, context)?, Stretch::new(call, context)?, Stretch::new(call, context)?];
        Ok(Self { stretches, total: call.accumulator(context)?, max_replayed_rows, only_grows })
    }

    /// An accumulator whose first group is that of the frame.
    fn aggregate(&mut self, source: Source, frame: &Pieces) -> Result<&dyn Accumulator> {
        if self.only_grows {
            self.stretches[0].move_to(source, &frame[0])?;
            return Ok(&*self.stretches[0].back);
        }
        let is_replayed = frame.iter().map(Range::len).sum::<usize>() <= self.max_replayed_rows;
        restart(&mut *self.total, 1);
        for (stretch, rows) in self.stretches.iter_mut().zip(frame).filter(|(_, rows)| !rows.is_empty()) {
            if is_replayed {
                stretch.singles.add_to(&mut *self.total, source, rows.clone())?;
            } else {
                stretch.move_to(source, rows)?;
                stretch.add_to(&mut *self.total)?;
            }
        }
        Ok(&*self.total)
    }
}

pub(super) fn restart(accumulator: &mut dyn Accumulator, groups: usize) {
    accumulator.clear();
    accumulator.resize(groups);
}

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    call: &'a Call,
    pub inputs: &'a Inputs,
}

impl Source<'_> {
    /// The arguments of those of `rows` that pass the FILTER, and their positions among the held rows.
    pub fn arguments(self, rows: Range<usize>) -> (Vec<Vector>, Vec<u32>) {
        let passes =
            |&row: &usize| self.call.filter.is_none_or(|column| self.inputs.get(column, row) == Some(&[1]));
        let held_rows: Vec<_> = rows.filter(passes).map(|row| (row - self.inputs.first_row) as u32).collect();
        (self.call.args.clone().map(|arg| self.inputs.column(arg).take(&held_rows)).collect(), held_rows)
    }

    /// Adds each of up to a batch of `rows` that passes the FILTER to its group, counted from `first_group`.
    fn spread(self, rows: Range<usize>, first_group: usize, states: &mut dyn Accumulator) -> Result<()> {
        backend::check_interrupts()?;
        let (args, mut groups) = self.arguments(rows.clone());
        let first_held = (rows.start - self.inputs.first_row) as u32;
        groups.iter_mut().for_each(|row| *row = *row - first_held + first_group as u32);
        states.update(&args.iter().collect::<Vec<_>>(), &groups)
    }
}

/// A state for each of a batch of rows.
struct Singles {
    rows: Range<usize>,
    states: Box<dyn Accumulator>,
}

impl Singles {
    /// Adds `rows` to the first group of `target`.
    #[inline]
    fn add_to(&mut self, target: &mut dyn Accumulator, source: Source, mut rows: Range<usize>) -> Result<()> {
        while !rows.is_empty() {
            let groups = self.groups_for(source, &rows)?;
            target.merge(&*self.states, groups, &FIRST[..groups.len()])?;
            rows.start += groups.len();
        }
        Ok(())
    }

    /// The groups of the first of `rows`, or of all if they fit in a batch.
    #[inline]
    fn groups_for(&mut self, source: Source, rows: &Range<usize>) -> Result<&'static [u32]> {
        let end = rows.end.min(rows.start + BATCH_ROWS);
        if rows.start < self.rows.start || end > self.rows.end {
            self.rows = rows.start..source.inputs.end_row().min(rows.start + BATCH_ROWS);
            restart(&mut *self.states, self.rows.len());
            source.spread(self.rows.clone(), 0, &mut *self.states)?;
        }
        Ok(&ASCENDING[rows.start - self.rows.start..end - self.rows.start])
    }
}

/// The aggregate of some rows whose both ends move forwards.
struct Stretch {
    rows: Range<usize>,
    /// For each of `front_rows`, the state of it and those after it. The back has the rest of `rows`.
    front: Box<dyn Accumulator>,
    front_rows: Range<usize>,
    back: Box<dyn Accumulator>,
    singles: Singles,
}

impl Stretch {
    fn new(call: &Call, context: &Context) -> Result<Self> {
        let (singles, mut back) =
            (Singles { rows: 0..0, states: call.accumulator(context)? }, call.accumulator(context)?);
        back.resize(1);
        Ok(Self { rows: 0..0, front: call.accumulator(context)?, front_rows: 0..0, back, singles })
    }

    #[inline]
    fn move_to(&mut self, source: Source, rows: &Range<usize>) -> Result<()> {
        if rows.start > self.front_rows.end {
            self.rows.end = self.rows.end.max(rows.start);
            self.make_front(source, rows.start..self.rows.end)?;
            restart(&mut *self.back, 1);
        }
        self.singles.add_to(&mut *self.back, source, self.rows.end..rows.end)?;
        self.rows = rows.clone();
        Ok(())
    }

    fn make_front(&mut self, source: Source, rows: Range<usize>) -> Result<()> {
        self.front_rows = rows.clone();
        if rows.is_empty() {
            return Ok(());
        }
        restart(&mut *self.front, rows.len());
        if rows.len() <= BATCH_ROWS / 2 {
            let groups = self.singles.groups_for(source, &rows)?;
            self.front.merge(&*self.singles.states, groups, &ASCENDING[..rows.len()])?;
            return self.front.merge_suffixes(0..rows.len());
        }
        for first in (0..rows.len()).step_by(BATCH_ROWS).rev() {
            let end = rows.len().min(first + BATCH_ROWS);
            source.spread(rows.start + first..rows.start + end, first, &mut *self.front)?;
            self.front.merge_suffixes(first..rows.len().min(end + 1))?;
        }
        Ok(())
    }

    /// Adds the rows to the first group of `target`.
    #[inline]
    fn add_to(&self, target: &mut dyn Accumulator) -> Result<()> {
        if self.rows.start < self.front_rows.end {
            target.merge(&*self.front, &[(self.rows.start - self.front_rows.start) as u32], &[0])?;
        }
        target.merge(&*self.back, &[0], &[0])
    }
}

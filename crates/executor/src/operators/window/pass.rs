//! One pass over sorted rows that hold whole partitions.
//!
//! A batch waits until everything that its last row's results depend on has been read. Inputs that no later
//! row can reach are forgotten, so memory follows the frame and not the partition.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::Result;
use stampede_vector::Batch;

use super::Window;
use super::calls::Reach;
use super::frame::{Edges, pieces};
use super::held::{Inputs, Waiting};
use super::outline::{Outline, Spot};
use super::positional;
use super::sliding::FrameAggregate;
use crate::context::Context;
use crate::operators::runs::Runs;

/// A window, with what its expressions came to in one run.
pub(super) struct Bound {
    pub window: Arc<Window>,
    pub context: Context,
    pub edges: Edges,
    /// For each call.
    pub reaches: Vec<Reach>,
}

pub(super) struct Pass {
    bound: Arc<Bound>,
    partition_runs: Option<Runs>,
    order_runs: Option<Runs>,
    outline: Outline,
    inputs: Inputs,
    waiting: Waiting,
    pub has_all_rows: bool,
    /// The first row without results.
    next_row: usize,
    /// That of the row before.
    frame: Range<usize>,
    /// For each call that is one, from its first use.
    aggregates: Vec<Option<FrameAggregate>>,
    /// For each call of `ntile`, how far it has looked for the row at which its tiles start.
    tile_starts: Vec<usize>,
    spots: Vec<Spot>,
    peak_input_bytes: usize,
}

impl Pass {
    pub fn new(bound: &Arc<Bound>) -> Self {
        let window = &bound.window;
        Self {
            bound: bound.clone(),
            partition_runs: window.partition.clone().map(Runs::new),
            order_runs: window.order.clone().map(Runs::new),
            outline: Outline::default(),
            inputs: Inputs::default(),
            waiting: Waiting::default(),
            has_all_rows: false,
            next_row: 0,
            frame: 0..0,
            aggregates: window.calls.iter().map(|_| None).collect(),
            tile_starts: vec![0; window.calls.len()],
            spots: Vec::new(),
            peak_input_bytes: 0,
        }
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        let Bound { window, context, .. } = &*self.bound;
        let partition_starts = match &mut self.partition_runs {
            Some(runs) => runs.starts(batch),
            None => Vec::from_iter((self.outline.rows == 0).then_some(0)),
        };
        let mut group_starts = self.order_runs.as_mut().map(|runs| runs.starts(batch)).unwrap_or_default();
        group_starts.extend(&partition_starts);
        group_starts.sort();
        group_starts.dedup();
        self.outline.push(batch.rows, &partition_starts, &group_starts);

        let mut inputs = batch.project(window.frame_key);
        window.calls.iter().try_for_each(|call| call.evaluate(batch, context, &mut inputs.columns))?;
        self.inputs.push(&inputs);
        self.peak_input_bytes = self.peak_input_bytes.max(self.inputs.memory_bytes());
        self.waiting.push(batch.project(window.carried.iter().copied()), context)
    }

    /// The first waiting batch with its results, if they can be known yet.
    pub fn pop(&mut self) -> Result<Option<Batch>> {
        let Some(rows) = self.waiting.first_batch_rows() else { return Ok(None) };
        if !self.is_ready(self.next_row + rows - 1)? {
            return Ok(None);
        }
        let Some(mut batch) = self.waiting.pop()? else { return Ok(None) };
        self.outline.advance(self.next_row..self.next_row + rows, &mut self.spots);
        self.next_row += rows;
        let frames = self.find_frames()?;
        let window = &self.bound.window;
        let states = self.aggregates.iter_mut().zip(&mut self.tile_starts);
        for (call, (aggregate, tiles_start)) in window.calls.iter().zip(states) {
            let frames = frames
                .iter()
                .zip(&self.spots)
                .map(|(frame, spot)| pieces(frame, spot, window.frame.exclusion));
            let results = match (call.function, aggregate) {
                (Some(function), _) => {
                    positional::compute(function, call, &self.inputs, &self.spots, frames, tiles_start)
                }
                (None, Some(aggregate)) => aggregate.compute(call, &self.inputs, frames),
                (None, unused) => unused
                    .insert(FrameAggregate::new(call, window.frame.only_grows(), &self.bound.context)?)
                    .compute(call, &self.inputs, frames),
            };
            batch.columns.push(Arc::new(results?));
        }
        let batch = batch.project(window.outputs.iter().copied());
        self.forget_unreachable();
        Ok(Some(batch))
    }

    fn is_ready(&self, row: usize) -> Result<bool> {
        if self.has_all_rows || self.outline.has_ended(row) {
            return Ok(true);
        }
        self.bound.reaches.iter().try_fold(true, |is_ready, reach| match reach {
            Reach::Row(steps) => Ok(is_ready && row.saturating_add_signed(*steps) < self.outline.rows),
            Reach::Frame => Ok(is_ready && self.bound.edges.has_ended(row, &self.outline, &self.inputs)?),
            Reach::Partition => Ok(false),
        })
    }

    /// The frames of the current spots, if any call uses them.
    fn find_frames(&mut self) -> Result<Vec<Range<usize>>> {
        let mut frames = Vec::new();
        if self.bound.reaches.contains(&Reach::Frame) {
            frames.reserve(self.spots.len());
            for spot in &self.spots {
                self.bound.edges.advance(&mut self.frame, spot, &self.outline, &self.inputs)?;
                frames.push(self.frame.clone());
            }
        }
        Ok(frames)
    }

    fn forget_unreachable(&mut self) {
        let Bound { window, reaches, .. } = &*self.bound;
        let partition_start = self.spots.last().map_or(0, |spot| spot.partition.start);
        let earliest = window.calls.iter().zip(reaches).map(|(call, reach)| match reach {
            Reach::Row(steps) => self.next_row.saturating_add_signed(*steps),
            Reach::Frame if call.function.is_none() && window.frame.only_grows() => self.frame.end,
            Reach::Frame => self.frame.start,
            Reach::Partition => partition_start,
        });
        let earliest = earliest.fold(self.next_row, usize::min).max(partition_start);
        self.inputs.forget_before(earliest);
        self.outline.forget_before(earliest);
    }

    pub fn report(&self) {
        let (waiting_bytes, disk_bytes) =
            self.waiting.space().map_or((0, 0), |space| (space.budget().peak_bytes(), space.disk_bytes()));
        self.bound.window.meter.record_space(waiting_bytes + self.peak_input_bytes, disk_bytes);
    }
}

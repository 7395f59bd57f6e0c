//! A sort while records are pushed into it.
//!
//! A thread works in a *lane*: an open slab, room to sort a run, and a temporary file. Each seat has its own
//! lane unless the budget is too small for that. Locks are taken lane first, and nothing is held with the rest.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;
use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::workers::Workers;
use stampede_base::{Error, Result};
use stampede_vector::ByteRows;

use crate::external::{Runs, Spilled};
use crate::in_memory::Partitioned;
use crate::memory::{Charge, Grant, Sizing, Slab, SlabPool};
use crate::options::{RangeSize, SortOptions, Tracer};
use crate::record::{Input, Shape};
use crate::sorted::{Contents, Finished, SortMethod, Sorted};
use crate::tie::{TieForm, Ties};
use crate::top_n::{Candidates, TopN};

/// Offsets in slabs and blocks have 32 bits.
const MAX_RECORD_BYTES: usize = i32::MAX as usize;
/// Candidates are sorted without a check for interrupts, so there is a limit to them in any budget.
const MAX_CANDIDATES_BYTES: usize = 32 << 20;

pub struct Sorter {
    options: SortOptions,
    sizing: Sizing,
    tracer: Tracer,
    lanes: Vec<CachePadded<Mutex<Lane>>>,
    pool: SlabPool,
    /// Set by the first spill.
    runs: OnceLock<Box<Runs>>,
    top_n: Option<TopN>,
    has_dropped_top_n: AtomicBool,
    /// Set by the first push.
    tie_form: OnceLock<TieForm>,
}

#[derive(Default)]
struct Lane {
    number: usize,
    open: Option<Slab>,
    top: Option<Box<(Candidates, Charge)>>,
}

impl Sorter {
    pub fn new(options: SortOptions) -> Self {
        let sizing = Sizing::new(options.budget.limit_bytes(), options.seats);
        let tracer = Tracer::new(options.trace.clone());
        let budget_kb = options.budget.limit_bytes() >> 10;
        tracer.line(format_args!("begin sort: memory = {budget_kb} kB, threads = {}", sizing.lanes));
        let lane = |number| CachePadded::new(Mutex::new(Lane { number, ..Lane::default() }));
        Self {
            lanes: (0..sizing.lanes).map(lane).collect(),
            pool: SlabPool::new(&options.budget, sizing),
            runs: OnceLock::new(),
            top_n: options.limit.map(TopN::new),
            has_dropped_top_n: AtomicBool::new(false),
            tie_form: OnceLock::new(),
            options,
            sizing,
            tracer,
        }
    }

    /// Adds a record for each of `keys`. It may sort and write a run before it returns.
    pub fn push(&self, seat: usize, keys: &ByteRows, ties: Ties, payloads: Option<&ByteRows>) -> Result<()> {
        debug_assert!(payloads.is_none_or(|payloads| payloads.len() == keys.len()));
        if keys.is_empty() {
            return Ok(());
        }
        if !ties.fit(keys.len(), self.options.tie_mask) {
            return Err(Error::internal("a record's tie is outside its sort's mask"));
        }
        let tie_form = *self.tie_form.get_or_init(|| match ties {
            Ties::None => TieForm::default(),
            Ties::Each(_) | Ties::From(_) => TieForm::new(self.options.tie_mask),
        });
        let input = Input { keys, ties, tie_form, payloads };
        let lane = &mut *self.lanes[seat % self.lanes.len()].lock();
        match &self.top_n {
            Some(top_n) => self.store_candidates(lane, top_n, &input),
            None => self.store(lane, &input),
        }
    }

    /// With a limit: a key such that no record with a greater one is wanted. It only ever falls.
    pub fn bound(&self) -> Option<Vec<u8>> {
        self.top_n.as_ref()?.bound()
    }

    pub fn finish(mut self, workers: &Workers, range_size: RangeSize) -> Result<Sorted> {
        self.tracer.line(format_args!("performsort starting"));
        let workers = workers.at_most(self.sizing.lanes);
        let tie_form = self.tie_form.take().unwrap_or_default();
        self.close_lanes(tie_form)?;
        if self.runs.get().is_some() {
            self.spill_rest(&workers)?;
        }
        let (method, contents) = if let Some(runs) = self.runs.take() {
            runs.reduce_to_fan_in(&workers)?;
            (
                SortMethod::External,
                Contents::Spilled(Box::new(Spilled::new(*runs, range_size, workers.threads()))),
            )
        } else {
            let records =
                Partitioned::new(self.pool.take_full(usize::MAX), &self.pool, &self.sizing, &workers)?;
            self.pool.trim();
            self.tracer.line(format_args!("performsort done (except sorts of {} ranges)", records.ranges()));
            let is_top_n = self.bound().is_some() && !self.has_dropped_top_n.into_inner();
            (if is_top_n { SortMethod::TopN } else { SortMethod::InMemory }, Contents::InMemory(records))
        };
        Ok(Sorted::new(Finished {
            contents,
            method,
            tie_form,
            sizing: self.sizing,
            budget: self.options.budget,
            tracer: self.tracer,
            _pool: self.pool,
        }))
    }

    fn close_lanes(&self, tie_form: TieForm) -> Result<()> {
        for lane in &self.lanes {
            let lane = &mut *lane.lock();
            if let (Some(top_n), Some(mut top)) = (&self.top_n, lane.top.take()) {
                top_n.cut_down(&mut top.0, tie_form);
                self.store(lane, &top.0.chunk.as_input(tie_form))?;
            }
            lane.open.take().into_iter().for_each(|slab| self.pool.add_full(slab));
        }
        Ok(())
    }

    fn store_candidates(&self, lane: &mut Lane, top_n: &TopN, input: &Input) -> Result<()> {
        let fresh = || Box::new((Candidates::default(), Charge::new(&self.options.budget)));
        let mut top = lane.top.take().unwrap_or_else(fresh);
        let (candidates, charge) = &mut *top;
        top_n.admit(input, candidates);
        let room_bytes = if self.has_dropped_top_n.load(Relaxed) { 0 } else { self.sizing.share_bytes / 2 };
        if candidates.working_bytes() > room_bytes.min(MAX_CANDIDATES_BYTES) {
            // N records are too many to keep apart, so they are sorted as any others.
            self.has_dropped_top_n.store(true, Relaxed);
            return self.store(lane, &candidates.chunk.as_input(input.tie_form));
        }
        charge.set(candidates.memory_bytes());
        lane.top = Some(top);
        Ok(())
    }

    fn store(&self, lane: &mut Lane, input: &Input) -> Result<()> {
        // Once a lane has seen two shapes it keeps to frames, so that it leaves no more slabs half empty.
        let is_new_shape = lane.open.as_ref().is_some_and(|slab| slab.shape != input.shape());
        let shape = if is_new_shape { Shape::Framed } else { input.shape() };
        let mut row = 0;
        loop {
            if let Some(slab) = lane.open.as_mut().filter(|slab| slab.shape == shape) {
                row += slab.append(input, row, self.sizing.sample_gap_bytes());
            }
            if row == input.keys.len() {
                return Ok(());
            }
            let record_bytes = input.size_bytes(row..row + 1, shape);
            if record_bytes > MAX_RECORD_BYTES {
                let message = format!("row of {record_bytes} bytes is too big to sort");
                return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, message));
            }
            // Slabs start as small as the input, so that a sort of a few rows costs little.
            let grown_bytes = lane.open.as_ref().map_or(0, |slab| 4 * slab.buffer.len());
            let wanted_bytes = grown_bytes.max(input.size_bytes(row..input.keys.len(), shape));
            self.open_slab(lane, wanted_bytes.min(self.sizing.slab_bytes).max(record_bytes), shape)?;
        }
    }

    fn open_slab(&self, lane: &mut Lane, size_bytes: usize, shape: Shape) -> Result<()> {
        lane.open.take().into_iter().for_each(|slab| self.pool.add_full(slab));
        while lane.open.is_none() {
            match self.pool.request(size_bytes)? {
                Grant::Room(buffer) => lane.open = Some(Slab::new(buffer, shape)),
                Grant::Spill(slabs) => self.spill(lane.number, slabs)?,
            }
        }
        Ok(())
    }

    fn spill(&self, lane: usize, slabs: Vec<Slab>) -> Result<()> {
        let runs = self.runs.get_or_init(|| {
            self.tracer.line(format_args!("switching to external sort"));
            Box::new(Runs::new(&self.options, self.sizing, &self.tracer))
        });
        let records = Partitioned::new(slabs, &self.pool, &self.sizing, &Workers::serial())?;
        runs.write(lane, &records)?;
        if runs.is_crowded() {
            return self.pool.lend(records.into_buffers(), || runs.merge_smallest(lane));
        }
        records.into_buffers().for_each(|buffer| self.pool.recycle(buffer));
        Ok(())
    }

    /// Writes what is still in memory, in equal runs, to make room for the merges.
    fn spill_rest(&self, workers: &Workers) -> Result<()> {
        let run_bytes = self.pool.full_bytes().div_ceil(workers.threads());
        workers.for_each(workers.threads(), &|lane, _| {
            let slabs = self.pool.take_full(run_bytes);
            if slabs.is_empty() { Ok(()) } else { self.spill(lane, slabs) }
        })?;
        self.pool.trim();
        Ok(())
    }
}

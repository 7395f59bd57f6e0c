//! Loads chunks of input in parallel, and stores them in their order.
//!
//! The session's thread reads. Any thread parses a chunk, and whoever finishes the next one in order hands it
//! to the loader, with those that were waiting behind it. The reader stops to help once a few chunks per thread
//! are under way, which bounds memory. Workers never wait, for the client or for each other.
//!
//! Failures take their turn as rows do, so the one reported is the first in the input.

use std::collections::{BTreeMap, VecDeque};

use parking_lot::{Condvar, Mutex, MutexGuard};
use stampede_base::progress::{self, Count};
use stampede_base::wait::{self, WaitEvent};
use stampede_base::workers::{Crew, Step, Workers, catch_panic};
use stampede_base::{Error, Result, backend};
use stampede_copy::{Chunk, Parser, Rejects, Rows, Skipped};
use stampede_executor::{Loader, PreparedRows};
use stampede_functions::Host;

use super::completion::{Completion, one_by_one};
use super::input::Input;

const CHUNKS_PER_THREAD: usize = 2;
/// The seat of the session's thread.
const LEADER: usize = 0;

pub(super) struct Pipeline<'a> {
    parser: &'a Parser,
    completion: &'a Completion,
    loader: &'a Loader,
    host: &'a dyn Host,
    rejects: Mutex<Rejects>,
    state: Mutex<State>,
    advanced: Condvar,
}

/// Chunks are numbered in the order of the input.
#[derive(Default)]
struct State {
    unparsed: VecDeque<(usize, Chunk)>,
    parsed: BTreeMap<usize, Result<Parsed>>,
    read: usize,
    stored: usize,
    failure: Option<Error>,
}

#[derive(Default)]
struct Parsed {
    prepared: Vec<PreparedRows>,
    /// Rows whose completion is stateful, and so waits for their turn and for the session's thread.
    incomplete: Vec<Rows>,
    skipped: Vec<Skipped>,
}

impl<'a> Pipeline<'a> {
    pub fn new(
        parser: &'a Parser,
        completion: &'a Completion,
        loader: &'a Loader,
        host: &'a dyn Host,
    ) -> Self {
        let rejects = Mutex::new(parser.rejects());
        Self { parser, completion, loader, host, rejects, state: Mutex::default(), advanced: Condvar::new() }
    }

    pub fn run(&self, input: &mut Input, workers: &Workers) -> Result<()> {
        let first = input.next_chunk()?;
        let workers = if input.is_exhausted() { &Workers::serial() } else { workers };
        let fill = || {
            workers.assist(&|seat| self.step(seat), |crew| {
                let read = self.read(first, input, crew, workers.threads() * CHUNKS_PER_THREAD);
                self.help_until(0).and(read)
            })
        };
        if workers.threads() > 1 { self.loader.overlapped(fill) } else { fill() }?;
        // A worker may have failed to write pages after the last chunk was stored.
        self.state.lock().failure.take().map_or(Ok(()), Err)?;
        self.rejects.lock().summary().into_iter().for_each(backend::raise);
        Ok(())
    }

    fn read(&self, first: Option<Chunk>, input: &mut Input, crew: &Crew, max_chunks: usize) -> Result<()> {
        let mut next = first;
        while let Some(chunk) = next {
            let mut state = self.state.lock();
            let number = state.read;
            state.unparsed.push_back((number, chunk));
            state.read += 1;
            drop(state);
            crew.invite();
            self.help_until(max_chunks - 1)?;
            next = input.next_chunk()?;
        }
        Ok(())
    }

    /// Works until no more than `chunks` are under way.
    fn help_until(&self, chunks: usize) -> Result<()> {
        let mut state = self.state.lock();
        loop {
            self.store_in_order(&mut state, LEADER);
            if let Some(error) = &state.failure {
                return Err(error.clone());
            }
            if state.read - state.stored <= chunks {
                return Ok(());
            }
            if !self.parse_one(&mut state) {
                let _shown = wait::report(WaitEvent::ParallelFinish);
                self.advanced.wait(&mut state);
            }
        }
    }

    fn step(&self, seat: usize) -> Step {
        let mut state = self.state.lock();
        if state.failure.is_some() {
            return Step::Idle;
        }
        let has_worked = self.parse_one(&mut state) || self.write_pending(&mut state);
        self.store_in_order(&mut state, seat);
        self.advanced.notify_one();
        if has_worked { Step::Worked } else { Step::Idle }
    }

    /// Returns whether there was a chunk to parse.
    fn parse_one(&self, state: &mut MutexGuard<State>) -> bool {
        let Some((number, chunk)) = state.unparsed.pop_front() else { return false };
        let parsed = MutexGuard::unlocked(state, || catch_panic(|| self.parse(chunk)));
        state.parsed.insert(number, parsed);
        true
    }

    fn write_pending(&self, state: &mut MutexGuard<State>) -> bool {
        let written = MutexGuard::unlocked(state, || catch_panic(|| self.loader.write_pending()));
        written.unwrap_or_else(|error| {
            state.failure.get_or_insert(error);
            false
        })
    }

    /// The next chunk is out of `parsed` while it is being stored, so only one thread stores at a time.
    fn store_in_order(&self, state: &mut MutexGuard<State>, seat: usize) {
        while state.failure.is_none() && (seat == LEADER || !self.completion.is_stateful) {
            let next = state.stored;
            let Some(parsed) = state.parsed.remove(&next) else { return };
            match MutexGuard::unlocked(state, || catch_panic(|| self.store(parsed?))) {
                Ok(()) => state.stored += 1,
                Err(error) => drop(state.failure.get_or_insert(error)),
            }
        }
    }

    fn parse(&self, chunk: Chunk) -> Result<Parsed> {
        backend::check_interrupts()?;
        let mut parsed = Parsed::default();
        parsed.skipped = self.parser.parse_each(&chunk, &mut |rows| {
            if self.completion.is_stateful {
                parsed.incomplete.push(rows)
            } else {
                parsed.prepared.push(self.prepare(rows)?)
            }
            Ok(())
        })?;
        Ok(parsed)
    }

    fn prepare(&self, rows: Rows) -> Result<PreparedRows> {
        let read_rows = rows.batch.rows;
        let (batch, lines) = self.completion.complete(rows, self.host)?;
        progress::add(Count::Rows, batch.rows as u64);
        progress::add(Count::RowsExcluded, (read_rows - batch.rows) as u64);
        self.loader.prepare(batch, lines)
    }

    fn store(&self, parsed: Parsed) -> Result<()> {
        progress::add(Count::RowsSkipped, parsed.skipped.len() as u64);
        self.rejects.lock().record(parsed.skipped, &mut backend::raise)?;
        let append = |rows| self.loader.append(self.prepare(rows)?);
        if self.completion.takes_rows_in_turn {
            parsed.incomplete.iter().flat_map(one_by_one).try_for_each(append)?;
        } else {
            parsed.incomplete.into_iter().try_for_each(append)?;
        }
        parsed.prepared.into_iter().try_for_each(|rows| self.loader.append(rows))
    }
}

//! Gather: workers read morsels ahead, and the leader takes their batches in morsel order.
//!
//! Batches change owner and are never copied. When `parallel_tuple_queue_size` is used up, workers set their
//! readers aside and leave, so none ever waits for the leader or its client. An error is queued like a batch,
//! so it is raised only if a serial run would have reached it. The queue counts against `total_work_mem`, and
//! stops growing when that is short. Workers also rest behind a client that is slow.

mod slack;

use std::collections::VecDeque;
use std::ops::ControlFlow;

use parking_lot::{Condvar, Mutex, MutexGuard};
use stampede_base::memory::Budget;
use stampede_base::wait::{self, WaitEvent};
use stampede_base::workers::{Step, Workers, catch_panic, profile};
use stampede_base::{Result, backend};
use stampede_vector::Batch;

use self::slack::Slack;
use crate::context::Context;
use crate::stream::{ANY_ROWS, Stream, readers};

/// The queue takes memory from its budget in steps of this size.
const RESERVATION_BYTES: usize = 256 << 10;
/// For each thread. Rows that are made much further ahead of their use have left the processor's cache by then.
const PLENTY_READY_BYTES: usize = 512 << 10;
/// Bounds the time that it takes to count what is ready.
const MAX_COUNTED_MORSELS: usize = 64;

/// Presents all of `stream`'s morsels as one, which is already started.
pub(crate) fn in_order(mut stream: Box<dyn Stream>, context: &Context) -> Result<Box<dyn Stream>> {
    match stream.morsels() {
        1 => stream.start(0).map(|()| stream),
        _ if context.workers.threads() == 1 => Ok(Box::new(Serial { stream, started: 0, is_reading: false })),
        _ => Ok(Box::new(Gather::new(stream, context))),
    }
}

struct Serial {
    stream: Box<dyn Stream>,
    started: usize,
    is_reading: bool,
}

impl Stream for Serial {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        loop {
            if self.is_reading
                && let Some(batch) = self.stream.next(wanted)?
            {
                return Ok(Some(batch));
            }
            self.is_reading = self.started < self.stream.morsels();
            if !self.is_reading {
                return Ok(None);
            }
            backend::check_interrupts()?;
            self.stream.start(self.started)?;
            self.started += 1;
        }
    }
}

/// Turns a batch into what is handed over, and gives that thing's size in bytes.
pub(crate) type Convert<'a, T> = &'a (dyn Fn(Batch) -> Result<(T, usize)> + Sync);

pub(crate) struct Gather<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    workers: Workers,
    leader_participates: bool,
}

struct State<T> {
    /// The morsels that are started and not yet handed over, from `first` on.
    window: VecDeque<Morsel<T>>,
    first: usize,
    morsels: usize,
    idle_readers: Vec<Box<dyn Stream>>,
    queued_bytes: usize,
    queue_limit_bytes: usize,
    plenty_ready_bytes: usize,
    is_stopped: bool,
    budget: Budget,
    /// A worker has left for want of room, and must be invited back.
    has_idle_worker: bool,
}

struct Morsel<T> {
    items: VecDeque<(Result<T>, usize)>,
    size_bytes: usize,
    /// Its reader, while no thread is running it.
    parked: Option<Box<dyn Stream>>,
    is_done: bool,
}

impl<T: Send> Gather<T> {
    pub fn new(stream: Box<dyn Stream>, context: &Context) -> Self {
        let settings = context.settings();
        let budget = context.execution.resources.memory.operator(usize::MAX);
        let gather = Self::with(stream, &context.workers, settings.tuple_queue_bytes, budget);
        Self { leader_participates: settings.leader_participates, ..gather }
    }

    fn with(stream: Box<dyn Stream>, workers: &Workers, bytes_per_thread: usize, budget: Budget) -> Self {
        let morsels = stream.morsels();
        let idle_readers = readers(stream, workers.threads());
        let workers = workers.at_most(idle_readers.len());
        let queue_limit_bytes = bytes_per_thread * workers.threads();
        let state = State {
            window: VecDeque::new(),
            first: 0,
            morsels,
            idle_readers,
            queued_bytes: 0,
            queue_limit_bytes,
            plenty_ready_bytes: usize::MAX,
            is_stopped: false,
            budget,
            has_idle_worker: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new(), workers, leader_participates: true }
    }

    /// For items that go to a client, which may be slower than the leader alone.
    pub fn paced(mut self) -> Self {
        self.state.get_mut().plenty_ready_bytes = PLENTY_READY_BYTES * self.workers.threads();
        self
    }

    /// Passes items to `emit` in order, while the workers make more, until it breaks or they run out.
    pub fn run(
        &self,
        convert: Convert<'_, T>,
        emit: &mut dyn FnMut(T) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.state.lock().is_stopped = false;
        let step = |_| {
            let mut state = self.state.lock();
            let step = self.produce(&mut state, convert, false);
            state.has_idle_worker |= step == Step::Idle;
            step
        };
        self.workers.assist(&step, |crew| {
            let outcome = (|| {
                let slack = Slack::default();
                let recall = |state: &mut MutexGuard<'_, State<T>>| {
                    if state.has_idle_worker && state.is_short() && !slack.is_left() {
                        state.has_idle_worker = false;
                        MutexGuard::unlocked(state, || crew.invite());
                    }
                };
                while let Some((item, is_alone)) = self.take_or_produce(convert, &recall)? {
                    let flow = if is_alone { slack.measure(|| emit(item)) } else { emit(item) };
                    if flow?.is_break() {
                        break;
                    }
                }
                Ok(())
            })();
            self.state.lock().is_stopped = true;
            outcome
        })
    }

    /// The next item, and whether the leader reads while workers rest behind a client. `recall` gets a chance to
    /// bring them back before each morsel.
    fn take_or_produce(
        &self,
        convert: Convert<'_, T>,
        recall: &dyn Fn(&mut MutexGuard<'_, State<T>>),
    ) -> Result<Option<(T, bool)>> {
        let mut state = self.state.lock();
        loop {
            backend::check_interrupts()?;
            recall(&mut state);
            if let Some(item) = state.pop() {
                let is_alone = state.is_paced() && state.has_idle_worker && self.leader_participates;
                return Ok(Some((item?, is_alone)));
            } else if state.first >= state.morsels {
                return Ok(None);
            } else if (!self.leader_participates && state.is_awaited_morsel_running())
                || self.produce(&mut state, convert, true) == Step::Idle
            {
                let _shown = wait::report(WaitEvent::ParallelFinish);
                self.changed.wait(&mut state);
            }
        }
    }

    /// Reads the earliest morsel that needs a thread, until it ends or the queue is full. The leader stops
    /// as soon as there is something to hand over.
    fn produce(
        &self,
        state: &mut MutexGuard<'_, State<T>>,
        convert: Convert<'_, T>,
        is_leader: bool,
    ) -> Step {
        let Some((number, mut reader, mut is_started)) = state.claim() else { return Step::Idle };
        loop {
            let read = || {
                backend::check_interrupts()?;
                if !std::mem::replace(&mut is_started, true) {
                    reader.start(number)?;
                }
                reader.next(ANY_ROWS)?.map(convert).transpose()
            };
            let produced = MutexGuard::unlocked(state, || profile::task(|| catch_panic(read)));
            let _holding = profile::Holding::start();
            let (position, has_failed) = (number - state.first, produced.is_err());
            let is_done = !matches!(produced, Ok(Some(_)));
            if let Some(item) = produced.transpose() {
                let size_bytes = item.as_ref().map_or(0, |&(_, size_bytes)| size_bytes);
                state.count(size_bytes);
                state.window[position].size_bytes += size_bytes;
                state.window[position].items.push_back((item.map(|(item, _)| item), size_bytes));
            }
            if position == 0 {
                self.changed.notify_one();
            }
            if is_done {
                state.window[position].is_done = true;
                state.idle_readers.extend((!has_failed).then_some(reader));
                return Step::Worked;
            } else if !state.may_read(position) || (is_leader && state.window[0].has_news()) {
                state.window[position].parked = Some(reader);
                return Step::Worked;
            }
        }
    }
}

impl<T> Morsel<T> {
    fn has_news(&self) -> bool {
        self.is_done || !self.items.is_empty()
    }
}

impl<T> State<T> {
    fn is_paced(&self) -> bool {
        self.plenty_ready_bytes < usize::MAX
    }

    fn is_short(&self) -> bool {
        self.queued_bytes <= self.queue_limit_bytes / 2 && self.ready_bytes() <= self.plenty_ready_bytes / 2
    }

    /// What the leader can hand over without waiting for any thread.
    fn ready_bytes(&self) -> usize {
        let done = self.window.iter().take(MAX_COUNTED_MORSELS).take_while(|morsel| morsel.is_done).count();
        self.window.iter().take(done + 1).map(|morsel| morsel.size_bytes).sum()
    }

    fn count(&mut self, size_bytes: usize) {
        self.queued_bytes += size_bytes;
        let missing_bytes = self.queued_bytes.saturating_sub(self.budget.used_bytes());
        if missing_bytes > 0 && !self.budget.try_reserve(missing_bytes.next_multiple_of(RESERVATION_BYTES)) {
            self.queue_limit_bytes = self.queue_limit_bytes.min(self.queued_bytes);
            self.budget.force_reserve(missing_bytes);
        }
    }

    fn pop(&mut self) -> Option<Result<T>> {
        while let Some(morsel) = self.window.front_mut().filter(|morsel| morsel.has_news()) {
            if let Some((item, size_bytes)) = morsel.items.pop_front() {
                morsel.size_bytes -= size_bytes;
                self.queued_bytes -= size_bytes;
                return Some(item);
            }
            self.window.pop_front();
            self.first += 1;
        }
        None
    }

    fn is_awaited_morsel_running(&self) -> bool {
        self.window.front().is_some_and(|morsel| morsel.parked.is_none())
    }

    /// The morsel that the leader is waiting for is read even when later ones have filled the queue.
    fn may_read(&self, position: usize) -> bool {
        let is_awaited = position == 0 && self.window.front().is_none_or(|morsel| morsel.items.is_empty());
        let has_room =
            || self.queued_bytes < self.queue_limit_bytes && self.ready_bytes() < self.plenty_ready_bytes;
        !self.is_stopped && (is_awaited || has_room())
    }

    /// A morsel to read, its reader, and whether that has been started on it.
    fn claim(&mut self) -> Option<(usize, Box<dyn Stream>, bool)> {
        let position =
            self.window.iter().position(|morsel| morsel.parked.is_some()).unwrap_or(self.window.len());
        let number = self.first + position;
        if number >= self.morsels || !self.may_read(position) {
            return None;
        } else if let Some(morsel) = self.window.get_mut(position) {
            return Some((number, morsel.parked.take()?, true));
        }
        let reader = self.idle_readers.pop()?;
        self.window.push_back(Morsel { items: VecDeque::new(), size_bytes: 0, parked: None, is_done: false });
        Some((number, reader, false))
    }
}

fn whole(batch: Batch) -> Result<(Batch, usize)> {
    let size_bytes = size_of::<Batch>() + batch.memory_bytes();
    Ok((batch, size_bytes))
}

/// Workers cannot outlive a call, so a caller that takes one batch at a time gets them in rounds: all threads
/// fill the queue, and then it is handed out.
impl Stream for Gather<Batch> {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        if let Some(batch) = self.state.get_mut().pop() {
            return batch.map(Some);
        }
        self.state.get_mut().is_stopped = false;
        if wanted == ANY_ROWS && self.leader_participates {
            let step = |_| self.produce(&mut self.state.lock(), &whole, false);
            self.workers.assist(&step, |_| while step(0) == Step::Worked {});
            return Ok(self.take_or_produce(&whole, &|_| {})?.map(|(batch, _)| batch));
        }
        let mut first = None;
        self.run(&whole, &mut |batch| {
            first = Some(batch);
            Ok(ControlFlow::Break(()))
        })?;
        Ok(first)
    }

    fn drain(&mut self, emit: &mut dyn FnMut(Batch) -> Result<ControlFlow<()>>) -> Result<()> {
        self.run(&whole, emit)
    }
}

#[cfg(test)]
mod tests;

//! The worker pool: one set of threads for every statement in the server.
//!
//! The session's own thread leads a job and always works on it. Pool threads help while they are free, a
//! task at a time, so a job never waits for a worker to start and is right with any number of them. Two rules
//! follow: a task must not wait for a task that has not begun, and it must not wait for a client.

mod pool;
pub mod profile;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;
pub use pool::{Crew, Step, WorkerPool};

use crate::{Error, Result, backend};

/// The threads that one statement may use. Each has a *seat* below [`Workers::threads`]: the leader has seat
/// 0, and no two threads are in one seat of a job at once.
#[derive(Clone, Default)]
pub struct Workers {
    pool: Option<Arc<WorkerPool>>,
    helpers: usize,
}

impl Workers {
    /// The calling thread alone.
    pub fn serial() -> Self {
        Self::default()
    }

    /// The calling thread, and up to `helpers` threads of `pool`.
    pub fn from_pool(pool: &Arc<WorkerPool>, helpers: usize) -> Self {
        match helpers.min(pool.size()) {
            0 => Self::serial(),
            helpers => Self { pool: Some(pool.clone()), helpers },
        }
    }

    /// Exactly `threads` threads, on a pool of their own.
    pub fn standalone(threads: usize) -> Self {
        let helpers = threads.saturating_sub(1);
        Self::from_pool(&WorkerPool::new(helpers), helpers)
    }

    /// The same pool, with no more than `threads` threads.
    pub fn at_most(&self, threads: usize) -> Self {
        match &self.pool {
            Some(pool) => Self::from_pool(pool, self.helpers.min(threads.saturating_sub(1))),
            None => Self::serial(),
        }
    }

    pub fn threads(&self) -> usize {
        self.helpers + 1
    }

    /// Runs `lead` on this thread while helpers call `step` with their seats. Returns once `lead` has and
    /// every step has ended. `step` reports its failures through the state that it shares with `lead`.
    pub fn assist<T>(&self, step: &(dyn Fn(usize) -> Step + Sync), lead: impl FnOnce(&Crew) -> T) -> T {
        lead(&Crew::start(self.pool.as_deref(), self.helpers, step))
    }

    /// Calls `work(seat, task)` for each task below `tasks`, starting them in order and checking for
    /// interrupts between them. After a failure no more start, and the lowest failed task's error is returned.
    pub fn for_each(&self, tasks: usize, work: &(dyn Fn(usize, usize) -> Result<()> + Sync)) -> Result<()> {
        let checked = |seat, task| backend::check_interrupts().and_then(|()| work(seat, task));
        if self.helpers == 0 || tasks <= 1 {
            return (0..tasks).try_for_each(|task| checked(0, task));
        }
        let next = AtomicUsize::new(0);
        let failure = Mutex::new(None::<(usize, Error)>);
        let step = |seat| {
            let task = next.fetch_add(1, Relaxed);
            if task >= tasks {
                return Step::Idle;
            }
            if let Err(error) = profile::task(|| catch_panic(|| checked(seat, task))) {
                next.fetch_max(tasks, Relaxed);
                let mut failure = failure.lock();
                if failure.as_ref().is_none_or(|(first, _)| task < *first) {
                    *failure = Some((task, error));
                }
            }
            Step::Worked
        };
        self.at_most(tasks).assist(&step, |_| while step(0) == Step::Worked {});
        failure.into_inner().map_or(Ok(()), |(_, error)| Err(error))
    }

    /// [`Workers::for_each`] with a state per seat, made on the seat's first task. Returns the states made.
    pub fn fold<S: Send>(
        &self,
        tasks: usize,
        start: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, usize) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let seats: Vec<_> = (0..self.threads()).map(|_| CachePadded::new(Mutex::new(None))).collect();
        self.for_each(tasks, &|seat, task| match &mut *seats[seat].lock() {
            Some(state) => work(state, task),
            empty => work(empty.insert(start()?), task),
        })?;
        Ok(seats.into_iter().filter_map(|seat| seat.into_inner().into_inner()).collect())
    }

    /// Runs one task per item, and returns the results in the items' order.
    pub fn map<I: Send, O: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
        self.for_each(slots.len(), &|_, task| {
            let (item, result) = &mut *slots[task].lock();
            *result = item.take().map(&work).transpose()?;
            Ok(())
        })?;
        Ok(slots.into_iter().filter_map(|slot| slot.into_inner().1).collect())
    }
}

/// Runs `work`, turning a panic into an internal error.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|payload| Err(Error::from_panic(&*payload)))
}

//! Measures how well a statement divides among threads, in CPU time, so that the figures hold with more threads than
//! cores.
//!
//! The counts are the whole process's, so they mean something only while one statement runs. The *serial* time is what
//! the session's own thread spends outside tasks.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use crate::os::{process_cpu_time, thread_cpu_time};

static IS_ON: AtomicBool = AtomicBool::new(false);
static LARGEST_TASK_NANOS: AtomicU64 = AtomicU64::new(0);
static LOCKED_NANOS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static IS_IN_TASK: Cell<bool> = const { Cell::new(false) };
    static TASK_NANOS: Cell<u64> = const { Cell::new(0) };
}

/// Measures until it drops. It stays on the session's thread.
pub struct Profiler {
    cpu_before: Duration,
    serial_before: Duration,
}

pub struct Profile {
    pub cpu: Duration,
    pub serial: Duration,
    pub largest_task: Duration,
    /// Under locks that all workers take.
    pub locked: Duration,
}

impl Profiler {
    pub fn start() -> Self {
        [&LARGEST_TASK_NANOS, &LOCKED_NANOS].iter().for_each(|count| count.store(0, Relaxed));
        IS_ON.store(true, Relaxed);
        Self { cpu_before: process_cpu_time(), serial_before: time_outside_tasks() }
    }

    pub fn finish(self) -> Profile {
        let read = |count: &AtomicU64| Duration::from_nanos(count.load(Relaxed));
        let cpu = process_cpu_time() - self.cpu_before;
        let serial = time_outside_tasks().saturating_sub(self.serial_before);
        Profile { cpu, serial, largest_task: read(&LARGEST_TASK_NANOS), locked: read(&LOCKED_NANOS) }
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        IS_ON.store(false, Relaxed);
    }
}

/// Runs a piece of work that any thread could have taken, beside others like it.
#[inline]
pub fn task<T>(work: impl FnOnce() -> T) -> T {
    let started = (IS_ON.load(Relaxed) && !IS_IN_TASK.replace(true)).then(thread_nanos);
    let result = work();
    if let Some(nanos) = started.map(|started| thread_nanos() - started) {
        IS_IN_TASK.set(false);
        TASK_NANOS.set(TASK_NANOS.get() + nanos);
        LARGEST_TASK_NANOS.fetch_max(nanos, Relaxed);
    }
    result
}

fn time_outside_tasks() -> Duration {
    Duration::from_nanos(thread_nanos() - TASK_NANOS.get())
}

fn thread_nanos() -> u64 {
    thread_cpu_time().as_nanos() as u64
}

/// Counts the time until it drops as spent under a lock that all workers take.
pub struct Holding(Option<u64>);

impl Holding {
    #[inline]
    pub fn start() -> Self {
        Self(IS_ON.load(Relaxed).then(thread_nanos))
    }
}

impl Drop for Holding {
    #[inline]
    fn drop(&mut self) {
        if let Some(started) = self.0 {
            LOCKED_NANOS.fetch_add(thread_nanos() - started, Relaxed);
        }
    }
}

/// A mutex that all of a statement's workers take.
#[derive(Default)]
pub struct SharedMutex<T>(Mutex<T>);

pub struct SharedGuard<'a, T> {
    _holding: Holding,
    guard: MutexGuard<'a, T>,
}

impl<T> SharedMutex<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> SharedGuard<'_, T> {
        SharedGuard { guard: self.0.lock(), _holding: Holding::start() }
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T> Deref for SharedGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for SharedGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

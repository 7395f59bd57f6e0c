//! `parking_lot`'s interface over `shuttle`'s primitives. There is no time here: a limit may pass at any moment.

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use shuttle::scheduler::{PctScheduler, RandomScheduler};
pub use shuttle::sync::{RwLockReadGuard, RwLockWriteGuard, atomic};

const STACK_BYTES: usize = 2 << 20;
/// The most changes of priority that one schedule makes.
const PRIORITY_DEPTH: usize = 3;

/// Runs `test` under seeded schedules of two kinds, and fails on a panic or a deadlock. `STAMPEDE_FUZZ` multiplies
/// their number.
pub fn explore(schedules: usize, test: fn()) {
    let schedules =
        schedules * std::env::var("STAMPEDE_FUZZ").ok().and_then(|it| it.parse().ok()).unwrap_or(1);
    let mut config = shuttle::Config::new();
    (config.stack_size, config.silence_warnings) = (STACK_BYTES, true);
    shuttle::Runner::new(RandomScheduler::new_from_seed(0, schedules), config.clone()).run(test);
    shuttle::Runner::new(PctScheduler::new_from_seed(0, PRIORITY_DEPTH, schedules), config).run(test);
}

pub mod thread {
    pub use shuttle::thread::{Thread, current, park, scope, spawn, yield_now};

    pub fn park_timeout(_: std::time::Duration) {
        yield_now();
    }
}

#[derive(Default)]
pub struct Mutex<T>(shuttle::sync::Mutex<T>);

pub struct MutexGuard<'a, T> {
    mutex: &'a Mutex<T>,
    /// Absent while the holder waits.
    held: Option<shuttle::sync::MutexGuard<'a, T>>,
}

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard { mutex: self, held: self.0.lock().ok() }
    }
}

impl<T> From<T> for Mutex<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T> MutexGuard<'_, T> {
    pub fn unlocked<R>(guard: &mut Self, work: impl FnOnce() -> R) -> R {
        guard.held = None;
        let result = work();
        *guard = guard.mutex.lock();
        result
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.held.as_ref().expect("no holder has panicked")
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.held.as_mut().expect("no holder has panicked")
    }
}

#[derive(Default)]
pub struct Condvar(shuttle::sync::Condvar);

impl Condvar {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
        guard.held = guard.held.take().and_then(|held| self.0.wait(held).ok());
    }

    pub fn wait_until<T>(&self, guard: &mut MutexGuard<'_, T>, _: Instant) {
        MutexGuard::unlocked(guard, thread::yield_now);
    }

    pub fn wait_for<T>(&self, guard: &mut MutexGuard<'_, T>, _: Duration) {
        self.wait_until(guard, Instant::now());
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

#[derive(Default)]
pub struct RwLock<T>(shuttle::sync::RwLock<T>);

impl<T> RwLock<T> {
    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        self.0.read().expect("no holder has panicked")
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.0.write().expect("no holder has panicked")
    }

    pub fn try_read(&self) -> Option<RwLockReadGuard<'_, T>> {
        self.0.try_read().ok()
    }

    pub fn try_read_for(&self, _: Duration) -> Option<RwLockReadGuard<'_, T>> {
        thread::yield_now();
        self.try_read()
    }

    pub fn try_write(&self) -> Option<RwLockWriteGuard<'_, T>> {
        self.0.try_write().ok()
    }
}

//! How far a long statement has come, for progress bars.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::backend;

#[derive(Default)]
pub struct Progress {
    phase: Mutex<Option<Phase>>,
    done: AtomicU64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phase {
    pub name: &'static str,
    /// What is counted, in the plural: "rows", "pages" or "bytes".
    pub unit: &'static str,
    pub total: Option<u64>,
}

impl Progress {
    /// The running phase, and how many of its units are done.
    pub fn read(&self) -> Option<(Phase, u64)> {
        self.phase.lock().map(|phase| (phase, self.done.load(Relaxed)))
    }
}

/// Shows a phase for the calling thread's session until the guard drops.
pub fn begin(name: &'static str, unit: &'static str, total: Option<u64>) -> Running {
    backend::with_current(|backend| {
        backend.progress.done.store(0, Relaxed);
        *backend.progress.phase.lock() = Some(Phase { name, unit, total });
    });
    Running(())
}

pub fn advance(units: u64) {
    backend::with_current(|backend| backend.progress.done.fetch_add(units, Relaxed));
}

#[must_use]
pub struct Running(());

impl Drop for Running {
    fn drop(&mut self) {
        backend::with_current(|backend| *backend.progress.phase.lock() = None);
    }
}

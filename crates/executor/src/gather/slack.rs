//! Whether a Gather's leader has time to spare.
//!
//! A leader that sleeps while it hands rows over is ahead of its client. Workers would not make the rows arrive
//! any sooner, and may take the client's core.

use std::cell::Cell;
use std::time::{Duration, Instant};

use stampede_base::os::thread_cpu_time;

/// A leader that sleeps for more than one part in so many of its time has enough.
const PARTS: u32 = 64;
/// Bounds the time that a leader goes on alone after its client has caught up.
const MAX_SAVED: Duration = Duration::from_micros(500);

#[derive(Default)]
pub(super) struct Slack {
    /// Until when the sleep so far is enough.
    lasts_until: Cell<Option<Instant>>,
}

impl Slack {
    pub fn is_left(&self) -> bool {
        self.lasts_until.get().is_some_and(|end| Instant::now() < end)
    }

    /// Counts the time that `hand_over` spends off the processor.
    pub fn measure<R>(&self, hand_over: impl FnOnce() -> R) -> R {
        let (start, cpu_at_start) = (Instant::now(), thread_cpu_time());
        let outcome = hand_over();
        let now = Instant::now();
        let slept = (now - start).saturating_sub(thread_cpu_time().saturating_sub(cpu_at_start));
        let from = self.lasts_until.get().map_or(now, |end| end.max(now));
        self.lasts_until.set(Some((from + slept * PARTS).min(now + MAX_SAVED * PARTS)));
        outcome
    }
}

//! The thread that watches the sessions, so that they need no timers: it enforces their idle and transaction
//! time limits, hangs up on those that must end, and samples their waits.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use stampede_base::{Error, Result};
use stampede_locks::LockManager;
use stampede_types::datetime;

use super::registry::Registry;
use super::waits::{Sampler, WaitHistory};

const TICK: Duration = Duration::from_millis(10);

/// The thread ends when this drops.
pub(super) struct Monitor {
    _is_wanted: Sender<()>,
}

impl Monitor {
    pub fn start(
        sessions: &Arc<Registry>,
        locks: &Arc<LockManager>,
        history: &Arc<WaitHistory>,
        sample_interval: Duration,
    ) -> Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let (registry, mut sampler) = (sessions.clone(), Sampler::new(sessions, locks, history));
        let watch = move || {
            let mut sampled_at = Instant::now();
            while receiver.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let (sessions, now) = (registry.all(), datetime::now());
                sessions.iter().for_each(|session| session.supervise(now));
                if sampled_at.elapsed() >= sample_interval {
                    sampled_at = Instant::now();
                    sampler.sample(&sessions, now);
                }
            }
        };
        let thread = std::thread::Builder::new().name("monitor".into()).spawn(watch);
        thread.map_err(|cause| Error::io("could not start the monitor", &cause))?;
        Ok(Self { _is_wanted: sender })
    }
}

//! The thread that watches the sessions, so that they need no timers: it enforces their idle and transaction
//! time limits, hangs up on those that must end, samples their waits, and judges whether they are crowded.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use stampede_base::wait::WaitEvent;
use stampede_base::{Error, Result, machine};
use stampede_locks::LockManager;
use stampede_types::datetime;

use super::activity::{Activity, State};
use super::registry::Registry;
use super::waits::{Sampler, WaitHistory};

const TICK: Duration = Duration::from_millis(10);

/// A statement that has computed for this long is a long one. A session that has been idle for this long is not
/// part of a crowd.
const SHORT_MICROS: i64 = 20_000;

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
            let (mut sampled_at, cores) = (Instant::now(), machine::cores());
            while receiver.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let (sessions, now) = (registry.all(), datetime::now());
                sessions.iter().for_each(|session| session.supervise(now));
                registry.is_crowded.store(is_crowded(&sessions, cores, now), Relaxed);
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

fn is_crowded(sessions: &[Arc<Activity>], cores: usize, now: i64) -> bool {
    let mut busy = 0;
    for session in sessions {
        let status = session.status();
        let is_computing = || matches!(session.backend.wait_event(), None | Some(WaitEvent::ParallelFinish));
        if now - status.state_change < SHORT_MICROS {
            busy += 1;
        } else if status.state == State::Active && is_computing() {
            return false;
        }
    }
    busy > cores
}

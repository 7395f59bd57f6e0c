//! The two threads that keep slow work away from sessions: the log writer and the checkpointer.
//!
//! Without them sessions prepare segments themselves, and checkpoints happen only when asked for.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use stampede_base::workers::catch_panic;
use stampede_base::{Error, Result};

use crate::Pager;
use crate::signal::Signal;

/// The longest that a record waits to be written, which bounds what an asynchronous commit can lose.
const LOG_WRITER_DELAY: Duration = Duration::from_millis(200);
const CHECKPOINTER_DELAY: Duration = Duration::from_secs(1);
/// A task that has failed rests, so that a full disk does not fill the server's messages too.
const RETRY_DELAY: Duration = Duration::from_millis(500);

/// Ends the threads when it drops.
pub struct Background {
    pager: Arc<Pager>,
    is_ending: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Pager {
    /// `state` is as for [`Pager::checkpoint`].
    pub fn start_background(
        self: &Arc<Self>,
        state: impl Fn() -> Vec<u8> + Send + 'static,
    ) -> Result<Background> {
        let mut background =
            Background { pager: self.clone(), is_ending: Arc::default(), threads: Vec::new() };
        background.repeat("log writer", |pager| &pager.log.has_work, LOG_WRITER_DELAY, Self::tend_log)?;
        background.repeat(
            "checkpointer",
            |pager| &pager.checkpoints.wake,
            CHECKPOINTER_DELAY,
            move |pager| {
                let unlinked = pager.unlink_leftovers();
                let due = pager.due_checkpoint();
                due.map_or(Ok(()), |kind| pager.take_checkpoint(kind, &state).map(drop)).and(unlinked)
            },
        )?;
        self.leftovers.start_collecting();
        Ok(background)
    }

    fn tend_log(&self) -> Result<()> {
        self.flush(self.log_end())?;
        let segments = &self.log.segments;
        let prepared = segments.prepare_up_to(segments.wanted_after(self.log_end()));
        if self.due_checkpoint().is_some() {
            self.checkpoints.wake.raise();
        }
        prepared
    }
}

impl Background {
    /// Starts a thread that runs `task` at each signal, and at least once per `delay`.
    fn repeat(
        &mut self,
        name: &'static str,
        signal: fn(&Pager) -> &Signal,
        delay: Duration,
        task: impl Fn(&Pager) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (pager, is_ending) = (self.pager.clone(), self.is_ending.clone());
        let run = move || {
            while !is_ending.load(Relaxed) && pager.directory.stop.check().is_ok() {
                signal(&pager).wait(delay);
                if !is_ending.load(Relaxed)
                    && let Err(error) = catch_panic(|| task(&pager))
                {
                    tracing::warn!("{name}: {}", error.message);
                    thread::park_timeout(RETRY_DELAY);
                }
            }
        };
        let spawned = thread::Builder::new().name(name.into()).spawn(run);
        self.threads
            .push(spawned.map_err(|cause| Error::io(format_args!("could not start the {name}"), &cause))?);
        Ok(())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.is_ending.store(true, Relaxed);
        self.pager.checkpoints.impatient.fetch_add(1, Relaxed);
        self.pager.checkpoints.wake.raise();
        self.pager.log.has_work.raise();
        // A checkpoint's `state` may have held the last reference to whatever owns this.
        for thread in self.threads.drain(..).filter(|other| other.thread().id() != thread::current().id()) {
            thread.thread().unpark();
            let _panic_was_printed = thread.join();
        }
        self.pager.checkpoints.impatient.fetch_sub(1, Relaxed);
    }
}

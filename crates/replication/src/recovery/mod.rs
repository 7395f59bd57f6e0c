//! Drives a standby: takes the log from the archive, from what the backup brought, or from the primary, until the
//! target, the end of the log or a request for promotion.

mod bookmark;
mod receiver;
mod restorer;
mod target;

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use stampede_base::sqlstate::{ADMIN_SHUTDOWN, CONFIG_FILE_ERROR, OBJECT_NOT_IN_PREREQUISITE_STATE};
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, Lsn, Result, backend};
use stampede_pager::Halt;
use stampede_storage::{Landmark, Readers, Standby};

pub use target::{Purpose, RECOVERY_FILES, Target, TargetAction, TargetTimeline};

use crate::archive::timeline::{self, Timelines};
use crate::{Pause, Replication, State};
use target::Verdict;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

struct Recovery {
    replication: Arc<Replication>,
    standby: Standby,
    readers: Box<dyn Readers>,
    /// Called just before sessions may write.
    on_promotion: Box<dyn Fn() -> Result<()> + Send>,
    purpose: Purpose,
    timelines: Timelines,
    is_at_target: bool,
    /// What was last logged about the stream, so that a retry does not repeat it.
    complaint: String,
}

impl Replication {
    /// A standby goes on in a thread. Any other recovery gets to its target, or its end, before this returns.
    pub fn recover(
        self: &Arc<Self>,
        standby: Standby,
        purpose: Purpose,
        readers: Box<dyn Readers>,
        on_promotion: Box<dyn Fn() -> Result<()> + Send>,
    ) -> Result<()> {
        let pager = self.storage.pager();
        tracing::info!("consistent recovery state reached at {}", pager.log_end().to_text());
        let was_at_target = bookmark::resume(pager, &purpose, standby.last_commit_time())?;
        self.show_replayed(&standby);
        let mut recovery = Recovery {
            replication: self.clone(),
            timelines: Timelines::after(pager.timeline()),
            is_at_target: was_at_target || purpose.target == Some(Target::Immediate),
            complaint: String::new(),
            standby,
            readers,
            on_promotion,
            purpose,
        };
        if recovery.purpose.is_standby {
            tracing::info!("entering standby mode");
        } else {
            recovery.follow()?;
            if !recovery.is_at_target || recovery.purpose.action != TargetAction::Pause {
                return recovery.end();
            }
            self.update(|state| state.recovery.pause = Pause::Paused);
        }
        self.spawn("replayer", move |replication| {
            if let Err(error) = recovery.follow().and_then(|()| recovery.end()) {
                replication.storage.pager().stop(error);
            }
        })
    }

    /// Returns whether the server was promoted within `limit`.
    pub fn promote(&self, limit: Duration) -> Result<bool> {
        self.check_in_recovery()?;
        self.update(|state| state.recovery.is_promotion_wanted = true);
        let (began, _shown) = (std::time::Instant::now(), wait::report(WaitEvent::Promote));
        while self.storage.is_in_recovery() && began.elapsed() < limit {
            backend::check_interrupts()?;
            self.wait_until(POLL_INTERVAL, |_| !self.storage.is_in_recovery());
        }
        Ok(!self.storage.is_in_recovery())
    }

    /// Resuming at the target ends the recovery.
    pub fn set_paused(&self, is_paused: bool) -> Result<()> {
        self.check_in_recovery()?;
        self.update(|state| match (is_paused, &mut state.recovery.pause) {
            (true, Pause::Paused) => {}
            (_, pause) => *pause = if is_paused { Pause::Requested } else { Pause::NotPaused },
        });
        Ok(())
    }

    /// Returns once replay has paused.
    pub fn pause_now(&self) -> Result<()> {
        self.set_paused(true)?;
        while !self.wait_until(POLL_INTERVAL, |state| state.recovery.pause != Pause::Requested) {
            self.storage.pager().check_running()?;
        }
        Ok(())
    }

    pub fn check_in_recovery(&self) -> Result<()> {
        if self.storage.is_in_recovery() {
            return Ok(());
        }
        Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, "recovery is not in progress")
            .hint("Recovery control functions can only be executed during recovery."))
    }

    fn show_replayed(&self, standby: &Standby) {
        let replayed = (Some(self.storage.pager().log_end()), standby.last_commit_time());
        self.update(|state| (state.recovery.replayed, state.recovery.last_commit_time) = replayed);
    }
}

fn is_interrupted(state: &State) -> bool {
    state.is_stopping || state.recovery.is_promotion_wanted
}

impl Recovery {
    /// Returns at the target, at a shutdown, or when no more is to be had or waited for.
    fn follow(&mut self) -> Result<()> {
        while !self.is_at_target && !self.replication.state.lock().is_stopping {
            self.wait_while_paused();
            if self.restore_next_segment()? {
                continue;
            }
            if !self.purpose.is_standby || is_interrupted(&self.replication.state.lock()) {
                break;
            }
            if !self.stream()? {
                self.replication
                    .wait_until(self.replication.settings().wal_retrieve_retry_interval, is_interrupted);
            }
        }
        Ok(())
    }

    /// Replays what has been received.
    fn replay(&mut self) -> Result<Halt> {
        let (pager, mut marked) = (self.replication.storage.pager(), Ok(()));
        let Self { purpose, is_at_target, .. } = self;
        let mut admits = |landmark: Landmark<'_>| {
            if *is_at_target {
                return false;
            }
            let verdict = purpose.judge(landmark, pager.log_end());
            *is_at_target = verdict != Verdict::Replay;
            if *is_at_target {
                let end = Lsn(pager.log_end().0 + u64::from(verdict == Verdict::StopAfter));
                marked = bookmark::mark(pager, purpose, end);
            }
            marked.is_ok() && verdict != Verdict::StopBefore
        };
        let halt = self.standby.replay(&mut admits, &mut *self.readers)?;
        marked.map_err(|error| pager.stop(error))?;
        self.replication.show_replayed(&self.standby);
        Ok(halt)
    }

    fn wait_while_paused(&self) {
        let mut state = self.replication.state.lock();
        while state.recovery.pause != Pause::NotPaused && !is_interrupted(&state) {
            state.recovery.pause = Pause::Paused;
            self.replication.changed.notify_all();
            self.replication.changed.wait(&mut state);
        }
    }

    fn end(self) -> Result<()> {
        let (replication, position) =
            (&self.replication, self.replication.storage.pager().log_end().to_text());
        if self.is_at_target {
            tracing::info!("recovery has reached its target at {position}");
            match self.purpose.action {
                TargetAction::Shutdown => {
                    return Err(Error::new(ADMIN_SHUTDOWN, "shutdown at recovery target"));
                }
                TargetAction::Promote => {}
                TargetAction::Pause => {
                    tracing::info!(
                        "pausing at the end of recovery; execute pg_wal_replay_resume() to promote"
                    );
                    if self.purpose.is_standby {
                        replication.set_paused(true)?;
                    }
                    self.wait_while_paused();
                }
            }
        } else if self.purpose.target.is_some() && !is_interrupted(&replication.state.lock()) {
            let message = "recovery ended before configured recovery target was reached";
            return Err(Error::new(CONFIG_FILE_ERROR, message).detail(format!("The log ends at {position}.")));
        }
        if replication.state.lock().is_stopping { Ok(()) } else { self.promote() }
    }

    /// The signal files go last: after a crash before that, this is still no primary.
    fn promote(mut self) -> Result<()> {
        self.look_for_timelines()?;
        let Self { replication, standby, timelines, on_promotion, .. } = self;
        let pager = replication.storage.pager();
        let timeline = timelines.next().max(pager.timeline() + 1);
        tracing::info!("selected new timeline ID: {timeline}");
        timeline::write_history(pager, timeline)?;
        replication.archive_from_here()?;
        standby.promote(timeline, &|| {
            on_promotion()?;
            for signal in RECOVERY_FILES.map(|name| pager.data_dir().join(name)) {
                if signal.exists() {
                    fs::remove_file(&signal)
                        .map_err(|cause| Error::io("could not remove a signal file", &cause))?;
                }
            }
            pager
                .disk()
                .sync_dir(pager.data_dir())
                .map_err(|cause| Error::io("could not fsync directory", &cause))
        })?;
        replication.update(|state| state.recovery.pause = Pause::NotPaused);
        tracing::info!("archive recovery complete");
        Ok(())
    }
}

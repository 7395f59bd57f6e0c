//! The archiver: a thread that gives each full segment to `archive_command`, in order, until that succeeds.

pub mod shell;
pub mod timeline;

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use stampede_base::wait::WaitEvent;
use stampede_base::{Lsn, Result, backend};

use crate::Replication;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
const RETRY_DELAY: Duration = Duration::from_secs(2);
/// How long one command may hold up a shutdown. Its segment is then left for the next start.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(5);

impl Replication {
    pub(crate) fn start_archiver(self: &Arc<Self>) -> Result<()> {
        if !self.settings().archive_mode {
            return self.storage.pager().set_archived_to(None);
        }
        if !self.storage.is_in_recovery() && self.storage.pager().archived_to().is_none() {
            self.archive_from_here()?;
        }
        self.spawn("archiver", Self::archive_until_stopped)
    }

    /// From now on, the log is kept until it has been archived.
    pub(crate) fn archive_from_here(&self) -> Result<()> {
        let pager = self.storage.pager();
        let start = Lsn(pager.log_end().0 / pager.segment_bytes() * pager.segment_bytes());
        pager.set_archived_to(self.settings().archive_mode.then_some(start))
    }

    pub(crate) fn wait_for_archive(&self, lsn: Lsn) -> Result<()> {
        let is_archived = || self.storage.pager().archived_to().is_none_or(|archived| archived >= lsn);
        let _shown = stampede_base::wait::report(WaitEvent::BackupWaitWalArchive);
        while !self.wait_until(POLL_INTERVAL, |_| is_archived()) {
            backend::check_interrupts()?;
        }
        Ok(())
    }

    /// At a shutdown it makes one last attempt, with the segment that is not full as well.
    fn archive_until_stopped(&self) {
        let (mut switched_at, mut delay) = (Instant::now(), POLL_INTERVAL);
        loop {
            let is_last = self.wait_until(delay, |state| state.is_stopping);
            let is_due =
                is_last || self.settings().archive_timeout.is_some_and(|it| switched_at.elapsed() >= it);
            if is_due {
                switched_at = Instant::now();
            }
            let outcome = if self.storage.is_in_recovery() { Ok(()) } else { self.archive_all(is_due) };
            delay = if outcome.is_ok() { POLL_INTERVAL } else { RETRY_DELAY };
            if let Err(error) = outcome {
                tracing::warn!("{}", error.message);
            }
            if is_last {
                return;
            }
        }
    }

    fn archive_all(&self, switches: bool) -> Result<()> {
        let pager = self.storage.pager();
        if self.settings().archive_command.is_empty() {
            return Ok(());
        }
        if switches && pager.has_logged_since_switch() {
            pager.switch_segment()?;
        }
        timeline::archive_history(pager, |name, path| self.archive(name, path))?;
        while let Some(start) = pager.archived_to()
            && let end = Lsn(start.0 + pager.segment_bytes())
            && end <= pager.flushed()
        {
            self.archive(&pager.segment_name(pager.timeline(), start), &pager.segment_path(start))?;
            pager.set_archived_to(Some(end))?;
        }
        Ok(())
    }

    fn archive(&self, name: &str, path: &Path) -> Result<()> {
        let stopping_since = OnceCell::new();
        let gives_up =
            || self.is_stopping() && stopping_since.get_or_init(Instant::now).elapsed() > SHUTDOWN_PATIENCE;
        let outcome = shell::archive(
            &self.settings().archive_command,
            self.storage.pager().data_dir(),
            name,
            path,
            &gives_up,
        );
        let event = Some((name.to_owned(), SystemTime::now()));
        self.update(|state| {
            let status = &mut state.archiver;
            match outcome {
                Ok(()) => (status.archived_count, status.last_archived) = (status.archived_count + 1, event),
                Err(_) => (status.failed_count, status.last_failed) = (status.failed_count + 1, event),
            }
        });
        outcome
    }
}

//! A file that remembers a recovery's target, and whether it was reached.
//!
//! Replay is never undone, and a restart goes on from the end of the log. Without this file it would look for a
//! target that it has already replayed, and so run past it.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use stampede_base::sqlstate::CONFIG_FILE_ERROR;
use stampede_base::{Error, Lsn, Result};
use stampede_pager::Pager;

use super::target::{Purpose, Target};

pub(super) const BOOKMARK: &str = "recovery_bookmark";

/// Returns whether an earlier start got to this target. A new target must not lie in what has been replayed.
pub(super) fn resume(pager: &Pager, purpose: &Purpose, last_commit_time: Option<SystemTime>) -> Result<bool> {
    let saved = fs::read_to_string(path(pager)).unwrap_or_default();
    if let Some(reached) = saved.strip_prefix(&heading(purpose)) {
        return Ok(Lsn::from_text(reached).is_some_and(|reached| pager.log_end() >= reached));
    }
    if purpose.is_passed(pager.log_end(), last_commit_time) {
        let message = "requested recovery stop point is before consistent recovery point";
        return Err(Error::new(CONFIG_FILE_ERROR, message)
            .detail(format!("The log has been replayed up to {}.", pager.log_end().to_text()))
            .hint("Restore a backup that ended before the target."));
    }
    pager.write_file(&path(pager), heading(purpose).as_bytes()).map(|()| false)
}

/// Notes that the target is reached once the log has come to `end`. It goes before the record that gets it there.
pub(super) fn mark(pager: &Pager, purpose: &Purpose, end: Lsn) -> Result<()> {
    pager.write_file(&path(pager), (heading(purpose) + &end.to_text()).as_bytes())
}

fn path(pager: &Pager) -> PathBuf {
    pager.data_dir().join(BOOKMARK)
}

fn heading(purpose: &Purpose) -> String {
    let target = match &purpose.target {
        None => "none".into(),
        Some(Target::Immediate) => "immediate".into(),
        Some(Target::Time(time)) => format!("time {}", jiff::Timestamp::try_from(*time).unwrap_or_default()),
        Some(Target::Transaction(id)) => format!("transaction {id}"),
        Some(Target::Position(position)) => format!("position {}", position.to_text()),
        Some(Target::RestorePoint(name)) => format!("name {name:?}"),
    };
    format!("{target}, {}\n", if purpose.is_inclusive { "inclusive" } else { "exclusive" })
}

//! What a recovery is for, and where it stops.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Lsn, Result, TxnId};
use stampede_pager::Role;
use stampede_storage::Landmark;

use super::bookmark::BOOKMARK;
use crate::Settings;
use crate::archive::shell;

const STANDBY_SIGNAL: &str = "standby.signal";
const RECOVERY_SIGNAL: &str = "recovery.signal";
/// What makes a start a recovery. A backup leaves these out, and a promotion removes them in this order.
pub const RECOVERY_FILES: [&str; 3] = [STANDBY_SIGNAL, RECOVERY_SIGNAL, BOOKMARK];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// As soon as the backup is consistent.
    Immediate,
    Time(SystemTime),
    Transaction(TxnId),
    Position(Lsn),
    RestorePoint(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetAction {
    Pause,
    Promote,
    Shutdown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetTimeline {
    Current,
    Latest,
    Numbered(u32),
}

#[derive(Clone, Debug)]
pub struct Purpose {
    /// Whether it waits for more at the end of the log. Otherwise it is promoted there.
    pub is_standby: bool,
    pub target: Option<Target>,
    pub is_inclusive: bool,
    pub timeline: TargetTimeline,
    pub action: TargetAction,
}

/// What to do with a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Replay,
    StopBefore,
    StopAfter,
}

impl Purpose {
    /// Whether the files in a data directory ask for a standby, for another recovery, or for neither.
    pub fn is_standby_signalled(has_file: impl Fn(&str) -> bool) -> Option<bool> {
        [STANDBY_SIGNAL, RECOVERY_SIGNAL]
            .into_iter()
            .find(|name| has_file(name))
            .map(|it| it == STANDBY_SIGNAL)
    }

    /// How the pager is to be opened.
    pub fn role(&self, settings: &Settings, data_dir: &Path) -> Result<Role> {
        let (command, data_dir) = (settings.restore_command.clone(), data_dir.to_owned());
        if !command.is_empty() {
            let fetch = move |name: &str, to: &Path| shell::restore(&command, &data_dir, name, to, &|| false);
            Ok(Role::Follower(Some(Arc::new(fetch))))
        } else if self.is_standby {
            Ok(Role::Follower(None))
        } else {
            let message = "must specify \"restore_command\" when standby mode is not enabled";
            Err(Error::new(INVALID_PARAMETER_VALUE, message))
        }
    }

    /// Whether the target is known to lie in a log that has been replayed up to `end`.
    pub(super) fn is_passed(&self, end: Lsn, last_commit_time: Option<SystemTime>) -> bool {
        match self.target {
            Some(Target::Position(position)) => position < end,
            Some(Target::Time(time)) => last_commit_time.is_some_and(|at| self.is_too_late(at, time)),
            _ => false,
        }
    }

    fn is_too_late(&self, commit_time: SystemTime, target: SystemTime) -> bool {
        commit_time > target || (commit_time == target && !self.is_inclusive)
    }

    /// Judges the record that lies between `start` and the next.
    pub(super) fn judge(&self, landmark: Landmark<'_>, start: Lsn) -> Verdict {
        let at_target = if self.is_inclusive { Verdict::StopAfter } else { Verdict::StopBefore };
        match (&self.target, landmark) {
            (Some(Target::Immediate), _) => Verdict::StopBefore,
            (Some(Target::Position(position)), _) if start >= *position => at_target,
            (Some(Target::Transaction(id)), Landmark::Commit(committed, _)) if *id == committed => at_target,
            (Some(Target::RestorePoint(name)), Landmark::RestorePoint(found)) if name == found => {
                Verdict::StopAfter
            }
            // Several commits may have the target's own time, so only a later one shows that they are all in.
            (Some(Target::Time(time)), Landmark::Commit(_, at)) if self.is_too_late(at, *time) => {
                Verdict::StopBefore
            }
            _ => Verdict::Replay,
        }
    }
}

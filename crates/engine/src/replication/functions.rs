//! What the SQL functions for backups, slots and recovery do, and who may call them.

use std::time::{Duration, SystemTime};

use stampede_base::sqlstate::{INVALID_PARAMETER_VALUE, OBJECT_NOT_IN_PREREQUISITE_STATE};
use stampede_base::{Error, Lsn, Result};
use stampede_functions::{Recovery, RecoveryFacts};
use stampede_pager::{Backup, Pager};
use stampede_replication::{Pause, Replication, format_time};
use stampede_types::datetime::from_system_time;

use crate::access::denied;
use crate::context::Context;

const MAX_LABEL_BYTES: usize = 1024;

/// A backup from `pg_backup_start` until `pg_backup_stop`, or the session's end.
pub(crate) struct SessionBackup {
    backup: Backup,
    label: String,
}

impl Context {
    fn pager(&self) -> &Pager {
        self.session.engine.storage.pager()
    }

    fn replication_for(&self, function: &str) -> Result<&Replication> {
        self.session.catalog.require_built_in_named(function).map(|()| &*self.session.engine.replication)
    }

    fn primary_for(&self, function: &str) -> Result<&Replication> {
        self.replication_for(function).and_then(|replication| self.check_is_primary().map(|()| replication))
    }

    fn check_may_use_slots(&self) -> Result<()> {
        if self.session.catalog.is_superuser() || self.session.catalog.role().can_replicate {
            return Ok(());
        }
        Err(denied("permission denied to use replication slots")
            .detail("Only roles with the REPLICATION attribute may use replication slots."))
    }

    pub(crate) fn check_is_primary(&self) -> Result<()> {
        if !self.session.engine.storage.is_in_recovery() {
            return Ok(());
        }
        Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, "recovery is in progress")
            .hint("WAL control functions cannot be executed during recovery."))
    }
}

impl Recovery for Context {
    fn facts(&self) -> RecoveryFacts {
        let status = self.session.engine.replication.recovery();
        RecoveryFacts {
            is_in_recovery: self.session.engine.storage.is_in_recovery(),
            received: status.received,
            replayed: status.replayed,
            last_commit_time: status.last_commit_time.map(from_system_time),
        }
    }

    fn pause_state(&self) -> Result<&'static str> {
        let replication = &self.session.engine.replication;
        replication.check_in_recovery().map(|()| match replication.recovery().pause {
            Pause::NotPaused => "not paused",
            Pause::Requested => "pause requested",
            Pause::Paused => "paused",
        })
    }

    fn set_paused(&self, is_paused: bool) -> Result<()> {
        let function = if is_paused { "pg_wal_replay_pause" } else { "pg_wal_replay_resume" };
        self.replication_for(function)?.set_paused(is_paused)
    }

    fn promote(&self, limit: Duration) -> Result<bool> {
        self.replication_for("pg_promote")?.promote(limit)
    }

    fn start_backup(&self, label: &str) -> Result<Lsn> {
        self.primary_for("pg_backup_start")?;
        let mut running = self.session.backup.lock();
        if running.is_some() {
            return Err(Error::new(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "a backup is already in progress in this session",
            ));
        } else if label.len() > MAX_LABEL_BYTES {
            let message = format!("backup label too long (max {MAX_LABEL_BYTES} bytes)");
            return Err(Error::new(INVALID_PARAMETER_VALUE, message));
        }
        let mut backup = self.session.engine.storage.begin_backup()?;
        backup.leave_copying_to_caller()?;
        let label = backup.label(label, &format_time(SystemTime::now()));
        Ok(running.insert(SessionBackup { backup, label }).backup.start())
    }

    fn stop_backup(&self, waits_for_archive: bool) -> Result<(Lsn, String, String)> {
        let replication = self.replication_for("pg_backup_stop")?;
        let SessionBackup { backup, label } = self.session.backup.lock().take().ok_or_else(|| {
            Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, "backup is not in progress")
                .hint("Did you call pg_backup_start()?")
        })?;
        let end = replication.end_backup(&backup, waits_for_archive)?;
        Ok((end, label, String::from_utf8_lossy(&backup.tablespace_map()).into()))
    }

    fn switch_segment(&self) -> Result<Lsn> {
        self.primary_for("pg_switch_wal").and_then(|_| self.pager().switch_segment())
    }

    fn create_restore_point(&self, name: &str) -> Result<Lsn> {
        self.primary_for("pg_create_restore_point")?;
        self.session.engine.storage.create_restore_point(name)
    }

    fn locate(&self, position: Lsn) -> Result<(String, u64)> {
        let pager = self.pager();
        let place = || (pager.segment_name(pager.timeline(), position), position.0 % pager.segment_bytes());
        self.check_is_primary().map(|()| place())
    }

    fn create_slot(&self, name: &str, reserves: bool, is_temporary: bool) -> Result<Option<Lsn>> {
        self.check_may_use_slots()?;
        let owner = is_temporary.then_some(self.session.backend.pid);
        Ok(self.session.engine.replication.create_slot(name, reserves, owner)?.restart)
    }

    fn drop_slot(&self, name: &str) -> Result<()> {
        self.check_may_use_slots().and_then(|()| self.pager().drop_slot(name, self.session.backend.pid))
    }

    fn advance_slot(&self, name: &str, position: Lsn) -> Result<Lsn> {
        self.check_may_use_slots()?;
        self.pager().advance_slot(name, self.session.backend.pid, position)?.ok_or_else(|| {
            Error::new(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                format!("replication slot \"{name}\" cannot be advanced"),
            )
            .detail("This slot has never previously reserved WAL, or it has been invalidated.")
        })
    }
}

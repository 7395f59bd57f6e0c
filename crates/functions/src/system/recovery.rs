//! Backups, replication slots and the control of a recovery.

use std::time::Duration;

use stampede_base::sqlstate::NUMERIC_VALUE_OUT_OF_RANGE;
use stampede_base::{Error, Lsn, Result};
use stampede_types::{Record, Type};

use crate::Host;
use crate::declare::*;

const DEFAULT_PROMOTION_SECONDS: i32 = 60;

/// What functions ask of a session about backups and replicas.
pub trait Recovery {
    fn facts(&self) -> RecoveryFacts;

    /// As `pg_get_wal_replay_pause_state` words it.
    fn pause_state(&self) -> Result<&'static str>;

    fn set_paused(&self, is_paused: bool) -> Result<()>;

    /// Returns whether the server was promoted within `limit`.
    fn promote(&self, limit: Duration) -> Result<bool>;

    fn start_backup(&self, label: &str) -> Result<Lsn>;

    /// Returns the backup's end, its label and its map of tablespaces.
    fn stop_backup(&self, waits_for_archive: bool) -> Result<(Lsn, String, String)>;

    fn switch_segment(&self) -> Result<Lsn>;

    fn create_restore_point(&self, name: &str) -> Result<Lsn>;

    /// The name of the segment that holds a position, and the offset in it.
    fn locate(&self, position: Lsn) -> Result<(String, u64)>;

    /// Returns the slot's position.
    fn create_slot(&self, name: &str, reserves: bool, is_temporary: bool) -> Result<Option<Lsn>>;

    fn drop_slot(&self, name: &str) -> Result<()>;

    fn advance_slot(&self, name: &str, position: Lsn) -> Result<Lsn>;
}

pub struct RecoveryFacts {
    pub is_in_recovery: bool,
    pub received: Option<Lsn>,
    pub replayed: Option<Lsn>,
    pub last_commit_time: Option<i64>,
}

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, VOLATILE;
        "pg_is_in_recovery" () -> BOOL = rows(|host| facts(host).map(|it| it.is_in_recovery));
        "pg_last_wal_receive_lsn" () -> LSN = rows(|host| facts(host).map(|it| it.received));
        "pg_last_wal_replay_lsn" () -> LSN = rows(|host| facts(host).map(|it| it.replayed));
        "pg_last_xact_replay_timestamp" () -> TIMESTAMPTZ =
            rows(|host| facts(host).map(|it| it.last_commit_time));
        "pg_get_wal_replay_pause_state" () -> TEXT = rows(|host: &dyn Host| host.recovery()?.pause_state());
        "pg_is_wal_replay_paused" () -> BOOL =
            rows(|host: &dyn Host| host.recovery()?.pause_state().map(|state| state != "not paused"));
        "pg_wal_replay_pause" () -> VOID = rows(|host: &dyn Host| host.recovery()?.set_paused(true));
        "pg_wal_replay_resume" () -> VOID = rows(|host: &dyn Host| host.recovery()?.set_paused(false));
        "pg_walfile_name" (LSN) -> TEXT =
            rows(|host: &dyn Host, at| host.recovery()?.locate(at).map(|it| it.0));
    }
    let stopped = row_of(&[("lsn", Type::LSN), ("labelfile", Type::TEXT), ("spcmapfile", Type::TEXT)]);
    let [created, advanced] =
        ["lsn", "end_lsn"].map(|name| row_of(&[("slot_name", Type::NAME), (name, Type::LSN)]));
    let place = row_of(&[("file_name", Type::TEXT), ("file_offset", Type::INT4)]);
    scalars! { registry, VOLATILE.parallel_restricted();
        "pg_walfile_name_offset" (LSN) -> place = writes(locate);
        "pg_switch_wal" () -> LSN = rows(|host: &dyn Host| host.recovery()?.switch_segment());
        "pg_create_restore_point" (TEXT) -> LSN =
            rows(|host: &dyn Host, name| host.recovery()?.create_restore_point(name));
        "pg_promote" () -> BOOL = rows(|host| promote(host, true, DEFAULT_PROMOTION_SECONDS));
        "pg_promote" (BOOL) -> BOOL = rows(|host, waits| promote(host, waits, DEFAULT_PROMOTION_SECONDS));
        "pg_promote" (BOOL, INT4) -> BOOL = rows(promote);
        "pg_backup_start" (TEXT) -> LSN = rows(|host: &dyn Host, label| host.recovery()?.start_backup(label));
        "pg_backup_start" (TEXT, BOOL) -> LSN =
            rows(|host: &dyn Host, label, _: bool| host.recovery()?.start_backup(label));
        "pg_backup_stop" () -> stopped = writes(|host, out: &mut _| stop_backup(host, true, out));
        "pg_backup_stop" (BOOL) -> stopped = writes(stop_backup);
        "pg_create_physical_replication_slot" (NAME) -> created =
            writes(|host, name, out: &mut _| create_slot(host, name, false, false, out));
        "pg_create_physical_replication_slot" (NAME, BOOL) -> created =
            writes(|host, name, reserves, out: &mut _| create_slot(host, name, reserves, false, out));
        "pg_create_physical_replication_slot" (NAME, BOOL, BOOL) -> created = writes(create_slot);
        "pg_drop_replication_slot" (NAME) -> VOID =
            rows(|host: &dyn Host, name| host.recovery()?.drop_slot(name));
        "pg_replication_slot_advance" (NAME, LSN) -> advanced = writes(advance_slot);
    }
}

fn facts(host: &dyn Host) -> Result<RecoveryFacts> {
    host.recovery().map(Recovery::facts)
}

fn promote(host: &dyn Host, waits: bool, seconds: i32) -> Result<bool> {
    if seconds <= 0 {
        return Err(Error::new(NUMERIC_VALUE_OUT_OF_RANGE, "\"wait_seconds\" must not be negative or zero"));
    }
    let limit = Duration::from_secs(if waits { seconds as u64 } else { 0 });
    host.recovery()?.promote(limit).map(|is_promoted| is_promoted || !waits)
}

fn locate(host: &dyn Host, position: Lsn, out: &mut Vec<u8>) -> Result<()> {
    let (name, offset) = host.recovery()?.locate(position)?;
    let offset = (offset as i32).to_le_bytes();
    Record::write([(Type::TEXT, Some(name.as_bytes())), (Type::INT4, Some(&offset))].into_iter(), out)
}

fn stop_backup(host: &dyn Host, waits_for_archive: bool, out: &mut Vec<u8>) -> Result<()> {
    let (end, label, map) = host.recovery()?.stop_backup(waits_for_archive)?;
    let (end, texts) = (end.0.to_le_bytes(), [&label, &map].map(|text| (Type::TEXT, Some(text.as_bytes()))));
    Record::write([(Type::LSN, Some(&end[..]))].into_iter().chain(texts), out)
}

fn create_slot(
    host: &dyn Host,
    name: &str,
    reserves: bool,
    is_temporary: bool,
    out: &mut Vec<u8>,
) -> Result<()> {
    write_slot(name, host.recovery()?.create_slot(name, reserves, is_temporary)?, out)
}

fn advance_slot(host: &dyn Host, name: &str, position: Lsn, out: &mut Vec<u8>) -> Result<()> {
    write_slot(name, Some(host.recovery()?.advance_slot(name, position)?), out)
}

fn write_slot(name: &str, position: Option<Lsn>, out: &mut Vec<u8>) -> Result<()> {
    let position = position.map(|position| position.0.to_le_bytes());
    let position = position.as_ref().map(|bytes| &bytes[..]);
    Record::write([(Type::NAME, Some(name.as_bytes())), (Type::LSN, position)].into_iter(), out)
}

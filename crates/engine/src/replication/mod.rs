//! The engine's side of backups and replicas: settings, the sessions beside replay, and the SQL functions.

mod functions;
mod readers;
mod sender;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Lsn, Result, TxnId};
use stampede_disk::Disk;
use stampede_pager::RetentionLimits;
use stampede_replication::{Purpose, Target, TargetAction, TargetTimeline};
use stampede_types::{Codec, Formats, Type, datetime};

pub(crate) use functions::SessionBackup;
pub(crate) use readers::StandbyReaders;
pub use sender::Sender;

use crate::settings::{Settings, invalid_value};

pub(crate) fn settings_of(settings: &Settings) -> stampede_replication::Settings {
    let max_bytes = u64::try_from(settings.max_slot_wal_keep_size).ok().map(|megabytes| megabytes << 20);
    stampede_replication::Settings {
        retention: RetentionLimits {
            min_bytes: settings.wal_keep_size.bytes() as u64,
            max_bytes,
            max_slots: Some(settings.max_replication_slots),
        },
        wal_sender_timeout: settings.wal_sender_timeout,
        archive_mode: settings.archive_mode,
        archive_command: settings.archive_command.clone(),
        archive_timeout: settings.archive_timeout,
        restore_command: settings.restore_command.clone(),
        primary_conninfo: settings.primary_conninfo.clone(),
        primary_slot_name: settings.primary_slot_name.clone(),
        hot_standby_feedback: settings.hot_standby_feedback,
        wal_receiver_timeout: settings.wal_receiver_timeout,
        wal_retrieve_retry_interval: settings.wal_retrieve_retry_interval,
    }
}

/// The recovery that a signal file in `dir` asks for, if there is one.
pub(crate) fn purpose(disk: &dyn Disk, dir: &Path, settings: &Settings) -> Result<Option<Purpose>> {
    let names = disk.list(dir).unwrap_or_default();
    let Some(is_standby) = Purpose::is_standby_signalled(|name| names.iter().any(|other| other == name))
    else {
        return Ok(None);
    };
    let timeline = match settings.recovery_target_timeline.as_str() {
        "latest" => TargetTimeline::Latest,
        "current" => TargetTimeline::Current,
        text => TargetTimeline::Numbered(
            text.parse().map_err(|_| invalid_value("recovery_target_timeline", text))?,
        ),
    };
    let action = match settings.recovery_target_action.as_str() {
        "promote" => TargetAction::Promote,
        "pause" if settings.hot_standby => TargetAction::Pause,
        _ => TargetAction::Shutdown,
    };
    let (target, is_inclusive) = (target(settings)?, settings.recovery_target_inclusive);
    Ok(Some(Purpose { is_standby, target, is_inclusive, timeline, action }))
}

fn target(settings: &Settings) -> Result<Option<Target>> {
    type Read = fn(&str, &Settings) -> Option<Target>;
    let kinds: [(&str, Read); 5] = [
        ("recovery_target", |text, _| (text == "immediate").then_some(Target::Immediate)),
        ("recovery_target_lsn", |text, _| Lsn::from_text(text).map(Target::Position)),
        ("recovery_target_name", |text, _| Some(Target::RestorePoint(text.into()))),
        ("recovery_target_time", |text, settings| read_time(text, settings).map(Target::Time)),
        ("recovery_target_xid", |text, _| text.parse().ok().map(|id| Target::Transaction(TxnId(id)))),
    ];
    let mut targets = kinds.into_iter().filter_map(|(name, read)| {
        let text = settings.show(name).filter(|text| !text.is_empty())?;
        Some(read(&text, settings).ok_or_else(|| invalid_value(name, &text)))
    });
    match (targets.next(), targets.next()) {
        (target, None) => target.transpose(),
        _ => Err(Error::new(INVALID_PARAMETER_VALUE, "multiple recovery targets specified")),
    }
}

fn read_time(text: &str, settings: &Settings) -> Option<SystemTime> {
    let formats = Formats { time_zone: settings.time_zone.clone(), ..Formats::default() };
    let value = Codec::new(Type::TIMESTAMPTZ).parse_datum(text, &formats).ok()?;
    let micros = value.fixed::<i64>().filter(|micros| (0..i64::MAX).contains(micros))?;
    UNIX_EPOCH.checked_add(Duration::from_micros(micros.abs_diff(datetime::UNIX_EPOCH)))
}

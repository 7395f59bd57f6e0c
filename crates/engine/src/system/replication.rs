//! The views of replicas, slots and the archive.

use std::net::IpAddr;

use stampede_base::{Lsn, Oid, Pid, Result};
use stampede_catalog::Role;
use stampede_types::datetime::{Interval, from_system_time};

use super::{Name, Timestamp, Xid};
use crate::context::Context;

system_relation! {
    /// Each running backup and each stream of the log.
    PgStatReplication "pg_stat_replication" oid 12231 reader senders;
    pid: Pid,
    usesysid: Oid,
    usename: Name,
    application_name: String,
    client_addr: Option<IpAddr>,
    client_hostname: Option<String>,
    client_port: Option<i32>,
    backend_start: Timestamp,
    backend_xmin: Option<Xid>,
    state: Option<&'static str>,
    sent_lsn: Option<Lsn>,
    write_lsn: Option<Lsn>,
    flush_lsn: Option<Lsn>,
    replay_lsn: Option<Lsn>,
    write_lag: Option<Interval>,
    flush_lag: Option<Interval>,
    replay_lag: Option<Interval>,
    sync_priority: Option<i32>,
    sync_state: Option<&'static str>,
    reply_time: Option<Timestamp>,
}

system_relation! {
    /// A standby's stream from its primary, while there is one.
    PgStatWalReceiver "pg_stat_wal_receiver" oid 12240 reader receiver;
    pid: Pid,
    status: &'static str,
    receive_start_lsn: Lsn,
    receive_start_tli: i32,
    written_lsn: Option<Lsn>,
    flushed_lsn: Option<Lsn>,
    received_tli: i32,
    last_msg_send_time: Option<Timestamp>,
    last_msg_receipt_time: Timestamp,
    latest_end_lsn: Lsn,
    latest_end_time: Timestamp,
    slot_name: Option<String>,
    sender_host: String,
    sender_port: Option<i32>,
    conninfo: Option<String>,
}

system_relation! {
    PgReplicationSlots "pg_replication_slots" oid 12261 reader slots;
    slot_name: Name,
    plugin: Option<Name>,
    slot_type: &'static str,
    datoid: Option<Oid>,
    database: Option<Name>,
    temporary: bool,
    active: bool,
    active_pid: Option<Pid>,
    xmin: Option<Xid>,
    catalog_xmin: Option<Xid>,
    restart_lsn: Option<Lsn>,
    confirmed_flush_lsn: Option<Lsn>,
    wal_status: Option<&'static str>,
    safe_wal_size: Option<i64>,
    two_phase: bool,
    two_phase_at: Option<Lsn>,
    inactive_since: Option<Timestamp>,
    conflicting: Option<bool>,
    invalidation_reason: Option<&'static str>,
    failover: bool,
    synced: bool,
}

system_relation! {
    /// Counted since the server started.
    PgStatArchiver "pg_stat_archiver" oid 12289 reader archiver;
    archived_count: i64,
    last_archived_wal: Option<String>,
    last_archived_time: Option<Timestamp>,
    failed_count: i64,
    last_failed_wal: Option<String>,
    last_failed_time: Option<Timestamp>,
    stats_reset: Timestamp,
}

fn time(time: std::time::SystemTime) -> Timestamp {
    Timestamp(from_system_time(time))
}

fn senders(context: &Context) -> Result<Vec<PgStatReplication>> {
    let (engine, sees_all) =
        (&context.session.engine, context.session.catalog.authority().acts_for(Role::READ_ALL_STATS));
    let needs = engine.storage.sessions();
    let row = |(pid, sender): (Pid, stampede_replication::SenderStatus)| {
        let session = engine.sessions.find(pid)?;
        let public = PgStatReplication {
            pid,
            usesysid: session.role.oid,
            usename: Name(session.role.name.clone()),
            application_name: session.status().application_name.clone(),
            backend_start: Timestamp(session.started_at),
            ..Default::default()
        };
        if !sees_all {
            return Some(public);
        }
        // A replica reports a piece of the log once, when it has written, flushed and replayed it.
        let lag = sender.lag.map(|lag| Interval { micros: lag.as_micros() as i64, days: 0, months: 0 });
        Some(PgStatReplication {
            client_addr: session.address.map(|address| address.ip()),
            client_port: Some(session.address.map_or(-1, |address| address.port().into())),
            backend_xmin: needs.iter().find(|it| it.pid == pid).and_then(|it| it.oldest_needed).map(Xid),
            state: Some(sender.state),
            sent_lsn: sender.sent,
            write_lsn: sender.written,
            flush_lsn: sender.flushed,
            replay_lsn: sender.replayed,
            write_lag: lag,
            flush_lag: lag,
            replay_lag: lag,
            sync_priority: Some(0),
            sync_state: Some("async"),
            reply_time: sender.replied_at.map(time),
            ..public
        })
    };
    Ok(engine.replication.senders().into_iter().filter_map(row).collect())
}

fn receiver(context: &Context) -> Result<Vec<PgStatWalReceiver>> {
    let (engine, recovery) = (&context.session.engine, context.session.engine.replication.recovery());
    let timeline = engine.storage.pager().timeline() as i32;
    let receiver =
        recovery.receiver.filter(|_| context.session.catalog.authority().acts_for(Role::READ_ALL_STATS));
    Ok(Vec::from_iter(receiver.map(|receiver| PgStatWalReceiver {
        status: "streaming",
        receive_start_lsn: receiver.start,
        receive_start_tli: timeline,
        written_lsn: recovery.received,
        flushed_lsn: recovery.received,
        received_tli: timeline,
        last_msg_receipt_time: time(receiver.heard_at),
        latest_end_lsn: receiver.latest_end,
        latest_end_time: time(receiver.heard_at),
        slot_name: Some(receiver.slot).filter(|slot| !slot.is_empty()),
        sender_host: receiver.host,
        sender_port: receiver.port.map(i32::from),
        ..Default::default()
    })))
}

fn slots(context: &Context) -> Result<Vec<PgReplicationSlots>> {
    let (pager, settings) = (context.session.engine.storage.pager(), &context.settings);
    let limit_bytes = Some(i64::from(settings.max_slot_wal_keep_size) << 20).filter(|&limit| limit >= 0);
    let row = |(name, slot): (String, stampede_pager::Slot)| {
        let kept_bytes = slot.restart.map(|restart| pager.log_end().0.saturating_sub(restart.0) as i64);
        let safe_wal_size = limit_bytes.zip(kept_bytes).map(|(limit, kept)| limit - kept);
        let wal_status = match kept_bytes {
            None => slot.is_lost.then_some("lost"),
            Some(_) if safe_wal_size.is_some_and(|safe| safe < 0) => Some("unreserved"),
            Some(kept) => {
                Some(if kept > settings.max_wal_size.bytes() as i64 { "extended" } else { "reserved" })
            }
        };
        PgReplicationSlots {
            slot_name: Name(name),
            slot_type: "physical",
            temporary: slot.is_temporary,
            active: slot.user.is_some(),
            active_pid: slot.user,
            restart_lsn: slot.restart,
            wal_status,
            safe_wal_size,
            invalidation_reason: slot.is_lost.then_some("wal_removed"),
            ..Default::default()
        }
    };
    Ok(pager.slots().into_iter().map(row).collect())
}

fn archiver(context: &Context) -> Result<Vec<PgStatArchiver>> {
    let status = context.session.engine.replication.archiver();
    let split = |last: Option<(String, _)>| last.map(|(name, at)| (name, time(at))).unzip();
    let ((last_archived_wal, last_archived_time), (last_failed_wal, last_failed_time)) =
        (split(status.last_archived), split(status.last_failed));
    Ok(vec![PgStatArchiver {
        archived_count: status.archived_count as i64,
        last_archived_wal,
        last_archived_time,
        failed_count: status.failed_count as i64,
        last_failed_wal,
        last_failed_time,
        stats_reset: Timestamp(context.session.engine.started_at),
    }])
}

//! What the server's sessions are doing and waiting for, and what that leaves in undo and in the log.

use std::net::IpAddr;

use stampede_base::wait::WaitEvent;
use stampede_base::{Oid, Pid, Result};
use stampede_catalog::Role;
use stampede_types::numeric::Numeric;

use super::{Name, Timestamp, Xid};
use crate::context::Context;

/// Stands for a statement that the current role may not see.
const HIDDEN: &str = "<insufficient privilege>";

system_relation! {
    PgStatActivity "pg_stat_activity" oid 12226 reader read_activity;
    datid: Option<Oid>,
    datname: Option<Name>,
    pid: Pid,
    leader_pid: Option<Pid>,
    usesysid: Oid,
    usename: Name,
    application_name: String,
    client_addr: Option<IpAddr>,
    client_hostname: Option<String>,
    client_port: Option<i32>,
    backend_start: Option<Timestamp>,
    xact_start: Option<Timestamp>,
    query_start: Option<Timestamp>,
    state_change: Option<Timestamp>,
    wait_event_type: Option<&'static str>,
    wait_event: Option<&'static str>,
    state: Option<&'static str>,
    backend_xid: Option<Xid>,
    backend_xmin: Option<Xid>,
    query_id: Option<i64>,
    query: String,
    backend_type: Option<&'static str>,
}

fn read_activity(context: &Context) -> Result<Vec<PgStatActivity>> {
    let engine = &context.session.engine;
    let transactions: foldhash::HashMap<_, _> =
        engine.storage.sessions().into_iter().map(|it| (it.pid, it)).collect();
    let rows = engine.sessions.all().into_iter().map(|session| {
        let (status, wait) = (session.status().clone(), session.backend.wait_event());
        let transaction = transactions.get(&session.backend.pid);
        let open = PgStatActivity {
            datid: (!session.is_sender()).then_some(session.database.oid),
            datname: (!session.is_sender()).then(|| Name(session.database.name.clone())),
            pid: session.backend.pid,
            usesysid: session.role.oid,
            usename: Name(session.role.name.clone()),
            application_name: status.application_name,
            backend_xid: transaction.and_then(|it| it.id).map(Xid),
            backend_xmin: transaction.and_then(|it| it.oldest_needed).map(Xid),
            query: HIDDEN.into(),
            ..Default::default()
        };
        if !context.may_watch(session.role.oid) {
            return open;
        }
        PgStatActivity {
            client_addr: session.address.map(|address| address.ip()),
            client_port: Some(session.address.map_or(-1, |address| address.port().into())),
            backend_start: Some(Timestamp(session.started_at)),
            xact_start: status.transaction_start.map(Timestamp),
            query_start: status.query_start.map(Timestamp),
            state_change: Some(Timestamp(status.state_change)),
            wait_event_type: wait.map(WaitEvent::class),
            wait_event: wait.map(WaitEvent::name),
            state: Some(status.state.name()),
            query: status.query,
            backend_type: Some(if session.is_sender() { "walsender" } else { "client backend" }),
            ..open
        }
    });
    Ok(rows.collect())
}

system_relation! {
    PgStatSsl "pg_stat_ssl" oid 12253 reader read_encryption;
    pid: Pid,
    ssl: bool,
    version: Option<&'static str>,
    cipher: Option<String>,
    bits: Option<i32>,
    client_dn: Option<String>,
    client_serial: Option<Numeric>,
    issuer_dn: Option<String>,
}

fn read_encryption(context: &Context) -> Result<Vec<PgStatSsl>> {
    let sessions =
        context.session.engine.sessions.all().into_iter().filter(|it| context.may_watch(it.role.oid));
    let rows = sessions.map(|session| PgStatSsl {
        pid: session.backend.pid,
        ssl: session.encryption.is_some(),
        version: session.encryption.as_ref().map(|it| it.version),
        cipher: session.encryption.as_ref().map(|it| it.cipher.clone()),
        bits: session.encryption.as_ref().map(|it| it.key_bits),
        ..Default::default()
    });
    Ok(rows.collect())
}

system_relation! {
    PgWaitEvents "pg_wait_events" oid 12351 reader read_wait_events;
    r#type: &'static str,
    name: &'static str,
    description: &'static str,
}

fn read_wait_events(_: &Context) -> Result<Vec<PgWaitEvents>> {
    let row = |event: &WaitEvent| PgWaitEvents {
        r#type: event.class(),
        name: event.name(),
        description: event.description(),
    };
    Ok(WaitEvent::ALL.iter().map(row).collect())
}

system_relation! {
    /// The latest waits that lasted, oldest first. The blocker's state and statement are the first blocker's.
    PgWaitHistory "pg_wait_history" oid 9001 reader read_wait_history;
    first_seen: Timestamp,
    last_seen: Timestamp,
    pid: Pid,
    datname: Name,
    wait_event_type: &'static str,
    wait_event: &'static str,
    query: String,
    blocking_pids: Vec<Pid>,
    blocker_state: Option<&'static str>,
    blocker_query: Option<String>,
}

fn read_wait_history(context: &Context) -> Result<Vec<PgWaitHistory>> {
    let sees_all = context.may_watch(Role::READ_ALL_STATS);
    let shown = |query| if sees_all { query } else { HIDDEN.into() };
    let rows = context.session.engine.waits.read().into_iter().map(|wait| PgWaitHistory {
        first_seen: Timestamp(wait.first_seen),
        last_seen: Timestamp(wait.last_seen),
        pid: wait.pid,
        datname: Name(wait.database.name.clone()),
        wait_event_type: wait.event.class(),
        wait_event: wait.event.name(),
        query: shown(wait.query),
        blocking_pids: wait.blocking_pids,
        blocker_state: wait.blocker.as_ref().map(|blocker| blocker.state.name()),
        blocker_query: wait.blocker.map(|blocker| shown(blocker.query)),
    });
    Ok(rows.collect())
}

system_relation! {
    /// One row: the size of undo, and the session that keeps it from being purged, if one does.
    PgStatUndo "pg_stat_undo" oid 9002 reader read_undo;
    size_bytes: i64,
    horizon: Xid,
    pid: Option<Pid>,
    xact_start: Option<Timestamp>,
    state: Option<&'static str>,
    query: Option<String>,
}

fn read_undo(context: &Context) -> Result<Vec<PgStatUndo>> {
    let engine = &context.session.engine;
    let undo = engine.storage.undo_status();
    let holder = undo
        .held_by
        .and_then(|pid| engine.sessions.find(pid))
        .filter(|it| context.may_watch(it.role.oid))
        .map(|session| session.status().clone());
    Ok(vec![PgStatUndo {
        size_bytes: undo.size_bytes as i64,
        horizon: Xid(undo.horizon),
        pid: undo.held_by,
        xact_start: holder.as_ref().and_then(|holder| holder.transaction_start).map(Timestamp),
        state: holder.as_ref().map(|holder| holder.state.name()),
        query: holder.map(|holder| holder.query),
    }])
}

system_relation! {
    /// One row: the bytes logged since the data directory was made.
    PgStatWal "pg_stat_wal" oid 12305 reader read_log;
    wal_bytes: Option<Numeric>,
}

fn read_log(context: &Context) -> Result<Vec<PgStatWal>> {
    let end = context.session.engine.storage.pager().log_end();
    Ok(vec![PgStatWal { wal_bytes: Some(i128::from(end.0).into()) }])
}

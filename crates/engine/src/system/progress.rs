//! How far index builds, rewrites and copies have come, in the terms of PostgreSQL's views.

use std::sync::Arc;

use stampede_base::progress::{self, Command, Count, Report};
use stampede_base::{Oid, Pid, Result};

use super::Name;
use crate::context::Context;

/// A session that is running a command which reports its progress.
struct Running {
    pid: Pid,
    database: Arc<stampede_catalog::Database>,
    report: Report,
}

impl Running {
    fn all(context: &Context, commands: &[Command]) -> impl Iterator<Item = Self> {
        context
            .session
            .engine
            .sessions
            .all()
            .into_iter()
            .filter(|it| context.may_watch(it.role.oid))
            .filter_map(|session| {
                let report = session.backend.progress.report().filter(|it| commands.contains(&it.command))?;
                Some(Self { pid: session.backend.pid, database: session.database.clone(), report })
            })
    }

    fn phase(&self) -> Option<&'static str> {
        self.report.phase.map(|(phase, _)| phase.name)
    }

    /// The total and how much is done, if the phase counts in `unit`.
    fn measure(&self, unit: &str) -> (i64, i64) {
        let phase = self.report.phase.filter(|(phase, _)| phase.unit == unit);
        phase.map_or((0, 0), |(phase, done)| (phase.total.unwrap_or(0) as i64, done as i64))
    }

    fn count(&self, count: Count) -> i64 {
        self.report.count(count) as i64
    }
}

system_relation! {
    PgStatProgressCreateIndex "pg_stat_progress_create_index" oid 12324 reader read_builds;
    pid: Pid,
    datid: Oid,
    datname: Name,
    relid: Oid,
    index_relid: Oid,
    command: &'static str,
    phase: &'static str,
    lockers_total: i64,
    lockers_done: i64,
    current_locker_pid: i64,
    blocks_total: i64,
    blocks_done: i64,
    tuples_total: i64,
    tuples_done: i64,
    partitions_total: i64,
    partitions_done: i64,
}

fn read_builds(context: &Context) -> Result<Vec<PgStatProgressCreateIndex>> {
    use Command::*;
    let row = |running: Running| {
        let [(lockers_total, lockers_done), (blocks_total, blocks_done), (tuples_total, tuples_done)] =
            ["transactions", "pages", "rows"].map(|unit| running.measure(unit));
        PgStatProgressCreateIndex {
            pid: running.pid,
            datid: running.database.oid,
            datname: Name(running.database.name.clone()),
            relid: running.report.relation,
            index_relid: running.report.index,
            command: running.report.command.name(),
            phase: match running.phase() {
                Some(progress::AWAITING_EARLIER_WRITERS) => "waiting for writers before build",
                Some(progress::SCANNING) => "building index: scanning table",
                Some(progress::SORTING) => "building index: sorting live tuples",
                Some(progress::WRITING_INDEX) => "building index: loading tuples in tree",
                Some(progress::CATCHING_UP) => "index validation: scanning table",
                Some(progress::AWAITING_LAST_WRITERS) => "waiting for writers before validation",
                Some(progress::AWAITING_READERS) => "waiting for readers before dropping",
                _ => "initializing",
            },
            current_locker_pid: if lockers_total > 0 { running.count(Count::AwaitedSession) } else { 0 },
            lockers_total,
            lockers_done,
            blocks_total,
            blocks_done,
            tuples_total,
            tuples_done,
            ..Default::default()
        }
    };
    Ok(Running::all(context, &[CreateIndex, CreateIndexConcurrently, Reindex, ReindexConcurrently])
        .map(row)
        .collect())
}

system_relation! {
    PgStatProgressCluster "pg_stat_progress_cluster" oid 12319 reader read_rewrites;
    pid: Pid,
    datid: Oid,
    datname: Name,
    relid: Oid,
    command: &'static str,
    phase: &'static str,
    cluster_index_relid: Oid,
    heap_tuples_scanned: i64,
    heap_tuples_written: i64,
    heap_blks_total: i64,
    heap_blks_scanned: i64,
    index_rebuild_count: i64,
}

fn read_rewrites(context: &Context) -> Result<Vec<PgStatProgressCluster>> {
    let row = |running: Running| {
        let (phase, written) = match running.phase() {
            Some(progress::LOADING) if running.report.command == Command::Cluster => {
                ("writing new heap", running.measure("rows").1)
            }
            Some(progress::LOADING) => ("seq scanning heap", running.measure("rows").1),
            None if running.count(Count::Rows) == 0 => ("seq scanning heap", 0),
            _ => ("rebuilding index", running.count(Count::Rows)),
        };
        PgStatProgressCluster {
            pid: running.pid,
            datid: running.database.oid,
            datname: Name(running.database.name.clone()),
            relid: running.report.relation,
            command: running.report.command.name(),
            phase,
            cluster_index_relid: running.report.index,
            heap_tuples_scanned: running.count(Count::RowsScanned),
            heap_tuples_written: written,
            heap_blks_total: running.count(Count::TablePages),
            heap_blks_scanned: running.count(Count::PagesScanned),
            index_rebuild_count: running.count(Count::IndexesBuilt),
        }
    };
    Ok(Running::all(context, &[Command::Cluster, Command::VacuumFull]).map(row).collect())
}

system_relation! {
    PgStatProgressCopy "pg_stat_progress_copy" oid 12333 reader read_copies;
    pid: Pid,
    datid: Oid,
    datname: Name,
    relid: Oid,
    command: &'static str,
    r#type: &'static str,
    bytes_processed: i64,
    bytes_total: i64,
    tuples_processed: i64,
    tuples_excluded: i64,
    tuples_skipped: i64,
}

fn read_copies(context: &Context) -> Result<Vec<PgStatProgressCopy>> {
    let row = |running: Running| PgStatProgressCopy {
        pid: running.pid,
        datid: running.database.oid,
        datname: Name(running.database.name.clone()),
        relid: running.report.relation,
        command: running.report.command.name(),
        r#type: if running.count(Count::Files) > 0 { "FILE" } else { "PIPE" },
        bytes_processed: running.count(Count::Bytes),
        bytes_total: running.measure("bytes").0,
        tuples_processed: running.count(Count::Rows),
        tuples_excluded: running.count(Count::RowsExcluded),
        tuples_skipped: running.count(Count::RowsSkipped),
    };
    Ok(Running::all(context, &[Command::CopyFrom, Command::CopyTo]).map(row).collect())
}

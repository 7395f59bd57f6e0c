//! How much tables, indexes and databases have been used since the server started, and what ANALYZE has found.

use stampede_base::usage::{Counts, Totals, Use};
use stampede_base::{Oid, Result};
use stampede_catalog::{Catalog, Column, Object, Table};
use stampede_planner::Tables;
use stampede_types::acl::Privileges;
use stampede_types::{Array, Codec, datetime};

use super::{Name, Timestamp};
use crate::access::Securable;
use crate::context::Context;

/// A copy of a database has the same ids, so each is counted apart.
fn totals_in(context: &Context, database: Oid) -> Totals {
    let mut totals = context.session.catalog.past_usage_in(database);
    context.session.engine.sessions_in(database).iter().for_each(|it| it.backend.usage.add_to(&mut totals));
    totals
}

fn totals(context: &Context) -> Totals {
    totals_in(context, context.session.catalog.database().oid)
}

/// Forgets the counts of one relation, or all those of the session's database.
pub(crate) fn reset(context: &Context, relation: Option<Oid>) -> Result<()> {
    let catalog = &context.session.catalog;
    let function = if relation.is_some() { "pg_stat_reset_single_table_counters" } else { "pg_stat_reset" };
    catalog.require_built_in_named(function)?;
    let sessions = context.session.engine.sessions_in(catalog.database().oid);
    for usage in sessions.iter().map(|it| &it.backend.usage).chain([catalog.past_usage()]) {
        relation.map_or_else(|| usage.clear(), |relation| usage.forget(relation));
    }
    catalog.past_usage().note_time(catalog.database().oid, Use::LastReset, datetime::now());
    Ok(())
}

fn counts_of(totals: &Totals, object: Oid) -> Counts {
    totals.get(&object).copied().unwrap_or_default()
}

fn stored_tables(catalog: &Catalog) -> impl Iterator<Item = &Table> {
    catalog.objects().filter_map(|it| if let Object::Table(it) = it { it.file.map(|_| &**it) } else { None })
}

fn schema_name(catalog: &Catalog, schema: Oid) -> Name {
    Name(catalog.schema(schema).map(|it| it.name.clone()).unwrap_or_default())
}

system_relation! {
    /// No row is ever dead, and nothing is vacuumed unasked.
    PgStatAllTables "pg_stat_all_tables" oid 12146 reader tables;
    relid: Oid, schemaname: Name, relname: Name, seq_scan: i64, last_seq_scan: Option<Timestamp>, seq_tup_read: i64,
    idx_scan: Option<i64>, last_idx_scan: Option<Timestamp>, idx_tup_fetch: Option<i64>, n_tup_ins: i64, n_tup_upd: i64,
    n_tup_del: i64, n_tup_hot_upd: i64, n_tup_newpage_upd: i64, n_live_tup: i64, n_dead_tup: i64,
    n_mod_since_analyze: i64, n_ins_since_vacuum: i64, last_vacuum: Option<Timestamp>,
    last_autovacuum: Option<Timestamp>, last_analyze: Option<Timestamp>, last_autoanalyze: Option<Timestamp>,
    vacuum_count: i64, autovacuum_count: i64, analyze_count: i64, autoanalyze_count: i64, total_vacuum_time: f64,
    total_autovacuum_time: f64, total_analyze_time: f64, total_autoanalyze_time: f64,
}

fn tables(context: &Context) -> Result<Vec<PgStatAllTables>> {
    let (catalog, totals) = (context.session.catalog.current(), totals(context));
    let rows = stored_tables(&catalog).map(|table| {
        let own = counts_of(&totals, table.oid);
        let of_indexes = |what| {
            catalog.indexes_of(table.oid).map(|it| counts_of(&totals, it.oid).get(what)).reduce(|a, b| a + b)
        };
        let time = |what| Some(Timestamp(own.get(what))).filter(|time| time.0 != 0);
        PgStatAllTables {
            relid: table.oid,
            schemaname: schema_name(&catalog, table.schema),
            relname: Name(table.name.clone()),
            seq_scan: own.get(Use::Scans),
            seq_tup_read: own.get(Use::RowsRead),
            idx_scan: of_indexes(Use::Scans),
            idx_tup_fetch: of_indexes(Use::RowsRead),
            n_tup_ins: own.get(Use::Inserted),
            n_tup_upd: own.get(Use::Updated),
            n_tup_del: own.get(Use::Deleted),
            n_live_tup: context.session.catalog.size(table).rows.map_or(0, |rows| rows as i64),
            last_vacuum: time(Use::LastVacuum),
            last_analyze: time(Use::LastAnalysis),
            vacuum_count: own.get(Use::Vacuums),
            analyze_count: own.get(Use::Analyses),
            ..Default::default()
        }
    });
    Ok(rows.collect())
}

system_relation! {
    PgStatAllIndexes "pg_stat_all_indexes" oid 12187 reader indexes;
    relid: Oid, indexrelid: Oid, schemaname: Name, relname: Name, indexrelname: Name, idx_scan: i64,
    last_idx_scan: Option<Timestamp>, idx_tup_read: i64, idx_tup_fetch: i64,
}

fn indexes(context: &Context) -> Result<Vec<PgStatAllIndexes>> {
    let (catalog, totals) = (context.session.catalog.current(), totals(context));
    let indexes = stored_tables(&catalog)
        .flat_map(|table| catalog.indexes_of(table.oid).map(move |index| (table, index)));
    let rows = indexes.map(|(table, index)| PgStatAllIndexes {
        relid: table.oid,
        indexrelid: index.oid,
        schemaname: schema_name(&catalog, table.schema),
        relname: Name(table.name.clone()),
        indexrelname: Name(index.name.clone()),
        idx_scan: counts_of(&totals, index.oid).get(Use::Scans),
        last_idx_scan: None,
        idx_tup_read: counts_of(&totals, index.oid).get(Use::RowsRead),
        idx_tup_fetch: counts_of(&totals, index.oid).get(Use::RowsRead),
    });
    Ok(rows.collect())
}

system_relation! {
    /// Blocks, temporary files, deadlocks and times are not counted.
    PgStatDatabase "pg_stat_database" oid 12270 reader databases;
    datid: Oid, datname: Name, numbackends: i32, xact_commit: i64, xact_rollback: i64, blks_read: i64, blks_hit: i64,
    tup_returned: i64, tup_fetched: i64, tup_inserted: i64, tup_updated: i64, tup_deleted: i64, conflicts: i64,
    temp_files: i64, temp_bytes: i64, deadlocks: i64, checksum_failures: Option<i64>,
    checksum_last_failure: Option<Timestamp>, blk_read_time: f64, blk_write_time: f64, session_time: f64,
    active_time: f64, idle_in_transaction_time: f64, sessions: i64, sessions_abandoned: i64, sessions_fatal: i64,
    sessions_killed: i64, parallel_workers_to_launch: i64, parallel_workers_launched: i64, stats_reset: Option<Timestamp>,
}

fn databases(context: &Context) -> Result<Vec<PgStatDatabase>> {
    let (session, shared) = (&context.session.catalog, context.session.catalog.shared());
    let rows = shared.databases().map(|database| {
        let totals = totals_in(context, database.oid);
        let (catalog, own) = (session.contents_of(database.oid), counts_of(&totals, database.oid));
        let (mut all, mut of_indexes) = (Counts::default(), Counts::default());
        for (&oid, counts) in totals.iter().filter(|it| catalog.get(*it.0).is_some()) {
            all.add(counts);
            catalog.index(oid).into_iter().for_each(|_| of_indexes.add(counts));
        }
        PgStatDatabase {
            datid: database.oid,
            datname: Name(database.name.clone()),
            numbackends: session.count_sessions_in(database.oid) as i32,
            xact_commit: own.get(Use::Commits),
            xact_rollback: own.get(Use::Rollbacks),
            tup_returned: all.get(Use::RowsRead),
            tup_fetched: of_indexes.get(Use::RowsRead),
            tup_inserted: all.get(Use::Inserted),
            tup_updated: all.get(Use::Updated),
            tup_deleted: all.get(Use::Deleted),
            sessions: own.get(Use::Sessions),
            stats_reset: Some(Timestamp(own.get(Use::LastReset))).filter(|time| time.0 != 0),
            ..Default::default()
        }
    });
    Ok(rows.collect())
}

system_relation! {
    /// The arrays of a column's values are given as their text.
    PgStats "pg_stats" oid 12053 reader columns;
    schemaname: Name, tablename: Name, attname: Name, inherited: bool, null_frac: f32, avg_width: i32, n_distinct: f32,
    most_common_vals: Option<String>, most_common_freqs: Option<Vec<f32>>, histogram_bounds: Option<String>,
    correlation: f32, most_common_elems: Option<String>, most_common_elem_freqs: Option<Vec<f32>>,
    elem_count_histogram: Option<Vec<f32>>, range_length_histogram: Option<String>, range_empty_frac: Option<f32>,
    range_bounds_histogram: Option<String>,
}

fn columns(context: &Context) -> Result<Vec<PgStats>> {
    let (session, catalog, mut rows) =
        (&context.session.catalog, context.session.catalog.current(), Vec::new());
    let may_read = |table: &Table, position| {
        let table = catalog.get(table.oid).and_then(Securable::of);
        table.is_some_and(|it| {
            session.authority().column_privileges(&it, position, &catalog).contains(Privileges::SELECT)
        })
    };
    for (table, statistics) in
        stored_tables(&catalog).filter_map(|table| Some((table, session.last_statistics(table)?)))
    {
        for (position, column) in table.live_columns() {
            let found =
                statistics.columns.get(position).filter(|it| it.ty == column.ty && statistics.rows > 0.0);
            let Some(found) = found.filter(|_| may_read(table, position)) else { continue };
            let frequencies: Vec<_> = found.common_values.iter().map(|it| it.1 as f32).collect();
            rows.push(PgStats {
                schemaname: schema_name(&catalog, table.schema),
                tablename: Name(table.name.clone()),
                attname: Name(column.name.clone()),
                null_frac: found.null_fraction as f32,
                avg_width: found.width_bytes as i32,
                n_distinct: found.distinct as f32,
                most_common_vals: array_text(
                    column,
                    found.common_values.iter().map(|it| &it.0).collect(),
                    context,
                )?,
                most_common_freqs: (!frequencies.is_empty()).then_some(frequencies),
                histogram_bounds: array_text(column, found.histogram.iter().collect(), context)?,
                correlation: found.correlation as f32,
                ..Default::default()
            });
        }
    }
    Ok(rows)
}

fn array_text(column: &Column, values: Vec<&Vec<u8>>, context: &Context) -> Result<Option<String>> {
    if values.is_empty() {
        return Ok(None);
    }
    let mut array = Vec::new();
    Array::write(column.ty, None, values.into_iter().map(|value| Some(&value[..])), &mut array)?;
    Codec::new(column.ty.array()).to_text(&array, &context.formats).map(Some)
}

-- The catalogs have no storage, so all that is counted is the users'.

CREATE VIEW pg_stat_user_tables WITH (oid = 12165) AS
SELECT relid::oid, schemaname::name, relname::name, seq_scan::int8, last_seq_scan::timestamptz,
    seq_tup_read::int8, idx_scan::int8, last_idx_scan::timestamptz, idx_tup_fetch::int8, n_tup_ins::int8,
    n_tup_upd::int8, n_tup_del::int8, n_tup_hot_upd::int8, n_tup_newpage_upd::int8, n_live_tup::int8,
    n_dead_tup::int8, n_mod_since_analyze::int8, n_ins_since_vacuum::int8, last_vacuum::timestamptz,
    last_autovacuum::timestamptz, last_analyze::timestamptz, last_autoanalyze::timestamptz,
    vacuum_count::int8, autovacuum_count::int8, analyze_count::int8, autoanalyze_count::int8,
    total_vacuum_time::float8, total_autovacuum_time::float8, total_analyze_time::float8,
    total_autoanalyze_time::float8
FROM pg_catalog.pg_stat_all_tables;

CREATE VIEW pg_stat_user_indexes WITH (oid = 12196) AS
SELECT relid::oid, indexrelid::oid, schemaname::name, relname::name, indexrelname::name, idx_scan::int8,
    last_idx_scan::timestamptz, idx_tup_read::int8, idx_tup_fetch::int8
FROM pg_catalog.pg_stat_all_indexes;

-- Blocks, conflicts and the work of background threads are not counted. They are NULL, which no ratio mistakes for none.

CREATE VIEW pg_statio_all_tables WITH (oid = 12174) AS
SELECT relid::oid, schemaname::name, relname::name, NULL::int8 AS heap_blks_read, NULL::int8 AS heap_blks_hit,
    NULL::int8 AS idx_blks_read, NULL::int8 AS idx_blks_hit, NULL::int8 AS toast_blks_read,
    NULL::int8 AS toast_blks_hit, NULL::int8 AS tidx_blks_read, NULL::int8 AS tidx_blks_hit
FROM pg_catalog.pg_stat_all_tables;

CREATE VIEW pg_statio_user_tables WITH (oid = 12183) AS
SELECT relid::oid, schemaname::name, relname::name, heap_blks_read::int8, heap_blks_hit::int8, idx_blks_read::int8,
    idx_blks_hit::int8, toast_blks_read::int8, toast_blks_hit::int8, tidx_blks_read::int8, tidx_blks_hit::int8
FROM pg_catalog.pg_statio_all_tables;

CREATE VIEW pg_statio_all_indexes WITH (oid = 12200) AS
SELECT relid::oid, indexrelid::oid, schemaname::name, relname::name, indexrelname::name,
    NULL::int8 AS idx_blks_read, NULL::int8 AS idx_blks_hit
FROM pg_catalog.pg_stat_all_indexes;

CREATE VIEW pg_statio_user_indexes WITH (oid = 12209) AS
SELECT relid::oid, indexrelid::oid, schemaname::name, relname::name, indexrelname::name, idx_blks_read::int8,
    idx_blks_hit::int8
FROM pg_catalog.pg_statio_all_indexes;

CREATE VIEW pg_statio_all_sequences WITH (oid = 12213) AS
SELECT c.oid::oid AS relid, n.nspname::name AS schemaname, c.relname::name, NULL::int8 AS blks_read,
    NULL::int8 AS blks_hit
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind = 'S';

CREATE VIEW pg_statio_user_sequences WITH (oid = 12222) AS
SELECT relid::oid, schemaname::name, relname::name, blks_read::int8, blks_hit::int8
FROM pg_catalog.pg_statio_all_sequences;

CREATE VIEW pg_stat_database_conflicts WITH (oid = 12275) AS
SELECT oid::oid AS datid, datname::name, NULL::int8 AS confl_tablespace, NULL::int8 AS confl_lock,
    NULL::int8 AS confl_snapshot, NULL::int8 AS confl_bufferpin, NULL::int8 AS confl_deadlock,
    NULL::int8 AS confl_active_logicalslot
FROM pg_catalog.pg_database;

CREATE VIEW pg_stat_bgwriter WITH (oid = 12293) AS
SELECT NULL::int8 AS buffers_clean, NULL::int8 AS maxwritten_clean, NULL::int8 AS buffers_alloc,
    pg_postmaster_start_time()::timestamptz AS stats_reset;

CREATE VIEW pg_stat_checkpointer WITH (oid = 12297) AS
SELECT NULL::int8 AS num_timed, NULL::int8 AS num_requested, NULL::int8 AS num_done,
    NULL::int8 AS restartpoints_timed, NULL::int8 AS restartpoints_req, NULL::int8 AS restartpoints_done,
    NULL::float8 AS write_time, NULL::float8 AS sync_time, NULL::int8 AS buffers_written,
    NULL::int8 AS slru_written, pg_postmaster_start_time()::timestamptz AS stats_reset;

CREATE VIEW pg_stat_gssapi WITH (oid = 12257) AS
SELECT pid::int4, false::bool AS gss_authenticated, NULL::text AS principal, false::bool AS encrypted,
    false::bool AS credentials_delegated
FROM pg_catalog.pg_stat_ssl;

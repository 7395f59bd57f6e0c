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

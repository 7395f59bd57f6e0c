//! Blocks, savepoints and modes.

use super::fixture::*;

#[test]
fn the_statements_of_one_query_commit_together_unless_they_say_otherwise() {
    Connection::with("create table t (i int)").expect(&[
        ("insert into t values (1); select 1/0", "INSERT 0 1, ERROR 22012"),
        (
            "insert into t values (2); commit; delete from t; select 1/0",
            "INSERT 0 1, WARNING 25P01, COMMIT, DELETE 1, ERROR 22012",
        ),
        ("insert into t values (3); begin; insert into t values (4)", "INSERT 0 1, BEGIN, INSERT 0 1"),
        ("begin", "WARNING 25001, BEGIN"),
        ("rollback; table t", "ROLLBACK, 2, SELECT 1"),
        ("lock t", "ERROR 25P01"),
        ("lock t; savepoint a", "LOCK TABLE, ERROR 25P01"),
        (";", "empty"),
    ]);
}

#[test]
fn a_savepoint_restores_rows_tables_and_settings() {
    Connection::with("create table t (i int); set work_mem = '1MB'").expect(&[
        (
            "begin; insert into t values (1); savepoint a; set work_mem = 2048",
            "BEGIN, INSERT 0 1, SAVEPOINT, SET",
        ),
        ("drop table t; savepoint b; table t", "DROP TABLE, SAVEPOINT, ERROR 42P01"),
        ("release b", "ERROR 25P02"),
        ("rollback to c", "ERROR 3B001"),
        ("rollback to b; show work_mem", "ROLLBACK, 2MB, SHOW"),
        ("rollback to a; show work_mem; table t", "ROLLBACK, 1MB, SHOW, 1, SELECT 1"),
        ("set work_mem = '3MB'; set local work_mem = '4MB'; commit", "SET, SET, COMMIT"),
        ("show work_mem", "3MB, SHOW"),
    ]);
}

#[test]
fn modes_are_fixed_by_the_first_query_and_carried_along_a_chain() {
    Connection::with("create table t (i int); create temp table scratch (i int)").expect(&[
        ("commit and chain", "ERROR 25P01"),
        ("insert into t values (1)", "INSERT 0 1"),
        ("begin isolation level repeatable read, read only", "BEGIN"),
        ("insert into scratch values (1)", "INSERT 0 1"),
        ("commit and chain; show transaction_isolation", "COMMIT, repeatable read, SHOW"),
        ("savepoint a; insert into t values (1)", "SAVEPOINT, ERROR 25006"),
        ("rollback and chain; select 1; set transaction read write", "ROLLBACK, 1, SELECT 1, ERROR 25001"),
        ("rollback; show transaction_read_only", "ROLLBACK, off, SHOW"),
    ]);
}

#[test]
fn discard_all_leaves_a_fresh_session() {
    Connection::with(
        "create temp table t (); prepare p as select 1; set lock_timeout = 5; select pg_advisory_lock(1)",
    )
    .expect(&[
        ("select 1; discard all", "1, SELECT 1, ERROR 25001"),
        ("discard all", "DISCARD ALL"),
        ("table t", "ERROR 42P01"),
        ("execute p", "ERROR 26000"),
        ("show lock_timeout", "0, SHOW"),
        ("select 1 from pg_locks where locktype = 'advisory'", "SELECT 0"),
    ]);
}

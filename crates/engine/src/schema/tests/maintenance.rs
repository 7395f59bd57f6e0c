//! Index builds and rewrites beside other sessions.

use std::sync::Arc;
use std::thread::scope;

use super::durability::assert_sound;
use crate::Engine;
use crate::session::tests::fixture::{Connection, engine, engine_with, eventually};

/// An index on `gated(a)` waits, at the row where `a` is 0, for whoever holds advisory lock 1.
const SETUP: &str = "
    create table t (id int primary key, a int);
    insert into t select i, i from generate_series(0, 999) i;
    create function gated(a int) returns int immutable language plpgsql as
        'begin if a = 0 then perform pg_advisory_xact_lock_shared(1); end if; return a; end'";
const PHASE: &str = "select command, phase from pg_stat_progress_create_index";

fn sessions<const N: usize>() -> (Arc<Engine>, [Connection; N]) {
    let engine = engine();
    Connection::to(&engine).run(SETUP);
    let sessions = std::array::from_fn(|_| Connection::to(&engine));
    (engine, sessions)
}

/// Runs `meanwhile` while `build` is held in its scan.
fn during_scan(engine: &Arc<Engine>, build: &str, meanwhile: impl FnOnce(&mut Connection)) -> String {
    let (mut builder, mut other) = (Connection::to(engine), Connection::to(engine));
    other.run("select pg_advisory_lock(1)");
    scope(|scope| {
        let built = scope.spawn(|| builder.query(build));
        other.await_wait("advisory");
        meanwhile(&mut other);
        other.run("select pg_advisory_unlock(1)");
        built.join().unwrap()
    })
}

#[test]
fn a_concurrent_build_takes_in_the_writes_made_during_its_scan() {
    let (engine, [mut reader]) = sessions();
    let built = during_scan(&engine, "create unique index concurrently on t (gated(a))", |writer| {
        writer.expect(&[(PHASE, "CREATE INDEX CONCURRENTLY|building index: scanning table, SELECT 1")]);
        writer.run("update t set a = 1001 - a where id >= 2; delete from t where id = 1");
        writer.run("insert into t select i, i from generate_series(1000, 9000) i");
        writer.run("begin; insert into t values (-1, 5); rollback");
    });
    assert_eq!(built, "CREATE INDEX");
    reader.expect(&[("select id from t where gated(a) = 2", "999, SELECT 1"), (PHASE, "SELECT 0")]);
    assert_sound(&engine, &mut reader);
}

#[test]
fn a_concurrent_build_that_fails_or_is_cancelled_leaves_nothing() {
    let (engine, [mut observer]) = sessions();
    let cancel = "select pg_cancel_backend(pid) from pg_stat_progress_create_index";
    for (interference, error) in [(cancel, "ERROR 57014"), ("insert into t values (-1, 5)", "ERROR 23505")] {
        let build = "create unique index concurrently i on t (gated(a))";
        assert_eq!(during_scan(&engine, build, |other| other.run(interference)), error);
        observer.expect(&[("select to_regclass('i')", "NULL, SELECT 1")]);
        assert_sound(&engine, &mut observer);
    }
}

#[test]
fn a_concurrent_build_waits_for_open_writers_without_holding_up_new_ones() {
    let (engine, [mut builder, mut early, mut late, mut other]) = sessions();
    early.run("begin; update t set a = -1 where id = 1");
    scope(|scope| {
        let built = scope.spawn(|| builder.query("create index concurrently on t using hash (a)"));
        other.await_wait("virtualxid");
        late.run("begin; update t set a = -2 where id = 2");
        early.run("commit");
        eventually(|| other.query(PHASE).contains("waiting for writers before validation"));
        other.run("update t set a = -3 where id = 3");
        late.run("commit");
        assert_eq!(built.join().unwrap(), "CREATE INDEX");
    });
    assert_sound(&engine, &mut other);
}

#[test]
fn a_cursor_reads_the_old_index_to_its_end_while_it_is_rebuilt_and_written_to() {
    let (engine, [mut reader, mut other]) = sessions();
    reader.run(
        "set enable_sort = off; begin; declare c no scroll cursor for select id from t order by id; fetch c",
    );
    other.run("reindex table t");
    other.run("delete from t where id > 500; select 1");
    other.run("vacuum");
    reader.expect(&[
        ("move 997 in c", "MOVE 997"),
        ("fetch all c", "998, 999, FETCH 2"),
        ("commit", "COMMIT"),
    ]);
    assert_sound(&engine, &mut other);
}

#[test]
fn a_concurrent_drop_waits_for_readers_while_writers_go_on() {
    let (engine, [mut dropper, mut reader, mut writer]) = sessions();
    writer.run("create index i on t (a)");
    reader.run("begin; select id from t where a = 5");
    scope(|scope| {
        let dropped = scope.spawn(|| dropper.query("drop index concurrently i"));
        writer.await_wait("virtualxid");
        writer.run("insert into t values (-1, 5)");
        reader.expect(&[("select count(*) from t where a = 5", "2, SELECT 1"), ("commit", "COMMIT")]);
        assert_eq!(dropped.join().unwrap(), "DROP INDEX");
    });
    assert_sound(&engine, &mut writer);
}

#[test]
fn a_snapshot_older_than_a_rewrite_reads_its_rows_and_cannot_write() {
    for write in ["insert into t values (-1)", "delete from t where id = 7", "select from t for update"] {
        let (engine, [mut old, mut other]) = sessions();
        old.run("begin isolation level repeatable read; select 1");
        other.run("delete from t where id >= 10; update t set a = 0; create index i on t (id desc)");
        other.run("cluster t using i");
        other.run("alter table t add b int default 3");
        other.run("vacuum full t");
        other.run("vacuum");
        old.expect(&[
            ("select count(*), sum(a), sum(b) from t", "1000|499500|3000, SELECT 1"),
            ("select a from t where id = 777", "777, SELECT 1"),
            (write, "ERROR 40001"),
            ("rollback", "ROLLBACK"),
        ]);
        assert_sound(&engine, &mut other);
    }
}

#[test]
fn a_rewrite_shows_its_progress() {
    let (engine, [mut owner]) = sessions();
    owner.run("create index on t (gated(a))");
    let clustered = during_scan(&engine, "cluster t using t_pkey", |observer| {
        let progress = "select relid::regclass, command, phase, heap_tuples_written, index_rebuild_count,
            heap_blks_scanned = heap_blks_total from pg_stat_progress_cluster";
        observer.expect(&[(progress, "t|CLUSTER|rebuilding index|1000|1|t, SELECT 1")]);
    });
    assert_eq!(clustered, "CLUSTER");
}

#[test]
fn unique_hash_indexes_on_several_columns_refuse_and_resolve_conflicts() {
    let (engine, [mut session]) = sessions();
    session.expect(&[
        ("create unique index on t using hash ((a / 2))", "ERROR 23505"),
        ("create unique index on t using hash (a, (id % 2))", "CREATE INDEX"),
        ("insert into t values (1002, 4)", "ERROR 23505"),
        ("insert into t values (1001, 4), (1003, null), (1005, null)", "INSERT 0 3"),
        ("insert into t values (2001, 4) on conflict (a, (id % 2)) do update set a = 5000", "INSERT 0 1"),
        ("set enable_seqscan = off", "SET"),
        ("select id from t where a in (4, 5000) and id % 2 in (0, 1) order by 1", "4, 1001, SELECT 2"),
        ("select count(*) from t where a = 4", "1, SELECT 1"),
        (
            "select count(*) from t where a = any (array(select generate_series(1, 300)))
                and id % 2 = any (array(select generate_series(1, 300)))",
            "150, SELECT 1",
        ),
    ]);
    assert_sound(&engine, &mut session);
}

#[test]
fn builds_that_run_together_stay_right_when_the_server_is_short_of_memory() {
    let engine = engine_with(&[("total_work_mem", "1MB"), ("min_parallel_table_scan_size", "0")]);
    let mut owner = Connection::to(&engine);
    owner.run("create table t as select md5(i::text) a from generate_series(1, 10000) i");
    scope(|scope| {
        for method in ["btree", "hash", "btree", "hash"] {
            let mut builder = Connection::to(&engine);
            scope.spawn(move || builder.run(&format!("create index on t using {method} (a)")));
        }
    });
    assert_sound(&engine, &mut owner);
}

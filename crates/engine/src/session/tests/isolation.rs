//! Which rows a statement locks, and what it sees of others' work. The expected values are PostgreSQL's.

use super::fixture::*;

const REPEATABLE_READ: &str = "begin isolation level repeatable read";

fn two_sessions() -> (Connection, Connection) {
    let engine = engine();
    let (mut first, second) = (Connection::to(&engine), Connection::to(&engine));
    first.run("create table t (id int primary key, n int); insert into t values (1, 10), (2, 20), (3, 30)");
    first.run("create view v as select id, n * 2 as twice from t where n > 0");
    (first, second)
}

/// What `sql` gives if it has to wait, in `event`, for `holder` to commit.
fn after_commit_of(holder: &mut Connection, waiter: &mut Connection, event: &str, sql: &str) -> String {
    std::thread::scope(|scope| {
        let answer = scope.spawn(|| waiter.query(sql));
        holder.await_wait(event);
        holder.run("commit");
        answer.join().unwrap()
    })
}

#[test]
fn locking_through_a_view_or_a_subquery_locks_only_the_rows_returned() {
    let (mut locker, mut other) = two_sessions();
    for sql in [
        "select * from v where twice = 40 for update",
        "select * from (select * from v) s where id = 2 for share",
        "select * from (select * from t for update) s where id = 2",
        "select * from v where id > 1 order by twice limit 1 for update",
        "select * from v join (values (2)) w (id) using (id) for update of v",
    ] {
        locker.run(&format!("begin; {sql}"));
        other.expect(&[("select sum(n) from (table t for update skip locked) s", "40, SELECT 1")]);
        locker.run("rollback");
    }
    locker.expect(&[("select from t left join v using (id) for update", "ERROR 0A000")]);
}

#[test]
fn a_row_locked_through_a_view_is_checked_and_computed_again() {
    let (mut writer, mut locker) = two_sessions();
    writer.run("begin; update t set n = case id when 1 then 11 when 2 then 0 else 99 end");
    let sql = "select twice from v where twice < 100 for update";
    assert_eq!(after_commit_of(&mut writer, &mut locker, "transactionid", sql), "22, SELECT 1");
}

#[test]
fn a_locked_row_that_no_longer_matches_loses_its_partner_in_an_outer_join() {
    let (mut writer, mut locker) = two_sessions();
    writer.run("begin; update t set n = 11 where id = 1");
    let sql = "select count(k) from (select k from t left join (values (10), (20)) p (k) on n = k for update of t) s";
    assert_eq!(after_commit_of(&mut writer, &mut locker, "transactionid", sql), "1, SELECT 1");
}

#[test]
fn repeatable_read_takes_its_snapshot_before_it_waits_for_a_table() {
    let (mut writer, mut reader) = two_sessions();
    // The second round finds its plan in the cache.
    for before in ["10, SELECT 1", "11, SELECT 1"] {
        writer.run("begin; lock t; update t set n = n + 1");
        reader.run(REPEATABLE_READ);
        assert_eq!(after_commit_of(&mut writer, &mut reader, "relation", "select min(n) from t"), before);
        reader.run("commit");
    }
}

#[test]
fn every_statement_but_lock_set_and_show_takes_the_first_snapshot() {
    let (mut writer, mut reader) = two_sessions();
    for (first, seen) in [
        ("lock t in access share mode; set work_mem = '1MB'; show work_mem", "1, SELECT 1"),
        ("create table u ()", "0, SELECT 1"),
        ("prepare p as select 1", "0, SELECT 1"),
    ] {
        writer.run("update t set n = 0");
        reader.run(&format!("{REPEATABLE_READ}; {first}"));
        writer.run("update t set n = 1");
        reader.expect(&[("select min(n) from t", seen), ("rollback", "ROLLBACK")]);
    }
}

#[test]
fn an_update_under_for_update_conflicts_with_key_share_after_it_commits() {
    let (mut writer, mut locker) = two_sessions();
    locker.run(&format!("{REPEATABLE_READ}; select 1"));
    writer.run("update t set n = 0 where id = 1");
    writer.run("select from t where id = 2 for update; update t set n = 0 where id = 2");
    locker.expect(&[
        ("select n from t where id = 1 for key share", "10, SELECT 1"),
        ("select n from t where id = 2 for key share", "ERROR 40001"),
    ]);
}

#[test]
fn a_plan_that_an_old_snapshot_kept_from_an_index_is_not_reused() {
    let (mut builder, mut reader) = two_sessions();
    reader.run("set enable_seqscan = off; prepare p as select id from t where n = 20");
    reader.run(&format!("{REPEATABLE_READ}; select 1"));
    builder.run("create index on t (n)");
    reader.run("execute p; commit");
    reader.expect(&[("select generic_plans from pg_prepared_statements", "0, SELECT 1")]);
}

//! A cached plan gives what a fresh one would.

use super::fixture::*;

const TABLE: &str =
    "create table t (id int primary key, v text); insert into t values (1, 'b'), (2, 'a'), (-3, 'c')";

#[test]
fn statements_of_one_shape_keep_their_own_literals() {
    let script = [
        ("select v from t where id = 1", "b, SELECT 1"),
        ("select v from t where id = 2", "a, SELECT 1"),
        ("select v from t where id = -3", "c, SELECT 1"),
        ("select v from t where id = -1", "SELECT 0"),
        ("select v from t where id = '2'", "a, SELECT 1"),
        ("select v from t where id = 'x'", "ERROR 22P02"),
        ("select id from t where v = E'a'", "2, SELECT 1"),
        ("select id from t where v = E'b'", "1, SELECT 1"),
        ("select id, v from t order by 1 limit 1", "-3|c, SELECT 1"),
        ("select id, v from t order by 2 limit 1", "2|a, SELECT 1"),
        ("select v from t where 1 between id and 1 order by v", "b, c, SELECT 2"),
        ("select v from t where 2 between id and 1 order by v", "SELECT 0"),
        ("values ('abc'::varchar(1))", "a, SELECT 1"),
        ("values ('abc'::varchar(2))", "ab, SELECT 1"),
    ];
    let mut c = Connection::with(TABLE);
    c.expect(&script);
    for (sql, expected) in script {
        assert_eq!(c.send(sql, &[]), expected, "{sql}");
    }
}

#[test]
fn a_lookup_by_key_is_planned_once() {
    let mut c = Connection::with(TABLE);
    c.run("prepare p as select v from t where id = $1; execute p(1); execute p(2)");
    assert_eq!(c.query("select generic_plans, custom_plans from pg_prepared_statements"), "2|0, SELECT 1");
}

#[test]
fn a_plan_follows_the_catalog_the_search_path_and_the_time_zone() {
    let engine = engine();
    let (mut c, mut other) = (Connection::to(&engine), Connection::to(&engine));
    c.run(TABLE);
    c.parse("s", "select * from t where id = 1");
    let mut expect_after = |change: &mut dyn FnMut(&mut Connection), simple: &str, prepared: &str| {
        change(&mut c);
        assert_eq!([c.query("select * from t where id = 1"), c.call("s", &[])], [simple, prepared]);
        c.sync();
    };
    expect_after(&mut |_| (), "1|b, SELECT 1", "1|b, SELECT 1");
    expect_after(&mut |_| other.run("truncate t"), "SELECT 0", "SELECT 0");
    expect_after(
        &mut |c| c.run("create temp table t as select 1 id, 'temp' v"),
        "1|temp, SELECT 1",
        "1|temp, SELECT 1",
    );
    expect_after(&mut |c| c.run("set search_path = public, pg_temp"), "SELECT 0", "SELECT 0");
    expect_after(&mut |_| other.run("alter table t add w int"), "SELECT 0", "ERROR 0A000");

    let epoch = "select extract(epoch from timestamptz '1970-01-01')::int";
    c.expect(&[
        (epoch, "0, SELECT 1"),
        ("set timezone = 'Asia/Tokyo'", "SET, TimeZone=Asia/Tokyo"),
        (epoch, "-32400, SELECT 1"),
    ]);
}

#[test]
fn a_literal_that_means_now_is_not_kept() {
    let mut c = Connection::with("");
    for _ in 0..2 {
        assert_eq!(
            [
                c.query("select 'now'::timestamptz = now()"),
                c.send("select 'now'::timestamptz = now() and $1", &["t"])
            ],
            ["t, SELECT 1"; 2]
        );
        c.sync();
    }
}

#[test]
fn an_insert_that_waited_behind_an_index_build_maintains_the_index() {
    let engine = engine();
    let (mut writer, mut builder) = (Connection::to(&engine), Connection::to(&engine));
    writer.run(TABLE);
    writer.run("insert into t values (4, 'd')");
    builder.run("begin; create unique index on t (v)");
    std::thread::scope(|scope| {
        let insert = scope.spawn(|| writer.query("insert into t values (5, 'a')"));
        builder.await_wait("relation");
        builder.run("commit");
        assert_eq!(insert.join().unwrap(), "ERROR 23505");
    });
}

#[test]
fn an_old_snapshot_does_not_read_a_new_index() {
    let engine = engine();
    let (mut reader, mut builder) = (Connection::to(&engine), Connection::to(&engine));
    builder.run(TABLE);
    reader.run("set enable_seqscan = off");
    reader.run("begin isolation level repeatable read; select 1");
    builder.run("update t set v = 'z' where id = 2");
    builder.run("create unique index on t (v)");
    assert_eq!(reader.query("select id from t where v = 'a'"), "2, SELECT 1");
}

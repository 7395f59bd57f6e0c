//! Functions and views across sessions, and what of them is refused.

use super::fixture::*;

#[test]
fn a_cached_plan_follows_what_another_session_replaces() {
    let engine = engine();
    let (mut reader, mut writer) = (Connection::to(&engine), Connection::to(&engine));
    for number in 1..=2 {
        writer.run(&format!(
            "create or replace function inlined() returns int return {number};
             create or replace function called() returns int language plpgsql as 'begin return inlined(); end';
             create or replace view v as select {number} as n"
        ));
        for _ in 0..3 {
            let expected = format!("{}, SELECT 1", 3 * number);
            reader.expect(&[("select inlined() + called() + n from v", &expected)]);
        }
    }
}

#[test]
fn a_function_cannot_alter_the_table_that_its_statement_writes() {
    let setup = "create table t (a int);
        create function f() returns int language plpgsql as 'begin create index on t (a); return 1; end'";
    Connection::with(setup).expect(&[("insert into t select f()", "ERROR 55006")]);
}

#[test]
fn what_is_not_built_is_refused() {
    let mut connection = Connection::with("create table t (a int)");
    for sql in [
        "select pg_stat_reset_slru('x')",
        "select xmlcomment('x')",
        "create index on t using gin (a)",
        "create function f() returns int language c as 'f'",
    ] {
        connection.expect(&[(sql, "ERROR 0A000")]);
    }
}

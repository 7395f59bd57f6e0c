//! The extended protocol.

use stampede_wire::{Format, Target};

use super::fixture::*;
use crate::Login;

const TABLE: &str =
    "create table t (id int primary key, v text); insert into t values (1, 'a'), (2, 'b'), (3, 'c')";

#[test]
fn describe_gives_inferred_parameters_and_columns() {
    let mut c = Connection::with(TABLE);
    c.parse("s", "select v, $2 as w from t where id = $1");
    assert_eq!(c.describe(Target::Statement("s")), "(integer|text), v text|w text");
    c.parse("", "update t set v = $1");
    assert_eq!(c.describe(Target::Statement("")), "(text), no data");
    c.parse("", "show timezone");
    c.bind("", "", &[]);
    assert_eq!(c.describe(Target::Portal("")), "TimeZone text");
    assert_eq!(c.execute("", None), "UTC, SHOW");
}

#[test]
fn binary_values_go_in_and_come_out() {
    let mut c = Connection::with(TABLE);
    c.parse("s", "select id, v from t where id = $1");
    c.bind_in(Format::Binary, "", "s", &[&[0, 0, 0, 2]]);
    assert_eq!(c.execute("", None), r"\x00\x00\x00\x02|b, SELECT 1");
    assert_eq!(c.bind_in(Format::Binary, "", "s", &[&[0, 0, 0, 0, 2]]), "ERROR 22P03");
}

#[test]
fn rows_are_sent_in_the_clients_encoding() {
    Connection::with("set client_encoding = latin1")
        .expect(&[("select 'é', array['é']", r"\xe9|{\xe9}, SELECT 1"), ("select '€'", "ERROR 22P05")]);
}

#[test]
fn text_inside_binary_values_is_in_the_clients_encoding() {
    let mut c = Connection::with(
        "create type mood as enum ('é'); create type pair as (a bytea, b text[]); set client_encoding = latin1",
    );
    let array: &[u8] = b"\0\0\0\x01\0\0\0\x01\0\0\0\x19\0\0\0\x02\0\0\0\x01\0\0\0\x01\xE9\xFF\xFF\xFF\xFF";
    let pair = [&b"\0\0\0\x02\0\0\0\x11\0\0\0\x01\xE9\0\0\x03\xF1\0\0\0\x1D"[..], array].concat();
    let cases: [(&str, &str, &[u8]); 8] = [
        ("text", "é", b"\xE9"),
        ("bytea", r"\xe9", b"\xE9"),
        ("mood", "é", b"\xE9"),
        ("json", r#""é""#, b"\"\xE9\""),
        ("jsonb", r#""é""#, b"\x01\"\xE9\""),
        ("jsonpath", r#""é""#, b"\x01\"\xE9\""),
        ("text[]", "{é,NULL}", array),
        ("pair", r#"("\\xe9","{é,NULL}")"#, &pair),
    ];
    for (ty, text, binary) in cases {
        c.parse("", &format!("select $1::{ty}, $1::{ty}::text = '{text}'"));
        assert_eq!(c.bind_in(Format::Binary, "", "", &[binary]), "", "{ty}");
        assert_eq!(c.execute("", None), format!(r"{}|\x01, SELECT 1", binary.escape_ascii()), "{ty}");
    }
    c.parse("", "select row('é'::text)");
    c.bind_in(Format::Binary, "", "", &[]);
    assert_eq!(c.execute("", None), r"\x00\x00\x00\x01\x00\x00\x00\x19\x00\x00\x00\x01\xe9, SELECT 1");
    c.parse("", "select $1::text[]");
    assert_eq!(c.bind_in(Format::Binary, "", "", &[&array[..array.len() - 1]]), "ERROR 08P01");
    c.sync();
    c.parse("", "select array['€']");
    c.bind_in(Format::Binary, "", "", &[]);
    assert_eq!(c.execute("", None), "ERROR 22P05");
}

#[test]
fn a_portal_gives_its_rows_a_few_at_a_time_until_its_transaction_ends() {
    let mut c = Connection::with(TABLE);
    c.parse("s", "select id from t order by id");
    c.bind("p", "s", &[]);
    assert_eq!(c.execute("p", Some(2)), "1, 2, suspended");
    assert_eq!(c.send("delete from t", &[]), "DELETE 3");
    assert_eq!(c.execute("p", Some(1)), "3, suspended");
    assert_eq!(c.execute("p", Some(1)), "SELECT 0");
    assert_eq!(c.sync(), "Idle");
    assert_eq!(c.execute("p", None), "ERROR 34000");
}

#[test]
fn a_write_happens_once_and_whole_whatever_the_row_limit() {
    let mut c = Connection::with(TABLE);
    c.parse("", "update t set v = v || '!' returning v");
    c.bind("", "", &[]);
    assert_eq!(c.execute("", Some(1)), "a!, suspended");
    c.sync();
    assert_eq!(c.query("select v from t order by id"), "a!, b!, c!, SELECT 3");
    assert_eq!(c.send("delete from t", &[]), "DELETE 3");
    assert_eq!(c.execute("", None), "ERROR 55000");
}

#[test]
fn statements_before_one_sync_share_a_transaction() {
    let mut c = Connection::with(TABLE);
    assert_eq!(c.send("insert into t values ($1)", &["4"]), "INSERT 0 1");
    assert_eq!(c.send("insert into t values ($1)", &["4"]), "ERROR 23505");
    assert_eq!(c.sync(), "Idle");
    assert_eq!(c.send("select id from t where id > 3", &[]), "SELECT 0");
    assert_eq!(c.send("vacuum", &[]), "ERROR 25001");
    c.sync();
    assert_eq!(c.send("vacuum", &[]), "VACUUM");
}

#[test]
fn the_notices_of_a_commit_at_sync_come_before_the_session_is_ready() {
    let mut c = Connection::with(
        "create table t (i int);
         create function tell() returns trigger language plpgsql
         as $$begin raise notice 'a'; return null; end$$;
         create constraint trigger told after insert on t initially deferred
         for each row execute function tell()",
    );
    assert_eq!(c.send("insert into t values (1)", &[]), "INSERT 0 1");
    assert_eq!(c.sync(), "NOTICE 00000, Idle");
}

#[test]
fn a_procedures_output_is_described_by_its_base_type() {
    let mut c = Connection::with(
        "create domain d as int; create procedure p(inout a d) language plpgsql as 'begin a := 1; end'",
    );
    c.parse("s", "call p(null)");
    assert_eq!(c.describe(stampede_wire::Target::Statement("s")), "(), a integer");
}

#[test]
fn a_failed_block_takes_only_its_own_end() {
    let mut c = Connection::with("begin");
    c.parse("one", "select 1");
    c.parse("end", "commit");
    assert_eq!(c.send("select $1::int", &["x"]), "ERROR 22P02");
    assert_eq!(c.sync(), "Failed");
    assert_eq!(
        [c.parse("", "select 1"), c.call("one", &[]), c.describe(Target::Statement("one"))],
        ["ERROR 25P02"; 3]
    );
    assert_eq!(c.call("end", &[]), "ROLLBACK");
    assert_eq!(c.sync(), "Idle");
}

#[test]
fn misuse_gives_postgresqls_errors() {
    let mut c = Connection::with("");
    assert_eq!(c.parse("s", "select 1; select 2"), "ERROR 42601");
    assert_eq!([c.call("s", &[]), c.call("", &[])], ["ERROR 26000"; 2]);
    assert_eq!([c.parse("s", "select 1"), c.parse("s", "select 1")], ["", "ERROR 42P05"]);
    assert_eq!(c.call("s", &["1"]), "ERROR 08P01");
    assert_eq!([c.bind("p", "s", &[]), c.bind("p", "s", &[])], ["", "ERROR 42P03"]);
    c.0.close(Target::Statement("s"));
    assert_eq!([c.parse("s", ""), c.call("s", &[])], ["", "empty"]);
}

#[test]
fn utility_statements_pass_parameters_to_their_queries() {
    let mut c = Connection::with(TABLE);
    c.run("begin");
    assert_eq!(
        c.send("declare k cursor for select v from t where id > $1 order by id", &["1"]),
        "DECLARE CURSOR"
    );
    assert_eq!(c.describe(Target::Portal("k")), "v text");
    assert_eq!(c.send("fetch 1 from k", &[]), "b, FETCH 1");
    assert_eq!(c.execute("k", None), "c, SELECT 1");
    assert_eq!(c.send("create table u as select $1::int", &["1"]), "SELECT 1");
}

#[test]
fn changed_settings_are_reported_and_start_up_options_are_the_defaults() {
    let settings = pairs(&[("application_name", "first"), ("app.tenant", "7")]);
    let mut c = Connection(engine().connect(Login { settings, ..Login::default() }).unwrap());
    assert!(c.ready().contains("server_version=18."));
    c.expect(&[
        ("begin; set application_name = second", "BEGIN, SET, application_name=second"),
        ("rollback", "ROLLBACK, application_name=first"),
        ("set app.tenant = 8; set datestyle = dmy", "SET, SET, DateStyle=ISO, DMY"),
        ("reset all; show app.tenant", "RESET, 7, SHOW, DateStyle=ISO, MDY"),
    ]);
}

//! Changes that PostgreSQL makes, and that would leave a definition here without its meaning.

use crate::session::tests::fixture::{Connection, engine};

#[track_caller]
fn assert_refused(setup: &str, change: &str) {
    let engine = engine();
    let mut connection = Connection::to(&engine);
    connection.run(setup);
    assert!(connection.query(change).ends_with("ERROR 0A000"), "{setup}; {change}");
}

#[test]
fn a_row_type_keeps_its_fields_while_a_definition_spells_out_a_row() {
    for user in [
        "create table t (p pair default row(1, 2))",
        "create table t (p pair[] check (p <> '{\"(1,2)\"}'))",
        "create view v as select '(1,2)'::pair",
    ] {
        let setup = format!("create type pair as (x int, y int); {user}");
        assert_refused(&setup, "alter type pair add attribute z int");
        assert_refused(&setup, "alter type pair drop attribute x");
    }
}

#[test]
fn nothing_outlasts_a_temporary_object_that_it_rests_on() {
    assert_refused("create temp sequence s", "create table t (id int default nextval('s'))");
    assert_refused(
        "begin; create temp table a (i int) on commit drop; create temp table b (whole a)",
        "commit",
    );
}

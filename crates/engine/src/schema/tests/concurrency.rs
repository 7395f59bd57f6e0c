use crate::session::tests::fixture::{Connection, engine};

/// One session does `held` in a transaction, and another's `waiting` blocks until that ends with `end`.
/// Returns what `waiting` gave.
fn behind(setup: &str, held: &str, waiting: &str, event: &str, end: &str) -> String {
    let engine = engine();
    let [mut first, mut second] = [(); 2].map(|()| Connection::to(&engine));
    first.run(setup);
    first.run(&format!("begin; {held}"));
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| second.query(waiting));
        Connection::to(&engine).await_wait(event);
        first.run(end);
        waiter.join().unwrap()
    })
}

#[test]
fn of_two_creators_of_a_name_the_second_waits_for_the_outcome() {
    let create = "create table t (a int)";
    assert_eq!(behind("", create, create, "object", "commit"), "ERROR 42P07");
    assert_eq!(behind("", create, create, "object", "rollback"), "CREATE TABLE");
    assert_eq!(
        behind("", create, "create table if not exists t ()", "object", "commit"),
        "NOTICE 42P07, CREATE TABLE"
    );
}

#[test]
fn a_name_is_looked_up_again_after_a_wait() {
    let setup = "create table t as select 'old' a; create table next as select 'new' a";
    let swap = "alter table t rename to previous; alter table next rename to t";
    assert_eq!(behind(setup, swap, "table t", "relation", "commit"), "new, SELECT 1");
    assert_eq!(behind(setup, swap, "table t", "relation", "rollback"), "old, SELECT 1");
    assert_eq!(behind(setup, "drop table t", "table t", "relation", "commit"), "ERROR 42P01");
}

#[test]
fn a_schema_is_not_dropped_under_a_new_table() {
    let (create, drop) = ("create table s.t ()", "drop schema s");
    assert_eq!(behind("create schema s", create, drop, "object", "commit"), "ERROR 2BP01");
    assert_eq!(behind("create schema s", drop, create, "object", "commit"), "ERROR 3F000");
}

#[test]
fn concurrent_changes_are_all_kept() {
    let engine = engine();
    let [mut first, mut second] = [(); 2].map(|()| Connection::to(&engine));
    first.run("create table t as select 1 a");
    first.run("begin; create index on t (a); savepoint s; create table undone ()");
    second.run("create index on t (a); create table other ()");
    first.run("table other; rollback to s; commit");
    for connection in [&mut first, &mut second] {
        let listing = connection.query("select relname from pg_class where relnamespace = 2200 order by 1");
        assert_eq!(listing, "other, t, t_a_idx, t_a_idx1, SELECT 4");
    }
}

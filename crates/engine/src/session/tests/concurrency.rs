//! Sessions that wait for each other, time out, and are cancelled or ended.

use std::sync::{Arc, mpsc};

use stampede_base::Result;
use stampede_wire::Format;

use super::fixture::*;
use crate::{Client, Engine, Login, ResultColumn};

/// A session, and a receiver that hears when the engine hangs up on it.
fn watched(engine: &Arc<Engine>) -> (Connection, mpsc::Receiver<()>) {
    let (sender, hung_up) = mpsc::channel();
    let login = Login { hang_up: Some(Box::new(move || sender.send(()).unwrap())), ..Login::default() };
    (Connection::log_in(engine, login), hung_up)
}

#[test]
fn a_blocked_statement_shows_its_wait_and_then_sees_the_blockers_work() {
    let engine = engine();
    let (mut holder, mut waiter, mut observer) =
        (Connection::to(&engine), Connection::to(&engine), Connection::to(&engine));
    holder.run("create table t (i int)");
    holder.run("begin; lock t; insert into t values (1)");
    let history = "select wait_event_type, query, blocking_pids, blocker_state from pg_wait_history where wait_event = 'relation'";
    let expected = format!("Lock|table t|{{{}}}|idle in transaction, SELECT 1", holder.0.backend().pid);
    std::thread::scope(|scope| {
        let read = scope.spawn(|| waiter.query("table t"));
        eventually(|| observer.query(history) != "SELECT 0");
        observer.expect(&[(
            "select relation::regclass, mode from pg_locks where not granted",
            "t|AccessShareLock, SELECT 1",
        )]);
        holder.run("commit");
        assert_eq!(read.join().unwrap(), "1, SELECT 1");
    });
    assert_eq!(observer.query(history), expected);
}

#[test]
fn an_error_releases_locks_before_the_block_ends() {
    let engine = engine();
    let (mut failed, mut other) = (Connection::to(&engine), Connection::to(&engine));
    failed.run("create table t (); commit; begin; lock t");
    other.expect(&[("set lock_timeout = 1; table t", "SET, ERROR 55P03")]);
    failed.query("oops");
    other.expect(&[("table t", "SELECT 0")]);
}

#[test]
fn repeatable_read_keeps_its_snapshot_and_holds_undo_back() {
    let engine = engine();
    let (mut reader, mut writer) = (Connection::to(&engine), Connection::to(&engine));
    writer.run("create table t as select 1 i");
    reader.run("begin isolation level repeatable read; table t");
    writer.run("update t set i = 2");
    assert_eq!(writer.query("select pid from pg_stat_undo"), format!("{}, SELECT 1", reader.0.backend().pid));
    reader.expect(&[("table t", "1, SELECT 1"), ("delete from t", "ERROR 40001")]);
}

#[test]
fn a_cancel_ends_only_the_statement_that_is_running() {
    let engine = engine();
    let (mut sleeper, mut other) = (Connection::to(&engine), Connection::to(&engine));
    let backend = sleeper.0.backend().clone();
    std::thread::scope(|scope| {
        let sleep = scope.spawn(|| sleeper.query("select pg_sleep(60)"));
        other.await_wait("PgSleep");
        other.run(&format!("select pg_cancel_backend({})", backend.pid));
        assert_eq!(sleep.join().unwrap(), "ERROR 57014");
    });
    backend.cancel();
    sleeper.expect(&[
        ("select 1", "1, SELECT 1"),
        ("set statement_timeout = 5; select pg_sleep(60)", "SET, ERROR 57014"),
    ]);
}

#[test]
fn a_session_past_a_time_limit_is_hung_up_on() {
    let engine = engine();
    for (sql, code) in [
        ("set idle_session_timeout = 5", "57P05"),
        ("set idle_in_transaction_session_timeout = 5; begin", "25P03"),
        ("set transaction_timeout = 5; begin", "25P04"),
    ] {
        let (mut connection, hung_up) = watched(&engine);
        connection.run(sql);
        hung_up.recv().unwrap();
        assert_eq!(connection.0.ending().unwrap().code.as_str(), code);
    }
}

#[test]
fn shutdown_ends_the_sessions_and_admits_no_more() {
    let engine = engine_with(&[("max_connections", "1")]);
    let refusal = || engine.connect(Login::default()).err().unwrap().code;
    let (mut connection, hung_up) = watched(&engine);
    connection.run("create temp table t (i int); commit; begin; insert into t values (1)");
    assert_eq!(refusal().as_str(), "53300");
    std::thread::scope(|scope| {
        scope.spawn(|| engine.shutdown().unwrap());
        hung_up.recv().unwrap();
        assert_eq!(refusal().as_str(), "57P03");
        assert_eq!(connection.query("select 1"), "FATAL 57P01");
        drop(connection);
    });
}

#[test]
fn a_panic_fails_only_its_transaction() {
    struct Panicking;

    impl Client for Panicking {
        fn columns(&mut self, _: &[ResultColumn], _: &[Format]) -> Result<()> {
            Ok(())
        }

        fn rows(&mut self, _: &[u8]) -> Result<()> {
            panic!("on purpose")
        }

        fn complete(&mut self, _: &str, _: Option<u64>) -> Result<()> {
            Ok(())
        }

        fn notice(&mut self, _: &stampede_base::Notice) -> Result<()> {
            Ok(())
        }
    }

    let mut c = Connection::with("create table t (i int)");
    assert_eq!(
        c.record(|session, _| session.query("insert into t values (1) returning i", &mut Panicking)),
        "ERROR XX000"
    );
    assert_eq!(c.query("table t"), "SELECT 0");
}

//! Slots, as a replication connection meets them.

use std::sync::Arc;
use std::time::Duration;

use stampede_base::Result;

use crate::session::tests::fixture::*;
use crate::{Arrival, Engine, Link, Login};

/// Takes any answer, and ends a stream at once.
struct Indifferent;

impl Link for Indifferent {
    fn send(&mut self, _: &[u8], _: Option<Duration>) -> Result<()> {
        Ok(())
    }

    fn poll(&mut self) -> Result<Arrival<'_>> {
        Ok(Arrival::Done)
    }
}

/// The error's code, if there is one.
fn refusal_of(engine: &Arc<Engine>, command: &str) -> Option<String> {
    let sender = engine.connect_sender(Login::default()).unwrap();
    let _installed = sender.backend().install();
    sender.run(command, &mut Indifferent).err().map(|error| error.code.as_str().into())
}

#[test]
fn a_slot_in_use_is_dropped_only_by_waiting_for_it() {
    let engine = engine();
    let (mut owner, mut watcher) = (Connection::to(&engine), Connection::to(&engine));
    owner.run("select pg_create_physical_replication_slot('s')");
    let (pager, pid) = (engine.storage.pager(), owner.0.backend().pid);
    pager.use_slot("s", pid, pager.flushed()).unwrap();
    assert_eq!(refusal_of(&engine, "DROP_REPLICATION_SLOT s").unwrap(), "55006");
    std::thread::scope(|scope| {
        let dropping = scope.spawn(|| refusal_of(&engine, "DROP_REPLICATION_SLOT s WAIT"));
        watcher.await_wait("object");
        drop(owner);
        assert_eq!(dropping.join().unwrap(), None);
    });
    assert!(pager.slots().is_empty());
}

#[test]
fn no_slot_is_made_past_the_limit() {
    let engine = engine_with(&[("max_replication_slots", "1")]);
    let create = |name| refusal_of(&engine, &format!("CREATE_REPLICATION_SLOT {name} PHYSICAL"));
    assert_eq!(["a", "a", "b"].map(create), [None, Some("42710".into()), Some("53400".into())]);
}

#[test]
fn a_lost_slot_stays_lost() {
    let engine = engine_with(&[("max_slot_wal_keep_size", "0")]);
    let mut c = Connection::to(&engine);
    c.run("select pg_create_physical_replication_slot('s', true)");
    for sql in ["create table t ()", "select pg_switch_wal()", "drop table t", "checkpoint"] {
        c.run(sql);
    }
    let start = format!("START_REPLICATION SLOT s {}", engine.storage.pager().flushed().to_text());
    assert_eq!(refusal_of(&engine, &start).unwrap(), "55000");
    c.expect(&[("select wal_status from pg_replication_slots", "lost, SELECT 1")]);
}

#[test]
fn a_sender_does_not_count_against_its_roles_connections() {
    let engine = engine();
    Connection::to(&engine).run("create user replica replication connection limit 1");
    let login = || Login { user: "replica".into(), ..Login::default() };
    let _sender = engine.connect_sender(login()).unwrap();
    assert!(engine.connect(login()).is_ok());
}

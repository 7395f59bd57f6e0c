use std::path::Path;
use std::sync::Arc;

use stampede_base::Result;
use stampede_disk::SimDisk;
use stampede_storage::FileId;

use crate::session::tests::fixture::{Connection, pairs};
use crate::{Config, Engine, Login};

const RELATIONS: &str = "select relname, relnatts from pg_class where oid >= 16384 order by 1";

fn open(disk: &Arc<SimDisk>) -> Result<Arc<Engine>> {
    let config = Config { settings: pairs(&[("shared_buffers", "4MB")]), background: false };
    Engine::open(disk.clone(), Path::new("/data"), config)
}

/// Cuts the power under an open session.
fn crash(disk: &Arc<SimDisk>, engine: Arc<Engine>, connection: Connection) -> (Arc<Engine>, Connection) {
    disk.crash_after(0);
    drop((connection, engine));
    disk.restart();
    let engine = open(disk).unwrap();
    let connection = Connection::to(&engine);
    (engine, connection)
}

fn start(seed: u64) -> (Arc<SimDisk>, Arc<Engine>, Connection) {
    let disk = Arc::new(SimDisk::new(seed));
    let engine = open(&disk).unwrap();
    let connection = Connection::to(&engine);
    (disk, engine, connection)
}

/// Every table and index is sound, and the only database has a file for each relation and no other.
#[track_caller]
pub(super) fn assert_sound(engine: &Arc<Engine>, connection: &mut Connection) {
    engine.storage.remove_retired().unwrap();
    assert_eq!(engine.check().unwrap().problems, [""; 0]);
    let files = engine.storage.pager().files().into_iter().filter(|file| file.spec().database.0 >= 5);
    let mut ids: Vec<FileId> = files.map(|file| file.id()).collect();
    ids.sort_by_key(|id| id.0);
    let listed: String = ids.iter().map(|id| format!("{}, ", id.0)).collect();
    let named = connection.query("select relfilenode from pg_class where relfilenode <> 0 order by 1");
    assert_eq!(named, format!("{listed}SELECT {}", ids.len()));
}

#[test]
fn a_crash_keeps_committed_definitions_and_nothing_else() {
    let (disk, engine, mut connection) = start(1);
    connection.run(
        "create table t (id serial primary key, a int default 5 check (a > 0)); insert into t default values",
    );
    connection.run("create unlogged table u (a int primary key); insert into u values (1)");
    connection.run("create temp table gone (a serial primary key); insert into gone default values");
    connection.run("analyze t");
    connection.run("alter role postgres password 'secret'");
    connection.run("begin; drop table t; create table uncommitted as select 1");
    let verifier = engine.verifier("postgres");

    let (engine, mut connection) = crash(&disk, engine, connection);
    connection.expect(&[
        ("select reltuples from pg_class where relname = 't'", "1, SELECT 1"),
        ("insert into t default values returning id > 1, a", "t|5, INSERT 0 1"),
        ("insert into t (a) values (0)", "ERROR 23514"),
        ("insert into u values (1)", "INSERT 0 1"),
        ("select to_regclass('gone'), to_regclass('uncommitted')", "NULL|NULL, SELECT 1"),
    ]);
    assert!(verifier.is_some() && engine.verifier("postgres") == verifier);
    assert_sound(&engine, &mut connection);
}

#[test]
fn a_crash_at_any_call_leaves_the_schema_as_some_commit_did() {
    let script = [
        "create table a as select i, md5(i::text) m from generate_series(1, 2000) i",
        "alter table a add primary key (i), add n serial",
        "create table b (x int unique); insert into b values (1); alter table a rename to c",
        "truncate b; drop table c",
    ];
    let (disk, _engine, mut connection) = start(0);
    let calls_before = disk.calls();
    let mut states = vec![connection.query(RELATIONS)];
    for sql in script {
        connection.run(sql);
        states.push(connection.query(RELATIONS));
    }
    for calls in (0..disk.calls() - calls_before).step_by(3) {
        let (disk, engine, mut connection) = start(calls);
        disk.crash_after(calls);
        let done = script
            .iter()
            .take_while(|sql| connection.query(sql).split(' ').all(|word| word != "ERROR" && word != "FATAL"))
            .count();
        let (engine, mut connection) = crash(&disk, engine, connection);
        let state = connection.query(RELATIONS);
        assert!(states[done..].iter().take(2).any(|allowed| *allowed == state), "call {calls}: {state}");
        assert_sound(&engine, &mut connection);
    }
}

#[test]
fn databases_are_separate_and_go_with_their_files() {
    let (disk, engine, mut connection) = start(2);
    connection.run("create database other");
    let other = || Login { database: "other".into(), ..Login::default() };
    Connection::log_in(&engine, other()).run("create table t as select 7 a; create index on t (a)");

    let (engine, mut connection) = crash(&disk, engine, connection);
    Connection::log_in(&engine, other())
        .expect(&[("table t", "7, SELECT 1"), ("drop database other", "ERROR 55006")]);
    connection.expect(&[("table t", "ERROR 42P01"), ("drop database other", "DROP DATABASE")]);

    let (engine, mut connection) = crash(&disk, engine, connection);
    assert_eq!(engine.connect(other()).err().unwrap().code.as_str(), "3D000");
    assert_sound(&engine, &mut connection);
}

#[test]
fn temporary_tables_are_private_and_end_with_their_session() {
    let (_disk, engine, mut connection) = start(3);
    let mut owner = Connection::to(&engine);
    owner.run("create temp table t (a serial primary key); insert into t default values");
    connection.expect(&[("table t", "ERROR 42P01"), ("create table t (b text)", "CREATE TABLE")]);
    owner.expect(&[("table t", "1, SELECT 1")]);
    drop(owner);
    assert_sound(&engine, &mut connection);
}

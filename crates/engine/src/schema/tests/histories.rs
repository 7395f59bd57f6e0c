//! Seeded runs of writes, savepoints, rollbacks and crashes during each kind of build.
//!
//! A seed fixes each session's statements and the call at which the power fails, but not how threads interleave.
//! For a longer run, set `STAMPEDE_SEEDS`.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use stampede_disk::SimDisk;

use super::durability::assert_sound;
use crate::session::tests::fixture::{Connection, pairs};
use crate::{Config, Engine};

const ROWS: u32 = 1500;
const WRITERS: u32 = 2;
const BUILDS: [&str; 11] = [
    "create index concurrently built on t (word) include (amount)",
    "create unique index concurrently built on t using hash (id, word)",
    "create index concurrently built on t using hash (grp) where amount > 0",
    "create index built on t using hash (lower(word))",
    "reindex table concurrently t",
    "reindex index concurrently by_group",
    "reindex table t",
    "drop index concurrently by_word",
    "cluster t using by_group",
    "vacuum full analyze t",
    "vacuum full",
];

fn open(disk: &Arc<SimDisk>) -> Arc<Engine> {
    let settings =
        [("shared_buffers", "4MB"), ("min_parallel_table_scan_size", "0"), ("deadlock_timeout", "50ms")];
    Engine::open(disk.clone(), Path::new("/data"), Config { settings: pairs(&settings), background: false })
        .unwrap()
}

/// Each statement keeps the sum of `amount` at zero. A writer has the ids that leave its number as their remainder.
fn random_write(rng: &mut Rng, writer: u32) -> String {
    let (id, group) = (rng.u32(..ROWS / WRITERS) * WRITERS + writer, rng.u32(..5));
    let own = format!("id between {id} and {id} + {} and id % {WRITERS} = {writer}", rng.u32(..40));
    match rng.u32(..8) {
        0 => format!("update t set grp = {group} where {own}"),
        1 => format!("update t set word = repeat(md5('{id}'), {}) where id = {id}", rng.u32(1..200)),
        2 => format!("delete from t where {own} and amount = 0"),
        3 => format!(
            "insert into t select i, {group}, i, 0 from generate_series({id}, {id} + 60, {WRITERS}) i on conflict do nothing"
        ),
        4 => format!(
            "update t set amount = amount + case id when {writer} then 1 else -1 end where id in ({writer}, {writer} - {WRITERS})"
        ),
        5 => "savepoint s".into(),
        6 => "rollback to s".into(),
        _ => format!("update t set word = word || 'x' where {own}"),
    }
}

fn write_until(engine: &Arc<Engine>, mut rng: Rng, writer: u32, is_over: impl Fn() -> bool) {
    let Ok(session) = engine.connect(Default::default()) else { return };
    let mut session = Connection(session);
    while !is_over() {
        session.query("begin; savepoint s");
        for _ in 0..rng.u32(1..5) {
            session.query(&random_write(&mut rng, writer));
        }
        session.query(if rng.u32(..4) == 0 { "rollback" } else { "commit" });
        if rng.u32(..8) == 0 {
            drop(engine.storage.purge());
        }
    }
}

fn run(seed: u64) {
    let (mut rng, disk) = (Rng::with_seed(seed), Arc::new(SimDisk::new(seed)));
    let (build, crashes) = (BUILDS[seed as usize % BUILDS.len()], seed % 2 == 1);
    let mut engine = open(&disk);
    let mut builder = Connection::to(&engine);
    builder.run(&format!(
        "create table t (id int primary key, grp int, word text, amount int);
        insert into t select i, i % 5, md5(i::text), case when i < 0 then -1e6 when i < {WRITERS} then 1e6 else 0 end
            from generate_series(-{WRITERS}, {ROWS}) i;
        create index by_group on t (grp);
        create index by_word on t using hash (word)"
    ));
    let is_built = AtomicBool::new(false);
    let outcome = std::thread::scope(|scope| {
        for writer in 0..WRITERS {
            let (engine, rng, is_built) = (&engine, rng.fork(), &is_built);
            scope.spawn(move || write_until(engine, rng, writer, || is_built.load(Relaxed)));
        }
        builder.query("select pg_sleep(0.02)");
        if crashes {
            disk.crash_after(rng.u64(..60));
        }
        let outcome = builder.query(build);
        is_built.store(true, Relaxed);
        outcome
    });
    if crashes {
        disk.crash_after(0);
        drop((builder, engine));
        disk.restart();
        engine = open(&disk);
        builder = Connection::to(&engine);
    } else {
        assert!(!outcome.contains("ERROR"), "{build}: {outcome}");
    }
    builder.expect(&[("select sum(amount) from t", "0, SELECT 1")]);
    assert_sound(&engine, &mut builder);
}

#[test]
fn every_kind_of_build_ends_with_a_clean_check() {
    let seeds =
        std::env::var("STAMPEDE_SEEDS").map_or(2 * BUILDS.len() as u64, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        run(seed);
    }
}

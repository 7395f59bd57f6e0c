//! The workload, with the power cut or one call failing at any point. `STAMPEDE_FULL_SIZE=1` tries every point.
//!
//! The states that it may be found in are those of a run without faults.

use std::sync::LazyLock;

use libtest_mimic::Trial;
use stampede_base::{Error, Result};
use stampede_disk::{SimDisk, SyncKind};

use super::simulated::Database;
use super::workload::{STEPS, state};
use crate::process::size;

const QUICK_POINTS: usize = 8;

/// Before the first step, and after each.
static STATES: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let mut database = Database::open(&SimDisk::new(0)).unwrap();
    let first = state(&mut database).unwrap();
    let later = STEPS.iter().map(|step| step.run(&mut database).and_then(|()| state(&mut database)).unwrap());
    std::iter::once(first).chain(later).collect()
});

static CALLS: LazyLock<u64> = LazyLock::new(|| {
    let mut database = Database::open(&SimDisk::new(0)).unwrap();
    let before = database.disk.calls();
    STEPS.iter().for_each(|step| step.run(&mut database).unwrap());
    database.disk.calls() - before
});

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_crash_at_any_call_keeps_exactly_the_finished_steps,
        a_failure_of_any_call_costs_at_most_its_step,
        the_crash_test_fails_if_any_kind_of_sync_is_left_out,
        recovery_reads_only_the_log_since_the_last_checkpoint,
    ]
}

/// The calls at which to bring a fault about, in a seeded order.
fn points() -> Vec<u64> {
    let mut calls: Vec<_> = (0..*CALLS).collect();
    stampede_fuzz::random().shuffle(&mut calls);
    calls
}

/// What a crash loses differs with the call, and with `STAMPEDE_FUZZ_SEED`.
fn disk_for(call: u64) -> SimDisk {
    SimDisk::new(stampede_fuzz::random().u64(..) ^ call)
}

fn try_points(test: impl Fn(u64) -> Result<()>) {
    let points = points().into_iter().take(size(stampede_fuzz::rounds(QUICK_POINTS), usize::MAX));
    println!("{} of {} calls", points.len(), *CALLS);
    let failures: Vec<_> =
        points.filter_map(|call| Some(format!("call {call}: {}", test(call).err()?))).take(10).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

/// Checks that the database is sound, and as it was after one of these numbers of steps.
fn expect(database: &mut Database, steps: std::ops::RangeInclusive<usize>) -> Result<()> {
    let (found, problems) = (state(database)?, database.engine.check()?.problems);
    if problems.is_empty() && steps.clone().any(|count| STATES.get(count) == Some(&found)) {
        return Ok(());
    }
    Err(Error::internal(format!("after {steps:?} steps: {found:?} {problems:?}")))
}

fn crash_at(call: u64, ignored: Option<SyncKind>) -> Result<()> {
    let mut database = Database::open(&disk_for(call))?;
    ignored.into_iter().for_each(|syncs| database.disk.ignore(syncs));
    database.disk.crash_after(call);
    let finished = STEPS.iter().take_while(|step| step.run(&mut database).is_ok()).count();
    expect(&mut Database::open(&database.cut_power())?, finished..=finished + 1)
}

/// Unless the failure stopped the store, the step has left no trace, and works the second time.
fn fail_at(call: u64) -> Result<()> {
    let mut database = Database::open(&disk_for(call))?;
    let failing_call = database.disk.calls() + call;
    database.disk.fail_after(call);
    let mut finished = 0;
    for step in STEPS {
        let outcome = step.run(&mut database);
        if database.engine.storage().pager().check_running().is_err() {
            let known = finished + usize::from(outcome.is_ok());
            return expect(&mut Database::open(&database.cut_power())?, known..=finished + 1);
        }
        if outcome.is_err() {
            database.query("ROLLBACK")?;
            expect(&mut database, finished..=finished)?;
            step.run(&mut database)?;
        }
        finished += 1;
        if database.disk.calls() > failing_call {
            break;
        }
    }
    expect(&mut Database::open(&database.cut_power())?, finished..=finished)
}

fn a_crash_at_any_call_keeps_exactly_the_finished_steps() {
    try_points(|call| crash_at(call, None));
}

fn a_failure_of_any_call_costs_at_most_its_step() {
    try_points(fail_at);
}

fn the_crash_test_fails_if_any_kind_of_sync_is_left_out() {
    for syncs in [SyncKind::File, SyncKind::Directory, SyncKind::Write] {
        assert!(points().into_iter().any(|call| crash_at(call, Some(syncs)).is_err()), "{syncs:?}");
    }
}

fn recovery_reads_only_the_log_since_the_last_checkpoint() {
    let calls_to_recover = |earlier_updates: usize| {
        let mut database = Database::open(&SimDisk::new(0)).unwrap();
        database.query("CREATE TABLE t AS SELECT 0 AS a, '' AS b FROM generate_series(1, 50)").unwrap();
        for _ in 0..earlier_updates {
            database.query("UPDATE t SET a = a + 1, b = repeat(a::text, 200)").unwrap();
        }
        database.engine.storage().purge().unwrap();
        database.query("CHECKPOINT; UPDATE t SET a = 0").unwrap();
        let disk = database.cut_power();
        let before = disk.calls();
        Database::open(&disk).map(|_| disk.calls() - before).unwrap()
    };
    let (after_few, after_many) = (calls_to_recover(20), calls_to_recover(200));
    assert!(after_many <= after_few + 10, "{after_few} calls, then {after_many}");
}

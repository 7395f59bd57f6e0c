//! Real threads, with purge and checkpoints running beside them.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use fastrand::Rng;
use stampede_base::Result;
use stampede_base::sqlstate::DEADLOCK_DETECTED;
use stampede_disk::SimDisk;

use super::fixture::{commit, statement, target};
use super::{Fixture, Row, Store};
use crate::*;

const THREADS: u64 = 6;

fn run_sessions(store: &Store, session: impl Fn(&Transaction, &mut Rng) + Sync) {
    thread::scope(|scope| {
        for seed in 0..THREADS {
            let session = &session;
            scope.spawn(move || session(&store.connect(), &mut Rng::with_seed(seed)));
        }
    });
}

fn transfer(
    fixture: &Fixture,
    transaction: &Transaction,
    accounts: [i32; 2],
    size_bytes: usize,
) -> Result<()> {
    for (id, amount) in accounts.into_iter().zip([-1, 1]) {
        let found = fixture.change(transaction, id, |row| {
            row.group = row.group.map(|balance| balance + amount);
            row.body = Some(vec![0; size_bytes]);
        })?;
        assert!(found);
    }
    Ok(())
}

#[test]
fn transfers_never_show_a_wrong_total() {
    const ACCOUNTS: i32 = 12;
    let store = Store::open(&SimDisk::new(0), true).unwrap();
    let fixture = Fixture::with_rows(&store, ACCOUNTS);
    let total = |rows: Vec<Row>| rows.iter().filter_map(|row| row.group).sum::<i64>();
    run_sessions(&store, |transaction, rng| {
        for _ in 0..150 {
            let mut accounts = [rng.i32(0..ACCOUNTS), rng.i32(0..ACCOUNTS)];
            accounts.sort_unstable();
            transfer(&fixture, transaction, accounts, rng.usize(..2500)).unwrap();
            match rng.u32(..20) {
                0..3 => transaction.rollback().unwrap(),
                3..6 => assert_eq!(total(fixture.rows(transaction, &statement(transaction)).unwrap()), 0),
                6 => store.storage.purge().unwrap(),
                7 if rng.u32(..4) == 0 => store.storage.checkpoint().unwrap(),
                _ => {}
            }
            transaction.commit(rng.bool(), || {}).unwrap();
        }
    });
    let rows = fixture.checked_rows(&store);
    store.storage.shutdown().unwrap();
    let store = store.crash();
    assert_eq!(fixture.reopen(&store).checked_rows(&store), rows);
    assert_eq!(total(rows), 0);
}

#[test]
fn rows_that_come_and_go_keep_their_indexes_right_up_to_a_crash() {
    let store = Store::open(&SimDisk::new(0), true).unwrap();
    let fixture = Fixture::with_rows(&store, 40);
    let acknowledged = AtomicI64::new(0);
    // Replaces a row with one whose count is higher.
    let replace = |transaction: &Transaction, rng: &mut Rng| {
        let (id, snapshot) = (rng.i32(0..40), statement(transaction));
        let (place, old) = fixture.find(transaction, &snapshot, id)?.unwrap();
        let new = Row { body: Some(vec![0; rng.usize(..2200)]), ..Row::new(id, old.group.unwrap() + 1) };
        if fixture.delete(transaction, &target(&[place], &snapshot), &[old])?[0] != Outcome::Done {
            return transaction.rollback();
        }
        assert_eq!(fixture.insert(transaction, &[new])?, None);
        match rng.u32(..20) {
            0..3 => return transaction.rollback(),
            3 => assert_eq!(fixture.rows(transaction, &statement(transaction))?.len(), 40),
            4..7 => store.storage.purge()?,
            _ => {}
        }
        transaction.commit(true, || {})?;
        if acknowledged.fetch_add(1, Relaxed) == 500 {
            store.disk.crash_after(20);
        }
        Ok(())
    };
    run_sessions(&store, |transaction, rng| {
        let failure = std::iter::repeat_with(|| replace(transaction, rng)).find_map(Result::err);
        assert!(store.disk.is_down(), "{failure:?}");
    });
    let store = store.crash();
    let rows = fixture.reopen(&store).checked_rows(&store);
    let in_doubt = rows.iter().filter_map(|row| row.group).sum::<i64>() - acknowledged.into_inner();
    assert!(rows.len() == 40 && (0..=THREADS as i64).contains(&in_doubt));
}

#[test]
fn racing_inserters_leave_each_key_once() {
    let store = Store::open(&SimDisk::new(0), true).unwrap();
    let fixture = Fixture::with_rows(&store, 0);
    run_sessions(&store, |transaction, rng| {
        for id in 0..150 {
            while fixture.insert(transaction, &[Row::new(id, 0)]).unwrap().is_none() {
                if rng.bool() { transaction.commit(true, || {}) } else { transaction.rollback() }.unwrap();
            }
            transaction.rollback().unwrap();
        }
    });
    assert_eq!(fixture.checked_rows(&store), (0..150).map(|id| Row::new(id, 0)).collect::<Vec<_>>());
}

#[test]
fn of_two_crossed_transfers_one_is_told_of_the_deadlock() {
    let store = Store::new(0);
    let (fixture, sessions) = (Fixture::with_rows(&store, 2), [store.connect(), store.connect()]);
    for (id, transaction) in (0..).zip(&sessions) {
        let deadlock = std::time::Duration::from_millis(10);
        transaction.locks().set_timeouts(stampede_locks::Timeouts { lock: None, deadlock });
        fixture.change(transaction, id, |row| row.group = Some(1)).unwrap();
    }
    let cross = |id: usize| {
        let outcome = fixture.change(&sessions[id], 1 - id as i32, |row| row.group = Some(2));
        if outcome.is_ok() {
            commit(&sessions[id])
        } else {
            sessions[id].rollback().unwrap()
        }
        outcome.err().map(|error| error.code)
    };
    let codes =
        thread::scope(|scope| [0, 1].map(|id| scope.spawn(move || cross(id))).map(|one| one.join().unwrap()));
    assert_eq!(codes.into_iter().flatten().collect::<Vec<_>>(), [DEADLOCK_DETECTED]);
}

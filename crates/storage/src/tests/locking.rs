//! Row locks, waits and unique keys, with the outcomes that PostgreSQL has.

use std::thread;

use RowLockMode::{KeyShare, NoKeyUpdate, Share, Update};
use stampede_base::backend::Backend;
use stampede_base::wait::WaitEvent;

use super::fixture::{commit, statement, target};
use super::{Fixture, Row, Store};
use crate::*;

/// Locks row 0 as `snapshot` sees it.
fn try_lock(fixture: &Fixture, transaction: &Transaction, snapshot: &Snapshot, mode: RowLockMode) -> Outcome {
    let (place, _) = fixture.find(transaction, snapshot, 0).unwrap().unwrap();
    transaction.lock_rows(&fixture.table, &target(&[place], snapshot), mode, WaitPolicy::Skip).unwrap()[0]
}

/// The modes in which another session could lock row 0 now.
fn free_modes(store: &Store, fixture: &Fixture) -> Vec<RowLockMode> {
    let is_free = |&mode: &RowLockMode| {
        let other = store.connect();
        try_lock(fixture, &other, &statement(&other), mode) == Outcome::Done
    };
    [KeyShare, Share, NoKeyUpdate, Update].into_iter().filter(is_free).collect()
}

fn until_waiting(backend: &Backend, event: WaitEvent) {
    while backend.wait_event() != Some(event) {
        thread::yield_now();
    }
}

#[test]
fn row_locks_conflict_as_in_postgresql() {
    let store = Store::new(0);
    let (fixture, holder) = (Fixture::with_rows(&store, 1), store.connect());
    let allowed: [(_, &[_]); 4] = [
        (KeyShare, &[KeyShare, Share, NoKeyUpdate]),
        (Share, &[KeyShare, Share]),
        (NoKeyUpdate, &[KeyShare]),
        (Update, &[]),
    ];
    for (held, free) in allowed {
        try_lock(&fixture, &holder, &statement(&holder), held);
        assert_eq!(free_modes(&store, &fixture), free);
        commit(&holder);
    }
}

#[test]
fn a_partial_rollback_gives_up_only_the_later_locks() {
    let store = Store::new(0);
    let (fixture, holder) = (Fixture::with_rows(&store, 1), store.connect());
    try_lock(&fixture, &holder, &statement(&holder), KeyShare);
    let outer = holder.savepoint();
    fixture.change(&holder, 0, |row| row.group = Some(1)).unwrap();
    let inner = holder.savepoint();
    fixture.change(&holder, 0, |row| row.id = 1).unwrap();
    fixture.change(&holder, 1, |row| row.group = Some(2)).unwrap();
    assert_eq!(free_modes(&store, &fixture), []);
    holder.rollback_to(inner).unwrap();
    assert_eq!(free_modes(&store, &fixture), [KeyShare]);
    try_lock(&fixture, &holder, &statement(&holder), Update);
    holder.rollback_to(outer).unwrap();
    assert_eq!(free_modes(&store, &fixture), [KeyShare, Share, NoKeyUpdate]);
}

#[test]
fn key_share_minds_only_committed_changes_of_the_key() {
    let store = Store::new(0);
    let (fixture, locker, writer) = (Fixture::with_rows(&store, 1), store.connect(), store.connect());
    let snapshot = statement(&locker);
    let lock_after = |id, change: fn(&mut Row)| {
        fixture.change(&writer, id, change).unwrap();
        commit(&writer);
        let outcome = try_lock(&fixture, &locker, &snapshot, KeyShare);
        locker.rollback().unwrap();
        outcome
    };
    assert_eq!(lock_after(0, |row| row.group = Some(1)), Outcome::Done);
    assert_eq!(lock_after(0, |row| row.id = 1), Outcome::Updated);
    assert_eq!(lock_after(1, |row| row.group = Some(2)), Outcome::Updated);
}

#[test]
fn a_row_whose_slot_has_a_new_tenant_counts_as_deleted() {
    let store = Store::new(0);
    let (fixture, late, writer) = (Fixture::with_rows(&store, 1), store.connect(), store.connect());
    let snapshot = statement(&late);
    fixture.remove(&writer, [0]).unwrap();
    commit(&writer);
    fixture.insert(&writer, &[Row::new(0, 5)]).unwrap();
    let place = |transaction, snapshot| fixture.find(transaction, snapshot, 0).unwrap().unwrap().0;
    assert_eq!(place(&late, &snapshot), place(&writer, &statement(&writer)));
    assert_eq!(try_lock(&fixture, &late, &snapshot, Update), Outcome::Deleted);
}

#[test]
fn of_three_updaters_the_second_waits_for_the_transaction_and_the_third_for_the_row() {
    let store = Store::new(0);
    let (fixture, first) = (Fixture::with_rows(&store, 1), store.connect());
    let append_digit = |transaction: &Transaction, digit| {
        fixture.change(transaction, 0, |row| row.group = row.group.map(|digits| digits * 10 + digit)).unwrap()
    };
    append_digit(&first, 1);
    thread::scope(|scope| {
        for (digit, event) in [(2, WaitEvent::TransactionLock), (3, WaitEvent::TupleLock)] {
            let (transaction, backend) = store.connect_with_backend();
            let shown = backend.clone();
            scope.spawn(move || {
                let _installed = backend.install();
                append_digit(&transaction, digit);
                commit(&transaction);
            });
            until_waiting(&shown, event);
        }
        commit(&first);
    });
    assert_eq!(fixture.checked_rows(&store), [Row::new(0, 123)]);
}

#[test]
fn an_insert_waits_for_the_transaction_that_decides_its_key() {
    for (deletes, commits, is_duplicate) in
        [(false, true, true), (false, false, false), (true, true, false), (true, false, true)]
    {
        let store = Store::new(0);
        let (fixture, first) = (Fixture::with_rows(&store, deletes.into()), store.connect());
        if deletes {
            fixture.remove(&first, [0])
        } else {
            fixture.insert(&first, &[Row::new(0, 0)]).map(drop)
        }
        .unwrap();
        let (second, backend) = store.connect_with_backend();
        thread::scope(|scope| {
            let inserter = scope.spawn(|| {
                let _installed = backend.install();
                fixture.insert(&second, &[Row::new(0, 1)]).unwrap()
            });
            until_waiting(&backend, WaitEvent::TransactionLock);
            if commits { first.commit(true, || {}) } else { first.rollback() }.unwrap();
            assert_eq!(inserter.join().unwrap().is_some(), is_duplicate);
        });
    }
}

#[test]
fn a_conflict_says_where_its_row_came_from() {
    let store = Store::new(0);
    let (fixture, upserter, other) = (Fixture::with_rows(&store, 1), store.connect(), store.connect());
    let snapshot = statement(&upserter);
    fixture.insert(&other, &[Row::new(1, 0)]).unwrap();
    commit(&other);
    fixture.insert(&upserter, &[Row::new(2, 0)]).unwrap();
    let conflicts = [0_i32, 1, 2, 3].map(|id| {
        let conflict =
            upserter.find_conflict(&fixture.indexes[0], &snapshot, &id.to_be_bytes(), Some(NoKeyUpdate));
        conflict.unwrap().map(|conflict| (conflict.is_visible, conflict.is_from_this_command))
    });
    assert_eq!(conflicts, [Some((true, false)), Some((false, false)), Some((true, true)), None]);
    assert_eq!(free_modes(&store, &fixture), [KeyShare]);
}

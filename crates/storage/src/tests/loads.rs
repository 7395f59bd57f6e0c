//! Bulk loads.

use super::fixture::{commit, spec, statement};
use super::{Fixture, Row, Store};
use crate::*;

fn wide_rows(count: i32) -> Vec<Row> {
    (0..count).rev().map(|id| Row { body: Some(vec![id as u8; 900]), ..Row::new(id, 1) }).collect()
}

#[test]
fn a_load_keeps_its_order_and_stays_out_of_the_log() {
    let store = Store::new(0);
    let (transaction, rows) = (store.connect(), wide_rows(3000));
    let fixture = Fixture::create(&store, Persistence::Logged);
    let before = store.storage.pager().log_end();
    fixture.load(&transaction, &rows, 70).unwrap();
    commit(&transaction);
    assert!(store.storage.pager().log_end().0 - before.0 < 3000 * 900 / 4);

    let store = store.crash();
    let transaction = store.connect();
    assert_eq!(fixture.reopen(&store).scan(&transaction, &transaction.snapshot()).unwrap(), rows);
}

#[test]
fn a_load_into_a_new_file_syncs_the_log_no_more_for_being_long() {
    let store = Store::new(0);
    let transaction = store.connect();
    let table = store.table(transaction.create_file(spec(Persistence::Logged)).unwrap(), Fixture::columns());
    let (load, flushed) = (transaction.load(&table).unwrap(), store.storage.pager().flushed());
    let prepared = load.prepare(&transaction, Row::batch(&wide_rows(200))).unwrap();
    load.write(&transaction, load.claim(&transaction, prepared).unwrap().unwrap()).unwrap();
    assert_eq!(store.storage.pager().flushed(), flushed);
}

#[test]
fn a_load_is_all_or_nothing_wherever_the_power_fails() {
    let rows = wide_rows(200);
    for calls in (0..).step_by(2) {
        let store = Store::new(calls);
        let (fixture, transaction) = (Fixture::create(&store, Persistence::Logged), store.connect());
        store.disk.crash_after(calls);
        let outcome = fixture.load(&transaction, &rows, 30).and_then(|()| transaction.commit(true, || {}));
        let store = store.crash();
        let found = fixture.reopen(&store).checked_rows(&store);
        assert!(found.iter().rev().eq(&rows) || (found.is_empty() && outcome.is_err()));
        if outcome.is_ok() {
            break;
        }
    }
}

#[test]
fn a_load_does_not_pile_up_large_values() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::create(&store, Persistence::Logged), store.connect());
    let load = transaction.load(&fixture.table).unwrap();
    let batch = Row::batch(&[Row { body: Some(vec![0; 9 << 20]), ..Row::default() }]);
    assert!(load.claim(&transaction, load.prepare(&transaction, batch).unwrap()).unwrap().is_some());
}

#[test]
fn an_undone_load_leaves_the_file_as_long_as_it_was() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::with_rows(&store, 5), store.connect());
    let (pages, rows) = (fixture.table.page_count(), fixture.checked_rows(&store));
    fixture.load(&transaction, &wide_rows(500)[..490], 70).unwrap();
    transaction.rollback().unwrap();
    assert_eq!((fixture.table.page_count(), fixture.checked_rows(&store)), (pages, rows.clone()));

    fixture.load(&transaction, &wide_rows(500)[..490], 70).unwrap();
    store.storage.checkpoint().unwrap();
    let store = store.crash();
    let fixture = fixture.reopen(&store);
    assert_eq!((fixture.table.page_count(), fixture.checked_rows(&store)), (pages, rows));
}

#[test]
fn rows_in_pages_that_were_cut_off_once_survive_a_crash() {
    let store = Store::new(0);
    let (fixture, transaction, rows) =
        (Fixture::create(&store, Persistence::Logged), store.connect(), wide_rows(300));
    fixture.load(&transaction, &rows, 70).unwrap();
    transaction.rollback().unwrap();
    fixture.insert(&transaction, &rows[..50]).unwrap();
    fixture.load(&transaction, &rows[50..], 70).unwrap();
    commit(&transaction);
    let store = store.crash();
    assert!(fixture.reopen(&store).checked_rows(&store).iter().rev().eq(&rows));
}

#[test]
fn the_pages_of_an_undone_load_are_used_again_even_after_a_restart() {
    for restarts in [false, true] {
        let mut store = Store::new(0);
        let (mut fixture, rows) = (Fixture::create(&store, Persistence::Logged), wide_rows(500));
        let (loader, inserter) = (store.connect(), store.connect());
        fixture.load(&loader, &rows, 70).unwrap();
        fixture.insert(&inserter, &[Row::new(-1, 0)]).unwrap();
        loader.rollback().unwrap();
        commit(&inserter);
        let pages = fixture.table.page_count();
        if restarts {
            store = store.crash();
            fixture = fixture.reopen(&store);
        }
        let loader = store.connect();
        fixture.load(&loader, &rows, 70).unwrap();
        assert_eq!(fixture.table.page_count(), pages);
        assert_eq!(fixture.scan(&loader, &statement(&loader)).unwrap().len(), 501);
    }
}

#[test]
fn undoing_a_load_logs_little_for_its_index_entries() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::create(&store, Persistence::Logged), store.connect());
    let rows = |ids: std::ops::Range<i32>, parity| {
        ids.map(|n| Row::new(2 * n + parity, n.into())).collect::<Vec<_>>()
    };
    fixture.load(&transaction, &rows(0..2000, 0), 500).unwrap();
    commit(&transaction);
    fixture.load(&transaction, &rows(1000..9000, 1), 500).unwrap();
    let before = store.storage.pager().log_end();
    transaction.rollback().unwrap();
    assert!(store.storage.pager().log_end().0 - before.0 < 8000);
    assert_eq!(fixture.checked_rows(&store), rows(0..2000, 0));
}

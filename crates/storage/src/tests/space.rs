//! Space is reused with no vacuum, and undo goes when nobody needs it.

use stampede_pager::PAGE_SIZE;
use stampede_vector::{Batch, Layout, Vector};

use super::fixture::{commit, statement};
use super::{Fixture, Row, Store};
use crate::*;

fn rows(ids: std::ops::Range<i32>) -> Vec<Row> {
    ids.map(|id| Row::new(id, 0)).collect()
}

#[test]
fn a_queue_table_stops_growing_even_under_an_old_snapshot() {
    let store = Store::new(0);
    let (fixture, reader, writer) = (Fixture::with_rows(&store, 500), store.connect(), store.connect());
    let (snapshot, pages) = (statement(&reader), fixture.table.page_count());
    for first in (0..2000).step_by(100) {
        fixture.remove(&writer, first..first + 100).unwrap();
        commit(&writer);
        fixture.insert(&writer, &rows(first + 500..first + 600)).unwrap();
        commit(&writer);
    }
    assert_eq!(fixture.table.page_count(), pages);
    assert_eq!(fixture.rows(&reader, &snapshot).unwrap(), rows(0..500));
}

#[test]
fn room_freed_before_a_restart_is_found_again() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::with_rows(&store, 1500), store.connect());
    fixture.remove(&transaction, (0..1500).step_by(2)).unwrap();
    commit(&transaction);

    let store = store.crash();
    let (fixture, transaction) = (fixture.reopen(&store), store.connect());
    let pages = fixture.table.page_count();
    fixture.insert(&transaction, &rows(2000..2750)).unwrap();
    assert_eq!(fixture.table.page_count(), pages);
}

#[test]
fn lengthening_every_row_a_little_grows_the_table_a_little() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::with_rows(&store, 2000), store.connect());
    let pages = fixture.table.page_count();
    for id in 0..2000 {
        fixture.change(&transaction, id, |row| row.body = Some(vec![1])).unwrap();
    }
    assert!(fixture.table.page_count() <= pages + 1);
    transaction.rollback().unwrap();
    assert_eq!(fixture.checked_rows(&store), rows(0..2000));
}

#[test]
fn replaced_large_values_give_their_pages_back() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::with_rows(&store, 1), store.connect());
    let mut body = vec![0; 60_000];
    for seed in 0..20 {
        fastrand::Rng::with_seed(seed).fill(&mut body);
        fixture.change(&transaction, 0, |row| row.body = Some(body.clone())).unwrap();
        commit(&transaction);
        store.storage.purge().unwrap();
    }
    assert!(fixture.table.page_count() as usize * PAGE_SIZE < 3 * body.len());
    assert_eq!(fixture.checked_rows(&store)[0].body, Some(body));
}

#[test]
fn undo_stays_for_a_snapshot_and_goes_after_it() {
    let store = Store::new(0);
    let (fixture, writer) = (Fixture::with_rows(&store, 1), store.connect());
    let (reader, backend) = store.connect_with_backend();
    let snapshot = statement(&reader);
    for round in 0..200 {
        fixture.change(&writer, 0, |row| row.body = Some(vec![round; 1900])).unwrap();
        commit(&writer);
    }
    store.storage.purge().unwrap();
    let held = store.storage.undo_status();
    assert!(held.size_bytes > 199 * 1900 && held.held_by == Some(backend.pid));
    assert_eq!(fixture.rows(&reader, &snapshot).unwrap(), rows(0..1));

    drop(snapshot);
    store.storage.purge().unwrap();
    let released = store.storage.undo_status();
    assert!(released.size_bytes < held.size_bytes / 5 && released.held_by.is_none());
}

#[test]
fn purge_keeps_an_entry_that_a_later_change_marked_again() {
    let store = Store::new(0);
    let (fixture, reader, writer) = (Fixture::with_rows(&store, 1), store.connect(), store.connect());
    let set_group = |group| {
        fixture.change(&writer, 0, |row| row.group = Some(group)).unwrap();
        commit(&writer);
    };
    set_group(1);
    set_group(0);
    // Fills the undo page, so that purge can pass the two changes above without the one below.
    for round in 0..20 {
        fixture.change(&writer, 0, |row| row.body = Some(vec![round; 1900])).unwrap();
    }
    commit(&writer);
    let snapshot = statement(&reader);
    set_group(2);
    store.storage.purge().unwrap();
    assert_eq!(fixture.rows(&reader, &snapshot).unwrap()[0].group, Some(0));
}

#[test]
fn rows_like_those_of_pgbench_take_well_under_postgresqls_room() {
    const ROWS: usize = 20_000;
    // PostgreSQL fits 61 such rows in a page of 8 KiB.
    const POSTGRESQL_BYTES: usize = ROWS.div_ceil(61) * 8192;
    let store = Store::new(0);
    let number = Column::ordered(Layout::Fixed4);
    let table =
        store.create_table(vec![number.clone(), number.clone(), number, Column::new(Layout::Varying)]);
    let mut columns = vec![Vector::from_vec(vec![1_i32; ROWS]); 3];
    columns.push(Vector::repeat(Layout::Varying, Some(&[b' '; 84]), ROWS));
    let transaction = store.connect();
    transaction.insert(&table, &Batch::new(columns, ROWS), &mut Vec::new()).unwrap();
    assert!(table.page_count() as usize * PAGE_SIZE <= POSTGRESQL_BYTES * 85 / 100);
    assert!(table.estimated_rows().unwrap().abs_diff(ROWS as u64) < 1000);
}

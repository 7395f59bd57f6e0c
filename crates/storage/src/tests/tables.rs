//! Columns, page skipping, and the life of files.

use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{PageNo, RowId};
use stampede_vector::{Batch, ByteRows, Datum, Layout, Vector};

use super::fixture::{commit, scan_all, spec, statement, target};
use super::{Fixture, Row, Store};
use crate::*;

fn read(transaction: &Transaction, table: &Table) -> Batch {
    let spec = ScanSpec { columns: (0..table.columns().len()).collect(), ..ScanSpec::default() };
    scan_all(transaction, table, &statement(transaction), &spec).unwrap()
}

fn insert(transaction: &Transaction, table: &Table, batch: &Batch) -> Vec<RowId> {
    let mut ids = Vec::new();
    transaction.insert(table, batch, &mut ids).unwrap();
    ids
}

#[test]
fn a_statement_does_not_see_its_own_changes() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::with_rows(&store, 2), store.connect());
    let snapshot = statement(&transaction);
    let (place, old) = fixture.find(&transaction, &snapshot, 0).unwrap().unwrap();
    let update =
        || fixture.update(&transaction, &target(&[place], &snapshot), &old, &Row::new(0, 7)).unwrap();
    assert_eq!([update(), update()], [Outcome::Done, Outcome::ChangedByThisCommand]);
    fixture.insert(&transaction, &[Row::new(2, 0)]).unwrap();
    let (place, old) = fixture.find(&transaction, &snapshot, 1).unwrap().unwrap();
    fixture.remove(&transaction, [1]).unwrap();

    let outcomes = fixture.delete(&transaction, &target(&[place], &snapshot), &[old]).unwrap();
    assert_eq!(outcomes[0], Outcome::ChangedByLaterCommand);
    assert_eq!(fixture.rows(&transaction, &snapshot).unwrap(), [Row::new(0, 0), Row::new(1, 0)]);
    assert_eq!(
        fixture.rows(&transaction, &statement(&transaction)).unwrap(),
        [Row::new(0, 7), Row::new(2, 0)]
    );
}

#[test]
fn an_added_column_reads_as_its_default_until_it_is_set() {
    let store = Store::new(0);
    let (narrow, transaction) = (store.create_table(vec![Column::ordered(Layout::Fixed1)]), store.connect());
    let ids = insert(&transaction, &narrow, &Batch::new([Vector::from_vec(vec![1_u8, 2, 3])], 3));
    let added = Column { missing: Datum::from_fixed(9_i32), ..Column::ordered(Layout::Fixed4) };
    let wide = store.table(narrow.file(), vec![Column::ordered(Layout::Fixed1), added]);
    let rows = |first: Vec<u8>, second: Vec<i32>| {
        let count = first.len();
        Batch::new([Vector::from_vec(first), Vector::from_vec(second)], count)
    };
    insert(&transaction, &wide, &rows(vec![4], vec![40]));
    let (snapshot, values) = (statement(&transaction), Batch::new([Vector::from_vec(vec![20_i32])], 1));
    transaction.update(&wide, &target(&ids[1..2], &snapshot), &[1], &values, &[], &[]).unwrap();
    commit(&transaction);

    let store = store.crash();
    let wide = store.table(wide.file(), wide.columns().into());
    assert_eq!(read(&store.connect(), &wide), rows(vec![1, 2, 3, 4], vec![9, 20, 9, 40]));
    store.storage.check_table(&wide).unwrap();
}

#[test]
fn a_table_may_have_no_columns() {
    let store = Store::new(0);
    let (table, transaction) = (store.create_table(Vec::new()), store.connect());
    let ids = insert(&transaction, &table, &Batch::without_columns(3000));
    transaction.delete(&table, &target(&ids[..10], &statement(&transaction)), &[]).unwrap();
    assert_eq!(read(&transaction, &table).rows, 2990);
}

#[test]
fn the_widest_rows_can_be_deleted_and_brought_back() {
    let store = Store::new(0);
    for (columns, layout, value) in [(1600, Layout::Fixed4, &[1; 4][..]), (1000, Layout::Varying, &[2; 40])] {
        let (table, transaction) =
            (store.create_table(vec![Column::ordered(layout); columns]), store.connect());
        let batch = Batch::new(vec![Vector::repeat(layout, Some(value), 1); columns], 1);
        let ids = insert(&transaction, &table, &batch);
        commit(&transaction);
        transaction.delete(&table, &target(&ids, &statement(&transaction)), &[]).unwrap();
        transaction.rollback().unwrap();
        assert_eq!(read(&transaction, &table), batch);
    }
}

#[test]
fn a_row_that_no_page_can_hold_is_refused() {
    let store = Store::new(0);
    let table = store.create_table(vec![Column::new(Layout::Fixed16); 1000]);
    let batch = Batch::new(vec![Vector::repeat(Layout::Fixed16, Some(&[0; 16]), 1); 1000], 1);
    assert_eq!(
        store.connect().insert(&table, &batch, &mut Vec::new()).unwrap_err().code,
        PROGRAM_LIMIT_EXCEEDED
    );
}

#[test]
fn the_longest_keys_are_marked_and_purged() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::create(&store, Persistence::Logged), store.connect());
    let mut keys = ByteRows::default();
    keys.push(&vec![7; stampede_btree::MAX_ENTRY_BYTES]);
    let keys = fixture.indexes.each_ref().map(|index| IndexKeys { index, keys: &keys, payloads: None });
    let ids = insert(
        &transaction,
        &fixture.table,
        &Row::batch(&[Row { body: Some(vec![1; 1900]), ..Row::new(1, 1) }]),
    );
    for keys in &keys {
        transaction.insert_entries(keys, &ids, Uniqueness::Unchecked).unwrap();
    }
    transaction.delete(&fixture.table, &target(&ids, &statement(&transaction)), &keys).unwrap();
    commit(&transaction);
    assert_eq!(fixture.checked_rows(&store), []);
}

#[test]
fn a_batch_holds_only_so_many_large_values() {
    let store = Store::new(0);
    let (table, transaction) = (store.create_table(vec![Column::new(Layout::Varying)]), store.connect());
    let value = vec![0; 2 << 20];
    insert(&transaction, &table, &Batch::new([Vector::repeat(Layout::Varying, Some(&value), 20)], 20));
    let spec = ScanSpec { columns: vec![0], ..ScanSpec::default() };
    let batch =
        transaction.scan(&table, &statement(&transaction), &spec, &mut (0..u32::MAX)).unwrap().unwrap();
    assert!(batch.rows <= 16 && batch.columns[0].get(0) == Some(&value));
}

#[test]
fn bounds_skip_pages_but_never_a_version_that_matches() {
    let store = Store::new(0);
    let (fixture, reader, writer) = (Fixture::with_rows(&store, 3000), store.connect(), store.connect());
    let old = statement(&reader);
    fixture.change(&writer, 2999, |row| row.id = -5).unwrap();
    commit(&writer);
    let ids_near = |snapshot: &Snapshot, id| {
        let spec = ScanSpec { columns: vec![0], bounds: vec![ColumnBounds { column: 0, min: id, max: id }] };
        scan_all(&reader, &fixture.table, snapshot, &spec).unwrap().columns[0].fixed::<i32>().to_vec()
    };
    for (snapshot, id) in [(&old, 2999), (&statement(&reader), -5)] {
        let ids = ids_near(snapshot, id.into());
        assert!(ids.contains(&id) && ids.len() < 300);
    }
}

#[test]
fn fetch_reports_the_ids_that_name_no_row() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::with_rows(&store, 3), store.connect());
    let ids = [(0, 2), (0, 3), (9, 0), (0, 0)].map(|(page, slot)| RowId::new(PageNo(page), slot));
    let fetched = transaction.fetch(&fixture.table, &transaction.snapshot(), &[ROW_ID], &ids).unwrap();
    assert_eq!((fetched.batch.columns[0].fixed::<i64>(), &fetched.absent[..]), (&[2, 0][..], &[1, 2][..]));
}

#[test]
fn files_come_and_go_with_their_transaction() {
    let store = Store::new(0);
    let (transaction, interrupted) = (store.connect(), store.connect());
    let create = |transaction: &Transaction| transaction.create_file(spec(Persistence::Logged)).unwrap();
    let [kept, dropped] = [create(&transaction), create(&transaction)];
    commit(&transaction);
    let uncommitted = create(&interrupted);
    interrupted.drop_file(kept).unwrap();
    transaction.drop_file(dropped).unwrap();
    let savepoint = transaction.savepoint();
    let undone = create(&transaction);
    transaction.drop_file(kept).unwrap();
    transaction.rollback_to(savepoint).unwrap();
    commit(&transaction);

    let exist =
        |store: &Store| [kept, dropped, undone, uncommitted].map(|file| store.storage.file(file).is_ok());
    assert_eq!(exist(&store), [true, false, false, true]);
    let recovered = store.crash();
    assert_eq!(exist(&recovered), [true, false, false, false]);
    assert_eq!(recovered.storage.catalog_file(), store.storage.catalog_file());
}

#[test]
fn an_unlogged_table_survives_a_shutdown_and_not_a_crash() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::create(&store, Persistence::Unlogged), store.connect());
    fixture.insert(&transaction, &[Row::new(1, 1)]).unwrap();
    commit(&transaction);
    store.storage.shutdown().unwrap();

    let store = store.crash();
    let (fixture, transaction) = (fixture.reopen(&store), store.connect());
    assert_eq!(fixture.checked_rows(&store), [Row::new(1, 1)]);
    fixture.change(&transaction, 1, |row| row.id = 2).unwrap();
    store.storage.checkpoint().unwrap();

    let store = store.crash();
    assert_eq!(fixture.reopen(&store).checked_rows(&store), []);
}

#[test]
fn reading_takes_no_id_and_writes_no_log() {
    let store = Store::new(0);
    let (fixture, transaction) = (Fixture::with_rows(&store, 10), store.connect());
    let log_end = store.storage.pager().log_end();
    fixture.rows(&transaction, &statement(&transaction)).unwrap();
    assert_eq!(transaction.id(), None);
    commit(&transaction);
    assert_eq!(store.storage.pager().log_end(), log_end);
}

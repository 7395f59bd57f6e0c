//! Serializable transactions past the limits on their memory. SQL's isolation specs cover the rules themselves.

use stampede_base::sqlstate::SERIALIZATION_FAILURE;

use super::fixture::commit;
use super::{Fixture, Row, Store};

#[test]
fn write_skew_is_caught_after_one_side_has_been_summarised() {
    for reads_last in [false, true] {
        let store = Store::new(0);
        let (fixture, old, other) = (Fixture::with_rows(&store, 3), store.connect(), store.connect());
        let snapshot = old.serializable_snapshot(false);
        let read = || fixture.find(&old, &snapshot, 0).map(drop);
        let write = || fixture.change(&old, 1, |row| row.group = None).map(drop);
        if reads_last { write() } else { read() }.unwrap();
        fixture.find(&other, &other.serializable_snapshot(false), 1).unwrap();
        fixture.change(&other, 0, |row| row.group = None).unwrap();
        commit(&other);
        for _ in 0..100 {
            fixture.find(&other, &other.serializable_snapshot(false), 2).unwrap();
            commit(&other);
        }
        assert!(store.storage.read_locks().len() < 20);
        assert_eq!(if reads_last { read() } else { write() }.unwrap_err().code, SERIALIZATION_FAILURE);
        old.rollback().unwrap();
        assert_eq!(store.storage.read_locks(), []);
    }
}

#[test]
fn many_reads_are_held_coarsely_and_still_conflict() {
    let store = Store::new(0);
    let (fixture, reader, writer) = (Fixture::with_rows(&store, 0), store.connect(), store.connect());
    let rows: Vec<_> = (0..1500).map(|id| Row::new(3 * id, 0)).collect();
    fixture.load(&writer, &rows, 500).unwrap();
    commit(&writer);
    for changes_row in [false, true] {
        let snapshot = reader.serializable_snapshot(false);
        for id in rows.iter().flat_map(|row| [row.id, row.id + 1]) {
            fixture.find(&reader, &snapshot, id).unwrap();
        }
        assert!(store.storage.read_locks().len() < 1024);
        fixture.find(&writer, &writer.serializable_snapshot(false), -1).unwrap();
        fixture.insert(&reader, &[Row::new(-1, 0)]).unwrap();
        if changes_row {
            fixture.change(&writer, 300, |row| row.name = None).unwrap();
        } else {
            fixture.insert(&writer, &[Row::new(301, 0)]).unwrap();
        }
        commit(&writer);
        assert_eq!(reader.commit(true, || {}).unwrap_err().code, SERIALIZATION_FAILURE);
    }
}

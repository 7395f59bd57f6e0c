//! Cursors.

use super::fixture::*;

#[test]
fn a_cursor_scrolls_whether_or_not_it_was_declared_to() {
    for scroll in ["scroll", ""] {
        let declare = format!(
            "set debug_batch_rows = 2; begin; declare k {scroll} cursor for select * from generate_series(1, 5)"
        );
        Connection::with(&declare).expect(&[
            ("fetch 3 k", "1, 2, 3, FETCH 3"),
            ("fetch 0 k", "3, FETCH 1"),
            ("fetch backward 5 k", "2, 1, FETCH 2"),
            ("move 0 k", "MOVE 0"),
            ("fetch last k", "5, FETCH 1"),
            ("fetch k", "FETCH 0"),
            ("fetch prior k", "5, FETCH 1"),
            ("fetch relative -2 k", "3, FETCH 1"),
            ("fetch absolute 9 k", "FETCH 0"),
            ("move backward all k", "MOVE 5"),
            ("fetch absolute -9 k", "FETCH 0"),
            ("fetch all k", "1, 2, 3, 4, 5, FETCH 5"),
        ]);
    }
}

#[test]
fn a_cursor_keeps_its_snapshot_and_its_table() {
    Connection::with("create table t as select generate_series(1, 3) i").expect(&[
        ("declare k cursor for table t", "ERROR 25P01"),
        (
            "begin; declare k cursor for table t; fetch k; delete from t",
            "BEGIN, DECLARE CURSOR, 1, FETCH 1, DELETE 3",
        ),
        ("fetch all k; fetch first k", "2, 3, FETCH 2, 1, FETCH 1"),
        ("drop table t", "ERROR 55006"),
    ]);
}

#[test]
fn only_a_held_cursor_outlasts_a_commit() {
    Connection::with("create table t as select generate_series(1, 3) i").expect(&[
        (
            "begin; declare held no scroll cursor with hold for table t; fetch held",
            "BEGIN, DECLARE CURSOR, 1, FETCH 1",
        ),
        (
            "savepoint a; declare undone cursor with hold for table t; rollback to a",
            "SAVEPOINT, DECLARE CURSOR, ROLLBACK",
        ),
        ("declare plain cursor for table t; commit; drop table t", "DECLARE CURSOR, COMMIT, DROP TABLE"),
        ("select 1/0", "ERROR 22012"),
        ("select name, is_holdable from pg_cursors", "held|t, SELECT 1"),
        ("fetch all held", "2, 3, FETCH 2"),
        ("fetch prior held", "ERROR 55000"),
    ]);
}

use fastrand::Rng;
use stampede_base::RowId;
use stampede_functions::Comparison;
use stampede_plan::{Expr, Fact, KeyCondition, KeyTest};
use stampede_storage::{Target, Transaction, Uniqueness};
use stampede_types::{Array, SortOrder, Type, compare};
use stampede_vector::{Batch, Datum, Vector};

use super::fixture::*;
use super::model::*;
use crate::index::entries::EntryMaker;
use crate::{Execution, Isolation, open_index};

fn array_of(ty: Type, elements: &Vector) -> Expr {
    let mut array = Vec::new();
    Array::write(ty, None, elements.iter(), &mut array).unwrap();
    Expr::constant(Datum::from_bytes(&array), ty.without_modifier().array())
}

/// A test of `column`, and whether each of its rows passes.
fn random_test(ty: Type, column: &Vector, rng: &mut Rng) -> (KeyTest, Vec<bool>) {
    use Comparison::*;
    let values = column.take(&[0; 6].map(|_| rng.u32(..column.len() as u32)));
    let holds = |comparison: Comparison, row: Option<&[u8]>, value: Option<&[u8]>| {
        row.zip(value).is_some_and(|(row, value)| comparison.holds(compare(ty, row, value)))
    };
    let passing = |test: &dyn Fn(Option<&[u8]>) -> bool| column.iter().map(test).collect();
    match rng.u8(..10) {
        0 => (KeyTest::IsNull, passing(&|row| row.is_none())),
        1 => (KeyTest::IsNotNull, passing(&|row| row.is_some())),
        2..5 if !ty.is_array => (
            KeyTest::AnyOf(array_of(ty, &values)),
            passing(&|row| values.iter().any(|it| holds(Eq, row, it))),
        ),
        _ => {
            let comparison = [Eq, Eq, Lt, Le, Gt, Ge][rng.usize(..6)];
            let test = KeyTest::Compare(comparison, Expr::constant(values.datum(0), ty));
            (test, passing(&|row| holds(comparison, row, values.get(0))))
        }
    }
}

#[test]
fn searches_agree_with_a_filter_with_or_without_the_index() {
    let (all, rng) = (all_types(), &mut Rng::with_seed(4));
    for &ty in &all {
        let types = [ty, all[rng.usize(..all.len())]];
        let (mut fixture, rows) = random_table(&types, 1500, rng);
        let older = connect(&fixture.storage);
        let before_build = older.snapshot();
        let keys = [(0, random_order(rng)), (1, random_order(rng))];
        fixture.build(fixture.define_index(&keys, |index| index.included = vec![2])).unwrap();
        let order = sorted_rows(&fixture, &rows, &keys);
        for _ in 0..16 {
            vary_settings(&mut fixture, rng);
            let (mut expected, mut conditions) = (order.clone(), Vec::new());
            for key in [0, 0, 1, 1].into_iter().filter(|_| rng.bool()).collect::<Vec<_>>() {
                let (test, passes) = random_test(types[key], &rows.columns[key], rng);
                expected.retain(|&row| passes[row as usize]);
                conditions.push(KeyCondition { key, test });
            }
            let is_backward = rng.bool();
            if is_backward {
                expected.reverse();
            }
            let execution = match rng.u8(..4) {
                0 => Execution { snapshot: before_build.clone(), ..fixture.execution_in(&older) },
                _ => fixture.execution(),
            };
            let scan = fixture.scan(Vec::new(), access(conditions.clone(), is_backward, rng.bool()));
            let found = fixture.query_in(execution, scan, &[0, 1, 2]);
            assert_rows(&found, &rows.take(&expected), (types, keys, conditions));
        }
    }
}

/// Rows `(n, n)`, with an index on the first column that includes the second.
fn indexed_pairs(rows: i32) -> (Fixture, Vec<RowId>) {
    let mut fixture = Fixture::new(&[Type::INT4; 2]);
    let ids = fixture.insert(&fixture.transaction, &pairs(0..rows, 0..rows));
    fixture
        .build(fixture.define_index(&[(0, SortOrder::default())], |index| index.included = vec![1]))
        .unwrap();
    (fixture, ids)
}

fn pairs(first: impl IntoIterator<Item = i32>, second: impl IntoIterator<Item = i32>) -> Batch {
    let columns = [ints(first), ints(second)];
    let rows = columns[0].len();
    Batch::new(columns, rows)
}

/// Replaces a row, and its entry in the index.
fn replace(
    fixture: &Fixture,
    transaction: &std::sync::Arc<Transaction>,
    row: RowId,
    [old, new]: [[i32; 2]; 2],
) {
    let (execution, table, bound) =
        (fixture.execution_in(transaction), &fixture.table, &fixture.table.indexes[0]);
    let maker = EntryMaker::compile(table, bound, &table.columns).unwrap();
    let index = open_index(&fixture.storage, &bound.index, &fixture.handle()).unwrap();
    let [old, new] = [old, new].map(|[key, value]| pairs([key], [value]));
    let entries =
        [&old, &new].map(|it| maker.make(it, &stampede_eval::Standalone(&*execution.host)).unwrap());
    let target = Target { rows: &[row], snapshot: &execution.snapshot, rechecks: true };
    transaction.update(index.table(), &target, &[0, 1], &new, &[], &[entries[0].for_index(&index)]).unwrap();
    transaction.insert_entries(&entries[1].for_index(&index), &[row], Uniqueness::Unchecked).unwrap();
}

#[test]
fn each_snapshot_sees_one_entry_of_a_changed_row() {
    let (fixture, ids) = indexed_pairs(4);
    let writer = connect(&fixture.storage);
    replace(&fixture, &writer, ids[0], [[0, 0], [9, 0]]);
    replace(&fixture, &writer, ids[2], [[2, 2], [2, -2]]);
    for is_index_only in [false, true] {
        let scan = || fixture.scan(Vec::new(), access(Vec::new(), false, is_index_only));
        assert_rows(&fixture.query(scan(), &[0, 1]), &pairs(0..4, 0..4), "another transaction");
        let own = fixture.query_in(fixture.execution_in(&writer), scan(), &[0, 1]);
        assert_rows(&own, &pairs([1, 2, 3, 9], [1, -2, 3, 0]), "the writer");
    }
}

#[test]
fn an_index_only_scan_of_settled_leaves_fetches_nothing() {
    let (fixture, _) = indexed_pairs(100);
    let actual = &fixture.measure(fixture.scan(Vec::new(), access(Vec::new(), false, true)), &[1])[0];
    let facts = [("Index Searches", Fact::Count(1)), ("Heap Fetches", Fact::Count(0))];
    assert_eq!((actual.rows, &actual.facts[..]), (100, &facts[..]));
}

#[test]
fn a_repeatable_read_transaction_does_not_trust_the_index_that_it_built() {
    let (mut fixture, ids) = indexed_pairs(3);
    let first = fixture.transaction.snapshot();
    let writer = connect(&fixture.storage);
    replace(&fixture, &writer, ids[0], [[0, 0], [9, 0]]);
    commit(&writer);
    let index = fixture.define_index(&[(0, SortOrder::default())], |_| {});
    crate::build_index(fixture.execution(), &fixture.table, &index, &[]).unwrap();
    fixture.table.indexes = vec![index];
    let mut execution = Execution { isolation: Isolation::RepeatableRead, ..fixture.execution() };
    execution.snapshot = fixture.transaction.at_current_command(&first);
    let found =
        fixture.query_in(execution, fixture.scan(Vec::new(), access(Vec::new(), false, false)), &[0, 1]);
    assert_rows(&found, &pairs(0..3, 0..3), "the first snapshot");
}

#[test]
fn a_bound_may_be_beyond_the_range_of_the_key() {
    let (fixture, _) = indexed_pairs(10);
    for (comparison, rows) in [(Comparison::Lt, 10), (Comparison::Eq, 0), (Comparison::Ge, 0)] {
        let condition = KeyCondition { key: 0, test: KeyTest::Compare(comparison, bigint(1 << 32)) };
        assert_eq!(
            fixture.query(fixture.scan(Vec::new(), access(vec![condition], false, false)), &[0]).rows,
            rows
        );
    }
}

#[test]
fn long_lists_on_several_keys_are_not_multiplied_out() {
    let mut fixture = Fixture::with_rows(&[Type::INT4; 2], &pairs(0..100, 0..100));
    fixture.build(fixture.define_index(&[0, 1, 0].map(|it| (it, SortOrder::default())), |_| {})).unwrap();
    let list = |key: usize| {
        let multiples = ints((0..3000).map(|number| number * (key as i32 + 1)));
        KeyCondition { key, test: KeyTest::AnyOf(array_of(Type::INT4, &multiples)) }
    };
    let found =
        fixture.query(fixture.scan(Vec::new(), access((0..3).map(list).collect(), false, true)), &[0, 1]);
    assert_rows(&found, &pairs((0..100).step_by(6), (0..100).step_by(6)), "multiples of 1, 2 and 3");
}

#[test]
fn a_large_range_is_shared_among_workers_in_order() {
    let (mut fixture, _) = indexed_pairs(40_000);
    (fixture.helpers, fixture.settings.batch_rows) = (3, 100);
    let condition = KeyCondition { key: 0, test: KeyTest::Compare(Comparison::Ge, int(5)) };
    let found = fixture.query(fixture.scan(Vec::new(), access(vec![condition], true, false)), &[0, 1]);
    assert_rows(&found, &pairs((5..40_000).rev(), (5..40_000).rev()), "backward");
}

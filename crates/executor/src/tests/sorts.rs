use fastrand::Rng;
use stampede_plan::{Expr, Fact, Node, Operator, SortKey};
use stampede_types::{SortOrder, Type};
use stampede_vector::Batch;

use super::fixture::{Fixture, bigint};
use super::model::*;

fn sort(fixture: &Fixture, keys: &[(usize, SortOrder)], bound: Vec<Expr>) -> Node {
    let keys =
        keys.iter().map(|&(position, order)| SortKey { column: fixture.table.columns[position], order });
    fixture.scan(Vec::new(), None).then(Operator::Sort { keys: keys.collect(), bound })
}

fn first_rows(fixture: &Fixture, keys: &[(usize, SortOrder)], count: usize) -> Node {
    let count = bigint(count as i64);
    let limit = Operator::Limit { count: Some(count.clone()), offset: None, ties: Vec::new() };
    sort(fixture, keys, vec![count]).then(limit)
}

#[test]
fn sorts_are_stable_for_every_type_thread_count_and_memory_size() {
    let (types, rng) = (all_types(), &mut Rng::with_seed(1));
    for &ty in &types {
        let other = types[rng.usize(..types.len())];
        let (mut fixture, rows) = random_table(&[ty, other], 3000, rng);
        for outputs in [&[2, 1, 0, 1][..], &[0]] {
            vary_settings(&mut fixture, rng);
            let keys = &[(0, random_order(rng)), (1, random_order(rng))][..rng.usize(1..=2)];
            let expected = rows.take(&sorted_rows(&fixture, &rows, keys)).project(outputs.iter().copied());
            assert_rows(
                &fixture.query(sort(&fixture, keys, Vec::new()), outputs),
                &expected,
                (ty, other, keys),
            );
            let count = rng.usize(1..400);
            let first = fixture.query(first_rows(&fixture, keys, count), outputs);
            assert_rows(&first, &expected.slice(0..count), (ty, other, keys, count));
        }
        assert_eq!(fixture.resources.memory.used_bytes(), 0);
    }
}

#[test]
fn a_sort_that_spills_on_several_threads_is_stable_and_says_so() {
    let (mut fixture, rows) = random_table(&[Type::INT2, Type::TEXT], 60_000, &mut Rng::with_seed(2));
    let keys = [(0, SortOrder::default())];
    (fixture.helpers, fixture.settings.work_mem_bytes) = (3, 1 << 20);
    let expected = rows.take(&sorted_rows(&fixture, &rows, &keys));
    assert_rows(&fixture.query(sort(&fixture, &keys, Vec::new()), &[0, 1, 2]), &expected, "spilled");
    let facts = &fixture.measure(sort(&fixture, &keys, Vec::new()), &[0, 1, 2])[0].facts;
    assert!(facts.contains(&("Sort Method", Fact::Text("external merge"))), "{facts:?}");
}

#[test]
fn a_top_n_sort_keeps_the_scan_from_pages_past_its_bound() {
    let fixture = Fixture::with_rows(&[Type::INT4], &Batch::new([ints(0..50_000)], 50_000));
    let actuals = fixture.measure(first_rows(&fixture, &[(0, SortOrder::default())], 10), &[0]);
    assert!(actuals[1].facts.contains(&("Sort Method", Fact::Text("top-N heapsort"))));
    assert!(actuals[2].rows < 10_000, "{actuals:?}");
}

#[test]
fn a_null_limit_bounds_nothing() {
    let fixture = Fixture::with_rows(&[Type::INT4], &Batch::new([ints(0..500)], 500));
    let bound = vec![Expr::null(Type::INT8), bigint(3)];
    assert_eq!(fixture.query(sort(&fixture, &[(0, SortOrder::default())], bound), &[0]).rows, 500);
}

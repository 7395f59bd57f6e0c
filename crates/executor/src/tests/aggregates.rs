use std::collections::HashMap;

use stampede_plan::*;
use stampede_types::{SortOrder, Type};

use super::fixture::{Fixture, binary, int};
use super::summaries::*;

/// Helpers, rows in a batch, and `work_mem`.
const CONDITIONS: [(usize, usize, usize); 4] =
    [(0, 1024, 64 << 20), (3, 37, 64 << 20), (0, 100, 64 << 10), (3, 1024, 64 << 10)];

fn call(fixture: &mut Fixture, name: &str, args: &[usize]) -> AggregateCall {
    let args: Vec<_> = args.iter().map(|&arg| fixture.table.column_expr(arg)).collect();
    let (output, routine) = call_of(fixture, name, &args);
    AggregateCall { output, routine, args, is_distinct: false, order: Vec::new(), filter: None }
}

/// One call for each way that rows reach a group. `results` is their model.
fn calls(fixture: &mut Fixture, in_order: bool) -> Vec<AggregateCall> {
    let is_small = binary(fixture.table.column_expr(2), "<", int(300));
    let by_value = vec![(fixture.table.column_expr(2), SortOrder { descending: true, ..Default::default() })];
    let mut calls = vec![
        call(fixture, "count", &[]),
        call(fixture, "sum", &[2]),
        AggregateCall { filter: Some(is_small), ..call(fixture, "max", &[2]) },
        AggregateCall { is_distinct: true, ..call(fixture, "count", &[TEXT]) },
    ];
    if in_order {
        calls.push(call(fixture, "string_agg", &[TEXT, TEXT]));
        calls.push(AggregateCall { order: by_value, ..call(fixture, "string_agg", &[TEXT, TEXT]) });
    }
    calls
}

fn results(rows: &[&Row], in_order: bool) -> Printed {
    let values: Vec<_> = rows.iter().filter_map(|row| row[2]).collect();
    let mut descending = values.clone();
    descending.sort_by(|a, b| b.cmp(a));
    let mut results = vec![
        shown(Some(rows.len())),
        sum_of(&values),
        shown(values.iter().filter(|&&value| value < 300).max()),
        shown(Some(descending.chunk_by(|a, b| a == b).count())),
    ];
    if in_order {
        results.extend([joined(&values), joined(&descending)]);
    }
    results
}

fn grouped(
    fixture: &mut Fixture,
    keys: &[usize],
    sets: Option<GroupingSets>,
    calls: Vec<AggregateCall>,
) -> Node {
    let keys = keys.iter().map(|&key| fixture.table.column_expr(key));
    let keys = keys.map(|key| (fixture.columns.add_computed(key.ty), key)).collect();
    fixture
        .scan(Vec::new(), None)
        .then(Operator::Aggregate(Aggregate { sets, ..Aggregate::new(keys, calls) }))
}

/// The groups in the order that they first occur.
fn model<'a>(rows: &'a [Row], keys: &[usize]) -> Vec<(Printed, Vec<&'a Row>)> {
    let (mut groups, mut numbers) = (Vec::new(), HashMap::new());
    for row in rows {
        let key: Printed =
            keys.iter().map(|&key| if key == LABEL { row[0].map(label) } else { shown(row[key]) }).collect();
        let number = *numbers.entry(key.clone()).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[number].1.push(row);
    }
    groups
}

fn sorted(mut rows: Vec<Printed>) -> Vec<Printed> {
    rows.sort();
    rows
}

#[test]
fn groups_match_the_model_whatever_the_threads_and_memory() {
    let mut rows = random_rows(&mut fastrand::Rng::with_seed(1), 5000, [2000, 3, 900]);
    // The first keys can be packed, and later ones cannot.
    rows[..1500].iter_mut().for_each(|row| row[0] = Some(row[0].unwrap_or(0) % 500));
    let mut fixture = table_of(&rows);
    for (keys, in_order) in
        [(&[][..], true), (&[1], false), (&[0], true), (&[LABEL], false), (&[0, 1], false)]
    {
        let groups = model(&rows, keys).into_iter();
        let expected: Vec<_> = groups.map(|(key, rows)| [key, results(&rows, in_order)].concat()).collect();
        for (helpers, batch_rows, work_mem_bytes) in CONDITIONS {
            (fixture.helpers, fixture.settings.batch_rows) = (helpers, batch_rows);
            fixture.settings.work_mem_bytes = work_mem_bytes;
            let calls = calls(&mut fixture, in_order);
            let root = grouped(&mut fixture, keys, None, calls);
            let (found, actual) = run(&fixture, root);
            if work_mem_bytes > 1 << 20 {
                assert!(found == expected && !has_spilled(&actual), "{keys:?} with {helpers} helpers");
            } else {
                assert!(sorted(found) == sorted(expected.clone()), "{keys:?} with {helpers} helpers");
                assert!(has_spilled(&actual) || expected.len() < 10);
            }
        }
    }
}

#[test]
fn groups_that_outgrow_a_table_are_merged_whether_it_reduced_them_or_not() {
    // Each key comes twice in a row at first, and then once more in passing.
    let keys = (0..280_000).map(|row| row / 2).chain(0..300_000);
    let rows: Vec<Row> = keys.map(|key| [Some(key), None, Some(key % 7)]).collect();
    let mut fixture = table_of(&rows);
    let calls = vec![call(&mut fixture, "sum", &[2])];
    let root = grouped(&mut fixture, &[0], None, calls);
    let (found, _) = run(&fixture, root);
    let mut sums = vec![None; 300_000];
    for row in &found {
        let [key, sum] = [0, 1].map(|column| row[column].as_ref().unwrap().parse::<usize>().unwrap());
        assert_eq!(sums[key].replace(sum), None);
    }
    assert!(
        sums.iter().enumerate().all(|(key, &sum)| sum == Some(key % 7 * if key < 140_000 { 3 } else { 1 }))
    );
}

#[test]
fn a_partition_that_does_not_fit_is_split_again() {
    let rows = random_rows(&mut fastrand::Rng::with_seed(2), 30_000, [20_000, 1, 50]);
    let mut fixture = table_of(&rows);
    (fixture.helpers, fixture.settings.work_mem_bytes) = (2, 64 << 10);
    let calls = calls(&mut fixture, false);
    let root = grouped(&mut fixture, &[LABEL], None, calls);
    let (found, actual) = run(&fixture, root);
    let expected =
        model(&rows, &[LABEL]).into_iter().map(|(key, rows)| [key, results(&rows, false)].concat());
    assert!(sorted(found) == sorted(expected.collect()));
    assert!(
        actual.facts.iter().any(|fact| matches!(fact, ("HashAgg Batches", Fact::Count(64..)))),
        "{actual:?}"
    );
}

#[test]
fn only_an_empty_grouping_set_gives_a_row_without_input() {
    let mut fixture = table_of(&[]);
    let sets = GroupingSets {
        sets: vec![vec![0], vec![], vec![]],
        set_number: fixture.columns.add_computed(Type::INT4),
    };
    let calls = calls(&mut fixture, true);
    let root = grouped(&mut fixture, &[0], Some(sets), calls);
    let expected = [2, 3].map(|set| [vec![None, shown(Some(set))], results(&[], true)].concat());
    assert_eq!(run(&fixture, root).0, expected);
}

//! Every kind of join by every method, against a loop over all pairs.

use std::sync::Arc;

use fastrand::Rng;
use stampede_plan::JoinKind::*;
use stampede_plan::*;
use stampede_types::{SortOrder, Type, compare};
use stampede_vector::Batch;

use super::fixture::{Fixture, binary, collect, int};
use super::model::{all_types, ints, random_table, vary_settings};
use crate::Executable;

const KINDS: [JoinKind; 8] = [Inner, Left, Right, Full, Semi, Anti, RightSemi, RightAnti];

/// The numbers of a left row and a right one.
type Pair = [Option<i32>; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Hash,
    Merge,
    Loop,
    Lateral,
}

/// A join of a table's rows below `split` with its other rows, on all columns but the last, which numbers them.
#[derive(Clone, Copy, Debug)]
struct Case {
    kind: JoinKind,
    method: Method,
    split: i32,
    nulls_match: bool,
    is_conditional: bool,
}

impl Case {
    fn random(method: Method, rows: usize, rng: &mut Rng) -> Self {
        let kinds = if method == Method::Lateral { &[Inner, Left, Semi, Anti][..] } else { &KINDS };
        Self {
            kind: kinds[rng.usize(..kinds.len())],
            method,
            split: [0, rows, rows / 20, rows / 2, rows / 2, rows / 3][rng.usize(..6)] as i32,
            nulls_match: matches!(method, Method::Hash | Method::Merge) && rng.bool(),
            is_conditional: rng.bool(),
        }
    }

    fn plan(self, fixture: &mut Fixture) -> Plan {
        let (left, mut right) = (fixture.table.clone(), fixture.table.clone());
        for column in right.columns.iter_mut().chain([&mut right.row_id]) {
            *column = fixture.columns.add_computed(fixture.columns[*column].ty);
        }
        let last = left.columns.len() - 1;
        let sides = |position| [&left, &right].map(|table| table.column_expr(position));
        let keys =
            (0..last).map(sides).map(|[left, right]| JoinKey { left, right, nulls_match: self.nulls_match });
        let [left_number, right_number] = sides(last);
        let sum = binary(left_number.clone(), "+", right_number.clone());
        let mut conditions =
            Vec::from_iter(self.is_conditional.then(|| binary(binary(sum, "%", int(5)), "=", int(0))));
        let mut filters =
            [(left_number, "<"), (right_number, ">=")].map(|(it, op)| vec![binary(it, op, int(self.split))]);
        let equalities = keys.clone().map(|key| binary(key.left, "=", key.right));
        match self.method {
            Method::Loop => conditions.extend(equalities),
            Method::Lateral => filters[1].extend(equalities),
            _ => {}
        }
        let inputs = [&left, &right].into_iter().zip(filters).map(|(table, filter)| {
            let scan =
                Node::new(Operator::Scan(Scan { table: Arc::new(table.clone()), filter, access: None }), []);
            let keys =
                table.columns[..last].iter().map(|&column| SortKey { column, order: SortOrder::default() });
            let sort = Operator::Sort { keys: keys.collect(), bound: Vec::new() };
            if self.method == Method::Merge { scan.then(sort) } else { scan }
        });
        let method = match self.method {
            Method::Hash => JoinMethod::Hash(keys.collect()),
            Method::Merge => JoinMethod::Merge(keys.collect()),
            Method::Loop | Method::Lateral => JoinMethod::NestedLoop,
        };
        let join = Operator::Join(Join { kind: self.kind, method, conditions });
        let mut plan = fixture.plan(Node::new(join, inputs.collect::<Vec<_>>()), &[last, last]);
        let outputs = plan.outputs.as_mut().unwrap();
        outputs[1].column = right.columns[last];
        let mut is_offered = [self.kind.offers_left(), self.kind.offers_right()].into_iter();
        outputs.retain(|_| is_offered.next().unwrap());
        plan
    }

    fn run(self, fixture: &mut Fixture) -> (Vec<Pair>, Actual) {
        let plan = self.plan(fixture);
        let executable = Executable::compile_measured(&plan, &fixture.storage).unwrap();
        let result = collect(&executable, fixture.execution()).unwrap();
        let number = |column: usize, row| result.columns[column].datum(row).fixed();
        let pair = |row| {
            let right = self.kind.offers_right().then(|| number(result.columns.len() - 1, row));
            [self.kind.offers_left().then(|| number(0, row)).flatten(), right.flatten()]
        };
        let actual = executable.actuals().unwrap().get(&plan.root.inputs[0]).unwrap().clone();
        ((0..result.rows).map(pair).collect(), actual)
    }

    /// In the order of the left rows.
    fn expected(self, types: &[Type], rows: &Batch) -> Vec<Pair> {
        let numbers = rows.columns[types.len()].fixed::<i32>();
        let (left, right): (Vec<_>, Vec<_>) = (0..rows.rows).partition(|&row| numbers[row] < self.split);
        let columns: Vec<Vec<_>> = rows.columns.iter().map(|column| column.iter().collect()).collect();
        let is_match = |a: usize, b: usize| {
            (!self.is_conditional || (numbers[a] + numbers[b]) % 5 == 0)
                && types.iter().zip(&columns).all(|(&ty, column)| match (column[a], column[b]) {
                    (Some(a), Some(b)) => compare(ty, a, b).is_eq(),
                    (a, b) => self.nulls_match && a == b,
                })
        };
        let (mut pairs, mut is_matched) = (Vec::new(), vec![false; rows.rows]);
        for &a in &left {
            let matches: Vec<_> = right.iter().copied().filter(|&b| is_match(a, b)).collect();
            matches.iter().for_each(|&b| is_matched[b] = true);
            match (self.kind, matches.is_empty()) {
                (Left | Full | Anti, true) | (Semi, false) => pairs.push([Some(numbers[a]), None]),
                (Inner | Left | Right | Full, _) => {
                    pairs.extend(matches.iter().map(|&b| [Some(numbers[a]), Some(numbers[b])]))
                }
                _ => {}
            }
        }
        if matches!(self.kind, Right | Full | RightSemi | RightAnti) {
            let kept = right.iter().filter(|&&b| is_matched[b] == (self.kind == RightSemi));
            pairs.extend(kept.map(|&b| [None, Some(numbers[b])]));
        }
        pairs
    }

    /// Returns whether the join spilled.
    fn check(self, fixture: &mut Fixture, types: &[Type], rows: &Batch) -> bool {
        let ((mut actual, measured), mut expected) = (self.run(fixture), self.expected(types, rows));
        let has_spilled = measured.facts.iter().any(|(label, _)| *label == "Disk Usage");
        let may_be_partitioned = self.method == Method::Hash && has_spilled;
        if may_be_partitioned
            || self.method == Method::Merge
            || !matches!(self.kind, Inner | Left | Semi | Anti)
        {
            actual.sort_unstable();
            expected.sort_unstable();
        }
        let context = (self, types, fixture.helpers, fixture.settings);
        assert!(actual == expected, "{} rows for {}: {context:?}", actual.len(), expected.len());
        assert_eq!(fixture.resources.memory.used_bytes(), 0);
        has_spilled
    }
}

#[test]
fn keys_of_every_type_match_when_they_are_equal() {
    let mut rng = Rng::with_seed(1);
    for ty in all_types() {
        let (mut fixture, rows) = random_table(&[ty], 80, &mut rng);
        for method in [Method::Hash, Method::Hash, Method::Merge] {
            vary_settings(&mut fixture, &mut rng);
            Case { split: 40, ..Case::random(method, 80, &mut rng) }.check(&mut fixture, &[ty], &rows);
        }
    }
}

#[test]
fn each_method_gives_each_kind_of_join() {
    let mut rng = Rng::with_seed(2);
    for types in [&[Type::INT4][..], &[Type::INT2, Type::INT4], &[Type::TEXT, Type::INT8]] {
        let (mut fixture, rows) = random_table(types, 200, &mut rng);
        for method in [Method::Hash, Method::Merge, Method::Loop, Method::Lateral].repeat(20) {
            vary_settings(&mut fixture, &mut rng);
            Case::random(method, rows.rows, &mut rng).check(&mut fixture, types, &rows);
        }
    }
}

#[test]
fn joins_spill_even_when_one_key_outgrows_memory() {
    let (mut rng, count) = (Rng::with_seed(3), 1800);
    let key = |row| if rng.u8(..100) < if row < 600 { 2 } else { 50 } { 7 } else { rng.i32(0..900) << 20 };
    let rows = Batch::new([ints((0..count).map(key)), ints(0..count)], count as usize);
    let mut fixture = Fixture::with_rows(&[Type::INT4; 2], &rows);
    for (kind, method) in KINDS.into_iter().flat_map(|kind| [(kind, Method::Hash), (kind, Method::Merge)]) {
        for is_conditional in [false, true] {
            vary_settings(&mut fixture, &mut rng);
            fixture.settings.work_mem_bytes = 16 << 10;
            let case = Case { kind, method, split: 600, nulls_match: false, is_conditional };
            assert!(case.check(&mut fixture, &[Type::INT4], &rows), "{case:?}");
        }
    }
}

#[test]
fn threads_that_share_a_build_make_the_same_table() {
    let count = 50_000;
    for step in [1, 40_000] {
        let rows =
            Batch::new([ints((0..count).map(|row| row % 20_000 * step)), ints(0..count)], count as usize);
        let mut fixture = Fixture::with_rows(&[Type::INT4; 2], &rows);
        fixture.helpers = 2;
        let case = Case {
            kind: Inner,
            method: Method::Hash,
            split: 10_000,
            nulls_match: false,
            is_conditional: false,
        };
        let expected = (0..10_000).flat_map(|row| [20_000, 40_000].map(|gap| [Some(row), Some(row + gap)]));
        assert!(case.run(&mut fixture).0.into_iter().eq(expected));
    }
}

#[test]
fn a_semi_join_stops_soon_after_the_first_match() {
    let rows = Batch::new([ints([1; 4000]), ints(0..4000)], 4000);
    let mut fixture = Fixture::with_rows(&[Type::INT4; 2], &rows);
    for method in [Method::Hash, Method::Merge, Method::Loop] {
        let case = Case { kind: Semi, method, split: 2000, nulls_match: false, is_conditional: true };
        let (pairs, measured) = case.run(&mut fixture);
        let removed = measured.facts.iter().find(|(label, _)| *label == "Rows Removed by Join Filter");
        assert!(pairs.len() == 2000 && matches!(removed, Some((_, Fact::Count(..50_000)))), "{removed:?}");
    }
}

#[test]
fn a_scan_drops_the_rows_that_the_hash_join_above_cannot_match() {
    let rows = Batch::new([ints((0..5000).map(|row| row % 100)), ints(0..5000)], 5000);
    let mut fixture = Fixture::with_rows(&[Type::INT4; 2], &rows);
    for (kind, scanned_rows) in [(Inner, 49 * 3), (Left, 4997)] {
        let case =
            Case { kind, method: Method::Hash, split: 4997, nulls_match: false, is_conditional: false };
        let plan = case.plan(&mut fixture);
        let executable = Executable::compile_measured(&plan, &fixture.storage).unwrap();
        collect(&executable, fixture.execution()).unwrap();
        assert_eq!(
            executable.actuals().unwrap().get(&plan.root.inputs[0].inputs[0]).unwrap().rows,
            scanned_rows
        );
    }
}

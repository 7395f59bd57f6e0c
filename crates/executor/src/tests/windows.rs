use stampede_plan::*;
use stampede_types::SortOrder;

use super::fixture::{Fixture, bigint, binary, int};
use super::summaries::*;

/// A frame whose edges are this far from the current row, or unbounded.
#[derive(Clone, Copy, Debug)]
struct Shape {
    unit: FrameUnit,
    edges: [Option<i64>; 2],
    exclusion: FrameExclusion,
    order: SortOrder,
}

impl Shape {
    fn random(random: &mut fastrand::Rng, max_offset: i64) -> Self {
        use FrameExclusion::*;
        Self {
            unit: [FrameUnit::Rows, FrameUnit::Range, FrameUnit::Groups][random.usize(..3)],
            edges: [-max_offset..max_offset / 3, -max_offset / 3..max_offset]
                .map(|offsets| [None, Some(0), Some(random.i64(offsets))][random.usize(..5).min(2)]),
            exclusion: [CurrentRow, Group, Ties, NoOthers][random.usize(..6).min(3)],
            order: SortOrder { descending: random.bool(), nulls_first: random.bool(), ..Default::default() },
        }
    }

    /// Where a row lies along the window's order. NULLs are further than any offset reaches.
    fn place(self, row: &Row) -> i64 {
        let far = if self.order.nulls_first { -1 << 40 } else { 1 << 40 };
        row[1].map_or(far, |key| i64::from(if self.order.descending { -key } else { key }))
    }

    /// The frame of the row at `current`, straight from its definition.
    fn frame(self, partition: &[Row], groups: &[i64], current: usize) -> Vec<Option<i32>> {
        let position = |row: usize| match self.unit {
            FrameUnit::Rows => row as i64,
            FrameUnit::Range => self.place(&partition[row]),
            FrameUnit::Groups => groups[row],
        };
        // No offset moves a NULL key.
        let stays = self.unit == FrameUnit::Range && partition[current][1].is_none();
        let [start, end] = self.edges.map(|edge| edge.map(|offset| if stays { 0 } else { offset }));
        let reach = start.unwrap_or(i64::MIN)..=end.unwrap_or(i64::MAX);
        let is_excluded = |row: usize| match self.exclusion {
            FrameExclusion::NoOthers => false,
            FrameExclusion::CurrentRow => row == current,
            FrameExclusion::Group => groups[row] == groups[current],
            FrameExclusion::Ties => groups[row] == groups[current] && row != current,
        };
        let here = position(current);
        let rows =
            (0..partition.len()).filter(|&row| reach.contains(&(position(row) - here)) && !is_excluded(row));
        rows.map(|row| partition[row][2]).collect()
    }
}

type Model = fn(&Around) -> Option<String>;

/// What a row's results are made from.
struct Around<'a> {
    partition: &'a [Row],
    groups: &'a [i64],
    row: usize,
    frame: Vec<Option<i32>>,
}

impl Around<'_> {
    fn values(&self) -> Vec<i32> {
        self.frame.iter().flatten().copied().collect()
    }

    fn shifted(&self, offset: isize) -> Option<Option<i32>> {
        Some(self.partition.get(self.row.checked_add_signed(offset)?)?[2])
    }
}

/// The first has a FILTER.
fn functions(fixture: &Fixture) -> Vec<(&'static str, Vec<Expr>, Model)> {
    let column = |position| fixture.table.column_expr(position);
    vec![
        ("count", vec![], |it| shown(Some(it.values().iter().filter(|&&value| value < 300).count()))),
        ("sum", vec![column(2)], |it| sum_of(&it.values())),
        ("min", vec![column(2)], |it| shown(it.values().iter().min())),
        ("string_agg", vec![column(TEXT); 2], |it| joined(&it.values())),
        ("first_value", vec![column(2)], |it| shown(*it.frame.first()?)),
        ("last_value", vec![column(2)], |it| shown(*it.frame.last()?)),
        ("nth_value", vec![column(2), int(3)], |it| shown(*it.frame.get(2)?)),
        ("row_number", vec![], |it| shown(Some(it.row + 1))),
        ("rank", vec![], |it| shown(Some(it.groups.partition_point(|&group| group < it.groups[it.row]) + 1))),
        ("dense_rank", vec![], |it| shown(Some(it.groups[it.row]))),
        ("lag", vec![column(2), int(9), int(-1)], |it| shown(it.shifted(-9).unwrap_or(Some(-1)))),
        ("lead", vec![column(2)], |it| shown(it.shifted(1)?)),
        ("lead", vec![column(2), column(1)], |it| shown(it.shifted(it.partition[it.row][1]? as isize)?)),
    ]
}

/// Runs the functions at the positions `chosen`, and returns whether rows were spilled.
fn check(fixture: &mut Fixture, rows: &[Row], shape: Shape, chosen: &[usize]) -> bool {
    let functions = functions(fixture);
    let calls = chosen.iter().map(|&number| {
        let (name, args, _) = functions[number].clone();
        let (output, routine) = call_of(fixture, name, &args);
        let filter = (number == 0).then(|| binary(fixture.table.column_expr(2), "<", int(300)));
        WindowCall { output, routine, args, filter }
    });
    let calls = calls.collect();
    let [start, end] = shape.edges.map(|edge| match edge {
        None => FrameBound::Unbounded,
        Some(0) => FrameBound::CurrentRow,
        Some(offset @ ..0) => FrameBound::Preceding(bigint(-offset)),
        Some(offset) => FrameBound::Following(bigint(offset)),
    });
    let key = |position: usize, order| SortKey { column: fixture.table.columns[position], order };
    let keys = vec![key(0, SortOrder::default()), key(1, shape.order)];
    let frame = Frame { unit: shape.unit, start, end, exclusion: shape.exclusion };
    let by_partition = Operator::Redistribute(stampede_plan::Distribution::Range(vec![keys[0]]));
    let window = Window { partition: vec![keys[0]], order: vec![keys[1]], frame, calls };
    let sorted = fixture.scan(Vec::new(), None).then(Operator::Sort { keys, bound: Vec::new() });
    let (found, actual) = run(fixture, sorted.then(by_partition).then(Operator::Window(window)));

    let (mut rows, mut found) = (rows.to_vec(), found.into_iter());
    rows.sort_by_key(|row| (row[0].is_none(), row[0], shape.place(row)));
    for partition in rows.chunk_by(|a, b| a[0] == b[0]) {
        let peers = partition.chunk_by(|a, b| a[1] == b[1]).zip(1..);
        let groups: Vec<_> = peers.flat_map(|(peers, group)| vec![group; peers.len()]).collect();
        for row in 0..partition.len() {
            let around =
                Around { partition, groups: &groups, row, frame: shape.frame(partition, &groups, row) };
            let expected: Printed = chosen.iter().map(|&number| functions[number].2(&around)).collect();
            assert_eq!(found.next(), Some(expected), "row {row} of {shape:?}, functions {chosen:?}");
        }
    }
    assert_eq!(found.next(), None);
    has_spilled(&actual)
}

#[test]
fn every_kind_of_frame_matches_its_definition() {
    let mut random = fastrand::Rng::with_seed(1);
    let rows = random_rows(&mut random, 120, [3, 25, 900]);
    let mut fixture = table_of(&rows);
    for _ in 0..400 {
        // Memory is freed only as far as every call allows, so few calls at once make the harder test.
        let chosen = [random.usize(..7), random.usize(..13)];
        let shape = Shape::random(&mut random, 12);
        fixture.settings.batch_rows = random.usize(1..20);
        check(&mut fixture, &rows, shape, &chosen[random.usize(..2)..]);
    }
}

#[test]
fn frames_wider_than_a_batch_match_their_definition() {
    let mut random = fastrand::Rng::with_seed(2);
    let rows: Vec<_> = random_rows(&mut random, 2200, [1, 3000, 900]);
    let mut fixture = table_of(&rows);
    for edges in [[Some(-700), Some(500)], [Some(0), None]] {
        let shape = Shape { unit: FrameUnit::Rows, edges, ..Shape::random(&mut random, 9) };
        check(&mut fixture, &rows, shape, &[1]);
    }
}

#[test]
fn threads_take_whole_partitions_and_keep_their_order() {
    let mut random = fastrand::Rng::with_seed(3);
    let rows = random_rows(&mut random, 12_000, [400, 10, 900]);
    let mut fixture = table_of(&rows);
    (fixture.helpers, fixture.settings.work_mem_bytes) = (3, 64 << 10);
    // A small queue gives the sort small ranges, so that enough partitions cross their edges to spill.
    fixture.settings.tuple_queue_bytes = 4 << 10;
    assert!(check(&mut fixture, &rows, Shape::random(&mut random, 6), &[1, 3, 8, 10]));
}

use std::sync::Arc;

use fastrand::Rng;
use stampede_base::sqlstate::{INDEX_CORRUPTED, NOT_NULL_VIOLATION, UNIQUE_VIOLATION};
use stampede_base::{Error, backend};
use stampede_catalog::KeySource;
use stampede_storage::Target;
use stampede_types::{Codec, Formats, SortOrder, Type};
use stampede_vector::{Batch, Vector};

use super::fixture::*;
use super::model::*;
use crate::{build_index, check_index, open_index, sample_rows};

const FIRST: &[(usize, SortOrder)] = &[(
    0,
    SortOrder { descending: false, nulls_first: false, collation: stampede_types::Collation::Default },
)];

fn table_of(ty: Type, values: &[Option<&str>]) -> Fixture {
    let mut column = Vector::new(ty.layout());
    for value in values {
        match value {
            Some(text) => Codec::new(ty).parse(text.as_bytes(), &Formats::default(), &mut column).unwrap(),
            None => column.push_null(),
        }
    }
    Fixture::with_rows(&[ty], &Batch::new([column], values.len()))
}

fn numbers(rows: i32) -> Fixture {
    Fixture::with_rows(&[Type::INT4], &Batch::new([ints(0..rows)], rows as usize))
}

fn check(fixture: &Fixture) -> Result<u64, Error> {
    check_index(fixture.execution(), &fixture.table, &fixture.table.indexes[0])
}

#[test]
fn builds_give_every_row_in_order_for_every_type_thread_count_and_memory_size() {
    let (types, rng) = (all_types(), &mut Rng::with_seed(3));
    for &ty in &types {
        let other = types[rng.usize(..types.len())];
        let (mut fixture, rows) = random_table(&[ty, other], 4000, rng);
        vary_settings(&mut fixture, rng);
        let keys = &[(0, random_order(rng)), (1, random_order(rng))][..rng.usize(1..=2)];
        let index = fixture.define_index(keys, |index| index.included = (keys.len()..3).collect());
        assert_eq!(fixture.build(index).unwrap(), 4000);
        assert_eq!(check(&fixture).unwrap(), 4000);
        let mut order = sorted_rows(&fixture, &rows, keys);
        for is_backward in [false, true] {
            let scan = fixture.scan(Vec::new(), access(Vec::new(), is_backward, true));
            assert_rows(&fixture.query(scan, &[0, 1, 2]), &rows.take(&order), (ty, other, keys));
            order.reverse();
        }
        assert_eq!(fixture.resources.memory.used_bytes(), 0);
    }
}

#[test]
fn a_build_that_spills_on_several_threads_finds_one_duplicate_among_many_keys() {
    let mut fixture = numbers(150_000);
    (fixture.helpers, fixture.settings.maintenance_work_mem_bytes) = (3, 1 << 20);
    assert_eq!(fixture.build(fixture.define_index(FIRST, |index| index.is_unique = true)).unwrap(), 150_000);
    assert_eq!(check(&fixture).unwrap(), 150_000);
    fixture.insert(&fixture.transaction, &Batch::new([ints([77_777])], 1));
    let error = fixture.build(fixture.define_index(FIRST, |index| index.is_unique = true)).unwrap_err();
    assert_eq!(
        (error.code, error.message.as_str()),
        (UNIQUE_VIOLATION, "could not create unique index \"i\"")
    );
    assert_eq!(error.detail.as_deref(), Some("Key (c0)=(77777) is duplicated."));
}

#[test]
fn an_empty_table_gives_an_index_of_one_page() {
    let mut fixture = Fixture::new(&[Type::TEXT]);
    assert_eq!(fixture.build(fixture.define_index(FIRST, |_| {})).unwrap(), 0);
    let index = open_index(&fixture.storage, &fixture.table.indexes[0].index, &fixture.handle()).unwrap();
    assert_eq!((index.page_count(), check(&fixture).unwrap()), (1, 0));
}

#[test]
fn a_duplicate_is_named_as_it_was_written() {
    let mut fixture = table_of(Type::NUMERIC, &[Some("2.50"), Some("1"), Some("2.5")]);
    let error = fixture.build(fixture.define_index(FIRST, |index| index.is_unique = true)).unwrap_err();
    assert_eq!(error.detail.as_deref(), Some("Key (c0)=(2.50) is duplicated."));
}

#[test]
fn nulls_collide_only_when_they_are_not_distinct() {
    let mut fixture = table_of(Type::INT4, &[None, Some("1"), None]);
    fixture.build(fixture.define_index(FIRST, |index| index.is_unique = true)).unwrap();
    let index =
        fixture.define_index(FIRST, |index| (index.is_unique, index.nulls_are_distinct) = (true, false));
    assert_eq!(fixture.build(index).unwrap_err().detail.as_deref(), Some("Key (c0)=(null) is duplicated."));
}

#[test]
fn a_primary_key_build_refuses_nulls() {
    let fixture = table_of(Type::INT4, &[Some("1"), None]);
    let index = fixture.define_index(FIRST, |_| {});
    let error = build_index(fixture.execution(), &fixture.table, &index, &[0]).unwrap_err();
    assert_eq!(error.code, NOT_NULL_VIOLATION);
    assert_eq!(error.message, "column \"c0\" of relation \"t\" contains null values");
}

#[test]
fn a_unique_build_ignores_rolled_back_and_deleted_rows() {
    let mut fixture = numbers(10);
    let (transaction, again) = (fixture.transaction.clone(), Batch::new([ints([3])], 1));
    fixture.insert(&transaction, &again);
    transaction.rollback().unwrap();
    let rows = fixture.insert(&transaction, &again);
    let target = Target { rows: &rows, snapshot: &fixture.execution().snapshot, rechecks: true };
    transaction.delete(&fixture.handle(), &target, &[]).unwrap();
    assert_eq!(fixture.build(fixture.define_index(FIRST, |index| index.is_unique = true)).unwrap(), 10);
}

#[test]
fn a_partial_index_computes_keys_only_for_its_own_rows() {
    let mut fixture = numbers(9);
    let column = fixture.table.column_expr(0);
    let mut index =
        fixture.define_index(FIRST, |it| it.keys[0].source = KeySource::Expression("12 / c0".into()));
    index.keys = vec![binary(int(12), "/", column.clone())];
    index.predicate = Some(binary(column, ">", int(0)));
    let mut unique = index.clone();
    assert_eq!(fixture.build(index).unwrap(), 8);
    assert_eq!(check(&fixture).unwrap(), 8);
    let file = fixture.define_index(FIRST, |_| {}).index.file;
    let definition = Arc::make_mut(&mut unique.index);
    (definition.file, definition.is_unique) = (file, true);
    assert_eq!(
        fixture.build(unique).unwrap_err().detail.as_deref(),
        Some("Key ((12 / c0))=(1) is duplicated.")
    );
}

#[test]
fn the_fill_factor_leaves_room_in_leaves() {
    let mut fixture = numbers(30_000);
    let [half, full] = ["50", "100"].map(|percent| {
        let index =
            fixture.define_index(FIRST, |it| drop(it.options.insert("fillfactor".into(), percent.into())));
        fixture.build(index).unwrap();
        open_index(&fixture.storage, &fixture.table.indexes[0].index, &fixture.handle()).unwrap().page_count()
    });
    assert!(half * 2 > full * 3, "{half} and {full} pages");
}

#[test]
fn threads_follow_the_table_its_options_and_the_limits() {
    let mut fixture = numbers(30_000);
    fixture.settings.trace_sort = true;
    let session = backend::Backend::new(stampede_base::Pid(0));
    let _installed = session.install();
    // The table has between 128 kB and 1 MB, and the pool three threads.
    for (min_scan_bytes, max_helpers, asked, threads) in [
        (1 << 20, 8, None, 1),
        (32 << 10, 8, None, 4),
        (32 << 10, 1, None, 2),
        (32 << 10, 8, Some("0"), 1),
        (1 << 20, 8, Some("2"), 3),
        (1 << 20, 8, Some("100"), 4),
    ] {
        (fixture.settings.min_parallel_table_scan_bytes, fixture.helpers) = (min_scan_bytes, max_helpers);
        let option = asked.map(|asked| ("parallel_workers".to_owned(), asked.to_owned()));
        fixture.build(fixture.define_index(FIRST, |index| index.options.extend(option))).unwrap();
        let line = &session.take_notices()[0].message;
        assert!(line.starts_with(&format!("begin build of index \"i\": threads = {threads}:")), "{line}");
    }
}

#[test]
fn the_check_finds_missing_and_stray_entries() {
    let mut fixture = numbers(100);
    fixture.build(fixture.define_index(FIRST, |_| {})).unwrap();
    let rows = fixture.insert(&fixture.transaction, &Batch::new([ints([1000])], 1));
    let error = check(&fixture).unwrap_err();
    assert_eq!((error.code, error.message.contains("has no entry")), (INDEX_CORRUPTED, true));

    fixture.build(fixture.define_index(FIRST, |_| {})).unwrap();
    let target = Target { rows: &rows, snapshot: &fixture.execution().snapshot, rechecks: true };
    fixture.transaction.delete(&fixture.handle(), &target, &[]).unwrap();
    assert!(check(&fixture).unwrap_err().message.contains("does not match"));
}

#[test]
fn a_sample_is_spread_over_the_table_and_keeps_its_order() {
    let fixture = numbers(100_000);
    let (table, snapshot) = (fixture.handle(), fixture.execution().snapshot);
    let sample =
        |rows, max_bytes| sample_rows(&fixture.transaction, &snapshot, &table, rows, max_bytes).unwrap();
    let whole = sample(2000, usize::MAX);
    let values = whole.batch.columns[0].fixed::<i32>();
    assert_eq!((values.len(), whole.table_rows, values.is_sorted()), (2000, 100_000, true));
    assert!((45_000..55_000).contains(&values[1000]));
    assert!((90_000..110_000).contains(&sample(40, usize::MAX).table_rows));
    assert!(sample(2000, 1000).batch.rows <= 250);
}

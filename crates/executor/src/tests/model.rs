//! Random rows of every type, and their order by plain comparison.

use std::cmp::Ordering;

use fastrand::Rng;
use stampede_types::{Array, Codec, Formats, Kind, Record, SortOrder, Type, compare};
use stampede_vector::{Batch, Vector};

use super::fixture::Fixture;

pub fn all_types() -> Vec<Type> {
    let modified = [Type::numeric(12, 2), Type::numeric(30, 4), Type::BPCHAR.with_max_chars(30)];
    let arrays = [Type::INT4, Type::NUMERIC, Type::TEXT, Type::FLOAT8].map(Type::array);
    let kinds = Kind::ALL.iter().filter(|kind| {
        !matches!(
            kind,
            Kind::Void
                | Kind::Unknown
                | Kind::AclItem
                | Kind::NodeTree
                | Kind::Refcursor
                | Kind::Enum
                | Kind::Polymorphic
        )
    });
    kinds.map(|&kind| Type::of(kind)).chain(modified).chain(arrays).collect()
}

/// Extremes, and values that are equal without being the same. `#` stands for a random number.
fn patterns(kind: Kind) -> &'static str {
    match kind {
        Kind::Bool => "t|f",
        Kind::Int2 | Kind::Int4 | Kind::Int8 => "0|#|-#|32767|-32768",
        Kind::Oid | stampede_types::oid_alias!() | Kind::Xid => "0|#|4294967295",
        Kind::Float4 | Kind::Float8 => "0|-0|NaN|-NaN|inf|-inf|#.5|-#e-30",
        Kind::Numeric => "0|0.00|NaN|2.5|2.50|#|-#.05|#.000",
        Kind::Bytea => "\\x|\\x00|\\x0000|\\xff|\\x00ff|#",
        Kind::Uuid | Kind::AclItem => "00000000000000000000000000000000|ffffffff000000000000000000000001",
        Kind::Date | Kind::Timestamp | Kind::Timestamptz => "infinity|-infinity|2000-01-01|0044-03-15 BC|J#",
        Kind::Time => "00:00|24:00|12:00:00.#",
        Kind::Interval => "1 mon|30 days|720 hours|infinity|# days|-# hours",
        Kind::Int2Vector | Kind::OidVector => "|1|1 2|2",
        Kind::Timetz => "00:00+00|01:00+01|12:00:00.#-03",
        Kind::Json | Kind::Jsonb => "null|[]|1|1.0|[#]|{\"a\": #}",
        Kind::Inet | Kind::Cidr => "10.0.0.0/8|10.0.0.0/16|::1",
        Kind::Macaddr | Kind::Macaddr8 => "000000000000|ffffff000001",
        Kind::Bit | Kind::Varbit => "|0|00|1|x#",
        Kind::Money => "0|#|-#.05",
        Kind::Jsonpath => "$|$[#]",
        Kind::Point => "0,0|#,1",
        Kind::Tid => "(0,#)|(#,1)",
        Kind::Xid8 => "0|#|-1",
        Kind::PgSnapshot | Kind::TxidSnapshot => "1:1:|3:9:3,5",
        Kind::Lsn => "0/#|#/0",
        Kind::Char => "a|b|Z|",
        _ => "|a|a |é|#|a long shared prefix #",
    }
}

/// About one row in ten is NULL.
fn random_column(ty: Type, rows: usize, rng: &mut Rng) -> Vector {
    let (mut column, patterns) = (Vector::new(ty.layout()), patterns(ty.kind).split('|').collect::<Vec<_>>());
    for _ in 0..rows {
        let mut nested = Vec::new();
        if rng.u8(..10) == 0 {
            column.push_null();
        } else if ty.is_array {
            let elements = random_column(ty.element(), rng.usize(..3), rng);
            Array::write(ty.element(), None, elements.iter(), &mut nested).unwrap();
            column.push(Some(&nested));
        } else if ty.kind == Kind::Record {
            let fields = [Type::BOOL, Type::NUMERIC].map(|ty| (ty, random_column(ty, 1, rng)));
            Record::write(fields.iter().map(|(ty, field)| (*ty, field.get(0))), &mut nested).unwrap();
            column.push(Some(&nested));
        } else {
            let text = patterns[rng.usize(..patterns.len())].replace('#', &rng.u32(1..300).to_string());
            Codec::new(ty).parse(text.as_bytes(), &Formats::default(), &mut column).unwrap();
        }
    }
    column
}

pub fn ints(values: impl IntoIterator<Item = i32>) -> Vector {
    Vector::from_vec(values.into_iter().collect())
}

pub fn random_order(rng: &mut Rng) -> SortOrder {
    SortOrder { descending: rng.bool(), nulls_first: rng.bool(), ..SortOrder::default() }
}

/// A table of random columns of these types and then a row number, with its rows in the order of a scan.
pub fn random_table(types: &[Type], rows: usize, rng: &mut Rng) -> (Fixture, Batch) {
    let columns = types.iter().map(|&ty| random_column(ty, rows, rng)).chain([ints(0..rows as i32)]);
    let batch = Batch::new(columns, rows);
    let fixture = Fixture::new(&[types, &[Type::INT4]].concat());
    let ids = fixture.insert(&fixture.transaction, &batch);
    super::fixture::commit(&fixture.transaction);
    let mut stored_order: Vec<u32> = (0..rows as u32).collect();
    stored_order.sort_by_key(|&row| ids[row as usize]);
    (fixture, batch.take(&stored_order))
}

/// Picks a number of threads, and sizes of memory and of batches.
pub fn vary_settings(fixture: &mut Fixture, rng: &mut Rng) {
    let memory_bytes = [64 << 10, 64 << 10, 1 << 20, 64 << 20][rng.usize(..4)];
    fixture.helpers = rng.usize(..4);
    fixture.settings.work_mem_bytes = memory_bytes;
    fixture.settings.maintenance_work_mem_bytes = memory_bytes;
    fixture.settings.batch_rows = [7, 100, 1024][rng.usize(..3)];
    fixture.settings.max_sort_tapes = [2, 1024][rng.usize(..2)];
    std::sync::Arc::make_mut(&mut fixture.table.table)
        .options
        .insert("parallel_workers".into(), fixture.helpers.to_string());
}

/// The rows' positions, in a stable sort by the columns at the keys' positions.
pub fn sorted_rows(fixture: &Fixture, rows: &Batch, keys: &[(usize, SortOrder)]) -> Vec<u32> {
    let compare_by = |&(position, order): &(usize, SortOrder), a: u32, b: u32| {
        let (ty, column) = (fixture.table.table.columns[position].ty, &rows.columns[position]);
        match (column.get(a as usize), column.get(b as usize)) {
            (Some(a), Some(b)) if order.descending => compare(ty, b, a),
            (Some(a), Some(b)) => compare(ty, a, b),
            (a, b) if order.nulls_first => a.is_some().cmp(&b.is_some()),
            (a, b) => a.is_none().cmp(&b.is_none()),
        }
    };
    let mut positions: Vec<u32> = (0..rows.rows as u32).collect();
    positions.sort_by(|&a, &b| {
        keys.iter().fold(Ordering::Equal, |it, key| it.then_with(|| compare_by(key, a, b)))
    });
    positions
}

#[track_caller]
pub fn assert_rows(actual: &Batch, expected: &Batch, case: impl std::fmt::Debug) {
    assert_eq!(actual.rows, expected.rows, "{case:?}");
    assert!(actual.rows == 0 || actual == expected, "rows differ for {case:?}");
}

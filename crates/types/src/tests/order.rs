use std::cmp::Ordering;

use fastrand::Rng;
use stampede_vector::{ByteRows, Vector};

use super::samples;
use crate::*;

const ROWS: usize = 48;

fn orders() -> [SortOrder; 4] {
    [0, 1, 2, 3].map(|bits| SortOrder {
        descending: bits & 1 != 0,
        nulls_first: bits & 2 != 0,
        ..SortOrder::default()
    })
}

fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..ROWS).flat_map(|left| (0..left).map(move |right| (left, right)))
}

fn model(ty: Type, order: SortOrder, left: Option<&[u8]>, right: Option<&[u8]>) -> Ordering {
    match left.zip(right) {
        Some((left, right)) if order.descending => compare(ty, right, left),
        Some((left, right)) => compare(ty, left, right),
        None if order.nulls_first => left.is_some().cmp(&right.is_some()),
        None => left.is_none().cmp(&right.is_none()),
    }
}

fn encode(codec: &KeyCodec, columns: &[Vector]) -> ByteRows {
    let mut keys = ByteRows::default();
    codec.encode(columns, &mut keys);
    keys
}

fn parse_all(ty: Type, texts: &str) -> Vector {
    let mut vector = Vector::new(ty.layout());
    for text in texts.split('|') {
        Codec::new(ty).parse(text.as_bytes(), &Formats::default(), &mut vector).unwrap();
    }
    vector
}

#[test]
fn keys_order_as_values_compare_and_none_is_a_prefix_of_another() {
    let mut rng = Rng::with_seed(1);
    for (ty, order) in samples::types().into_iter().flat_map(|ty| orders().map(|order| (ty, order))) {
        let column = [samples::column(ty, ROWS, &mut rng)];
        let keys = encode(&KeyCodec::new([(ty, order)]), &column);
        for (left, right) in pairs() {
            let expected = model(ty, order, column[0].get(left), column[0].get(right));
            let (left, right) = (keys.get(left), keys.get(right));
            assert_eq!(left.cmp(right), expected, "{ty} {order:?} {left:?} {right:?}");
            assert!(left == right || !(left.starts_with(right) || right.starts_with(left)), "{ty}");
        }
    }
}

#[test]
fn keys_of_two_columns_split_and_decode() {
    let (mut rng, all) = (Rng::with_seed(2), samples::types());
    for (&first, order) in all.iter().flat_map(|ty| orders().map(|order| (ty, order))) {
        let types = [first, all[rng.usize(..all.len())]];
        let codec = KeyCodec::new([(first, order), (types[1], orders()[rng.usize(..4)])]);
        let columns = types.map(|ty| samples::column(ty, ROWS, &mut rng));
        let (keys, leading) = (encode(&codec, &columns), encode(&codec, &columns[..1]));
        for (row, key) in keys.iter().enumerate() {
            let mut single = Vec::new();
            (0..2).for_each(|column| codec.encode_value(column, columns[column].get(row), &mut single));
            assert_eq!(single, key);
            assert_eq!(&key[..codec.prefix_len(key, 1)], leading.get(row));
            assert_eq!(codec.has_null(key), columns.iter().any(|column| column.is_null(row)));
            assert!(codec.width_bytes().is_none_or(|width| width == key.len()));
            assert!(codec.decode([&key[..key.len() - 1]].into_iter(), &mut codec.new_vectors()).is_err());
        }
        let mut decoded = codec.new_vectors();
        codec.decode(keys.iter(), &mut decoded).unwrap();
        for ((ty, before), after) in types.into_iter().zip(&columns).zip(&decoded) {
            assert!((0..ROWS).all(|row| model(ty, order, before.get(row), after.get(row)).is_eq()), "{ty}");
            assert!(!KeyCodec::is_exact(ty) || before == after, "{ty}");
        }
    }
}

#[test]
fn hashes_are_equal_exactly_when_values_are() {
    let mut rng = Rng::with_seed(3);
    for ty in samples::types().into_iter().chain([Type::NUMERIC; 20]) {
        let (column, mut hashes) = (samples::column(ty, ROWS, &mut rng), [0; ROWS]);
        hash_column(ty, &column, &mut hashes);
        for (left, right) in pairs() {
            let is_equal = model(ty, SortOrder::default(), column.get(left), column.get(right)).is_eq();
            assert_eq!(hashes[left] == hashes[right], is_equal, "{ty}");
        }
    }
}

#[test]
fn values_compare_in_the_order_of_sql() {
    let ascending = [
        (Type::INT4, "-2147483648|-1|0|256"),
        (Type::OID, "0|2147483647|4294967295"),
        (Type::FLOAT8, "-inf|-1|-1e-300|0|1e-300|inf|NaN"),
        (Type::NUMERIC, "-inf|-1e30|-1|-1e-30|0|1e-30|0.5|9223372036854775807|1e30|inf|NaN"),
        (Type::JSONB, r#"[]|null|"a"|"b"|-1|2|10|false|true|[null]|[[]]|[1,2]|{}|{"aa":1}|{"b":0}"#),
        (Type::INET, "10.0.0.9/8|10.0.0.0/16|10.0.0.1|11.0.0.0/8|::"),
        (Type::TIMETZ, "12:00+02|12:00+01|11:00+00|10:00-01"),
        (Type::BPCHAR, "|a  |a\u{1}|b"),
        (Type::INTERVAL, "-infinity|-1 day|29 days|1 mon|721 hours|infinity"),
        (Type::INT4.array(), "{}|{1}|[0:1]={1,2}|{1,2}|{{1},{2}}|{1,NULL}|{2}|{NULL}"),
    ];
    for (ty, texts) in ascending {
        let column = parse_all(ty, texts);
        assert!(column.iter().flatten().is_sorted_by(|left, right| compare(ty, left, right).is_lt()), "{ty}");
    }
}

#[test]
fn keys_have_the_documented_bytes() {
    let cases: [(Type, &str, &[u8]); 5] = [
        (Type::INT4, "258", &[1, 0x80, 0, 1, 2]),
        (Type::TEXT, "ab", b"\x01ab\0"),
        (Type::BYTEA, r"\x000102", &[1, 1, 1, 1, 2, 2, 0]),
        (Type::NUMERIC, "12.50", &[1, 0xC2, 25, 100]),
        (Type::BOOL.array(), "{t,NULL}", &[1, 1, 1, 2, 0, 0x80, 0, 0, 1, 0x80, 0, 0, 2, 0x80, 0, 0, 1]),
    ];
    for (ty, text, key) in cases {
        assert_eq!(encode(&KeyCodec::new([(ty, SortOrder::default())]), &[parse_all(ty, text)]).get(0), key);
    }
}

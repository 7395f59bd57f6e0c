//! Keys under a language's rules agree with its comparisons.

use fastrand::Rng;
use stampede_base::Oid;
use stampede_vector::{ByteRows, Vector};

use super::samples;
use crate::*;

fn icu(tag: &str) -> Collation {
    Collation::Locale(Locale::new(LocaleSpec::new(Oid(1), tag.into(), Provider::Icu, tag.into())).unwrap())
}

fn assert_keys_agree(ty: Type, collation: Collation, values: &Vector) {
    let codec = KeyCodec::new([(ty, SortOrder { collation, ..SortOrder::default() })]);
    let (mut keys, mut decoded) = (ByteRows::default(), codec.new_vectors());
    codec.encode(&[values], &mut keys);
    codec.decode(keys.iter(), &mut decoded).unwrap();
    assert_eq!(&decoded[0], values);
    let mut rows: Vec<_> =
        keys.iter().zip(values.iter()).filter_map(|(key, value)| Some((key, value?))).collect();
    rows.sort();
    for pair in rows.windows(2) {
        assert_eq!(
            compare_under(ty, collation, pair[0].1, pair[1].1),
            pair[0].0.cmp(pair[1].0),
            "{collation:?} {pair:?}"
        );
    }
}

#[test]
fn keys_order_as_the_language_does() {
    let pieces: Vec<_> = "a|a|c|h|d|z|s|e|l|A|H|é|å|1|2|10| |-|_|.|@|\u{1}|я".split('|').collect();
    let mut rng = Rng::with_seed(7);
    for tag in ["en", "cs", "da", "hu", "th", "fr-CA", "en-u-kn", "en-u-ka-shifted", "en-u-ks-level1"] {
        let mut values = Vector::new(Type::TEXT.layout());
        for _ in 0..400 {
            let text: String = (0..rng.usize(..5)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            values.push(Some(text.as_bytes()));
        }
        assert_keys_agree(Type::TEXT, icu(tag), &values);
    }
    for ty in [Type::TEXT.array(), Type::BPCHAR.with_max_chars(4)] {
        assert_keys_agree(ty, icu("en"), &samples::column(ty, 200, &mut rng));
    }
}

#[test]
fn the_collator_version_is_that_of_the_locked_libraries() {
    let lock = include_str!("../../../../Cargo.lock");
    for name in ["icu_collator", "icu_collator_data"] {
        assert!(lock.contains(&format!("name = \"{name}\"\nversion = \"{COLLATOR_VERSION}.")));
    }
}

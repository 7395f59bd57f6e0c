use fastrand::Rng;
use stampede_vector::Vector;

use super::samples;
use crate::datetime::Civil;
use crate::*;

fn readable_types() -> impl Iterator<Item = Type> {
    samples::types().into_iter().filter(|ty| ty.kind != Kind::Record)
}

#[test]
fn what_is_printed_or_sent_reads_back_the_same() {
    let (mut rng, formats) = (Rng::with_seed(4), Formats::default());
    for ty in readable_types() {
        let codec = Codec::new(ty);
        for value in samples::column(ty, 60, &mut rng).iter().flatten() {
            let text = codec.to_text(value, &formats).unwrap();
            let parsed = codec.parse_datum(&text, &formats).unwrap();
            assert!(compare(ty, parsed.bytes().unwrap(), value).is_eq(), "{ty} {text}");
            let mut binary = Vec::new();
            codec.send(value, &mut binary).unwrap();
            assert_eq!(codec.receive_datum(&binary).unwrap().bytes(), Some(value), "{ty} {text}");
        }
    }
}

#[test]
fn damaged_input_is_refused_or_gives_a_printable_value() {
    let (mut rng, formats) = (Rng::with_seed(5), Formats::default());
    for ty in readable_types() {
        let codec = Codec::new(ty);
        for value in samples::column(ty, 100, &mut rng).iter().flatten() {
            let (mut text, mut binary) = (codec.to_text(value, &formats).unwrap(), Vec::new());
            let piece =
                rng.choice(["-", ":", ".", " ", "99999999999", "{", "\"", "t", "j", "/", "é"]).unwrap();
            text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), piece);
            codec.send(value, &mut binary).unwrap();
            let position = rng.usize(..=binary.len());
            match binary.get_mut(position) {
                Some(byte) => *byte ^= 1 << rng.u8(..8),
                None => binary.truncate(position / 2),
            }
            for accepted in
                [codec.parse_datum(&text, &formats), codec.receive_datum(&binary)].into_iter().flatten()
            {
                codec.to_text(accepted.bytes().unwrap(), &formats).unwrap();
            }
        }
    }
}

#[test]
fn binary_text_is_utf8_without_a_zero_byte() {
    for ty in [Type::TEXT, Type::VARCHAR, Type::BPCHAR, Type::NAME, Type::REFCURSOR, Type::UNKNOWN] {
        for binary in [b"a\xff", b"a\0"] {
            assert_eq!(Codec::new(ty).receive_datum(binary).unwrap_err().code.as_str(), "22021", "{ty}");
        }
    }
}

#[test]
fn a_column_parses_as_its_values_do_and_stops_at_the_first_error() {
    let (mut rng, formats) = (Rng::with_seed(6), Formats::default());
    for ty in readable_types().filter(|ty| !ty.is_array) {
        let (codec, mut source, mut fields) = (Codec::new(ty), String::new(), Vec::new());
        let mut expected = Vector::new(ty.layout());
        for _ in 0..1500 {
            let text = samples::text(ty.kind, &mut rng);
            let field = source.len()..source.len() + text.len();
            source += &text;
            if codec.parse(text.as_bytes(), &formats, &mut expected).is_ok() {
                fields.push(Some(field));
                continue;
            }
            let (padded, mut out) = (format!("{text},1234567890123456"), Vector::new(ty.layout()));
            let result = codec.parse_column(
                padded.as_bytes(),
                [None, Some(0..text.len())].into_iter(),
                &formats,
                &mut out,
            );
            assert!(result.is_err() && out.len() == 1, "{ty} {text}");
        }
        let mut parsed = Vector::new(ty.layout());
        codec.parse_column(source.as_bytes(), fields.into_iter(), &formats, &mut parsed).unwrap();
        assert!(parsed == expected, "{ty}");
    }
}

#[test]
fn only_an_explicit_cast_cuts_a_long_string() {
    let (long, short) =
        (Vector::repeat(Type::TEXT.layout(), Some("héllo".as_bytes()), 1), Type::VARCHAR.with_max_chars(2));
    assert_eq!(
        apply_modifier(&long, Type::VARCHAR, short, Coercion::Explicit).unwrap().get(0),
        Some("hé".as_bytes())
    );
    let error = apply_modifier(&long, Type::VARCHAR, short, Coercion::Assignment).unwrap_err();
    assert_eq!(error.message, "value too long for type character varying(2)");
}

#[test]
fn changing_a_numeric_modifier_equals_reading_the_text_again() {
    let (mut rng, formats) = (Rng::with_seed(7), Formats::default());
    let types = [
        Type::NUMERIC,
        Type::numeric(15, 2),
        Type::numeric(4, 0),
        Type::numeric(30, 4),
        Type::numeric(5, -2),
    ];
    for (from, to) in types.into_iter().flat_map(|from| types.map(|to| (from, to))) {
        for value in samples::column(from, 60, &mut rng).iter().flatten() {
            let text = Codec::new(from).to_text(value, &formats).unwrap();
            let changed =
                apply_modifier(&Vector::repeat(from.layout(), Some(value), 1), from, to, Coercion::Explicit);
            assert_eq!(
                changed.ok().map(|vector| vector.datum(0)),
                Codec::new(to).parse_datum(&text, &formats).ok()
            );
        }
    }
}

#[test]
fn a_record_quotes_what_would_be_ambiguous() {
    let fields = [Some(&b"a \"b\""[..]), None, Some(b""), Some(b"c")];
    let mut record = Vec::new();
    Record::write(fields.into_iter().map(|field| (Type::TEXT, field)), &mut record).unwrap();
    assert_eq!(
        Codec::new(Type::RECORD).to_text(&record, &Formats::default()).unwrap(),
        r#"("a ""b""",,"",c)"#
    );
}

#[test]
fn day_numbers_follow_the_calendar_day_by_day() {
    let mut civil = Civil { year: -400, month: 1, day: 1 };
    for days in -6 * 146_097..-4 * 146_097 {
        assert_eq!((Civil::from_days(days), civil.to_days()), (civil, days.into()));
        civil = if civil.day < civil.days_in_month() {
            Civil { day: civil.day + 1, ..civil }
        } else {
            Civil { day: 1, ..civil }.add_months(1)
        };
    }
}

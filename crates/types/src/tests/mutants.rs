//! Mutants of every type's text and binary forms. One that is accepted must be a value that everything can handle.

use std::cmp::Ordering;

use stampede_vector::Vector;

use super::samples;
use crate::*;

const SAMPLES: usize = 40;
/// Spellings that no value is printed in.
const WRITTEN_FORMS: &str = include_str!("forms.tsv");

fn use_value(ty: Type, read: impl FnOnce(&Codec, &mut Vector) -> stampede_base::Result<()>) {
    let (codec, mut vector) = (Codec::new(ty), Vector::new(ty.layout()));
    if read(&codec, &mut vector).is_ok()
        && let Some(value) = vector.get(0)
    {
        let _ = (codec.to_text(value, &Formats::default()), codec.send(value, &mut Vec::new()));
        assert_eq!(compare(ty, value, value), Ordering::Equal);
        hash_column(ty, &vector, &mut [0]);
        KeyCodec::new([(ty, SortOrder::default())]).encode_value(0, Some(value), &mut Vec::new());
    }
}

/// The forms of sample values. The first is empty, for a type that has no such form.
fn forms(ty: Type, write: impl Fn(&Codec, &[u8], &mut Vec<u8>) -> stampede_base::Result<()>) -> Vec<Vec<u8>> {
    let values = samples::column(ty, SAMPLES, &mut stampede_fuzz::random());
    let form = |value| {
        let mut bytes = Vec::new();
        write(&Codec::new(ty), value, &mut bytes).ok().map(|()| bytes)
    };
    std::iter::once(Vec::new()).chain(values.iter().flatten().filter_map(form)).collect()
}

#[test]
fn mutant_text_is_read_or_refused() {
    for ty in samples::types() {
        let mut corpus = forms(ty, |codec, value, out| codec.print(value, &Formats::default(), out));
        let start = format!("text\t{}\t", ty.catalog_name());
        let written = WRITTEN_FORMS.lines().filter_map(|line| line.strip_prefix(&start)?.split('\t').next());
        corpus.extend(written.map(Vec::from));
        stampede_fuzz::check_text(&corpus, 100, |text| {
            use_value(ty, |codec, out| codec.parse(text.as_bytes(), &Formats::default(), out));
        });
    }
}

#[test]
fn mutant_binary_is_read_or_refused() {
    for ty in samples::types() {
        stampede_fuzz::check(&forms(ty, Codec::send), 100, |bytes| {
            use_value(ty, |codec, out| codec.receive(bytes, out))
        });
    }
}

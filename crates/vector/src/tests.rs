use super::*;

/// Strings on both sides of the inline limit, with a NULL in every seventh row.
fn model() -> Vec<Option<Vec<u8>>> {
    (0..200)
        .map(|row| (row % 7 != 3).then(|| (0..row % 30).map(|byte| (row + byte) as u8).collect()))
        .collect()
}

#[test]
fn take_and_append_keep_values_and_nulls() {
    let model = model();
    let mut vector = Vector::new(Layout::Varying);
    model.iter().for_each(|value| vector.push(value.as_deref()));
    let rows: Vec<u32> = (0..200).rev().step_by(3).collect();
    let mut batch = Batch::new([vector.take(&rows)], rows.len());
    batch.append(&Batch::new([vector.slice(60..140)], 80));

    let expected = rows.iter().map(|&row| row as usize).chain(60..140).map(|row| model[row].as_deref());
    assert!(batch.columns[0].iter().eq(expected));
    assert!(vector.nulls.rows().eq((3..200).step_by(7)));
}

#[test]
fn equal_short_strings_have_equal_views_however_they_were_pushed() {
    let source = b"abcdefghijklmnopqrstuvwxyz";
    for len in 0..=View::INLINE_BYTES {
        let mut strings = Strings::default();
        strings.push(&source[..len]);
        strings.push_part(source, 0..len);
        strings.extend_from_parts(source, std::iter::once(0..len));
        assert!(strings.views().iter().all(|view| *view == strings.views()[0]));
        assert!(strings.iter().all(|value| value == &source[..len]));
    }
}

#[test]
fn floats_live_in_the_integer_of_their_width() {
    let mut vector = Vector::from_vec(vec![1.5_f64, -0.25]);
    vector.push_fixed(8.0_f64);
    assert_eq!(vector.layout(), Layout::Fixed8);
    assert_eq!(vector.take(&[2, 0]).fixed::<f64>(), [8.0, 1.5]);
    assert_eq!(vector.datum(1).fixed::<f64>(), Some(-0.25));
}

#[test]
fn byte_rows_keep_offsets_only_once_widths_differ() {
    let mut rows = ByteRows::default();
    rows.append_uniform(2, 2).copy_from_slice(b"aabb");
    rows.push(b"cc");
    assert_eq!(rows.uniform_width(), Some(2));
    rows.append_varying(&[0, 3]).copy_from_slice(b"ddd");
    assert_eq!(rows.uniform_width(), None);
    assert!(rows.iter().eq([&b"aa"[..], b"bb", b"cc", b"", b"ddd"]));
    let mut joined = ByteRows::default();
    joined.push(b"ee");
    [&ByteRows::default(), &joined.clone(), &rows].into_iter().for_each(|more| joined.append_all(more));
    assert!(joined.iter().eq([&b"ee"[..], b"ee", b"aa", b"bb", b"cc", b"", b"ddd"]));
}

use stampede_vector::{Batch, Layout, Vector};

use super::*;

fn write(options: &str, rows: &[Vec<Option<&str>>]) -> Vec<u8> {
    let types = vec![Type::TEXT; rows[0].len()];
    let vectors = (0..types.len()).map(|column| {
        let mut vector = Vector::new(Layout::Varying);
        rows.iter().for_each(|row| vector.push(row[column].map(str::as_bytes)));
        vector
    });
    let options = parse_options(Direction::To, options).unwrap();
    let encoder = Encoder::new(options, columns(&types), Formats::default()).unwrap();
    let (batch, mut out) = (Batch::new(vectors, rows.len()), encoder.header().unwrap());
    let mut write_row = encoder.rows_of(&batch);
    (0..batch.rows).for_each(|row| write_row(row, &mut out).unwrap());
    [&out, encoder.trailer()].concat()
}

#[test]
fn values_are_escaped_and_quoted_only_where_needed() {
    let rows = [vec![None, Some(""), Some("a,b")], vec![Some("\\N"), Some("\"q\""), Some("\t\n\x01")]];
    assert_eq!(write("header", &rows), b"a\tb\tc\n\\N\t\ta,b\n\\\\N\t\"q\"\t\\t\\n\x01\n");
    assert_eq!(write("format=csv", &rows), b",\"\",\"a,b\"\n\\N,\"\"\"q\"\"\",\"\t\n\x01\"\n");
    assert_eq!(write("format=csv header force_quote=*", &[vec![Some("x"), None]]), b"a,b\n\"x\",\n");
    assert_eq!(write("format=csv", &[vec![Some("\\.")]]), b"\"\\.\"\n");
    assert_eq!(write("encoding=latin1", &[vec![Some("é")]]), b"\xe9\n");
}

#[test]
fn the_binary_format_has_a_header_and_a_trailer() {
    let file = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0\0\x02\0\0\0\x01x\xff\xff\xff\xff\xff\xff";
    assert_eq!(write("format=binary", &[vec![Some("x"), None]]), file);
}

#[test]
fn text_in_the_binary_format_is_in_the_clients_encoding() {
    let (options, file) =
        ("format=binary encoding=latin1", b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0\0\x01\0\0\0\x01\xe9\xff\xff");
    assert_eq!(write(options, &[vec![Some("é")]]), file);
    assert_eq!(load(&[Type::TEXT], options, file).rows, ["1: é"]);
}

#[test]
fn what_is_written_is_read_back() {
    let mut random = fastrand::Rng::with_seed(2);
    let pieces =
        ["a", "N", "plain text of some length", ",", "\t", "\"", "'", "\\", ".", "\n", "\r", "é", "|"];
    let values: Vec<String> =
        (0..500).map(|_| (0..random.usize(..6)).map(|_| random.choice(pieces).unwrap()).collect()).collect();
    let mut value = || random.choice(&values).map(String::as_str).filter(|_| random.u8(..8) > 0);
    let rows: Vec<Vec<_>> = (0..2100).map(|_| vec![value(), value(), value()]).collect();
    let expected =
        rows.iter().map(|row| row.iter().map(|it| it.unwrap_or("NULL")).collect::<Vec<_>>().join("|"));
    for options in
        ["", "delimiter=| header", "format=csv", "format=csv quote=' escape=\\ null=N", "format=binary"]
    {
        let outcome = load(&[Type::TEXT; 3], options, write(options, &rows));
        assert_eq!(outcome.error, None);
        assert!(
            outcome.rows.iter().map(|row| row.split_once(": ").unwrap().1).eq(expected.clone()),
            "{options}"
        );
    }
}

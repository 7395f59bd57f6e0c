use super::*;

const ONE: &[Type] = &[Type::TEXT];
const THREE: &[Type] = &[Type::INT4, Type::TEXT, Type::TEXT];
const BINARY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";

#[track_caller]
fn rows(types: &[Type], options: &str, file: impl AsRef<[u8]>) -> Vec<String> {
    let outcome = load(types, options, file);
    assert_eq!(outcome.error, None);
    outcome.rows
}

#[track_caller]
fn assert_fails(types: &[Type], options: &str, file: impl AsRef<[u8]>, message: &str, context: &str) {
    let error = load(types, options, file).error.unwrap();
    assert!(error.starts_with(&format!("ERROR:  {message}\n")), "{error}");
    assert!(error.ends_with(&format!("\nCONTEXT:  COPY t, {context}")), "{error}");
}

#[test]
fn text_escapes_are_resolved() {
    let file = "\\N\n\\\\N\na\\tb\\\nc\n\\101\\x42\\xg\\q\\303\\251\n\nlast\\";
    assert_eq!(rows(ONE, "", file), ["1: NULL", "2: \\N", "3: a\tb\nc", "4: ABxgqé", "5: ", "6: last"]);
}

#[test]
fn csv_quotes_may_open_and_close_anywhere() {
    let file = "1,,\"\"\n\"2\",\"a,\"\"b\"\"\",x\" , \"y\n3,\"two\nlines\",\\N\n";
    assert_eq!(rows(THREE, "format=csv", file), ["1: 1|NULL|", "2: 2|a,\"b\"|x , y", "4: 3|two\nlines|\\N"]);
    let file = "1,'a\\'b\\\\c\\d',e\\f\n";
    assert_eq!(rows(THREE, "format=csv quote=' escape=\\", file), ["1: 1|a'b\\c\\d|e\\f"]);
}

#[test]
fn markers_count_only_unquoted_unless_forced() {
    let file = "1,,\n2,\"\",\"\"\n";
    assert_eq!(
        rows(THREE, "format=csv force_not_null=(b) force_null=(c)", file),
        ["1: 1||NULL", "2: 2||NULL"]
    );
    assert_eq!(rows(THREE, "format=csv default=D", "1,\"D\",D\n"), ["1: 1|D|DEFAULT"]);
    assert_eq!(rows(THREE, "default=\\D", "1\t\\\\D\t\\D\n"), ["1: 1|\\D|DEFAULT"]);
    let message = "unexpected default marker in COPY data\nDETAIL:  Column \"b\" has no default value.";
    assert_fails(THREE, "format=csv default=D", "1,D,D\n", message, "line 1: \"1,D,D\"");
}

#[test]
fn files_as_people_save_them_load_like_clean_ones() {
    for file in [
        "\u{feff}a,b,c\n1,x,y\n",
        "a,b,c\r\n1,x,y\r\n",
        "a,b,c\r1,x,y\r",
        "a,b,c\n1,x,\"y\"",
        "a,b,c\n1,x,y\n\n\n",
    ] {
        assert_eq!(rows(THREE, "format=csv header=match", file), ["2: 1|x|y"]);
    }
    assert_eq!(rows(THREE, "format=csv header", "\r\n\r\na,b,c\r\n\r\n1,x,y"), ["5: 1|x|y"]);
    assert_eq!(rows(ONE, "format=csv", "x\n\ny\n"), ["1: x", "2: NULL", "3: y"]);
    assert_eq!(rows(&[], "", "\n\n"), ["1: ", "2: "]);
}

#[test]
fn a_byte_order_mark_is_data_only_where_a_dump_could_have_it() {
    assert_eq!(rows(ONE, "", "\u{feff}x\ny\n"), ["1: \u{feff}x", "2: y"]);
    assert_eq!(rows(ONE, "", "\u{feff}x\r\ny\r\n"), ["1: x", "2: y"]);
    assert_eq!(rows(ONE, "format=csv", "\u{feff}x\n"), ["1: x"]);
    assert_eq!(rows(THREE, "", "\u{feff}1\tx\ty\n"), ["1: 1|x|y"]);
}

#[test]
fn the_end_marker_ends_only_the_text_format() {
    assert_eq!(rows(ONE, "", b"a\n\\.\nb\xff\nc\n"), ["1: a"]);
    assert_eq!(rows(ONE, "format=csv", "a\n\\.\nb\n"), ["1: a", "2: \\.", "3: b"]);
    for file in ["a\n\\.", "a\nb\\.\nc", "a\n\\.x\n"] {
        assert_fails(ONE, "", file, "end-of-copy marker is not alone on its line", "line 2");
    }
    assert_fails(ONE, "", "a\r\n\\.\n", "end-of-copy marker does not match previous newline style", "line 2");
}

#[test]
fn line_ends_may_not_change() {
    assert_fails(ONE, "", "a\r\nb\nc\n", "literal newline found in data", "line 2");
    assert_fails(ONE, "", "a\r\nb\rc\n", "literal carriage return found in data", "line 2");
    assert_fails(ONE, "format=csv", "a\nb\r\nc\n", "unquoted carriage return found in data", "line 2");
    assert_fails(ONE, "format=csv", "a\rb\rc\n", "unquoted newline found in data", "line 3");
}

#[test]
fn the_first_error_in_the_file_is_reported() {
    let bad_integer = "invalid input syntax for type integer: \"x\"";
    assert_fails(THREE, "format=csv", "1,2\n", "missing data for column \"c\"", "line 1: \"1,2\"");
    assert_fails(THREE, "format=csv", "x,2\n", bad_integer, "line 1, column a: \"x\"");
    assert_fails(
        THREE,
        "format=csv",
        "x,2,3,4\n",
        "extra data after last expected column",
        "line 1: \"x,2,3,4\"",
    );
    assert_fails(&[Type::INT4; 2], "", b"1\tx\ny\t2\n\xff\n", bad_integer, "line 1, column b: \"x\"");
    assert_fails(ONE, "format=csv", "x\n\"a\nb\n", "unterminated CSV quoted field", "line 4: \"\"a\nb\n\"");
    let bad_byte = "invalid byte sequence for encoding \"UTF8\": 0xff";
    assert_fails(ONE, "", "x\n\\xff\n", bad_byte, "line 2: \"\\xff\"");
    assert_fails(ONE, "", b"x\nab\xff\n", bad_byte, "line 2");
}

#[test]
fn header_match_checks_the_names() {
    for (header, message) in [
        ("a,,c", "column name mismatch in header line field 2: got null value (\"\"), expected \"b\""),
        ("a,x,c", "column name mismatch in header line field 2: got \"x\", expected \"b\""),
        ("a,x", "wrong number of fields in header line: got 2, expected 3"),
        ("", "wrong number of fields in header line: got 1, expected 3"),
    ] {
        assert_fails(THREE, "format=csv header=match", header, message, &format!("line 1: \"{header}\""));
    }
}

#[test]
fn errors_hint_at_the_likely_option() {
    let cases: [(_, &[u8], _); 16] = [
        ("format=csv", b"1;x;y\n", "DELIMITER ';'"),
        ("format=csv", b"1,5\tx\ty\n", "DELIMITER E'\\t'"),
        ("", b"1,x,y\n", "FORMAT csv"),
        ("format=csv", b"A,B,C\n1,x,y\n", "Use HEADER"),
        ("delimiter=|", b"1|x|y|\n", "ends with the DELIMITER"),
        ("format=csv", b"1,caf\xe9,y\n", "ENCODING 'WIN1252'"),
        ("format=csv", b"\xff\xfe1\0,\0", "UTF-16"),
        ("", BINARY_HEADER, "FORMAT binary"),
        ("format=csv", b"1,x,y\nn/a,x,y\n", "use NULL 'n/a'."),
        ("format=csv", b"1,x,y\n\"\",x,y\n", "use FORCE_NULL."),
        ("", b"1\tx\ty\n\tx\ty\n", "use NULL ''."),
        ("", b"1\tx\ty\n\n", "The line is blank"),
        ("format=csv header=true", b"b,a,c\nx,1,y\n", "list them"),
        ("format=csv header=true", b"a,b,c,d\n1,x,y,z\n", "more fields"),
        ("format=csv", b"1,x,y\n2,x,y\n3,x,x,y\n", "has to be quoted"),
        ("format=csv", b"1,x,y\r\n2,x,y\n", "end alike"),
    ];
    for (options, file, hint) in cases {
        let error = load_in_chunks(THREE, options, file, 1 << 20).error.unwrap();
        assert!(error.lines().any(|line| line.starts_with("HINT") && line.contains(hint)), "{error}");
    }
}

#[test]
fn other_encodings_are_converted() {
    assert_eq!(rows(ONE, "encoding=latin1", b"caf\xe9\n"), ["1: café"]);
    // The character's second byte is a backslash.
    assert_eq!(rows(ONE, "encoding=sjis", b"\x95\x5c\nn\n"), ["1: 表", "2: n"]);
    assert!(load(ONE, "encoding=sjis", b"a\nb\n\x95").error.unwrap().ends_with("COPY t, line 3"));
}

#[test]
fn ignored_rows_are_counted_and_limited() {
    let file = "x,1\n1,2,3\ny,2,3\n";
    let outcome = load(THREE, "format=csv on_error=ignore log_verbosity=verbose", file);
    assert_eq!(outcome.rows, ["2: 1|2|3"]);
    assert_eq!(
        outcome.notices,
        [
            "skipping row due to data type incompatibility at line 1 for column \"a\": \"x\"",
            "skipping row due to data type incompatibility at line 3 for column \"a\": \"y\"",
            "2 rows were skipped due to data type incompatibility",
        ]
    );
    let message = "skipped more than REJECT_LIMIT (1) rows due to data type incompatibility";
    assert_fails(
        THREE,
        "format=csv on_error=ignore reject_limit=1",
        file,
        message,
        "line 3, column a: \"y\"",
    );
}

#[test]
fn damaged_binary_files_are_refused() {
    let cases: [(&[u8], _, _); 5] = [
        (b"\0\x02", "row field count is 2, expected 1", "line 1"),
        (b"\0\x01\0\0\0\x05ab", "unexpected EOF in COPY data", "line 1, column a"),
        (b"\0\x01\xff\0\0\0", "invalid field size", "line 1, column a"),
        (b"\xff\xffx", "received copy data after EOF marker", "line 1"),
        (b"\0\x01\0\0\0\x01\xff", "invalid byte sequence for encoding \"UTF8\": 0xff", "line 1, column a"),
    ];
    for (body, message, context) in cases {
        assert_fails(ONE, "format=binary", [BINARY_HEADER, body].concat(), message, context);
    }
    assert_eq!(load(ONE, "format=binary", "x").error.unwrap(), "ERROR:  COPY file signature not recognized");
}

#[test]
fn a_record_past_the_limit_is_refused() {
    let parser = parser(ONE, "format=csv");
    let file = format!("a\n\"{}", "b\n".repeat(500));
    let chunks = split(parser.splitter().with_limits(16, 100), file.as_bytes(), 10).unwrap();
    let error = chunks.iter().find_map(|chunk| parser.parse_each(chunk, &mut |_| Ok(())).err()).unwrap();
    assert_eq!(error.message, "COPY record is longer than the limit of 100 bytes");
    assert_eq!(error.context.as_deref(), Some("COPY t, line 2"));
}

#[test]
fn a_rows_line_can_be_shown_later() {
    let parser = parser(THREE, "format=csv");
    let chunks = split(parser.splitter(), b"1,a,b\n\n2,\"c\",d", 5).unwrap();
    assert_eq!(parser.context(&chunks[0], 3), "COPY t, line 3: \"2,\"c\",d\"");
}

#[test]
fn any_bytes_give_the_same_outcome_in_any_chunks() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces =
        ["a", "1", "a long stretch of plain text", ",", "\t", "\"", "\\", ".", "\n", "\n", "\r\n", "\r", "é"];
    for _ in 0..1500 {
        let mut alphabet = pieces;
        random.shuffle(&mut alphabet);
        let file: String = (0..random.usize(..40)).map(|_| alphabet[random.usize(..5)]).collect();
        let options =
            random.choice(["", "header", "format=csv", "format=csv header", "format=csv escape=\\"]);
        load(&[Type::TEXT; 2][..random.usize(1..=2)], options.unwrap(), file);
    }
}

use super::*;

fn shape(sql: &str) -> Shape {
    let mut shape = Shape::default();
    assert!(shape.scan(sql), "{sql}");
    shape
}

#[test]
fn a_shape_lists_literals_with_their_classes() {
    use LiteralValue::*;
    let shape =
        shape(r#"select t1.a2, $1, "3", e'\'4', $$5$$ /* 6 */, -2147483648, 2147483648, .5e1, 'a''b';"#);
    let values: Vec<_> = shape.literals().map(|literal| literal.value).collect();
    assert_eq!(values, [Int4(i32::MIN), Int8(1 << 31), Numeric(".5e1"), String("a'b")]);
}

#[test]
fn a_shapes_literals_are_at_their_nodes_offsets() {
    let sql =
        "update t set a = a + -5, b=-6, c = c-7, d = -8::text where e between -9 and 10 and f = date 'x'";
    let (shape, tree) = (shape(sql), format!("{:?}", statement(sql)));
    assert_eq!(shape.literals().len(), 7);
    for ShapeLiteral { offset, value } in shape.literals() {
        let node = format!("Literal({value:?}), offset: {offset} ").replace("Int4", "Integer");
        assert!(tree.contains(&node), "{node}");
    }
}

#[test]
fn keys_are_equal_only_when_nothing_but_values_differs() {
    assert_eq!(shape("select a + 1, 'x'").key(), shape("select a + -22, 'yy';").key());
    for (one, other) in
        [("1", "1.0"), ("1", "'1'"), ("1::text", "-1 ::text"), ("a @1", "a @-1"), ("a1", "a2")]
    {
        assert_ne!(shape(&format!("select {one}")).key(), shape(&format!("select {other}")).key());
    }
}

#[test]
fn only_a_single_statement_has_a_shape() {
    assert!(Shape::default().scan("; select ';' ;; -- done"));
    for sql in ["", " ; -- nothing", "select 1; select 2", "select 'open", "select 1; /* open"] {
        assert!(!Shape::default().scan(sql), "{sql}");
    }
}

#[test]
fn a_statement_ends_at_a_semicolon_outside_quotes_and_parentheses() {
    assert_eq!(find_statement_end("select ';', (;); select"), StatementEnd::At(16));
    assert_eq!(find_statement_end(" -- ;"), StatementEnd::Blank);
    for (text, open) in [
        ("select 1", Open::Statement),
        ("select (1;", Open::Parenthesis),
        ("select (e'\\';", Open::String),
        ("select \";", Open::QuotedName),
        ("select $a$ $$;", Open::DollarString),
        ("/* /* */ ;", Open::Comment),
    ] {
        assert_eq!(find_statement_end(text), StatementEnd::Open(open), "{text}");
    }
}

#[test]
fn names_are_quoted_only_when_they_must_be() {
    let quoted = ["abc_1", "name", "select", "int", "Ab", "1a", "a\"b", ""].map(quote_identifier);
    assert_eq!(quoted.join(" "), r#"abc_1 name "select" "int" "Ab" "1a" "a""b" """#);
    assert_eq!(quote_literal(r"a'\"), r"E'a''\\'");
}

#[test]
fn lists_of_names_are_split_and_folded() {
    assert_eq!(split_names(r#" "$user" , Public,"a"",b""#, ',').unwrap(), ["$user", "public", "a\",b"]);
    for text in ["a,", "a b", "\"a", ",a"] {
        assert_eq!(split_names(text, ','), None, "{text}");
    }
    assert_eq!(parse_qualified_name("S.\"T\"").unwrap().to_string(), "s.T");
    assert_eq!(parse_qualified_name("").unwrap_err().code.as_str(), "42602");
}

use super::*;

#[test]
fn syntax_errors_name_the_token_and_its_offset() {
    for (sql, message, offset) in [
        ("selec 1", "syntax error at or near \"selec\"", 0),
        ("select 1 +", "syntax error at end of input", 10),
        ("select 1 < 2 < 3", "syntax error at or near \"<\"", 13),
        ("select * from (t)", "syntax error at or near \")\"", 16),
        ("create table select (a int)", "syntax error at or near \"select\"", 13),
        ("select 'a", "unterminated quoted string at or near \"'a\"", 7),
        ("grant /* a", "unterminated /* comment at or near \"/* a\"", 6),
        ("select 12ab", "trailing junk after numeric literal at or near \"12ab\"", 7),
        ("select \"\"", "zero-length delimited identifier at or near \"\"\"\"", 7),
        ("(select 1 limit 1) limit 2", "multiple LIMIT clauses not allowed", 25),
    ] {
        let error = parse(sql).unwrap_err();
        assert_eq!(
            (error.code.as_str(), error.message.as_str(), error.offset),
            ("42601", message, Some(offset))
        );
    }
}

#[test]
fn what_is_not_built_is_refused_by_name_and_spares_its_neighbours() {
    for (sql, feature) in [
        ("create server s foreign data wrapper w", "CREATE SERVER"),
        ("create rule r as on insert to t do (select 1; select 2)", "CREATE RULE"),
        ("create table t (a int) partition by hash (a)", "CREATE TABLE ... PARTITION BY"),
        ("load 'x'", "LOAD"),
    ] {
        let statements = parse(&format!("begin; {sql}; commit")).unwrap().statements;
        let [_, ParsedStatement { statement: Statement::Refused(error), .. }, _] = &statements[..] else {
            panic!("{statements:?}");
        };
        assert_eq!((error.code.as_str(), &error.message), ("0A000", &format!("{feature} is not supported")));
    }
}

#[test]
fn random_fragments_never_panic() {
    let fragments: Vec<_> =
        "select|from|(|)|,|;|'|\"|e'|u&'|\\|\\u|d800|$|$$|1|0x|.|-|--|/*|*/|é| |\n|a|::|[|]|\
        create table |generated |as |interval |float|uescape |order by |join |set |in "
            .split('|')
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut shape = Shape::default();
    for _ in 0..30_000 {
        let tail: String =
            (0..random.usize(..9)).map(|_| fragments[random.usize(..fragments.len())]).collect();
        for sql in [format!("select {tail}"), format!("create table t (a int {tail}"), tail] {
            let is_single = shape.scan(&sql);
            if let Ok(parsed) = parse(&sql) {
                assert!(!is_single || parsed.statements.len() == 1, "{sql}");
            }
            find_statement_end(&sql);
            split_names(&sql, '.');
        }
    }
}

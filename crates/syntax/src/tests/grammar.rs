use super::*;

/// Each line holds two spellings of one thing, with `==` between them.
fn assert_same_trees(prefix: &str, pairs: &str) {
    for line in pairs.lines() {
        let (left, right) = line.split_once(" == ").unwrap();
        assert_eq!(structure(&format!("{prefix} {left}")), structure(&format!("{prefix} {right}")), "{line}");
    }
}

#[test]
fn operators_bind_as_in_postgresql() {
    assert_same_trees(
        "select",
        "a + b * c ^ d ^ e == a + (b * ((c ^ d) ^ e))
        -a ^ b == (-a) ^ b
        -1::text == -(1::text)
        a || b + c < d == (a || (b + c)) < d
        not a = b is null and c or d == ((not ((a = b) is null)) and c) or d
        a = b like c || d == a = (b like (c || d))
        a between b and c and d == (a between b and c) and d
        a is null is null == (a is null) is null
        a=-1 == a = (-1)
        a != b == a <> b
        @ a + b == @ (a + b)
        a operator(+) b * c == a + (b * c)
        -a collate c == (-a) collate c
        1 and, 2 is == 1 as and, 2 as is",
    );
}

#[test]
fn special_syntax_becomes_calls_operators_and_casts() {
    assert_same_trees(
        "select",
        "extract(YEAR from a) == pg_catalog.extract('year', a)
        substring(a for 2 from 1) == pg_catalog.substring(a, 1, 2)
        substring(a for 2) == pg_catalog.substring(a, 1, 2::int)
        trim(leading 'x' from a) == pg_catalog.ltrim(a, 'x')
        position(a in b) == pg_catalog.position(b, a)
        overlay(a placing b from 1) == pg_catalog.overlay(a, b, 1)
        a at time zone b == pg_catalog.timezone(b, a)
        a not ilike b escape c == a !~~* pg_catalog.like_escape(b, c)
        a similar to b == a ~ pg_catalog.similar_to_escape(b)
        a not in ((select 1)) == not a = any (select 1)
        (a, b) overlaps (c, d) == pg_catalog.overlaps(a, b, c, d)
        date '2020-01-01' == '2020-01-01'::date
        char 'ab' == 'ab'::pg_catalog.bpchar
        a::char == a::pg_catalog.bpchar(1)
        a::float(24) == a::pg_catalog.float4
        a::national character varying(3) array == a::pg_catalog.varchar(3)[]
        timestamp(3) with time zone 'x' == 'x'::pg_catalog.timestamptz(3)
        interval '1' day to second(2) == '1'::pg_catalog.interval(7176, 2)",
    );
}

#[test]
fn literals_and_names_are_decoded() {
    assert_same_trees(
        "select",
        r#"0x_1F, 0o17, 0b11, 1_000 == 31, 15, 3, 1000
        E'\x41\101\u00e9\'\uD83D\uDE00' == 'AAé''😀'
        U&'d!0061t!+000061!!' uescape '!' == 'data!'
        $a$ $$'$a$ == ' $$'''
        U&"\0041", Ab /* a /* nested */ comment */ == "A", "ab""#,
    );
    assert_eq!(structure("select 'a' -- gap\n 'b'"), structure("select 'ab'"));
    let least = parse_expression("-9223372036854775808").unwrap();
    assert!(matches!(least.kind, ExprKind::Literal(Literal::Integer(i64::MIN))));
}

#[test]
fn equivalent_statements_have_one_tree() {
    assert_same_trees(
        "",
        "table t == select * from only t
        select 1 union select 2 intersect select 3 == (select 1) union (select 2 intersect select 3)
        (select 1 order by 1) limit 1 == select 1 order by 1 fetch first row only
        select ((select 1) union select 2) == select (select 1 union select 2)
        select from (((select 1)) limit 1) x == select from (select 1 limit 1) as x
        select from a join b join c on p on q == select from a inner join (b join c on p) on q
        select from a cross join b left join c on p == select from (a cross join b) left outer join c on p
        select from t group by (a, b), c == select from t group by a, b, c
        select 1 into temp t == create temporary table t as select 1
        update t set (a, b) = (1, default) == update t set a = 1, b = default
        copy t from stdin csv header null as '' == copy t from stdin (format csv, header, null '')
        vacuum full analyse t == vacuum (full, analyze) t
        explain analyze (select 1) == explain (analyze) select 1
        set time zone 'UTC' == set session timezone to 'UTC'
        fetch last in c == fetch absolute -1 c
        end work and no chain == commit",
    );
}

#[test]
fn statements_know_their_spans() {
    let sql = "; select 1 ; /* gap */ grant all on t to u;begin -- end";
    let texts: Vec<_> = parse(sql).unwrap().statements.into_iter().map(|parsed| &sql[parsed.span]).collect();
    assert_eq!(texts, ["select 1", "grant all on t to u", "begin"]);
}

#[test]
fn long_names_are_truncated_with_a_notice() {
    let sql = format!("select {}", "é".repeat(40));
    assert_eq!(parse(&sql).unwrap().notices.len(), 1);
    assert_eq!(structure(&sql), structure(&format!("select {}", "é".repeat(31))));
}

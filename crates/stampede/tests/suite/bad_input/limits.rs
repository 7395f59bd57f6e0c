//! Input past a limit is refused at once, and large input below the limits takes linear time.

use std::time::Duration;

use libtest_mimic::Trial;

use super::target::Target;
use crate::process::{Site, is_full_size, size};

/// Clock ticks are coarse, and caches are cold.
const NOISE: Duration = Duration::from_millis(500);

pub fn trials() -> Vec<Trial> {
    let mut trials = crate::trials![
        huge_input_is_refused_and_other_sessions_go_on,
        a_false_length_or_invalid_text_is_refused,
        long_queries_take_linear_time,
        long_chains_of_joins_take_at_most_quadratic_time,
        large_schemas_take_linear_time,
    ];
    if is_full_size() {
        trials.extend(crate::trials![a_row_too_large_for_a_message_is_refused]);
    }
    trials
}

/// `count` copies of `item`, with each one's number for `#`.
fn list(count: usize, item: &str, separator: &str) -> String {
    (1..=count).map(|number| item.replace('#', &number.to_string())).collect::<Vec<_>>().join(separator)
}

fn nested(depth: usize, open: &str, core: &str, close: &str) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

fn huge_input_is_refused_and_other_sessions_go_on() {
    let mut target = Target::start();
    let mut other = target.server.connect();
    other.query("BEGIN; CREATE TABLE kept AS SELECT 1").unwrap();
    let functions = "CREATE FUNCTION in_sql(n int) RETURNS int LANGUAGE sql AS 'SELECT in_sql(n + 1)';
        CREATE FUNCTION in_plpgsql() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN in_plpgsql(); END';
        CREATE TABLE echo (a int);
        CREATE FUNCTION echo() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO echo VALUES (1); END';
        CREATE TRIGGER echo AFTER INSERT ON echo EXECUTE FUNCTION echo()";
    target.query(functions).unwrap();
    let cases = [
        (format!("SELECT {}", nested(200_000, "(", "1", ")")), "54001"),
        (format!("SELECT {}", nested(50_000, "(SELECT ", "1", ")")), "54001"),
        (format!("SELECT {}", nested(50_000, "NOT ", "true", "")), "54001"),
        (format!("SELECT 1{}", "+1".repeat(2_000_000)), "54001"),
        (format!("DO '{}'", nested(50_000, "BEGIN ", "", "END; ")), "54001"),
        ("SELECT in_sql(1)".into(), "54001"),
        ("SELECT in_plpgsql()".into(), "54001"),
        ("INSERT INTO echo VALUES (1)".into(), "54001"),
        ("SELECT repeat('[', 1000000)::jsonb".into(), "54001"),
        ("SELECT repeat('{', 1000000)::int[]".into(), "54000"),
        ("SELECT 'a' ~ repeat('(', 1000000)".into(), "2201B"),
        ("SELECT repeat('ab', 1000000000)".into(), "54000"),
        ("SELECT lpad('a', 2000000000)".into(), "54000"),
        ("SELECT replace(repeat('a', 50000), 'a', repeat('b', 50000))".into(), "54000"),
        ("SELECT array_fill(1, ARRAY[2000000000])".into(), "54000"),
        ("SELECT 10::numeric ^ 2000000000".into(), "22003"),
        ("SELECT localtimestamp AT TIME ZONE interval '-2147483648 s'".into(), "22023"),
        ("SELECT 9::float8 ^ 9999".into(), "22003"),
        ("SELECT factorial(1000000000)".into(), "22003"),
    ];
    for (sql, code) in &cases {
        assert_eq!(target.query(sql).map(drop), Err(code.to_string()), "{:.60}", sql);
    }
    assert_eq!(other.query("COMMIT; TABLE kept").unwrap(), ["1"]);
    target.finish();
}

fn a_false_length_or_invalid_text_is_refused() {
    let target = Target::start();
    for length in [0, 3, 2_000_000_000, u32::MAX] {
        let mut client = target.server.connect();
        client.write(&[b"Q", &length.to_be_bytes()[..], b"SELECT 1\0"].concat()).unwrap();
        assert_eq!(client.read_until_ready().unwrap_err(), "08P01");
    }
    let mut boaster = target.server.connect();
    boaster.write(&[b"Q", &1_000_000_000_u32.to_be_bytes()[..], b"SELECT"].concat()).unwrap();

    let mut client = target.server.connect();
    client.send(b'Q', b"SELECT '\xC3\x28'\0").unwrap();
    assert_eq!(client.read_until_ready().unwrap_err(), "22021");
    assert_eq!(client.query("SELECT 1").unwrap(), ["1"]);
    assert!(target.server.memory_bytes() < 200 << 20);
    target.finish();
}

/// This takes 2 GB of memory.
fn a_row_too_large_for_a_message_is_refused() {
    let site = Site::new();
    let sql = format!("SELECT {} FROM repeat('x', 1000000) AS r", list(1100, "r", ","));
    assert_eq!(site.serve(&[]).connect().query(&sql).map(drop), Err("54000".into()));
}

type Case<'a> = (usize, &'a dyn Fn(usize) -> String);

/// Quadratic work would take a hundred times as long.
fn assert_linear(cases: &[Case]) {
    assert_growth(cases, 25);
}

/// Runs `sql` of a tenth of `size`, and then of all of it, which may take `factor` times as long.
fn assert_growth(cases: &[Case], factor: u32) {
    let mut target = Target::start();
    target.query("CREATE TABLE t AS SELECT generate_series(1, 100) AS a; CREATE INDEX ON t (a)").unwrap();
    let mut slow = Vec::new();
    for &(size, sql) in cases {
        let [small, large] = [size / 10, size].map(|size| {
            let before = target.server.cpu_time();
            assert_eq!(target.query(&sql(size)).map(drop), Ok(()), "{}", sql(2));
            target.server.cpu_time() - before
        });
        if large > factor * small + NOISE {
            slow.push(format!("{small:?}, then {large:?}: {}", sql(2)));
        }
    }
    assert!(slow.is_empty(), "{slow:#?}");
    target.finish();
}

fn long_queries_take_linear_time() {
    assert_linear(&[
        (1000, &|size| list(size, "SELECT a + # FROM t", " UNION ")),
        (1000, &|size| list(size, "SELECT #", " UNION ALL ")),
        (100_000, &|size| format!("SELECT * FROM t WHERE a IN ({})", list(size, "#", ","))),
        (100_000, &|size| format!("SELECT count(*) FROM (VALUES {}) v", list(size, "(#, 'x')", ","))),
        (5000, &|size| format!("SELECT * FROM t WHERE {}", list(size, "a = #", " OR "))),
        (5000, &|size| format!("SELECT * FROM t WHERE {}", list(size, "a <> #", " AND "))),
        (5000, &|size| format!("SELECT CASE {} END FROM t", list(size, "WHEN a = # THEN #", " "))),
        (1000, &|size| format!("WITH {} TABLE t", list(size, "c# AS (TABLE t)", ","))),
    ]);
}

fn long_chains_of_joins_take_at_most_quadratic_time() {
    let chain = |size, join| format!("SELECT count(*) FROM t {}", list(size, join, " "));
    let cases: [Case; _] = [
        (300, &|size| chain(size, "LEFT JOIN t AS t# USING (a)")),
        (300, &|size| chain(size, "LEFT JOIN (SELECT a + 1 AS b FROM t) AS t# ON t#.b = t.a")),
    ];
    assert_growth(&cases, 150);
}

fn large_schemas_take_linear_time() {
    let in_schema = |objects: String| format!("CREATE SCHEMA s; {objects}; DROP SCHEMA s CASCADE");
    assert_linear(&[
        (size(1000, 18_000), &|count| in_schema(list(count, "CREATE VIEW s.v# AS TABLE t", ";"))),
        (size(300, 6000), &|count| in_schema(list(count, "CREATE TABLE s.t# (a serial PRIMARY KEY)", ";"))),
    ]);
}

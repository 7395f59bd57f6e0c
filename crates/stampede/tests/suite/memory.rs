//! Statements that would take more memory than there is. Each fails alone, and gives back what it took.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use libtest_mimic::Trial;

use crate::process::{Site, size};

const OUT_OF_MEMORY: &str = "53200";
/// The system refuses the server any more, so a fault here ends it and spares the machine.
const CAP_BYTES: u64 = 4 << 30;
const SETTINGS: [&str; 4] =
    ["shared_buffers=8MB", "total_work_mem=16MB", "total_value_mem=48MB", "worker_threads=1"];
const CEILING_BYTES: u64 = 64 << 20;

/// A thousand rows, which share one large value.
const ROWS: &str = "(SELECT i, repeat('x', 5000000) AS same FROM generate_series(1, 1000) i OFFSET 0) r";
const OWN: &str = "repeat('x', 5000000 + i)";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        each_way_to_gather_large_values_fails_with_an_error,
        many_greedy_sessions_leave_short_statements_alone,
        the_default_ceiling_is_below_what_the_system_allows,
    ]
}

fn greedy_statements() -> Vec<String> {
    let outputs = [
        OWN,
        "same",
        "upper(same)",
        "ARRAY[same]",
        "ROW(same, i)",
        "to_jsonb(same)",
        "array_agg(same)",
        "string_agg(same, '')",
        "jsonb_agg(same)",
        "lag(same) OVER ()",
        "(SELECT same WHERE i > 0)",
        "percentile_disc(0.5) WITHIN GROUP (ORDER BY same)",
    ];
    let loops = [
        format!("list[i] := {OWN}"),
        format!("value := {OWN}; name := NULL; OPEN name FOR SELECT value"),
        "PERFORM set_config('app.n' || i, repeat('x', 1000000), true)".into(),
    ];
    let in_loop = |step| {
        format!(
            "DO $$DECLARE list text[]; value text; name refcursor; BEGIN FOR i IN 1..5000 LOOP {step}; END LOOP; END$$"
        )
    };
    let others = [
        format!("SELECT same, i FROM {ROWS} ORDER BY -i"),
        format!("SELECT max(same) FROM {ROWS} GROUP BY i"),
        format!("SELECT ARRAY(SELECT same FROM {ROWS})"),
        format!("COPY (SELECT same FROM {ROWS}) TO STDOUT (FORMAT binary)"),
        format!("SELECT {} FROM repeat('x', 5000000) r", ["r"; 1000].join(", ")),
        "SELECT string_to_array(repeat('x', 10000000), NULL)".into(),
        "SELECT array_fill(1, ARRAY[100000000])".into(),
        "DO 'DECLARE list int[] = ARRAY[1]; BEGIN list[100000000] = 1; END'".into(),
        "CREATE FUNCTION deeper(t text) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN deeper(t || 1); END';
            SELECT deeper(repeat('x', 2000000))"
            .into(),
    ];
    let queries = outputs.map(|output| format!("SELECT {output} FROM {ROWS}"));
    queries.into_iter().chain(loops.map(in_loop)).chain(others).collect()
}

fn each_way_to_gather_large_values_fails_with_an_error() {
    let site = Site::with_memory(CAP_BYTES);
    let server = site.serve(&SETTINGS);
    let mut client = server.connect();
    client.query("BEGIN; CREATE TABLE kept AS SELECT 1; SAVEPOINT s").unwrap();
    for sql in greedy_statements() {
        assert_eq!(client.query(&sql).map(drop), Err(OUT_OF_MEMORY.into()), "{sql:.200}");
        client.query("ROLLBACK TO s").unwrap();
        let needs_room = client.query("SELECT octet_length(repeat('x', 9000000))");
        assert_eq!(needs_room, Ok(vec!["9000000".into()]), "after {sql:.200}");
    }
    assert_eq!(client.query("COMMIT; TABLE kept").unwrap(), ["1"]);
    assert!(server.peak_memory_bytes() < 6 * CEILING_BYTES, "{}", server.peak_memory_bytes());
}

fn many_greedy_sessions_leave_short_statements_alone() {
    let site = Site::with_memory(CAP_BYTES);
    let server = site.serve(&SETTINGS);
    let (mut modest, is_over) = (server.connect(), AtomicBool::new(false));
    modest.query("CREATE TABLE t AS SELECT a, md5(a::text) AS b FROM generate_series(1, 3000) a").unwrap();
    thread::scope(|scope| {
        let start = |_| {
            let mut client = server.connect();
            scope.spawn(move || {
                let sql = format!("SELECT {OWN} FROM generate_series(1, 1000) i");
                (0..size(5, 200)).all(|_| client.query(&sql).is_err_and(|code| code == OUT_OF_MEMORY))
            })
        };
        let greedy: Vec<_> = (0..8).map(start).collect();
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                let sql = "UPDATE t SET a = -a WHERE a % 500 = 0; SELECT count(DISTINCT b) FROM t";
                assert_eq!(modest.query(sql).unwrap(), ["3000"]);
            }
        });
        let outcomes: Vec<_> = greedy.into_iter().map(|session| session.join().ok()).collect();
        is_over.store(true, Relaxed);
        assert_eq!(outcomes, [Some(true); 8]);
    });
}

fn the_default_ceiling_is_below_what_the_system_allows() {
    let site = Site::with_memory(CAP_BYTES);
    let server = site.serve(&["worker_threads=1"]);
    let mut client = server.connect();
    for output in [
        "repeat('x', 1e9::int)",
        "repeat('x', 100000000 + i)",
        "string_agg(repeat('x', 9e6::int), '') OVER (ORDER BY i)",
    ] {
        let sql = format!("SELECT {output} FROM generate_series(1, 100) i");
        assert_eq!(client.query(&sql).map(drop), Err(OUT_OF_MEMORY.into()), "{sql}");
    }
}

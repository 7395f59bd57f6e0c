//! Mutants of stored pages whose checksums are right. Reading one may fail or give nonsense, but does no more.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use stampede_fuzz::{Rng, change_bytes, pick};

use super::target::Target;
use crate::disk::{PAGE_BYTES, seal};

const HEADER_BYTES: usize = 16;
const TABLES: usize = 4;

const CREATE: &str =
    "CREATE TABLE t# AS SELECT a, nullif(md5(a::text), md5('7')) AS b, a / 3.0 AS c, ARRAY[a] AS d
        FROM generate_series(1, 700) a;
    UPDATE t# SET b = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 600) n) WHERE a = 1;
    CREATE INDEX ON t# (b) INCLUDE (c); CREATE INDEX ON t# USING hash (a)";
const READS: [&str; 4] = [
    "TABLE t#",
    "SET enable_seqscan = off; SELECT b, c FROM t# ORDER BY b",
    "SET enable_seqscan = off; SELECT * FROM t# WHERE b > '4' ORDER BY b DESC",
    "SET enable_seqscan = off; SELECT * FROM t# WHERE a IN (1, 200, 400, 600)",
];

pub fn trials() -> Vec<Trial> {
    crate::trials![reading_a_mutant_page_never_ends_or_stalls_the_server]
}

/// Changes one page of the file, mostly near its start, where the counts and offsets are.
fn damage(path: &Path, original: &[u8], random: &mut Rng) {
    let mut bytes = original.to_vec();
    let number = random.usize(..bytes.len() / PAGE_BYTES);
    let page = &mut bytes[number * PAGE_BYTES..][..PAGE_BYTES];
    for _ in 0..random.u8(1..6) {
        let parts = [HEADER_BYTES..HEADER_BYTES + 64, HEADER_BYTES..1024, HEADER_BYTES..PAGE_BYTES];
        let part = pick(random, &parts).clone();
        change_bytes(random, &mut page[part]);
    }
    seal(page, number);
    fs::write(path, bytes).unwrap();
}

fn reading_a_mutant_page_never_ends_or_stalls_the_server() {
    let (mut target, mut random) = (Target::start(), stampede_fuzz::random());
    let for_each_table =
        |sql: &'static str| (0..TABLES).map(move |table| sql.replace('#', &table.to_string()));
    for_each_table(CREATE).for_each(|sql| drop(target.query(&sql).unwrap()));
    let list = "SELECT 'base/' || d.oid || '.' || relfilenode FROM pg_class, pg_database d
        WHERE relnamespace = 'public'::regnamespace AND datname = 'postgres'";
    let (names, mut files) = (target.query(list).unwrap(), Vec::new());
    target.restart_after(|data| {
        files.extend(names.iter().map(|name| (data.join(name), fs::read(data.join(name)).unwrap())));
    });
    target.allow_internal_errors();
    for _ in 0..stampede_fuzz::rounds(3) {
        target
            .restart_after(|_| files.iter().for_each(|(path, original)| damage(path, original, &mut random)));
        READS.into_iter().flat_map(for_each_table).for_each(|sql| target.query_briefly(&sql));
    }
    target.restart_after(|_| files.iter().for_each(|(path, original)| fs::write(path, original).unwrap()));
    target.finish();
}

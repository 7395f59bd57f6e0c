//! Damaged bytes are reported with their place, and never returned as data. The pager tests this for the log.

use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use stampede_base::sqlstate::{DATA_CORRUPTED, INDEX_CORRUPTED, OBJECT_NOT_IN_PREREQUISITE_STATE};
use stampede_disk::{Disk, Mode, SimDisk};
use stampede_types::COLLATOR_VERSION;

use super::simulated::{Database, ROOT};
use super::{PAGE_BYTES, seal};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_flipped_bit_in_a_page_is_reported_with_its_file_and_block,
        a_page_that_has_become_zeros_is_reported_with_its_file_and_block,
        a_write_that_meets_a_damaged_index_fails_until_that_is_rebuilt,
        an_index_that_another_collator_built_is_refused_until_it_is_rebuilt,
        a_flipped_bit_in_a_temporary_file_is_reported_with_its_offset,
        a_mutant_settings_file_is_read_or_refused,
    ]
}

fn path_of(database: &mut Database, relation: &str) -> PathBuf {
    let sql = format!(
        "SELECT d.oid || '.' || relfilenode FROM pg_class, pg_database d WHERE relname = '{relation}' AND datname = 'postgres'"
    );
    [ROOT, "base", &database.query(&sql).unwrap()[0]].iter().collect()
}

fn flip(disk: &SimDisk, path: &Path, bit: u64) {
    let (file, mut byte) = (disk.open(path, Mode::Existing).unwrap(), [0]);
    file.read_exact_at(&mut byte, bit / 8).unwrap();
    file.write_at(&[byte[0] ^ 1 << (bit % 8)], bit / 8).unwrap();
}

fn a_flipped_bit_in_a_page_is_reported_with_its_file_and_block() {
    let (mut database, mut random) = (Database::open(&SimDisk::new(0)).unwrap(), stampede_fuzz::random());
    let create = "CREATE TABLE t AS SELECT a, md5(a::text) AS b FROM generate_series(1, 1500) a; CREATE INDEX i ON t (b)";
    database.query(create).unwrap();
    let readers =
        [("t", "SELECT max(t::text) FROM t"), ("i", "SET enable_seqscan = off; SELECT b FROM t ORDER BY b")];
    let files = readers.map(|(relation, reader)| {
        let path = path_of(&mut database, relation);
        (path, reader, database.query(reader).unwrap())
    });
    let disk = database.shut_down();
    for (path, reader, rows) in files.iter().cycle().take(stampede_fuzz::rounds(6)) {
        let bit = random.u64(..8 * disk.open(path, Mode::ReadOnly).unwrap().size_bytes().unwrap());
        let place = format!("block {} of file \"{}\"", bit as usize / 8 / PAGE_BYTES, path.display());
        flip(&disk, path, bit);
        let mut database = Database::open(&disk).unwrap();
        match database.query(reader) {
            Ok(found) => assert_eq!(&found, rows, "a page that the query has no need of"),
            Err(error) => assert!(error.code == DATA_CORRUPTED && error.message.ends_with(&place), "{error}"),
        }
        let problems = database.engine.check().unwrap().problems;
        assert!(problems.iter().any(|problem| problem.ends_with(&place)), "{place}: {problems:?}");
        flip(&database.shut_down(), path, bit);
    }
}

/// The write's rollback meets the same page, and so does recovery.
fn a_write_that_meets_a_damaged_index_fails_until_that_is_rebuilt() {
    let writes = ["INSERT INTO t TABLE t", "UPDATE t SET b = b || 'x'", "DELETE FROM t"];
    let lookups = "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
        SELECT count(*) FROM generate_series(1, 1500) n JOIN t ON b = md5(n::text)";
    for (round, write) in writes.into_iter().cycle().take(6).enumerate() {
        let (method, block) = (["btree", "hash"][round % 2], round as u64 % 4);
        let mut database = Database::open(&SimDisk::new(0)).unwrap();
        let create = "CREATE TABLE t AS SELECT md5(a::text) AS b FROM generate_series(1, 1500) a";
        database.query(&format!("{create}; CREATE INDEX i ON t USING {method} (b)")).unwrap();
        let path = path_of(&mut database, "i");
        let disk = database.shut_down();
        flip(&disk, &path, block * 8 * PAGE_BYTES as u64 + 900);

        let mut database = Database::open(&disk).unwrap();
        assert_eq!(database.query(write).unwrap_err().code, DATA_CORRUPTED, "{write}");
        assert_eq!(database.query(lookups).unwrap_err().code, INDEX_CORRUPTED, "{write}");
        database.query("CREATE TABLE flushed ()").unwrap();
        let mut database = Database::open(&database.cut_power()).unwrap();
        assert_eq!(database.query(lookups).unwrap_err().code, INDEX_CORRUPTED, "{write}");
        database.query("REINDEX INDEX i").unwrap();
        assert_eq!(database.query(lookups).unwrap(), ["1500"]);
        assert!(database.engine.check().unwrap().problems.is_empty());
    }
}

/// However the page came to be written, and whatever ended the server after that.
fn a_page_that_has_become_zeros_is_reported_with_its_file_and_block() {
    let endings: [fn(Database) -> SimDisk; 2] = [Database::shut_down, Database::cut_power];
    for (rows, end) in [100, 1200].into_iter().flat_map(|rows| endings.map(|end| (rows, end))) {
        let mut database = Database::open(&SimDisk::new(0)).unwrap();
        let fill = format!("INSERT INTO t SELECT repeat('x', 900) FROM generate_series(1, {rows})");
        database.query(&format!("CREATE TABLE t (a text); {fill}")).unwrap();
        let path = path_of(&mut database, "t");
        let disk = Database::open(&end(database)).unwrap().shut_down();
        disk.open(&path, Mode::Existing).unwrap().write_at(&[0; PAGE_BYTES], 2 * PAGE_BYTES as u64).unwrap();

        let error = Database::open(&disk).unwrap().query("SELECT count(*) FROM t").unwrap_err();
        let place = format!("block 2 of file \"{}\"", path.display());
        assert!(error.code == DATA_CORRUPTED && error.message.ends_with(&place), "{error}");
    }
}

/// Changes every collator version that the catalog has recorded, as if an earlier release had written it.
fn backdate_collations(disk: &SimDisk) {
    let (recorded, base) = (format!("\"version\":\"{COLLATOR_VERSION}"), Path::new(ROOT).join("base"));
    for name in disk.list(&base).unwrap() {
        let file = disk.open(&base.join(name), Mode::Existing).unwrap();
        let mut bytes = vec![0; file.size_bytes().unwrap() as usize];
        file.read_exact_at(&mut bytes, 0).unwrap();
        for (number, page) in bytes.chunks_mut(PAGE_BYTES).enumerate() {
            while let Some(at) = page.windows(recorded.len()).position(|text| text == recorded.as_bytes()) {
                page[at + recorded.len() - COLLATOR_VERSION.len()] = b'0';
                seal(page, number);
            }
        }
        file.write_at(&bytes, 0).unwrap();
    }
}

fn an_index_that_another_collator_built_is_refused_until_it_is_rebuilt() {
    let mut database = Database::open(&SimDisk::new(0)).unwrap();
    let create = "CREATE TABLE t (a text COLLATE \"en-x-icu\"); INSERT INTO t VALUES ('B'), ('a'); CREATE INDEX i ON t (a);
        CREATE TABLE plain AS TABLE t; CREATE INDEX ON plain (a text_pattern_ops)";
    database.query(create).unwrap();
    let disk = database.shut_down();
    backdate_collations(&disk);

    let mut database = Database::open(&disk).unwrap();
    for sql in ["SELECT a FROM t ORDER BY a", "INSERT INTO t VALUES ('c')"] {
        assert_eq!(database.query(sql).unwrap_err().code, OBJECT_NOT_IN_PREREQUISITE_STATE, "{sql}");
    }
    assert_eq!(database.query("SELECT a FROM plain ORDER BY a").unwrap(), ["a", "B"]);
    database.query("REINDEX INDEX i").unwrap();
    let mut database = Database::open(&database.shut_down()).unwrap();
    assert_eq!(database.query("SET enable_seqscan = off; SELECT a FROM t ORDER BY a").unwrap(), ["a", "B"]);
}

fn a_flipped_bit_in_a_temporary_file_is_reported_with_its_offset() {
    let mut database = Database::open(&SimDisk::new(0)).unwrap();
    database
        .query("CREATE TABLE t AS SELECT repeat(md5(a::text), 9) AS b FROM generate_series(1, 4000) a")
        .unwrap();
    database.disk.damage_temporary_files();
    for sql in
        ["SELECT b FROM t ORDER BY b", "CREATE INDEX ON t (b)", "SELECT b FROM t JOIN t AS u USING (b)"]
    {
        let error = database.query(sql).map(drop).expect_err(sql);
        assert_eq!(error.code, DATA_CORRUPTED, "{error}");
        assert!(error.message.contains("at offset") && error.message.ends_with("\"/data/tmp\""), "{error}");
    }
}

fn a_mutant_settings_file_is_read_or_refused() {
    let database = Database::open(&SimDisk::new(0)).unwrap();
    let corpus = [
        "work_mem = 4MB # a note\nsearch_path '\"$user\", a'\napp.name = 'it''s \\101\\n'\nstatement_timeout = '1.5min'",
        "datestyle = 'iso, dmy'\ntimezone = '<+03>-3'\ncpu_tuple_cost = 1e-2\nmax_connections = 0x10\ninclude 'postgresql.conf'",
    ];
    let file = database.disk.open(&Path::new(ROOT).join("postgresql.conf"), Mode::Existing).unwrap();
    stampede_fuzz::check(&corpus, 200, |text| {
        file.set_size(0).and_then(|()| file.write_at(text, 0)).unwrap();
        database.engine.reload();
    });
}

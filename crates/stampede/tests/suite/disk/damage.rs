//! Damaged bytes are reported with their place, and never returned as data. The pager tests this for the log.

use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_disk::{Disk, Mode, SimDisk};

use super::simulated::{Database, ROOT};

const PAGE_BYTES: u64 = 16 << 10;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_flipped_bit_in_a_page_is_reported_with_its_file_and_block,
        a_flipped_bit_in_a_temporary_file_is_reported_with_its_offset,
        a_mutant_settings_file_is_read_or_refused,
    ]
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
        let sql = format!("SELECT d.oid || '.' || relfilenode FROM pg_class, pg_database d WHERE relname = '{relation}' AND datname = 'postgres'");
        let path: PathBuf = [ROOT, "base", &database.query(&sql).unwrap()[0]].iter().collect();
        (path, reader, database.query(reader).unwrap())
    });
    let disk = database.shut_down();
    for (path, reader, rows) in files.iter().cycle().take(stampede_fuzz::rounds(6)) {
        let bit = random.u64(..8 * disk.open(path, Mode::ReadOnly).unwrap().size_bytes().unwrap());
        let place = format!("block {} of file \"{}\"", bit / 8 / PAGE_BYTES, path.display());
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

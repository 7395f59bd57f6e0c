//! A real file system that fills up: a small tmpfs, which only root can mount.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use libtest_mimic::{Completion, Trial};
use rustix::process::Signal;

use crate::client::Client;
use crate::process::{Site, wait_until};

const SIZE: &str = "size=96m";
const SETTINGS: [&str; 3] = ["shared_buffers=4MB", "max_wal_size=32MB", "work_mem=64kB"];
const DISK_FULL: &str = "53100";
const ADD_ROWS: &str = "INSERT INTO log SELECT repeat(md5(a::text), 30) FROM generate_series(1, 500) a";

type Test = (&'static str, fn(&Site));

pub fn trials() -> Vec<Trial> {
    let tests: [Test; 4] = [
        ("a_full_disk_fails_only_writes_until_there_is_room", fill_and_empty),
        ("a_full_disk_lets_the_server_restart_and_a_table_be_dropped", restart_and_drop),
        ("a_full_disk_gets_the_spare_log_back", give_back_log),
        ("a_full_disk_refuses_rows_for_a_hole_in_a_table", fill_a_hole),
    ];
    let trial = |(name, test): Test| {
        Trial::ignorable_test(format!("disk::full::{name}"), move || {
            let site = Site::new();
            let Some(_mounted) = Mount::new(site.path("data")) else {
                return Ok(Completion::ignored_with("a tmpfs cannot be mounted here"));
            };
            test(&site);
            Ok(Completion::Completed)
        })
    };
    tests.into_iter().map(trial).collect()
}

struct Mount(PathBuf);

impl Mount {
    fn new(path: PathBuf) -> Option<Self> {
        fs::create_dir(&path).unwrap();
        let mut mount = Command::new("mount");
        mount.args(["-t", "tmpfs", "-o", SIZE, "tmpfs"]).arg(&path).stderr(Stdio::null());
        mount.status().is_ok_and(|status| status.success()).then(|| Self(path))
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg(&self.0).status();
    }
}

fn count(client: &mut Client, table: &str) -> usize {
    client.query(&format!("SELECT count(*) FROM {table}")).unwrap()[0].parse().unwrap()
}

/// Takes all the room that is left, and returns the file that holds it.
fn fill(site: &Site) -> PathBuf {
    let ballast = site.path("data/ballast");
    let mut file = File::options().append(true).create(true).open(&ballast).unwrap();
    let filled = io::copy(&mut io::repeat(1).take(128 << 20), &mut file);
    assert_eq!(filled.unwrap_err().kind(), io::ErrorKind::StorageFull);
    ballast
}

fn repeat_until_full(client: &mut Client, sql: &str) {
    let failure = (0..5000).find_map(|_| client.query(sql).err());
    assert_eq!(failure.as_deref(), Some(DISK_FULL), "{sql}");
}

fn fill_and_empty(site: &Site) {
    let mut server = site.serve(&SETTINGS);
    let (mut client, mut unfinished) = (server.connect(), server.connect());
    let create = "CREATE TABLE t AS SELECT a, md5(a::text) AS b FROM generate_series(1, 10000) a;
        CREATE INDEX ON t (a); CREATE TABLE log (line text)";
    client.query(create).unwrap();
    unfinished.query("BEGIN; UPDATE t SET a = -a WHERE a <= 2000").unwrap();

    let ballast = fill(site);
    let batches = (0..200).take_while(|_| client.query(ADD_ROWS).is_ok()).count();
    for sql in
        [ADD_ROWS, "CREATE INDEX ON log (line)", "CREATE TABLE u AS TABLE t", "SELECT * FROM t ORDER BY b"]
    {
        assert_eq!(client.query(sql).map(drop), Err(DISK_FULL.into()), "{sql}");
    }
    assert_eq!(count(&mut client, "log"), 500 * batches);
    unfinished.query("ROLLBACK").unwrap();
    assert_eq!(count(&mut client, "t WHERE a > 0"), 10_000);

    fs::remove_file(&ballast).unwrap();
    wait_until(|| client.query(ADD_ROWS).is_ok());
    client.query("CREATE INDEX ON t (b); CHECKPOINT").unwrap();
    server.stop(Signal::KILL);
    assert_eq!(count(&mut site.serve(&SETTINGS).connect(), "log"), 500 * (batches + 1));
    site.assert_sound();
}

fn restart_and_drop(site: &Site) {
    let mut server = site.serve(&SETTINGS);
    let mut client = server.connect();
    client
        .query(&format!("CREATE TABLE log (line text); {ADD_ROWS}; CREATE TABLE spare AS TABLE log"))
        .unwrap();
    fill(site);
    client.query("CHECKPOINT").unwrap();
    server.stop(Signal::INT);
    fill(site);

    let server = site.serve(&SETTINGS);
    let mut client = server.connect();
    assert_eq!(count(&mut client, "log"), 500);
    repeat_until_full(&mut client, "UPDATE log SET line = reverse(line)");
    repeat_until_full(&mut client, "UPDATE log SET line = reverse(line) WHERE ctid = '(0,1)'");
    client.query("DROP TABLE spare").unwrap();
}

fn give_back_log(site: &Site) {
    let server = site.serve(&["shared_buffers=4MB", "max_wal_size=1GB"]);
    let mut client = server.connect();
    client.query("CREATE TABLE log (line text)").unwrap();
    let segments = || fs::read_dir(site.path("data/pg_wal")).unwrap().count();
    while segments() < 4 {
        client.query(&format!("{ADD_ROWS}; SELECT pg_switch_wal()")).unwrap();
    }
    client.query("CHECKPOINT").unwrap();
    fill(site);
    assert_eq!(client.query("CREATE TABLE copy AS TABLE log").map(drop), Err(DISK_FULL.into()));
    wait_until(|| client.query("CREATE TABLE copy AS TABLE log").is_ok());
}

/// The hole is what a load leaves when it rolls back after another has gone past it.
fn fill_a_hole(site: &Site) {
    let server = site.serve(&SETTINGS);
    let (mut client, mut other) = (server.connect(), server.connect());
    let load = |rows| format!("INSERT INTO log SELECT repeat('x', 900) FROM generate_series(1, {rows})");
    client
        .query("CREATE TABLE log (line text); CREATE TABLE t AS SELECT generate_series(1, 1000) AS a")
        .unwrap();
    client.query(&format!("BEGIN; {}", load(12_000))).unwrap();
    other.query(&load(3000)).unwrap();
    client.query("ROLLBACK").unwrap();
    other.query("BEGIN; UPDATE t SET a = -a").unwrap();
    client.query("CHECKPOINT").unwrap();

    fill(site);
    repeat_until_full(&mut client, &load(50));
    assert!(count(&mut client, "log") >= 3000);
    other.query("ROLLBACK").unwrap();
    assert_eq!(count(&mut client, "t WHERE a > 0"), 1000);
}

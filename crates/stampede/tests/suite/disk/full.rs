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

pub fn trials() -> Vec<Trial> {
    let test = || {
        let site = Site::new();
        let Some(_mounted) = Mount::new(site.path("data")) else {
            return Ok(Completion::ignored_with("a tmpfs cannot be mounted here"));
        };
        fill_and_empty(&site);
        Ok(Completion::Completed)
    };
    vec![Trial::ignorable_test("disk::full::a_full_disk_fails_only_writes_until_there_is_room", test)]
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

fn fill_and_empty(site: &Site) {
    let mut server = site.serve(&SETTINGS);
    let (mut client, mut unfinished) = (server.connect(), server.connect());
    let create = "CREATE TABLE t AS SELECT a, md5(a::text) AS b FROM generate_series(1, 10000) a;
        CREATE INDEX ON t (a); CREATE TABLE log (line text)";
    client.query(create).unwrap();
    unfinished.query("BEGIN; UPDATE t SET a = -a WHERE a <= 2000").unwrap();

    let ballast = site.path("data/ballast");
    let filled = io::copy(&mut io::repeat(1).take(128 << 20), &mut File::create(&ballast).unwrap());
    assert_eq!(filled.unwrap_err().kind(), io::ErrorKind::StorageFull);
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

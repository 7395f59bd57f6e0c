//! More connections, sorts and tables than the server has room for. It slows down or refuses, and goes on.
//! `STAMPEDE_FULL_SIZE=1` runs each at the size that `docs/reliability.md` promises.

use std::thread;

use libtest_mimic::Trial;
use rustix::process::Signal;

use crate::client::{Client, open_socket};
use crate::process::{Server, Site, size, wait_until};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_crowd_of_connections_is_served,
        connections_cannot_take_the_descriptors_that_the_log_needs,
        many_sorts_stay_inside_the_servers_budget,
        a_client_that_stops_reading_costs_little_and_holds_up_nobody,
        a_client_that_vanishes_in_a_copy_leaves_nothing,
        many_tables_fit_a_low_limit_on_open_files,
        the_files_of_many_dropped_tables_soon_go,
        a_limit_on_the_size_of_files_fails_only_the_statement,
    ]
}

/// Logs in without the many rounds of hashing that a password takes.
fn trust_everyone(site: &Site) {
    assert_eq!(site.run(&["sql", "data", "-c", "SELECT"]).code, Some(0));
    std::fs::write(site.path("data/pg_hba.conf"), "host all all 127.0.0.1/32 trust").unwrap();
}

fn try_connect(server: &Server) -> Result<Client, String> {
    Client::log_in(open_socket(server.port)?, "postgres", "")
}

fn a_crowd_of_connections_is_served() {
    let (site, count) = (Site::new(), size(200, 1000));
    trust_everyone(&site);
    let server = site.serve(&[&format!("max_connections={count}")]);
    let mut clients: Vec<_> = (0..count).map(|_| server.connect()).collect();
    assert_eq!(try_connect(&server).err().unwrap(), "53300");
    clients[0].query("CREATE TABLE hot AS SELECT 0 AS n").unwrap();
    clients.iter_mut().for_each(|client| client.start_query("UPDATE hot SET n = n + 1").unwrap());
    clients.iter_mut().for_each(|client| drop(client.read_until_ready().unwrap()));
    assert_eq!(clients[0].query("TABLE hot").unwrap(), [count.to_string()]);
    assert!(server.memory_bytes() < (100 << 20) + count as u64 * (1 << 20), "{}", server.memory_bytes());
}

fn connections_cannot_take_the_descriptors_that_the_log_needs() {
    let site = Site::with_open_files(128);
    trust_everyone(&site);
    let mut server = site.serve(&[]);
    let mut clients: Vec<_> = (0..128).map_while(|_| try_connect(&server).ok()).collect();
    assert_eq!(try_connect(&server).err().unwrap(), "53300");
    // A session that listens needs two more.
    let mut listener = clients.pop().unwrap();
    assert_eq!(listener.query("LISTEN a").and_then(|_| listener.receive()).unwrap_err(), "53000");
    for table in 0..60 {
        clients[0].query(&format!("CREATE TABLE t{table} AS SELECT 1; CHECKPOINT")).unwrap();
    }
    assert!(server.stop(Signal::INT).success());
}

fn many_sorts_stay_inside_the_servers_budget() {
    let (site, count, rows) = (Site::new(), size(12, 50), size(20_000, 100_000));
    trust_everyone(&site);
    let server = site.serve(&["shared_buffers=8MB", "total_work_mem=16MB", "work_mem=1GB"]);
    // Each would take a kilobyte for each row, if it could.
    let sql = format!(
        "SELECT n FROM (SELECT n, repeat('x', 1000) || n FROM generate_series(1, {rows}) n ORDER BY -n OFFSET {rows} - 1) s
         WHERE s::text <> ''"
    );
    thread::scope(|scope| {
        for mut client in (0..count).map(|_| server.connect()) {
            let sql = &sql;
            scope.spawn(move || assert_eq!(client.query(sql).unwrap(), ["1"]));
        }
    });
    assert!(
        server.peak_memory_bytes() < (64 << 20) + count as u64 * (8 << 20),
        "{}",
        server.peak_memory_bytes()
    );
}

fn a_client_that_stops_reading_costs_little_and_holds_up_nobody() {
    let site = Site::new();
    let server = site.serve(&[]);
    let (mut stalled, mut other) = (server.connect(), server.connect());
    let sessions = |other: &mut Client, condition| {
        other.query(&format!("SELECT FROM pg_stat_activity WHERE {condition}")).unwrap().len()
    };
    stalled.start_query("SELECT repeat('x', 1000) FROM generate_series(1, 1000000)").unwrap();
    wait_until(|| sessions(&mut other, "wait_event = 'ClientWrite'") == 1);
    other.query("CREATE TABLE t AS SELECT 1; CHECKPOINT").unwrap();
    assert!(server.memory_bytes() < 200 << 20);
    drop(stalled);
    wait_until(|| sessions(&mut other, "backend_type = 'client backend'") == 1);
}

fn a_client_that_vanishes_in_a_copy_leaves_nothing() {
    let site = Site::new();
    let mut server = site.serve(&[]);
    let (mut loader, mut other) = (server.connect(), server.connect());
    other.query("CREATE TABLE t (a int PRIMARY KEY, b text)").unwrap();
    loader.start_query("COPY t FROM STDIN").unwrap();
    assert_eq!(loader.receive().unwrap().0, b'G');
    let rows: String = (0..20_000).map(|n| format!("{n}\t{n:0200}\n")).collect();
    loader.send(b'd', rows.as_bytes()).unwrap();
    loader.write(b"d\0\0\x10\0half a message").unwrap();
    drop(loader);
    assert_eq!(other.query("BEGIN; LOCK t; SELECT count(*) FROM t; COMMIT").unwrap(), ["0"]);
    server.stop(Signal::INT);
    site.assert_sound();
}

fn many_tables_fit_a_low_limit_on_open_files() {
    let (site, count) = (Site::with_open_files(128), size(200, 10_000));
    let start = || site.serve(&["shared_buffers=2MB"]);
    let mut server = start();
    let mut client = server.connect();
    for n in 0..count {
        client
            .query(&format!("CREATE TABLE t{n} (a int PRIMARY KEY); INSERT INTO t{n} VALUES ({n})"))
            .unwrap();
    }
    server.stop(Signal::KILL);
    let server = start();
    let mut client = server.connect();
    for n in 0..count {
        assert_eq!(client.query(&format!("SELECT a FROM t{n} WHERE a = {n}")).unwrap(), [n.to_string()]);
    }
}

fn the_files_of_many_dropped_tables_soon_go() {
    let site = Site::new();
    let server = site.serve(&[]);
    let (mut client, files) =
        (server.connect(), || std::fs::read_dir(site.path("data/base")).unwrap().count());
    let before = files();
    let tables: String = (0..300).map(|number| format!("CREATE TABLE many.t{number} (a int);")).collect();
    client.query(&format!("CREATE SCHEMA many; {tables}")).unwrap();
    assert_eq!(files(), before + 300);
    client.query("DROP SCHEMA many CASCADE").unwrap();
    wait_until(|| files() == before);
}

fn a_limit_on_the_size_of_files_fails_only_the_statement() {
    let site = Site::with_file_size(17 << 20);
    let server = site.serve(&[]);
    let mut client = server.connect();
    let load = "CREATE TABLE t AS SELECT repeat('x', 1000) FROM generate_series(1, 20000)";
    assert_eq!(client.query(load).unwrap_err(), "58030");
    assert_eq!(client.query("CREATE TABLE t AS SELECT 1; TABLE t").unwrap(), ["1"]);
}

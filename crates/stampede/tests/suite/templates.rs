//! CREATE DATABASE as a copy of another.

use libtest_mimic::Trial;
use rustix::process::Signal;

use crate::client::{Client, open_socket};
use crate::process::{PASSWORD, Server, Site, wait_until};

const CONTENTS: &str = "CREATE TYPE mood AS ENUM ('sad', 'glad');
    CREATE FUNCTION twice(a int) RETURNS int LANGUAGE sql IMMUTABLE RETURN 2 * a;
    CREATE TABLE t (id serial PRIMARY KEY, m mood, body text);
    CREATE INDEX ON t (twice(id));
    CREATE INDEX ON t USING hash (m);
    CREATE VIEW v AS SELECT count(*), sum(id), max(length(body)) FROM t WHERE m = 'glad';
    INSERT INTO t (m) SELECT 'sad' FROM generate_series(1, 2000);
    UPDATE t SET m = 'glad', id = -id WHERE id <= 1000;
    UPDATE t SET body = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 1000) n) WHERE id = -1;
    DELETE FROM t WHERE id < -100";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_copy_has_everything_and_then_goes_its_own_way,
        a_database_is_copied_only_by_right_and_at_rest,
        the_files_of_a_dropped_database_soon_go
    ]
}

fn connect(server: &Server, database: &str) -> Client {
    Client::log_in_to(database, open_socket(server.port).unwrap(), "postgres", PASSWORD).unwrap()
}

fn a_copy_has_everything_and_then_goes_its_own_way() {
    let site = Site::new();
    let mut server = site.serve(&[]);
    let (mut admin, mut holder) = (server.connect(), server.connect());
    admin.query("CREATE DATABASE original").unwrap();
    // An old snapshot keeps purge from the entries that the changes mark.
    holder.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").unwrap();
    connect(&server, "original").query(CONTENTS).unwrap();
    admin.query("CREATE DATABASE twin TEMPLATE original").unwrap();

    let mut twin = connect(&server, "twin");
    assert_eq!(twin.query("TABLE v").unwrap(), ["100|-5050|32000"]);
    let changes = "INSERT INTO t VALUES (1, 'glad'), (DEFAULT, 'glad'); DELETE FROM t WHERE twice(id) = -2";
    twin.query(changes).unwrap();
    let inserted = "SELECT n_tup_ins FROM pg_stat_user_tables";
    assert_eq!(twin.query(inserted).unwrap()[0], "2");
    assert_eq!(twin.query("INSERT INTO t VALUES (-2)").unwrap_err(), "23505");
    assert_eq!(connect(&server, "original").query("TABLE v").unwrap(), ["100|-5050|32000"]);
    admin.query("DROP DATABASE original").unwrap();

    server.stop(Signal::QUIT);
    let mut server = site.serve(&[]);
    assert_eq!(connect(&server, "twin").query("TABLE v").unwrap(), ["101|-3047|"]);
    server.stop(Signal::INT);
    site.assert_sound();
}

fn a_database_is_copied_only_by_right_and_at_rest() {
    let site = Site::new();
    let server = site.serve(&[]);
    let mut admin = server.connect();
    admin.query("CREATE USER ann CREATEDB PASSWORD 'pw'; CREATE TABLE t (a text PRIMARY KEY)").unwrap();
    assert_eq!(admin.query("CREATE DATABASE d TEMPLATE postgres LOCALE 'C'").unwrap_err(), "22023");
    admin.query("CREATE DATABASE own TEMPLATE postgres").unwrap();
    connect(&server, "template1").query("CREATE TABLE shared AS SELECT 7").unwrap();

    let mut ann = Client::log_in(open_socket(server.port).unwrap(), "ann", "pw").unwrap();
    assert_eq!(ann.query("CREATE DATABASE d TEMPLATE own").unwrap_err(), "42501");
    assert_eq!(ann.query("CREATE DATABASE d TEMPLATE nowhere").unwrap_err(), "3D000");
    assert_eq!(admin.query("CREATE DATABASE d TEMPLATE postgres").unwrap_err(), "55006");
    ann.query("CREATE DATABASE d").unwrap();
    assert_eq!(connect(&server, "d").query("TABLE shared").unwrap(), ["7"]);
}

fn the_files_of_a_dropped_database_soon_go() {
    let site = Site::new();
    let server = site.serve(&[]);
    let mut admin = server.connect();
    let tables = (0..20).map(|number| format!("CREATE TABLE t{number} (a int PRIMARY KEY);"));
    admin.query(&tables.collect::<String>()).unwrap();
    admin.query("CREATE DATABASE twin TEMPLATE postgres").unwrap();
    let prefix =
        format!("{}.", admin.query("SELECT oid FROM pg_database WHERE datname = 'twin'").unwrap()[0]);
    let count = || {
        let files = std::fs::read_dir(site.path("data/base")).unwrap().flatten();
        files.filter(|file| file.file_name().to_string_lossy().starts_with(&prefix)).count()
    };
    assert_eq!(count(), 40);
    admin.query("DROP DATABASE twin").unwrap();
    wait_until(|| count() == 0);
}

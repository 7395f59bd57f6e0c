//! Logging in, configuration and notifications, which take several sessions or the server's files.

use std::fs;
use std::os::unix::net::UnixStream;

use libtest_mimic::Trial;
use rustix::process::Signal;

use crate::client::{Client, Outcome, open_socket};
use crate::process::{PASSWORD, Server, Site, wait_until};

const DENIED: &str = "42501";

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_bad_file_of_rules_is_refused_and_the_old_rules_stay,
        peer_authentication_needs_the_same_name,
        a_role_must_be_allowed_to_connect,
        stored_settings_apply_in_order_and_survive_a_crash,
        a_reload_reaches_open_sessions_unless_it_is_faulty,
        a_revoke_reaches_another_sessions_plans,
        other_roles_sessions_are_neither_shown_nor_signalled,
        statements_are_logged_without_passwords,
        a_notification_reaches_an_idle_listener_at_commit,
        a_listener_that_never_reads_fills_only_a_bounded_queue,
    ]
}

fn log_in(server: &Server, user: &str) -> Outcome<Client> {
    Client::log_in(open_socket(server.port)?, user, "pw")
}

fn run(client: &mut Client, statements: &[&str]) {
    statements.iter().for_each(|sql| drop(client.query(sql).expect(sql)));
}

fn a_bad_file_of_rules_is_refused_and_the_old_rules_stay() {
    let site = Site::new();
    let mut server = site.serve(&[]);
    let (mut admin, rules) = (server.connect(), site.path("data/pg_hba.conf"));
    fs::write(&rules, "host all ann all reject\nhost all all all scram-sha-256").unwrap();
    run(&mut admin, &["CREATE USER ann PASSWORD 'pw'", "SELECT pg_reload_conf()"]);
    assert_eq!(log_in(&server, "ann").err().unwrap(), "28000");

    fs::write(&rules, "host all all all scram-sha-256\nhost all all all trusting").unwrap();
    run(&mut admin, &["SELECT pg_reload_conf()"]);
    assert_eq!(log_in(&server, "ann").err().unwrap(), "28000");
    assert!(server.log().contains("line 2: invalid authentication method \"trusting\""));
    server.stop(Signal::INT);
    assert!(site.run(&["serve", "data"]).errors.contains("line 2"));
}

fn peer_authentication_needs_the_same_name() {
    let site = Site::new();
    let server = site.serve(&[]);
    let me = String::from_utf8(std::process::Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
    let mut admin = server.connect();
    fs::write(site.path("data/pg_hba.conf"), "local all all peer").unwrap();
    run(&mut admin, &["CREATE USER stranger", "SELECT pg_reload_conf()"]);
    // It exists already if the tests run as postgres.
    let _ = admin.query(&format!("CREATE USER \"{}\"", me.trim()));
    let socket = || UnixStream::connect(site.path(&format!(".s.PGSQL.{}", server.port))).unwrap();
    assert!(Client::log_in(socket(), me.trim(), "").is_ok());
    assert_eq!(Client::log_in(socket(), "stranger", PASSWORD).err().unwrap(), "28000");
}

fn a_role_must_be_allowed_to_connect() {
    let site = Site::new();
    let server = site.serve(&["max_connections=5", "superuser_reserved_connections=2"]);
    let mut admin = server.connect();
    run(&mut admin, &["CREATE USER ann PASSWORD 'pw' CONNECTION LIMIT 1", "CREATE USER bob PASSWORD 'pw'"]);
    let _first = log_in(&server, "ann").unwrap();
    assert_eq!(log_in(&server, "ann").err().unwrap(), "53300");
    let _third = log_in(&server, "bob").unwrap();
    assert_eq!(log_in(&server, "bob").err().unwrap(), "53300");
    run(&mut server.connect(), &["REVOKE CONNECT ON DATABASE postgres FROM PUBLIC"]);
    assert_eq!(log_in(&server, "bob").err().unwrap(), DENIED);
}

fn stored_settings_apply_in_order_and_survive_a_crash() {
    let site = Site::new();
    let mut server = site.serve(&[]);
    let statements = [
        "CREATE USER ann PASSWORD 'pw'; CREATE TABLE t (); GRANT SELECT ON t TO ann",
        "ALTER SYSTEM SET app.a = 'it''s the system'",
        "ALTER SYSTEM SET app.b = system",
        "ALTER DATABASE postgres SET app.b = database; ALTER DATABASE postgres SET app.c = database",
        "ALTER ROLE ann SET app.c = role; ALTER ROLE ann SET app.d = role",
        "ALTER ROLE ann IN DATABASE postgres SET app.d = 'both'",
    ];
    run(&mut server.connect(), &statements);
    server.stop(Signal::QUIT);
    let server = site.serve(&[]);
    let sql = "TABLE t; SELECT current_setting('app.' || name) FROM unnest('{a,b,c,d}'::text[]) name";
    assert_eq!(
        log_in(&server, "ann").unwrap().query(sql).unwrap(),
        ["it's the system", "database", "role", "both"]
    );
}

fn a_reload_reaches_open_sessions_unless_it_is_faulty() {
    let site = Site::new();
    let server = site.serve(&[]);
    let (mut client, file) = (server.connect(), site.path("data/postgresql.conf"));
    let show = "SHOW work_mem; SHOW lock_timeout; SELECT name FROM pg_settings WHERE pending_restart";
    run(&mut client, &["SET lock_timeout = '5s'"]);
    fs::write(&file, "work_mem = 7MB\nlock_timeout = 1s\nmax_connections = 9").unwrap();
    server.signal(Signal::HUP);
    wait_until(|| client.query(show).unwrap() == ["7MB", "5s", "max_connections"]);

    fs::write(&file, "work_mem = 8MB\nwork_men = 9MB").unwrap();
    run(&mut client, &["SELECT pg_reload_conf()", "RESET lock_timeout"]);
    assert_eq!(client.query(show).unwrap(), ["7MB", "1s", "max_connections"]);
    assert!(server.log().contains("postgresql.conf\" line 2"));
}

fn a_revoke_reaches_another_sessions_plans() {
    let site = Site::new();
    let server = site.serve(&[]);
    let mut admin = server.connect();
    run(
        &mut admin,
        &["CREATE ROLE staff; CREATE USER ann PASSWORD 'pw' IN ROLE staff; CREATE TABLE t (a int)"],
    );
    let mut ann = log_in(&server, "ann").unwrap();
    run(&mut ann, &["PREPARE p AS TABLE t"]);
    for (grant, revoke) in [
        ("GRANT SELECT ON t TO ann", "REVOKE SELECT ON t FROM ann"),
        ("ALTER ROLE ann SUPERUSER", "ALTER ROLE ann NOSUPERUSER"),
        ("GRANT SELECT ON t TO staff", "REVOKE staff FROM ann"),
    ] {
        run(&mut admin, &[grant]);
        run(&mut ann, &["EXECUTE p", "SELECT a FROM t WHERE a = 1"]);
        run(&mut admin, &[revoke]);
        assert_eq!(ann.query("EXECUTE p").unwrap_err(), DENIED);
        assert_eq!(ann.query("SELECT a FROM t WHERE a = 1").unwrap_err(), DENIED);
    }
}

fn other_roles_sessions_are_neither_shown_nor_signalled() {
    let site = Site::new();
    let server = site.serve(&[]);
    let mut admin = server.connect();
    run(&mut admin, &["CREATE USER ann PASSWORD 'pw'; CREATE USER bob PASSWORD 'pw'"]);
    let (mut ann, mut bob) = (log_in(&server, "ann").unwrap(), log_in(&server, "bob").unwrap());
    run(&mut bob, &["SELECT 'private'"]);
    let of = |what: &str, user: &str| format!("SELECT {what} FROM pg_stat_activity WHERE usename = '{user}'");
    assert_eq!(ann.query(&of("query", "bob")).unwrap(), ["<insufficient privilege>"]);
    assert_eq!(ann.query(&of("pg_cancel_backend(pid)", "bob")).unwrap_err(), DENIED);
    assert_eq!(ann.query("SET SESSION AUTHORIZATION bob").unwrap_err(), DENIED);

    run(&mut admin, &["GRANT pg_monitor, pg_signal_backend TO ann"]);
    assert_eq!(ann.query(&of("query", "bob")).unwrap(), ["SELECT 'private'"]);
    assert_eq!(ann.query(&of("pg_terminate_backend(pid)", "bob")).unwrap(), ["t"]);
    assert_eq!(ann.query(&of("pg_terminate_backend(pid)", "postgres")).unwrap_err(), DENIED);
}

fn statements_are_logged_without_passwords() {
    let site = Site::new();
    let server =
        site.serve(&["log_statement=ddl", "log_min_duration_statement=2s", "log_destination=jsonlog"]);
    let statements = [
        "CREATE TABLE\nt ()",
        "CREATE USER ann PASSWORD 'hidden'",
        "SELECT 'quick'",
        "SET log_min_duration_statement = 10",
    ];
    let mut client = server.connect();
    run(&mut client, &statements);
    run(&mut client, &["SELECT pg_sleep(0.02)"]);
    let log = server.log();
    assert!(!log.contains("hidden") && !log.contains("quick"), "{log}");
    let events: Vec<serde_json::Value> =
        log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    assert!(
        events.iter().any(|it| it["message"] == "statement: CREATE TABLE\nt ()" && it["user"] == "postgres")
    );
    assert!(events.iter().any(|it| it["duration_ms"].as_f64() >= Some(20.0)), "{log}");
}

fn a_notification_reaches_an_idle_listener_at_commit() {
    let site = Site::new();
    let server = site.serve(&[]);
    let (mut listener, mut sender) = (server.connect(), server.connect());
    run(&mut listener, &["LISTEN a; LISTEN b; UNLISTEN b", "BEGIN; LISTEN c; ROLLBACK"]);
    assert_eq!(listener.query("SELECT pg_listening_channels()").unwrap(), ["a"]);
    let statements = [
        "BEGIN; NOTIFY a, 'rolled back'; ROLLBACK",
        "NOTIFY b; NOTIFY c",
        "BEGIN; NOTIFY a, 'one'; SAVEPOINT s; NOTIFY a, 'two'; NOTIFY a, 'undone'; ROLLBACK TO s",
        "SELECT pg_notify('a', 'one'), pg_notify('a', 'two'); COMMIT",
    ];
    run(&mut sender, &statements);
    for payload in ["one", "two"] {
        let (tag, body) = listener.receive().unwrap();
        assert_eq!((tag, &body[4..]), (b'A', format!("a\0{payload}\0").as_bytes()));
    }
    assert_eq!(sender.query("SELECT pg_notify('a', repeat('x', 8000))").unwrap_err(), "22023");
}

fn a_listener_that_never_reads_fills_only_a_bounded_queue() {
    let site = Site::new();
    let server = site.serve(&["max_notify_queue_pages=64"]);
    let (mut listener, mut sender) = (server.connect(), server.connect());
    let flood = "SELECT pg_notify('a', i || repeat('x', 7000)) FROM generate_series(1, 50) i";
    run(&mut listener, &["LISTEN a", "BEGIN"]);
    run(&mut sender, &[flood]);
    assert_eq!(sender.query(&format!("CREATE TABLE t (); {flood}")).unwrap_err(), "54000");
    run(&mut listener, &["COMMIT"]);
    assert_eq!(sender.query("SELECT pg_notification_queue_usage(); CREATE TABLE t ()").unwrap(), ["0"]);
}

//! `stampede serve`, from the outside.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use libtest_mimic::Trial;
use rustix::process::Signal;

use crate::client::{self, Client, DISCONNECTED, open_socket};
use crate::process::{PASSWORD, Server, Site, wait_until};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        only_the_right_password_logs_in,
        a_generated_password_is_shown_once_even_if_the_shell_made_the_directory,
        the_unix_socket_serves_and_survives_a_crash,
        a_directory_or_port_in_use_is_refused,
        sigint_and_sigterm_stop_cleanly,
        sigquit_stops_at_once_and_loses_nothing,
        a_client_that_does_not_read_cannot_hold_up_shutdown,
        a_hung_archive_command_cannot_hold_up_shutdown,
        terminate_is_heeded_while_skipping_to_sync,
        only_the_right_key_cancels,
        an_idle_session_can_be_terminated_or_time_out,
        a_vanished_client_is_rolled_back,
        connections_past_the_limit_are_refused,
        logging_in_is_bounded_in_time_and_size,
        an_error_in_a_pipeline_skips_to_sync,
        a_failed_copy_leaves_the_connection_usable,
        the_log_escapes_control_characters,
        only_a_start_after_a_crash_logs_recovery,
        a_plan_in_json_is_described_as_json,
    ]
}

fn try_login(server: &Server, user: &str, password: &str) -> Result<(), String> {
    Client::log_in(open_socket(server.port)?, user, password).map(drop)
}

fn wait_for_event(observer: &mut Client, event: &str) {
    let sql = format!("SELECT count(*) FROM pg_stat_activity WHERE wait_event = '{event}'");
    wait_until(|| observer.query(&sql).unwrap() == ["1"]);
}

fn only_the_right_password_logs_in() {
    let site = Site::new();
    let server = site.serve(&[]);
    assert_eq!(server.connect().query("SELECT current_user").unwrap(), ["postgres"]);
    assert_eq!(try_login(&server, "postgres", "wrong").unwrap_err(), "28P01");
    assert_eq!(try_login(&server, "nobody", PASSWORD).unwrap_err(), "28P01");
    assert!(!server.log().contains(PASSWORD));
}

fn a_generated_password_is_shown_once_even_if_the_shell_made_the_directory() {
    let site = Site::new();
    assert_eq!(site.run(&["sql", "data", "-c", "SELECT 1"]).code, Some(0));
    let log = site.serve_with(None, &[]).log();
    let password = log.lines().find_map(|line| line.split_once("only this once: ")).unwrap().1;

    let server = site.serve_with(Some("ignored"), &[]);
    assert!(!server.log().contains("only this once"));
    assert_eq!(try_login(&server, "postgres", password), Ok(()));
    assert_eq!(try_login(&server, "postgres", "ignored").unwrap_err(), "28P01");
}

fn the_unix_socket_serves_and_survives_a_crash() {
    let site = Site::new();
    let port = site.serve(&["listen_addresses="]).port;
    let path = site.path(&format!(".s.PGSQL.{port}"));
    assert!(path.exists());

    let mut command = site.command(&["serve", "data", "-p", &port.to_string()]);
    command.args(["-c", "listen_addresses=", "-c", "unix_socket_directories=."]);
    let mut process = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    wait_until(|| UnixStream::connect(&path).is_ok());
    let client = Client::log_in(UnixStream::connect(&path).unwrap(), "postgres", PASSWORD);
    let rows = client.and_then(|mut client| client.query("SELECT 1"));
    crate::process::signal_and_wait(&mut process, Signal::TERM);
    assert_eq!(rows.unwrap(), ["1"]);
    assert!(!path.exists());
}

fn a_directory_or_port_in_use_is_refused() {
    let site = Site::new();
    let server = site.serve(&[]);
    let port = server.port.to_string();
    let attempts: [&[&str]; 4] = [
        &["serve", "data", "--port", &port],
        &["sql", "data", "-c", "SELECT 1"],
        &["check", "data"],
        &["serve", "other", "--port", &port],
    ];
    for arguments in attempts {
        let refused = site.run(arguments);
        assert_eq!(refused.code, Some(1), "{arguments:?}");
        assert_eq!(refused.errors.contains("Choose another with --port"), arguments[1] == "other");
    }
    assert_eq!(server.connect().query("SELECT 1").unwrap(), ["1"]);
}

fn sigint_and_sigterm_stop_cleanly() {
    let site = Site::new();
    for signal in [Signal::INT, Signal::TERM] {
        let mut server = site.serve(&[]);
        let (mut idle, mut busy) = (server.connect(), server.connect());
        idle.query("CREATE TABLE IF NOT EXISTS t (a int); INSERT INTO t VALUES (1)").unwrap();
        busy.start_query("INSERT INTO t VALUES (10); SELECT pg_sleep(1000)").unwrap();
        wait_for_event(&mut idle, "PgSleep");
        assert!(server.stop(signal).success());
        assert_eq!(idle.read_until_ready().unwrap_err(), "57P01");
        assert_eq!(busy.read_until_ready().unwrap_err(), "57P01");
        assert!(server.log().contains("database system is shut down"));
    }
    assert_eq!(site.run(&["sql", "data", "-Atc", "SELECT sum(a) FROM t"]).out, "2\n");
}

fn sigquit_stops_at_once_and_loses_nothing() {
    let site = Site::new();
    let mut server = site.serve(&[]);
    let mut client = server.connect();
    client.query("CREATE TABLE t AS SELECT 1 AS a").unwrap();
    client.query("BEGIN; INSERT INTO t VALUES (2)").unwrap();
    server.stop(Signal::QUIT);
    assert_eq!(client.read_until_ready().unwrap_err(), DISCONNECTED);
    assert_eq!(site.serve(&[]).connect().query("SELECT a FROM t").unwrap(), ["1"]);
}

fn a_client_that_does_not_read_cannot_hold_up_shutdown() {
    let site = Site::new();
    let mut server = site.serve(&[]);
    let mut deaf = server.connect();
    deaf.start_query("SELECT repeat('x', 1000) FROM generate_series(1, 1000000)").unwrap();
    wait_for_event(&mut server.connect(), "ClientWrite");
    assert!(server.stop(Signal::TERM).success());
}

fn a_hung_archive_command_cannot_hold_up_shutdown() {
    let site = Site::new();
    let mut server = site.serve(&["archive_mode=on", "archive_command=sleep 200"]);
    server.connect().query("CREATE TABLE t ()").unwrap();
    assert!(server.stop(Signal::TERM).success());
    let mut server = site.serve(&["archive_mode=on", "archive_command=touch ../archived"]);
    wait_until(|| site.path("archived").exists());
    assert!(server.stop(Signal::TERM).success());
}

fn terminate_is_heeded_while_skipping_to_sync() {
    let site = Site::new();
    let server = site.serve(&[]);
    let mut client = server.connect();
    client.start_extended("SELECT 1 / 0").and_then(|()| client.send(b'X', b"")).unwrap();
    assert_eq!(client.read_until_ready().unwrap_err(), "22012");
    assert_eq!(client.receive().unwrap_err(), DISCONNECTED);
}

fn only_the_right_key_cancels() {
    let site = Site::new();
    let server = site.serve(&[]);
    let (mut sleeper, mut observer) = (server.connect(), server.connect());
    sleeper.start_query("SELECT pg_sleep(1000)").unwrap();
    wait_for_event(&mut observer, "PgSleep");

    let mut wrong_key = sleeper.cancel_key.clone();
    wrong_key[7] ^= 1;
    client::cancel(server.port, &wrong_key);
    wait_for_event(&mut observer, "PgSleep");

    client::cancel(server.port, &sleeper.cancel_key);
    assert_eq!(sleeper.read_until_ready().unwrap_err(), "57014");
    assert_eq!(sleeper.query("SELECT 1").unwrap(), ["1"]);
}

fn an_idle_session_can_be_terminated_or_time_out() {
    let site = Site::new();
    let server = site.serve(&[]);
    let (mut victim, mut other) = (server.connect(), server.connect());
    let pid = victim.query("SELECT pg_backend_pid()").unwrap().remove(0);
    assert_eq!(other.query(&format!("SELECT pg_terminate_backend({pid})")).unwrap(), ["t"]);
    assert_eq!(victim.read_until_ready().unwrap_err(), "57P01");

    other.query("BEGIN; SET idle_in_transaction_session_timeout = 20").unwrap();
    assert_eq!(other.read_until_ready().unwrap_err(), "25P03");
}

fn a_vanished_client_is_rolled_back() {
    let site = Site::new();
    let server = site.serve(&[]);
    let (mut vanishing, mut other) = (server.connect(), server.connect());
    other.query("CREATE TABLE t (a int)").unwrap();
    vanishing.start_query("BEGIN; INSERT INTO t VALUES (1); COPY t FROM STDIN").unwrap();
    while vanishing.receive().unwrap().0 != b'G' {}
    vanishing.send(b'd', b"2\n").unwrap();
    drop(vanishing);
    assert_eq!(other.query("BEGIN; LOCK TABLE t; SELECT count(*) FROM t").unwrap(), ["0"]);
}

fn connections_past_the_limit_are_refused() {
    let site = Site::new();
    let server = site.serve(&["max_connections=1"]);
    let only = server.connect();
    assert_eq!(try_login(&server, "postgres", PASSWORD).unwrap_err(), "53300");
    drop(only);
    wait_until(|| try_login(&server, "postgres", PASSWORD).is_ok());
}

fn logging_in_is_bounded_in_time_and_size() {
    let site = Site::new();
    let server = site.serve(&["authentication_timeout=1"]);
    let mut silent = open_socket(server.port).unwrap();
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);

    let (mut greedy, mut answer) = (open_socket(server.port).unwrap(), Vec::new());
    greedy.write_all(&(1u32 << 29).to_be_bytes()).unwrap();
    greedy.read_to_end(&mut answer).unwrap();
    assert!(String::from_utf8_lossy(&answer).contains("08P01"));
}

fn an_error_in_a_pipeline_skips_to_sync() {
    let site = Site::new();
    let server = site.serve(&[]);
    let mut client = server.connect();
    client.query("CREATE TABLE t (a int)").unwrap();
    let failing: &[&str] = &["INSERT INTO t VALUES (1)", "SELECT 1 / 0", "INSERT INTO t VALUES (2)"];
    for statements in [failing, &["INSERT INTO t VALUES (3)", "SELECT a FROM t"]] {
        statements.iter().for_each(|sql| client.start_extended(sql).unwrap());
        client.send(b'S', b"").unwrap();
    }
    assert_eq!(client.read_until_ready().unwrap_err(), "22012");
    assert_eq!(client.read_until_ready().unwrap(), ["3"]);
}

fn a_failed_copy_leaves_the_connection_usable() {
    let site = Site::new();
    let server = site.serve(&[]);
    let mut client = server.connect();
    client.query("CREATE TABLE t (a int)").unwrap();
    client.start_query("COPY t FROM STDIN").unwrap();
    client.send(b'd', b"1\nnonsense\n").unwrap();
    (0..8).for_each(|_| client.send(b'd', &b"1234567\n".repeat(1 << 16)).unwrap());
    client.send(b'c', b"").unwrap();
    assert_eq!(client.read_until_ready().unwrap_err(), "22P02");
    assert_eq!(client.query("SELECT count(*) FROM t").unwrap(), ["0"]);
}

fn the_log_escapes_control_characters() {
    let site = Site::new();
    let server = site.serve(&[]);
    assert_eq!(try_login(&server, "a\x1b[2J\nb", PASSWORD).unwrap_err(), "28P01");
    assert!(server.log().contains(r#"user "a\x1B[2J\nb""#), "{}", server.log());
}

fn only_a_start_after_a_crash_logs_recovery() {
    let site = Site::new();
    for (signal, recovers) in [(Signal::TERM, false), (Signal::KILL, false), (Signal::TERM, true)] {
        let mut server = site.serve(&[]);
        assert_eq!(server.log().contains("automatic recovery in progress"), recovers);
        server.stop(signal);
    }
}

fn a_plan_in_json_is_described_as_json() {
    let site = Site::new();
    let server = site.serve(&[]);
    let mut client = server.connect();
    for (format, type_oid) in [("json", 114_u32), ("text", 25)] {
        client.start_query(&format!("EXPLAIN (FORMAT {format}) SELECT 1")).unwrap();
        let (tag, body) = client.receive().unwrap();
        // The type is followed by its size, its modifier and the format.
        assert_eq!((tag, &body[body.len() - 12..][..4]), (b'T', &type_oid.to_be_bytes()[..]));
        client.read_until_ready().unwrap();
    }
}

//! libpq logging in by each method of `pg_hba.conf`, and over TLS.

use std::os::unix::fs::{MetadataExt, chown};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};

use super::{Checks, TIME_LIMIT, ensure_same};
use crate::process::transcript;
use crate::server::Server;

const ROLES: &str = "
    SET client_min_messages = error;
    CREATE USER secure PASSWORD 'right';
    CREATE USER clear PASSWORD 'right';
    CREATE USER expired PASSWORD 'right' VALID UNTIL '2000-01-01';
    CREATE ROLE trusted;
    CREATE USER member IN ROLE trusted;
    CREATE USER banned PASSWORD 'right';
    SET password_encryption = md5;
    CREATE USER hashed PASSWORD 'right';
    ALTER SYSTEM SET ssl = on;";

const RULES: &str = "
    host    all postgres,expired 127.0.0.1/32 scram-sha-256
    hostssl all secure           127.0.0.1/32 scram-sha-256
    host    all clear            127.0.0.1/32 password
    host    all hashed           127.0.0.1/32 md5
    host    all +trusted         127.0.0.1/32 trust
    host    all banned           all          reject";

const TLS_IN_USE: &str = "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

/// A name, connection parameters, and the version of TLS that they get or a part of the refusal.
const ATTEMPTS: [(&str, &str, Result<&str, &str>); 12] = [
    ("channel-binding", "user=secure channel_binding=require", Ok("TLSv1.3")),
    ("direct-tls", "user=secure sslmode=require sslnegotiation=direct", Ok("TLSv1.3")),
    ("tls-1.2", "user=secure ssl_max_protocol_version=TLSv1.2", Ok("TLSv1.2")),
    ("no-tls", "user=secure sslmode=disable", Err("no pg_hba.conf entry")),
    ("password", "user=clear sslmode=disable require_auth=password", Ok("")),
    ("wrong-password", "user=clear password=wrong", Err("password authentication failed")),
    ("md5", "user=hashed sslmode=disable require_auth=md5", Ok("")),
    ("wrong-md5", "user=hashed password=wrong", Err("password authentication failed")),
    ("expired", "user=expired", Err("password authentication failed")),
    ("trust", "user=member sslmode=disable require_auth=none", Ok("")),
    ("no-login", "user=trusted", Err("is not permitted to log in")),
    ("reject", "user=banned", Err("pg_hba.conf rejects connection")),
];

/// The rules would lock other checks out, so `start` gives a server for these alone.
pub fn run(start: impl FnOnce() -> Result<Server>, checks: &mut Checks) -> Result<()> {
    if !ATTEMPTS.iter().any(|(name, ..)| checks.wants(&format!("login/{name}"))) {
        return Ok(());
    }
    let server = start()?;
    configure(&server)?;
    for (name, parameters, expected) in ATTEMPTS {
        checks.run(&format!("login/{name}"), || {
            match (ask(&server, &format!("password=right {parameters}"), TLS_IN_USE), expected) {
                (answer, Ok(version)) => ensure_same(version, answer?.trim()),
                (answer, Err(refusal)) => {
                    ensure!(
                        answer.as_ref().is_err_and(|error| error.to_string().contains(refusal)),
                        "{answer:?}"
                    );
                    Ok(())
                }
            }
        });
    }
    Ok(())
}

fn configure(server: &Server) -> Result<()> {
    let (directory, mut openssl) = (server.data_dir(), Command::new("openssl"));
    let request = "req -x509 -nodes -newkey rsa:2048 -subj /CN=localhost -keyout server.key -out server.crt";
    openssl.args(request.split(' ')).current_dir(&directory);
    transcript(openssl, b"")?;
    chown(directory.join("server.key"), Some(directory.metadata()?.uid()), None)?;
    fs::write(directory.join("pg_hba.conf"), RULES)?;
    ask(server, "user=postgres", &format!("{ROLES} SELECT pg_reload_conf();"))?;
    let started = Instant::now();
    while let Err(error) = ask(server, "sslmode=require", "") {
        ensure!(started.elapsed() < Duration::from_secs(10), error);
        thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

fn ask(server: &Server, parameters: &str, sql: &str) -> Result<String> {
    let mut psql = server.client("psql", "postgres", TIME_LIMIT);
    psql.args(["-X", "-A", "-t", "-w", "-v", "ON_ERROR_STOP=1", parameters]);
    transcript(psql, sql.as_bytes())
}

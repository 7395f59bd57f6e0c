//! Drivers, frameworks and a pooler, each through its program in `drivers/`.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result};

use super::{Checks, TIME_LIMIT};
use crate::process::{last_lines, run_visibly, transcript};
use crate::server::Server;
use crate::tools::{self, cache};

/// Installs a driver if need be, and returns the command that runs its program.
type Program = fn() -> Result<Command>;

const PROGRAMS: [(&str, Program); 7] = [
    ("psycopg", || python("with_psycopg.py")),
    ("asyncpg", || python("with_asyncpg.py")),
    ("sqlalchemy", || python("with_sqlalchemy.py")),
    ("django", || python("with_django.py")),
    ("node-postgres", node),
    ("jdbc", java),
    ("rust-postgres", rust),
];

pub fn run(server: &Server, checks: &mut Checks) {
    for (name, program) in PROGRAMS {
        checks
            .run(&format!("drivers/{name}"), || transcript(aimed(program()?, server, name)?, b"").map(drop));
    }
    checks.run("drivers/pgbouncer", || through_pgbouncer(server));
}

/// `program`, with a time limit and the variables that lead to a new database.
fn aimed(program: Command, server: &Server, database: &str) -> Result<Command> {
    server.run_script(database, &fs::read(source("schema.sql"))?, &["-v", "ON_ERROR_STOP=1"], TIME_LIMIT)?;
    let mut command = server.client(program.get_program(), database, TIME_LIMIT);
    command.args(program.get_args()).env("TZ", "UTC").env("PYTHONDONTWRITEBYTECODE", "1");
    Ok(command)
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("drivers").join(name)
}

/// Returns a folder that `install` has filled from a copy of `manifest`. It does so again if that changes.
fn installed(manifest: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let (folder, text) =
        (cache().join("drivers").join(manifest).with_file_name(""), fs::read(source(manifest))?);
    if fs::read(folder.join("installed")).ok().as_ref() != Some(&text) {
        fs::create_dir_all(&folder)?;
        fs::write(cache().join("drivers").join(manifest), &text)?;
        install(&folder)?;
        fs::write(folder.join("installed"), text)?;
    }
    Ok(folder)
}

fn python(script: &str) -> Result<Command> {
    python_in("python", script)
}

/// Runs a script of the folder `name`, with the requirements there.
pub(super) fn python_in(name: &str, script: &str) -> Result<Command> {
    let folder = installed(&format!("{name}/requirements.txt"), |folder| {
        run_visibly(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
        let mut pip = Command::new(folder.join("bin/pip"));
        run_visibly(pip.args(["install", "--quiet", "-r", "requirements.txt"]).current_dir(folder))
    })?;
    let mut command = Command::new(folder.join("bin/python"));
    command.arg(source(name).join(script));
    Ok(command)
}

fn node() -> Result<Command> {
    let folder = installed("node/package.json", |folder| {
        run_visibly(
            Command::new("npm")
                .args(["install", "--silent", "--omit=dev", "--ignore-scripts"])
                .current_dir(folder),
        )
    })?;
    // A module finds its imports from where it lies.
    fs::copy(source("node/check.js"), folder.join("check.js"))?;
    let mut command = Command::new("node");
    command.args([folder.join("check.js"), source("values.txt")]);
    Ok(command)
}

/// The JDBC driver, as a class path.
pub(super) fn java_jars() -> Result<PathBuf> {
    let folder = installed("java/pom.xml", |folder| {
        let goal = ["--quiet", "--batch-mode", "dependency:copy-dependencies", "-DoutputDirectory=jars"];
        run_visibly(Command::new("mvn").args(goal).current_dir(folder))
    })?;
    Ok(folder.join("jars/*"))
}

fn java() -> Result<Command> {
    let mut command = Command::new("java");
    command.arg("-cp").args([java_jars()?, source("java/Check.java"), source("values.txt")]);
    Ok(command)
}

fn rust() -> Result<Command> {
    let (mut cargo, target) =
        (Command::new(env::var_os("CARGO").unwrap_or("cargo".into())), cache().join("drivers/rust"));
    run_visibly(cargo.args(["build", "--quiet", "--target-dir"]).arg(&target).current_dir(source("rust")))?;
    Ok(Command::new(target.join("debug/postgres-check")))
}

/// Unpacks Debian's packages, so that no service is started. Any user can reach the folder.
fn pgbouncer() -> Result<Command> {
    let folder = tools::open_cache().join("pgbouncer");
    let program = folder.join("usr/sbin/pgbouncer");
    if !program.exists() {
        let unpack = "{ apt-get -qq download $0 || { apt-get -qq update && apt-get -qq download $0; }; } \
            && for package in *.deb; do dpkg -x $package .; done && cp -a usr/lib/*-linux-*/lib* .";
        fs::create_dir_all(&folder)?;
        run_visibly(
            Command::new("sh")
                .args(["-c", unpack, "pgbouncer libevent-2.1-7 libc-ares2"])
                .current_dir(&folder),
        )?;
    }
    let mut command = Command::new(program);
    command.env("LD_LIBRARY_PATH", folder);
    Ok(command)
}

/// Runs psycopg's program with each transaction on whichever of two sessions is free.
fn through_pgbouncer(server: &Server) -> Result<()> {
    let mut client = aimed(python("with_psycopg.py")?, server, "pooled")?;
    let (folder, port) =
        (tempfile::tempdir()?, TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port());
    let settings = format!(
        "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n\
         default_pool_size = 2\nmin_pool_size = 2\nserver_round_robin = 1\n",
        server.port()
    );
    fs::write(folder.path().join("pgbouncer.ini"), settings)?;
    fs::write(folder.path().join("users"), format!("\"postgres\" \"{}\"\n", server.password()))?;

    let mut pooler = pgbouncer()?;
    if let Some((user, group)) = tools::unprivileged_user()? {
        std::os::unix::fs::chown(&folder, Some(user), None)?;
        pooler.uid(user).gid(group);
    }
    let log = folder.path().join("log");
    let mut pooler = pooler.arg("pgbouncer.ini").current_dir(&folder).stderr(File::create(&log)?).spawn()?;
    let started = Instant::now();
    while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err()
        && started.elapsed() < Duration::from_secs(10)
    {
        thread::sleep(Duration::from_millis(20));
    }
    client.arg("--pooled").env("PGPORT", port.to_string());
    let outcome = transcript(client, b"");
    pooler.kill().and_then(|()| pooler.wait())?;
    outcome.map(drop).with_context(|| last_lines(&fs::read_to_string(log).unwrap_or_default()))
}

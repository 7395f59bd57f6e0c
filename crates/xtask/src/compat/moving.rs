//! A database moves from PostgreSQL to Stampede and back, and looks the same to psql and `pg_dump` all the way.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Checks, TIME_LIMIT, ensure_same};
use crate::process::transcript;
use crate::server::Server;
use crate::tools::Postgres;

const APPLICATION: &str = include_str!("application.sql");
const DESCRIPTIONS: &str = include_str!("descriptions.sql");
const DATABASE: &str = "application";

const ROLES: &str =
    "CREATE ROLE shop_owner CREATEDB; CREATE ROLE shop_clerk LOGIN CONNECTION LIMIT 5 PASSWORD 'secret';
    GRANT shop_owner TO shop_clerk WITH INHERIT FALSE; ALTER ROLE shop_clerk SET work_mem = '8MB';
    COMMENT ON ROLE shop_clerk IS 'At the till';";

/// Without it, each dump has a random key of its own.
const FIXED_KEY: &str = "--restrict-key=key";

/// Without a binary of Stampede there is nothing to move to.
pub fn run(binary: &Option<PathBuf>, postgres: &Postgres, checks: &mut Checks) -> Result<()> {
    let names = ["describe", "dump", "archive", "plain", "all"].map(|name| format!("moving/{name}"));
    let Some(binary) = binary.as_ref().filter(|_| names.iter().any(|name| checks.wants(name))) else {
        return Ok(());
    };
    let start = || Server::stampede(binary, postgres, &[]);
    let (original, direct, files) =
        (Server::postgres(postgres, &["fsync=off"])?, start()?, tempfile::tempdir()?);
    for server in [&original, &direct] {
        psql(server, "postgres", ROLES)?;
        load(server, DATABASE, APPLICATION)?;
    }
    let [describe, same_dump, archive, plain, all] = &names;
    checks.run(describe, || ensure_same(&descriptions(&original)?, &descriptions(&direct)?));
    checks.run(same_dump, || ensure_same(&dump(&original, DATABASE)?, &dump(&direct, DATABASE)?));

    // PostgreSQL rewords a few expressions when it reads them back, so the model is its own restored copy.
    let script = dump(&original, DATABASE)?;
    load(&original, "model", &script)?;
    let model = dump(&original, "model")?;
    checks.run(archive, || {
        copy(&original, DATABASE, &["--format=custom"], &files.path().join("custom"), &direct, "restored")?;
        ensure_same(&model, &dump(&direct, "restored")?)?;
        let flags = ["--format=directory", "--jobs=2"];
        copy(&direct, "restored", &flags, &files.path().join("directory"), &original, "returned")?;
        ensure_same(&model, &dump(&original, "returned")?)
    });
    checks.run(plain, || {
        load(&direct, "plain", &script)?;
        ensure_same(&model, &dump(&direct, "plain")?)
    });
    checks.run(all, || {
        let globals = |server| {
            client(
                server,
                "pg_dumpall",
                "postgres",
                &[FIXED_KEY, "--globals-only", "--no-role-passwords"],
                "",
            )
        };
        let (everything, heir) =
            (client(&direct, "pg_dumpall", "postgres", &["--no-role-passwords"], "")?, start()?);
        psql(&heir, "postgres", &everything.replace("CREATE ROLE postgres;", ""))?;
        ensure_same(&globals(&original)?, &globals(&heir)?)?;
        ensure_same(&model, &dump(&heir, DATABASE)?)
    });
    Ok(())
}

fn client(server: &Server, program: &str, database: &str, arguments: &[&str], input: &str) -> Result<String> {
    let mut command = server.client(program, database, TIME_LIMIT);
    command.args(arguments);
    transcript(command, input.as_bytes())
}

fn psql(server: &Server, database: &str, script: &str) -> Result<String> {
    client(server, "psql", database, &["-X", "-q", "-v", "ON_ERROR_STOP=1"], script)
}

fn load(server: &Server, database: &str, script: &str) -> Result<()> {
    psql(server, "postgres", &format!("CREATE DATABASE {database}"))?;
    psql(server, database, script).map(drop)
}

fn descriptions(server: &Server) -> Result<String> {
    psql(server, DATABASE, DESCRIPTIONS)
}

/// Without the lines that name versions.
fn dump(server: &Server, database: &str) -> Result<String> {
    let text = client(server, "pg_dump", database, &[FIXED_KEY], "")?;
    Ok(text.split_inclusive('\n').filter(|line| !line.starts_with("-- Dumped")).collect())
}

/// Through an archive at `path`, into a new database.
fn copy(from: &Server, source: &str, flags: &[&str], path: &Path, to: &Server, target: &str) -> Result<()> {
    let path = path.to_string_lossy();
    client(from, "pg_dump", source, &[flags, &["--file", &path]].concat(), "")?;
    load(to, target, "")?;
    client(to, "pg_restore", target, &["--jobs=2", "--exit-on-error", "--dbname", target, &path], "")
        .map(drop)
}

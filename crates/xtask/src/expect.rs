//! `cargo xtask expect`: records what PostgreSQL prints for the SQL tests and the isolation specs, so that no
//! expected value comes from Stampede itself.

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::process::files_in;
use crate::server::{Server, without_places};
use crate::tools::{self, Postgres};

const TIME_LIMIT: Duration = Duration::from_secs(120);

pub fn run(names: &[String]) -> Result<()> {
    let mut scripts = files_in(&tools::workspace().join("crates/stampede/tests/sql"), "sql")?;
    let mut specs = files_in(&tools::isolation_tests().join("specs"), "spec")?;
    for files in [&mut scripts, &mut specs] {
        files.retain(|(name, _)| names.is_empty() || names.iter().any(|wanted| name.contains(wanted)));
    }
    ensure!(!scripts.is_empty() || !specs.is_empty(), "no test's name has any of {names:?}");
    let server = Server::postgres(&Postgres::install()?, &["fsync=off"])?;
    for (name, path) in scripts {
        let output =
            without_places(&server.run_script(&name, &fs::read(&path)?, &["--echo-all"], TIME_LIMIT)?);
        let errors = output.lines().filter(|line| line.starts_with("ERROR:")).count();
        fs::write(path.with_extension("out"), output)?;
        println!("wrote {name}.out (errors in it: {errors})");
    }
    for (name, path) in specs {
        let output = server.run_spec(&name, &fs::read(&path)?, TIME_LIMIT)?;
        fs::write(tools::isolation_tests().join(format!("expected/{name}.out")), output)?;
        println!("wrote {name}.out");
    }
    Ok(())
}

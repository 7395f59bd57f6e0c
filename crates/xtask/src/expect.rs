//! `cargo xtask expect`: records what PostgreSQL prints for the SQL tests, so that no expected value comes
//! from Stampede itself.

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::process::files_in;
use crate::server::{Server, without_places};
use crate::tools::{self, Postgres};

const TIME_LIMIT: Duration = Duration::from_secs(120);

pub fn run(names: &[String]) -> Result<()> {
    let mut scripts = files_in(&tools::workspace().join("crates/stampede/tests/sql"), "sql")?;
    scripts.retain(|(name, _)| names.is_empty() || names.iter().any(|wanted| name.contains(wanted)));
    ensure!(!scripts.is_empty(), "no script's name has any of {names:?}");
    let server = Server::postgres(&Postgres::install()?, &["fsync=off"])?;
    for (name, path) in scripts {
        let output =
            without_places(&server.run_script(&name, &fs::read(&path)?, &["--echo-all"], TIME_LIMIT)?);
        let errors = output.lines().filter(|line| line.starts_with("ERROR:")).count();
        fs::write(path.with_extension("out"), output)?;
        println!("wrote {name}.out (errors in it: {errors})");
    }
    Ok(())
}

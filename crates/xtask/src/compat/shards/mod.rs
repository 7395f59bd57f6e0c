//! Two Stampede servers as shards behind PostgreSQL's `postgres_fdw`.
//!
//! The model is the same coordinator, with two of its own databases as the shards.

use anyhow::{Result, ensure};

use super::{TIME_LIMIT, ensure_same};
use crate::server::Server;
use crate::tools::Postgres;

const SHARD: &[u8] = include_bytes!("shard.sql");
const COORDINATOR: &[u8] = include_bytes!("coordinator.sql");

pub fn check(start: impl Fn() -> Result<Server>, postgres: &Postgres) -> Result<()> {
    let coordinator = Server::postgres(postgres, &["fsync=off", "autovacuum=off"])?;
    let expected = run_over(&coordinator, "model", [&coordinator; 2])?;
    let pushed_down = ["Async Foreign Scan", "Aggregate on", "Foreign Update"];
    ensure!(
        pushed_down.iter().all(|words| expected.contains(words)),
        "the model pushes too little down:\n{expected}"
    );
    ensure_same(&expected, &run_over(&coordinator, "sharded", [&start()?, &start()?])?)
}

/// What the coordinator's script prints, in a new database called `name`.
fn run_over(coordinator: &Server, name: &str, shards: [&Server; 2]) -> Result<String> {
    let mut variables = Vec::new();
    for (number, shard) in shards.into_iter().enumerate() {
        let database = format!("{name}_{number}");
        shard.run_script(&database, SHARD, &["-v", "ON_ERROR_STOP=1"], TIME_LIMIT)?;
        variables.extend([
            format!("--set=database_{number}={database}"),
            format!("--set=port_{number}={}", shard.port()),
            format!("--set=password_{number}={}", shard.password()),
        ]);
    }
    let flags: Vec<_> = variables.iter().map(String::as_str).collect();
    coordinator.run_script(name, COORDINATOR, &flags, TIME_LIMIT)
}

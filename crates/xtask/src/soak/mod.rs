//! `cargo xtask soak`: a steady mixed load, under which nothing that the server holds may keep growing.
//!
//! The load runs in rounds, each with new connections, and the server is measured after each. The first third of
//! the run fills caches. The last third is then compared with the middle one.

mod load;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::process::transcript;
use crate::server::Server;
use crate::tools::{self, Postgres};
use crate::usage;

const ROUNDS: u64 = 30;
const CLIENTS: &str = "4";
const MB: f64 = (1 << 20) as f64;
/// Small enough that the pool and the log reach their full sizes early.
const SETTINGS: [&str; 3] = ["shared_buffers=8MB", "max_wal_size=64MB", "checkpoint_timeout=30s"];

struct Gauge {
    name: &'static str,
    /// Growth up to this is noise, or one step of something that grows in steps.
    slack: f64,
    read: fn(&Server) -> Result<f64>,
}

const GAUGES: [Gauge; 7] = [
    Gauge { name: "memory MB", slack: 8.0, read: |it| Ok(usage::memory_bytes(it.pid())? / MB) },
    Gauge { name: "threads", slack: 1.0, read: |it| Ok(usage::threads(it.pid())? as f64) },
    Gauge { name: "open files", slack: 4.0, read: |it| Ok(usage::open_files(it.pid())?.len() as f64) },
    Gauge { name: "temp files", slack: 0.0, read: temporary_files },
    Gauge { name: "undo MB", slack: 4.0, read: |it| Ok(undo_bytes(it)? / MB) },
    Gauge { name: "log MB", slack: 16.0, read: |it| Ok(megabytes_in(&it.data_dir().join("pg_wal"))) },
    Gauge { name: "data MB", slack: 6.0, read: |it| Ok(megabytes_in(&it.data_dir())) },
];

#[derive(clap::Args)]
pub struct Arguments {
    /// How long the load runs
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    minutes: u64,
    /// Transactions per second
    #[arg(long, default_value_t = 500)]
    rate: u32,
    /// Test this binary instead of building an optimised one
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let postgres = Postgres::install()?;
    let binary = arguments.binary.clone().map_or_else(|| tools::build_stampede(true), Ok)?;
    let server = Server::stampede(&binary, &postgres, &SETTINGS)?;
    psql(&server, load::SCHEMA)?;
    let scripts = TempDir::new()?;
    for (name, _, sql) in load::SCRIPTS {
        fs::write(scripts.path().join(name), format!("\\set id random(1, 20000)\n{sql}\n"))?;
    }

    println!("round{}", GAUGES.map(|gauge| format!("{:>12}", gauge.name)).concat());
    let mut samples = Vec::new();
    for round in 1..=ROUNDS {
        run_round(&server, scripts.path(), arguments)?;
        let sample = GAUGES.iter().map(|gauge| (gauge.read)(&server)).collect::<Result<Vec<_>>>()?;
        println!("{round:>5}{}", sample.iter().map(|value| format!("{value:>12.1}")).collect::<String>());
        samples.push(sample);
    }
    let growing = growing(&samples);
    ensure!(growing.is_empty(), "still growing: {}", growing.join(", "));
    println!("nothing grew");
    server.stop(|_| Ok(()))
}

fn run_round(server: &Server, scripts: &Path, arguments: &Arguments) -> Result<()> {
    let seconds = arguments.minutes * 60 / ROUNDS;
    let mut pgbench = server.client("pgbench", "postgres", Duration::from_secs(seconds + 120));
    pgbench.current_dir(scripts).args(["--no-vacuum", "--max-tries=10", "--client", CLIENTS]);
    pgbench.args([format!("--time={seconds}"), format!("--rate={}", arguments.rate)]);
    // A busy machine skips transactions, and does not make the round longer.
    pgbench.arg("--latency-limit=5000");
    pgbench.args(load::SCRIPTS.map(|(name, weight, _)| format!("--file={name}@{weight}")));
    transcript(pgbench, b"").map(drop)
}

fn growing(samples: &[Vec<f64>]) -> Vec<&'static str> {
    let (middle, last) = samples[samples.len() / 3..].split_at(samples.len() / 3);
    let peak = |samples: &[Vec<f64>], gauge: usize| samples.iter().map(|it| it[gauge]).fold(0.0, f64::max);
    let has_grown = |&gauge: &usize| peak(last, gauge) > peak(middle, gauge) + GAUGES[gauge].slack;
    (0..GAUGES.len()).filter(has_grown).map(|gauge| GAUGES[gauge].name).collect()
}

fn psql(server: &Server, sql: &str) -> Result<String> {
    let mut psql = server.client("psql", "postgres", Duration::from_secs(120));
    psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1"]);
    transcript(psql, sql.as_bytes())
}

fn undo_bytes(server: &Server) -> Result<f64> {
    psql(server, "SELECT size_bytes FROM pg_stat_undo")?.trim().parse().context("undo has no size")
}

/// They are open, and have no names.
fn temporary_files(server: &Server) -> Result<f64> {
    let files = usage::open_files(server.pid())?;
    Ok(files.iter().filter(|path| path.to_string_lossy().ends_with(" (deleted)")).count() as f64)
}

fn megabytes_in(dir: &Path) -> f64 {
    usage::data_bytes(dir) as f64 / MB
}

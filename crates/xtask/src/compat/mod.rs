//! `cargo xtask compat`: PostgreSQL's own clients and public test suites, against a real Stampede server.
//!
//! A check may fail only if `unbuilt.txt` names the feature that it waits for.

mod clients;
mod drivers;
mod login;
mod moving;
mod recovery;
mod regress;
mod shards;
pub mod spark;
mod sqllogictest;
mod suites;

use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use similar::TextDiff;

use crate::fuzz;
use crate::server::Server;
use crate::tools::{self, Postgres};

const UNBUILT: &str = include_str!("unbuilt.txt");
const TIME_LIMIT: Duration = Duration::from_secs(180);
const FUZZ_SEEDS: Range<u64> = 0..3;
const MAX_FAILURE_LINES: usize = 40;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the checks whose names contain this, such as isolation/ or pgbench
    filter: Option<String>,
    /// The folder that holds cases/ and suites/ [default: ../shared, from the workspace]
    #[arg(long, value_name = "DIR")]
    shared: Option<PathBuf>,
    /// List the regress statements that fail from a cause, or a class of causes, that contains this
    #[arg(long, value_name = "TEXT")]
    cause: Option<String>,
    /// Run the checks against PostgreSQL, to show that they are right
    #[arg(long, conflicts_with_all = ["release", "binary"])]
    peer: bool,
    /// Test the optimised build
    #[arg(long)]
    release: bool,
    /// Test this binary instead of building one
    #[arg(long, value_name = "FILE", conflicts_with = "release")]
    binary: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let postgres = Postgres::install()?;
    let build = || arguments.binary.clone().map_or_else(|| tools::build_stampede(arguments.release), Ok);
    let binary = (!arguments.peer).then(build).transpose()?;
    let start = || match &binary {
        Some(binary) => Server::stampede(binary, &postgres, &[]),
        None => Server::postgres(&postgres, &[]),
    };
    let server = start()?;
    let peer = Server::peer(&postgres)?;
    let mut checks = Checks { filter: arguments.filter.clone().unwrap_or_default(), ..Checks::default() };

    clients::run(&server, &mut checks);
    moving::run(&binary, &postgres, &mut checks)?;
    drivers::run(&server, &mut checks);
    if !arguments.peer {
        checks.run("shards", || shards::check(start, &postgres));
    }
    login::run(start, &mut checks)?;
    suites::run_isolation(&server, &tools::isolation_tests(), &mut checks)?;
    binary.iter().for_each(|binary| recovery::run(binary, &postgres, &mut checks));
    checks.run("fuzz", || fuzz::compare(&server, &peer, FUZZ_SEEDS));
    let shared = arguments.shared.clone().unwrap_or_else(|| tools::workspace().join("../shared"));
    if shared.join("suites").is_dir() {
        suites::run_cases(&server, &shared.join("cases"), &mut checks)?;
        suites::run_isolation(&server, &shared.join("suites/isolation"), &mut checks)?;
        sqllogictest::run(&server, &peer, &shared.join("suites/sqllogictest"), &mut checks)?;
        regress::run(
            &server,
            &peer,
            &shared.join("suites/regress"),
            arguments.cause.as_deref(),
            &mut checks,
        )?;
    } else {
        println!("skipped  the cases and the public suites: {} has no suites", shared.display());
    }
    let checked = server.stop(|dir| binary.as_ref().map_or(Ok(()), |binary| tools::check_data(binary, dir)));
    checks.record("stampede check", checked, "");

    let Checks { passed, unbuilt, failed, .. } = checks;
    println!("\n{passed} passed, {unbuilt} wait for an unbuilt feature, {} failed", failed.len());
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

#[derive(Default)]
struct Checks {
    filter: String,
    passed: usize,
    unbuilt: usize,
    failed: Vec<String>,
}

impl Checks {
    fn wants(&self, name: &str) -> bool {
        name.contains(&self.filter)
    }

    fn run(&mut self, name: &str, check: impl FnOnce() -> Result<()>) {
        if self.wants(name) {
            let started = Instant::now();
            let outcome = check();
            self.record(name, outcome, &format!(" ({:.1} s)", started.elapsed().as_secs_f64()));
        }
    }

    fn record(&mut self, name: &str, outcome: Result<()>, note: &str) {
        let feature = UNBUILT.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        match (outcome, feature) {
            (Ok(()), _) => {
                self.passed += 1;
                println!("ok       {name}{note}{}", feature.map_or("", |_| ": take it out of unbuilt.txt"));
            }
            (Err(_), Some(feature)) => {
                self.unbuilt += 1;
                println!("unbuilt  {name}{note}: {feature}");
            }
            (Err(error), None) => {
                self.failed.push(name.to_owned());
                println!("FAILED   {name}{note}");
                format!("{error:#}").lines().take(MAX_FAILURE_LINES).for_each(|line| println!("    {line}"));
            }
        }
    }
}

fn ensure_same(expected: &str, actual: &str) -> Result<()> {
    if expected != actual {
        bail!("{}", TextDiff::from_lines(expected, actual).unified_diff().header("expected", "Stampede"));
    }
    Ok(())
}

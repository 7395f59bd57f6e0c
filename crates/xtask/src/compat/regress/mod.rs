//! PostgreSQL's regression inputs, run on both servers and compared statement by statement: the rows in any
//! order, or else the SQLSTATE.
//!
//! The files share one database, in which `test_setup` has run. EXPLAIN and psql's own commands are not scored.

mod report;
mod script;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use self::report::Failure;
use super::Checks;
use crate::answers::ask_both;
use crate::process::files_in;
use crate::server::Server;

const PASS_MARK_PERCENT: f64 = 85.0;
const FILE_TIME_LIMIT: Duration = Duration::from_secs(600);
/// A statement that is cancelled counts as a hang.
const OPTIONS: &str = "-c statement_timeout=60s -c synchronous_commit=off";
const DATABASE: &str = "regression";
const SETUP: &str = "test_setup";
/// These lean on partitions, GiST, GIN or geometry. One runs only if the filter is its whole name.
const UNSCORED: [&str; 11] = [
    "cluster",
    "constraints",
    "create_index",
    "enum",
    "fast_default",
    "foreign_key",
    "identity",
    "join_hash",
    "merge",
    "plpgsql",
    "temp",
];
const SCORED_UNTIL_PARTITIONS: [&str; 2] = ["insert", "update"];
/// These test failed transactions, which psql must not mend with savepoints.
const WITHOUT_ROLLBACK: [&str; 2] = ["portals", "transactions"];

#[derive(Default)]
struct Score {
    statements: usize,
    failures: Vec<Failure>,
}

impl Score {
    fn percent(&self) -> f64 {
        100.0 - 100.0 * self.failures.len() as f64 / self.statements.max(1) as f64
    }

    fn summary(&self) -> String {
        format!("{} of {}, {:.1}%", self.statements - self.failures.len(), self.statements, self.percent())
    }

    fn ensure_no_faults(&self) -> Result<()> {
        let faults: Vec<_> =
            self.failures.iter().filter(|one| one.actual.is_fault()).map(Failure::describe).collect();
        ensure!(faults.is_empty(), "{}", faults.concat());
        Ok(())
    }
}

/// Lists the statements whose cause contains `cause`, if there is one.
pub fn run(
    stampede: &Server,
    peer: &Server,
    dir: &Path,
    cause: Option<&str>,
    checks: &mut Checks,
) -> Result<()> {
    let mut names: Vec<_> = files_in(&dir.join("sql"), "sql")?.into_iter().map(|(name, _)| name).collect();
    names.retain(|name| {
        let check = format!("regress/{name}");
        name != SETUP
            && if UNSCORED.contains(&name.as_str()) { checks.filter == check } else { checks.wants(&check) }
    });
    if names.is_empty() {
        return Ok(());
    }
    let dir = &dir.canonicalize()?;
    for server in [stampede, peer] {
        server.create_database(DATABASE)?;
    }
    checks.record("regress/test_setup", score(stampede, peer, dir, SETUP)?.ensure_no_faults(), "");
    let mut total = Score::default();
    for name in names {
        let started = Instant::now();
        let score = score(stampede, peer, dir, &name)?;
        let note = format!(" ({}, {:.1} s)", score.summary(), started.elapsed().as_secs_f64());
        checks.record(&format!("regress/{name}"), score.ensure_no_faults(), &note);
        total.statements += score.statements;
        total.failures.extend(score.failures);
    }
    if let Some(cause) = cause {
        report::print_statements(&total.failures, cause);
    }
    if checks.wants("regress/") {
        let passes = || {
            ensure!(total.percent() >= PASS_MARK_PERCENT, "the score is under {PASS_MARK_PERCENT}%");
            Ok(())
        };
        checks.record("regress", passes(), &format!(" ({})", total.summary()));
    }
    report::print_causes(&total.failures);
    Ok(())
}

fn score(stampede: &Server, peer: &Server, dir: &Path, name: &str) -> Result<Score> {
    let statements = script::split(&fs::read_to_string(dir.join(format!("sql/{name}.sql")))?);
    let has_prefix = |statement: &str, prefix: &str| statement.to_lowercase().starts_with(prefix);
    let is_cut = SCORED_UNTIL_PARTITIONS.contains(&name);
    let statements: Vec<_> = statements
        .iter()
        .map(String::as_str)
        .take_while(|statement| !(is_cut && statement.to_lowercase().contains("partition by")))
        .filter(|statement| !has_prefix(statement, "explain") && !has_prefix(statement, "\\d"))
        .collect();
    let psql = |server: &Server| {
        let mut psql = server.client("psql", DATABASE, FILE_TIME_LIMIT);
        psql.env("PG_ABS_SRCDIR", dir).env("PGOPTIONS", OPTIONS);
        psql.args((!WITHOUT_ROLLBACK.contains(&name)).then_some("--set=ON_ERROR_ROLLBACK=on"));
        (psql, statements.as_slice())
    };
    let (expected, actual) = ask_both(psql(peer), psql(stampede))?;
    let mut score = Score::default();
    for ((&statement, expected), actual) in statements.iter().zip(expected).zip(actual) {
        if !statement.starts_with('\\') {
            score.statements += 1;
            if !expected.agrees_with(&actual, false) {
                score.failures.push(Failure {
                    file: name.into(),
                    statement: statement.into(),
                    expected,
                    actual,
                });
            }
        }
    }
    Ok(score)
}

//! Runs generated statements from an empty schema, and judges the answers.

use std::time::Duration;

use anyhow::Result;

use super::statement::Statement;
use super::text::render;
use crate::answers::{Answer, ask};
use crate::server::Server;

const DATABASE: &str = "fuzz";
const TIME_LIMIT: Duration = Duration::from_secs(600);
const OPTIONS: &str = "-c statement_timeout=60s -c synchronous_commit=off -c search_path=fuzz";
const FRESH_START: &str = "DROP SCHEMA IF EXISTS fuzz CASCADE; CREATE SCHEMA fuzz;";

pub struct Servers<'a> {
    stampede: &'a Server,
    peer: &'a Server,
}

impl<'a> Servers<'a> {
    pub fn prepare(stampede: &'a Server, peer: &'a Server) -> Result<Self> {
        stampede.create_database(DATABASE)?;
        peer.create_database(DATABASE)?;
        Ok(Self { stampede, peer })
    }

    pub fn ask_peer(&self, statements: &[Statement]) -> Result<Vec<Answer>> {
        answers(self.peer, &[], statements)
    }

    pub fn ask_stampede(&self, settings: &[&str], statements: &[Statement]) -> Result<Vec<Answer>> {
        answers(self.stampede, settings, statements)
    }
}

fn answers(server: &Server, settings: &[&str], statements: &[Statement]) -> Result<Vec<Answer>> {
    let mut psql = server.client("psql", DATABASE, TIME_LIMIT);
    psql.env("PGOPTIONS", OPTIONS);
    let mut script = vec![FRESH_START.to_owned() + &set_commands(settings)];
    script.extend(statements.iter().map(|statement| render(&statement.text) + ";"));
    Ok(ask(psql, &script)?.split_off(1))
}

pub fn set_commands(settings: &[&str]) -> String {
    settings.iter().map(|setting| format!("SET {setting};\n")).collect()
}

#[derive(PartialEq)]
pub enum Verdict {
    Same,
    /// Either answer may be right, so after a write the two databases may differ.
    Excused,
    Different,
}

pub fn judge(statement: &Statement, expected: &Answer, actual: &Answer) -> Verdict {
    // Whether an overflow is met depends on the rows for which a plan computes the expression.
    let depends_on_plan = |answer: &Answer| answer.sqlstate().is_some_and(|state| state.starts_with("22"));
    // PostgreSQL loses the collation of an anonymous row's field, which is `42P22`.
    let peer_gave_up = matches!(expected.sqlstate(), Some("0A000" | "42P22" | "57014" | "XX000"));
    // Which of several bad rows a write meets first depends on the order in which they are stored.
    let is_violation = |answer: &Answer| {
        answer.sqlstate().is_some_and(|state| state.starts_with(['2', '4']) && !state.starts_with("42"))
    };
    if expected.agrees_with(actual, statement.is_ordered) || is_violation(expected) && is_violation(actual) {
        Verdict::Same
    } else if !actual.is_fault() && (peer_gave_up || depends_on_plan(expected) || depends_on_plan(actual)) {
        Verdict::Excused
    } else {
        Verdict::Different
    }
}

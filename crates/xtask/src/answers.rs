//! Runs statements through psql, and tells apart what each one answered.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::process::Command;
use std::thread;

use anyhow::{Result, anyhow};

const START_MARK: &str = "<answer>";
const END_MARK: &str = "<state>";
const SUCCESS: &str = "00000";

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Rows(Vec<String>),
    Error {
        sqlstate: String,
        message: String,
    },
    /// psql ended before the statement did.
    Lost,
}

impl Answer {
    /// Errors agree if their SQLSTATEs do.
    pub fn agrees_with(&self, other: &Self, is_ordered: bool) -> bool {
        fn sorted(rows: &[String]) -> Vec<&String> {
            let mut rows: Vec<_> = rows.iter().collect();
            rows.sort_unstable();
            rows
        }
        match (self, other) {
            (Self::Rows(ours), Self::Rows(theirs)) => {
                ours == theirs || !is_ordered && sorted(ours) == sorted(theirs)
            }
            _ => self.sqlstate().is_some() && self.sqlstate() == other.sqlstate(),
        }
    }

    pub fn sqlstate(&self) -> Option<&str> {
        match self {
            Self::Error { sqlstate, .. } => Some(sqlstate),
            Self::Rows(_) | Self::Lost => None,
        }
    }

    /// A panic, a hang or a lost connection.
    pub fn is_fault(&self) -> bool {
        *self == Self::Lost || matches!(self.sqlstate(), Some("XX000" | "57014"))
    }

    /// PostgreSQL's answer and Stampede's as SQL comments, less the rows that both have.
    pub fn contrast(&self, actual: &Self) -> String {
        format!("-- PostgreSQL: {}\n-- Stampede:   {}\n", self.summary(actual), actual.summary(self))
    }

    fn summary(&self, other: &Self) -> String {
        match self {
            Self::Rows(rows) => {
                let mut own: Vec<_> = rows.iter().map(String::as_str).collect();
                if let Self::Rows(others) = other
                    && !self.agrees_with(other, false)
                {
                    let mut counts = HashMap::<&str, isize>::new();
                    others.iter().for_each(|row| *counts.entry(row).or_default() += 1);
                    own.retain(|row| {
                        let count = counts.entry(row).or_default();
                        *count -= 1;
                        *count < 0
                    });
                }
                format!("{} rows, with {:.300}", rows.len(), own.join(" / "))
            }
            Self::Error { sqlstate, message } => format!("ERROR {sqlstate}: {message:.300}"),
            Self::Lost => "the connection was lost".to_owned(),
        }
    }
}

/// One answer for each of `statements`, which bring their own semicolons.
pub fn ask(mut psql: Command, statements: &[impl AsRef<str>]) -> Result<Vec<Answer>> {
    let mut script = Vec::new();
    for statement in statements {
        // `\r` drops the data of a COPY that failed, which psql has taken for the start of a statement.
        let statement = statement.as_ref();
        writeln!(
            script,
            "\\echo {START_MARK}\n{statement}\n\\r\n\\echo {END_MARK} :SQLSTATE :LAST_ERROR_MESSAGE"
        )?;
    }
    let mut input = tempfile::tempfile()?;
    input.write_all(&script)?;
    input.rewind()?;
    let output = psql.args(["-X", "-q", "-A", "-t", "-P", "null=NULL", "-f", "-"]).stdin(input).output()?;
    let output = String::from_utf8_lossy(&output.stdout);
    let mut answers: Vec<_> = output.split(&format!("{START_MARK}\n")).skip(1).map(parse).collect();
    answers.resize(statements.len(), Answer::Lost);
    Ok(answers)
}

/// Asks two servers at once.
pub fn ask_both(
    (first, first_statements): (Command, &[&str]),
    (second, second_statements): (Command, &[&str]),
) -> Result<(Vec<Answer>, Vec<Answer>)> {
    thread::scope(|scope| {
        let first = scope.spawn(|| ask(first, first_statements));
        let second = ask(second, second_statements)?;
        Ok((first.join().map_err(|_| anyhow!("a client's thread panicked"))??, second))
    })
}

fn parse(output: &str) -> Answer {
    let Some((rows, state)) = output.rsplit_once(&format!("{END_MARK} ")) else { return Answer::Lost };
    match state.lines().next().and_then(|line| line.split_once(' ')) {
        Some((SUCCESS, _)) | None => Answer::Rows(rows.lines().map(str::to_owned).collect()),
        Some((sqlstate, message)) => Answer::Error { sqlstate: sqlstate.into(), message: message.into() },
    }
}

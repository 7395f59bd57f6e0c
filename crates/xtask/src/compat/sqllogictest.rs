//! SQLite's sqllogictest files. Their recorded answers are SQLite's, so each is run on PostgreSQL too, and
//! whatever PostgreSQL answers must get the same answer.
//!
//! A file makes two checks, so that waiting for a feature never excuses a wrong answer.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, anyhow, ensure};

use super::Checks;
use crate::process::files_in;
use crate::server::{Server, without_places};

const TIME_LIMIT: Duration = Duration::from_secs(900);
const PREAMBLE: &str = "SET synchronous_commit = off; SET statement_timeout = '30s';\n";
const END_OF_ANSWER: &str = "<end of answer>";
const ERROR: &str = "ERROR:  ";
const REFUSAL: &str = "ERROR:  0A000";

#[derive(Debug, PartialEq)]
struct Record {
    sql: String,
    is_ordered: bool,
}

pub fn run(stampede: &Server, peer: &Server, dir: &Path, checks: &mut Checks) -> Result<()> {
    let mut files = files_in(dir, "test")?;
    files.retain(|(name, _)| checks.wants(&format!("sqllogictest/{name}")));
    for (name, path) in files {
        let records = parse(&fs::read_to_string(path)?);
        let started = Instant::now();
        let (expected, actual) = thread::scope(|scope| {
            let expected = scope.spawn(|| answers(peer, &name, &records));
            let actual = answers(stampede, &name, &records);
            (expected.join(), actual)
        });
        let expected = expected.map_err(|_| anyhow!("PostgreSQL's thread panicked"))??;
        let note = format!(" ({} records, {:.1} s)", records.len(), started.elapsed().as_secs_f64());
        let name = format!("sqllogictest/{name}");
        match actual {
            Ok(actual) => {
                let (wrong, refused) = compare(&records, &expected, &actual);
                checks.record(&format!("{name}/right"), ensure_none(&wrong, "wrong"), &note);
                checks.record(&format!("{name}/complete"), ensure_none(&refused, "refused"), "");
            }
            Err(error) => checks.record(&format!("{name}/right"), Err(error), &note),
        }
    }
    Ok(())
}

fn parse(file: &str) -> Vec<Record> {
    let mut records = Vec::new();
    for block in file.replace('\r', "").split("\n\n") {
        let mut lines = block.lines().filter(|line| !line.starts_with('#'));
        while let Some(line) = lines.next() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["skipif", "postgresql", ..] => break,
                ["onlyif", engine, ..] if engine != "postgresql" => break,
                ["halt", ..] => return records,
                ["statement" | "query", ref words @ ..] => {
                    let sql = lines.take_while(|&line| line != "----").collect::<Vec<_>>().join("\n");
                    records.push(Record { sql, is_ordered: words.contains(&"nosort") });
                    break;
                }
                _ => {}
            }
        }
    }
    records
}

fn answers(server: &Server, name: &str, records: &[Record]) -> Result<Vec<String>> {
    let mut script = PREAMBLE.to_owned();
    script.extend(records.iter().map(|record| format!("{};\n\\echo {END_OF_ANSWER}\n", record.sql)));
    let output = server.run_script(name, script.as_bytes(), &["-t", "-P", "null=NULL"], TIME_LIMIT)?;
    let output = without_places(&output);
    let answer = |(record, text): (&Record, &str)| {
        let mut rows: Vec<_> = text.lines().collect();
        if !record.is_ordered {
            rows.sort_unstable();
        }
        rows.join(" / ")
    };
    let separator = format!("{END_OF_ANSWER}\n");
    let answers: Vec<_> = records.iter().zip(output.split_terminator(&separator)).map(answer).collect();
    ensure!(answers.len() == records.len(), "{} answers to {} records", answers.len(), records.len());
    Ok(answers)
}

/// Describes the records that got a wrong answer, and those that were refused as unsupported.
fn compare(records: &[Record], expected: &[String], actual: &[String]) -> (Vec<String>, Vec<String>) {
    let (mut wrong, mut refused) = (Vec::new(), Vec::new());
    for ((Record { sql, .. }, expected), actual) in records.iter().zip(expected).zip(actual) {
        if expected != actual && !expected.starts_with(ERROR) {
            let list = if actual == REFUSAL { &mut refused } else { &mut wrong };
            let sql = sql.replace('\n', " ");
            list.push(format!("{sql}\n  PostgreSQL: {expected:.200}\n  Stampede:   {actual:.200}"));
        }
    }
    (wrong, refused)
}

fn ensure_none(differences: &[String], kind: &str) -> Result<()> {
    ensure!(differences.is_empty(), "{} {kind}:\n{}", differences.len(), differences.join("\n"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_for_other_engines_are_left_out() {
        let file = "onlyif mysql # DIV\nquery I rowsort\nSELECT 1 DIV 1\n----\n1\n\n\
            skipif mysql\nquery I nosort label\nSELECT\n2\n----\n2\n\nskipif postgresql\nstatement ok\nX\n";
        assert_eq!(parse(file), [Record { sql: "SELECT\n2".into(), is_ordered: true }]);
    }
}

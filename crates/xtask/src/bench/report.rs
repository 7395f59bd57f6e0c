//! Lays a group's figures out as Markdown, and finds those that don't count.

use anyhow::Result;

use super::figure::{Figure, Measurement};
use super::subject::System;
use super::workload::Workload;

/// DuckDB averages and divides in floating point.
const DUCKDB_TOLERANCE: f64 = 1e-9;

/// A system's outcome for each workload, or `None` where it took no part. Stampede's column is the first.
pub type Column = (System, Vec<Option<Result<Measurement>>>);

pub fn table(workloads: &[Workload], columns: &[Column]) -> String {
    let mut header = vec!["workload"];
    for (system, _) in columns {
        header.push(system.name());
        header.extend((*system != System::Stampede).then_some("ratio"));
    }
    header.push("goal");
    let mut rows = vec![header.join(" | "), vec!["---"; header.len()].join(" | ")];
    for (index, workload) in workloads.iter().enumerate() {
        let Some(ours) = measurement(&columns[0], index) else {
            rows.push(format!("{} | failed{}", workload.title, " |".repeat(header.len() - 2)));
            continue;
        };
        for figure in ours.figures.iter().filter(|figure| figure.is_shown()) {
            let separator = if figure.label.is_empty() { "" } else { ": " };
            let mut cells =
                vec![format!("{}{separator}{}", workload.title, figure.label), figure.to_string()];
            for peer in &columns[1..] {
                cells.extend(peer_cells(figure, &ours.answer, peer.0, measurement(peer, index)));
            }
            cells.push(figure.goal.clone());
            rows.push(cells.join(" | "));
        }
    }
    rows.iter().map(|row| format!("| {row} |")).collect::<Vec<_>>().join("\n")
}

fn peer_cells(ours: &Figure, answer: &str, system: System, peer: Option<&Measurement>) -> [String; 2] {
    let Some((peer, theirs)) = peer.and_then(|peer| Some((peer, peer.figure(&ours.label)?))) else {
        return Default::default();
    };
    let ratio = match ours.advantage_over(theirs) {
        _ if !agree(answer, &peer.answer, system) => "answers differ".to_owned(),
        ratio => ratio.map(|ratio| format!("{ratio:.2}x")).unwrap_or_default(),
    };
    [theirs.to_string(), ratio]
}

pub fn problems(workloads: &[Workload], columns: &[Column]) -> Vec<String> {
    let mut problems = Vec::new();
    for (index, Workload { title, .. }) in workloads.iter().enumerate() {
        for (system, outcomes) in columns {
            let name = system.name();
            match (&outcomes[index], measurement(&columns[0], index)) {
                (Some(Err(error)), _) => problems.push(format!("{title}: {name} failed: {error:#}")),
                (Some(Ok(theirs)), Some(ours)) if !agree(&ours.answer, &theirs.answer, *system) => {
                    let (theirs, ours) = (&theirs.answer, &ours.answer);
                    problems
                        .push(format!("{title}: {name} answered\n{theirs:.400}\nbut Stampede\n{ours:.400}"));
                }
                _ => {}
            }
        }
    }
    problems
}

fn measurement((_, outcomes): &Column, index: usize) -> Option<&Measurement> {
    outcomes[index].as_ref()?.as_ref().ok()
}

/// PostgreSQL must agree to the last digit. DuckDB neither pads `char(n)` nor keeps every digit.
fn agree(ours: &str, theirs: &str, peer: System) -> bool {
    if peer != System::DuckDb {
        return ours == theirs;
    }
    let is_close = |(ours, theirs): (&str, &str)| match (ours.parse::<f64>(), theirs.parse::<f64>()) {
        (Ok(ours), Ok(other)) if theirs.contains('.') => {
            (ours - other).abs() <= DUCKDB_TOLERANCE * ours.abs()
        }
        _ => ours.trim_end() == theirs.trim_end(),
    };
    let (ours, theirs) = (ours.split(['|', '\n']), theirs.split(['|', '\n']));
    ours.clone().count() == theirs.clone().count() && ours.zip(theirs).all(is_close)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_duckdb_may_differ_in_padding_and_last_digits() {
        let (ours, theirs) = ("a  |0.33333333333333333333\n", "a|0.3333333333333333\n");
        assert!(agree(ours, theirs, System::DuckDb));
        assert!(!agree(ours, theirs, System::Postgres));
        assert!(!agree("2147483646\n", "2147483647\n", System::DuckDb));
        assert!(!agree("1\n", "1\n2\n", System::DuckDb));
    }
}

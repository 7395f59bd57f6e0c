//! Lays a workload's figures out as rows, and finds those that don't count.

use anyhow::Result;

use super::figure::{Figure, Measurement};
use super::subject::System;
use super::table::Row;

/// DuckDB averages and divides in floating point.
const DUCKDB_TOLERANCE: f64 = 1e-9;

/// One workload's outcome on each system that took part.
#[derive(Default)]
pub struct Outcomes(pub Vec<(System, Result<Measurement>)>);

impl Outcomes {
    fn on(&self, system: System) -> Option<&Measurement> {
        self.0.iter().find(|(other, _)| *other == system)?.1.as_ref().ok()
    }

    pub fn rows(&self, title: &str, peers: &[System]) -> Vec<Row> {
        let Some(ours) = self.on(System::Stampede) else {
            return vec![Row(vec![title.to_owned(), "failed".to_owned()])];
        };
        let row = |figure: &Figure| {
            let separator = if figure.label.is_empty() { "" } else { ": " };
            let mut cells = vec![format!("{title}{separator}{}", figure.label), figure.to_string()];
            cells
                .extend(peers.iter().flat_map(|&peer| peer_cells(figure, &ours.answer, peer, self.on(peer))));
            cells.push(figure.goal.clone());
            Row(cells)
        };
        ours.figures.iter().filter(|figure| figure.is_shown()).map(row).collect()
    }

    /// Why these figures don't count, if they don't.
    pub fn problems(&self, title: &str) -> Vec<String> {
        let problem = |(system, outcome): &(System, Result<Measurement>)| {
            let name = system.name();
            let theirs = match outcome {
                Ok(theirs) => &theirs.answer,
                Err(error) => return Some(format!("{title}: {name} failed: {error:#}")),
            };
            let ours = &self.on(System::Stampede)?.answer;
            (!agree(ours, theirs, *system))
                .then(|| format!("{title}: {name} answered\n{theirs:.400}\nbut Stampede\n{ours:.400}"))
        };
        self.0.iter().filter_map(problem).collect()
    }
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

//! A group's figures as a Markdown table, which can be read back and brought up to date a workload at a time.

use std::fmt;

use super::figure::geometric_mean;
use super::subject::System;
use super::workload::{Verb, Workload};

/// The title, Stampede's figure, a figure and a ratio for each peer, and the goal.
#[derive(Clone)]
pub struct Row(pub Vec<String>);

pub struct Table<'a> {
    /// All of the group's, whether or not they run this time.
    workloads: &'a [Workload],
    /// Each with the index of its workload, and in that order.
    rows: Vec<(usize, Row)>,
}

impl Row {
    pub fn parse(line: &str) -> Option<Self> {
        let cells = line.strip_prefix('|')?.strip_suffix('|')?.split('|');
        Some(Self(cells.map(|cell| cell.trim().to_owned()).collect()))
    }

    pub fn title(&self) -> &str {
        &self.0[0]
    }

    /// How many times better than PostgreSQL. The last cell is the goal, which may look like a ratio.
    pub fn ratio(&self) -> Option<f64> {
        self.0.split_last()?.1.get(3)?.strip_suffix('x')?.parse().ok()
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| {} |", self.0.join(" | "))
    }
}

impl<'a> Table<'a> {
    /// Keeps those rows of `markdown` whose workloads still exist.
    pub fn parse(workloads: &'a [Workload], markdown: &str) -> Self {
        let mut table = Self { workloads, rows: Vec::new() };
        let width = table.header().0.len();
        for Row(mut cells) in markdown.lines().filter_map(Row::parse) {
            let is_owner = |workload: &Workload| {
                let label = cells[0].strip_prefix(&workload.title);
                label.is_some_and(|label| label.is_empty() || label.starts_with(": "))
            };
            let Some(index) = workloads.iter().position(is_owner) else { continue };
            let goal = cells.pop().unwrap_or_default();
            cells.resize(width - 1, String::new());
            cells.push(goal);
            table.rows.push((index, Row(cells)));
        }
        table.rows.sort_by_key(|(index, _)| *index);
        table
    }

    /// The systems that have a column beside Stampede's.
    pub fn peers(&self) -> &'static [System] {
        let has_duckdb = self.workloads.iter().any(|workload| workload.runs_on(System::DuckDb));
        if has_duckdb { &[System::Postgres, System::DuckDb] } else { &[System::Postgres] }
    }

    fn header(&self) -> Row {
        let peers = self.peers().iter().flat_map(|peer| [peer.name(), "ratio"]);
        let names = ["workload", System::Stampede.name()].into_iter().chain(peers).chain(["goal"]);
        Row(names.map(String::from).collect())
    }

    /// Replaces all rows of the workload at `index`.
    pub fn replace(&mut self, index: usize, rows: Vec<Row>) {
        let start = self.rows.partition_point(|(other, _)| *other < index);
        let end = self.rows.partition_point(|(other, _)| *other <= index);
        self.rows.splice(start..end, rows.into_iter().map(|row| (index, row)));
    }

    /// The geometric mean against PostgreSQL, and the rows under 1x. What pgbench drives is one row at a
    /// time, and stays out of the mean.
    pub fn summary(&self) -> String {
        let rated = || self.rows.iter().filter_map(|(index, row)| Some((*index, row.title(), row.ratio()?)));
        let large = rated().filter(|(index, ..)| self.workloads[*index].argument_of(Verb::Pgbench).is_none());
        let ratios: Vec<_> = large.map(|(.., ratio)| ratio).collect();
        let mut summary = String::new();
        if !ratios.is_empty() {
            let (count, mean) = (ratios.len(), geometric_mean(&ratios));
            summary += &format!(
                "Over the {count} figures outside the workloads that use pgbench, the geometric mean is {mean:.2}x.\n"
            );
        }
        let slower = rated().filter(|(.., ratio)| *ratio < 1.0);
        let slower: String = slower.map(|(_, title, ratio)| format!("- {title}, {ratio:.2}x\n")).collect();
        summary
            + if slower.is_empty() { "No figure is under 1x.\n" } else { "These are under 1x:\n\n" }
            + &slower
    }
}

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header = self.header();
        write!(f, "{header}{}", Row(vec!["---".to_owned(); header.0.len()]))?;
        self.rows.iter().try_for_each(|(_, row)| row.fmt(f))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::workload::Group;

    const GROUP: &str = "workload a\nworkload a b\nworkload short\n  pgbench: -n";
    const RECORDED: &str = "| short | 1/s | 2/s | 0.50x |  |\n| a: old | 1 s | 9 s | 9.00x |  |\n\
        | gone | 1 s | 1 s | 1.00x |  |\n| a b | 1 s | 8 s | 8.00x | 3x |";

    #[test]
    fn a_run_replaces_its_own_rows_and_the_summary_covers_all() {
        let group = Group::parse(GROUP).unwrap();
        let mut table = Table::parse(&group.workloads, RECORDED);
        table.replace(0, vec![Row::parse("| a: new | 1 s | 2 s | 2.00x |  |").unwrap()]);
        let titles: Vec<_> = table.rows.iter().map(|(_, row)| row.title()).collect();
        assert_eq!(titles, ["a: new", "a b", "short"]);
        assert_eq!(
            table.summary(),
            "Over the 2 figures outside the workloads that use pgbench, the geometric mean is 4.00x.\n\
             These are under 1x:\n\n- short, 0.50x\n"
        );
    }
}

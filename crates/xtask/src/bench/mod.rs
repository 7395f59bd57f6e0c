//! `cargo xtask bench`: runs the workloads in `workloads/` on each system in turn, checks that their answers
//! agree, and prints the medians.

mod chart;
mod console;
mod figure;
mod placeholders;
mod profile;
mod record;
mod report;
mod stall;
mod subject;
mod table;
mod tpch;
mod workload;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

pub use self::record::Page;
use self::report::Outcomes;
use self::subject::{Subject, System};
use self::table::{Row, Table};
use self::workload::{Group, Workload};
use crate::process::files_in;
use crate::tools::{self, Postgres};

/// The group whose table is followed by its mean and its losses.
const SUMMARISED_GROUP: &str = "features";

#[derive(clap::Args)]
pub struct Arguments {
    /// index, hash, maintenance, sort, copy, pgbench, limits, scan, tpch, scaling or features [default: all]
    group: Option<String>,
    /// Run only the workloads whose titles contain any of these
    filters: Vec<String>,
    /// The fraction of each table's full size to use
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// How many runs each median is taken from
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The length of each pgbench run
    #[arg(long, default_value_t = 30)]
    seconds: u32,
    /// Leave the peers out
    #[arg(long)]
    only_stampede: bool,
    /// Give Stampede a setting, on top of the usual ones
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// Time this binary instead of building one
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Write each row into docs/benchmarks.md as it is measured, and draw the README's chart
    #[arg(long, conflicts_with_all = ["only_stampede", "scale", "settings"])]
    record: bool,
}

impl Arguments {
    fn chooses(&self, workload: &Workload) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|part| workload.title.contains(part))
    }
}

/// What every subject of one run shares.
struct Setup<'a> {
    arguments: &'a Arguments,
    postgres: Postgres,
    stampede: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let groups = chosen_groups(arguments)?;
    let stampede = arguments.binary.clone().map_or_else(|| tools::build_stampede(true), Ok)?;
    let setup = Setup { arguments, postgres: Postgres::install()?, stampede };
    println!(
        "Scale {}, median of {}, on {} cores, beside PostgreSQL {}. A ratio above 1 favours Stampede.",
        arguments.scale,
        arguments.runs,
        std::thread::available_parallelism()?,
        setup.postgres.version()?
    );
    let mut problems = Vec::new();
    for (name, group) in &groups {
        problems.extend(run_group(&setup, name, group)?);
    }
    ensure!(problems.is_empty(), "some figures do not count:\n{}", problems.join("\n"));
    Ok(())
}

/// One system runs at a time. The slowest goes last, and each of its measurements completes a workload's rows.
/// Returns the reasons why some figures don't count.
fn run_group(setup: &Setup, name: &str, group: &Group) -> Result<Vec<String>> {
    let arguments = setup.arguments;
    let systems = if arguments.only_stampede {
        &[System::Stampede][..]
    } else {
        &[System::Stampede, System::DuckDb, System::Postgres]
    };
    let chosen = group.workloads.iter().enumerate().filter(|(_, workload)| arguments.chooses(workload));
    let mut chosen: Vec<_> = chosen.map(|(index, workload)| (index, workload, Outcomes::default())).collect();
    let (mut table, mut problems) = (Table::parse(&group.workloads, ""), Vec::new());
    print!("\n### {name}\n\n{table}");
    for system in systems {
        let mut subject = Subject::new(*system, setup, group)?;
        for (index, workload, outcomes) in &mut chosen {
            outcomes.0.extend(subject.measure(workload).map(|outcome| (*system, outcome)));
            if systems.last() != Some(system) {
                continue;
            }
            let (rows, faults) =
                (outcomes.rows(&workload.title, table.peers()), outcomes.problems(&workload.title));
            rows.iter().for_each(|row| print!("{row}"));
            if arguments.record && faults.is_empty() {
                record(name, group, *index, rows.clone())?;
            }
            table.replace(*index, rows);
            problems.extend(faults);
        }
    }
    if name == SUMMARISED_GROUP && !arguments.only_stampede {
        print!("\n{}", table.summary());
    }
    Ok(problems)
}

fn record(name: &str, group: &Group, workload_index: usize, rows: Vec<Row>) -> Result<()> {
    let page = Page::read()?;
    let mut table = Table::parse(&group.workloads, page.section(name)?);
    table.replace(workload_index, rows);
    let summary = if name == SUMMARISED_GROUP { format!("\n{}", table.summary()) } else { String::new() };
    page.write(name, &format!("{table}{summary}"))
}

fn chosen_groups(arguments: &Arguments) -> Result<Vec<(String, Group)>> {
    let mut groups = Vec::new();
    for (name, path) in files_in(&tools::workspace().join("crates/xtask/workloads"), "bench")? {
        if arguments.group.as_ref().is_some_and(|wanted| *wanted != name) {
            continue;
        }
        let group = Group::parse(&fs::read_to_string(&path)?).with_context(|| format!("in {name}.bench"))?;
        if group.workloads.iter().any(|workload| arguments.chooses(workload)) {
            if arguments.record {
                // A missing marker should not wait for a long measurement.
                Page::read()?.section(&name)?;
            }
            groups.push((name, group));
        }
    }
    ensure!(!groups.is_empty(), "no workload matches; see crates/xtask/workloads");
    Ok(groups)
}

//! `cargo xtask bench`: runs the workloads in `workloads/` on each system in turn, checks that their answers
//! agree, and prints the medians.

mod console;
mod figure;
mod placeholders;
mod report;
mod stall;
mod subject;
mod tpch;
mod workload;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use self::subject::{Subject, System};
use self::workload::Group;
use crate::process::files_in;
use crate::tools::{self, Postgres};

#[derive(clap::Args)]
pub struct Arguments {
    /// index, hash, maintenance, sort, copy, pgbench, limits, scan, tpch or features [default: all]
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
    let systems = if arguments.only_stampede { &[System::Stampede][..] } else { &System::ALL };
    println!(
        "Scale {}, median of {}, on {} cores, beside PostgreSQL {}. A ratio above 1 favours Stampede.",
        arguments.scale,
        arguments.runs,
        std::thread::available_parallelism()?,
        setup.postgres.version()?
    );
    let mut problems = Vec::new();
    for (name, group) in &groups {
        let mut columns = Vec::new();
        for &system in systems.iter().filter(|&&system| group.workloads.iter().any(|one| one.runs_on(system)))
        {
            let mut subject = Subject::new(system, &setup, group)?;
            columns
                .push((system, group.workloads.iter().map(|workload| subject.measure(workload)).collect()));
        }
        println!("\n### {name}\n\n{}", report::table(&group.workloads, &columns));
        problems.extend(report::problems(&group.workloads, &columns));
    }
    ensure!(problems.is_empty(), "some figures do not count:\n{}", problems.join("\n"));
    Ok(())
}

fn chosen_groups(arguments: &Arguments) -> Result<Vec<(String, Group)>> {
    let is_wanted = |title: &str| {
        arguments.filters.is_empty() || arguments.filters.iter().any(|part| title.contains(part))
    };
    let mut groups = Vec::new();
    for (name, path) in files_in(&tools::workspace().join("crates/xtask/workloads"), "bench")? {
        if arguments.group.as_ref().is_none_or(|wanted| *wanted == name) {
            let mut group =
                Group::parse(&fs::read_to_string(&path)?).with_context(|| format!("in {name}.bench"))?;
            group.workloads.retain(|workload| is_wanted(&workload.title));
            groups.extend((!group.workloads.is_empty()).then_some((name, group)));
        }
    }
    ensure!(!groups.is_empty(), "no workload matches; see crates/xtask/workloads");
    Ok(groups)
}

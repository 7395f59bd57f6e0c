//! Development commands, run as `cargo xtask`. They drive Stampede and its peers through real clients.

mod answers;
mod bench;
mod compat;
mod expect;
mod fuzz;
mod leftovers;
mod package;
mod process;
mod server;
mod soak;
mod tools;
mod usage;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", about = "Benchmarks and compatibility runs beside PostgreSQL 18")]
#[command(
    after_help = "PostgreSQL 18 is installed with micromamba, unless STAMPEDE_PG_DIR names an installation."
)]
enum Task {
    /// Time Stampede beside PostgreSQL and DuckDB, and print a Markdown table
    Bench(bench::Arguments),
    /// Draw the README's chart from the tables in docs/benchmarks.md
    Chart,
    /// Run psql, pgbench and the public test suites against Stampede
    Compat(compat::Arguments),
    /// Compare Stampede with PostgreSQL on random schemas and statements
    Fuzz(fuzz::Arguments),
    /// Run a mixed load for half an hour, and check that memory, files, undo and the log do not grow
    Soak(soak::Arguments),
    /// Build an archive with the binary, shell completions, a systemd unit and the licence
    Package {
        /// Package an unoptimised build, which is quicker to make
        #[arg(long)]
        debug: bool,
    },
    /// Run Apache Spark with Stampede as its JDBC source and sink
    Spark,
    /// Write the SQL tests' expected output by running them on PostgreSQL
    Expect {
        /// Scripts in crates/stampede/tests/sql, by any part of their names [default: all]
        names: Vec<String>,
    },
}

fn main() -> ExitCode {
    let task = Task::parse();
    let outcome = leftovers::clear_after(|| match task {
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Chart => bench::Page::read().and_then(|page| page.write_chart()),
        Task::Compat(arguments) => compat::run(&arguments),
        Task::Fuzz(arguments) => fuzz::run(&arguments),
        Task::Soak(arguments) => soak::run(&arguments),
        Task::Package { debug } => package::run(!debug),
        Task::Spark => compat::spark::run(),
        Task::Expect { names } => expect::run(&names),
    });
    outcome
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

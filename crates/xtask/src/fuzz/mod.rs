//! `cargo xtask fuzz`: random schemas, rows and statements, run on PostgreSQL once and on Stampede under
//! several kinds of plan. Every answer must be the same.
//!
//! A round depends on nothing but its seed.

mod expr;
mod forms;
mod from;
mod generator;
mod query;
mod schema;
mod shrink;
mod statement;
mod text;
mod trial;
mod types;
mod write;

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::generator::Generator;
use self::statement::Statement;
use self::trial::{Servers, Verdict, judge};
use crate::server::Server;
use crate::tools::{self, Postgres};

const STATEMENTS_PER_ROUND: usize = 100;

/// The settings that bring about each kind of plan.
const PLANS: [&[&str]; 6] = [
    &[],
    &["enable_seqscan = off", "enable_sort = off", "enable_hashjoin = off", "enable_hashagg = off"],
    &["enable_indexscan = off", "enable_indexonlyscan = off", "enable_nestloop = off", "work_mem = '64kB'"],
    &[
        "enable_seqscan = off",
        "enable_hashjoin = off",
        "enable_nestloop = off",
        "debug_batch_rows = 7",
        "plan_cache_mode = force_generic_plan",
    ],
    &["debug_parallel_query = on", "min_parallel_table_scan_size = 0", "debug_batch_rows = 3"],
    &[
        "debug_parallel_query = on",
        "parallel_setup_cost = 0",
        "enable_parallel_hash = off",
        "work_mem = '64kB'",
    ],
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The first round's seed [default: random]
    #[arg(long)]
    seed: Option<u32>,
    /// Each round has a new schema and 100 statements
    #[arg(long, default_value_t = 100)]
    rounds: u32,
    /// Test this binary instead of building an optimised one
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let postgres = Postgres::install()?;
    let binary = arguments.binary.clone().map_or_else(|| tools::build_stampede(true), Ok)?;
    let (stampede, peer) = (Server::stampede(&binary, &postgres, &[])?, Server::peer(&postgres)?);
    let first = u64::from(arguments.seed.unwrap_or_else(|| fastrand::u32(..)));
    compare(&stampede, &peer, first..first + u64::from(arguments.rounds))?;
    stampede.stop(|dir| tools::check_data(&binary, dir))
}

/// Prints a script for the first difference in each round.
pub fn compare(stampede: &Server, peer: &Server, seeds: Range<u64>) -> Result<()> {
    let servers = Servers::prepare(stampede, peer)?;
    let (mut agreed, mut failed_seeds) = (0, Vec::new());
    for seed in seeds.clone() {
        if let Some(script) = round(&servers, seed, &mut agreed)? {
            println!("-- seed {seed}\n{script}");
            failed_seeds.push(seed);
        }
    }
    println!("         {agreed} results agreed with PostgreSQL's, with seeds {seeds:?}");
    ensure!(failed_seeds.is_empty(), "the answers differ with seeds {failed_seeds:?}");
    Ok(())
}

fn round(servers: &Servers, seed: u64, agreed: &mut usize) -> Result<Option<String>> {
    let mut generator = Generator::new(seed);
    let mut statements: Vec<_> = generator.schema().into_iter().map(Statement::write).collect();
    statements.extend(std::iter::repeat_with(|| generator.statements()).flatten().take(STATEMENTS_PER_ROUND));
    let expected = servers.ask_peer(&statements)?;
    for settings in PLANS {
        let actual = servers.ask_stampede(settings, &statements)?;
        for (at, statement) in statements.iter().enumerate() {
            match judge(statement, &expected[at], &actual[at]) {
                Verdict::Same => *agreed += usize::from(expected[at].sqlstate().is_none()),
                Verdict::Excused if statement.writes => break,
                Verdict::Excused => {}
                Verdict::Different => {
                    let earlier = statements[..at].iter().filter(|earlier| earlier.writes).cloned().collect();
                    return shrink::script(servers, settings, earlier, statement.clone()).map(Some);
                }
            }
        }
    }
    Ok(None)
}

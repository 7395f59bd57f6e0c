//! The command line of `stampede top`, which connects as psql does.

use std::time::Duration;

use clap::{ArgAction, Args};
use stampede_base::Result;
use stampede_client::Options;
use stampede_top::Prompt;

#[derive(Args)]
#[command(disable_help_flag = true)]
#[command(
    after_help = "As in psql, PGHOST, PGPORT, PGUSER, PGDATABASE, PGPASSWORD, PGSSLMODE and ~/.pgpass \
    give the defaults."
)]
pub struct Arguments {
    /// The server's host, or the directory of its socket [default: localhost]
    #[arg(short, long)]
    host: Option<String>,
    /// The server's port [default: 5432]
    #[arg(short, long)]
    port: Option<u16>,
    /// The role to connect as [default: postgres]
    #[arg(short = 'U', long)]
    username: Option<String>,
    /// A database, a connection string or a URI. Sessions of all databases are shown
    #[arg(short, long)]
    dbname: Option<String>,
    /// The same as -d
    #[arg(value_name = "DBNAME", conflicts_with = "dbname")]
    database: Option<String>,
    /// Never ask for a password
    #[arg(short = 'w', long)]
    no_password: bool,
    /// Ask for a password before connecting
    #[arg(short = 'W', long, conflicts_with = "no_password")]
    password: bool,
    /// The time between samples
    #[arg(short = 'n', long, value_name = "SECONDS", default_value = "1", value_parser = parse_interval)]
    interval: Duration,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.1..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("the interval is from 0.1 to 3600 seconds")
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut options = Options::default();
    let port = arguments.port.map(|port| port.to_string());
    for (keyword, value) in [("host", arguments.host), ("port", port), ("user", arguments.username)] {
        value.into_iter().for_each(|value| options.set(keyword, value));
    }
    if let Some(database) = arguments.dbname.or(arguments.database) {
        options.set_database(&database)?;
    }
    let prompt = match (arguments.no_password, arguments.password) {
        (true, _) => Prompt::Never,
        (_, true) => Prompt::Always,
        _ => Prompt::IfNeeded,
    };
    stampede_top::run(options, prompt, arguments.interval)
}

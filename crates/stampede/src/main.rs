//! The command line.

mod top;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use stampede::shell::{self, Options, Work};
use stampede::{Setting, allocator, directory, log, server};
use stampede_base::{Error, Result};

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

/// A PostgreSQL-compatible database server.
#[derive(Parser)]
#[command(name = "stampede", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve a data directory to PostgreSQL clients, creating it if it is missing
    #[command(after_help = "The user and the database are both \"postgres\". The first password comes from \
        STAMPEDE_PASSWORD, or is generated and shown once.")]
    Serve {
        /// The data directory
        dir: PathBuf,
        /// The port to listen on [default: 5432]
        #[arg(short, long)]
        port: Option<u16>,
        /// A setting, under PostgreSQL's name, such as shared_buffers=6GB or listen_addresses=*
        #[arg(short = 'c', long = "set", value_name = "NAME=VALUE", value_parser = parse_setting)]
        settings: Vec<Setting>,
    },
    /// Run SQL on a data directory with no server, creating it if it is missing
    #[command(after_help = "With neither -c nor -f, statements come from standard input. \
        A script stops at its first error.")]
    Sql {
        /// The data directory
        dir: PathBuf,
        /// SQL or a backslash command to run; may be repeated
        #[arg(short, long = "command", value_name = "SQL", allow_hyphen_values = true)]
        commands: Vec<String>,
        /// A script to run, or - for standard input
        #[arg(short, long, conflicts_with = "commands")]
        file: Option<PathBuf>,
        /// Separate values with | and don't align or escape them
        #[arg(short = 'A', long)]
        no_align: bool,
        /// Print only rows, with no header or row count
        #[arg(short, long)]
        tuples_only: bool,
        /// Don't print command tags such as INSERT 0 1
        #[arg(short, long)]
        quiet: bool,
        /// A setting, under PostgreSQL's name, such as shared_buffers=6GB
        #[arg(long = "set", value_name = "NAME=VALUE", value_parser = parse_setting)]
        settings: Vec<Setting>,
    },
    /// Verify every page, table and index of a data directory that no server is using
    Check {
        /// The data directory
        dir: PathBuf,
    },
    /// Watch a running server's sessions, locks, waits and progress
    Top(top::Arguments),
    /// Print the script that completes this program's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

fn parse_setting(text: &str) -> Result<Setting, &'static str> {
    let (name, value) = text.split_once('=').ok_or("a setting is written as NAME=VALUE")?;
    Ok((name.trim().replace('-', "_"), value.to_owned()))
}

/// Returns whether everything succeeded. What did not has been reported.
fn run(command: Command) -> Result<bool> {
    match command {
        Command::Serve { dir, port, mut settings } => {
            log::install(tracing::Level::INFO);
            settings.extend(port.map(|port| ("port".to_owned(), port.to_string())));
            server::serve(&dir, settings).map(|()| true)
        }
        Command::Sql { dir, commands, file, no_align, tuples_only, quiet, settings } => {
            log::install(tracing::Level::WARN);
            let work = match file {
                Some(path) if path.as_os_str() != "-" => Work::File(path),
                _ if commands.is_empty() => Work::StandardInput,
                _ => Work::Commands(commands),
            };
            let options = Options { aligned: !no_align, tuples_only, quiet, ..Options::default() };
            shell::run(&dir, settings, work, options)
        }
        Command::Check { dir } => {
            log::install(tracing::Level::WARN);
            directory::check(&dir)
        }
        Command::Top(arguments) => top::run(arguments).map(|()| true),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "stampede", &mut script);
            io::stdout()
                .write_all(&script)
                .map_err(|cause| Error::io("could not print the script", &cause))?;
            Ok(true)
        }
    }
}

fn main() -> ExitCode {
    allocator::keep_freed_memory();
    let command = Arguments::parse().command;
    match stampede::on_statement_stack(|| run(command)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            log::fatal(&error);
            ExitCode::FAILURE
        }
    }
}

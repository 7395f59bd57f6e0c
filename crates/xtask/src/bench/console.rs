//! A client process that stays connected, so that starting it is never timed.

use std::io::{BufRead, BufReader, PipeReader, Write};
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::process::{last_lines, spawn_piped};
use crate::server::Server;
use crate::tools;

pub const TIME_LIMIT: Duration = Duration::from_secs(4 * 3600);
const END_OF_ANSWER: &str = "<end of answer>\n";

/// It exits at the first error.
pub struct Console {
    process: Child,
    output: BufReader<PipeReader>,
}

impl Console {
    pub fn psql(server: &Server) -> Result<Self> {
        let mut psql = server.client("psql", "postgres", TIME_LIMIT);
        psql.args(["-X", "-q", "-A", "-t", "-v", "ON_ERROR_STOP=1"]);
        psql.env("PGOPTIONS", "-c client_min_messages=error");
        Self::start(psql)
    }

    pub fn duckdb() -> Result<Self> {
        let mut python = Command::new(tools::install_duckdb()?);
        python.args(["-c", include_str!("duckdb_console.py")]);
        Self::start(python)
    }

    fn start(command: Command) -> Result<Self> {
        let (process, output) = spawn_piped(command)?;
        let mut console = Self { process, output: BufReader::new(output) };
        console.run("SELECT 1")?;
        Ok(console)
    }

    /// Runs SQL or a backslash command, and returns what it printed.
    pub fn run(&mut self, text: &str) -> Result<String> {
        let text = text.trim_start();
        let terminator = if text.starts_with('\\') { "" } else { ";" };
        let input = self.process.stdin.as_mut().context("the client has no input")?;
        // If the client has exited, what it printed says why.
        let _ = input.write_all(format!("{text}{terminator}\n\\echo {END_OF_ANSWER}").as_bytes());
        let mut answer = String::new();
        while self.output.read_line(&mut answer)? > 0 {
            if let Some(answer) = answer.strip_suffix(END_OF_ANSWER) {
                return Ok(answer.to_owned());
            }
        }
        bail!("{}", last_lines(&answer))
    }
}

impl Drop for Console {
    /// Waiting closes the client's input, which ends it.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}

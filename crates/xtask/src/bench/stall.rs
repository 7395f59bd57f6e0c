//! Measures how long a statement holds up pgbench's writers.

use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};

use crate::process::transcript;

const ARGUMENTS: &str = "--protocol=prepared --client=8 --jobs=2 --no-vacuum --time=20 --log";
const WARM_UP: Duration = Duration::from_secs(2);

/// The seconds taken by the slowest TPC-B transaction of a run during which `work` is done.
pub fn longest_transaction(mut pgbench: Command, work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let logs = tempfile::tempdir()?;
    pgbench.args(ARGUMENTS.split(' ')).arg("--log-prefix").arg(logs.path().join("transactions"));
    thread::scope(|scope| {
        let writers = scope.spawn(|| transcript(pgbench, b""));
        thread::sleep(WARM_UP);
        work()?;
        let was_covered = !writers.is_finished();
        writers.join().map_err(|_| anyhow!("pgbench's thread panicked"))??;
        ensure!(was_covered, "pgbench ended before the statement did");
        Ok(())
    })?;
    let mut longest_micros = 0.0_f64;
    for log in fs::read_dir(logs.path())? {
        for line in fs::read_to_string(log?.path())?.lines() {
            longest_micros = longest_micros.max(line.split(' ').nth(2).context("a short line")?.parse()?);
        }
    }
    Ok(longest_micros / 1e6)
}

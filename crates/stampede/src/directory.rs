//! Opens a data directory on the real disk, for as long as one command needs it.

use std::io::{self, Write};
use std::path::Path;
use std::process;
use std::sync::Arc;

use stampede_base::printable::escape_line;
use stampede_base::sqlstate::UNDEFINED_FILE;
use stampede_base::{Error, Result, os};
use stampede_disk::OsDisk;
use stampede_engine::{Config, Engine};

use crate::{Setting, log};

/// Creates or recovers `dir`, runs `work`, and shuts the engine down whether or not that succeeded.
pub(crate) fn with_engine<T>(
    dir: &Path,
    settings: Vec<Setting>,
    work: impl FnOnce(&Arc<Engine>) -> Result<T>,
) -> Result<T> {
    // Each connection, table and index holds a descriptor, and the usual soft limit is only 1,024.
    if let Err(cause) = os::allow_many_open_files() {
        tracing::debug!("could not raise the limit on open files: {cause}");
    }
    let engine = Engine::open(Arc::new(OsDisk), dir, Config { settings, ..Config::default() })?;
    // After a failed sync nothing in memory can be trusted, and only recovery can go on.
    engine.storage().pager().on_stop(|cause| {
        log::fatal(cause);
        process::exit(1);
    });
    // A standby's replay may have failed before the hook was there.
    engine.storage().pager().check_running()?;
    let outcome = work(&engine);
    let stopped = engine.shutdown();
    outcome.and_then(|value| stopped.map(|()| value))
}

/// Prints what is wrong with `dir`, and returns whether it is sound.
pub fn check(dir: &Path) -> Result<bool> {
    if !dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::new(
            UNDEFINED_FILE,
            format!("there is no data directory at \"{}\"", dir.display()),
        ));
    }
    let report = with_engine(dir, Vec::new(), |engine| engine.check())?;
    let mut lines: Vec<_> = report.problems.iter().map(|problem| escape_line(problem).into_owned()).collect();
    lines.push(format!(
        "tables: {}, indexes: {}, rows: {}, problems: {}",
        report.tables,
        report.indexes,
        report.rows,
        report.problems.len()
    ));
    writeln!(io::stdout(), "{}", lines.join("\n"))
        .map_err(|cause| Error::io("could not print the report", &cause))?;
    Ok(report.problems.is_empty())
}

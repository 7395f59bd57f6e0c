//! Runs the administrator's commands that copy a file to the archive and back.
//!
//! They run in the data directory. What is put in place of `%f` and `%p` is only ever a name that this server made
//! of letters, digits and dots, so it needs no quoting.

use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{fs, io, thread};

use stampede_base::sqlstate::IO_ERROR;
use stampede_base::{Error, Result, os};

/// From here on, an exit code is the shell's own: the command was not found, or was killed.
const FIRST_SHELL_FAILURE: i32 = 126;
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Once this holds, the command is killed with all that it started.
type GivesUp<'a> = &'a dyn Fn() -> bool;

/// `path` is in the log's directory.
pub fn archive(template: &str, data_dir: &Path, name: &str, path: &Path, gives_up: GivesUp) -> Result<()> {
    let status = run(template, data_dir, name, path, gives_up)?;
    if status.success() { Ok(()) } else { Err(failure("archive", name, status)) }
}

/// Returns false if the archive has no such file.
pub fn restore(template: &str, data_dir: &Path, name: &str, path: &Path, gives_up: GivesUp) -> Result<bool> {
    // What an earlier attempt left must not pass for this one's.
    let _ = fs::remove_file(path);
    let status = run(template, data_dir, name, path, gives_up)?;
    if status.code().is_none_or(|code| code >= FIRST_SHELL_FAILURE) {
        return Err(failure("restore", name, status));
    }
    let is_restored = status.success() && path.is_file();
    if is_restored {
        tracing::info!("restored log file \"{name}\" from archive");
    }
    Ok(is_restored)
}

fn run(template: &str, data_dir: &Path, name: &str, path: &Path, gives_up: GivesUp) -> Result<ExitStatus> {
    let path = Path::new("pg_wal").join(path.file_name().unwrap_or_default());
    let fill = |part: &str| part.replace("%f", name).replace("%p", &path.to_string_lossy());
    let text = template.split("%%").map(fill).collect::<Vec<_>>().join("%");
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(text).current_dir(data_dir).stdin(Stdio::null()).env_remove("STAMPEDE_PASSWORD");
    let status = os::spawn_group(&mut command).and_then(|child| wait(child, gives_up));
    status.map_err(|cause| Error::io("could not run a shell", &cause))
}

fn wait(mut child: Child, gives_up: GivesUp) -> io::Result<ExitStatus> {
    while !gives_up() {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        thread::sleep(POLL_INTERVAL);
    }
    os::kill_group(&child)?;
    child.wait()
}

fn failure(action: &str, name: &str, status: ExitStatus) -> Error {
    Error::new(IO_ERROR, format!("{action} command failed for file \"{name}\" with {status}"))
}

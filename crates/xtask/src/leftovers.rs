//! Sees that a command leaves no server or temporary file behind, even when it is interrupted.
//!
//! Every temporary file is under one directory. Whoever clears up holds `SERVERS` until the process exits,
//! so no server starts after that.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{self, Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use anyhow::{Result, anyhow};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

static SERVERS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn servers() -> MutexGuard<'static, Vec<Pid>> {
    SERVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `command`, and clears up when it ends or at the first SIGINT or SIGTERM.
pub fn clear_after(command: impl FnOnce() -> Result<()>) -> Result<()> {
    let root = TempDir::with_prefix("xtask-")?;
    // PostgreSQL may run as another user.
    fs::set_permissions(&root, Permissions::from_mode(0o711))?;
    tempfile::env::override_temp_dir(root.path()).map_err(|dir| anyhow!("{} is in use", dir.display()))?;
    let (mut signals, dir) = (Signals::new([SIGINT, SIGTERM])?, root.path().to_owned());
    thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let servers = servers();
            servers.iter().copied().for_each(quit);
            // A client that is still writing can make one attempt fail.
            let _ = fs::remove_dir_all(&dir).or_else(|_| fs::remove_dir_all(&dir));
            process::exit(128 + signal);
        }
    });
    let outcome = command();
    // If an interruption made the command fail, its thread has the last word.
    halt_if_interrupted();
    outcome
}

/// Returns at once unless we have been interrupted, when whatever was being measured is worthless.
pub fn halt_if_interrupted() {
    drop(servers());
}

/// A server's process, which ends on drop.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut servers = servers();
        let child = command.spawn()?;
        servers.push(Pid::from_child(&child));
        Ok(Self(child))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let (pid, mut servers) = (Pid::from_child(&self.0), servers());
        if matches!(self.0.try_wait(), Ok(None)) {
            quit(pid);
        }
        servers.retain(|&other| other != pid);
    }
}

/// The data is about to be removed, so it needs no checkpoint.
fn quit(server: Pid) {
    if kill_process(server, Signal::QUIT).is_ok() {
        let _ = waitpid(Some(server), WaitOptions::empty());
    }
}

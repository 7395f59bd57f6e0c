//! The process's limits, its output, its children, and the scheduling of its threads.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process_group, setrlimit};
use rustix::time::{ClockId, clock_gettime};

pub fn unbuffered_stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}

/// Raises the soft limit to the hard one.
pub fn allow_many_open_files() -> io::Result<()> {
    let maximum = getrlimit(Resource::Nofile).maximum;
    Ok(setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?)
}

/// Starts a process that leads a group of its own.
pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// Kills the process group that `leader` leads.
pub fn kill_group(leader: &Child) -> io::Result<()> {
    Ok(kill_process_group(Pid::from_child(leader), Signal::KILL)?)
}

/// Whether the calling thread, when it wakes, lets a running one finish its time slice. Leaves alone any other
/// policy, which an administrator has chosen.
#[cfg(target_os = "linux")]
pub fn set_waits_its_turn(waits_its_turn: bool) {
    use libc::{SCHED_BATCH, SCHED_OTHER};
    let (from, to) = if waits_its_turn { (SCHED_OTHER, SCHED_BATCH) } else { (SCHED_BATCH, SCHED_OTHER) };
    // SAFETY: both calls concern only the calling thread, and all zeros are valid parameters for these policies.
    unsafe {
        if libc::sched_getscheduler(0) == from {
            libc::sched_setscheduler(0, to, &std::mem::zeroed());
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub fn set_waits_its_turn(_: bool) {}

pub fn process_cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

pub fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

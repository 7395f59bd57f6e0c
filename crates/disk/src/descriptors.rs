//! Shares the process's descriptors out, so that no crowd of clients or sorts can leave the log without one.
//!
//! The system always gives out the lowest free number. So a socket or a temporary file is refused if its number is
//! among the highest, and those stay free for the files that the store must open.

use std::io;
use std::os::fd::{AsFd, AsRawFd};

use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

/// For the log, the control file and directories that are being synced.
const FOR_OTHER_FILES: usize = 24;

fn limit() -> usize {
    getrlimit(Resource::Nofile).current.map_or(usize::MAX, |limit| limit as usize)
}

/// The most files of tables and indexes that may be kept open.
pub fn for_data_files() -> usize {
    limit() / 4
}

/// Fails unless the store can do without this descriptor.
pub fn check_spare(descriptor: impl AsFd) -> io::Result<()> {
    let is_spare = descriptor.as_fd().as_raw_fd() as usize + FOR_OTHER_FILES + for_data_files() < limit();
    if is_spare { Ok(()) } else { Err(Errno::MFILE.into()) }
}

//! The calls that differ between operating systems, except those on files, which `disk` has.

mod pages;
mod process;
mod signals;
mod sockets;
mod users;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
pub use std::os::unix::net::UnixStream;
use std::path::PathBuf;

pub use pages::{map_small_pages, offer_back, prefer_huge_pages};
pub(crate) use process::process_cpu_time;
pub use process::{
    allow_many_open_files, kill_group, set_waits_its_turn, spawn_group, thread_cpu_time, unbuffered_stdout,
};
pub use signals::{Signal, Signals, exit_at, survive_file_size_limit};
pub use sockets::{Channel, Keepalive, Listener, Readiness};
pub use users::{is_open_to_others, own_user_and_group, peer_user_name};

/// A path need not be UTF-8.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsString::from_vec(bytes.into()).into()
}

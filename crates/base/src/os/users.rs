//! The system's users.

use std::ffi::CStr;
use std::fs::Metadata;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;

use super::Channel;

/// Room for one entry of the system's list of users.
const ENTRY_BYTES: usize = 16 << 10;

pub fn own_user_and_group() -> (u32, u32) {
    (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw())
}

/// Whether anyone but its owner has access to a file. If that is root, its group may read it too.
pub fn is_open_to_others(file: &Metadata) -> bool {
    file.mode() & if file.uid() == 0 { 0o037 } else { 0o077 } != 0
}

/// Who is at the other end of a Unix socket.
pub fn peer_user_name(socket: &Channel) -> Option<String> {
    let user = user_id(socket.as_fd())?;
    let (mut entry, mut strings, mut found) =
        (MaybeUninit::uninit(), vec![0; ENTRY_BYTES], std::ptr::null_mut());
    // SAFETY: the pointers are to live buffers of the stated sizes. `found` stays null, or points at the filled
    // `entry`, whose name is a C string in `strings`.
    unsafe {
        libc::getpwuid_r(user, entry.as_mut_ptr(), strings.as_mut_ptr(), strings.len(), &mut found);
        CStr::from_ptr(found.as_ref()?.pw_name).to_str().ok().map(Into::into)
    }
}

#[cfg(target_os = "linux")]
fn user_id(socket: BorrowedFd) -> Option<libc::uid_t> {
    Some(rustix::net::sockopt::socket_peercred(socket).ok()?.uid.as_raw())
}

#[cfg(not(target_os = "linux"))]
fn user_id(socket: BorrowedFd) -> Option<libc::uid_t> {
    let (mut user, mut group) = (0, 0);
    // SAFETY: the descriptor is open, and both pointers are to live integers.
    let status = unsafe { libc::getpeereid(std::os::fd::AsRawFd::as_raw_fd(&socket), &mut user, &mut group) };
    (status == 0).then_some(user)
}

//! Linux's own calls. Each copes with a file system that lacks it.

use std::fs::{File, OpenOptions};
use std::io;
use std::num::NonZero;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::{Advice, FallocateFlags, OFlags};
use rustix::io::{Errno, retry_on_intr};

const SYNC_FILE_RANGE_WRITE: u32 = 2;

// SAFETY: this is the C library's signature, and the call touches no memory of ours.
unsafe extern "C" {
    safe fn sync_file_range(descriptor: i32, offset: i64, length: i64, flags: u32) -> i32;
}

/// Returns `None` if the file system has no direct I/O.
pub fn open_direct(mut options: OpenOptions, path: &Path, is_durable: bool) -> io::Result<Option<File>> {
    let flags = if is_durable { OFlags::DIRECT | OFlags::DSYNC } else { OFlags::DIRECT };
    match options.custom_flags(flags.bits() as i32).open(path) {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(None),
        opened => opened.map(Some),
    }
}

pub fn reserve(file: &File, range: Range<u64>) -> io::Result<()> {
    allocate(file, FallocateFlags::KEEP_SIZE, range).map(drop)
}

/// Returns false if the file system has no holes.
pub fn punch(file: &File, range: Range<u64>) -> io::Result<bool> {
    allocate(file, FallocateFlags::KEEP_SIZE | FallocateFlags::PUNCH_HOLE, range)
}

/// A failure is left for the next sync to report.
pub fn start_write_back(file: &File, range: Range<u64>) {
    let length = range.end - range.start;
    sync_file_range(file.as_raw_fd(), range.start as i64, length as i64, SYNC_FILE_RANGE_WRITE);
}

pub fn start_read_ahead(file: &File, range: Range<u64>) {
    if let length @ Some(_) = NonZero::new(range.end.saturating_sub(range.start)) {
        let _only_a_hint = rustix::fs::fadvise(file, range.start, length, Advice::WillNeed);
    }
}

fn allocate(file: &File, flags: FallocateFlags, range: Range<u64>) -> io::Result<bool> {
    if range.is_empty() {
        return Ok(true);
    }
    match retry_on_intr(|| rustix::fs::fallocate(file, flags, range.start, range.end - range.start)) {
        Ok(()) => Ok(true),
        Err(Errno::OPNOTSUPP | Errno::NOSYS) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

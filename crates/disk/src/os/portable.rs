//! Systems other than Linux go without these calls, and lose only speed and early notice of a full disk.

use std::fs::{File, OpenOptions};
use std::io;
use std::ops::Range;
use std::path::Path;

pub fn open_direct(_: OpenOptions, _: &Path, _is_durable: bool) -> io::Result<Option<File>> {
    Ok(None)
}

pub fn reserve(_: &File, _: Range<u64>) -> io::Result<()> {
    Ok(())
}

pub fn punch(_: &File, _: Range<u64>) -> io::Result<bool> {
    Ok(false)
}

pub fn start_write_back(_: &File, _: Range<u64>) {}

pub fn start_read_ahead(_: &File, _: Range<u64>) {}

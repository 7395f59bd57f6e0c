//! Files behind a trait, so that everything above runs unchanged on the real disk and on a simulated one.
//!
//! Nothing is durable until it is synced: a file's bytes by [`File::sync`], and its name by
//! [`Disk::sync_dir`]. A write is atomic only within a sector of 512 bytes.

pub mod descriptors;
mod os;
mod sim;
#[cfg(test)]
mod tests;

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub use os::OsDisk;
pub use sim::{SimDisk, SyncKind};

/// The alignment of memory, offsets and lengths that the direct modes need.
pub const BLOCK_SIZE: usize = 4096;

/// How a file is opened. Every mode but the first both reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    ReadOnly,
    Existing,
    /// Creates the file if it is missing, and keeps its bytes if it isn't.
    Create,
    /// An existing file, past the system's cache where the file system allows. See [`BLOCK_SIZE`].
    Direct,
    /// As `Direct`, and each write is durable when it returns.
    DirectDurable,
}

/// What it creates is private to the user.
pub trait Disk: Send + Sync {
    fn open(&self, path: &Path, mode: Mode) -> io::Result<Box<dyn File>>;

    /// A file in `dir` with no name: it vanishes on drop and on a crash.
    fn temporary(&self, dir: &Path) -> io::Result<Box<dyn File>>;

    /// Creates `path` and its parents, durably, unless they exist.
    fn create_dir(&self, path: &Path) -> io::Result<()>;

    /// The names in `dir`, sorted.
    fn list(&self, dir: &Path) -> io::Result<Vec<String>>;

    /// Atomically replaces `to`, which is in the same directory.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    fn remove(&self, path: &Path) -> io::Result<()>;

    /// Makes `path` a symbolic link to the directory `target`.
    fn link(&self, target: &Path, path: &Path) -> io::Result<()>;

    fn read_link(&self, path: &Path) -> io::Result<PathBuf>;

    fn sync_dir(&self, dir: &Path) -> io::Result<()>;

    /// Creates and locks a file until it is dropped or the process ends. Fails with
    /// [`io::ErrorKind::WouldBlock`] if it is locked already.
    fn lock(&self, path: &Path) -> io::Result<Box<dyn File>>;
}

/// An open file. It has no cursor, so threads can share it.
pub trait File: Send + Sync {
    /// Returns the number of bytes read, which is short only at the end of the file.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// Writes all of `bytes`.
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;

    fn size_bytes(&self) -> io::Result<u64>;

    fn set_size(&self, size_bytes: u64) -> io::Result<()>;

    /// Makes the file's bytes and size durable.
    fn sync(&self) -> io::Result<()>;

    /// Sets disk space aside where the file system can, without changing the file's size.
    fn reserve(&self, range: Range<u64>) -> io::Result<()>;

    /// Makes `range` read as zeros, and gives its space back where the file system can.
    fn punch(&self, range: Range<u64>) -> io::Result<()>;

    /// Starts moving `range` to the disk without waiting, so that a later sync has less to do.
    fn start_write_back(&self, range: Range<u64>);

    /// Starts moving `range` into the system's cache without waiting.
    fn start_read_ahead(&self, range: Range<u64>);

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        if self.read_at(buffer, offset)? < buffer.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }
}

//! Files of pages, the pool that caches them, and the log that makes their changes atomic and durable.
//!
//! The pager knows pages and records, and nothing of rows or trees. `README.md` has the invariants, the
//! lock order and the byte layouts.

mod background;
mod backup;
mod bulk;
mod checkpoint;
mod control;
mod directory;
mod files;
mod lazy_array;
mod leftovers;
mod log;
mod page;
mod pool;
mod record;
mod recovery;
mod retention;
mod signal;
mod stop;
mod tablespace;
#[cfg(test)]
mod tests;
pub mod varint;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;

use parking_lot::Mutex;
use stampede_base::sqlstate::READ_ONLY_SQL_TRANSACTION;
use stampede_base::{Error, Lsn, Result};
use stampede_disk::Disk;

pub use background::Background;
pub use backup::{Backup, BackupFile, FetchSegment, LABEL, TABLESPACE_MAP};
pub use bulk::BulkWriter;
pub use directory::is_own_name;
pub use files::{File, FileId, FileSpec, Persistence};
pub use log::{LOCAL_TIMELINE, LogBuffer};
pub use page::{BODY_SIZE, HEADER_SIZE, PAGE_SIZE, Page};
pub use pool::{ReadGuard, Version, WriteGuard};
pub use record::Record;
pub use recovery::{Follower, Halt, Recovery, Redo};
pub use retention::{LogHold, RetentionLimits, Slot};

/// Who writes the log.
#[derive(Clone, Default)]
pub enum Role {
    #[default]
    Author,
    /// Another server does, and there may be an archive to fetch what a backup lacks from.
    Follower(Option<FetchSegment>),
}

#[derive(Clone)]
pub struct Config {
    pub role: Role,
    /// `shared_buffers`. Memory is taken only as pages arrive.
    pub pool_bytes: usize,
    /// `max_wal_size`: checkpoints are paced to keep the log about this long.
    pub max_wal_bytes: u64,
    pub checkpoint_timeout: Duration,
    /// The most descriptors that files of pages keep open.
    pub max_open_files: usize,
    /// The size of log segments in a new directory: a power of two, from 64 KiB to 1 GiB.
    pub segment_bytes: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            role: Role::Author,
            pool_bytes: 128 << 20,
            max_wal_bytes: 1 << 30,
            checkpoint_timeout: Duration::from_secs(300),
            max_open_files: 400,
            segment_bytes: 16 << 20,
        }
    }
}

impl Config {
    /// Sizes at which a short test evicts pages, closes descriptors and recycles segments.
    pub fn small() -> Self {
        let (pool_bytes, max_wal_bytes, segment_bytes) = (1 << 20, 4 << 20, 256 << 10);
        Self { pool_bytes, max_wal_bytes, segment_bytes, max_open_files: 4, ..Self::default() }
    }
}

/// An open data directory. Dropping it without [`Pager::shut_down`] is the same as a crash.
pub struct Pager {
    config: Config,
    directory: Arc<directory::Directory>,
    files: files::Registry,
    pool: pool::Pool,
    page_writer: Mutex<pool::PageWriter>,
    log: log::Log,
    checkpoints: checkpoint::Checkpoints,
    retention: retention::Retention,
    leftovers: leftovers::Leftovers,
    system_id: u64,
    is_following: AtomicBool,
}

impl Pager {
    /// Returns once the log is durable up to `lsn`. Concurrent callers share one write.
    #[inline]
    pub fn flush(&self, lsn: Lsn) -> Result<()> {
        self.log.flush(lsn)
    }

    /// The end of the last record. The difference of two readings is the bytes logged between them.
    #[inline]
    pub fn log_end(&self) -> Lsn {
        self.log.end()
    }

    /// The log is durable up to here.
    #[inline]
    pub fn flushed(&self) -> Lsn {
        self.log.flushed()
    }

    /// Sets what to do when a failed sync or log write stops the pager. Only a restart can go on from there.
    pub fn on_stop(&self, hook: impl Fn(&Error) + Send + Sync + 'static) {
        self.directory.stop.set_hook(Box::new(hook));
    }

    /// Stops the pager for a failure of the caller's that only recovery can mend. Returns the error, made fatal.
    pub fn stop(&self, cause: Error) -> Error {
        self.directory.stop.fail(cause)
    }

    /// Fails if the pager has stopped or shut down.
    #[inline]
    pub fn check_running(&self) -> Result<()> {
        self.directory.stop.check()
    }

    /// Whether its records come from another server.
    #[inline]
    pub fn is_following(&self) -> bool {
        self.is_following.load(Acquire)
    }

    /// Fails unless the pager takes changes of its own.
    #[inline]
    pub(crate) fn check_is_author(&self) -> Result<()> {
        if self.is_following() {
            return Err(Error::new(READ_ONLY_SQL_TRANSACTION, "cannot change data during recovery"));
        }
        self.check_running()
    }

    pub fn data_dir(&self) -> &Path {
        &self.directory.root
    }

    /// Gives a file in the data directory these contents, durably, and all at once.
    pub fn write_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.directory.replace(path.strip_prefix(self.data_dir()).unwrap_or(path), bytes)
    }

    pub fn disk(&self) -> &Arc<dyn Disk> {
        &self.directory.disk
    }

    pub fn log_dir(&self) -> PathBuf {
        self.directory.log_dir()
    }

    /// Where to make anonymous temporary files.
    pub fn temporary_dir(&self) -> PathBuf {
        self.directory.temporary_dir()
    }
}

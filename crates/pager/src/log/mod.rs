//! The log: one stream of checksummed records, in which an LSN is a byte offset.
//!
//! Appending copies a record to memory under a short lock. Whoever first needs the log durable writes all
//! that has gathered, while those who come later wait and then share the next write.

mod damage;
mod event;
mod export;
mod reader;
mod segments;
mod writer;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::sync::{Condvar, Mutex, MutexGuard};
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, Lsn, Result};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use damage::check_is_end;
pub use event::{Epoch, Event};
pub use export::LogBuffer;
pub use reader::{Next, Reader};
pub use segments::{LOCAL_TIMELINE, Segments};

use crate::directory::Directory;
use crate::signal::Signal;
use crate::{Pager, record, varint};
use writer::Writer;

const MAX_RECORD_BYTES: usize = 65 << 20;
/// A record's checksum and length.
const MAX_PREFIX_BYTES: usize = size_of::<u32>() + varint::MAX_SIZE;
/// The background writer is woken each time that this much has been appended.
const WAKE_BYTES: u64 = 512 << 10;
/// With this much unwritten, an appender writes the log itself.
const MAX_UNWRITTEN_BYTES: usize = 4 << 20;

/// Whether a record may use the space that is kept for ending transactions on a full disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Ordinary,
    Reserved,
}

/// A checksum covers the epoch and the position too. So neither what a recycled segment held before, nor
/// what an earlier run left past the end of its log, can pass for a record.
#[derive(Clone, Copy)]
struct Digest(u64);

impl Digest {
    fn new(record: &[u8], epoch: u64) -> Self {
        Self(xxh3_64_with_seed(record, epoch))
    }

    /// Cheap, as it is the only part that runs under the lock.
    ///
    /// The first byte is inverted if the record is the first of a write.
    fn checksum_at(self, start: Lsn, opens_write: bool) -> [u8; 4] {
        let checksum = ((self.0 ^ start.0).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
        (checksum ^ if opens_write { 0xFF } else { 0 }).to_le_bytes()
    }
}

pub struct Log {
    pub segments: Segments,
    /// These two change only under the gate on the redo point, while no other thread appends.
    epoch_id: AtomicU64,
    timeline: AtomicU32,
    /// The log's end before and after the last switch of segments.
    switched_at: Mutex<Option<(Lsn, Lsn)>>,
    /// Raised when there is enough to be worth writing in the background.
    pub has_work: Signal,
    directory: Arc<Directory>,
    /// The bytes just before `end`, which changes only under this lock.
    unwritten: Mutex<Vec<u8>>,
    end: AtomicU64,
    flushed: AtomicU64,
    /// Empty while a thread is writing.
    writer: Mutex<Option<Writer>>,
    write_ended: Condvar,
}

impl Log {
    /// Goes on from `start`, where the log in `segments` ends.
    pub fn new(directory: Arc<Directory>, segments: Segments, epoch: Epoch, start: Lsn) -> Result<Self> {
        Ok(Self {
            writer: Some(Writer::new(&segments, start)?).into(),
            segments,
            epoch_id: epoch.id.into(),
            timeline: epoch.timeline.into(),
            switched_at: Mutex::default(),
            has_work: Signal::default(),
            directory,
            unwritten: Mutex::default(),
            end: start.0.into(),
            flushed: start.0.into(),
            write_ended: Condvar::new(),
        })
    }

    pub fn epoch(&self) -> Epoch {
        Epoch { id: self.epoch_id.load(Relaxed), timeline: self.timeline.load(Relaxed) }
    }

    #[inline]
    pub fn end(&self) -> Lsn {
        Lsn(self.end.load(Acquire))
    }

    #[inline]
    pub fn flushed(&self) -> Lsn {
        Lsn(self.flushed.load(Acquire))
    }

    /// Returns the record's end.
    pub fn append(&self, record: &[u8], space: Space) -> Result<Lsn> {
        if record.len() > MAX_RECORD_BYTES {
            return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, "oversized WAL record"));
        }
        let digest = Digest::new(record, self.epoch_id.load(Relaxed));
        let mut unwritten = self.lock_with_room(record.len(), space)?;
        let (start, length_before) = (self.end(), unwritten.len());
        unwritten.extend_from_slice(&digest.checksum_at(start, length_before == 0));
        varint::put(&mut unwritten, record.len() as u64);
        unwritten.extend_from_slice(record);
        let end = start.0 + (unwritten.len() - length_before) as u64;
        self.end.store(end, Release);
        drop(unwritten);
        if start.0 / WAKE_BYTES != end / WAKE_BYTES {
            self.has_work.raise();
        }
        Ok(Lsn(end))
    }

    /// A record is accepted only once its place on disk exists, so writing the log never finds the disk full.
    fn lock_with_room(&self, record_bytes: usize, space: Space) -> Result<MutexGuard<'_, Vec<u8>>> {
        let kept_bytes = if space == Space::Ordinary { self.segments.size_bytes / 2 } else { 0 };
        loop {
            let unwritten = self.unwritten.lock();
            let needed = Lsn(self.end().0 + (MAX_PREFIX_BYTES + record_bytes) as u64 + kept_bytes);
            if needed <= self.segments.prepared_end() && unwritten.len() < MAX_UNWRITTEN_BYTES {
                return Ok(unwritten);
            }
            let is_buffer_full = unwritten.len() >= MAX_UNWRITTEN_BYTES;
            drop(unwritten);
            if is_buffer_full {
                self.flush(self.end())?;
            }
            let _shown = wait::report(WaitEvent::WalInsert);
            self.segments.prepare_up_to(needed).map_err(|error| match space {
                Space::Ordinary => error,
                Space::Reserved => self.directory.stop.fail(error),
            })?;
        }
    }

    /// Gives the disk back the segments that are ready further ahead than the log writer would have them.
    pub fn remove_spare_segments(&self) -> Result<()> {
        // The lock keeps a record from being accepted on the strength of a segment that is about to go.
        self.segments.remove_spare(|| (self.unwritten.lock(), self.end()))
    }

    #[inline]
    pub fn flush(&self, lsn: Lsn) -> Result<()> {
        if lsn <= self.flushed() { Ok(()) } else { self.write_or_wait(lsn.min(self.end())) }
    }

    fn write_or_wait(&self, lsn: Lsn) -> Result<()> {
        let mut idle_writer = self.writer.lock();
        while self.flushed() < lsn {
            self.directory.stop.check()?;
            if let Some(mut writer) = idle_writer.take() {
                let written = MutexGuard::unlocked(&mut idle_writer, || self.write(&mut writer));
                *idle_writer = Some(writer);
                self.write_ended.notify_all();
                return written;
            }
            let _shown = wait::report(WaitEvent::WalWriteLock);
            self.write_ended.wait(&mut idle_writer);
        }
        Ok(())
    }

    fn write(&self, writer: &mut Writer) -> Result<()> {
        let _shown = wait::report(WaitEvent::WalSync);
        writer.take(&mut self.unwritten.lock());
        let end = writer.write(&self.segments).map_err(|error| self.directory.stop.fail(error))?;
        self.flushed.store(end.0, Release);
        Ok(())
    }
}

impl Pager {
    /// Logs the last record of the current epoch, which names the next.
    pub(crate) fn begin_epoch(&self, epoch: Epoch) -> Result<()> {
        let (_no_new_redo_point, mut bytes) = (self.checkpoints.redo_gate.lock(), Vec::new());
        record::encode(&Event::Epoch(epoch), &[], &mut bytes);
        self.log.append(&bytes, Space::Reserved)?;
        self.log.epoch_id.store(epoch.id, Relaxed);
        self.log.timeline.store(epoch.timeline, Relaxed);
        Ok(())
    }
}

//! The log's files, named as PostgreSQL names its own.
//!
//! A segment gets its name only when all its blocks exist, so a commit never waits for the file system's
//! own records.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;
use stampede_base::{Lsn, Result};
use stampede_disk::Mode;

use crate::directory::{Directory, Handle};
use crate::page::{self, PAGE_SIZE, Page};

/// The timeline in the names of a server's own segments, and for its replicas. Only an archive needs the real one.
pub const LOCAL_TIMELINE: u32 = 1;
/// Ends the name of a segment that holds more than a follower has accepted.
const SET_ASIDE: &str = ".later";
const UNFINISHED: &str = "segment.new";
const FILL_BYTES: u64 = 1 << 20;

pub struct Segments {
    pub size_bytes: u64,
    directory: Arc<Directory>,
    /// Segments exist, durably and with no gap, from the last checkpoint up to here.
    prepared_end: AtomicU64,
    /// Held while a segment is being added.
    adding: Mutex<()>,
    is_failing: AtomicBool,
}

impl Segments {
    /// Finds the segments from the one that holds `redo` on.
    pub fn find(directory: Arc<Directory>, size_bytes: u64, redo: Lsn) -> Result<Self> {
        // A process that was killed may have left names that are visible but not durable.
        directory.sync_dir(&directory.log_dir())?;
        let segments = Self {
            size_bytes,
            directory,
            prepared_end: 0.into(),
            adding: Mutex::default(),
            is_failing: false.into(),
        };
        let present = segments.list("")?;
        let mut next = segments.locate(redo).0;
        while present.binary_search(&next).is_ok() {
            next += 1;
        }
        segments.prepared_end.store(next * size_bytes, Release);
        Ok(segments)
    }

    #[inline]
    pub fn prepared_end(&self) -> Lsn {
        Lsn(self.prepared_end.load(Acquire))
    }

    /// Whether the last attempt to add a segment failed, as it does on a full disk.
    pub fn is_failing(&self) -> bool {
        self.is_failing.load(Relaxed)
    }

    /// The number of the segment that holds `lsn`, and the offset in it.
    pub fn locate(&self, lsn: Lsn) -> (u64, u64) {
        (lsn.0 / self.size_bytes, lsn.0 % self.size_bytes)
    }

    pub fn open(&self, number: u64, mode: Mode) -> Result<Handle> {
        self.directory.open(self.path(number), mode)
    }

    pub fn prepare_up_to(&self, lsn: Lsn) -> Result<()> {
        while self.prepared_end() < lsn {
            let _adding = self.adding.lock();
            if self.prepared_end() < lsn {
                self.add(self.create_zeroed().inspect_err(|_| self.is_failing.store(true, Relaxed))?)?;
            }
        }
        Ok(())
    }

    /// How far the log is kept prepared when it ends at `end`.
    pub fn wanted_after(&self, end: Lsn) -> Lsn {
        Lsn(end.0 + self.size_bytes * 3 / 2)
    }

    /// Removes the segments that are not wanted yet. `hold_end` gives the log's end, and a guard that keeps it there.
    pub fn remove_spare<Guard>(&self, hold_end: impl FnOnce() -> (Guard, Lsn)) -> Result<()> {
        let (_adding, (held, end)) = (self.adding.lock(), hold_end());
        let first = self.wanted_after(end).0.div_ceil(self.size_bytes);
        let prepared = self.prepared_end.fetch_min(first * self.size_bytes, Release) / self.size_bytes;
        drop(held);
        (first..prepared).rev().try_for_each(|number| self.directory.remove(&self.path(number)))
    }

    /// Reuses the segments before `kept` until the log is prepared up to `wanted_end`, and removes the others.
    pub fn recycle(&self, kept: Lsn, wanted_end: Lsn) -> Result<()> {
        for number in self.list("")?.into_iter().filter(|&number| number < self.locate(kept).0) {
            if self.prepared_end() < wanted_end {
                let _adding = self.adding.lock();
                self.add(self.path(number))?;
            } else {
                self.directory.remove(&self.path(number))?;
            }
        }
        self.remove_set_aside(kept)
    }

    /// Where the first of the segments that lead up to `lsn` without a gap starts.
    pub fn first_before(&self, lsn: Lsn) -> Result<Lsn> {
        let (present, last) = (self.list("")?, self.locate(lsn).0);
        let earlier = (0..last).rev().take_while(|number| present.binary_search(number).is_ok());
        Ok(Lsn(earlier.last().unwrap_or(last) * self.size_bytes))
    }

    /// Makes the log end at `end`, and keeps what came after under other names.
    pub fn set_aside_from(&self, end: Lsn) -> Result<()> {
        let (first, offset) = self.locate(end);
        for number in self.list("")?.into_iter().filter(|&number| number >= first) {
            let aside = self.set_aside_path(number);
            if number > first {
                self.directory.rename(&self.path(number), &aside)?;
                continue;
            }
            let segment = self.open(number, Mode::Existing)?;
            if self.open_set_aside(number)?.is_none() {
                self.directory.replace(
                    aside.strip_prefix(&self.directory.root).unwrap_or(&aside),
                    &segment.read_all()?,
                )?;
            }
            segment.write_at(&vec![0; (self.size_bytes - offset) as usize], offset)?;
            segment.sync()?;
        }
        self.directory.sync_dir(&self.directory.log_dir())
    }

    pub fn open_set_aside(&self, number: u64) -> Result<Option<Handle>> {
        self.directory.open_if_present(self.set_aside_path(number))
    }

    pub fn remove_set_aside(&self, before: Lsn) -> Result<()> {
        let mut passed = self.list(SET_ASIDE)?.into_iter().filter(|&number| number < self.locate(before).0);
        passed.try_for_each(|number| self.directory.remove(&self.set_aside_path(number)))
    }

    fn set_aside_path(&self, number: u64) -> PathBuf {
        self.directory.log_dir().join(self.name(LOCAL_TIMELINE, number) + SET_ASIDE)
    }

    fn add(&self, source: PathBuf) -> Result<()> {
        self.directory.rename(&source, &self.path(self.locate(self.prepared_end()).0))?;
        self.directory.sync_dir(&self.directory.log_dir())?;
        self.is_failing.store(false, Relaxed);
        self.prepared_end.fetch_add(self.size_bytes, Release);
        Ok(())
    }

    fn create_zeroed(&self) -> Result<PathBuf> {
        let path = self.directory.log_dir().join(UNFINISHED);
        self.directory.open(path.clone(), Mode::Create)?.reserve(0..self.size_bytes)?;
        let file = self.directory.open(path, Mode::Direct)?;
        let step = self.size_bytes.min(FILL_BYTES) as usize;
        let zeros = vec![Page::ZERO; step / PAGE_SIZE];
        (0..self.size_bytes)
            .step_by(step)
            .try_for_each(|offset| file.write_at(page::as_bytes(&zeros), offset))?;
        file.sync()?;
        Ok(file.path)
    }

    /// A name is the timeline, the high half of the segment's LSNs, and its place among those that share it.
    pub fn name(&self, timeline: u32, number: u64) -> String {
        let per_half = (1 << 32) / self.size_bytes;
        format!("{timeline:08X}{:08X}{:08X}", number / per_half, number % per_half)
    }

    pub fn path(&self, number: u64) -> PathBuf {
        self.directory.log_dir().join(self.name(LOCAL_TIMELINE, number))
    }

    /// The numbers of the segments on disk whose names end in `suffix`, in order.
    fn list(&self, suffix: &str) -> Result<Vec<u64>> {
        let timeline = format!("{LOCAL_TIMELINE:08X}");
        let parse = |name: &String| {
            let digits =
                name.strip_prefix(&timeline)?.strip_suffix(suffix).filter(|digits| digits.len() == 16)?;
            let halves = u64::from_str_radix(digits, 16).ok()?;
            Some((halves >> 32) * ((1 << 32) / self.size_bytes) + u64::from(halves as u32))
        };
        Ok(self.directory.list(&self.directory.log_dir())?.iter().filter_map(parse).collect())
    }
}

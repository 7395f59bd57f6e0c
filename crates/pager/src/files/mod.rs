//! Files of pages.
//!
//! The last checkpoint and the log say which files exist and how long they are. The disk only follows.

mod change;
mod lifecycle;
mod page_set;
mod registry;

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};

use parking_lot::{Mutex, RwLock};
use stampede_base::sqlstate::UNDEFINED_FILE;
use stampede_base::workers::profile::SharedMutex;
use stampede_base::{Error, Oid, PageNo, Result};

pub(crate) use change::FileChange;
pub(crate) use page_set::PageSet;
pub(crate) use registry::{FileTable, Registry};

use crate::lazy_array::LazyArray;
use crate::{Page, page, varint};

/// Unique in the data directory, and never reused. Ids count from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u64);

impl FileId {
    pub(crate) const NONE: Self = Self(0);
}

impl fmt::Display for FileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Persistence {
    Logged = 0,
    /// Has no pages after a crash.
    Unlogged = 1,
    /// Is gone after any restart.
    Temporary = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileSpec {
    /// Zero for the default.
    pub tablespace: Oid,
    pub database: Oid,
    pub persistence: Persistence,
}

impl FileSpec {
    pub(crate) fn encode(self, out: &mut Vec<u8>) {
        varint::put_all(out, [self.tablespace.0.into(), self.database.0.into(), self.persistence as u64]);
    }

    pub(crate) fn decode(input: &mut &[u8]) -> Option<Self> {
        use Persistence::*;
        Some(Self {
            tablespace: Oid(varint::take_u32(input)?),
            database: Oid(varint::take_u32(input)?),
            persistence: *[Logged, Unlogged, Temporary].get(varint::take_u32(input)? as usize)?,
        })
    }
}

pub struct File {
    id: FileId,
    spec: FileSpec,
    page_count: AtomicU32,
    /// The most pages that it has had since the start. Those past its end read as zeros, for the sake of a reader
    /// who counted them before it shrank.
    readable_pages: AtomicU32,
    is_removed: AtomicBool,
    /// For each page, the number of the frame that holds it plus one, or zero.
    frames: LazyArray<AtomicU32>,
    /// The pages that have disk space set aside. Held while the file grows.
    reserved_pages: SharedMutex<u32>,
    /// Shared by direct writes. A cached write or a punch excludes them, or the system's cache could keep
    /// stale bytes. So does a reader who has met half a page, to wait for the rest.
    direct_writes: RwLock<()>,
    /// Pages that are known to be on disk, and so cannot rightly read as zeros. A page joins after its write, and
    /// leaves before its punch.
    pub(crate) written: Mutex<PageSet>,
    /// The system reports a failed write to only one of the syncs that overlap, so they take turns.
    syncing: Mutex<()>,
}

impl File {
    pub(crate) fn new(id: FileId, spec: FileSpec, page_count: u32) -> Self {
        Self {
            id,
            spec,
            page_count: page_count.into(),
            readable_pages: page_count.into(),
            is_removed: false.into(),
            frames: LazyArray::default(),
            reserved_pages: SharedMutex::new(page_count),
            direct_writes: RwLock::default(),
            written: Mutex::default(),
            syncing: Mutex::default(),
        }
    }

    #[inline]
    pub fn id(&self) -> FileId {
        self.id
    }

    #[inline]
    pub fn spec(&self) -> FileSpec {
        self.spec
    }

    #[inline]
    pub fn page_count(&self) -> u32 {
        self.page_count.load(Acquire)
    }

    pub fn size_bytes(&self) -> u64 {
        page::offset_of(self.page_count())
    }

    #[inline]
    pub fn is_removed(&self) -> bool {
        self.is_removed.load(SeqCst)
    }

    pub(crate) fn check_exists(&self) -> Result<()> {
        if self.is_removed() {
            return Err(Error::new(UNDEFINED_FILE, format!("file {} has been removed", self.id)));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn is_logged(&self) -> bool {
        self.spec.persistence == Persistence::Logged
    }

    #[inline]
    pub(crate) fn readable_pages(&self) -> u32 {
        self.readable_pages.load(Acquire)
    }

    /// `None` past the end, so that a wild page number allocates nothing.
    #[inline]
    pub(crate) fn frame_entry(&self, page_no: PageNo) -> Option<&AtomicU32> {
        (page_no.0 < self.readable_pages()).then(|| self.frames.get(page_no.0))
    }

    pub(crate) fn grow_to(&self, page_count: u32) {
        self.readable_pages.fetch_max(page_count, Release);
        self.page_count.fetch_max(page_count, Release);
    }

    pub(crate) fn shrink_to(&self, page_count: u32) {
        self.page_count.fetch_min(page_count, Release);
        self.written.lock().remove(page_count..u32::MAX);
    }

    pub(crate) fn note_written(&self, first: PageNo, pages: usize) {
        self.written.lock().insert(first.0..first.0.saturating_add(pages as u32));
    }

    /// Whether these are bytes that the pager could have left at `page_no`.
    pub(crate) fn could_hold(&self, page_no: PageNo, page: &Page) -> bool {
        page.is_sealed_for(page_no) || page.is_blank() && !self.written.lock().contains(page_no)
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "file {} of {} pages", self.id, self.page_count())
    }
}

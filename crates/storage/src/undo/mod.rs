//! Undo: one stream of records that all transactions append to, in pool pages, cut into segment files.
//!
//! Records never change once written. The latch on the stream's last page orders appends, and the stream
//! moves on to another page only under that latch. Purge removes segments from the front.

mod entries;
pub(crate) mod page;
mod reader;
mod record;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use arc_swap::ArcSwap;
pub(crate) use entries::{EntryList, EntryName};
use foldhash::HashMap;
pub(crate) use page::Framed;
use page::MAX_RECORD_BYTES;
pub(crate) use reader::UndoReader;
pub(crate) use record::{MAX_LISTS_BYTES, OldVersion, Undo, UndoRecord};
use stampede_base::{Error, Oid, PageNo, Result};
use stampede_pager::{File, FileId, FileSpec, Pager, Persistence, WriteGuard};

/// Segments are told from other files by this database, which no real one has.
pub(crate) const UNDO_DATABASE: Oid = Oid(2);

const OFFSET_BITS: u32 = 14;
const PAGE_BITS: u32 = 8;
const SEGMENT_BITS: u32 = 22;
/// Tests use small segments, so that short histories cross many.
const SEGMENT_PAGES: u32 = if cfg!(test) { 4 } else { 1 << PAGE_BITS };

/// The space that is set aside for the catalog's changes, so that a table can be dropped from a full disk.
const CATALOG_PAGES: u32 = SEGMENT_PAGES / 16;

/// The low bits of a segment's file id, a page, and an offset. No two live segments share those bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct UndoAddress(pub u64);

impl UndoAddress {
    pub const BITS: u32 = SEGMENT_BITS + PAGE_BITS + OFFSET_BITS;
    /// No record starts at offset zero.
    pub const NONE: Self = Self(0);

    pub fn new(segment: FileId, page: PageNo, offset: usize) -> Self {
        Self((segment_key(segment) << PAGE_BITS | u64::from(page.0)) << OFFSET_BITS | offset as u64)
    }

    pub fn offset(self) -> usize {
        self.0 as usize & ((1 << OFFSET_BITS) - 1)
    }

    fn page_start(self) -> Self {
        Self(self.0 >> OFFSET_BITS << OFFSET_BITS)
    }

    fn page(self) -> PageNo {
        PageNo((self.0 >> OFFSET_BITS) as u32 & ((1 << PAGE_BITS) - 1))
    }

    fn segment_key(self) -> u64 {
        self.0 >> (PAGE_BITS + OFFSET_BITS)
    }
}

fn segment_key(segment: FileId) -> u64 {
    segment.0 & ((1 << SEGMENT_BITS) - 1)
}

pub(crate) struct UndoStream {
    pager: Arc<Pager>,
    segments: ArcSwap<HashMap<u64, Arc<File>>>,
    /// The address of the last page, with offset zero.
    tail: AtomicU64,
}

impl UndoStream {
    pub fn open(pager: Arc<Pager>) -> Self {
        let stream = Self { pager, segments: ArcSwap::default(), tail: AtomicU64::new(0) };
        stream.list_segments();
        stream
    }

    pub fn open_for_writing(&self) -> Result<()> {
        self.list_segments();
        let used = self.segments().into_iter().rfind(|segment| segment.page_count() > 0);
        let last = used.map_or_else(|| self.next_segment(), Ok)?;
        if last.page_count() == 0 {
            self.pager.reserve_ahead(&last, 1 + CATALOG_PAGES)?;
            self.pager.extend(&last)?;
        }
        self.set_tail(&last, PageNo(last.page_count() - 1));
        Ok(())
    }

    /// On a standby, makes the segment that the next record goes to readable.
    pub fn follow(&self, segment: FileId) {
        if self.segments.load().get(&segment_key(segment)).is_none_or(|known| known.id() != segment) {
            self.list_segments();
        }
    }

    fn list_segments(&self) {
        let files = self.pager.files().into_iter().filter(|file| file.spec().database == UNDO_DATABASE);
        self.segments.store(Arc::new(files.map(|file| (segment_key(file.id()), file)).collect()));
    }

    /// Latches the last page, with room on it for a record, and returns the address that the record will have.
    pub fn reserve(
        &self,
        record_bytes: usize,
        is_for_catalog: bool,
    ) -> Result<(WriteGuard<'_>, UndoAddress)> {
        if record_bytes > MAX_RECORD_BYTES {
            return Err(Error::internal("an undo record does not fit a page"));
        }
        loop {
            let tail = self.tail();
            let segments = self.segments.load();
            let Some(segment) = segments.get(&tail.segment_key()) else { continue };
            let last = self.pager.write(segment, tail.page());
            if self.tail() != tail {
                continue;
            }
            let last = last?;
            if page::has_room(&last, record_bytes) {
                let address = UndoAddress(tail.0 | page::end(&last) as u64);
                return Ok((last, address));
            }
            let kept_pages = if is_for_catalog { 0 } else { CATALOG_PAGES };
            let is_full = segment.page_count() + kept_pages >= SEGMENT_PAGES;
            let segment = if is_full { self.next_segment()? } else { segment.clone() };
            self.pager.reserve_ahead(&segment, 1 + kept_pages)?;
            let next = self.pager.extend(&segment)?;
            self.set_tail(&segment, next.page_no());
        }
    }

    #[inline]
    pub fn reader(&self) -> UndoReader<'_> {
        UndoReader::new(self)
    }

    /// Whether records may still be added to this page. The answer holds while the page is latched.
    pub fn is_tail(&self, segment: &File, page: PageNo) -> bool {
        self.tail() == UndoAddress::new(segment.id(), page, 0)
    }

    /// Oldest first.
    pub fn segments(&self) -> Vec<Arc<File>> {
        let mut segments: Vec<_> = self.segments.load().values().cloned().collect();
        segments.retain(|segment| !segment.is_removed());
        segments.sort_unstable_by_key(|segment| segment.id().0);
        segments
    }

    pub fn remove(&self, purged: &[FileId]) -> Result<()> {
        // Even on an error, some may be gone.
        let removed = self.pager.remove_files(purged);
        self.segments.rcu(|segments| {
            let mut segments = HashMap::clone(segments);
            segments.retain(|_, segment| !segment.is_removed());
            segments
        });
        removed
    }

    fn tail(&self) -> UndoAddress {
        UndoAddress(self.tail.load(Acquire))
    }

    fn set_tail(&self, segment: &File, page: PageNo) {
        self.tail.store(UndoAddress::new(segment.id(), page, 0).0, Release);
    }

    /// A full disk may have left a segment with no page yet.
    fn next_segment(&self) -> Result<Arc<File>> {
        let unused = self.segments().pop().filter(|segment| segment.page_count() == 0);
        unused.map_or_else(|| self.add_segment(), Ok)
    }

    fn add_segment(&self) -> Result<Arc<File>> {
        let spec = FileSpec { tablespace: Oid(0), database: UNDO_DATABASE, persistence: Persistence::Logged };
        loop {
            let file = self.pager.create_file(spec)?;
            let key = segment_key(file.id());
            if self.segments.load().contains_key(&key) {
                self.pager.remove_files(&[file.id()])?;
                continue;
            }
            self.segments.rcu(|segments| {
                let mut segments = HashMap::clone(segments);
                segments.insert(key, file.clone());
                segments
            });
            return Ok(file);
        }
    }
}

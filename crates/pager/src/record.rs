//! Records: the one way in which logged pages change, both live and in recovery.
//!
//! A record's bytes are its kind, the pages that it changes, and the caller's payload.

use std::cell::Cell;

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{Error, Lsn, PageNo, Result};

use crate::files::FileChange;
use crate::log::{Event, Space};
use crate::{FileId, PAGE_SIZE, Page, Pager, WriteGuard, varint};

/// A change to some pages, which a crash leaves either made in all of them or in none.
pub trait Record {
    /// The pager's own kinds are those below 16.
    fn kind(&self) -> u8;

    /// Appends the payload. The pages' files and numbers are logged beside it.
    fn encode(&self, out: &mut Vec<u8>);

    /// Changes the page at `position` among the record's pages.
    ///
    /// The outcome may depend only on `self` and that page, as redo skips the pages that have the change.
    fn apply(&self, position: usize, page: &mut Page);
}

const KEPT_SCRATCH_BYTES: usize = 4 * PAGE_SIZE;

thread_local! {
    static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl Pager {
    /// Logs `record` and applies it to `pages`, of which there may be none. On an error nothing has changed.
    ///
    /// Returns the record's end. If it has pages and none is of a logged file, it is not logged, and that is zero.
    pub fn apply(&self, record: &impl Record, pages: &mut [&mut WriteGuard<'_>]) -> Result<Lsn> {
        self.log_and_apply(record, pages, Space::Ordinary)
    }

    /// As [`Pager::apply`], for work that must not fail: commit, rollback and purge. On a full disk it uses
    /// the log space that is kept for this. If that runs out too, the pager stops.
    pub fn apply_reserved(&self, record: &impl Record, pages: &mut [&mut WriteGuard<'_>]) -> Result<Lsn> {
        self.log_and_apply(record, pages, Space::Reserved)
    }

    fn log_and_apply(
        &self,
        record: &dyn Record,
        pages: &mut [&mut WriteGuard<'_>],
        space: Space,
    ) -> Result<Lsn> {
        self.check_is_author()?;
        // Before the append, so that a checkpoint whose redo point is past the record finds its pages dirty.
        pages.iter_mut().for_each(|guard| guard.mark_dirty());
        let mut lsn = Lsn(0);
        if pages.is_empty() || pages.iter().any(|guard| guard.is_logged) {
            let mut bytes = SCRATCH.take();
            encode(record, pages, &mut bytes);
            lsn = self.log.append(&bytes, space)?;
            bytes.clear();
            bytes.shrink_to(KEPT_SCRATCH_BYTES);
            SCRATCH.set(bytes);
        }
        let _critical = self.directory.stop.on_panic();
        // Optimistic readers are turned away from all the pages before they can see the change in any.
        for guard in pages.iter_mut() {
            guard.change();
        }
        for (position, guard) in pages.iter_mut().enumerate() {
            apply_to(record, position, guard, lsn);
        }
        Ok(lsn)
    }
}

pub(crate) fn apply_to(record: &dyn Record, position: usize, guard: &mut WriteGuard<'_>, lsn: Lsn) {
    let page_lsn = if guard.is_logged { lsn } else { Lsn(0) };
    let page = guard.unlogged_mut();
    record.apply(position, page);
    page.set_lsn(page_lsn);
}

pub(crate) fn encode(record: &dyn Record, pages: &[&mut WriteGuard<'_>], out: &mut Vec<u8>) {
    out.push(record.kind());
    varint::put(out, pages.len() as u64);
    for guard in pages {
        if guard.is_logged {
            varint::put_all(out, [guard.file_id().0, guard.page_no().0.into()]);
        } else {
            varint::put(out, FileId::NONE.0);
        }
    }
    record.encode(out);
}

/// A record as it is read back.
pub(crate) struct Logged<'a> {
    pub bytes: &'a [u8],
    pub end: Lsn,
    pub kind: u8,
    /// `None` stands for a page of a file that is not logged.
    pub pages: Vec<Option<(FileId, PageNo)>>,
    pub payload: &'a [u8],
}

impl<'a> Logged<'a> {
    pub fn decode(whole: &'a [u8], end: Lsn) -> Result<Self> {
        let mut bytes = whole;
        let take_page = |input: &mut &[u8]| match FileId(varint::take(input)?) {
            FileId::NONE => Some(None),
            file => Some(Some((file, PageNo(varint::take_u32(input)?)))),
        };
        let mut decode = || {
            let kind = *bytes.split_off_first()?;
            let pages =
                (0..varint::take(&mut bytes)?).map(|_| take_page(&mut bytes)).collect::<Option<_>>()?;
            Some(Self { bytes: whole, end, kind, pages, payload: bytes })
        };
        decode().ok_or_else(|| malformed(end))
    }

    pub fn file_change(&self) -> Result<Option<FileChange>> {
        let decode = || FileChange::decode(self.kind, self.payload).ok_or_else(|| malformed(self.end));
        FileChange::KINDS.contains(&self.kind).then(decode).transpose()
    }

    pub fn event(&self) -> Result<Option<Event<'a>>> {
        let decode = || Event::decode(self.kind, self.payload).ok_or_else(|| malformed(self.end));
        Event::KINDS.contains(&self.kind).then(decode).transpose()
    }
}

pub(crate) fn malformed(end: Lsn) -> Error {
    Error::new(DATA_CORRUPTED, format!("invalid WAL record ending at {}", end.to_text()))
}

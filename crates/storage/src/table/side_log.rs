//! Notes which rows of a table change, for an index that is being built beside its writers.
//!
//! A writer notes a row before it changes it, and so before it commits. It knows nothing of the index: the builder
//! reads each noted row under two snapshots, so a note for a change that was rolled back does no harm.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;
use stampede_base::{Error, PageNo, Result, RowId, TxnId};

use super::Table;
use crate::page::{PageView, ROWS};
use crate::{Snapshot, Transaction};

#[derive(Default)]
pub(crate) struct SideLog {
    is_open: AtomicBool,
    /// Each with its writer. A range is of row ids, as numbers.
    notes: Mutex<Vec<(TxnId, Range<i64>)>>,
}

impl SideLog {
    #[inline]
    pub fn note_row(&self, writer: TxnId, row: RowId) {
        self.note(writer, row.to_i64()..row.to_i64() + 1);
    }

    #[inline]
    pub fn note_pages(&self, writer: TxnId, pages: Range<u32>) {
        self.note(writer, first_id(pages.start)..first_id(pages.end));
    }

    #[inline]
    fn note(&self, writer: TxnId, rows: Range<i64>) {
        if !self.is_open.load(SeqCst) {
            return;
        }
        let mut notes = self.notes.lock();
        match notes.last_mut() {
            Some((last_writer, last)) if *last_writer == writer && last.end == rows.start => {
                last.end = rows.end
            }
            _ => notes.push((writer, rows)),
        }
    }
}

fn first_id(page: u32) -> i64 {
    RowId::new(PageNo(page), 0).to_i64()
}

/// A table's side log, which is open until this is dropped.
pub struct OpenSideLog(Table);

/// Some slots of one page.
#[derive(Clone, Debug)]
pub struct ChangedSlots {
    page: PageNo,
    ids: Range<i64>,
}

impl Table {
    /// The caller holds a lock that keeps others from doing the same. Transactions that hold a writer's lock at
    /// this moment may have changes that are not noted.
    pub fn open_side_log(&self) -> Result<OpenSideLog> {
        let log = &self.heap().side_log;
        if log.is_open.swap(true, SeqCst) {
            return Err(Error::internal("the table's side log is already open"));
        }
        Ok(OpenSideLog(self.clone()))
    }
}

impl OpenSideLog {
    /// Takes the notes of the writers that `snapshot` sees. The slots are in order, and none is given twice.
    pub fn take(&self, transaction: &Transaction, snapshot: &Snapshot) -> Vec<ChangedSlots> {
        let notes = &self.0.heap().side_log.notes;
        let mut taken = std::mem::take(&mut *notes.lock());
        let unseen: Vec<_> =
            taken.extract_if(.., |(writer, _)| !transaction.sees(snapshot, *writer)).collect();
        notes.lock().extend(unseen);

        taken.sort_unstable_by_key(|(_, ids)| ids.start);
        let (mut changed, mut next) = (Vec::new(), 0);
        for (_, ids) in taken {
            next = next.max(ids.start);
            while next < ids.end {
                let page = RowId::from_i64(next).page();
                let end = ids.end.min(first_id(page.0 + 1));
                changed.push(ChangedSlots { page, ids: next..end });
                next = end;
            }
        }
        changed
    }

    /// About how many rows are noted.
    pub fn backlog_rows(&self) -> u64 {
        const ROWS_PER_PAGE: u64 = 256;
        let rows = |ids: &Range<i64>| {
            let length = RowId::from_i64(ids.end - ids.start);
            u64::from(length.page().0) * ROWS_PER_PAGE + u64::from(length.slot())
        };
        self.0.heap().side_log.notes.lock().iter().map(|(_, ids)| rows(ids)).sum()
    }

    /// Appends the ids of those of the slots that exist.
    pub fn list_rows(&self, slots: &ChangedSlots, out: &mut Vec<RowId>) -> Result<()> {
        let page = self.0.0.pager.read(&self.0.heap().file, slots.page)?;
        let existing = if page.kind() == ROWS { PageView::new(&page).slots() } else { 0 };
        let end = slots.ids.end.min(first_id(slots.page.0) + existing as i64);
        out.extend((slots.ids.start..end).map(RowId::from_i64));
        Ok(())
    }
}

impl Drop for OpenSideLog {
    fn drop(&mut self) {
        let log = &self.0.heap().side_log;
        log.is_open.store(false, SeqCst);
        *log.notes.lock() = Vec::new();
    }
}

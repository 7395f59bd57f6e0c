//! Applies a transaction's undo records, newest first.
//!
//! Edits to table pages are logged together with how far the rollback has come, so recovery never repeats
//! one. The other steps may be repeated, and do no harm then.

use std::sync::Arc;

use stampede_base::{PageNo, Result, TxnId};

use super::sweep::Swept;
use super::{Transaction, is_logged};
use crate::codec::corrupted;
use crate::log::{Edit, LogRecord};
use crate::table::Heap;
use crate::undo::{EntryList, Undo, UndoAddress, UndoRecord};

/// A list of inserted entries that is this long may be a load's.
const MIN_LOADED_LIST_BYTES: usize = 256;
/// Bounds on the records whose entries are unmarked together.
const MAX_RUN_BYTES: usize = 1 << 20;
const MAX_RUN_ROWS: usize = 8192;

impl Transaction {
    pub(super) fn undo_back_to(&self, stop: UndoAddress) -> Result<()> {
        let Some(writer) = self.id() else { return Ok(()) };
        let (mut bytes, mut heap) = (Vec::new(), None::<Arc<Heap>>);
        let (mut swept, mut unmarked_rows) = (None, 0_usize);
        while self.session.last_undo() != stop {
            let next = self.storage.undo.reader().read(self.session.last_undo(), |framed| {
                framed.record.clone_into(&mut bytes);
                Ok(framed.previous)
            })?;
            let next = next.ok_or_else(|| corrupted("an undo record of a running transaction is missing"))?;
            let record = UndoRecord::decode(&bytes)?;
            if heap.as_ref().is_none_or(|heap| heap.file.id() != record.table) {
                heap = self.storage.heap(record.table);
            }
            if swept.is_none()
                && matches!(record.action, Undo::Entries(list) if list.0.len() >= MIN_LOADED_LIST_BYTES)
            {
                swept = Some(Swept::for_records(&self.storage, self.session.last_undo(), stop)?);
            }
            if let Undo::Row(old) = &record.action {
                if unmarked_rows == 0 && !old.marks.0.is_empty() {
                    unmarked_rows = self.unmark_run(stop, writer)?;
                }
                unmarked_rows = unmarked_rows.saturating_sub(1);
            }
            // A crash has emptied an unlogged table already.
            if let Some(heap) =
                heap.as_ref().filter(|heap| is_logged(&heap.file) || heap.file.page_count() > 0)
            {
                Step { transaction: self, heap, writer, next, swept: swept.as_ref() }.undo(record.action)?;
            }
            self.session.set_last_undo(next);
        }
        Ok(())
    }

    /// Takes off the marks of the next records, for as long as they are rows', and returns how many records that
    /// was. The rows are then as they were just before their statements marked any entry.
    fn unmark_run(&self, stop: UndoAddress, writer: TxnId) -> Result<usize> {
        let (mut address, mut marks, mut rows) = (self.session.last_undo(), Vec::new(), 0_usize);
        let mut undo = self.storage.undo.reader();
        while address != stop && marks.len() < MAX_RUN_BYTES && rows < MAX_RUN_ROWS {
            let previous = undo.read(address, |framed| {
                let Undo::Row(old) = UndoRecord::decode(framed.record)?.action else { return Ok(None) };
                marks.extend_from_slice(old.marks.0);
                Ok(Some(framed.previous))
            })?;
            let Some(previous) = previous.flatten() else { break };
            (address, rows) = (previous, rows + 1);
        }
        undo.unlatch();
        self.storage.set_marks(EntryList(&marks).collect(), false, writer).map(|()| rows)
    }
}

struct Step<'a> {
    transaction: &'a Transaction,
    heap: &'a Arc<Heap>,
    writer: TxnId,
    /// What is left to undo after this step.
    next: UndoAddress,
    swept: Option<&'a Swept>,
}

impl Step<'_> {
    fn undo(&self, action: Undo) -> Result<()> {
        let (storage, table) = (&self.transaction.storage, &self.heap.file);
        match action {
            Undo::Row(old) => {
                let edit = Edit::Row { slot: old.row.slot(), header: old.header, contents: old.contents };
                self.compensate(old.row.page(), edit, old.header.is_vacant())
            }
            Undo::Packed(page) => self.compensate(page, Edit::Vacate { writer: self.writer }, true),
            Undo::Loaded(pages) => {
                storage.pager.discard(table, pages.clone())?;
                let mut holdings = self.transaction.holdings.lock();
                holdings.freed.forget(self.heap, &pages);
                holdings.discarded.note(self.heap, pages);
                Ok(())
            }
            Undo::Entries(entries) => {
                let left = entries.filter(|name| !self.swept.is_some_and(|swept| swept.has_removed(name)));
                storage.undo_inserts(table, left.collect(), self.writer)
            }
        }
    }

    fn compensate(&self, page_no: PageNo, edit: Edit, frees_room: bool) -> Result<()> {
        let Transaction { storage, session, holdings, .. } = self.transaction;
        let mut page = storage.pager.write(&self.heap.file, page_no)?;
        let record = LogRecord::Compensation { writer: self.writer, next: self.next, edit };
        storage.pager.apply_reserved(&record, &mut [&mut page])?;
        session.set_last_undo(self.next);
        if frees_room {
            holdings.lock().freed.note(self.heap, page.kind(), page_no);
        }
        Ok(())
    }
}

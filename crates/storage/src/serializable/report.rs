//! What reads and writes tell the graph.
//!
//! A reader notes what it is about to read, and then looks for changes that it does not see. A writer makes its
//! change, and then looks for notes. So of two that race, at least one finds the other.

use smallvec::SmallVec;
use stampede_base::{Result, RowId, TxnId};
use stampede_btree::{Cursor, Found};
use stampede_pager::{FileId, Persistence};

use super::graph::{Graph, Member};
use super::reads::{Parts, Reads};
use crate::page::{PageView, ROWS, RowHeader};
use crate::table::Viewer;
use crate::{Index, IndexKeys, Snapshot, Table, Transaction};

/// Gathers, under page latches, the writers whose changes a read passes over.
pub(crate) struct UnseenWriters<'a> {
    member: Member,
    viewer: Viewer<'a>,
    ids: SmallVec<[TxnId; 4]>,
    has_met_rows: bool,
}

impl UnseenWriters<'_> {
    pub fn add_page(&mut self, page: PageView) -> Result<()> {
        self.has_met_rows = true;
        if self.viewer.sees_whole(page) {
            return Ok(());
        }
        page.headers().try_for_each(|header| self.add_slot(header))
    }

    /// For a read of a table's older file, which does not show who has changed the table since.
    pub fn add_everyone(&mut self) {
        let Viewer { transaction, snapshot, .. } = self.viewer;
        let graph = transaction.storage().graph.lock();
        let summarised = graph.summary.as_ref().map(|summary| summary.ids.end());
        self.ids.extend(
            graph.writers.keys().filter(|&&id| !transaction.sees(snapshot, id)).chain(summarised).copied(),
        );
        self.ids.sort_unstable();
        self.has_met_rows = true;
    }

    /// Only a row's first unseen writer counts, since the later ones must follow that one in any serial order.
    fn add_slot(&mut self, mut header: RowHeader) -> Result<()> {
        while !self.viewer.sees(header)? {
            let older = self.viewer.header_before(header)?;
            let is_first = older.is_vacant() || self.viewer.sees(older)?;
            if is_first && let Err(position) = self.ids.binary_search(&header.writer) {
                self.ids.insert(position, header.writer);
            }
            header = older;
        }
        Ok(())
    }

    pub fn report(self) -> Result<()> {
        if !self.has_met_rows {
            return Ok(());
        }
        self.viewer.transaction.storage().graph.lock().read_past(self.member, &self.ids)
    }
}

impl Transaction {
    /// The number of pages that a scan which starts now must read. A serializable one is noted first, so that
    /// whoever adds a page later finds the note.
    pub fn pages_to_scan(&self, table: &Table, snapshot: &Snapshot) -> u32 {
        if let Some(member) = self.reader_of(table, snapshot) {
            self.note(member, |reads| reads.add_table(table));
        }
        // Even an empty older file is scanned, for the sake of what that reports.
        table.as_of(self, snapshot).map_or(table.page_count(), |older| older.page_count().max(1))
    }

    /// `None` unless the read is a serializable one.
    #[inline]
    pub(crate) fn unseen_writers<'a>(
        &'a self,
        table: &Table,
        snapshot: &'a Snapshot,
    ) -> Option<UnseenWriters<'a>> {
        let member = self.reader_of(table, snapshot)?;
        Some(UnseenWriters {
            member,
            viewer: Viewer::new(self, snapshot),
            ids: SmallVec::new(),
            has_met_rows: false,
        })
    }

    /// Puts the next entries of one leaf in `found`, as [`Cursor::next`] does.
    #[inline]
    pub(crate) fn read_leaf(
        &self,
        index: &Index,
        snapshot: &Snapshot,
        cursor: &mut Cursor,
        limit: usize,
        found: &mut Found,
    ) -> Result<bool> {
        let mut read = |cursor: &mut Cursor| {
            found.clear();
            self.storage().advance(index, cursor, limit, found)
        };
        let Some(member) = self.reader_of(index.table(), snapshot) else { return read(cursor) };
        // How far a read goes is known only afterwards, so it is repeated until it stays within what was noted.
        loop {
            let before = cursor.clone();
            let has_more = read(cursor)?;
            let keys = cursor.read_since(&before);
            if keys.is_empty() || self.note(member, |reads| reads.add_keys(index, keys)) != Some(true) {
                return Ok(has_more);
            }
            *cursor = before;
        }
    }

    /// Reports the rows that an index has led to, even if their values will be taken from its entries.
    #[inline]
    pub(crate) fn report_found(&self, table: &Table, snapshot: &Snapshot, rows: &[RowId]) -> Result<()> {
        match self.unseen_writers(table, snapshot) {
            Some(writers) if !rows.is_empty() => self.report_rows(table, rows, writers),
            _ => Ok(()),
        }
    }

    /// Each row comes with the writer of the version that was replaced.
    pub(crate) fn report_changed(&self, table: &Table, rows: &[(RowId, TxnId)]) -> Result<()> {
        let Some(member) = self.member_for(table).filter(|_| !rows.is_empty()) else { return Ok(()) };
        self.storage().graph.lock().wrote(member, |graph: &Graph, reads: &Reads, began_at| {
            let was_read = |parts: &Parts, &(row, replaced): &(RowId, TxnId)| {
                (parts.rows.contains(&row) || parts.pages.contains(&row.page()))
                    && !graph.is_hidden_from(replaced, began_at)
            };
            reads.covers(table.name(), |parts| rows.iter().any(|row| was_read(parts, row)))
        })
    }

    /// New rows concern only those who read all of the table. The others hear of their entries.
    #[inline]
    pub(crate) fn report_inserted(&self, table: &Table) -> Result<()> {
        self.report_write(table, |_| false)
    }

    #[inline]
    pub(crate) fn report_entries(&self, keys: &IndexKeys, rows: &[RowId]) -> Result<()> {
        let entries = || rows.iter().enumerate().filter_map(|(position, &row)| keys.entry(position, row));
        if self.member().is_none() || entries().next().is_none() {
            return Ok(());
        }
        self.report_write(keys.index.table(), |parts| {
            parts.keys.get(&keys.index.file()).is_some_and(|read| entries().any(|entry| read.contains(entry)))
        })
    }

    /// Dropping a table's file, as TRUNCATE does, changes all that was read of it.
    pub(crate) fn report_dropped(&self, file: FileId) -> Result<()> {
        let graph = &mut *self.storage().graph.lock();
        let active = graph.active.values_mut().map(|active| &mut active.reads);
        active
            .chain(graph.committed.iter_mut().map(|it| &mut it.reads))
            .for_each(|reads| reads.outlive(file));
        self.member().map_or(Ok(()), |member| graph.wrote(member, |_, reads, _| reads.covers_any_of(file)))
    }

    #[inline]
    fn report_write(&self, table: &Table, test: impl Fn(&Parts) -> bool) -> Result<()> {
        let Some(member) = self.member_for(table) else { return Ok(()) };
        self.storage().graph.lock().wrote(member, |_, reads, _| reads.covers(table.name(), &test))
    }

    fn report_rows(&self, table: &Table, rows: &[RowId], mut writers: UnseenWriters) -> Result<()> {
        if self.note(writers.member, |reads| reads.add_rows(table, rows)).is_none() {
            return Ok(());
        }
        writers.has_met_rows = true;
        for neighbours in rows.chunk_by(|left, right| left.page() == right.page()) {
            let page_no = Some(neighbours[0].page()).filter(|page_no| page_no.0 < table.page_count());
            let page =
                page_no.map(|page_no| self.storage().pager.read(&table.heap().file, page_no)).transpose()?;
            if let Some(page) = page.filter(|page| page.kind() == ROWS) {
                let view = PageView::new(&page);
                neighbours.iter().try_for_each(|row| writers.add_slot(view.header(row.slot().into())))?;
            }
        }
        writers.report()
    }

    /// `None` if the snapshot has proved safe.
    fn note<T>(&self, member: Member, note: impl FnOnce(&mut Reads) -> T) -> Option<T> {
        self.storage().graph.lock().active.get_mut(&member).map(|active| note(&mut active.reads))
    }

    #[inline]
    fn reader_of(&self, table: &Table, snapshot: &Snapshot) -> Option<Member> {
        if snapshot.is_watched { self.member_for(table) } else { None }
    }

    /// No other session sees a temporary table, and the catalog is always read as it is now.
    #[inline]
    fn member_for(&self, table: &Table) -> Option<Member> {
        self.member().filter(|_| {
            table.heap().file.spec().persistence != Persistence::Temporary
                && table.file() != self.storage().catalog_file()
        })
    }
}

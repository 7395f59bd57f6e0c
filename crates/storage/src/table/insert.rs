//! Inserts rows through the log: one by one into pages that are in use, and a page at a time into blank ones.

use stampede_base::backend::check_interrupts;
use stampede_base::{PageNo, Result, RowId};
use stampede_pager::WriteGuard;
use stampede_vector::Batch;

use super::slot::SlotChange;
use super::{Heap, Table};
use crate::Transaction;
use crate::log::Edit;
use crate::page::{BLANK, Link, PagePlan, PageView, Piece, RowHeader, RowState, Template};
use crate::undo::Undo;

impl Transaction {
    /// Inserts a batch that has all of the table's columns, and appends the rows' ids to `row_ids`.
    pub fn insert(&self, table: &Table, batch: &Batch, row_ids: &mut Vec<RowId>) -> Result<()> {
        let rows = self.store_large_values(table, batch.clone())?;
        table.heap().count_changes(batch.rows);
        self.place(table.heap(), table.template(), rows.into(), &mut |row| row_ids.push(row))?;
        self.report_inserted(table)
    }

    /// Finds a slot for each of `waiting`, in order. The caller holds no latch.
    pub(super) fn place(
        &self,
        heap: &Heap,
        template: &Template,
        mut waiting: Piece,
        placed: &mut dyn FnMut(RowId),
    ) -> Result<()> {
        let (storage, supply) = (self.storage(), heap.free_space.supply(template.kind));
        let first = supply.current();
        let (mut known, mut misses) = (first, 0);
        while !waiting.rows.is_empty() {
            let horizon = storage.state.registry.horizon();
            let mut page = match known.take().or_else(|| supply.next(horizon, misses)) {
                Some(page_no) => self.latch_for_rows(heap, page_no)?,
                None => storage.pager.extend(&heap.file)?,
            };
            let (view, rows_before) = (PageView::new(&page), waiting.rows.len());
            if view.head.occupied_slots() == 0 && view.highest_writer() < horizon {
                self.pack_page(heap, template, &mut page, &mut waiting, placed)?;
            } else if page.kind() == template.kind && view.columns() == template.columns() {
                self.fill_slots(heap, &mut page, &mut waiting, placed)?;
            }
            misses = if waiting.rows.len() == rows_before { misses + 1 } else { 0 };
            if !waiting.rows.is_empty() {
                check_interrupts()?;
            } else if first != Some(page.page_no()) {
                supply.replace_current(first, page.page_no());
            }
        }
        Ok(())
    }

    /// A page that has never held a row may be a hole in its file, which a full disk could not fill later.
    fn latch_for_rows(&self, heap: &Heap, page_no: PageNo) -> Result<WriteGuard<'_>> {
        let pager = &self.storage().pager;
        let page = pager.write(&heap.file, page_no)?;
        if page.kind() == BLANK {
            pager.reserve_again(&heap.file, page_no)?;
        }
        Ok(page)
    }

    /// The header of rows that go into a blank page now.
    pub(super) fn packed_header(&self) -> Result<RowHeader> {
        let link = Link::Packed { command: self.command() };
        Ok(RowHeader { writer: self.assign_id()?, link, state: RowState::Home, is_exclusive: false })
    }

    /// Overwrites a page that holds nothing for any snapshot.
    fn pack_page<'g>(
        &'g self,
        heap: &Heap,
        template: &Template,
        page: &mut WriteGuard<'g>,
        waiting: &mut Piece,
        placed: &mut dyn FnMut(RowId),
    ) -> Result<()> {
        let mut plan = PagePlan::default();
        plan.fill(template, waiting);
        let mut body = vec![0; plan.size_bytes(template)];
        plan.pack(template, self.packed_header()?, &mut body);
        let page_no = page.page_no();
        heap.side_log.note_pages(self.assign_id()?, page_no.0..page_no.0 + 1);
        self.log_edit(&heap.file, page, Undo::Packed(page_no), |_| Edit::Image {
            kind: template.kind,
            body: &body,
        })?;
        (0..plan.slots as u16).for_each(|slot| placed(RowId::new(page_no, slot)));
        Ok(())
    }

    fn fill_slots<'g>(
        &'g self,
        heap: &Heap,
        page: &mut WriteGuard<'g>,
        waiting: &mut Piece,
        placed: &mut dyn FnMut(RowId),
    ) -> Result<()> {
        let mut contents = Vec::with_capacity(128);
        for row in waiting.rows.clone() {
            let Some(slot) = self.find_slot(page, waiting.source.heap_bytes(row..row + 1))? else { break };
            contents.clear();
            waiting.source.encode_row(row, &mut contents);
            let change = SlotChange {
                command: self.command(),
                state: RowState::Home,
                contents: &contents,
                ..Default::default()
            };
            self.write_slot(heap, page, slot, change)?;
            waiting.rows.start += 1;
            placed(RowId::new(page.page_no(), slot));
        }
        Ok(())
    }
}

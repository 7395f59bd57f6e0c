//! Verifies a table's pages, and that everything its rows point to is there. It may run beside writers.

use stampede_base::backend::check_interrupts;
use stampede_base::{PageNo, Result, RowId};
use stampede_pager::Page;

use super::Table;
use super::large::{address_in, chunk_in, damaged, read_large};
use crate::Storage;
use crate::codec::corrupted;
use crate::page::{BLANK, Cell, Cells, OVERFLOW, PageView, ROWS, RowState};

impl Storage {
    /// Fails at the first fault, with `DATA_CORRUPTED`.
    pub fn check_table(&self, table: &Table) -> Result<()> {
        for page_no in (0..table.page_count()).map(PageNo) {
            check_interrupts()?;
            let page = self.pager.read_for_scan(&table.heap().file, page_no)?;
            if let Some(fault) = find_fault(table, &page) {
                return Err(corrupted(format!("invalid page {page_no} of file {}: {fault}", table.file().0)));
            }
            if page.kind() == ROWS {
                let view = PageView::new(&page);
                (0..view.slots()).try_for_each(|slot| self.check_row(table, view, slot))?;
            }
        }
        Ok(())
    }

    fn check_row(&self, table: &Table, page: PageView, slot: usize) -> Result<()> {
        match page.header(slot).state {
            RowState::Vacant => Ok(()),
            RowState::Home => {
                let mut columns = (0..page.columns()).filter(|&column| page.may_have_large(column));
                columns.try_for_each(|column| self.check_cell(table, page.cell(column, slot)))
            }
            RowState::Moved => {
                let cells = self.check_large(table, page.moved_to(slot))?;
                Cells(&cells).try_for_each(|(_, cell)| self.check_cell(table, cell))
            }
        }
    }

    fn check_cell(&self, table: &Table, cell: Cell) -> Result<()> {
        match cell {
            Cell::Large(pointer) => self.check_large(table, address_in(pointer)?).map(drop),
            _ => Ok(()),
        }
    }

    /// Reads a string that a row's newest version points to, none of whose chunks may have been deleted.
    fn check_large(&self, table: &Table, first: RowId) -> Result<Vec<u8>> {
        let mut next = Some(first);
        while let Some(address) = next {
            let page = self.pager.read(&table.heap().file, address.page())?;
            (next, _) = chunk_in(&page, address)?;
            if PageView::new(&page).header(address.slot().into()).is_vacant() {
                return Err(damaged(address));
            }
        }
        read_large(&self.pager, table.heap(), first)
    }
}

fn find_fault(table: &Table, page: &Page) -> Option<&'static str> {
    let view = PageView::new(page);
    match page.kind() {
        BLANK => None,
        OVERFLOW => view.find_fault(),
        ROWS => view.find_fault().or_else(|| {
            let has_layout =
                |column| table.columns().get(column).is_some_and(|c| view.has_layout(column, c.layout));
            (!(0..view.columns()).all(has_layout)).then_some("its columns are not the table's")
        }),
        _ => Some("it is not a table's page"),
    }
}

//! Copies the rows that a snapshot sees out of latched pages, into a batch.
//!
//! Neighbouring rows that are visible as they lie are copied together, one piece per column.

use std::ops::Range;

use smallvec::SmallVec;
use stampede_base::{PageNo, Result, RowId, TxnId};
use stampede_vector::{Batch, Layout, Values, Vector};

use super::Table;
use super::large::{LargeReader, address_in};
use super::version::{Version, Viewer};
use crate::page::{Cell, Cells, PageView, RowState};
use crate::undo::UndoReader;

/// Stands for the row's id in a list of columns. It is read as eight bytes: see `RowId::to_i64`.
pub const ROW_ID: usize = usize::MAX;
/// Likewise for the low four bytes of the id of the transaction that wrote the row's version.
pub const ROW_WRITER: usize = usize::MAX - 1;

/// Up to this many columns are each looked for in a row's list of cells. For more, the list is indexed first.
const MAX_SEARCHED_COLUMNS: usize = 2;

pub(super) struct Reader<'a> {
    viewer: Viewer<'a>,
    table: &'a Table,
    columns: &'a [usize],
    vectors: Vec<Vector>,
    beyond: BeyondPage<'a>,
    /// The cells that the last old or moved row does not have in its slot.
    listed: Vec<u8>,
    pub rows: usize,
}

/// Reads what a row keeps outside its page. It may hold an overflow page's latch, and then an undo page's.
struct BeyondPage<'a> {
    large: LargeReader<'a>,
    undo: UndoReader<'a>,
    large_bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(viewer: Viewer<'a>, table: &'a Table, columns: &'a [usize], expected_rows: usize) -> Self {
        let layout = |column: usize| match column {
            ROW_ID => Layout::Fixed8,
            ROW_WRITER => Layout::Fixed4,
            _ => table.columns()[column].layout,
        };
        let vectors =
            columns.iter().map(|&column| Vector::with_capacity(layout(column), expected_rows)).collect();
        let large = LargeReader::new(&viewer.transaction.storage().pager, table.heap());
        let beyond = BeyondPage { large, undo: viewer.undo(), large_bytes: 0 };
        Self { viewer, table, columns, vectors, beyond, listed: Vec::new(), rows: 0 }
    }

    /// Makes room for the strings of as many pages like this one.
    pub fn expect_pages(&mut self, page: PageView, pages: usize) {
        for (&column, vector) in self.columns.iter().zip(&mut self.vectors) {
            if let (Values::Varying(strings), true) = (&mut vector.values, column < page.columns()) {
                strings.reserve(0, page.heap_bytes_in(column) * pages);
            }
        }
    }

    /// How much has been read from overflow pages.
    pub fn large_bytes(&self) -> usize {
        self.beyond.large_bytes
    }

    pub fn finish(self) -> Batch {
        Batch::new(self.vectors, self.rows)
    }

    pub fn read_page(&mut self, page: PageView, page_no: PageNo) -> Result<()> {
        if page.is_dense() && self.viewer.sees_whole(page) {
            return self.copy_last_run(page, page_no, 0..page.slots());
        }
        self.read_slots(page, page_no, 0..page.slots(), |_| {})
    }

    /// As [`Reader::read_slots`], a column at a time if all the rows are visible as they lie.
    pub fn read_rows(&mut self, page: PageView, rows: &[RowId], on_absent: impl FnMut(usize)) -> Result<()> {
        let slots = rows.iter().map(|row| usize::from(row.slot()));
        let is_plain =
            |&column: &usize| column == ROW_ID || (column < page.columns() && !page.may_have_large(column));
        let is_as_it_lies =
            page.is_dense() && self.viewer.sees_whole(page) && slots.clone().all(|slot| slot < page.slots());
        if !is_as_it_lies || !self.columns.iter().all(is_plain) {
            return self.read_slots(page, rows[0].page(), slots, on_absent);
        }
        for (&column, vector) in self.columns.iter().zip(&mut self.vectors) {
            match (column, &mut vector.values) {
                (ROW_ID, Values::Fixed8(ids)) => ids.extend(rows.iter().map(|row| row.to_i64())),
                _ => page.copy_slots(column, slots.clone(), vector),
            }
        }
        self.rows += rows.len();
        Ok(())
    }

    /// Tells `on_absent` the position among `slots` of each one that has no row for the snapshot.
    fn read_slots(
        &mut self,
        page: PageView,
        page_no: PageNo,
        slots: impl Iterator<Item = usize>,
        mut on_absent: impl FnMut(usize),
    ) -> Result<()> {
        let is_all_visible = page.is_dense() && self.viewer.sees_whole(page);
        let mut run = 0..0;
        for (position, slot) in slots.enumerate() {
            let state = if is_all_visible && slot < page.slots() {
                Some(RowState::Home)
            } else {
                let header = page.header(slot);
                self.viewer.sees_with(header, &mut self.beyond.undo)?.then_some(header.state)
            };
            match state {
                Some(RowState::Home) if slot == run.end => run.end += 1,
                Some(RowState::Home) => {
                    self.copy_run(page, page_no, std::mem::replace(&mut run, slot..slot + 1))?
                }
                Some(RowState::Vacant) => on_absent(position),
                Some(RowState::Moved) | None => {
                    match self.viewer.version(page, slot, &mut self.beyond.undo, &mut self.listed)? {
                        Some(version) => {
                            if !run.is_empty() {
                                self.copy_run(page, page_no, std::mem::take(&mut run))?;
                            }
                            self.copy_version(page, RowId::new(page_no, slot as u16), version)?;
                        }
                        None => on_absent(position),
                    }
                }
            }
        }
        self.copy_last_run(page, page_no, run)
    }

    /// After an error, the reader is dropped before another page is latched.
    fn copy_last_run(&mut self, page: PageView, page_no: PageNo, slots: Range<usize>) -> Result<()> {
        self.beyond.undo.unlatch();
        self.copy_run(page, page_no, slots).map(|()| self.beyond.large.unlatch())
    }

    fn copy_run(&mut self, page: PageView, page_no: PageNo, slots: Range<usize>) -> Result<()> {
        if slots.is_empty() {
            return Ok(());
        }
        for (position, &column) in self.columns.iter().enumerate() {
            let vector = &mut self.vectors[position];
            if let (ROW_ID, Values::Fixed8(ids)) = (column, &mut vector.values) {
                let first = RowId::new(page_no, slots.start as u16).to_i64();
                ids.extend(first..first + slots.len() as i64);
            } else if column == ROW_WRITER {
                slots.clone().for_each(|slot| vector.values.push(&low_bytes(page.header(slot).writer)));
            } else if column >= page.columns() {
                vector.push_repeated(self.table.columns()[column].missing.bytes(), slots.len());
            } else if page.may_have_large(column) {
                slots.clone().try_for_each(|slot| self.beyond.push_cell(page.cell(column, slot), vector))?;
            } else {
                page.copy_run(column, slots.clone(), vector);
            }
        }
        self.rows += slots.len();
        Ok(())
    }

    #[inline]
    fn copy_version(
        &mut self,
        page: PageView,
        row: RowId,
        (version, writer): (Version, TxnId),
    ) -> Result<()> {
        let Self { table, columns, vectors, beyond, listed, .. } = self;
        let columns_in_slot = match version {
            Version::Home => page.columns(),
            Version::Moved(_) if columns.iter().all(|&column| column >= ROW_WRITER) => 0,
            Version::Moved(address) => beyond.read_large(address, listed).map(|()| 0)?,
        };
        let mut by_column = SmallVec::<[Option<Cell>; 16]>::new();
        if columns.len() > MAX_SEARCHED_COLUMNS {
            by_column.resize(table.columns().len(), None);
            for (column, cell) in Cells(listed).filter(|&(column, _)| column < table.columns().len()) {
                by_column[column] = Some(cell);
            }
        }
        let (id, writer) = (row.to_i64().to_le_bytes(), low_bytes(writer));
        for (&column, vector) in columns.iter().zip(vectors) {
            let cell = match (column, by_column.get(column)) {
                (ROW_WRITER, _) => Some(Cell::Inline(&writer)),
                (ROW_ID, _) => Some(Cell::Inline(&id)),
                (_, Some(&cell)) => cell,
                // A moved row has each column once.
                (_, None) if columns_in_slot == 0 => Cells(listed).next_of(column),
                (_, None) => Cells(listed).last_of(column),
            };
            match cell {
                Some(cell) => beyond.push_cell(cell, vector)?,
                None if column < columns_in_slot => {
                    beyond.push_cell(page.cell(column, row.slot().into()), vector)?
                }
                None => vector.push(table.columns()[column].missing.bytes()),
            }
        }
        drop(by_column);
        self.rows += 1;
        Ok(())
    }
}

impl BeyondPage<'_> {
    #[inline(always)]
    fn push_cell(&mut self, cell: Cell, vector: &mut Vector) -> Result<()> {
        match cell {
            Cell::Null => vector.push_null(),
            Cell::Inline(value) => vector.values.push(value),
            Cell::Large(pointer) => {
                let mut value = Vec::new();
                self.read_large(address_in(pointer)?, &mut value)?;
                vector.values.push(&value);
            }
        }
        Ok(())
    }

    fn read_large(&mut self, address: RowId, value: &mut Vec<u8>) -> Result<()> {
        self.undo.unlatch();
        self.large.read(address, value)?;
        self.large_bytes += value.len();
        Ok(())
    }
}

fn low_bytes(id: TxnId) -> [u8; 4] {
    (id.0 as u32).to_le_bytes()
}

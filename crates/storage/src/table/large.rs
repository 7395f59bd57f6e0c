//! Large values and moved rows: byte strings that are compressed and cut into chunks in overflow pages.
//!
//! A chunk is a row like any other, so it is inserted, deleted and rolled back by the same code. It never
//! changes, and it is read whatever its header says: the version that points to it decides who sees it.

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock};

use stampede_base::backend::check_interrupts;
use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, PageNo, Result, RowId};
use stampede_pager::{Page, Pager, ReadGuard};
use stampede_vector::{Batch, Layout, Nulls, Vector};

use super::slot::SlotChange;
use super::{Column, Heap, Table};
use crate::Transaction;
use crate::codec::{Decoder, corrupted};
use crate::page::{MAX_ROW_PAGE_BYTES, OVERFLOW, PageView, StoredRows, Template};

/// A longer value never stays in its row's page.
pub(super) const MAX_INLINE_BYTES: usize = 2000;
/// A new row's longest values leave its page until the rest take no more than this.
const TARGET_ROW_BYTES: usize = 8000;
/// Four chunks fill a page. Each starts with the address of the next.
const CHUNK_BYTES: usize = 4056;
const NO_MORE: [u8; RowId::SIZE_BYTES] = [0xFF; RowId::SIZE_BYTES];

/// The last byte of a stored string says which of these it is.
const PLAIN: u8 = 0;
const LZ4: u8 = 1;

static CHUNKS: LazyLock<Template> =
    LazyLock::new(|| Template::new(OVERFLOW, &[Column::new(Layout::Varying)]));

impl Transaction {
    /// Stores the values that are too large for a page, so that every row of the result fits one.
    pub(super) fn store_large_values(&self, table: &Table, batch: Batch) -> Result<StoredRows> {
        if !batch
            .columns
            .iter()
            .map(|column| column.layout())
            .eq(table.columns().iter().map(|column| column.layout))
            && batch.rows > 0
        {
            return Err(Error::internal("a batch does not have its table's columns"));
        }
        let (rows, empty_bytes) = (StoredRows::new(batch), table.template().bytes_with_slots(1));
        let is_small = |row| {
            let heap_bytes = rows.heap_bytes(row..row + 1);
            heap_bytes <= MAX_INLINE_BYTES && empty_bytes + heap_bytes <= MAX_ROW_PAGE_BYTES
        };
        if (0..rows.count()).all(is_small) {
            return Ok(rows);
        }
        let given = rows.given();
        let mut large = vec![Nulls::default(); given.columns.len()];
        let mut max_pointer_bytes = vec![0; given.rows];
        for row in (0..rows.count()).filter(|&row| !is_small(row)) {
            let (columns, max_bytes) = choose_large(given, row, empty_bytes)?;
            columns.into_iter().for_each(|column| large[column].insert(row));
            max_pointer_bytes[row] = max_bytes;
        }
        let columns = given
            .columns
            .iter()
            .zip(&large)
            .map(|(column, rows)| self.with_pointers(table.heap(), column, rows, &max_pointer_bytes));
        let batch = Batch { columns: columns.collect::<Result<_>>()?, rows: given.rows };
        Ok(rows.with_pointers(batch, large))
    }

    /// `max_bytes` has the longest that each row's pointer may be.
    fn with_pointers(
        &self,
        heap: &Heap,
        column: &Arc<Vector>,
        large: &Nulls,
        max_bytes: &[usize],
    ) -> Result<Arc<Vector>> {
        if !large.any() {
            return Ok(column.clone());
        }
        let mut stored = Vector::with_capacity(Layout::Varying, column.len());
        for (row, value) in column.iter().enumerate() {
            match value.filter(|_| large.contains(row)) {
                Some(value) => {
                    let mut pointer = self.store_value(heap, value)?;
                    pointer.truncate(max_bytes[row]);
                    stored.push(Some(&pointer));
                }
                None => stored.push(value),
            }
        }
        Ok(Arc::new(stored))
    }

    /// Returns the pointer that stands for `value` in its row. The caller holds no latch.
    pub(super) fn store_value(&self, heap: &Heap, value: &[u8]) -> Result<Vec<u8>> {
        let mut pointer = self.store_large(heap, value)?.to_bytes().to_vec();
        pointer.resize(pointer_bytes(value.len()), 0);
        Ok(pointer)
    }

    /// Returns the first chunk's address. The caller holds no latch.
    pub(super) fn store_large(&self, heap: &Heap, value: &[u8]) -> Result<RowId> {
        let mut next = NO_MORE;
        for chunk in stored_form(value).chunks(CHUNK_BYTES).rev() {
            check_interrupts()?;
            let column = Vector::repeat(Layout::Varying, Some(&[&next, chunk].concat()), 1);
            let rows = StoredRows::new(Batch::new([column], 1));
            self.place(heap, &CHUNKS, rows.into(), &mut |row| next = row.to_bytes())?;
        }
        Ok(RowId::from_bytes(next))
    }

    /// Deletes the chunks of a string that a row no longer points to. The caller holds no latch.
    pub(super) fn delete_large(&self, heap: &Arc<Heap>, first: RowId) -> Result<()> {
        let mut next = Some(first);
        while let Some(address) = next {
            let mut page = self.storage().pager.write(&heap.file, address.page())?;
            (next, _) = chunk_in(&page, address)?;
            self.write_slot(heap, &mut page, address.slot(), SlotChange::default())?;
            self.holdings.lock().freed.note(heap, OVERFLOW, address.page());
        }
        Ok(())
    }
}

/// A scan reads a page's rows into one batch. To bound that batch, a pointer is padded with a byte for each
/// 2 KiB of its value, so a page points to about 32 MiB at most, or to a few values if they are longer.
fn pointer_bytes(value_bytes: usize) -> usize {
    (value_bytes / 2048).clamp(RowId::SIZE_BYTES, MAX_INLINE_BYTES)
}

fn stored_form(value: &[u8]) -> Vec<u8> {
    const MIN_COMPRESSED_BYTES: usize = 512;
    let compressed =
        (value.len() >= MIN_COMPRESSED_BYTES).then(|| lz4_flex::block::compress_prepend_size(value));
    match compressed.filter(|compressed| compressed.len() < value.len() - value.len() / 8) {
        Some(compressed) => [&compressed[..], &[LZ4]].concat(),
        None => [value, &[PLAIN]].concat(),
    }
}

/// The columns whose values in `row` must leave the page, and the longest that their pointers may be. Padding is
/// cut short only in a row that would not fit a page otherwise.
fn choose_large(batch: &Batch, row: usize, empty_bytes: usize) -> Result<(Vec<usize>, usize)> {
    let varying = batch.columns.iter().enumerate().filter(|(_, column)| column.layout() == Layout::Varying);
    let mut sizes: Vec<_> =
        varying.map(|(number, column)| (number, column.get(row).map_or(0, <[u8]>::len))).collect();
    sizes.sort_by_key(|&(_, size_bytes)| Reverse(size_bytes));
    let mut row_bytes = empty_bytes + sizes.iter().map(|&(_, size_bytes)| size_bytes).sum::<usize>();
    let target_bytes = MAX_ROW_PAGE_BYTES.min(empty_bytes + TARGET_ROW_BYTES);
    let (mut chosen, mut padding_bytes) = (Vec::new(), 0);
    for (column, size_bytes) in sizes {
        if size_bytes > MAX_INLINE_BYTES || (row_bytes > target_bytes && size_bytes > RowId::SIZE_BYTES) {
            row_bytes -= size_bytes - pointer_bytes(size_bytes);
            padding_bytes += pointer_bytes(size_bytes) - RowId::SIZE_BYTES;
            chosen.push(column);
        }
    }
    if row_bytes <= MAX_ROW_PAGE_BYTES {
        return Ok((chosen, MAX_INLINE_BYTES));
    }
    let unpadded_bytes = row_bytes - padding_bytes;
    if unpadded_bytes > MAX_ROW_PAGE_BYTES {
        let message = format!("row is too big: size {unpadded_bytes}, maximum size {MAX_ROW_PAGE_BYTES}");
        return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, message));
    }
    let max_padding_bytes = (MAX_ROW_PAGE_BYTES - unpadded_bytes) / chosen.len();
    Ok((chosen, RowId::SIZE_BYTES + max_padding_bytes))
}

pub(super) fn address_in(pointer: &[u8]) -> Result<RowId> {
    Decoder(pointer).array().map(RowId::from_bytes)
}

/// Reads a whole string. The caller may hold the latch of the row's page, and no other.
pub(super) fn read_large(pager: &Pager, heap: &Heap, first: RowId) -> Result<Vec<u8>> {
    let mut value = Vec::new();
    LargeReader::new(pager, heap).read(first, &mut value).map(|()| value)
}

/// Reads strings, and keeps the latch of the last chunk's page, where the next string often starts.
pub(super) struct LargeReader<'a> {
    pager: &'a Pager,
    heap: &'a Heap,
    latched: Option<(PageNo, ReadGuard<'a>)>,
}

impl<'a> LargeReader<'a> {
    pub fn new(pager: &'a Pager, heap: &'a Heap) -> Self {
        Self { pager, heap, latched: None }
    }

    /// Comes before the latch of the row's page goes.
    pub fn unlatch(&mut self) {
        self.latched = None;
    }

    pub fn read(&mut self, first: RowId, value: &mut Vec<u8>) -> Result<()> {
        value.clear();
        let mut next = Some(first);
        while let Some(address) = next {
            self.latched.take_if(|(page_no, _)| *page_no != address.page());
            let (_, page) = match &mut self.latched {
                Some(latched) => latched,
                none => none.insert((address.page(), self.pager.read(&self.heap.file, address.page())?)),
            };
            let (after, bytes) = chunk_in(page, address)?;
            value.extend_from_slice(bytes);
            next = after;
        }
        match value.pop() {
            Some(PLAIN) => {}
            Some(LZ4) => {
                self.unlatch();
                *value = lz4_flex::block::decompress_size_prepended(value).map_err(|_| damaged(first))?;
            }
            _ => return Err(damaged(first)),
        }
        Ok(())
    }
}

/// The next chunk's address, and this one's bytes.
#[inline]
pub(super) fn chunk_in(page: &Page, address: RowId) -> Result<(Option<RowId>, &[u8])> {
    let (view, slot) = (PageView::new(page), usize::from(address.slot()));
    let chunk = (page.kind() == OVERFLOW && slot < view.slots()).then(|| view.cell(0, slot).bytes());
    let (&next, bytes) = chunk.and_then(<[u8]>::split_first_chunk).ok_or_else(|| damaged(address))?;
    Ok(((next != NO_MORE).then(|| RowId::from_bytes(next)), bytes))
}

#[cold]
pub(super) fn damaged(address: RowId) -> Error {
    corrupted(format!("the large value at {address:?} is damaged"))
}

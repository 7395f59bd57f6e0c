//! Fills a blank page with many rows at once, column by column.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use stampede_pager::BODY_SIZE;
use stampede_vector::{Batch, Layout, Nulls, Vector};

use super::cell::Cell;
use super::header::{HEADER_BYTES, RowHeader};
use super::layout::*;
use crate::Column;

/// How the pages of one table, as it is defined now, begin.
pub(crate) struct Template {
    pub kind: u8,
    head: Head,
    descriptors: Vec<Descriptor>,
}

impl Template {
    pub fn new(kind: u8, columns: &[Column]) -> Self {
        let mut head = Head { columns: columns.len() as u16, ..Head::default() };
        let describe = |(position, column): (usize, &Column)| {
            let width_bytes = column.layout.width_bytes().unwrap_or(0) as u8;
            let is_bounded =
                column.is_ordered && (1..=8).contains(&width_bytes) && position < MAX_BOUNDED_COLUMNS;
            if is_bounded {
                head.bounded_columns = position as u16 + 1;
            }
            let before = if width_bytes == 0 { head.varying_columns } else { head.fixed_bytes };
            head.varying_columns += u16::from(width_bytes == 0);
            head.fixed_bytes += u16::from(width_bytes);
            Descriptor { before, width_bytes, flags: if is_bounded { Descriptor::IS_BOUNDED } else { 0 } }
        };
        let descriptors = columns.iter().enumerate().map(describe).collect();
        head.fixed_bytes = head.fixed_bytes.max(MIN_FIXED_BYTES as u16);
        Self { kind, head, descriptors }
    }

    pub fn columns(&self) -> usize {
        self.descriptors.len()
    }

    /// What a page takes with `slots` slots, the heap aside.
    pub fn bytes_with_slots(&self, slots: usize) -> usize {
        self.head.bytes_with_slots(slots)
    }
}

/// Rows as pages will hold them, measured.
pub(crate) struct StoredRows {
    batch: Batch,
    /// The rows as they were given, if `batch` has pointers in place of some values.
    given: Option<Batch>,
    /// For each column, the rows whose values are pointers to overflow pages. Empty if there are none at all.
    large: Vec<Nulls>,
    /// For each row, the heap bytes of the rows up to and including it.
    heap_ends: SmallVec<[usize; 2]>,
}

impl StoredRows {
    pub fn new(batch: Batch) -> Self {
        let mut heap_ends = SmallVec::from_elem(0, batch.rows);
        for column in batch.columns.iter().filter(|column| column.layout() == Layout::Varying) {
            let sizes = heap_ends.iter_mut().zip(column.strings().views());
            sizes.for_each(|(total, view)| *total += view.size_bytes());
            column.nulls.rows().for_each(|row| heap_ends[row] -= column.values.get(row).len());
        }
        let mut total = 0;
        for end in &mut heap_ends {
            total += *end;
            *end = total;
        }
        Self { batch, given: None, large: Vec::new(), heap_ends }
    }

    pub fn with_pointers(self, batch: Batch, large: Vec<Nulls>) -> Self {
        Self { given: Some(self.batch), large, ..Self::new(batch) }
    }

    pub fn given(&self) -> &Batch {
        self.given.as_ref().unwrap_or(&self.batch)
    }

    /// The memory that large values take here, which their pointers' room in a page says nothing of.
    pub fn large_bytes(&self) -> usize {
        self.given.as_ref().map_or(0, Batch::memory_bytes)
    }

    pub fn count(&self) -> usize {
        self.batch.rows
    }

    #[inline]
    pub fn heap_bytes(&self, rows: Range<usize>) -> usize {
        let before = |row: usize| row.checked_sub(1).map_or(0, |last| self.heap_ends[last]);
        before(rows.end) - before(rows.start)
    }

    #[inline]
    pub fn cell(&self, column: usize, row: usize) -> Cell<'_> {
        match self.batch.columns[column].get(row) {
            Some(pointer) if self.large.get(column).is_some_and(|rows| rows.contains(row)) => {
                Cell::Large(pointer)
            }
            value => value.into(),
        }
    }

    pub fn encode_row(&self, row: usize, out: &mut Vec<u8>) {
        (0..self.batch.columns.len()).for_each(|column| self.cell(column, row).encode(column, out));
    }
}

#[derive(Clone)]
pub(crate) struct Piece {
    pub source: Arc<StoredRows>,
    pub rows: Range<usize>,
}

impl From<StoredRows> for Piece {
    fn from(source: StoredRows) -> Self {
        Self { rows: 0..source.count(), source: Arc::new(source) }
    }
}

/// The rows that will share a page. Planning is cheap, so it can be serial while packing is not.
#[derive(Default)]
pub(crate) struct PagePlan {
    pub pieces: SmallVec<[Piece; 2]>,
    pub slots: usize,
    heap_bytes: usize,
}

impl PagePlan {
    /// Takes as many rows as fit off the front of `waiting`.
    pub fn fill(&mut self, template: &Template, waiting: &mut Piece) {
        let (source, first) = (&waiting.source, waiting.rows.start);
        let fits = |rows: usize| {
            let heap_bytes = self.heap_bytes + source.heap_bytes(first..first + rows);
            template.bytes_with_slots(self.slots + rows) + heap_bytes <= BODY_SIZE
        };
        let (mut taken, mut too_many) = (0, waiting.rows.len() + 1);
        while too_many - taken > 1 {
            let middle = taken.midpoint(too_many);
            *(if fits(middle) { &mut taken } else { &mut too_many }) = middle;
        }
        if taken > 0 {
            self.slots += taken;
            self.heap_bytes += source.heap_bytes(first..first + taken);
            self.pieces.push(Piece { source: source.clone(), rows: first..first + taken });
            waiting.rows.start += taken;
        }
    }

    pub fn size_bytes(&self, template: &Template) -> usize {
        template.bytes_with_slots(self.slots) + self.heap_bytes
    }

    /// Writes the page into `body`, which is zeroed, giving every row the same header.
    pub fn pack(&self, template: &Template, header: RowHeader, body: &mut [u8]) {
        let slots = self.slots as u16;
        let head = Head {
            highest_writer: header.writer.0,
            slots,
            home_slots: slots,
            first_vacant: slots,
            ..template.head
        };
        store(body, 0, head);
        body[head.header_at(0)..head.heap_at()].as_chunks_mut::<HEADER_BYTES>().0.fill(header.to_bytes());
        let mut heap_bytes = 0;
        for (column, &descriptor) in template.descriptors.iter().enumerate() {
            let bounds = Bounds::EMPTY;
            let mut packer = ColumnPacker { body, head, column, descriptor, bounds, slot: 0, heap_bytes };
            self.pieces.iter().for_each(|piece| packer.push(piece));
            heap_bytes = packer.finish();
        }
    }
}

struct ColumnPacker<'a> {
    body: &'a mut [u8],
    head: Head,
    column: usize,
    descriptor: Descriptor,
    bounds: Bounds,
    /// Where the next piece starts.
    slot: usize,
    heap_bytes: usize,
}

impl ColumnPacker<'_> {
    fn push(&mut self, Piece { source, rows }: &Piece) {
        let vector = &source.batch.columns[self.column];
        if vector.nulls.any() {
            let nulls_at = self.head.nulls_at(self.column);
            for (slot, _) in (self.slot..).zip(rows.clone()).filter(|&(_, row)| vector.is_null(row)) {
                self.body[nulls_at + slot / 8] |= 1 << (slot % 8);
                self.descriptor.flags |= Descriptor::HAS_NULLS;
            }
        }
        if self.descriptor.is_varying() {
            self.push_varying(vector, rows.clone());
            if let Some(large) = source.large.get(self.column) {
                self.flag_large(large, rows.clone());
            }
        } else {
            self.push_fixed(vector, rows.clone());
        }
        self.slot += rows.len();
    }

    fn push_fixed(&mut self, vector: &Vector, rows: Range<usize>) {
        let width = usize::from(self.descriptor.width_bytes);
        let values = &vector.values.fixed_bytes()[rows.start * width..rows.end * width];
        self.body[self.head.fixed_at(self.descriptor, self.slot..self.slot + rows.len())]
            .copy_from_slice(values);
        if !self.descriptor.has(Descriptor::IS_BOUNDED) {
            return;
        }
        if vector.nulls.any() {
            rows.filter_map(|row| vector.get(row)).for_each(|value| self.bounds.widen(value, width));
        } else {
            self.bounds.widen(values, width);
        }
    }

    fn push_varying(&mut self, vector: &Vector, rows: Range<usize>) {
        let (strings, ends_at) = (vector.strings(), self.end_at(self.slot));
        let (arrays, heap) = self.body.split_at_mut(self.head.heap_at());
        let mut heap_bytes = self.heap_bytes;
        for (row, end) in rows.zip(arrays[ends_at..].as_chunks_mut::<END_BYTES>().0) {
            if !vector.is_null(row) {
                let value = strings.get(row);
                heap[heap_bytes..heap_bytes + value.len()].copy_from_slice(value);
                heap_bytes += value.len();
            }
            *end = (heap_bytes as u16).to_le_bytes();
        }
        self.heap_bytes = heap_bytes;
    }

    fn flag_large(&mut self, large: &Nulls, rows: Range<usize>) {
        for (slot, _) in (self.slot..).zip(rows).filter(|&(_, row)| large.contains(row)) {
            let at = self.end_at(slot);
            store(self.body, at, load::<u16>(self.body, at) | LARGE_BIT);
            self.descriptor.flags |= Descriptor::HAS_LARGE;
        }
    }

    fn end_at(&self, slot: usize) -> usize {
        self.head.end_at(self.head.varying_position(self.descriptor, slot))
    }

    /// Returns the heap's size so far.
    fn finish(self) -> usize {
        store(self.body, Head::descriptor_at(self.column), self.descriptor);
        if self.descriptor.has(Descriptor::IS_BOUNDED) {
            store(self.body, self.head.bounds_at(self.column), self.bounds);
        }
        self.heap_bytes
    }
}

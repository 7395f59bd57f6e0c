//! Reads a table page. A blank page reads as one with no slots.

use std::ops::Range;

use stampede_base::{RowId, TxnId};
use stampede_pager::{BODY_SIZE, Page};
use stampede_vector::{Layout, Vector};

use super::cell::{Cell, Cells};
use super::header::{RowHeader, RowState};
use super::layout::{Bounds, Descriptor, END_BYTES, Head, LARGE_BIT, load};

#[derive(Clone, Copy)]
pub(crate) struct PageView<'a> {
    pub(super) bytes: &'a [u8],
    pub head: Head,
}

impl<'a> PageView<'a> {
    #[inline]
    pub fn new(page: &'a Page) -> Self {
        Self::of_body(page.body())
    }

    #[inline]
    pub(super) fn of_body(bytes: &'a [u8]) -> Self {
        Self { bytes, head: load(bytes, 0) }
    }

    pub fn slots(&self) -> usize {
        self.head.slots.into()
    }

    pub fn columns(&self) -> usize {
        self.head.columns.into()
    }

    pub fn highest_writer(&self) -> TxnId {
        TxnId(self.head.highest_writer)
    }

    /// A slot past the page's last reads as unused.
    #[inline]
    pub fn header(&self, slot: usize) -> RowHeader {
        if slot < self.slots() {
            RowHeader::from_bytes(load(self.bytes, self.head.header_at(slot)))
        } else {
            RowHeader::UNUSED
        }
    }

    #[inline]
    pub fn headers(&self) -> impl Iterator<Item = RowHeader> + 'a {
        let (headers, _) = self.bytes[self.head.header_at(0)..self.head.heap_at()].as_chunks();
        headers.iter().map(|&bytes| RowHeader::from_bytes(bytes))
    }

    /// Whether every slot is known, without a look at it, to hold a row in this page.
    pub fn is_dense(&self) -> bool {
        self.head.home_slots == self.head.slots
    }

    #[inline]
    pub fn cell(&self, column: usize, slot: usize) -> Cell<'a> {
        let descriptor = self.descriptor(column);
        if descriptor.has(Descriptor::HAS_NULLS) && self.is_null(column, slot) {
            return Cell::Null;
        }
        if !descriptor.is_varying() {
            return Cell::Inline(&self.bytes[self.head.fixed_at(descriptor, slot..slot + 1)]);
        }
        let position = self.head.varying_position(descriptor, slot);
        let value = &self.heap()[self.heap_start(position)..self.heap_start(position + 1)];
        match load::<u16>(self.bytes, self.head.end_at(position)) & LARGE_BIT {
            0 => Cell::Inline(value),
            _ => Cell::Large(value),
        }
    }

    /// Appends what it takes to put the slot's contents back: all its cells, or a moved row's address.
    pub fn encode_contents(&self, slot: usize, out: &mut Vec<u8>) {
        match self.header(slot).state {
            RowState::Vacant => {}
            RowState::Home => {
                (0..self.columns()).for_each(|column| self.cell(column, slot).encode(column, out))
            }
            RowState::Moved => out.extend(self.moved_to(slot).to_bytes()),
        }
    }

    #[inline]
    pub fn moved_to(&self, slot: usize) -> RowId {
        let mut address = 0_u64;
        self.for_each_address_byte(slot, |position, at| {
            address |= u64::from(self.bytes[at]) << (8 * position)
        });
        let [address @ .., _, _] = address.to_le_bytes();
        RowId::from_bytes(address)
    }

    /// Whether [`PageView::copy_run`] cannot be used for the column.
    pub fn may_have_large(&self, column: usize) -> bool {
        self.descriptor(column).has(Descriptor::HAS_LARGE)
    }

    /// Appends a column's values in consecutive slots, copying them in one piece.
    pub fn copy_run(&self, column: usize, slots: Range<usize>, out: &mut Vector) {
        let descriptor = self.descriptor(column);
        self.copy_nulls(column, slots.clone(), out);
        if !descriptor.is_varying() {
            return out.values.extend_from_fixed_bytes(&self.bytes[self.head.fixed_at(descriptor, slots)]);
        }
        let first = self.head.varying_position(descriptor, slots.start);
        let (base, last) = (self.heap_start(first), first + slots.len());
        let (ends, _) = self.bytes[self.head.end_at(first)..self.head.end_at(last)].as_chunks::<END_BYTES>();
        let mut start = 0;
        let parts = ends.iter().map(|&end| {
            let end = usize::from(u16::from_le_bytes(end)) - base;
            std::mem::replace(&mut start, end)..end
        });
        out.strings_mut().extend_from_parts(&self.heap()[base..self.heap_start(last)], parts);
    }

    /// As [`PageView::copy_run`], for any slots.
    pub fn copy_slots(
        &self,
        column: usize,
        slots: impl ExactSizeIterator<Item = usize> + Clone,
        out: &mut Vector,
    ) {
        let descriptor = self.descriptor(column);
        self.copy_nulls(column, slots.clone(), out);
        if !descriptor.is_varying() {
            let all = &self.bytes[self.head.fixed_at(descriptor, 0..self.slots())];
            return out.values.gather_from_fixed_bytes(all, slots);
        }
        let (first, heap, strings) =
            (self.head.varying_position(descriptor, 0), self.heap(), out.strings_mut());
        for position in slots.map(|slot| first + slot) {
            strings.push_part(heap, self.heap_start(position)..self.heap_start(position + 1));
        }
    }

    /// False only if no version of any row here has a value of the column in `min..=max`.
    pub fn may_contain(&self, column: usize, min: i64, max: i64) -> bool {
        if column >= self.columns() || !self.descriptor(column).has(Descriptor::IS_BOUNDED) {
            return true;
        }
        let bounds: Bounds = load(self.bytes, self.head.bounds_at(column));
        bounds.min <= max && min <= bounds.max
    }

    pub fn has_layout(&self, column: usize, layout: Layout) -> bool {
        usize::from(self.descriptor(column).width_bytes) == layout.width_bytes().unwrap_or(0)
    }

    pub fn used_bytes(&self) -> usize {
        self.head.heap_at() + self.heap_start(self.head.varying_values())
    }

    pub fn free_bytes(&self) -> usize {
        BODY_SIZE - self.used_bytes()
    }

    /// The free bytes that no running writer has a claim on.
    pub fn spare_bytes(&self) -> usize {
        self.free_bytes().saturating_sub(self.head.reserved_bytes.into())
    }

    /// The heap bytes that a slot takes.
    pub fn heap_bytes_of(&self, slot: usize) -> usize {
        let positions = (slot..self.head.varying_values()).step_by(self.slots());
        positions.map(|position| self.heap_start(position + 1) - self.heap_start(position)).sum()
    }

    /// The heap bytes that a column takes.
    pub fn heap_bytes_in(&self, column: usize) -> usize {
        let descriptor = self.descriptor(column);
        let start = |slot| self.heap_start(self.head.varying_position(descriptor, slot));
        if descriptor.is_varying() { start(self.slots()) - start(0) } else { 0 }
    }

    /// The heap bytes that a slot would gain, or lose, if these cells were set.
    pub fn growth_bytes(&self, slot: usize, cells: Cells) -> isize {
        let varying = cells.filter(|&(column, _)| self.descriptor(column).is_varying());
        let size = |cell: Cell| cell.bytes().len() as isize;
        varying.map(|(column, cell)| size(cell) - size(self.cell(column, slot))).sum()
    }

    /// The first way in which the page contradicts itself. The other methods may panic on such a page.
    pub fn find_fault(&self) -> Option<&'static str> {
        if self.head.heap_at() > BODY_SIZE || self.used_bytes() > BODY_SIZE {
            return Some("its contents overrun it");
        }
        if !(0..=self.head.varying_values()).map(|position| self.heap_start(position)).is_sorted() {
            return Some("its values overlap");
        }
        let count = |state| self.headers().filter(|header| header.state == state).count();
        if count(RowState::Home) != usize::from(self.head.home_slots)
            || count(RowState::Moved) != usize::from(self.head.moved_slots)
        {
            return Some("its row count is wrong");
        }
        if self.headers().any(|header| header.writer > self.highest_writer()) {
            return Some("a row is newer than the page");
        }
        let mut at_home = (0..self.slots()).filter(|&slot| self.header(slot).state == RowState::Home);
        at_home.any(|slot| !self.is_within_bounds(slot)).then_some("a value lies outside its column's bounds")
    }

    fn is_within_bounds(&self, slot: usize) -> bool {
        (0..self.head.bounded_columns.into()).all(|column| match self.cell(column, slot) {
            Cell::Inline(value) if self.descriptor(column).has(Descriptor::IS_BOUNDED) => {
                let mut point = Bounds::EMPTY;
                point.widen(value, value.len());
                self.may_contain(column, point.min, point.max)
            }
            _ => true,
        })
    }

    #[inline]
    pub(super) fn descriptor(&self, column: usize) -> Descriptor {
        load(self.bytes, Head::descriptor_at(column))
    }

    /// Where the varying value at `position` starts in the heap, which is where the one before it ends.
    #[inline]
    pub(super) fn heap_start(&self, position: usize) -> usize {
        let end_of = |before| load::<u16>(self.bytes, self.head.end_at(before)) & !LARGE_BIT;
        position.checked_sub(1).map_or(0, end_of).into()
    }

    /// The widths of the arrays of fixed-width cells, in order. The last is the padding, and is mostly zero.
    pub(super) fn array_widths(&self) -> impl Iterator<Item = usize> {
        let widths = (0..self.columns()).map(|column| usize::from(self.descriptor(column).width_bytes));
        let padding = usize::from(self.head.fixed_bytes) - widths.clone().sum::<usize>();
        widths.chain([padding])
    }

    /// Tells `visit` each byte's position in a moved row's address, and where it lies: in the slot's first
    /// fixed-width bytes, and then its padding.
    #[inline]
    pub(super) fn for_each_address_byte(&self, slot: usize, mut visit: impl FnMut(usize, usize)) {
        let (mut found, mut columns) = (0, 0..self.columns());
        while let missing @ 1.. = RowId::SIZE_BYTES.saturating_sub(found) {
            let width = columns.next().map_or(missing, |column| self.descriptor(column).width_bytes.into());
            let start = self.head.array_at(found) + slot * width;
            (0..width.min(missing)).for_each(|byte| visit(found + byte, start + byte));
            found += width;
        }
    }

    /// Precedes the copying of the values.
    #[inline]
    fn copy_nulls(&self, column: usize, slots: impl Iterator<Item = usize>, out: &mut Vector) {
        if self.descriptor(column).has(Descriptor::HAS_NULLS) {
            let rows = (out.len()..).zip(slots);
            rows.filter(|&(_, slot)| self.is_null(column, slot)).for_each(|(row, _)| out.nulls.insert(row));
        }
    }

    #[inline]
    fn is_null(&self, column: usize, slot: usize) -> bool {
        self.bytes[self.head.nulls_at(column) + slot / 8] >> (slot % 8) & 1 != 0
    }

    #[inline]
    fn heap(&self) -> &'a [u8] {
        &self.bytes[self.head.heap_at()..]
    }
}

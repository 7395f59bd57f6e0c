//! Changes a table page in place. The caller has made sure that the change fits, so nothing here fails.

use smallvec::SmallVec;
use stampede_base::{RowId, TxnId};
use stampede_pager::Page;

use super::cell::{Cell, Cells};
use super::header::{HEADER_BYTES, RowHeader, RowState};
use super::layout::{Bounds, Descriptor, END_BYTES, Head, LARGE_BIT, load, store};
use super::view::PageView;

pub(crate) struct PageEditor<'a> {
    bytes: &'a mut [u8],
}

impl<'a> PageEditor<'a> {
    pub fn new(page: &'a mut Page) -> Self {
        Self { bytes: page.body_mut() }
    }

    /// Sets a slot's header, and with it the cells listed in `contents`, or a moved row's address.
    pub fn set_row(&mut self, slot: usize, header: RowHeader, contents: &[u8]) {
        match header.state {
            RowState::Home => self.set_cells(slot, Cells(contents)),
            RowState::Moved if !contents.is_empty() => self.move_out(slot, contents),
            RowState::Moved | RowState::Vacant => {}
        }
        self.set_header(slot, header);
    }

    /// Forgets the rows that `writer` packed into the page.
    pub fn vacate(&mut self, writer: TxnId) {
        for slot in 0..self.view().slots() {
            if self.view().header(slot).writer == writer {
                self.set_header(slot, RowHeader::UNUSED);
            }
        }
    }

    /// Gives back the heap bytes of the vacant slots whose bits are set in `slots`.
    pub fn reclaim(&mut self, slots: &[u8]) {
        let head = self.view().head;
        let (heap, mut start, mut kept_bytes) = (head.heap_at(), 0, 0);
        for (position, slot) in (0..head.varying_values()).zip((0..usize::from(head.slots)).cycle()) {
            let entry: u16 = load(self.bytes, head.end_at(position));
            let end = usize::from(entry & !LARGE_BIT);
            let is_kept = slots[slot / 8] >> (slot % 8) & 1 == 0;
            if is_kept {
                self.bytes.copy_within(heap + start..heap + end, heap + kept_bytes);
                kept_bytes += end - start;
            }
            let flag = if is_kept { entry & LARGE_BIT } else { 0 };
            store(self.bytes, head.end_at(position), kept_bytes as u16 | flag);
            start = end;
        }
    }

    /// Adds unused slots, by moving each array up, last first.
    pub fn grow(&mut self, slots: u16) {
        let view = self.view();
        let (old, used_bytes) = (view.head, view.used_bytes());
        let widths: SmallVec<[usize; 32]> = view.array_widths().collect();
        let new = Head { slots, ..old };
        let (old_slots, new_slots) = (usize::from(old.slots), usize::from(slots));

        self.bytes.copy_within(old.heap_at()..used_bytes, new.heap_at());
        let mut spread = |from: usize, to: usize, old_bytes: usize, new_bytes: usize| {
            self.bytes.copy_within(from..from + old_bytes, to);
            self.bytes[to + old_bytes..to + new_bytes].fill(0);
        };
        spread(old.header_at(0), new.header_at(0), old_slots * HEADER_BYTES, new_slots * HEADER_BYTES);
        for column in (0..old.columns.into()).rev() {
            spread(old.nulls_at(column), new.nulls_at(column), old_slots.div_ceil(8), new_slots.div_ceil(8));
        }
        for column in (0..usize::from(old.varying_columns)).rev() {
            let (from, to) = (old.end_at(column * old_slots), new.end_at(column * new_slots));
            spread(from, to, old_slots * END_BYTES, new_slots * END_BYTES);
        }
        let mut before = usize::from(old.fixed_bytes);
        for &width in widths.iter().rev() {
            before -= width;
            spread(old.array_at(before), new.array_at(before), old_slots * width, new_slots * width);
        }
        store(self.bytes, 0, new);

        // An empty value ends where it starts.
        for column in 0..usize::from(new.varying_columns) {
            let added = column * new_slots + old_slots..(column + 1) * new_slots;
            let end = self.view().heap_start(added.start) as u16;
            added.for_each(|position| store(self.bytes, new.end_at(position), end));
        }
    }

    /// Keeps `size_bytes` of the free space from others, for as long as `writer` may roll back.
    pub fn reserve(&mut self, size_bytes: usize, writer: TxnId) {
        self.change_head(|head| {
            head.reserved_bytes = head.reserved_bytes.saturating_add(size_bytes as u16);
            head.highest_reserver = writer.0.max(head.highest_reserver);
        });
    }

    pub fn end_reservations(&mut self) {
        self.change_head(|head| head.reserved_bytes = 0);
    }

    fn view(&self) -> PageView<'_> {
        PageView::of_body(self.bytes)
    }

    fn change_head(&mut self, change: impl FnOnce(&mut Head)) {
        let mut head = self.view().head;
        change(&mut head);
        store(self.bytes, 0, head);
    }

    fn set_header(&mut self, slot: usize, header: RowHeader) {
        let (old_state, at) = (self.view().header(slot).state, self.view().head.header_at(slot));
        store(self.bytes, at, header.to_bytes());
        let view = self.view();
        let first_vacant = match usize::from(view.head.first_vacant) {
            first if header.is_vacant() => first.min(slot),
            first if first == slot => (slot..).find(|&next| view.header(next).is_vacant()).unwrap_or(slot),
            first => first,
        };
        self.change_head(|head| {
            let recount =
                |count, state| count + u16::from(header.state == state) - u16::from(old_state == state);
            head.home_slots = recount(head.home_slots, RowState::Home);
            head.moved_slots = recount(head.moved_slots, RowState::Moved);
            head.highest_writer = header.writer.0.max(head.highest_writer);
            head.first_vacant = first_vacant as u16;
        });
    }

    /// Values that grow go last, so that the page never has to hold more than it does before or after.
    fn set_cells(&mut self, slot: usize, cells: Cells) {
        let mut growing = SmallVec::<[(usize, Cell); 8]>::new();
        for (column, cell) in cells {
            let view = self.view();
            if view.descriptor(column).is_varying()
                && cell.bytes().len() > view.cell(column, slot).bytes().len()
            {
                growing.push((column, cell));
            } else {
                self.set_cell(column, slot, cell);
            }
        }
        growing.into_iter().for_each(|(column, cell)| self.set_cell(column, slot, cell));
    }

    fn set_cell(&mut self, column: usize, slot: usize, cell: Cell) {
        let (head, mut descriptor) = (self.view().head, self.view().descriptor(column));
        descriptor.flags |= match cell {
            Cell::Null => Descriptor::HAS_NULLS,
            Cell::Inline(_) => 0,
            Cell::Large(_) => Descriptor::HAS_LARGE,
        };
        store(self.bytes, Head::descriptor_at(column), descriptor);
        if descriptor.has(Descriptor::HAS_NULLS) {
            let bits = &mut self.bytes[head.nulls_at(column) + slot / 8];
            *bits = *bits & !(1 << (slot % 8)) | u8::from(cell == Cell::Null) << (slot % 8);
        }
        if descriptor.is_varying() {
            self.set_varying(head.varying_position(descriptor, slot), cell);
        } else if let Cell::Inline(value) = cell {
            self.bytes[head.fixed_at(descriptor, slot..slot + 1)].copy_from_slice(value);
            if descriptor.has(Descriptor::IS_BOUNDED) {
                let mut bounds: Bounds = load(self.bytes, head.bounds_at(column));
                bounds.widen(value, value.len());
                store(self.bytes, head.bounds_at(column), bounds);
            }
        }
    }

    fn set_varying(&mut self, position: usize, cell: Cell) {
        let (view, value) = (self.view(), cell.bytes());
        let (head, used_bytes) = (view.head, view.used_bytes());
        let (start, old_end) = (view.heap_start(position), view.heap_start(position + 1));
        let (heap, new_end) = (head.heap_at(), start + value.len());
        if new_end != old_end {
            self.bytes.copy_within(heap + old_end..used_bytes, heap + new_end);
            let shift = new_end.wrapping_sub(old_end) as u16;
            let later = &mut self.bytes[head.end_at(position + 1)..head.end_at(head.varying_values())];
            for end in later.as_chunks_mut::<END_BYTES>().0 {
                *end = u16::from_le_bytes(*end).wrapping_add(shift).to_le_bytes();
            }
        }
        self.bytes[heap + start..heap + new_end].copy_from_slice(value);
        let flag = if matches!(cell, Cell::Large(_)) { LARGE_BIT } else { 0 };
        store(self.bytes, head.end_at(position), new_end as u16 | flag);
    }

    fn move_out(&mut self, slot: usize, address: &[u8]) {
        let head = self.view().head;
        for position in (slot..head.varying_values()).step_by(head.slots.into()) {
            self.set_varying(position, Cell::Null);
        }
        let mut offsets = [0; RowId::SIZE_BYTES];
        self.view().for_each_address_byte(slot, |position, at| offsets[position] = at);
        for (at, &byte) in offsets.into_iter().zip(address) {
            self.bytes[at] = byte;
        }
        // The page no longer sees the row's values, so it can rule none out.
        for column in 0..head.bounded_columns.into() {
            store(self.bytes, head.bounds_at(column), Bounds::ALL);
        }
    }
}

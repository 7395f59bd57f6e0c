//! Where everything lies in a table page. The crate's README draws it.
//!
//! The parts follow one another with no gaps, so a page's free space is one number, and never needs tidying.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use stampede_base::RowId;
use stampede_pager::BODY_SIZE;

use super::header::HEADER_BYTES;

/// A page of one row may take this much, which lets the row's undo record fit an undo page.
pub(crate) const MAX_ROW_PAGE_BYTES: usize = BODY_SIZE - 128;
/// Only so many leading columns keep their bounds, to cap what a wide table pays for them.
pub(super) const MAX_BOUNDED_COLUMNS: usize = 24;
/// The size of an entry that says where a varying value ends in the heap.
pub(super) const END_BYTES: usize = 2;
/// Set in such an entry if the value is a pointer to overflow pages.
pub(super) const LARGE_BIT: u16 = 0x8000;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, packed(2))]
pub(crate) struct Head {
    /// Never lowered: a snapshot that sees every transaction up to it sees the whole page.
    pub highest_writer: u64,
    /// The highest id among the writers that `reserved_bytes` is kept for.
    pub highest_reserver: u64,
    pub columns: u16,
    pub varying_columns: u16,
    /// The fixed-width bytes of one slot, padded if need be to hold a moved row's address.
    pub fixed_bytes: u16,
    pub slots: u16,
    pub home_slots: u16,
    pub moved_slots: u16,
    /// Free bytes that running writers would need to roll back. Redo does not keep this.
    pub reserved_bytes: u16,
    /// No slot before this one is vacant.
    pub first_vacant: u16,
    pub bounded_columns: u16,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Descriptor {
    /// The widths of the fixed columns before this one, or for a varying column the number of such before it.
    pub before: u16,
    /// Zero for a varying column.
    pub width_bytes: u8,
    pub flags: u8,
}

impl Descriptor {
    /// The first two are never cleared: they say what the column may hold in this page.
    pub const HAS_NULLS: u8 = 1;
    pub const HAS_LARGE: u8 = 2;
    pub const IS_BOUNDED: u8 = 4;

    #[inline]
    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub fn is_varying(self) -> bool {
        self.width_bytes == 0
    }
}

/// Encloses every value that a column has had in a page, so it holds for old snapshots too.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Bounds {
    pub min: i64,
    pub max: i64,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: i64::MAX, max: i64::MIN };
    pub const ALL: Self = Self { min: i64::MIN, max: i64::MAX };

    /// Takes in signed integers that lie end to end.
    pub fn widen(&mut self, values: &[u8], width_bytes: usize) {
        match width_bytes {
            1 => self.widen_as::<i8>(values),
            2 => self.widen_as::<i16>(values),
            4 => self.widen_as::<i32>(values),
            _ => self.widen_as::<i64>(values),
        }
    }

    fn widen_as<T: Pod + Ord + Into<i64>>(&mut self, values: &[u8]) {
        let mut values = values.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>);
        if let Some(first) = values.next() {
            let (min, max) =
                values.fold((first, first), |(min, max), value| (min.min(value), max.max(value)));
            *self = Self { min: self.min.min(min.into()), max: self.max.max(max.into()) };
        }
    }
}

impl Head {
    pub fn occupied_slots(&self) -> usize {
        usize::from(self.home_slots + self.moved_slots)
    }
}

/// Offsets into the page's body.
impl Head {
    #[inline]
    pub(super) fn descriptor_at(column: usize) -> usize {
        size_of::<Self>() + column * size_of::<Descriptor>()
    }

    #[inline]
    pub(super) fn bounds_at(&self, column: usize) -> usize {
        Self::descriptor_at(self.columns.into()) + column * size_of::<Bounds>()
    }

    /// The array that follows `before_bytes` of each slot's fixed-width bytes.
    #[inline]
    pub(super) fn array_at(&self, before_bytes: usize) -> usize {
        self.bounds_at(self.bounded_columns.into()) + before_bytes * usize::from(self.slots)
    }

    #[inline]
    pub(super) fn fixed_at(&self, column: Descriptor, slots: Range<usize>) -> Range<usize> {
        let (start, width) = (self.array_at(column.before.into()), usize::from(column.width_bytes));
        start + slots.start * width..start + slots.end * width
    }

    /// The position of a varying value among all of the page's, which go column by column.
    #[inline]
    pub(super) fn varying_position(&self, column: Descriptor, slot: usize) -> usize {
        usize::from(column.before) * usize::from(self.slots) + slot
    }

    #[inline]
    pub(super) fn varying_values(&self) -> usize {
        usize::from(self.varying_columns) * usize::from(self.slots)
    }

    #[inline]
    pub(super) fn end_at(&self, position: usize) -> usize {
        self.array_at(self.fixed_bytes.into()) + position * END_BYTES
    }

    #[inline]
    pub(super) fn nulls_at(&self, column: usize) -> usize {
        self.end_at(self.varying_values()) + column * usize::from(self.slots).div_ceil(8)
    }

    #[inline]
    pub(super) fn header_at(&self, slot: usize) -> usize {
        self.nulls_at(self.columns.into()) + slot * HEADER_BYTES
    }

    #[inline]
    pub(super) fn heap_at(&self) -> usize {
        self.header_at(self.slots.into())
    }

    /// What a page like this one takes with `slots` slots, the heap aside.
    pub fn bytes_with_slots(&self, slots: usize) -> usize {
        Self { slots: slots.min(u16::MAX.into()) as u16, ..*self }.heap_at()
    }
}

/// The fewest fixed-width bytes that a slot has.
pub(super) const MIN_FIXED_BYTES: usize = RowId::SIZE_BYTES;

#[inline]
pub(super) fn load<T: Pod>(bytes: &[u8], at: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[at..at + size_of::<T>()])
}

#[inline]
pub(super) fn store<T: Pod>(bytes: &mut [u8], at: usize, value: T) {
    bytes[at..at + size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

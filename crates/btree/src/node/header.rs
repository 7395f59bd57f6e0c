//! A node's header, which says how each of its columns is encoded and thereby where each lies.

use bytemuck::{Pod, Zeroable};
use stampede_pager::{BODY_SIZE, Page};

pub const HEADER_BYTES: usize = size_of::<Header>();
/// The last word of a page stays free, so that narrow values are always loaded as whole words.
pub const CAPACITY_BYTES: usize = BODY_SIZE - 8;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub highest_writer: u64,
    pub rows: RowFormat,
    /// In an inner node, the child below the first separator.
    pub first_child: u32,
    /// In the root, the first free page, or zero.
    pub free_head: u32,
    pub count: u16,
    /// Below `count` only if `is_grouped`.
    pub key_count: u16,
    pub prefix_bytes: u16,
    pub keys: StringFormat,
    pub payloads: StringFormat,
    /// Zero for a leaf.
    pub level: u8,
    /// Whether neighbours with equal keys share one copy of the key.
    pub is_grouped: u8,
}

/// Where each column starts in the page's body. The keys' shared prefix comes straight after the header.
#[derive(Clone, Copy)]
pub struct Offsets {
    pub key_ends: usize,
    pub keys: usize,
    pub run_ends: usize,
    pub rows: usize,
    pub marks: usize,
    pub payload_ends: usize,
    pub payloads: usize,
    pub end: usize,
}

impl Header {
    #[inline]
    pub fn read(page: &Page) -> Self {
        bytemuck::pod_read_unaligned(&page.body()[..HEADER_BYTES])
    }

    pub fn write(&self, page: &mut Page) {
        page.body_mut()[..HEADER_BYTES].copy_from_slice(bytemuck::bytes_of(self));
    }

    #[inline]
    pub fn offsets(&self) -> Offsets {
        let (count, key_count) = (usize::from(self.count), usize::from(self.key_count));
        let key_ends = HEADER_BYTES + usize::from(self.prefix_bytes);
        let keys = key_ends + self.keys.ends_bytes(key_count);
        let run_ends = keys + usize::from(self.keys.total_bytes);
        let rows = run_ends + if self.is_grouped != 0 { 2 * key_count } else { 0 };
        let marks = rows + count * self.rows.width_bytes();
        let payload_ends = marks + count.div_ceil(64) * 8;
        let payloads = payload_ends + self.payloads.ends_bytes(count);
        let end = payloads + usize::from(self.payloads.total_bytes);
        Offsets { key_ends, keys, run_ends, rows, marks, payload_ends, payloads, end }
    }
}

/// A column of byte strings: all of one width, or each with a 16-bit end offset.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct StringFormat {
    width_bytes: u16,
    pub total_bytes: u16,
}

impl StringFormat {
    const VARYING: u16 = u16::MAX;

    /// `None` if the strings are far too large for a page.
    pub fn new(width_bytes: Option<usize>, total_bytes: usize) -> Option<Self> {
        let width_bytes = width_bytes.map_or(Self::VARYING, |width| width as u16);
        Some(Self { width_bytes, total_bytes: total_bytes.try_into().ok()? })
    }

    #[inline]
    pub fn width_bytes(self) -> Option<usize> {
        (self.width_bytes != Self::VARYING).then_some(self.width_bytes.into())
    }

    pub fn admits(self, string: &[u8]) -> bool {
        self.width_bytes().is_none_or(|width| width == string.len())
    }

    /// The size of the end offsets of `count` strings.
    #[inline]
    pub fn ends_bytes(self, count: usize) -> usize {
        if self.width_bytes == Self::VARYING { 2 * count } else { 0 }
    }
}

/// Row ids keep only the low bits of their page and of their slot in which a node's ids differ.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RowFormat {
    /// The bits that all ids share, little-endian.
    shared: [u8; 6],
    slot_bits: u8,
    page_bits: u8,
}

impl RowFormat {
    /// For ids that differ from `sample` only in the bits of `differing`.
    pub fn new(sample: u64, differing: u64) -> Self {
        let slot_bits = (u16::BITS - (differing as u16).leading_zeros()) as u8;
        let page_bits = (u32::BITS - ((differing >> 16) as u32).leading_zeros()) as u8;
        let format = Self { shared: [0; 6], slot_bits, page_bits };
        let [shared @ .., _, _] = (sample & !format.codec().kept()).to_le_bytes();
        Self { shared, ..format }
    }

    #[inline]
    pub fn width_bytes(self) -> usize {
        (usize::from(self.slot_bits) + usize::from(self.page_bits)).div_ceil(8)
    }

    #[inline]
    pub fn codec(self) -> RowCodec {
        let [a, b, c, d, e, f] = self.shared;
        let slot_bits = u32::from(self.slot_bits).min(16);
        RowCodec {
            shared: u64::from_le_bytes([a, b, c, d, e, f, 0, 0]),
            slot_mask: (1 << slot_bits) - 1,
            page_mask: ((1 << self.page_bits.min(32)) - 1) << 16,
            gap_bits: 16 - slot_bits,
        }
    }
}

/// A [`RowFormat`] made ready for loops.
#[derive(Clone, Copy)]
pub struct RowCodec {
    shared: u64,
    slot_mask: u64,
    page_mask: u64,
    gap_bits: u32,
}

impl RowCodec {
    pub fn admits(self, row: u64) -> bool {
        row & !self.kept() == self.shared
    }

    #[inline]
    pub fn pack(self, row: u64) -> u64 {
        (row & self.page_mask) >> self.gap_bits | row & self.slot_mask
    }

    /// Ignores the bits above the packed id.
    #[inline]
    pub fn unpack(self, word: u64) -> u64 {
        self.shared | word << self.gap_bits & self.page_mask | word & self.slot_mask
    }

    fn kept(self) -> u64 {
        self.page_mask | self.slot_mask
    }
}

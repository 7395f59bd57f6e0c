//! Sorts one range, in cache.
//!
//! An entry is eight bytes: the record's offset in the low bits, and above it as much of the key as fits,
//! from the first byte that is not known to be shared. Entries that tie are loaded again from further on.

use std::ops::Range;

use super::radix::Radix;
use crate::chunk::Chunk;
use crate::key;
use crate::record::{Input, Records, Shape, Stored};
use crate::tie::TieForm;

/// Groups up to this size are sorted by comparing their keys.
const MAX_COMPARED_ROWS: usize = 3;

/// Keeps its buffers from one range to the next.
#[derive(Default)]
pub struct RangeSorter {
    bytes: Vec<u8>,
    shape: Shape,
    entries: Vec<u64>,
    offset_bits: u32,
    radix: Radix,
    /// Groups of entries that are not yet in order, each with how many bytes its keys share.
    unsorted: Vec<(Range<usize>, usize)>,
}

impl RangeSorter {
    /// What sorting takes for each record: its entry, and room to move it to.
    pub const ENTRY_BYTES: usize = 16;

    /// Sorts a copy of the records in `pieces`, whose keys share their first `shared_bytes`.
    pub fn sort_pieces<'a>(
        &mut self,
        pieces: impl Iterator<Item = Records<'a>> + Clone,
        shared_bytes: usize,
    ) {
        let (mut shape, mut size_bytes) = (None, 0);
        for piece in pieces.clone() {
            shape = Some(if shape.is_none_or(|shape| shape == piece.shape) {
                piece.shape
            } else {
                Shape::Framed
            });
            size_bytes += piece.bytes.len();
        }
        self.shape = shape.unwrap_or_default();
        empty_for(&mut self.bytes, size_bytes);
        for piece in pieces {
            if piece.shape == self.shape {
                self.bytes.extend_from_slice(piece.bytes);
            } else {
                piece.spans().for_each(|span| piece.get(span.start).append_framed(&mut self.bytes));
            }
        }
        self.sort(shared_bytes);
    }

    /// Sorts a copy of `input`, which is not empty.
    pub fn sort_input(&mut self, input: &Input) {
        self.shape = input.shape();
        self.bytes.resize(input.size_bytes(0..input.keys.len(), self.shape), 0);
        input.write(0, self.shape, &mut self.bytes);
        self.sort(0);
    }

    pub fn rows(&self) -> usize {
        self.entries.len()
    }

    /// The records, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Stored<'_>> {
        let records = self.records();
        self.offsets(0..self.rows()).map(move |offset| records.get(offset))
    }

    /// Appends the records that are at `rows` in the order.
    pub fn gather(&self, rows: Range<usize>, tie_form: TieForm, chunk: &mut Chunk) {
        chunk.gather(self.records(), self.offsets(rows), tie_form);
    }

    pub fn mean_record_bytes(&self) -> usize {
        self.bytes.len().div_ceil(self.rows().max(1))
    }

    pub fn memory_bytes(&self) -> usize {
        self.bytes.capacity() + self.entries.capacity() * size_of::<u64>() + self.radix.memory_bytes()
    }

    fn records(&self) -> Records<'_> {
        Records { bytes: &self.bytes, shape: self.shape }
    }

    #[inline]
    fn offsets(&self, rows: Range<usize>) -> impl ExactSizeIterator<Item = usize> + Clone {
        let mask = (1 << self.offset_bits) - 1;
        self.entries[rows].iter().map(move |entry| (entry & mask) as usize)
    }

    fn sort(&mut self, shared_bytes: usize) {
        let records = Records { bytes: &self.bytes, shape: self.shape };
        if let Shape::Fixed { record_bytes, .. } = self.shape {
            let rows = self.bytes.len() / record_bytes;
            empty_for(&mut self.entries, rows);
            self.entries.extend((0..rows).map(|row| (row * record_bytes) as u64));
        } else {
            self.entries.clear();
            self.entries.extend(records.spans().map(|span| span.start as u64));
        }
        self.offset_bits = usize::BITS - self.bytes.len().leading_zeros();
        let keys = Keys { records, offset_mask: (1 << self.offset_bits) - 1 };
        let loaded_bytes = (u64::BITS - self.offset_bits) as usize / 8;

        let mut next = (self.entries.len() > 1).then_some((0..self.entries.len(), shared_bytes));
        while let Some((span, mut depth)) = next.take().or_else(|| self.unsorted.pop()) {
            let group = &mut self.entries[span.clone()];
            if group.len() <= MAX_COMPARED_ROWS {
                keys.insertion_sort(group, depth);
                continue;
            }
            if !keys.load(group, depth) {
                let Some(parting_depth) = keys.parting_depth(group, depth) else { continue };
                depth = parting_depth;
                keys.load(group, depth);
            }
            let mut on_tie = |tied| self.unsorted.push((tied, depth + loaded_bytes));
            self.radix.sort(&mut self.entries, span, self.offset_bits, &mut on_tie);
        }
    }
}

/// Empties `buffer` and makes room for `len` items, without the doubling that the budget has no room for.
fn empty_for<T>(buffer: &mut Vec<T>, len: usize) {
    buffer.clear();
    if buffer.capacity() < len {
        *buffer = Vec::new();
        buffer.reserve_exact(len + len / 8);
    }
}

/// The keys that entries stand for.
#[derive(Clone, Copy)]
struct Keys<'a> {
    records: Records<'a>,
    offset_mask: u64,
}

impl<'a> Keys<'a> {
    #[inline(always)]
    fn of(self, entry: u64) -> &'a [u8] {
        self.records.key((entry & self.offset_mask) as usize)
    }

    /// Fills each entry with its key's bytes from `depth` on. Returns whether any of them differ.
    #[inline(never)]
    fn load(self, entries: &mut [u64], depth: usize) -> bool {
        let (mut in_all, mut in_any) = (u64::MAX, 0);
        for entry in entries {
            let bits = key::word(self.of(*entry), depth) & !self.offset_mask;
            *entry = bits | *entry & self.offset_mask;
            (in_all, in_any) = (in_all & bits, in_any | bits);
        }
        in_all != in_any
    }

    /// The first byte in which any of the keys differ, unless they are all equal.
    fn parting_depth(self, entries: &[u64], depth: usize) -> Option<usize> {
        let first = self.of(entries[0]);
        let narrow = |shared: usize, &entry| key::shared_bytes(&first[..shared], self.of(entry), depth);
        Some(entries[1..].iter().fold(first.len(), narrow)).filter(|&shared| shared < first.len())
    }

    fn insertion_sort(self, entries: &mut [u64], depth: usize) {
        for unsorted in 1..entries.len() {
            for at in (1..=unsorted).rev() {
                if key::compare(self.of(entries[at - 1]), self.of(entries[at]), depth).is_le() {
                    break;
                }
                entries.swap(at - 1, at);
            }
        }
    }
}

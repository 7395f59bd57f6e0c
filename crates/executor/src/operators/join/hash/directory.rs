//! Maps a key's word to a slot, and tells cheaply that most absent words are absent.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Words get a bit each if they leave no more than this many bits unused for each row.
const MAX_DENSE_BITS_PER_ROW: u64 = 128;
const FREE_DENSE_BITS: u64 = 1 << 15;
/// With two to four slots for a row, a Bloom filter has 16 to 32 bits for it.
const SLOTS_PER_CELL: usize = 8;

/// Its bits are in *cells* of 64. A word's bits are all in one cell, and a slot belongs to one cell, so threads
/// that fill different cells never meet.
pub(super) struct Directory {
    cells: Vec<AtomicU64>,
    form: Form,
}

enum Form {
    /// A bit for each word from `first` on. A word's slot is the count of bits before its own, so no two share one.
    Dense { first: u64, bits_before: Vec<u32> },
    /// A Bloom filter. A word's slot is the top of its hash.
    Hashed { shift: u32 },
}

impl Directory {
    /// `bounds` holds every word, if words are more than hashes.
    pub fn new(rows: usize, bounds: Option<&RangeInclusive<i64>>) -> Self {
        let span = bounds.map(|bounds| (*bounds.start() as u64, bounds.end().abs_diff(*bounds.start())));
        let (cells, form) = match span {
            Some((first, span)) if span < rows as u64 * MAX_DENSE_BITS_PER_ROW + FREE_DENSE_BITS => {
                // The last cell stays empty, and stands for all words out of bounds.
                (span as usize / 64 + 2, Form::Dense { first, bits_before: Vec::new() })
            }
            _ => {
                let slots = (rows * 2).next_power_of_two().max(8 * SLOTS_PER_CELL);
                (slots / SLOTS_PER_CELL, Form::Hashed { shift: 64 - slots.ilog2() })
            }
        };
        Self { cells: (0..cells).map(|_| AtomicU64::new(0)).collect(), form }
    }

    pub fn cells(&self) -> usize {
        self.cells.len()
    }

    /// Whether a word passes only if it was inserted, and has its slot to itself.
    pub fn is_exact(&self) -> bool {
        matches!(self.form, Form::Dense { .. })
    }

    pub fn memory_bytes(&self) -> usize {
        self.cells() * (size_of::<u64>() + usize::from(self.is_exact()) * size_of::<u32>())
    }

    #[inline]
    pub fn cell_of(&self, word: u64) -> usize {
        self.locate(word).0
    }

    /// Only one thread may insert into a cell.
    #[inline]
    pub fn insert(&self, word: u64) {
        let (cell, bits) = self.locate(word);
        self.cells[cell].store(self.cells[cell].load(Relaxed) | bits, Relaxed);
    }

    /// Follows the last insert. Returns the number of slots.
    pub fn number_slots(&mut self) -> usize {
        let Form::Dense { bits_before, .. } = &mut self.form else {
            return self.cells.len() * SLOTS_PER_CELL;
        };
        let mut total = 0;
        bits_before.extend(self.cells.iter_mut().map(|cell| {
            let before = total;
            total += cell.get_mut().count_ones();
            before
        }));
        total as usize
    }

    /// The slot of a word that passes.
    #[inline]
    pub fn slot_of(&self, word: u64) -> usize {
        match &self.form {
            Form::Dense { first, bits_before } => {
                let (cell, bit) = self.dense_bit(word, *first);
                (bits_before[cell] + (self.cells[cell].load(Relaxed) & (bit - 1)).count_ones()) as usize
            }
            Form::Hashed { shift } => (mix(word) >> shift) as usize,
        }
    }

    /// The positions of the words that may have been inserted.
    pub fn passing(&self, words: impl ExactSizeIterator<Item = u64>) -> Vec<u32> {
        match self.form {
            Form::Dense { first, .. } => self.select(words, |word| self.dense_bit(word, first)),
            Form::Hashed { shift } => self.select(words, |word| bloom_bits(word, shift)),
        }
    }

    /// Has no branch on the outcome, so that loads overlap.
    #[inline]
    fn select(
        &self,
        words: impl ExactSizeIterator<Item = u64>,
        locate: impl Fn(u64) -> (usize, u64),
    ) -> Vec<u32> {
        let (mut positions, mut count, cells) = (vec![0; words.len()], 0, &self.cells[..]);
        for (position, word) in words.enumerate() {
            let (cell, bits) = locate(word);
            positions[count] = position as u32;
            count += usize::from(cells[cell].load(Relaxed) & bits == bits);
        }
        positions.truncate(count);
        positions
    }

    #[inline]
    fn locate(&self, word: u64) -> (usize, u64) {
        match self.form {
            Form::Dense { first, .. } => self.dense_bit(word, first),
            Form::Hashed { shift } => bloom_bits(word, shift),
        }
    }

    #[inline]
    fn dense_bit(&self, word: u64, first: u64) -> (usize, u64) {
        let offset = word.wrapping_sub(first);
        (((offset / 64) as usize).min(self.cells.len() - 1), 1 << (offset % 64))
    }
}

#[inline]
fn bloom_bits(word: u64, shift: u32) -> (usize, u64) {
    let hash = mix(word);
    (
        (hash >> shift) as usize / SLOTS_PER_CELL,
        1 << (hash % 64) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63),
    )
}

#[inline]
fn mix(word: u64) -> u64 {
    let product = u128::from(word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

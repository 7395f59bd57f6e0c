//! Ties: the numbers that order records with equal keys.
//!
//! Inside the sort a tie is the last bytes of its key, big-endian, so that one comparison of bytes gives the whole
//! order. Bits that no tie of the sort can have are left out, which makes an integer index entry a fifth smaller.

use stampede_vector::copy_short;

/// The mask of a sort that knows nothing about its ties.
pub const ANY_TIE: u64 = (1 << 48) - 1;

/// The ties of one push. A sort has them in every push or in none.
#[derive(Clone, Copy, Debug)]
pub enum Ties<'a> {
    /// Records with equal keys come out in any order.
    None,
    Each(&'a [i64]),
    /// This number for the first record, and one more for each after it.
    From(u64),
}

impl Ties<'_> {
    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Option<i64> {
        match *self {
            Self::None => None,
            Self::Each(ties) => Some(ties[row]),
            Self::From(first) => Some(first as i64 + row as i64),
        }
    }

    /// Whether the ties of `rows` records have no bit outside `mask`.
    pub(crate) fn fit(&self, rows: usize, mask: u64) -> bool {
        let bits = match *self {
            Self::None => 0,
            Self::Each(ties) => ties.iter().fold(0, |bits, &tie| bits | tie as u64),
            Self::From(first) => (first..first + rows as u64).fold(0, |bits, tie| bits | tie),
        };
        bits & !mask == 0
    }
}

/// How a sort stores its ties: as a high and a low field, with the gap between them closed.
#[derive(Clone, Copy, Debug, Default)]
pub struct TieForm {
    /// Zero if the sort has no ties.
    pub size_bytes: usize,
    low_mask: u64,
    gap_bits: u32,
}

impl TieForm {
    pub fn new(mask: u64) -> Self {
        let mask = mask & ANY_TIE;
        let low_bits = mask.trailing_ones();
        let gap_bits = if mask >> low_bits == 0 { 0 } else { (mask >> low_bits).trailing_zeros() };
        let size_bits = u64::BITS - mask.leading_zeros() - gap_bits;
        Self { size_bytes: size_bits.div_ceil(8).max(1) as usize, low_mask: (1 << low_bits) - 1, gap_bits }
    }

    /// Writes `tie` at the start of `out`.
    #[inline(always)]
    pub fn write(self, tie: i64, out: &mut [u8]) {
        let packed = (tie as u64 & !self.low_mask) >> self.gap_bits | tie as u64 & self.low_mask;
        copy_short(&mut out[..self.size_bytes], &packed.to_be_bytes()[8 - self.size_bytes..]);
    }

    /// The tie at the end of a key.
    #[inline(always)]
    pub fn read(self, key: &[u8]) -> i64 {
        let spare_bits = 64 - 8 * self.size_bytes;
        let packed = match key.last_chunk::<8>() {
            Some(last) => u64::from_be_bytes(*last) & u64::MAX >> spare_bits,
            None => crate::key::word(key, key.len() - self.size_bytes) >> spare_bits,
        };
        ((packed & !self.low_mask) << self.gap_bits | packed & self.low_mask) as i64
    }
}

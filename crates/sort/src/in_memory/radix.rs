//! Sorts 64-bit entries by their high bits.
//!
//! Digits are counted from the first bit that varies, until the counts show that few entries still agree on
//! all of them. Only those digits are sorted, lowest first, and the few groups that remain are sorted on
//! their own. So random integers take two passes, and text takes as many as its alphabet calls for.

use std::ops::Range;

use super::presorted;

/// Below this, a comparison sort is faster than clearing and summing counts.
const MIN_ENTRIES: usize = 192;
const WIDE_DIGIT_BITS: u32 = 11;
const NARROW_DIGIT_BITS: u32 = 8;
/// Digits are added until no more than this part of the entries is expected to be left in groups.
const TOLERATED_TIES: f64 = 1.0 / 16.0;

#[derive(Default)]
pub struct Radix {
    spare: Vec<u64>,
    /// For each digit in turn, where each of its values goes next.
    positions: Vec<u32>,
}

impl Radix {
    /// Orders `entries[span]` by the bits from `low_bit` up, and reports each group that ties on them all.
    pub fn sort(
        &mut self,
        entries: &mut [u64],
        span: Range<usize>,
        low_bit: u32,
        on_tie: &mut impl FnMut(Range<usize>),
    ) {
        let part = &mut entries[span.clone()];
        let sorted_bit = if part.len() < MIN_ENTRIES {
            part.sort_unstable();
            low_bit
        } else if presorted::interleave(part, self.spare_for(span.len())) {
            low_bit
        } else {
            self.sort_leading_digits(part, low_bit)
        };

        let mut start = span.start;
        let is_tied = |pair: &[u64]| (pair[0] ^ pair[1]) >> sorted_bit == 0;
        while let Some(untied) = entries[start..span.end].windows(2).position(is_tied) {
            start += untied;
            let end =
                start + 1 + entries[start..span.end].windows(2).take_while(|pair| is_tied(pair)).count();
            if sorted_bit == low_bit {
                on_tie(start..end);
            } else {
                self.sort(entries, start..end, low_bit, on_tie);
            }
            start = end;
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.spare.capacity() * size_of::<u64>() + self.positions.capacity() * size_of::<u32>()
    }

    fn spare_for(&mut self, entries: usize) -> &mut [u64] {
        if self.spare.len() < entries {
            self.spare = Vec::new();
            self.spare.resize(entries + entries / 8, 0);
        }
        &mut self.spare[..entries]
    }

    /// Returns the lowest bit that the entries are now in order by.
    fn sort_leading_digits(&mut self, entries: &mut [u64], low_bit: u32) -> u32 {
        let digit_bits =
            if entries.len() >> WIDE_DIGIT_BITS > 1 { WIDE_DIGIT_BITS } else { NARROW_DIGIT_BITS };
        let mut varying = entries.iter().fold(0, |bits, entry| bits | (entry ^ entries[0]));
        let mut shifts = [0; (u64::BITS / NARROW_DIGIT_BITS) as usize];
        let (mut digits, mut ties_per_entry) = (0, entries.len() as f64);
        self.positions.clear();
        while varying >> low_bit != 0 && ties_per_entry > TOLERATED_TIES {
            let shift = (varying.ilog2() + 1).saturating_sub(digit_bits).max(low_bit);
            self.positions.resize((digits + 1) << digit_bits, 0);
            ties_per_entry *= count(entries, shift, &mut self.positions[digits << digit_bits..]);
            varying &= (1 << shift) - 1;
            shifts[digits] = shift;
            digits += 1;
        }

        let (mut target, mut source) = (&mut self.spare[..entries.len()], entries);
        for (positions, &shift) in
            self.positions.chunks_exact_mut(1 << digit_bits).zip(&shifts[..digits]).rev()
        {
            distribute(source, shift, positions, target);
            (source, target) = (target, source);
        }
        if digits % 2 == 1 {
            target.copy_from_slice(source);
        }
        if varying >> low_bit == 0 { low_bit } else { shifts[digits - 1] }
    }
}

/// Finds where each value of a digit begins. Returns the chance that two entries have the same value.
#[inline(never)]
fn count(entries: &[u64], shift: u32, positions: &mut [u32]) -> f64 {
    let Some(mask) = positions.len().checked_sub(1) else { return 1.0 };
    for entry in entries {
        positions[(entry >> shift) as usize & mask] += 1;
    }
    let (mut total, mut squares) = (0, 0);
    for position in positions {
        let count = std::mem::replace(position, total);
        total += count;
        squares += u64::from(count) * u64::from(count);
    }
    (squares - u64::from(total)) as f64 / f64::from(total).powi(2)
}

#[inline(never)]
fn distribute(source: &[u64], shift: u32, positions: &mut [u32], target: &mut [u64]) {
    let Some(mask) = positions.len().checked_sub(1) else { return };
    for &entry in source {
        let position = &mut positions[(entry >> shift) as usize & mask];
        target[*position as usize] = entry;
        *position += 1;
    }
}

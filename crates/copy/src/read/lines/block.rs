//! Sixty-four bytes at a time, as bit masks. Bit `i` of a mask stands for byte `i` of its block.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

pub(super) const BLOCK_BYTES: usize = 64;

/// `S` stands for the widest vector instructions that the processor has.
#[derive(Clone, Copy)]
pub(super) struct Block<S: Simd>(u8x64<S>);

impl<S: Simd> Block<S> {
    /// The block at the front of `bytes`, padded with zeros.
    #[inline(always)]
    pub fn load(simd: S, bytes: &[u8]) -> Self {
        if let Some(whole) = bytes.first_chunk::<BLOCK_BYTES>() {
            return Self(u8x64::from_slice(simd, whole));
        }
        let mut padded = [0; BLOCK_BYTES];
        padded[..bytes.len()].copy_from_slice(bytes);
        Self(u8x64::from_slice(simd, &padded))
    }

    #[inline(always)]
    pub fn find(&self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }
}

/// The positions of the set bits, ascending.
#[inline(always)]
pub(super) fn positions(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || (mask != 0).then(|| take_lowest(&mut mask)))
}

/// Clears the lowest set bit and returns its position, or 64 if there is none.
#[inline(always)]
pub(super) fn take_lowest(mask: &mut u64) -> usize {
    let position = mask.trailing_zeros() as usize;
    *mask &= mask.wrapping_sub(1);
    position
}

/// The bits of `mask` before `position`, which is less than 64.
#[inline(always)]
pub(super) fn before(mask: u64, position: usize) -> u64 {
    mask & ((1 << position) - 1)
}

/// Sets each bit that has an odd number of set bits at or before it.
#[inline(always)]
pub(super) fn running_parity(mask: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(mask, |parity, shift| parity ^ (parity << shift))
}

//! Sixty-four bytes at a time, as bit masks. Bit `i` of a mask stands for byte `i` of its block.

pub(super) const BLOCK_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Block([u8; BLOCK_BYTES]);

impl Block {
    /// The block at the front of `bytes`, padded with zeros.
    #[inline(always)]
    pub fn load(bytes: &[u8]) -> Self {
        Self(bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; BLOCK_BYTES];
            padded[..bytes.len()].copy_from_slice(bytes);
            padded
        }))
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn find(&self, byte: u8) -> u64 {
        use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_set1_epi8};
        self.0.as_chunks::<16>().0.iter().enumerate().fold(0, |mask, (position, lane)| {
            // SAFETY: every x86-64 processor has SSE2, and the unaligned load reads the 16 bytes of `lane`.
            let found = unsafe {
                _mm_movemask_epi8(_mm_cmpeq_epi8(
                    _mm_loadu_si128(lane.as_ptr().cast()),
                    _mm_set1_epi8(byte as i8),
                ))
            };
            mask | (found as u64) << (16 * position)
        })
    }

    #[cfg(not(target_arch = "x86_64"))]
    #[inline(always)]
    pub fn find(&self, byte: u8) -> u64 {
        self.find_portably(byte)
    }

    #[cfg(any(test, not(target_arch = "x86_64")))]
    #[inline(always)]
    fn find_portably(&self, byte: u8) -> u64 {
        // The product gathers the low bits of a word's bytes in its top byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let found = self.0.map(|other| u8::from(other == byte));
        found.as_chunks().0.iter().enumerate().fold(0, |mask, (position, &word)| {
            mask | (u64::from_le_bytes(word).wrapping_mul(GATHER) >> 56) << (8 * position)
        })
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

#[test]
fn both_searches_agree_with_a_plain_loop() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let block = Block(std::array::from_fn(|_| random.u8(..4) << 6));
        let expected = (0..BLOCK_BYTES).filter(|&at| block.0[at] == 0x80).map(|at| 1 << at).sum();
        assert_eq!((block.find(0x80), block.find_portably(0x80)), (expected, expected));
    }
}

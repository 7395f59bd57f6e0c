//! An array with an element for every `u32`, read without a lock and allocated as it is used.
//!
//! Each chunk is twice as long as the one before it, and never moves.

use std::sync::OnceLock;

const FIRST_CHUNK_BITS: u32 = 6;
const CHUNK_COUNT: usize = (u32::BITS + 1 - FIRST_CHUNK_BITS) as usize;

#[derive(Default)]
pub struct LazyArray<T>([OnceLock<Box<[T]>>; CHUNK_COUNT]);

impl<T: Default> LazyArray<T> {
    #[inline]
    pub fn get(&self, index: u32) -> &T {
        let shifted = index as usize + (1 << FIRST_CHUNK_BITS);
        let bits = shifted.ilog2();
        let chunk = self.0[(bits - FIRST_CHUNK_BITS) as usize]
            .get_or_init(|| std::iter::repeat_with(T::default).take(1 << bits).collect());
        &chunk[shifted - (1 << bits)]
    }
}

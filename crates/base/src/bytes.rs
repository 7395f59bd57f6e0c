//! Compares byte strings that are usually empty.

/// As `==`. An empty slice may point at no memory, and then the masked load in a vectorized `memcmp` takes the processor
/// as long as a cache miss.
#[inline]
pub fn are_equal(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && (left.is_empty() || left == right)
}

//! Keys as sequences of big-endian words, padded with zeros.
//!
//! No key is a proper prefix of another, so two keys that differ do so before either ends, and the padding
//! never decides an order.

use std::cmp::Ordering;

pub const WORD_BYTES: usize = 8;

/// The eight bytes of `key` from `depth` on.
#[inline(always)]
pub fn word(key: &[u8], depth: usize) -> u64 {
    if let Some(bytes) = key.get(depth..).and_then(<[u8]>::first_chunk) {
        return u64::from_be_bytes(*bytes);
    }
    if depth >= key.len() {
        return 0;
    }
    if let Some(last) = key.last_chunk() {
        return u64::from_be_bytes(*last) << (8 * (depth + WORD_BYTES - key.len()));
    }
    let whole = match (key.first_chunk(), key.last_chunk()) {
        (Some(head), Some(tail)) => {
            let (head, tail) = (u32::from_be_bytes(*head), u32::from_be_bytes(*tail));
            u64::from(head) << 32 | u64::from(tail) << (8 * (WORD_BYTES - key.len()))
        }
        _ => {
            [0, key.len() / 2, key.len() - 1].iter().fold(0, |w, &at| w | u64::from(key[at]) << (56 - 8 * at))
        }
    };
    whole << (8 * depth)
}

/// Where two keys part.
pub struct Difference {
    /// The offset of the first pair of words that differ. For equal keys, it is at or past their end.
    pub depth: usize,
    pub left: u64,
    pub right: u64,
}

/// Compares a word at a time, from a `depth` before which the keys are known to be equal.
#[inline(always)]
pub fn difference(left: &[u8], right: &[u8], mut depth: usize) -> Difference {
    while depth + WORD_BYTES <= left.len().min(right.len()) {
        let (left, right) = (word(&left[depth..][..WORD_BYTES], 0), word(&right[depth..][..WORD_BYTES], 0));
        if left != right {
            return Difference { depth, left, right };
        }
        depth += WORD_BYTES;
    }
    while depth < left.len() {
        let (left, right) = (word(left, depth), word(right, depth));
        if left != right {
            return Difference { depth, left, right };
        }
        depth += WORD_BYTES;
    }
    Difference { depth, left: 0, right: word(right, depth) }
}

#[inline(always)]
pub fn compare(left: &[u8], right: &[u8], depth: usize) -> Ordering {
    let found = difference(left, right, depth);
    found.left.cmp(&found.right)
}

/// How many leading bytes two keys share, given that they share `depth`.
#[inline]
pub fn shared_bytes(left: &[u8], right: &[u8], depth: usize) -> usize {
    let found = difference(left, right, depth);
    (found.depth + (found.left ^ found.right).leading_zeros() as usize / 8).min(left.len())
}

/// The values that cut a sample into `ranges` equal parts, or into fewer if it is too small.
pub fn quantiles<T: Ord + Copy>(mut sample: Vec<T>, ranges: usize) -> impl Iterator<Item = T> {
    sample.sort_unstable();
    let ranges = ranges.min(sample.len());
    (1..ranges).map(move |range| sample[range * sample.len() / ranges])
}

/// Spreads consecutive numbers over all 64 bits, for sampling that no period in the input can follow.
#[inline]
pub fn scramble(number: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = number.wrapping_add(1).wrapping_mul(ODD);
    (product ^ product >> 32).wrapping_mul(ODD)
}

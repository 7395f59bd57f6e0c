//! The stored form of a key: its hash, and then the key.

use stampede_vector::ByteRows;
use xxhash_rust::xxh3::xxh3_64;

pub const HASH_BYTES: usize = size_of::<u32>();

#[inline]
fn hash(key: &[u8]) -> [u8; HASH_BYTES] {
    ((xxh3_64(key) >> 32) as u32).to_be_bytes()
}

/// The hash that a stored key starts with.
#[inline]
pub(crate) fn hash_of(stored: &[u8]) -> Option<u32> {
    stored.first_chunk().copied().map(u32::from_be_bytes)
}

/// Turns a whole key into its stored form.
#[inline]
pub fn hash_in_place(key: &mut Vec<u8>) {
    let (hash, key_bytes) = (hash(key), key.len());
    key.extend_from_slice(&hash);
    key.copy_within(..key_bytes, HASH_BYTES);
    key[..HASH_BYTES].copy_from_slice(&hash);
}

/// Appends the stored form of each of `keys`.
pub fn hash_all(keys: &ByteRows, out: &mut ByteRows) {
    if let Some(width @ 1..) = keys.uniform_width() {
        let stored = out.append_uniform(keys.len(), HASH_BYTES + width).chunks_exact_mut(HASH_BYTES + width);
        for (stored, key) in stored.zip(keys.bytes().chunks_exact(width)) {
            stored[..HASH_BYTES].copy_from_slice(&hash(key));
            stored[HASH_BYTES..].copy_from_slice(key);
        }
        return;
    }
    for key in keys.iter() {
        out.push_with(|stored| {
            stored.extend_from_slice(&hash(key));
            stored.extend_from_slice(key);
        });
    }
}

//! Digests, and PostgreSQL's hash functions with its exact values, since data is often generated from them.

use md5::Md5;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use stampede_base::Result;
use stampede_types::scalar::print_hex;

use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "md5" (TEXT) -> TEXT = writes(md5);
        "md5" (BYTEA) -> TEXT = writes(md5);
        "crc32" (BYTEA) -> INT8 = rows(|bytes| i64::from(crc_fast::crc32_iso_hdlc(bytes)));
        "crc32c" (BYTEA) -> INT8 = rows(|bytes| i64::from(crc_fast::crc32_iscsi(bytes)));
        "sha224" (BYTEA) -> BYTEA = writes(digest::<Sha224>);
        "sha256" (BYTEA) -> BYTEA = writes(digest::<Sha256>);
        "sha384" (BYTEA) -> BYTEA = writes(digest::<Sha384>);
        "sha512" (BYTEA) -> BYTEA = writes(digest::<Sha512>);
        "hashint2" (INT2) -> INT4 = map(|value: i16| hash_word(value as u32));
        "hashint4" (INT4) -> INT4 = map(hash_word);
        "hashint8" (INT8) -> INT4 = map(hash_bigint);
        "hashtext" (TEXT) -> INT4 = rows(hash_bytes);
    }
}

fn md5(bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
    print_hex(&Md5::digest(bytes), out);
    Ok(())
}

fn digest<D: Digest>(bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
    out.extend_from_slice(&D::digest(bytes));
    Ok(())
}

/// A value that fits in 32 bits hashes as it does there.
fn hash_bigint(value: i64) -> u32 {
    hash_word((value ^ (value >> 32) ^ (value >> 63)) as u32)
}

fn hash_word(word: u32) -> u32 {
    Lookup3::new(size_of::<u32>()).add([word, 0, 0]).finish()
}

fn hash_bytes(bytes: &[u8]) -> u32 {
    let (blocks, rest) = bytes.as_chunks::<12>();
    let absorb = |state: Lookup3, &block: &[u8; 12]| state.add(bytemuck::cast(block)).mix();
    let mut last = [0_u8; 12];
    last[..rest.len()].copy_from_slice(rest);
    let [a, b, c]: [u32; 3] = bytemuck::cast(last);
    blocks.iter().fold(Lookup3::new(bytes.len()), absorb).add([a, b, c << 8]).finish()
}

/// The state of Bob Jenkins's lookup3 hash.
struct Lookup3([u32; 3]);

impl Lookup3 {
    fn new(size_bytes: usize) -> Self {
        Self([(0x9e37_79b9_u32 + 3_923_095).wrapping_add(size_bytes as u32); 3])
    }

    fn add(self, words: [u32; 3]) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane].wrapping_add(words[lane])))
    }

    fn mix(self) -> Self {
        Self(
            [4, 6, 8, 16, 19, 4].into_iter().fold(self.0, |[a, b, c], bits| {
                [b, c.wrapping_add(b), a.wrapping_sub(c) ^ c.rotate_left(bits)]
            }),
        )
    }

    fn finish(self) -> u32 {
        let round = |[a, b, c]: [u32; 3], bits| [b, (c ^ b).wrapping_sub(b.rotate_left(bits)), a];
        [14, 11, 25, 16, 4, 14, 24].into_iter().fold(self.0, round)[1]
    }
}

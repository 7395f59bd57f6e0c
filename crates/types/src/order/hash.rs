//! Hashes columns so that equal values of one type hash alike. These hashes are never stored.

use stampede_vector::{Nulls, Vector, View};
use xxhash_rust::xxh3::xxh3_64;

use super::ordinal::{Ordinal, with_ordinal};
use super::{Form, equal_means_identical, key_value};
use crate::Type;
use crate::numeric::{Decimal, Numeric};
use crate::scalar::trim_blanks;

/// Arbitrary odd numbers with about half of their bits set.
const SEEDS: [u64; 3] = [0x243F_6A88_85A3_08D3, 0x9E37_79B9_7F4A_7C15, 0xA409_3822_299F_31D1];

/// Mixes each row of `values` into its entry in `hashes`, which start at zero.
pub fn hash_column(ty: Type, values: &Vector, hashes: &mut [u64]) {
    let (nulls, hashes) = (&values.nulls, &mut hashes[..values.len()]);
    match Form::of(ty) {
        Form::Fixed(fixed) => with_ordinal!(fixed, T => {
            let values = values.fixed::<T>();
            mix_rows(nulls, hashes, |row| digest_words(values[row].rank()));
        }),
        _ if equal_means_identical(ty) => {
            let strings = values.strings();
            mix_rows(nulls, hashes, |row| match strings.views()[row] {
                view if view.is_inline() => digest_view(view),
                _ => xxh3_64(strings.get(row)),
            });
        }
        Form::Padded => mix_rows(nulls, hashes, |row| xxh3_64(trim_blanks(values.values.get(row)))),
        Form::Numeric => mix_rows(nulls, hashes, |row| digest_numeric(values.values.get(row))),
        form => {
            let mut key = Vec::new();
            mix_rows(nulls, hashes, |row| {
                key.clear();
                key_value::encode(form, values.values.get(row), &mut key);
                xxh3_64(&key)
            });
        }
    }
}

#[inline]
fn mix_rows(nulls: &Nulls, hashes: &mut [u64], mut digest: impl FnMut(usize) -> u64) {
    let mix = |hash: &mut u64, digest: u64| *hash = fold(hash.rotate_left(23) ^ digest, SEEDS[1]);
    let rows = hashes.iter_mut().enumerate();
    if nulls.any() {
        rows.for_each(|(row, hash)| mix(hash, if nulls.contains(row) { SEEDS[2] } else { digest(row) }));
    } else {
        rows.for_each(|(row, hash)| mix(hash, digest(row)));
    }
}

/// Both halves of the product, so that each bit of the input reaches each bit of the result.
#[inline]
fn fold(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn digest_words(words: u128) -> u64 {
    fold(words as u64 ^ SEEDS[0], (words >> 64) as u64 ^ SEEDS[2])
}

#[inline]
fn digest_view(view: View) -> u64 {
    digest_words(bytemuck::cast(view))
}

fn digest_numeric(value: &[u8]) -> u64 {
    if let Some(small) = Decimal::from_bytes(value) {
        return digest_view(small.trimmed().to_view());
    }
    let trimmed = Numeric::from_bytes(value).trim_scale();
    match trimmed.to_decimal() {
        Some(small) => digest_view(small.to_view()),
        None => xxh3_64(trimmed.to_datum().bytes().unwrap_or_default()),
    }
}

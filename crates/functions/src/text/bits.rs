//! Functions of bit strings, which are held as their digits, and of the bits in a `bytea`.

use stampede_base::sqlstate::{ARRAY_SUBSCRIPT_ERROR, STRING_DATA_LENGTH_MISMATCH};
use stampede_base::{Error, Result};

use super::slice::{overlay, substring};
use super::{Bytes, invalid};
use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "&" (BIT, BIT) -> BIT = rows(and);
        "|" (BIT, BIT) -> BIT = rows(or);
        "#" (BIT, BIT) -> BIT = rows(xor);
        "~" (BIT) -> BIT = rows(|bits: &[u8]| bits.iter().map(|bit| bit ^ 1).collect::<Vec<_>>());
        "<<" (BIT, INT4) -> BIT = rows(|bits, places: i32| shift_left(bits, places as isize));
        ">>" (BIT, INT4) -> BIT = rows(|bits, places: i32| shift_left(bits, -(places as isize)));
        "||" (VARBIT, VARBIT) -> VARBIT = rows(|a: &[u8], b: &[u8]| [a, b].concat());
        "length" | "bit_length" (BIT) -> INT4 = rows(|bits: &[u8]| bits.len() as i32);
        "octet_length" (BIT) -> INT4 = rows(|bits: &[u8]| bits.len().div_ceil(8) as i32);
        "substring" (BIT, INT4) -> BIT = rows(substring::<Bytes>);
        "substring" (BIT, INT4, INT4) -> BIT = rows(substring::<Bytes>);
        "overlay" (BIT, BIT, INT4) -> BIT = writes(overlay::<Bytes>);
        "overlay" (BIT, BIT, INT4, INT4) -> BIT = writes(overlay::<Bytes>);
        "position" (BIT, BIT) -> INT4 = rows(|bits: &[u8], part: &[u8]| {
            memchr::memmem::find(bits, part).filter(|_| !bits.is_empty()).map_or(0, |at| at as i32 + 1)
        });
        "bit_count" (BIT) -> INT8 =
            rows(|bits: &[u8]| bits.iter().map(|bit| i64::from(bit & 1)).sum::<i64>());
        "bit_count" (BYTEA) -> INT8 =
            rows(|bytes: &[u8]| bytes.iter().map(|byte| i64::from(byte.count_ones())).sum::<i64>());
        "get_bit" (BIT, INT4) -> INT4 = rows(|bits, at| digit(bits, at).map(|at| i32::from(bits[at] & 1)));
        "get_bit" (BYTEA, INT8) -> INT4 =
            rows(|bytes, at| bit(bytes, at).map(|at| i32::from(bytes[at / 8] >> (at % 8) & 1)));
        "set_bit" (BIT, INT4, INT4) -> BIT = rows(|bits, at, new| set(bits, 8 * digit(bits, at)?, new));
        "set_bit" (BYTEA, INT8, INT4) -> BYTEA = rows(|bytes, at, new| set(bytes, bit(bytes, at)?, new));
    }
}

pub(crate) fn and(left: &[u8], right: &[u8]) -> Result<Vec<u8>> {
    combine(left, right, "AND", |a, b| a & b)
}

pub(crate) fn or(left: &[u8], right: &[u8]) -> Result<Vec<u8>> {
    combine(left, right, "OR", |a, b| a | b)
}

pub(crate) fn xor(left: &[u8], right: &[u8]) -> Result<Vec<u8>> {
    combine(left, right, "XOR", |a, b| b'0' | a ^ b)
}

fn combine(left: &[u8], right: &[u8], name: &str, operation: fn(u8, u8) -> u8) -> Result<Vec<u8>> {
    if left.len() != right.len() {
        return Err(Error::new(
            STRING_DATA_LENGTH_MISMATCH,
            format!("cannot {name} bit strings of different sizes"),
        ));
    }
    Ok(left.iter().zip(right).map(|(&a, &b)| operation(a, b)).collect())
}

fn shift_left(bits: &[u8], places: isize) -> Vec<u8> {
    (0..bits.len())
        .map(|at| at.checked_add_signed(places).and_then(|at| bits.get(at).copied()).unwrap_or(b'0'))
        .collect()
}

fn digit(bits: &[u8], at: i32) -> Result<usize> {
    let message = || format!("bit index {at} out of valid range (0..{})", bits.len() as i64 - 1);
    usize::try_from(at)
        .ok()
        .filter(|&at| at < bits.len())
        .ok_or_else(|| Error::new(ARRAY_SUBSCRIPT_ERROR, message()))
}

fn bit(bytes: &[u8], at: i64) -> Result<usize> {
    let message = || format!("index {at} out of valid range, 0..{}", 8 * bytes.len() as i64 - 1);
    usize::try_from(at)
        .ok()
        .filter(|at| at / 8 < bytes.len())
        .ok_or_else(|| Error::new(ARRAY_SUBSCRIPT_ERROR, message()))
}

fn set(bytes: &[u8], at: usize, new: i32) -> Result<Vec<u8>> {
    let new =
        u8::try_from(new).ok().filter(|&new| new <= 1).ok_or_else(|| invalid("new bit must be 0 or 1"))?;
    let mut bytes = bytes.to_vec();
    bytes[at / 8] = bytes[at / 8] & !(1 << (at % 8)) | new << (at % 8);
    Ok(bytes)
}

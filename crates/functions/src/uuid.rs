//! Making UUIDs, from the operating system's randomness, so that they cannot be guessed.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::sqlstate::DATETIME_FIELD_OVERFLOW;
use stampede_base::{Error, Result};
use stampede_types::datetime::{self, Interval, UNIX_EPOCH, timestamp};
use stampede_vector::Vector;

use crate::Call;
use crate::declare::*;

/// Version 7 holds the time in milliseconds and 4,096ths of one.
const TICKS_PER_MILLISECOND: i64 = 1 << 12;

/// The last tick that was used, so that version 7 ids ascend even when the clock does not.
static LAST_TICK: AtomicI64 = AtomicI64::new(0);

pub(crate) fn declare(registry: &mut Registry) {
    scalars! { registry, VOLATILE;
        "gen_random_uuid" | "uuidv4" () -> UUID = batch(|call| generate(call, 4, |_| ()));
        "uuidv7" () -> UUID = batch(|call| generate(call, 7, stamp));
        "uuidv7" (INTERVAL) -> UUID = rows(shifted);
    }
    scalars! { registry, IMMUTABLE;
        "uuid_extract_timestamp" (UUID) -> TIMESTAMPTZ = rows(timestamp_of);
        "uuid_extract_version" (UUID) -> INT2 =
            rows(|id: [u8; 16]| (id[8] >> 6 == 0b10).then_some(i16::from(id[6] >> 4)));
    }
}

fn generate(call: &Call, version: u8, prepare: fn(&mut [u8; 16])) -> Result<Vector> {
    let mut ids = vec![[0_u64; 2]; call.rows];
    getrandom::fill(bytemuck::cast_slice_mut(&mut ids))
        .map_err(|_| Error::internal("could not generate random values"))?;
    for id in bytemuck::cast_slice_mut::<_, [u8; 16]>(&mut ids) {
        prepare(id);
        id[6] = id[6] & 0x0f | version << 4;
        id[8] = id[8] & 0x3f | 0x80;
    }
    Ok(Vector::from_vec(ids))
}

/// Writes the time around the four bits of the version.
fn stamp(id: &mut [u8; 16]) {
    let micros = datetime::now() - UNIX_EPOCH;
    let now = micros / 1000 * TICKS_PER_MILLISECOND + micros % 1000 * TICKS_PER_MILLISECOND / 1000;
    LAST_TICK.fetch_max(now, Relaxed);
    let tick = LAST_TICK.fetch_add(1, Relaxed);
    id[..8].copy_from_slice(
        &((tick / TICKS_PER_MILLISECOND) << 16 | (tick % TICKS_PER_MILLISECOND)).to_be_bytes(),
    );
}

/// A version 7 id whose time is `shift` from now.
fn shifted(call: &Call, shift: Interval) -> Result<[u8; 16]> {
    let mut id = [0; 16];
    id.copy_from_slice(generate(&Call { rows: 1, ..*call }, 7, stamp)?.get(0).unwrap_or(&[0; 16]));
    let moment = timestamp::add_interval(timestamp_of(id).unwrap_or_default(), shift, Some(call.zone()))?;
    let millis = moment.saturating_sub(UNIX_EPOCH).div_euclid(1000);
    if !(0..1 << 48).contains(&millis) {
        let what = if shift.is_finite() { "timestamp" } else { "interval" };
        return Err(Error::new(DATETIME_FIELD_OVERFLOW, format!("{what} out of range for UUID version 7")));
    }
    id[..6].copy_from_slice(&millis.to_be_bytes()[2..]);
    Ok(id)
}

fn timestamp_of(id: [u8; 16]) -> Option<i64> {
    /// Version 1 counts tenths of a microsecond from 1582-10-15.
    const GREGORIAN_EPOCH: i64 = UNIX_EPOCH - 141_427 * datetime::MICROS_PER_DAY;
    let high = (u128::from_be_bytes(id) >> 64) as u64;
    match (id[8] >> 6, id[6] >> 4) {
        (0b10, 1) => Some(
            GREGORIAN_EPOCH + ((high & 0xFFF) << 48 | (high >> 16 & 0xFFFF) << 32 | high >> 32) as i64 / 10,
        ),
        (0b10, 7) => Some(UNIX_EPOCH + (high >> 16) as i64 * 1000),
        _ => None,
    }
}

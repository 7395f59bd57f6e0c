//! Casts of JSON, addresses, bit strings, money and `timetz`.

use stampede_base::sqlstate::NUMERIC_VALUE_OUT_OF_RANGE;
use stampede_base::{Error, Result};
use stampede_types::datetime::{MICROS_PER_DAY, TimeTz, timestamp};
use stampede_types::json::{self, Document, Jsonb};
use stampede_types::numeric::Numeric;
use stampede_types::scalar::widen_mac;
use stampede_types::{Inet, Kind};

use super::Context::{Assignment, Explicit, Implicit};
use super::kernels::parse;
use super::routes::{Route, relabel, run};
use crate::Call;
use crate::kernel::{Fault, Value, rows, writes};
use crate::network::text_of;

pub(super) fn between(from: Kind, to: Kind) -> Option<Route> {
    use Kind::*;
    Some(match (from, to) {
        (Json, Jsonb) => run(Assignment, |call| writes(call, json::parse)),
        (Jsonb, Json) => run(Assignment, |call| writes(call, self::Jsonb::print)),
        (Jsonb, Bool | Int2 | Int4 | Int8 | Float4 | Float8 | Numeric) => {
            run(Explicit, crate::json::to_scalar)
        }
        (Cidr, Inet) | (Bit, Varbit) | (Varbit, Bit) => relabel(Implicit),
        (Inet, Cidr) => run(Assignment, |call| rows(call, self::Inet::network)),
        (Inet, Text | Varchar | Bpchar) => run(Assignment, |call| rows(call, |inet| text_of(inet, Cidr))),
        (Macaddr, Macaddr8) => run(Implicit, |call| rows(call, widen_mac)),
        (Macaddr8, Macaddr) => run(Implicit, |call| rows(call, narrow_mac)),
        (Int4 | Int8, Bit) => run(Explicit, |call| rows(call, integer_to_bits)),
        (Bit, Int4 | Int8) => run(Explicit, |call| rows(call, bits_to_integer)),
        (Int4 | Int8 | Numeric, Money) => run(Assignment, to_money).stable(),
        (Money, Numeric) => {
            run(Assignment, |call| rows(call, |cents: i64| self::Numeric::from_scaled(cents.into(), 2)))
                .stable()
        }
        (Timetz, Time) => run(Assignment, |call| rows(call, |at: TimeTz| at.micros)),
        (Time, Timetz) => run(Implicit, |call| rows(call, time_today)).stable(),
        (Timestamptz, Timetz) => run(Assignment, |call| {
            rows(call, |at| timestamp::is_finite(at).then(|| TimeTz::at(at, call.zone())))
        })
        .stable(),
        _ => return None,
    })
}

fn narrow_mac(address: u64) -> Result<u64> {
    let narrow = address >> 40 << 24 | address & 0xFF_FFFF;
    let error = || Error::new(NUMERIC_VALUE_OUT_OF_RANGE, "macaddr8 data out of range to convert to macaddr");
    (widen_mac(narrow) == address).then_some(narrow).ok_or_else(error)
}

/// The lowest bits, as many as the type has, with the sign repeated if need be.
fn integer_to_bits(call: &Call, integer: Value) -> Vec<u8> {
    let bytes = integer.bytes.unwrap_or(&[0]);
    let bit = |place: usize| b'0' + (bytes[place / 8] >> (place % 8) & 1);
    (0..call.result.modifier.max(1) as usize).rev().map(|place| bit(place.min(8 * bytes.len() - 1))).collect()
}

fn bits_to_integer(call: &Call, bits: &[u8]) -> Result<Vec<u8>> {
    let width_bytes = call.result.layout().width_bytes().filter(|width| bits.len() <= 8 * width);
    let width_bytes = width_bytes.ok_or_else(|| Fault::Overflow.error(call.result))?;
    Ok(bits.iter().fold(0, |sum, bit| sum << 1 | u64::from(bit & 1)).to_le_bytes()[..width_bytes].to_vec())
}

fn to_money(call: &Call) -> Result<stampede_vector::Vector> {
    parse(&Call { args: &[&super::argument(call, 0, stampede_types::Type::TEXT)?], ..*call })
}

fn time_today(call: &Call, micros: i64) -> Result<TimeTz> {
    let now = call.zone().to_local(call.formats().transaction_time)?;
    let utc = call.zone().to_utc(now - now.rem_euclid(MICROS_PER_DAY) + micros)?;
    Ok(TimeTz { micros, east_seconds: call.zone().offset_seconds(utc) })
}

//! Restates a comparison between a column and a value of a related type in the column's own type.
//!
//! `small < 100000` and `price <= 0.075` have no exact value to compare with. Each has a nearest one, though,
//! with no value of the column between it and the original, and the comparison is tightened or loosened to
//! suit.

use std::cmp::Ordering;

use bytemuck::pod_read_unaligned;
use stampede_base::Result;
use stampede_types::datetime::{MICROS_PER_DAY, TimeZone, date, timestamp};
use stampede_types::numeric::{Numeric, PACKED_NAN, POWERS_OF_TEN};
use stampede_types::scalar::compare_f64;
use stampede_types::{Kind, Type};
use stampede_vector::Datum;

use super::Comparison;
use crate::Host;

/// Stand-ins for times that are out of range, which cannot be cast but can be compared.
const BEFORE_FIRST_TIMESTAMP: i64 = timestamp::NEG_INFINITY + 1;
const PAST_LAST_TIMESTAMP: i64 = timestamp::INFINITY - 1;

/// The rows of a column for which a comparison is true.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    /// Those that compare so with a value of the column's type.
    Compare(Comparison, Datum),
    AllButNulls,
    Nothing,
}

/// A value of the column's type, and how it compares with the value that it stands for.
type Nearest = (Datum, Ordering);

/// Restates `column <comparison> value`, for any two types that a comparison operator takes.
pub fn bound_for(
    column: Type,
    comparison: Comparison,
    value_type: Type,
    value: &Datum,
    host: &dyn Host,
) -> Result<Bound> {
    use Comparison::*;
    let Some(bytes) = value.bytes() else { return Ok(Bound::Nothing) };
    let (nearest, ordering) = match column.kind {
        _ if column.is_array || column == value_type => (value.clone(), Ordering::Equal),
        Kind::Int2 | Kind::Int4 | Kind::Int8 => nearest_integer(column, bytes),
        Kind::Float4 | Kind::Float8 => nearest_float(column, bytes),
        Kind::Numeric => nearest_numeric(column, &Numeric::read(value_type, bytes)),
        Kind::Date | Kind::Timestamp | Kind::Timestamptz if column.kind != value_type.kind => {
            nearest_time(column, value_type, bytes, &host.formats().time_zone)?
        }
        _ => (value.clone(), Ordering::Equal),
    };
    Ok(match (comparison, ordering) {
        (_, Ordering::Equal) => Bound::Compare(comparison, nearest),
        (Eq, _) => Bound::Nothing,
        (Ne, _) => Bound::AllButNulls,
        (Lt | Le, Ordering::Less) => Bound::Compare(Le, nearest),
        (Lt | Le, Ordering::Greater) => Bound::Compare(Lt, nearest),
        (Gt | Ge, Ordering::Less) => Bound::Compare(Gt, nearest),
        (Gt | Ge, Ordering::Greater) => Bound::Compare(Ge, nearest),
    })
}

fn nearest_integer(column: Type, bytes: &[u8]) -> Nearest {
    let value = match bytes.len() {
        2 => pod_read_unaligned::<i16>(bytes).into(),
        4 => pod_read_unaligned::<i32>(bytes).into(),
        _ => pod_read_unaligned::<i64>(bytes),
    };
    let width_bytes = column.layout().width_bytes().unwrap_or(8);
    let max = i64::MAX >> (64 - 8 * width_bytes);
    let nearest = value.clamp(-max - 1, max);
    (Datum::from_bytes(&nearest.to_le_bytes()[..width_bytes]), nearest.cmp(&value))
}

fn nearest_float(column: Type, bytes: &[u8]) -> Nearest {
    let value =
        if bytes.len() == 4 { pod_read_unaligned::<f32>(bytes).into() } else { pod_read_unaligned(bytes) };
    match column.kind {
        Kind::Float4 => (Datum::from_fixed(value as f32), compare_f64((value as f32).into(), value)),
        _ => (Datum::from_fixed(value), Ordering::Equal),
    }
}

fn nearest_numeric(column: Type, value: &Numeric) -> Nearest {
    let (Some((precision, _)), Some(scale)) = (column.precision_and_scale(), column.packed_scale()) else {
        return (value.to_datum(), Ordering::Equal);
    };
    if value.is_nan() {
        return (Datum::from_fixed(PACKED_NAN), Ordering::Equal);
    }
    let max = POWERS_OF_TEN[precision as usize] - 1;
    let packed = value.to_packed(precision, scale).unwrap_or(if value.is_negative() { -max } else { max });
    (Datum::from_fixed(packed), Numeric::from_packed(packed, scale).cmp(value))
}

fn nearest_time(column: Type, value_type: Type, bytes: &[u8], zone: &TimeZone) -> Result<Nearest> {
    if value_type.kind == Kind::Date {
        return Ok((Datum::from_fixed(midnight(pod_read_unaligned(bytes), column, zone)), Ordering::Equal));
    }
    let value: i64 = pod_read_unaligned(bytes);
    let (local, ordering) = match (column.kind, value_type.kind) {
        (Kind::Timestamptz, _) => return Ok((Datum::from_fixed(instant(value, zone)), Ordering::Equal)),
        (_, Kind::Timestamptz) => nearest_local_time(value, zone)?,
        _ => (value, Ordering::Equal),
    };
    if column.kind == Kind::Timestamp {
        return Ok((Datum::from_fixed(local), ordering));
    }
    let day = timestamp::to_date(local);
    Ok((Datum::from_fixed(day), date::to_timestamp(day)?.cmp(&local).then(ordering)))
}

/// When clocks go back, an hour of instants has no local time that converts to it. For those, this finds the
/// last local time that converts to an earlier instant.
fn nearest_local_time(utc: i64, zone: &TimeZone) -> Result<(i64, Ordering)> {
    let local = zone.to_local(utc)?;
    if zone.to_utc(local)? == utc {
        return Ok((local, Ordering::Equal));
    }
    let (mut earlier, mut later) = (local - MICROS_PER_DAY, local);
    while later - earlier > 1 {
        let middle = earlier.midpoint(later);
        *(if zone.to_utc(middle)? < utc { &mut earlier } else { &mut later }) = middle;
    }
    Ok((earlier, Ordering::Less))
}

/// The start of a day as a timestamp of type `ty`.
pub(super) fn midnight(day: i32, ty: Type, zone: &TimeZone) -> i64 {
    match date::to_timestamp(day) {
        Ok(local) if ty.kind == Kind::Timestamptz => instant(local, zone),
        Ok(local) => local,
        Err(_) => PAST_LAST_TIMESTAMP,
    }
}

/// A local time in UTC, even if that is just outside the range of timestamps.
pub(super) fn instant(local: i64, zone: &TimeZone) -> i64 {
    zone.to_utc(local).unwrap_or(if local < 0 { BEFORE_FIRST_TIMESTAMP } else { PAST_LAST_TIMESTAMP })
}

//! `OVERLAPS`. Each period is a start and either an end or a length.

use stampede_base::Result;
use stampede_types::Kind;
use stampede_types::datetime::{time, timestamp};

use super::{TIMESTAMPS, zone_of};
use crate::declare::*;
use crate::kernel::Rest;

pub(super) fn declare(registry: &mut Registry) {
    for (point, traits) in TIMESTAMPS.into_iter().chain([(TIME, IMMUTABLE)]) {
        for [first, second] in [[point, point], [point, INTERVAL], [INTERVAL, point], [INTERVAL, INTERVAL]] {
            scalars! { registry, if [first, second].contains(&INTERVAL) { traits } else { IMMUTABLE }.called_on_null();
                "overlaps" (point, first, point, second) -> BOOL = rows_with_nulls(overlaps);
            }
        }
    }
    scalars! { registry, IMMUTABLE.called_on_null();
        "overlaps" (TIMETZ, TIMETZ, TIMETZ, TIMETZ) -> BOOL = rows_with_nulls(overlaps);
    }
}

/// The earlier end, or the one that is known, and then the other.
fn period(row: &mut Rest, position: usize) -> Result<Option<(i64, Option<i64>)>> {
    let (call, start) = (row.call, row.read::<Option<i64>>());
    let add = |(start, span)| match call.types[0].kind {
        Kind::Time => time::add_interval(start, span),
        _ => timestamp::add_interval(start, span, zone_of(call)),
    };
    let end = match call.types[position + 1].kind {
        Kind::Interval => start.zip(row.read()).map(add).transpose()?,
        _ => row.read(),
    };
    Ok(start.zip(end).map(|(a, b)| (a.min(b), Some(a.max(b)))).or(start.or(end).map(|known| (known, None))))
}

fn overlaps(mut row: Rest) -> Result<Option<bool>> {
    let Some((a, b)) = period(&mut row, 0)?.zip(period(&mut row, 2)?) else { return Ok(None) };
    let ((early_start, early_end), (late_start, late_end)) = (a.min(b), a.max(b));
    Ok(match early_end {
        Some(end) if early_start < late_start && late_start < end => Some(true),
        _ => early_end.and(late_end).map(|_| early_start == late_start),
    })
}

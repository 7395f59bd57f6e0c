//! Dates, times and intervals. The calendar itself is in `stampede-types`.

mod arithmetic;
mod clock;
mod fields;
mod make;
mod overlaps;
mod zoned_time;

use stampede_types::Kind;
use stampede_types::datetime::TimeZone;

use crate::declare::*;
use crate::{Call, Parameter};

/// Work on a `timestamptz` follows the session's time zone, so it is only stable.
const TIMESTAMPS: [(Parameter, Traits); 2] = [(TIMESTAMP, IMMUTABLE), (TIMESTAMPTZ, STABLE)];

pub(crate) fn declare(registry: &mut Registry) {
    arithmetic::declare(registry);
    clock::declare(registry);
    fields::declare(registry);
    make::declare(registry);
    overlaps::declare(registry);
    zoned_time::declare(registry);
}

/// The session's zone, if the call works on a `timestamptz`.
fn zone_of<'a>(call: &Call<'a>) -> Option<&'a TimeZone> {
    call.types.iter().any(|ty| ty.kind == Kind::Timestamptz).then(|| call.zone())
}

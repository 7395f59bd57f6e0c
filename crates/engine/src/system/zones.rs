//! The time zones that can be named.

use stampede_base::Result;
use stampede_types::datetime::{self, Interval, MICROS_PER_SECOND, TimeZone};

use crate::context::Context;

system_relation! {
    PgTimezoneNames "pg_timezone_names" oid 12126 reader read_names;
    name: String,
    abbrev: String,
    utc_offset: Interval,
    is_dst: bool,
}

fn read_names(_: &Context) -> Result<Vec<PgTimezoneNames>> {
    let now = datetime::now();
    let row = |zone: TimeZone| PgTimezoneNames {
        name: zone.name().into(),
        abbrev: zone.abbreviation(now).into(),
        utc_offset: Interval {
            micros: i64::from(zone.offset_seconds(now)) * MICROS_PER_SECOND,
            days: 0,
            months: 0,
        },
        is_dst: zone.is_summer(now),
    };
    Ok(TimeZone::all().map(row).collect())
}

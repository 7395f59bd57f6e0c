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
        utc_offset: offset_of(&zone, now),
        is_dst: zone.is_summer(now),
    };
    Ok(TimeZone::all().map(row).collect())
}

system_relation! {
    PgTimezoneAbbrevs "pg_timezone_abbrevs" oid 12122 reader read_abbreviations;
    abbrev: String,
    utc_offset: Interval,
    is_dst: bool,
}

fn read_abbreviations(_: &Context) -> Result<Vec<PgTimezoneAbbrevs>> {
    let now = datetime::now();
    let row = |(name, is_summer): (&str, bool)| {
        let zone = TimeZone::lookup(name)?;
        Ok(PgTimezoneAbbrevs {
            abbrev: name.to_uppercase(),
            utc_offset: offset_of(&zone, now),
            is_dst: is_summer || zone.is_summer(now),
        })
    };
    datetime::zone_abbreviations().map(row).collect()
}

fn offset_of(zone: &TimeZone, now: i64) -> Interval {
    Interval { micros: i64::from(zone.offset_seconds(now)) * MICROS_PER_SECOND, days: 0, months: 0 }
}

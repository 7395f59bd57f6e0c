//! The fields that an interval type may be limited to, as bits of its modifier.

pub const MONTH: i32 = 1 << 1;
pub const YEAR: i32 = 1 << 2;
pub const DAY: i32 = 1 << 3;
pub const HOUR: i32 = 1 << 10;
pub const MINUTE: i32 = 1 << 11;
pub const SECOND: i32 = 1 << 12;
pub const ALL: i32 = 0x7FFF;

const SUFFIXES: [(i32, &str); 14] = [
    (ALL, ""),
    (YEAR, " year"),
    (MONTH, " month"),
    (DAY, " day"),
    (HOUR, " hour"),
    (MINUTE, " minute"),
    (SECOND, " second"),
    (YEAR | MONTH, " year to month"),
    (DAY | HOUR, " day to hour"),
    (DAY | HOUR | MINUTE, " day to minute"),
    (DAY | HOUR | MINUTE | SECOND, " day to second"),
    (HOUR | MINUTE, " hour to minute"),
    (HOUR | MINUTE | SECOND, " hour to second"),
    (MINUTE | SECOND, " minute to second"),
];

/// What follows `interval` in the type's name, if SQL allows this mask.
pub(crate) fn suffix(mask: i32) -> Option<&'static str> {
    SUFFIXES.iter().find(|entry| entry.0 == mask).map(|entry| entry.1)
}

pub(crate) fn from_suffix(suffix: &str) -> Option<i32> {
    SUFFIXES.iter().find(|entry| entry.1 == suffix).map(|entry| entry.0)
}

pub(super) fn smallest(mask: i32) -> super::Unit {
    use super::Unit::*;
    let units = [(SECOND, Second), (MINUTE, Minute), (HOUR, Hour), (DAY, Day), (MONTH, Month)];
    units.into_iter().find(|(bit, _)| mask & bit != 0).map_or(Year, |(_, unit)| unit)
}

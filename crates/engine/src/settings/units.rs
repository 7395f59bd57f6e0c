//! Sizes and durations, as settings read and print them.

/// A named multiple of a byte or of a microsecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Unit {
    pub name: &'static str,
    pub size: u64,
    is_time: bool,
}

const fn memory(name: &'static str, size: u64) -> Unit {
    Unit { name, size, is_time: false }
}

const fn time(name: &'static str, size: u64) -> Unit {
    Unit { name, size, is_time: true }
}

pub(super) const BYTES: Unit = memory("B", 1);
pub(super) const KILOBYTES: Unit = memory("kB", 1 << 10);
/// PostgreSQL's page, so that a bare number means what it means there.
pub(super) const BLOCKS: Unit = memory("8kB", 8 << 10);
pub(super) const MEGABYTES: Unit = memory("MB", 1 << 20);
pub(super) const MILLISECONDS: Unit = time("ms", 1000);
pub(super) const SECONDS: Unit = time("s", 1_000_000);
pub(super) const MINUTES: Unit = time("min", 60_000_000);

/// Largest first.
const MEMORY_UNITS: &[Unit] = &[memory("TB", 1 << 40), memory("GB", 1 << 30), MEGABYTES, KILOBYTES, BYTES];
const TIME_UNITS: &[Unit] =
    &[time("d", 86_400_000_000), time("h", 3_600_000_000), MINUTES, SECONDS, MILLISECONDS, time("us", 1)];

impl Unit {
    /// `number` of the unit called `name`, in this unit. A fraction is rounded to the next smaller unit.
    pub(super) fn convert(self, number: f64, name: &str) -> Option<f64> {
        let mut units = self.family().iter().skip_while(|unit| unit.name != name);
        let amount = number * units.next()?.size as f64;
        let step = units.next().map_or(1.0, |smaller| smaller.size as f64);
        Some((amount / step).round_ties_even() * step / self.size as f64)
    }

    /// In the largest unit that leaves no fraction.
    pub(super) fn display(self, number: u64) -> String {
        let amount = number * self.size;
        let unit = self.family().iter().find(|unit| amount.is_multiple_of(unit.size)).unwrap_or(&self);
        format!("{}{}", amount / unit.size, unit.name)
    }

    pub(super) fn hint(self) -> &'static str {
        if self.is_time {
            r#"Valid units for this parameter are "us", "ms", "s", "min", "h", and "d"."#
        } else {
            r#"Valid units for this parameter are "B", "kB", "MB", "GB", and "TB"."#
        }
    }

    fn family(self) -> &'static [Unit] {
        if self.is_time { TIME_UNITS } else { MEMORY_UNITS }
    }
}

//! How one column's values are spread. Every answer is a fraction of all rows.

use bytemuck::pod_read_unaligned;
use stampede_catalog::Column;
use stampede_functions::Comparison;
use stampede_types::numeric::Numeric;
use stampede_types::{Kind, Type, comparator};

use crate::ColumnStatistics;

/// PostgreSQL's guesses for a column that has no statistics.
pub(super) const DEFAULT_DISTINCT: f64 = 200.0;
const DEFAULT_NULL_FRACTION: f64 = 0.005;

#[derive(Clone, Copy)]
pub(crate) struct Distribution<'a> {
    pub distinct: f64,
    pub null_fraction: f64,
    pub statistics: Option<&'a ColumnStatistics>,
}

impl<'a> Distribution<'a> {
    pub(super) const UNKNOWN: Self =
        Self { distinct: DEFAULT_DISTINCT, null_fraction: DEFAULT_NULL_FRACTION, statistics: None };

    pub(super) fn all_different(rows: f64) -> Self {
        Self { distinct: rows, null_fraction: 0.0, statistics: None }
    }

    pub(super) fn of_column(
        column: &Column,
        rows: f64,
        is_unique: bool,
        statistics: Option<&'a ColumnStatistics>,
    ) -> Self {
        let guessed_nulls = if column.not_null { 0.0 } else { DEFAULT_NULL_FRACTION };
        let null_fraction = statistics.map_or(guessed_nulls, |statistics| statistics.null_fraction);
        let distinct = match statistics.map_or(0.0, |statistics| statistics.distinct) {
            _ if is_unique => rows,
            count if count > 0.0 => count,
            fraction if fraction < 0.0 => -fraction * rows,
            _ if column.ty == Type::BOOL => 2.0,
            _ => DEFAULT_DISTINCT,
        };
        Self {
            distinct: distinct.clamp(1.0, rows),
            null_fraction,
            statistics: statistics.filter(|it| it.distinct != 0.0),
        }
    }

    /// The rows that equal a typical value.
    pub fn average(&self) -> f64 {
        (1.0 - self.null_fraction) / self.distinct
    }

    /// The rows for which `column <comparison> value` holds. `value` has the column's type.
    pub(super) fn compared(
        &self,
        statistics: &ColumnStatistics,
        comparison: Comparison,
        value: &[u8],
    ) -> f64 {
        let compare = comparator(statistics.ty);
        let holding =
            statistics.common_values.iter().filter(|(common, _)| comparison.holds(compare(common, value)));
        let common: f64 = holding.map(|(_, fraction)| fraction).sum();
        let is_common = || statistics.common_values.iter().any(|(common, _)| compare(common, value).is_eq());
        let equal = || {
            if is_common() {
                0.0
            } else {
                1.0 / (self.distinct - statistics.common_values.len() as f64).max(1.0)
            }
        };
        let share_of_others = match comparison {
            Comparison::Eq => equal(),
            Comparison::Ne => 1.0 - equal(),
            Comparison::Lt => share_below(statistics, value),
            Comparison::Le => share_below(statistics, value) + equal(),
            Comparison::Gt => 1.0 - share_below(statistics, value) - equal(),
            Comparison::Ge => 1.0 - share_below(statistics, value),
        };
        common + uncommon_fraction(statistics) * share_of_others.clamp(0.0, 1.0)
    }
}

/// The rows that the histogram stands for.
pub(super) fn uncommon_fraction(statistics: &ColumnStatistics) -> f64 {
    let common: f64 = statistics.common_values.iter().map(|(_, fraction)| fraction).sum();
    (1.0 - statistics.null_fraction - common).max(0.0)
}

/// The share of the histogram that is below `value`.
fn share_below(ColumnStatistics { ty, histogram, .. }: &ColumnStatistics, value: &[u8]) -> f64 {
    let compare = comparator(*ty);
    match histogram.partition_point(|bound| compare(bound, value).is_lt()) {
        _ if histogram.is_empty() => 0.5,
        0 => 0.0,
        above if above == histogram.len() => 1.0,
        above => {
            let (low, high) = (&histogram[above - 1], &histogram[above]);
            let shared_bytes = low.iter().zip(high).take_while(|(a, b)| a == b).count();
            let [low, value, high] = [low, value, high].map(|value| as_number(*ty, value, shared_bytes));
            let within = (value - low) / (high - low);
            ((above - 1) as f64 + if within.is_finite() { within.clamp(0.0, 1.0) } else { 0.5 })
                / (histogram.len() - 1) as f64
        }
    }
}

/// Places a value on a line, for interpolation. A string is read from the first byte that may differ.
fn as_number(ty: Type, value: &[u8], shared_bytes: usize) -> f64 {
    match ty.kind {
        Kind::Int2 => pod_read_unaligned::<i16>(value).into(),
        Kind::Int4 | Kind::Date => pod_read_unaligned::<i32>(value).into(),
        Kind::Int8 | Kind::Time | Kind::Timestamp | Kind::Timestamptz => {
            pod_read_unaligned::<i64>(value) as f64
        }
        Kind::Float4 => pod_read_unaligned::<f32>(value).into(),
        Kind::Float8 => pod_read_unaligned(value),
        Kind::Numeric => Numeric::read(ty, value).to_f64().unwrap_or(f64::NAN),
        Kind::Text | Kind::Varchar | Kind::Bpchar | Kind::Name | Kind::Bytea | Kind::Uuid => value
            .iter()
            .skip(shared_bytes)
            .take(6)
            .rev()
            .fold(0.0, |rest, &byte| (f64::from(byte) + rest) / 256.0),
        _ => f64::NAN,
    }
}

//! Summarizes one column of a sample.

use stampede_types::{Kind, Type, comparator};
use stampede_vector::Vector;

use super::ColumnStatistics;

const MAX_COMMON_VALUES: usize = 100;
const MAX_BUCKETS: usize = 100;

/// Longer values are taken to be all different, and are not kept.
const MAX_VALUE_BYTES: usize = 256;

/// With fewer sightings, a value's frequency in the sample says little about that in the table.
const MIN_COMMON_SIGHTINGS: usize = 8;

/// A value and its row in the sample.
type Entry<'a> = (&'a [u8], usize);

/// The entries of one value.
type Group<'a> = &'a [Entry<'a>];

pub(super) fn summarize(ty: Type, values: &Vector, table_rows: f64) -> ColumnStatistics {
    let sample_rows = values.len().max(1) as f64;
    let mut entries: Vec<Entry<'_>> =
        values.iter().zip(0..).filter_map(|(value, row)| Some((value?, row))).collect();
    let present = entries.len();
    let mut statistics = ColumnStatistics {
        ty,
        null_fraction: (values.len() - present) as f64 / sample_rows,
        width_bytes: (entries.iter().map(|(value, _)| value.len()).sum::<usize>() / present.max(1)) as u32,
        distinct: 0.0,
        common_values: Vec::new(),
        histogram: Vec::new(),
        correlation: 0.0,
    };
    if ty.is_array || matches!(ty.kind, Kind::Record | Kind::Void) || present == 0 {
        return statistics;
    }
    let compare = comparator(ty);
    entries.retain(|(value, _)| value.len() <= MAX_VALUE_BYTES);
    entries.sort_by(|a, b| compare(a.0, b.0));
    let groups: Vec<_> = entries.chunk_by(|a, b| compare(a.0, b.0).is_eq()).collect();

    let sampled_fraction = (sample_rows / table_rows).min(1.0);
    let distinct = distinct(&groups, present - entries.len(), sampled_fraction);
    let grows_with_table = distinct > 0.1 * table_rows;
    statistics.distinct = if grows_with_table { -(distinct / table_rows).min(1.0) } else { distinct.round() };
    let common = common_groups(&groups, distinct, sampled_fraction);
    let frequency = |&group: &usize| (groups[group][0].0.to_vec(), groups[group].len() as f64 / sample_rows);
    statistics.common_values = common.iter().map(frequency).collect();
    let others = groups.iter().enumerate().filter(|(position, _)| !common.contains(position));
    statistics.histogram = histogram(&others.flat_map(|(_, group)| *group).collect::<Vec<_>>());
    statistics.correlation = correlation(&entries);
    statistics
}

/// The estimator of Haas and Stokes, which scales up by how many values were seen just once.
fn distinct(groups: &[Group<'_>], long_values: usize, sampled_fraction: f64) -> f64 {
    let sightings = (groups.iter().map(|group| group.len()).sum::<usize>() + long_values) as f64;
    let seen_once = (groups.iter().filter(|group| group.len() == 1).count() + long_values) as f64;
    (groups.len() + long_values) as f64 * sightings / (sightings - seen_once * (1.0 - sampled_fraction))
}

/// Positions in `groups`, commonest first.
fn common_groups(groups: &[Group<'_>], distinct: f64, sampled_fraction: f64) -> Vec<usize> {
    let rows = |&group: &usize| groups[group].len();
    let mut common: Vec<usize> = (0..groups.len()).collect();
    let lists_every_value =
        distinct <= MAX_COMMON_VALUES as f64 && groups.iter().all(|group| group.len() > 1);
    if !lists_every_value {
        let average_rows = common.iter().map(rows).sum::<usize>() as f64 / groups.len().max(1) as f64;
        let min_rows = average_rows + 3.0 * average_rows.sqrt();
        let is_certain =
            |&group: &usize| sampled_fraction == 1.0 || groups[group].len() >= MIN_COMMON_SIGHTINGS;
        common.retain(|group| rows(group) as f64 > min_rows && is_certain(group));
    }
    common.sort_by_key(|group| std::cmp::Reverse(rows(group)));
    common.truncate(MAX_COMMON_VALUES);
    common
}

fn histogram(sorted: &[&Entry<'_>]) -> Vec<Vec<u8>> {
    let Some(last) = sorted.len().checked_sub(1).filter(|&last| last > 0) else { return Vec::new() };
    let buckets = last.min(MAX_BUCKETS);
    (0..=buckets).map(|bound| sorted[bound * last / buckets].0.to_vec()).collect()
}

/// Pearson's coefficient between each entry's rank and its row.
fn correlation(sorted: &[Entry<'_>]) -> f64 {
    let count = sorted.len() as f64;
    let (mean_rank, mean_row) =
        ((count - 1.0) / 2.0, sorted.iter().map(|entry| entry.1 as f64).sum::<f64>() / count);
    let (mut both, mut ranks, mut rows) = (0.0, 0.0, 0.0);
    for (rank, &(_, row)) in sorted.iter().enumerate() {
        let (rank, row) = (rank as f64 - mean_rank, row as f64 - mean_row);
        (both, ranks, rows) = (both + rank * row, ranks + rank * rank, rows + row * row);
    }
    if ranks > 0.0 { (both / (ranks * rows).sqrt()).clamp(-1.0, 1.0) } else { 1.0 }
}

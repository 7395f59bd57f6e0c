//! Guesses at how many rows there will be, and at what they will cost. No result depends on them.

pub(crate) mod cost;
mod distribution;
mod profile;
mod relations;
mod selectivity;

pub(crate) use distribution::Distribution;
pub(crate) use profile::{PAGE_BYTES, Profile, type_width_bytes};
pub(crate) use relations::Relations;
pub(crate) use selectivity::{Estimator, Origins, keys_selectivity};

/// Keeps a guess at one row or more, so that later factors still count, and far from overflow.
pub(crate) fn clamp_rows(rows: f64) -> f64 {
    rows.round().clamp(1.0, 1e100)
}

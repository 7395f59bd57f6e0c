//! What each kind of work costs.
//!
//! The unit is PostgreSQL's: reading one page in sequence. The settings keep their meaning, and the factors here
//! fit them to an executor that handles a batch at a time, where what is dear is a cache miss or starting a scan.

use stampede_plan::{Estimate, Expr, ExprOp};

use super::{PAGE_BYTES, Profile};
use crate::Settings;

/// Added to a method that is not enabled, when methods are compared.
const DISABLED: f64 = 1e12;

/// In units of `random_page_cost`.
const INDEX_DESCENT: f64 = 4.0;
const CACHED_FETCH: f64 = 0.3;
const SCATTERED_FETCH: f64 = 0.5;
const SCATTERED_COLUMN: f64 = 0.25;

/// In units of `cpu_index_tuple_cost`.
const INDEX_ENTRY: f64 = 6.0;

/// In units of `cpu_tuple_cost`.
const RESTART: f64 = 1000.0;
const LOOKUP: f64 = 20.0;
const HASH_INSERT: f64 = 8.0;
const HASH_PROBE: f64 = 1.5;
const MERGE_STEP: f64 = 4.0;
const SPILLED_ROW: f64 = 3.0;

/// In units of `cpu_operator_cost`. A subquery is judged before it is planned.
const SUBQUERY: f64 = 1000.0;

/// Each time that a hash table outgrows one of these, its probes miss another cache.
const CACHED_ROWS: [f64; 2] = [50_000.0, 1_000_000.0];

/// A table of up to this many pages stays in the processor's caches.
const CACHED_PAGES: u64 = 256;

/// Misses for the columns of one row overlap, so more than this many cost no more.
const MAX_CHARGED_COLUMNS: usize = 4;

pub(crate) fn penalty(is_enabled: bool) -> f64 {
    if is_enabled { 0.0 } else { DISABLED }
}

/// The operators that an expression runs for one row.
pub(crate) fn operators(expr: &Expr) -> f64 {
    let own = match &expr.op {
        ExprOp::Subquery(subquery) if !subquery.runs_once() => SUBQUERY,
        _ => expr.function().map_or(0, |function| function.cost()).into(),
    };
    own + expr.args.iter().map(operators).sum::<f64>()
}

/// The cost of reading only the first `rows` rows.
pub(crate) fn of_first_rows(estimate: Estimate, rows: Option<f64>) -> f64 {
    let share = rows.map_or(1.0, |rows| (rows / estimate.rows.max(1.0)).min(1.0));
    estimate.startup_cost + share * (estimate.total_cost - estimate.startup_cost)
}

impl Settings {
    /// For one row.
    pub(crate) fn expression_cost<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> f64 {
        self.cpu_operator_cost * exprs.into_iter().map(operators).sum::<f64>()
    }

    pub(crate) fn descent_cost(&self) -> f64 {
        INDEX_DESCENT * self.random_page_cost
    }

    /// Of reading one index entry and handing it on.
    pub(crate) fn entry_cost(&self) -> f64 {
        INDEX_ENTRY * self.cpu_index_tuple_cost + self.cpu_tuple_cost
    }

    /// Of going from one index entry to its row. Each column is in a different part of the page.
    pub(crate) fn fetch_cost(&self, table: &Profile, columns: usize, correlation: f64) -> f64 {
        let scattered = match table.pages {
            ..=CACHED_PAGES => CACHED_FETCH,
            _ => SCATTERED_FETCH + SCATTERED_COLUMN * columns.min(MAX_CHARGED_COLUMNS) as f64,
        };
        let sequential = table.pages as f64 / table.rows * self.seq_page_cost;
        sequential + (1.0 - correlation * correlation) * scattered * self.random_page_cost
    }

    /// Of running the inner side of a nested loop once more.
    pub(crate) fn restart_cost(&self) -> f64 {
        RESTART * self.cpu_tuple_cost
    }

    /// Of one more key in a batch of index lookups, besides its descent.
    pub(crate) fn lookup_cost(&self) -> f64 {
        LOOKUP * self.cpu_tuple_cost
    }

    /// Of a sort of which only the first `kept` rows are read.
    pub(crate) fn sort_cost(&self, rows: f64, kept: Option<f64>) -> f64 {
        2.0 * self.cpu_operator_cost * rows * kept.map_or(rows, |kept| rows.min(2.0 * kept)).max(2.0).log2()
    }

    pub(crate) fn fits_in_memory(&self, rows: Estimate) -> bool {
        rows.rows * f64::from(rows.width_bytes) <= self.work_mem_bytes as f64
    }

    /// Of writing rows to disk and reading them back.
    pub(crate) fn spill_cost(&self, Estimate { rows, width_bytes, .. }: Estimate) -> f64 {
        rows * (SPILLED_ROW * self.cpu_tuple_cost
            + 2.0 * self.seq_page_cost * f64::from(width_bytes) / PAGE_BYTES)
    }

    /// Of stepping through two sorted inputs, of which the right one is kept.
    pub(crate) fn merge_cost(&self, left: Estimate, right: Estimate) -> f64 {
        let kept = if self.fits_in_memory(right) { 0.0 } else { self.spill_cost(right) };
        let right_row = HASH_INSERT + f64::from(right.width_bytes) / 8.0;
        kept + (left.rows * MERGE_STEP + right.rows * right_row) * self.cpu_tuple_cost
    }

    pub(crate) fn hash_build_cost(&self, rows: f64, width_bytes: u32) -> f64 {
        rows * self.cpu_tuple_cost * (HASH_INSERT + f64::from(width_bytes) / 8.0)
    }

    pub(crate) fn hash_probe_cost(&self, probes: f64, table_rows: f64) -> f64 {
        let misses = CACHED_ROWS.iter().filter(|&&cached| table_rows > cached).count() as f64;
        probes * self.cpu_tuple_cost * HASH_PROBE * (1.0 + misses)
    }
}

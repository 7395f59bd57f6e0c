//! The operators that change or lock rows.
//!
//! One that changes rows does all of its work when it opens, so that a client that takes only some of the
//! RETURNING rows cannot leave a statement half done.

pub(crate) mod change;
pub(crate) mod check_option;
mod conflict;
mod constraints;
mod deleter;
mod generated;
mod indexes;
mod input;
pub(crate) mod insert;
mod loader;
pub(crate) mod lock;
pub(crate) mod merge;
mod recheck;
mod replay;
mod returned;
mod triggers;
mod updater;
mod watchers;

pub(crate) use indexes::duplicate_key;
pub use loader::{Loader, PreparedRows};
pub(crate) use recheck::serialization_failure;
use stampede_base::{Error, Result, RowId};
pub use triggers::truncate_with_triggers;

use stampede_storage::{self as storage, Outcome, Snapshot};
use stampede_vector::{Batch, Vector};

use crate::context::Context;
use crate::operators::scan::stored_column;

/// What becomes of a row for which a trigger returned NULL. Like a busy one, it is passed over.
const SKIPPED: Outcome = Outcome::Busy;

/// An error that one row of a batch caused.
struct RowError {
    row: Option<usize>,
    error: Error,
}

impl From<Error> for RowError {
    fn from(error: Error) -> Self {
        Self { row: None, error }
    }
}

impl From<RowError> for Error {
    fn from(failure: RowError) -> Self {
        failure.error
    }
}

fn row_ids(column: &Vector) -> Vec<RowId> {
    column.fixed::<i64>().iter().map(|&id| RowId::from_i64(id)).collect()
}

fn row_id_vector(rows: &[RowId]) -> Vector {
    Vector::from_vec(rows.iter().map(|row| row.to_i64()).collect())
}

/// Puts the columns of `values` at `positions` in `rows`.
fn overlay(rows: &mut Batch, positions: &[usize], values: &Batch) {
    positions
        .iter()
        .zip(&values.columns)
        .for_each(|(&position, value)| rows.columns[position] = value.clone());
}

fn fetch_whole(
    table: &storage::Table,
    snapshot: &Snapshot,
    rows: &[RowId],
    context: &Context,
) -> Result<Batch> {
    fetch(table, snapshot, &Vec::from_iter(0..table.columns().len()), rows, context)
}

/// Reads rows that `snapshot` is known to see.
fn fetch(
    table: &storage::Table,
    snapshot: &Snapshot,
    columns: &[usize],
    rows: &[RowId],
    context: &Context,
) -> Result<Batch> {
    if columns.is_empty() {
        return Ok(Batch::without_columns(rows.len()));
    }
    let fetched = context.transaction().fetch(table, snapshot, columns, rows)?;
    match fetched.absent.first() {
        None => Ok(fetched.batch),
        Some(&position) => {
            Err(Error::internal(format!("row {:?} is not visible to its writer", rows[position as usize])))
        }
    }
}

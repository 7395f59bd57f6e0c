//! The operators that change or lock rows.
//!
//! One that changes rows does all of its work when it opens, so that a client that takes only some of the
//! RETURNING rows cannot leave a statement half done.

pub(crate) mod change;
mod conflict;
mod constraints;
mod indexes;
pub(crate) mod insert;
mod loader;
pub(crate) mod lock;
mod recheck;
mod replay;
mod returned;
mod updater;

pub use loader::{Loader, PreparedRows};
use stampede_base::{Error, Result, RowId};

use stampede_storage::{self as storage, Snapshot};
use stampede_vector::{Batch, Vector};

use crate::context::Context;
use crate::operators::scan::stored_column;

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

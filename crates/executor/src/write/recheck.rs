//! What happens when another transaction has changed a row since the statement's snapshot.

use stampede_base::sqlstate::{SERIALIZATION_FAILURE, TRIGGERED_DATA_CHANGE_VIOLATION};
use stampede_base::{Error, Result, RowId};
use stampede_plan::{BoundTable, ColumnId};
use stampede_storage::{self as storage, Outcome, Snapshot, Storage, Target};
use stampede_vector::Batch;

use super::{fetch, stored_column};
use crate::compile::positions;
use crate::context::{Context, Isolation};
use crate::open_table;

/// A table whose rows an operator writes or locks, and where the input has its columns.
pub(super) struct SourceTable {
    pub handle: storage::Table,
    pub row_id: usize,
    /// Positions in the input, and the stored numbers of the columns there.
    positions: Vec<usize>,
    stored: Vec<usize>,
}

impl SourceTable {
    pub fn compile(storage: &Storage, table: &BoundTable, input: &[ColumnId]) -> Result<Self> {
        let own = input
            .iter()
            .enumerate()
            .filter_map(|(position, &id)| Some((position, stored_column(table, id)?)));
        let (own_positions, stored) = own.unzip();
        Ok(Self {
            handle: open_table(storage, &table.table)?,
            row_id: positions([table.row_id], input)?[0],
            positions: own_positions,
            stored,
        })
    }

    /// Puts the newest version of a row, which is now locked, into a batch of that one input row. Returns the
    /// snapshot that sees it.
    pub fn refresh(&self, row: &mut Batch, id: RowId, context: &Context) -> Result<Snapshot> {
        let snapshot = context.transaction().refreshed(context.snapshot());
        let newest = fetch(&self.handle, &snapshot, &self.stored, &[id], context)?;
        self.positions
            .iter()
            .zip(newest.columns)
            .for_each(|(&position, column)| row.columns[position] = column);
        Ok(snapshot)
    }
}

pub(super) fn target<'a>(rows: &'a [RowId], snapshot: &'a Snapshot, context: &Context) -> Target<'a> {
    Target { rows, snapshot, rechecks: context.execution.isolation == Isolation::ReadCommitted }
}

/// What to do next with a row that storage was asked to change or lock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Keep,
    Skip,
    Recheck,
}

/// `change` is what the row was to be, such as "updated".
pub(super) fn verdict(outcome: Outcome, change: &str, context: &Context) -> Result<Verdict> {
    match (outcome, context.execution.isolation) {
        (Outcome::Done, _) => Ok(Verdict::Keep),
        (Outcome::ChangedByThisCommand | Outcome::Busy, _) | (Outcome::Deleted, Isolation::ReadCommitted) => {
            Ok(Verdict::Skip)
        }
        (Outcome::Updated, Isolation::ReadCommitted) => Ok(Verdict::Recheck),
        (Outcome::Updated, _) => Err(serialization_failure("update")),
        (Outcome::Deleted, _) => Err(serialization_failure("delete")),
        (Outcome::ChangedByLaterCommand, _) => {
            let message = format!(
                "tuple to be {change} was already modified by an operation triggered by the current command"
            );
            let hint = "Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows.";
            Err(Error::new(TRIGGERED_DATA_CHANGE_VIOLATION, message).hint(hint))
        }
    }
}

pub(crate) fn serialization_failure(change: &str) -> Error {
    Error::new(SERIALIZATION_FAILURE, format!("could not serialize access due to concurrent {change}"))
}

/// The rows of `batch` that are kept, in order. `recheck` gives a row's replacement, if it still qualifies.
pub(super) fn settle(
    batch: Batch,
    outcomes: &[Outcome],
    change: &str,
    mut recheck: impl FnMut(usize) -> Result<Option<Batch>>,
    context: &Context,
) -> Result<Batch> {
    if outcomes.iter().all(|&outcome| outcome == Outcome::Done) {
        return Ok(batch);
    }
    let mut kept = batch.slice(0..0);
    for (row, &outcome) in outcomes.iter().enumerate() {
        match verdict(outcome, change, context)? {
            Verdict::Keep => kept.append(&batch.slice(row..row + 1)),
            Verdict::Recheck => recheck(row)?.iter().for_each(|replacement| kept.append(replacement)),
            Verdict::Skip => {}
        }
    }
    Ok(kept)
}

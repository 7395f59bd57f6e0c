//! FOR UPDATE and its kin. Only the rows that are asked for are locked.

use std::sync::Arc;

use stampede_base::sqlstate::LOCK_NOT_AVAILABLE;
use stampede_base::{Error, Result};
use stampede_eval::Predicate;
use stampede_plan::{self as plan, ColumnId, Node, WaitPolicy};
use stampede_storage::{self as storage, Outcome};
use stampede_vector::Batch;

use super::recheck::{SourceTable, Verdict, settle, target, verdict};
use super::replay::Replay;
use super::row_ids;
use crate::compile::{Compiler, positions};
use crate::context::{Context, Isolation};
use crate::operators::stage::{Stage, Transform};
use crate::stream::Operator;

struct LockRows {
    locks: Vec<(plan::RowLock, SourceTable)>,
    replay: Replay,
    recheck: Predicate,
    outputs: Vec<usize>,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    spec: &plan::LockRows,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let (input, columns) = compiler.compile_below(node, wanted)?;
    let locks = spec
        .locks
        .iter()
        .map(|lock| Ok((lock.clone(), SourceTable::compile(compiler.storage, &lock.source, &columns)?)));
    let transform = Box::new(LockRows {
        locks: locks.collect::<Result<_>>()?,
        replay: Replay::compile(compiler, &spec.replay, &columns)?,
        recheck: Predicate::compile(&spec.recheck, &columns, compiler)?,
        outputs: positions(wanted.iter().copied(), &columns)?,
    });
    Ok(Arc::new(Stage { input, transform, reads_ahead: false }))
}

impl Transform for LockRows {
    fn apply(&self, batch: Batch, context: &Context, _: &mut Option<Error>) -> Result<Batch> {
        let outcomes = match self.locks.as_slice() {
            [lock] => lock_each(lock, &batch, context)?,
            // A joined row is locked in all its tables before the next one is, so each goes the slow way.
            _ => {
                let mut kept = batch.slice(0..0);
                for position in 0..batch.rows {
                    self.lock_one(batch.slice(position..position + 1), context)?
                        .iter()
                        .for_each(|row| kept.append(row));
                }
                return Ok(kept.project(self.outputs.iter().copied()));
            }
        };
        let recheck = |position: usize| self.lock_one(batch.slice(position..position + 1), context);
        Ok(settle(batch.clone(), &outcomes, "locked", recheck, context)?
            .project(self.outputs.iter().copied()))
    }
}

impl LockRows {
    /// The row with its newest values, unless it is to be skipped.
    fn lock_one(&self, mut row: Batch, context: &Context) -> Result<Option<Batch>> {
        let mut has_changed = false;
        for lock @ (_, source) in &self.locks {
            match verdict(lock_each(lock, &row, context)?[0], "locked", context)? {
                Verdict::Keep => {}
                Verdict::Skip => return Ok(None),
                Verdict::Recheck => {
                    let id = row_ids(&row.columns[source.row_id])[0];
                    source.refresh(&mut row, id, context)?;
                    has_changed = true;
                }
            }
        }
        if has_changed {
            self.replay.apply(&mut row, context)?;
        }
        Ok((!has_changed || !self.recheck.select(&row, context)?.is_empty()).then_some(row))
    }
}

fn lock_each(
    (lock, source): &(plan::RowLock, SourceTable),
    batch: &Batch,
    context: &Context,
) -> Result<storage::Outcomes> {
    let mode = match lock.mode {
        plan::RowLockMode::KeyShare => storage::RowLockMode::KeyShare,
        plan::RowLockMode::Share => storage::RowLockMode::Share,
        plan::RowLockMode::NoKeyUpdate => storage::RowLockMode::NoKeyUpdate,
        plan::RowLockMode::Update => storage::RowLockMode::Update,
    };
    let wait =
        if lock.wait == WaitPolicy::Wait { storage::WaitPolicy::Wait } else { storage::WaitPolicy::Skip };
    let rows = row_ids(&batch.columns[source.row_id]);
    let mut outcomes = context.transaction().lock_rows(
        &source.handle,
        &target(&rows, context.snapshot(), context),
        mode,
        wait,
    )?;
    if lock.wait == WaitPolicy::NoWait && outcomes.contains(&Outcome::Busy) {
        let message = format!("could not obtain lock on row in relation \"{}\"", lock.source.table.name);
        return Err(Error::new(LOCK_NOT_AVAILABLE, message));
    }
    for outcome in &mut outcomes {
        *outcome = match *outcome {
            // A cursor may reach a row after a later statement of its transaction has changed it.
            Outcome::ChangedByLaterCommand => Outcome::ChangedByThisCommand,
            // PostgreSQL's message for a lock speaks of an update, whatever the change was.
            Outcome::Deleted if context.execution.isolation != Isolation::ReadCommitted => Outcome::Updated,
            other => other,
        };
    }
    Ok(outcomes)
}

//! Decides whether a statement may lock or change a row that its snapshot saw, and waits until it can tell.
//!
//! A row is held by its writer for as long as that one runs, and by those who have locked it.

use smallvec::SmallVec;
use stampede_base::{PageNo, Result, RowId, TxnId};
use stampede_locks::Tag;
use stampede_pager::WriteGuard;

use super::version::Viewer;
use super::{RowLockMode, Table};
use crate::page::{PageView, RowHeader};
use crate::{Snapshot, Transaction};

/// The rows that a statement wants to lock or change.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub rows: &'a [RowId],
    /// The snapshot that saw them.
    pub snapshot: &'a Snapshot,
    /// Whether the statement goes on with the newest version of a row that has changed, as in READ COMMITTED.
    pub rechecks: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    ChangedByThisCommand,
    /// Changed by a function or a trigger that this statement ran.
    ChangedByLaterCommand,
    /// Deleted by a transaction that has committed.
    Deleted,
    /// Updated by a transaction that has committed, so nothing was written. A statement that rechecks now has
    /// the row locked, and tries again under [`Transaction::refreshed`].
    Updated,
    /// Held by another transaction. Only [`WaitPolicy::Skip`] gives this.
    Busy,
}

/// One for each row of a [`Target`].
pub type Outcomes = SmallVec<[Outcome; 16]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitPolicy {
    Wait,
    Skip,
}

impl Transaction {
    /// Holds the rows until this transaction ends, or rolls back to an earlier savepoint.
    pub fn lock_rows(
        &self,
        table: &Table,
        target: &Target,
        mode: RowLockMode,
        wait: WaitPolicy,
    ) -> Result<Outcomes> {
        let mut gate = Gate::new(self, table, target, wait)?;
        let lock = |&row| {
            let outcome = gate.enter(row, mode)?;
            if outcome == Outcome::Done {
                gate.lock(row, mode);
            }
            Ok(outcome)
        };
        target.rows.iter().map(lock).collect()
    }
}

/// Lets rows through one at a time, keeping a page latched from one row to the next.
pub(super) struct Gate<'a> {
    viewer: Viewer<'a>,
    table: &'a Table,
    pub id: TxnId,
    rechecks: bool,
    wait: WaitPolicy,
    page: Option<WriteGuard<'a>>,
}

enum Verdict {
    Final(Outcome),
    /// Nobody holds the row, but it is no longer what the snapshot saw.
    Recheck,
    /// One who holds the row already must not queue behind those who wait for it.
    Held {
        by: TxnId,
        skips_queue: bool,
    },
}

/// What has happened to a row since a snapshot.
#[derive(Default)]
struct History {
    was_deleted: bool,
    was_updated: bool,
    /// The earliest of those changes left the row in being.
    was_updated_first: bool,
    had_key_changed: bool,
    /// The first of this transaction's commands to change it.
    own_command: Option<u32>,
    /// The last of them, which counts in its place if another transaction changed the row before.
    last_own_command: Option<u32>,
    /// Another transaction that has written it and is still running, and how it holds it.
    running_writer: Option<(TxnId, RowLockMode)>,
}

impl<'a> Gate<'a> {
    pub fn new(
        transaction: &'a Transaction,
        table: &'a Table,
        target: &Target<'a>,
        wait: WaitPolicy,
    ) -> Result<Self> {
        transaction.check_can_change(table, target.snapshot)?;
        let id = transaction.assign_id()?;
        let viewer = Viewer::new(transaction, target.snapshot);
        Ok(Self { viewer, table, id, rechecks: target.rechecks, wait, page: None })
    }

    /// After `Done` the row's page is latched, and the caller must write or lock the row before it lets go.
    pub fn enter(&mut self, row: RowId, mode: RowLockMode) -> Result<Outcome> {
        let transaction = self.viewer.transaction;
        let mut is_queued = false;
        let (outcome, takes_row) = loop {
            let seen = transaction.locks().observe();
            let header = PageView::new(self.latch(row.page())?).header(row.slot().into());
            match self.judge(row, header, mode)? {
                Verdict::Final(outcome) => break (outcome, outcome == Outcome::Done),
                Verdict::Recheck => {
                    self.lock(row, mode);
                    break (Outcome::Updated, true);
                }
                Verdict::Held { .. } if self.wait == WaitPolicy::Skip => return Ok(Outcome::Busy),
                Verdict::Held { by, skips_queue: true } => {
                    self.unlatch();
                    transaction.wait(|locks| locks.wait_for_transaction(by, seen))?;
                }
                Verdict::Held { by, skips_queue: false } => {
                    self.unlatch();
                    let tag =
                        Tag::Tuple { database: self.table.0.database, relation: self.table.0.relation, row };
                    transaction.wait(|locks| locks.wait_for_row(tag, mode.queue_mode(), by, seen))?;
                    is_queued = true;
                }
            }
        };
        if is_queued {
            transaction.locks().leave_row(takes_row);
        }
        Ok(outcome)
    }

    pub fn lock(&self, row: RowId, mode: RowLockMode) {
        self.viewer.transaction.holdings.lock().row_locks.take(self.table.heap(), row, self.id, mode);
    }

    /// The mode in which this transaction holds a row once it has asked for `mode`. The row's page is latched.
    pub fn strongest_mode(&self, row: RowId, mode: RowLockMode) -> RowLockMode {
        self.table.heap().row_locks.holders(row, self.id, mode).own_mode.map_or(mode, |own| own.max(mode))
    }

    pub fn latch(&mut self, page_no: PageNo) -> Result<&mut WriteGuard<'a>> {
        let latched = self.page.take().filter(|page| page.page_no() == page_no);
        let pager = &self.viewer.transaction.storage().pager;
        Ok(self.page.insert(latched.map_or_else(|| pager.write(&self.table.heap().file, page_no), Ok)?))
    }

    pub fn unlatch(&mut self) {
        self.page = None;
    }

    fn judge(&self, row: RowId, header: RowHeader, mode: RowLockMode) -> Result<Verdict> {
        let history = self.history(header)?;
        let is_stale =
            if mode == RowLockMode::KeyShare { history.had_key_changed } else { history.was_updated };
        let own_command = if history.was_updated { history.last_own_command } else { history.own_command };
        let outcome = match own_command {
            _ if history.was_deleted && history.was_updated_first && !self.rechecks => Some(Outcome::Updated),
            _ if history.was_deleted => Some(Outcome::Deleted),
            Some(command) if command == self.viewer.snapshot.command => Some(Outcome::ChangedByThisCommand),
            Some(_) => Some(Outcome::ChangedByLaterCommand),
            None => (is_stale && !self.rechecks).then_some(Outcome::Updated),
        };
        if let Some(outcome) = outcome {
            return Ok(Verdict::Final(outcome));
        }
        let lockers = self.table.heap().row_locks.holders(row, self.id, mode);
        let writer = history.running_writer.filter(|&(_, held)| held.conflicts_with(mode));
        Ok(match writer.map(|(writer, _)| writer).or(lockers.conflicting) {
            Some(by) => {
                Verdict::Held { by, skips_queue: lockers.own_mode.is_some() || header.writer == self.id }
            }
            None if is_stale => Verdict::Recheck,
            None => Verdict::Final(Outcome::Done),
        })
    }

    fn history(&self, mut header: RowHeader) -> Result<History> {
        let mut history = History::default();
        // Only the newest writer can be running. It is asked about once, as it may finish meanwhile.
        let newest = header.writer;
        if newest != self.id && self.viewer.transaction.storage().state.registry.is_running(newest) {
            let held = if header.is_exclusive { RowLockMode::Update } else { RowLockMode::NoKeyUpdate };
            history.running_writer = Some((newest, held));
        }
        while !self.viewer.sees(header)? {
            if header.writer == self.id {
                history.own_command = Some(self.viewer.command_of(header)?);
                history.last_own_command = history.last_own_command.or(history.own_command);
            } else if header.writer != newest || history.running_writer.is_none() {
                history.was_updated = true;
                history.was_updated_first = !header.is_vacant();
                history.was_deleted |= header.is_vacant();
                history.had_key_changed |= header.is_exclusive;
            }
            header = self.viewer.header_before(header)?;
        }
        history.was_deleted |= header.is_vacant() && (history.own_command.is_none() || history.was_updated);
        Ok(history)
    }
}

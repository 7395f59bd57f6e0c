//! Transactions as locks: their start and end, waiting for one, and queueing for a row that one has locked.
//!
//! A transaction only notes its id in its own session. The first waiter enters the lock in the shared table on
//! its behalf, so a transaction that nobody waits for never touches the table.

use std::sync::atomic::Ordering::SeqCst;

use stampede_base::{Result, TxnId};

use crate::manager::{Session, SessionState};
use crate::table::Table;
use crate::{Acquired, Locker, Mode, Savepoint, Tag};

/// When a conflict was seen, relative to rollbacks to savepoints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Observed(u64);

impl Locker {
    /// Call this before any other session can learn the id.
    pub fn begin_transaction(&self, id: TxnId) {
        let _latched = self.session.state.lock();
        self.session.set_transaction(Some(id));
    }

    /// Releases the transaction's id and locks. Call this once its commit or rollback is visible.
    pub fn end_transaction(&self) {
        let mut state = self.session.state.lock();
        self.release_since(&mut state, Savepoint::default());
        state.transactions_ended += 1;
        if std::mem::take(&mut state.is_awaited) {
            self.unlock()(Tag::VirtualTransaction(self.session.pid()), Mode::Exclusive);
        }
        if let Some(id) = self.session.transaction() {
            self.session.set_transaction(None);
            if std::mem::take(&mut state.is_transaction_shared) {
                self.unlock()(Tag::Transaction(id), Mode::Exclusive);
            }
        }
    }

    /// Releases the locks taken since `savepoint`, and makes the transaction's waiters look again. Call this
    /// once the rows have been restored.
    pub fn rollback_to(&self, savepoint: Savepoint) {
        let mut state = self.session.state.lock();
        self.release_since(&mut state, savepoint);
        let Some(id) = self.session.transaction() else { return };
        state.last_rollback = Observed(self.manager.partial_rollbacks.fetch_add(1, SeqCst) + 1);
        if state.is_transaction_shared {
            self.manager.with_table(|table| table.dismiss_waiters(Tag::Transaction(id)));
        }
    }

    /// Call this before releasing the latch under which a conflict was seen.
    #[inline]
    pub fn observe(&self) -> Observed {
        Observed(self.manager.partial_rollbacks.load(SeqCst))
    }

    /// Returns once `holder` has ended, or has rolled back to a savepoint since `seen`. The caller looks again
    /// in either case.
    pub fn wait_for_transaction(&self, holder: TxnId, seen: Observed) -> Result<()> {
        if self.enqueue_for_transaction(holder, seen) { self.sleep(Tag::Transaction(holder)) } else { Ok(()) }
    }

    /// Like [`Self::wait_for_transaction`], but takes turns with the others who want the row, so that only
    /// the first of them is woken. The session keeps its turn between calls, until [`Self::leave_row`].
    pub fn wait_for_row(&self, row: Tag, mode: Mode, holder: TxnId, seen: Observed) -> Result<()> {
        if self.session.state.lock().row != Some((row, mode)) {
            self.leave_row(false);
            // Noted first, because a wait that fails may have been handed the turn in its sleep.
            self.session.state.lock().row = Some((row, mode));
            if self.request(row, mode).inspect_err(|_| self.leave_row(false))? == Acquired::AfterWait {
                return Ok(());
            }
        }
        self.wait_for_transaction(holder, seen).inspect_err(|_| self.leave_row(false))
    }

    /// Passes the turn on. `took_row` says that this transaction has locked the row in the mode it queued for.
    pub fn leave_row(&self, took_row: bool) {
        let mut state = self.session.state.lock();
        let Some((row, mode)) = state.row.take() else { return };
        self.manager.with_table(|table| match self.session.transaction() {
            Some(id) if took_row && table.locks.get(&row).is_some_and(|lock| !lock.queue.is_empty()) => {
                share_transaction(table, &self.session, &mut state, id);
                table.hand_over(row, self.session.pid(), mode, id);
            }
            _ => table.release(row, self.session.pid(), mode),
        });
    }

    /// Returns false if there is nothing to wait for.
    fn enqueue_for_transaction(&self, holder: TxnId, seen: Observed) -> bool {
        let sessions = self.manager.sessions.read();
        let Some(owner) = sessions.iter().find(|session| session.transaction() == Some(holder)) else {
            return false;
        };
        let mut state = owner.state.lock();
        if owner.transaction() != Some(holder)
            || state.last_rollback > seen
            || owner.pid() == self.session.pid()
        {
            return false;
        }
        self.manager.with_table(|table| {
            share_transaction(table, owner, &mut state, holder);
            table.enqueue(Tag::Transaction(holder), usize::MAX, &self.session, Mode::Share);
        });
        true
    }

    fn release_since(&self, state: &mut SessionState, savepoint: Savepoint) {
        state.holdings.release_since(savepoint, self.unlock());
        if let Some((row, mode)) = state.row.take() {
            self.unlock()(row, mode);
        }
    }
}

fn share_transaction(table: &mut Table, owner: &Session, state: &mut SessionState, id: TxnId) {
    state.is_transaction_shared = true;
    table.grant(Tag::Transaction(id), owner.pid(), Mode::Exclusive);
}

//! How a transaction comes by its snapshots: one for each statement, or one for all, which may be another's.

use stampede_base::sqlstate::{ACTIVE_SQL_TRANSACTION, FEATURE_NOT_SUPPORTED};
use stampede_base::{Error, Oid, Result};
use stampede_storage::{Snapshot, SnapshotUser, Transaction};

use super::scope::Scope;

impl Scope {
    /// Takes the transaction's one snapshot, if it is to have one and has none yet.
    pub(super) fn begin_query(&mut self, transaction: &Transaction) -> Result<()> {
        if !self.stage.has_queried && self.defers() {
            self.first_snapshot = Some(transaction.safe_snapshot()?);
        }
        self.keep_snapshot(transaction);
        Ok(())
    }

    /// Also says whether it is the transaction's one snapshot.
    pub(super) fn snapshot(&mut self, transaction: &Transaction) -> (Snapshot, bool) {
        self.keep_snapshot(transaction);
        match &self.first_snapshot {
            Some(first) => (transaction.at_current_command(first), true),
            None => (transaction.snapshot(), false),
        }
    }

    pub(super) fn export_snapshot(&mut self, transaction: &Transaction, database: Oid) -> Result<String> {
        if self.stage.has_savepoints {
            return Err(Error::new(ACTIVE_SQL_TRANSACTION, "cannot export a snapshot from a subtransaction"));
        }
        Ok(transaction.export_snapshot(self.snapshot(transaction).0, self.as_user_in(database)))
    }

    pub(super) fn import_snapshot(
        &mut self,
        transaction: &Transaction,
        database: Oid,
        name: &str,
    ) -> Result<()> {
        let refuse = |rule| {
            Err(Error::new(FEATURE_NOT_SUPPORTED, format!("a snapshot-importing transaction must {rule}")))
        };
        if self.stage.has_queried || self.stage.has_savepoints {
            let message = "SET TRANSACTION SNAPSHOT must be called before any query";
            return Err(Error::new(ACTIVE_SQL_TRANSACTION, message));
        } else if !self.modes().isolation.keeps_snapshot() {
            return refuse("have isolation level SERIALIZABLE or REPEATABLE READ");
        } else if self.defers() {
            return refuse("not be READ ONLY DEFERRABLE");
        }
        self.first_snapshot = Some(transaction.import_snapshot(name, self.as_user_in(database))?);
        self.stage.has_queried = true;
        Ok(())
    }

    fn keep_snapshot(&mut self, transaction: &Transaction) {
        self.stage.has_queried = true;
        let isolation = self.modes().isolation;
        if isolation.keeps_snapshot() && self.first_snapshot.is_none() {
            self.first_snapshot = Some(if isolation.is_serializable() {
                transaction.serializable_snapshot(self.stays_read_only())
            } else {
                transaction.snapshot()
            });
        }
    }

    fn defers(&self) -> bool {
        self.modes().is_deferrable && self.modes().isolation.is_serializable() && self.stays_read_only()
    }

    /// READ ONLY that was set after a savepoint ends with it.
    fn stays_read_only(&self) -> bool {
        self.modes().is_read_only && (!self.stage.has_savepoints || self.stage.was_read_only_outside)
    }

    fn as_user_in(&self, database: Oid) -> SnapshotUser {
        let is_serializable = self.modes().isolation.is_serializable();
        SnapshotUser { database, is_serializable, is_read_only: self.stays_read_only() }
    }
}

//! Answers what functions ask about transactions and snapshots, and lends and borrows the latter.

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Pid, Result, TxnId};
use stampede_functions::Transactions;
use stampede_storage::Fate;

use super::Context;

impl Transactions for Context {
    fn next_id(&self) -> TxnId {
        self.session.engine.storage.next_transaction_id()
    }

    fn status_of(&self, id: TxnId) -> Result<Option<&'static str>> {
        Ok(match self.session.engine.storage.fate_of(id) {
            Fate::Running => Some("in progress"),
            Fate::Committed => Some("committed"),
            Fate::RolledBack => Some("aborted"),
            Fate::Forgotten => None,
            Fate::NotBegun => {
                return Err(Error::new(
                    INVALID_PARAMETER_VALUE,
                    format!("transaction ID {id} is in the future"),
                ));
            }
        })
    }

    fn unseen(&self) -> (Vec<TxnId>, TxnId) {
        let (snapshot, _) = self.session.scope().snapshot(&self.session.transaction);
        (snapshot.running_ids().to_vec(), snapshot.upper_id())
    }

    fn export_snapshot(&self) -> Result<String> {
        self.session.scope().export_snapshot(&self.session.transaction, self.session.catalog.database().oid)
    }

    fn safe_snapshot_blockers(&self, pid: Pid) -> Vec<Pid> {
        self.session.engine.storage.safe_snapshot_blockers(pid)
    }
}

impl Context {
    pub fn import_snapshot(&self, name: &str) -> Result<()> {
        self.session.scope().import_snapshot(
            &self.session.transaction,
            self.session.catalog.database().oid,
            name,
        )
    }
}

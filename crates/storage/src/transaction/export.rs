//! Snapshots that one transaction lends to others, for as long as it runs.

use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use parking_lot::Mutex;
use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_PARAMETER_VALUE, UNDEFINED_OBJECT};
use stampede_base::{Error, Oid, Result};

use super::{Snapshot, Transaction};
use crate::serializable::Member;

/// What decides whether one transaction may take another's snapshot.
#[derive(Clone, Copy)]
pub struct SnapshotUser {
    pub database: Oid,
    pub is_serializable: bool,
    pub is_read_only: bool,
}

struct Export {
    snapshot: Snapshot,
    lender: SnapshotUser,
    member: Option<Member>,
}

#[derive(Default)]
pub(crate) struct Exports(Mutex<HashMap<String, Export>>);

impl Transaction {
    /// Returns the name by which others can import it.
    pub fn export_snapshot(&self, snapshot: Snapshot, lender: SnapshotUser) -> String {
        let name = {
            let exported = &mut self.holdings.lock().exported;
            let name =
                format!("{:08X}-{:08X}-{}", self.backend.pid.0, self.session.number(), exported.len() + 1);
            exported.push(name.clone());
            name
        };
        self.has_exports.store(true, Relaxed);
        self.storage
            .exports
            .0
            .lock()
            .insert(name.clone(), Export { snapshot, lender, member: self.member() });
        name
    }

    /// Returns this transaction's one snapshot. It does not see the lender's own changes.
    pub fn import_snapshot(&self, name: &str, borrower: SnapshotUser) -> Result<Snapshot> {
        if !name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F' | b'-')) {
            return Err(Error::new(
                INVALID_PARAMETER_VALUE,
                format!("invalid snapshot identifier: \"{name}\""),
            ));
        }
        let exports = self.storage.exports.0.lock();
        let missing = || Error::new(UNDEFINED_OBJECT, format!("snapshot \"{name}\" does not exist"));
        let Export { snapshot, lender, member } = exports.get(name).ok_or_else(missing)?;
        check_compatible(*lender, borrower)?;
        let running = self.storage.state.registry.pin_copy(&self.session, &snapshot.running);
        let snapshot = Snapshot { running, command: self.command(), is_watched: false };
        Ok(match member.filter(|_| borrower.is_serializable) {
            Some(source) => self.join_graph_as(source, snapshot, borrower.is_read_only),
            None => snapshot,
        })
    }

    pub(super) fn withdraw_exports(&self) {
        if self.has_exports.load(Relaxed) {
            self.has_exports.store(false, Relaxed);
            let names = std::mem::take(&mut self.holdings.lock().exported);
            let mut exports = self.storage.exports.0.lock();
            names.iter().for_each(|name| drop(exports.remove(name)));
        }
    }
}

fn check_compatible(lender: SnapshotUser, borrower: SnapshotUser) -> Result<()> {
    let refusal = if borrower.is_serializable && !lender.is_serializable {
        "a serializable transaction cannot import a snapshot from a non-serializable transaction"
    } else if borrower.is_serializable && lender.is_read_only && !borrower.is_read_only {
        "a non-read-only serializable transaction cannot import a snapshot from a read-only transaction"
    } else if borrower.database != lender.database {
        "cannot import a snapshot from a different database"
    } else {
        return Ok(());
    };
    Err(Error::new(FEATURE_NOT_SUPPORTED, refusal))
}

//! What can be locked.

use std::fmt;

use stampede_base::wait::WaitEvent;
use stampede_base::{Oid, Pid, RowId, TxnId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tag {
    Relation {
        database: Oid,
        relation: Oid,
    },
    /// Held by the transaction itself, so that others can wait for it to end.
    Transaction(TxnId),
    /// The same for a session's present transaction, which may have no id.
    VirtualTransaction(Pid),
    /// The head of the queue for a row. The row's own lock is in the row.
    Tuple {
        database: Oid,
        relation: Oid,
        row: RowId,
    },
    /// A database, or the hash of a name that is being created.
    Object {
        database: Oid,
        class: Oid,
        id: u64,
    },
    /// With `is_pair`, `key` is two 32-bit keys, the first in its high half.
    Advisory {
        database: Oid,
        key: u64,
        is_pair: bool,
    },
}

impl Tag {
    /// The `locktype` column of `pg_locks`.
    pub fn kind(self) -> &'static str {
        self.wait_event().name()
    }

    pub(crate) fn wait_event(self) -> WaitEvent {
        match self {
            Self::Relation { .. } => WaitEvent::RelationLock,
            Self::Transaction(_) => WaitEvent::TransactionLock,
            Self::VirtualTransaction(_) => WaitEvent::VirtualTransactionLock,
            Self::Tuple { .. } => WaitEvent::TupleLock,
            Self::Object { .. } => WaitEvent::ObjectLock,
            Self::Advisory { .. } => WaitEvent::AdvisoryLock,
        }
    }
}

/// As PostgreSQL names a lock in a deadlock report.
impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Relation { database, relation } => write!(f, "relation {relation} of database {database}"),
            Self::Transaction(id) => write!(f, "transaction {id}"),
            Self::VirtualTransaction(pid) => write!(f, "virtual transaction {pid}/0"),
            Self::Tuple { database, relation, row } => {
                write!(f, "tuple {row:?} of relation {relation} of database {database}")
            }
            Self::Object { database, class, id } => {
                write!(f, "object {id} of class {class} of database {database}")
            }
            Self::Advisory { database, key, is_pair } => {
                write!(f, "advisory lock [{database},{},{},{}]", key >> 32, key as u32, 1 + u8::from(is_pair))
            }
        }
    }
}

//! What functions ask of the session that runs them.

use std::sync::Arc;

use stampede_base::backend::Backend;
use stampede_base::definition::{Definition, Style};
use stampede_base::{Error, Lsn, Oid, Pid, Result, TxnId};
use stampede_types::{Formats, Type};

use stampede_vector::Vector;

use crate::{Call, Random};

/// The one way back up to the engine. Workers call it too, and a call may run while another is under way.
///
/// Only [`Host::formats`] is required: a host that has no session refuses the rest.
pub trait Host: Sync {
    /// The settings of input and output, the transaction's time, and the names of relations.
    fn formats(&self) -> &Formats;

    /// Runs a function that a user defined on each row in turn.
    fn call_function(&self, _function: Oid, _call: &Call) -> Result<Vector> {
        needs_session()
    }

    /// Runs one that returns a set to its end, on a single row.
    fn call_set_function(&self, _function: Oid, _call: &Call) -> Result<Box<dyn crate::RowStream>> {
        needs_session()
    }

    /// Enforces the constraints that are a domain's own. See [`check_domains`](crate::cast::check_domains).
    fn check_domain(&self, _domain: Type, _values: &Vector) -> Result<()> {
        needs_session()
    }

    fn statement_time(&self) -> Result<i64> {
        needs_session()
    }

    fn server_start_time(&self) -> Result<i64> {
        needs_session()
    }

    fn random(&self) -> Result<&Random> {
        needs_session()
    }

    /// `None` if there is no such setting.
    fn setting(&self, _name: &str) -> Result<Option<String>> {
        needs_session()
    }

    /// Sets, or with `None` resets, a setting. Returns its new value.
    fn set_setting(&self, _name: &str, _value: Option<&str>, _is_local: bool) -> Result<String> {
        needs_session()
    }

    fn next_value(&self, _sequence: Oid) -> Result<i64> {
        needs_session()
    }

    fn next_identity(&self, _sequence: Oid) -> Result<i64> {
        needs_session()
    }

    fn current_value(&self, _sequence: Oid) -> Result<i64> {
        needs_session()
    }

    fn set_value(&self, _sequence: Oid, _value: i64, _is_called: bool) -> Result<()> {
        needs_session()
    }

    fn last_value(&self) -> Result<i64> {
        needs_session()
    }

    /// The qualified name of the sequence that a column owns.
    fn serial_sequence(&self, _table: Oid, _column: &str) -> Result<Option<String>> {
        needs_session()
    }

    /// How many triggers' functions are running, one inside another.
    fn trigger_depth(&self) -> Result<i32> {
        needs_session()
    }

    /// Zeroes the counts of one relation, or all those of the database.
    fn reset_statistics(&self, _relation: Option<Oid>) -> Result<()> {
        needs_session()
    }

    fn access(&self) -> Result<&dyn crate::Access> {
        needs_session()
    }

    fn user(&self) -> Result<String> {
        needs_session()
    }

    fn database(&self) -> Result<String> {
        needs_session()
    }

    /// The schemas of the search path that exist.
    fn schemas(&self, _with_implicit: bool) -> Result<Vec<String>> {
        needs_session()
    }

    /// `None` if there is no such role.
    fn role_name(&self, _role: Oid) -> Result<Option<String>> {
        needs_session()
    }

    /// Whether the search path finds an object, or `None` if there is no such object.
    fn is_visible(&self, _object: Oid) -> Result<Option<bool>> {
        needs_session()
    }

    /// `None` if there is no such object.
    fn definition(&self, _what: Definition, _object: Oid, _style: Style) -> Result<Option<String>> {
        needs_session()
    }

    /// An expression from a catalog, as a user would write it.
    fn expression_text(&self, _stored: &str, _style: Style) -> Result<String> {
        needs_session()
    }

    /// The comment on an object of the named catalog, or on its column unless that is zero.
    fn comment(&self, _object: Oid, _catalog: Option<&str>, _column: i32) -> Result<Option<String>> {
        needs_session()
    }

    /// A sequence's last value and whether it has been drawn, or `None` if the user may not see them.
    fn sequence_state(&self, _sequence: Oid) -> Result<Option<(i64, bool)>> {
        needs_session()
    }

    /// The bits of UPDATE (4), INSERT (8) and DELETE (16), for a relation or for the column at a position.
    fn writes_taken_by(&self, _relation: Oid, _column: Option<usize>, _counts_triggers: bool) -> Result<i32> {
        needs_session()
    }

    /// The size of a relation's own file, or `None` if there is no such relation.
    fn relation_size_bytes(&self, _relation: Oid) -> Result<Option<u64>> {
        needs_session()
    }

    fn indexes_size_bytes(&self, _table: Oid) -> Result<Option<u64>> {
        needs_session()
    }

    fn database_size_bytes(&self, _database: DatabaseRef) -> Result<u64> {
        needs_session()
    }

    fn tablespace_size_bytes(&self, _tablespace: crate::Given) -> Result<u64> {
        needs_session()
    }

    fn tablespace_location(&self, _tablespace: Oid) -> Result<String> {
        needs_session()
    }

    /// The row of `table` that a cursor is on.
    fn current_row(&self, _cursor: &str, _table: Oid) -> Result<stampede_base::RowId> {
        needs_session()
    }

    fn backend_pid(&self) -> Result<Pid> {
        needs_session()
    }

    /// `None` for a Unix socket.
    fn client_address(&self) -> Result<Option<std::net::SocketAddr>> {
        needs_session()
    }

    fn find_backend(&self, _pid: Pid) -> Result<Option<Arc<Backend>>> {
        needs_session()
    }

    fn blocking_pids(&self, _pid: Pid) -> Result<Vec<Pid>> {
        needs_session()
    }

    /// Returns whether the lock was granted, which it always is after a wait.
    fn advisory_lock(&self, _lock: AdvisoryLock, _scope: LockScope, _wait: bool) -> Result<bool> {
        needs_session()
    }

    /// Releases one hold of session scope. Returns whether there was one.
    fn advisory_unlock(&self, _lock: AdvisoryLock) -> Result<bool> {
        needs_session()
    }

    fn advisory_unlock_all(&self) -> Result<()> {
        needs_session()
    }

    /// The transaction's id. With `assign`, it gets one if it has none.
    fn transaction_id(&self, _assign: bool) -> Result<Option<TxnId>> {
        needs_session()
    }

    fn transactions(&self) -> Result<&dyn Transactions> {
        needs_session()
    }

    fn recovery(&self) -> Result<&dyn crate::Recovery> {
        needs_session()
    }

    fn log_position(&self, _position: LogPosition) -> Result<Lsn> {
        needs_session()
    }
}

/// The server's transactions, and what the session's snapshot sees of them.
pub trait Transactions {
    /// The id that the next writer will take.
    fn next_id(&self) -> TxnId;

    /// As `pg_xact_status` words it, or `None` if it is no longer known.
    fn status_of(&self, id: TxnId) -> Result<Option<&'static str>>;

    /// The snapshot sees neither the listed transactions, nor any from the last id on.
    fn unseen(&self) -> (Vec<TxnId>, TxnId);

    /// Returns the name that SET TRANSACTION SNAPSHOT takes.
    fn export_snapshot(&self) -> Result<String>;

    fn safe_snapshot_blockers(&self, pid: Pid) -> Vec<Pid>;
}

fn needs_session<T>() -> Result<T> {
    Err(Error::unsupported("calling this function outside a session"))
}

/// A host with no session, for work that calls only functions of their arguments.
#[derive(Default)]
pub struct Detached {
    pub formats: Formats,
    random: Random,
}

impl Host for Detached {
    fn formats(&self) -> &Formats {
        &self.formats
    }

    fn random(&self) -> Result<&Random> {
        Ok(&self.random)
    }

    /// There is no catalog in which to look names up.
    fn expression_text(&self, stored: &str, _: Style) -> Result<String> {
        Ok(stored.into())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum DatabaseRef<'a> {
    Name(&'a str),
    Oid(Oid),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AdvisoryLock {
    pub key: AdvisoryKey,
    pub is_shared: bool,
}

/// The two kinds of key never name the same lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AdvisoryKey {
    One(i64),
    Two(i32, i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LockScope {
    Session,
    Transaction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogPosition {
    Inserted,
    Written,
    Flushed,
}

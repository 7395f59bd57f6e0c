//! What a running statement can reach: its own [`Context`], and through that its session's state.
//!
//! Both are shared with the statement's workers, and belong to one session, so using them writes no cache line
//! that another session uses.

mod access;
mod admission;
mod catalogs;
mod domains;
mod host;
pub(crate) mod identity;
mod messaging;
mod modes;
mod planning;
mod savepoint;
mod scope;
mod snapshots;
mod state;
mod transactions;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use domains::value_scope;
pub(crate) use planning::{Analyzed, Arguments, Stamp, planner_settings};
pub(crate) use savepoint::StateSavepoint;
use stampede_base::sqlstate::{ACTIVE_SQL_TRANSACTION, OBJECT_IN_USE, READ_ONLY_SQL_TRANSACTION};
use stampede_base::{Error, Oid, Result};
use stampede_executor::{Execution, Isolation};
use stampede_types::Formats;
use stampede_vector::Vector;
pub(crate) use state::{ListedPortal, SessionState};

use crate::routines::Nesting;
use crate::settings::Settings;

/// One statement. It keeps the settings that it began with.
pub(crate) struct Context {
    pub settings: Arc<Settings>,
    pub formats: Formats,
    /// The parameters of the query inside a statement such as EXPLAIN or DECLARE.
    pub arguments: Option<Arguments>,
    pub session: Arc<SessionState>,
    pub nesting: Nesting,
    statement_time: i64,
    is_in_block: bool,
    must_commit: AtomicBool,
    /// The planner was refused an index that is newer than the transaction's snapshot.
    was_refused_index: AtomicBool,
}

impl SessionState {
    /// For what a read-only transaction may do, but a standby may not.
    pub fn check_not_in_recovery(&self, command: &str) -> Result<()> {
        if self.engine.storage.is_in_recovery() {
            let message = format!("cannot execute {command} during recovery");
            return Err(Error::new(READ_ONLY_SQL_TRANSACTION, message));
        }
        Ok(())
    }
}

impl Context {
    /// `statement_time` is when the client's statement began, as a `timestamptz` value.
    pub fn new(session: &Arc<SessionState>, statement_time: i64, is_in_block: bool) -> Self {
        let settings = session.scope().settings().clone();
        let formats = Formats {
            time_zone: settings.time_zone.clone(),
            date_style: settings.date_style,
            interval_style: settings.interval_style,
            extra_float_digits: settings.extra_float_digits,
            bytea_output: settings.bytea_output,
            transaction_time: session.transaction_time(),
            relations: Some(session.catalog.clone()),
        };
        Self {
            settings,
            formats,
            arguments: None,
            session: session.clone(),
            nesting: Nesting::default(),
            statement_time,
            is_in_block,
            must_commit: AtomicBool::new(false),
            was_refused_index: AtomicBool::new(false),
        }
    }

    /// For work inside this statement.
    pub fn nested(&self, nesting: Nesting) -> Self {
        Self { nesting, ..Self::new(&self.session, self.statement_time, true) }
    }

    /// Whether the session still has the settings and the transaction that this began with.
    pub fn is_current(&self) -> bool {
        Arc::ptr_eq(&self.settings, self.session.scope().settings())
            && self.formats.transaction_time == self.session.transaction_time()
    }

    /// Comes before the statement's locks. REPEATABLE READ takes its snapshot here, as PostgreSQL does.
    /// A deferrable transaction may have to wait for it.
    pub fn begin_query(&self) -> Result<()> {
        self.session.scope().begin_query(&self.session.transaction)
    }

    /// READ COMMITTED takes its snapshot here, after the statement's locks, so that it sees the work of whoever
    /// held them.
    pub fn execution(self: &Arc<Self>, parameters: Vec<Arc<Vector>>) -> Execution {
        let (session, settings) = (&self.session, &*self.settings);
        let (snapshot, is_kept) = session.scope().snapshot(&session.transaction);
        Execution {
            host: self.clone(),
            resources: self.resources(),
            settings: stampede_executor::Settings {
                work_mem_bytes: settings.work_mem.bytes(),
                maintenance_work_mem_bytes: settings.maintenance_work_mem.bytes(),
                leader_participates: settings.parallel_leader_participation,
                memoizes: settings.enable_memoize,
                tuple_queue_bytes: settings.parallel_tuple_queue_size.bytes(),
                batch_rows: settings.debug_batch_rows,
                max_parallel_workers: settings.max_parallel_workers,
                max_parallel_maintenance_workers: settings.max_parallel_maintenance_workers,
                min_parallel_table_scan_bytes: settings.min_parallel_table_scan_size.bytes(),
                max_sort_tapes: settings.max_sort_tapes,
                trace_sort: settings.trace_sort,
            },
            parameters,
            transaction: session.transaction.clone(),
            snapshot,
            isolation: if is_kept { Isolation::RepeatableRead } else { Isolation::ReadCommitted },
        }
    }

    fn resources(&self) -> Arc<stampede_executor::Resources> {
        let mut resources = self.session.resources.clone();
        if let Some(location) = self.session.catalog.spill_location(&self.settings.temp_tablespaces) {
            Arc::make_mut(&mut resources).temp.directory = location.into();
        }
        resources
    }

    /// Room for rows that go to disk past `work_mem`.
    pub fn spill_space(&self) -> Arc<stampede_executor::SpillSpace> {
        self.resources().spill_space(self.settings.work_mem.bytes())
    }

    pub fn check_writable(&self, command: &str) -> Result<()> {
        if self.session.scope().modes().is_read_only {
            let message = format!("cannot execute {command} in a read-only transaction");
            return Err(Error::new(READ_ONLY_SQL_TRANSACTION, message));
        }
        Ok(())
    }

    /// Claims a transaction for this statement alone, which commits as soon as the statement ends.
    pub fn check_outside_block(&self, command: &str) -> Result<()> {
        if self.is_in_block {
            let message = format!("{command} cannot run inside a transaction block");
            return Err(Error::new(ACTIVE_SQL_TRANSACTION, message));
        }
        self.must_commit.store(true, Relaxed);
        Ok(())
    }

    pub fn is_in_block(&self) -> bool {
        self.is_in_block
    }

    pub fn must_commit(&self) -> bool {
        self.must_commit.load(Relaxed)
    }

    /// Commits and goes on in a new transaction. Only for after [`Context::check_outside_block`].
    pub fn commit_and_continue(&self) -> Result<()> {
        self.session.commit()
    }

    /// Fails if one of the session's open cursors or running statements reads `relation`.
    pub fn check_not_in_use(&self, relation: Oid, name: &str, command: &str) -> Result<()> {
        let tag = self.session.catalog.lock_tag(relation);
        if self.session.tables_in_use.contains(relation)
            || self.session.listed_portals().iter().any(|portal| portal.relations.lock().contains(&tag))
        {
            let message = format!(
                "cannot {command} \"{name}\" because it is being used by active queries in this session"
            );
            return Err(Error::new(OBJECT_IN_USE, message));
        } else if self.session.scope().deferred.has_events_of(relation) {
            let message = format!("cannot {command} \"{name}\" because it has pending trigger events");
            return Err(Error::new(OBJECT_IN_USE, message));
        }
        Ok(())
    }
}

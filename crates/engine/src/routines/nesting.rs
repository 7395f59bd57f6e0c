//! What a statement hands down to the functions that it calls, and they to their own statements.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use stampede_base::sqlstate::INVALID_TRANSACTION_STATE;
use stampede_base::{Error, Oid, Result, stack};
use stampede_catalog::{Function, Table};
use stampede_executor::Spool;
use stampede_plan::Plan;
use stampede_storage::Snapshot;
use stampede_types::{Parallel, Volatility};
use stampede_vector::Datum;

use crate::reactions::Transient;

/// The stack would allow more, but each level has a compiled copy and adds a line to an error's context.
const MAX_CALL_DEPTH: u32 = 4000;

#[derive(Default)]
pub(crate) struct Nesting {
    depth: u32,
    pub trigger_depth: i32,
    /// The one snapshot of all the statements here, which may not have been needed yet.
    pub(super) snapshot: Option<Arc<OnceLock<Snapshot>>>,
    /// Unknown outside a plan. An index build or COPY uses workers only for functions that allow it.
    has_workers: Option<bool>,
    /// This is inside a call that other threads run beside.
    pub(super) is_parallel: bool,
    /// The query inside a function's CREATE TABLE AS or EXPLAIN, bound with its variables, and their values.
    pub inner: Option<(Plan, Vec<Datum>)>,
    /// The relations that only the statements here can name.
    pub(super) transient: Option<Arc<[Transient]>>,
    /// The statements here scan a stored table only if no index will do.
    pub avoids_scans: bool,
    /// This is the body of a procedure or a DO that may commit.
    pub(super) may_end_transaction: bool,
    _tables: Option<InUse>,
}

impl Nesting {
    /// For one run of a plan.
    pub fn running(&self, snapshot: &Snapshot, has_workers: bool, tables: InUse) -> Self {
        let snapshot = Some(Arc::new(OnceLock::from(snapshot.clone())));
        Self {
            snapshot,
            has_workers: Some(has_workers),
            _tables: Some(tables),
            may_end_transaction: false,
            inner: None,
            transient: self.transient.clone(),
            ..*self
        }
    }

    /// For the work that follows a statement's writes, which has snapshots of its own.
    pub fn reacting(&self, transient: Option<Arc<[Transient]>>) -> Self {
        let Self { depth, trigger_depth, .. } = *self;
        Self { depth, trigger_depth, has_workers: Some(false), transient, ..Self::default() }
    }

    pub fn transient(&self) -> &[Transient] {
        self.transient.as_deref().unwrap_or_default()
    }

    pub fn rows_of(&self, table: &Table) -> Option<&Arc<Spool>> {
        self.transient().iter().find(|it| it.table.oid == table.oid && it.name == table.name)?.rows.as_ref()
    }

    /// For a later statement of the same body.
    pub(super) fn around(&self, inner: Option<(Plan, Vec<Datum>)>) -> Self {
        Self {
            snapshot: self.snapshot.clone(),
            inner,
            _tables: None,
            transient: self.transient.clone(),
            ..*self
        }
    }

    /// For the body of a function.
    pub(super) fn calling(&self, function: &Function) -> Result<Self> {
        if self.depth == MAX_CALL_DEPTH {
            let detail = format!("Calls of functions can be nested at most {MAX_CALL_DEPTH} levels deep.");
            return Err(stack::too_deep().detail(detail));
        }
        let allows_workers = function.parallel == Parallel::Safe && !function.changes_session();
        let is_parallel = self.is_parallel || self.has_workers.unwrap_or(allows_workers);
        let keeps_snapshot = is_parallel || function.volatility != Volatility::Volatile;
        let snapshot = keeps_snapshot.then(|| self.snapshot.clone().unwrap_or_default());
        Ok(Self {
            depth: self.depth + 1,
            trigger_depth: self.trigger_depth + i32::from(function.returns_trigger),
            snapshot,
            has_workers: Some(false),
            is_parallel,
            _tables: None,
            inner: None,
            transient: None,
            may_end_transaction: false,
            avoids_scans: false,
        })
    }

    pub fn check_serial(&self, command: &str) -> Result<()> {
        if self.is_parallel {
            let message = format!("cannot execute {command} during a parallel operation");
            return Err(Error::new(INVALID_TRANSACTION_STATE, message));
        }
        Ok(())
    }
}

/// The tables of the session's plans that are under way while a function runs. DDL in it must leave them alone.
#[derive(Clone, Default)]
pub(crate) struct TablesInUse(Arc<Mutex<Vec<Arc<[Oid]>>>>);

/// Lists some tables until it is dropped.
pub(crate) struct InUse {
    list: TablesInUse,
    tables: Arc<[Oid]>,
}

impl TablesInUse {
    pub fn add(&self, tables: &Arc<[Oid]>) -> InUse {
        self.0.lock().push(tables.clone());
        InUse { list: self.clone(), tables: tables.clone() }
    }

    pub fn contains(&self, table: Oid) -> bool {
        self.0.lock().iter().any(|tables| tables.contains(&table))
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        let mut list = self.list.0.lock();
        if let Some(position) = list.iter().rposition(|tables| Arc::ptr_eq(tables, &self.tables)) {
            list.swap_remove(position);
        }
    }
}

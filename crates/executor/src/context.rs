//! What operators can reach while they run.

use std::any::Any;
use std::sync::Arc;

use stampede_base::memory::{Budget, ServerBudget};
use stampede_base::workers::{WorkerPool, Workers};
use stampede_base::{Error, Oid, Result, Severity, backend};
use stampede_catalog::Table;
use stampede_eval::Environment;
use stampede_functions::{Detached, Host};
use stampede_plan::{BoundTable, ColumnId, CteId};
use stampede_sort::{DEFAULT_MAX_TAPES, SortOptions, TempSpace};
use stampede_storage::{Snapshot, Transaction};
use stampede_vector::{BATCH_ROWS, Batch, Vector};

use crate::events::{Events, Reaction, TriggerCall};
use crate::operators::cte::CommonRows;
use crate::operators::join::Sieve;
use crate::operators::scan::Narrowing;
use crate::scope::{Binding, Dependencies, Scope};
use crate::spill::{SpillSpace, Spool};
use crate::subquery::Subquery;

/// What the statements of a server share. Each session has its own copy, so that runs share no counter.
#[derive(Clone)]
pub struct Resources {
    pub pool: Arc<WorkerPool>,
    pub memory: ServerBudget,
    pub temp: TempSpace,
}

impl Resources {
    /// Room for one operator's rows, which go to disk past `limit_bytes`.
    pub fn spill_space(&self, limit_bytes: usize) -> Arc<SpillSpace> {
        SpillSpace::new(self.memory.operator(limit_bytes), self.temp.clone())
    }
}

/// The session's settings that bear on execution.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub work_mem_bytes: usize,
    pub maintenance_work_mem_bytes: usize,
    /// What each thread of a Gather may have in flight.
    pub tuple_queue_bytes: usize,
    /// Whether the leader of a Gather reads ahead like a worker while it has nothing to hand over.
    pub leader_participates: bool,
    /// Whether a correlated subquery's results are kept for rows that repeat.
    pub memoizes: bool,
    /// The size of batch that sources aim for. Tests make it tiny.
    pub batch_rows: usize,
    pub max_parallel_workers: usize,
    pub max_parallel_maintenance_workers: usize,
    /// How much of a table it takes to earn a worker.
    pub min_parallel_table_scan_bytes: usize,
    pub max_sort_tapes: usize,
    pub trace_sort: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            work_mem_bytes: 64 << 20,
            maintenance_work_mem_bytes: 256 << 20,
            tuple_queue_bytes: 2 << 20,
            leader_participates: true,
            memoizes: true,
            batch_rows: BATCH_ROWS,
            max_parallel_workers: 8,
            max_parallel_maintenance_workers: 8,
            min_parallel_table_scan_bytes: 1 << 20,
            max_sort_tapes: DEFAULT_MAX_TAPES,
            trace_sort: false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    #[default]
    ReadCommitted,
    RepeatableRead,
}

/// What operators ask of the session, besides what functions do.
pub trait Session: Host + Send {
    /// The host for one run of a plan that calls functions which users defined.
    fn for_calls(&self, _: &Snapshot, _has_workers: bool, _tables: &Arc<[Oid]>) -> Option<Arc<dyn Session>> {
        None
    }

    /// The rows of a relation that has no file, with a vector for each position in `columns`.
    fn system_rows(
        &self,
        table: &Table,
        _columns: &[usize],
        _equal: &[(usize, stampede_vector::Datum)],
    ) -> Result<Batch> {
        Err(Error::unsupported(format_args!("reading \"{}\" outside a session", table.name)))
    }

    /// The rows of a relation that a trigger or a foreign key has made for its own statements.
    fn transient_rows(&self, _table: &Table) -> Option<Arc<Spool>> {
        None
    }

    fn current_role(&self) -> Oid {
        Oid::default()
    }

    /// Runs a trigger's function, and gives the row that it returned.
    fn call_trigger(&self, _call: &TriggerCall) -> Result<Option<Batch>> {
        Err(Error::unsupported("a trigger outside a session"))
    }

    /// Deals with the events of a statement that has made all of its changes.
    fn react(&self, _events: &Arc<Events>) -> Result<()> {
        Err(Error::unsupported("a foreign key or a trigger outside a session"))
    }
}

impl Session for Detached {}

/// One run of a statement.
#[derive(Clone)]
pub struct Execution {
    pub host: Arc<dyn Session>,
    pub resources: Arc<Resources>,
    pub settings: Settings,
    /// Each a vector of one row.
    pub parameters: Vec<Arc<Vector>>,
    pub transaction: Arc<Transaction>,
    pub snapshot: Snapshot,
    pub isolation: Isolation,
}

/// An execution, as one part of its plan sees it.
#[derive(Clone)]
pub(crate) struct Context {
    pub execution: Arc<Execution>,
    /// Serial, unless there is a Gather above.
    pub workers: Workers,
    /// Lets a scan below skip pages that an operator above has no use for.
    pub narrowing: Option<Arc<Narrowing>>,
    /// The nearest of those that hash joins above have for scans below.
    pub sieves: Option<Arc<Sieve>>,
    /// Present where a write may leave work for the end of the statement.
    pub events: Option<Arc<Events>>,
    scope: Option<Arc<Scope>>,
    /// The outer count can be a thread's own.
    subqueries: Option<Arc<Arc<[Subquery]>>>,
}

impl Context {
    pub fn new(execution: Execution) -> Self {
        Self {
            execution: Arc::new(execution),
            workers: Workers::serial(),
            narrowing: None,
            sieves: None,
            events: None,
            scope: None,
            subqueries: None,
        }
    }

    /// For a statement that writes to `tables` and has no plan.
    pub fn for_writes_to(tables: &[Arc<BoundTable>], mut execution: Execution) -> Self {
        if !tables.iter().any(|table| table.has_reactions()) {
            return Self::new(execution);
        }
        let oids = tables.iter().map(|table| table.table.oid).collect();
        execution.host =
            execution.host.for_calls(&execution.snapshot, false, &oids).unwrap_or(execution.host);
        Self { events: Some(Events::new(&execution)), ..Self::new(execution) }
    }

    pub fn events(&self) -> Result<&Events> {
        self.events.as_deref().ok_or_else(|| Error::internal("there is no queue for a write's events"))
    }

    /// Adds an event for each row of `values`.
    pub fn note_events(&self, reaction: &Arc<Reaction>, values: &Batch) -> Result<()> {
        self.events()?.push(reaction, self.execution.host.current_role(), values)
    }

    /// Has the session deal with the statement's events.
    #[inline]
    pub fn react(&self) -> Result<()> {
        self.events.as_ref().map_or(Ok(()), |events| self.execution.host.react(events))
    }

    pub fn settings(&self) -> &Settings {
        &self.execution.settings
    }

    pub fn transaction(&self) -> &Transaction {
        &self.execution.transaction
    }

    /// For the statistics views.
    pub fn count(&self, relation: stampede_base::Oid, what: stampede_base::usage::Use, times: usize) {
        self.transaction().usage().count(relation, what, times);
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.execution.snapshot
    }

    /// For a sort by this context's workers, in no more memory than `limit_bytes`.
    pub fn sort_options(&self, limit_bytes: usize) -> SortOptions {
        self.sort_within(self.execution.resources.memory.operator(limit_bytes))
    }

    /// For the sort of an index build, which shares the server's memory evenly with other builds.
    pub fn maintenance_sort_options(&self) -> SortOptions {
        self.sort_within(self.execution.resources.memory.share(self.settings().maintenance_work_mem_bytes))
    }

    fn sort_within(&self, budget: Budget) -> SortOptions {
        let (Execution { resources, settings, .. }, budget) = (&*self.execution, Arc::new(budget));
        SortOptions {
            max_tapes: settings.max_sort_tapes,
            trace: settings.trace_sort.then(|| Arc::new(log) as _),
            ..SortOptions::new(budget, resources.temp.clone(), self.workers.threads())
        }
    }

    /// A new operator's share of memory.
    pub fn work_budget(&self) -> Budget {
        self.execution.resources.memory.operator(self.settings().work_mem_bytes)
    }

    pub fn spill_space(&self, limit_bytes: usize) -> Arc<SpillSpace> {
        self.execution.resources.spill_space(limit_bytes)
    }

    /// An empty spool with an operator's share of memory.
    pub fn spool(&self) -> Spool {
        Spool::new(self.spill_space(self.settings().work_mem_bytes))
    }

    pub fn with_workers(&self, helpers: usize) -> Self {
        Self { workers: Workers::from_pool(&self.execution.resources.pool, helpers), ..self.clone() }
    }

    /// Sees what has committed by now.
    pub fn with_newest_snapshot(&self) -> Self {
        let execution = Execution { snapshot: self.transaction().snapshot(), ..(*self.execution).clone() };
        Self { execution: Arc::new(execution), ..self.clone() }
    }

    pub fn with_narrowing(&self, narrowing: &Arc<Narrowing>) -> Self {
        Self { narrowing: Some(narrowing.clone()), ..self.clone() }
    }

    pub fn with_sieve(&self, sieve: Sieve) -> Self {
        Self { sieves: Some(Arc::new(sieve)), ..self.clone() }
    }

    pub fn with_subqueries(&self, subqueries: &Arc<[Subquery]>) -> Self {
        Self { subqueries: Some(Arc::new(subqueries.clone())), ..self.with_memory_of_runs() }
    }

    /// With a scope in which results can be kept from one run of a plan below to the next.
    pub fn with_memory_of_runs(&self) -> Self {
        if self.scope.is_some() { self.clone() } else { self.within(Binding::Nothing) }
    }

    pub fn within(&self, binding: Binding) -> Self {
        Self { scope: Some(Scope::new(binding, self.scope.clone())), ..self.clone() }
    }

    /// The same, with parts of its own. Each copy of a context writes to the counts of their owners, and so
    /// threads that make one for every row would fight over them.
    pub fn for_one_thread(&self) -> Self {
        let execution = Arc::new(Execution::clone(&self.execution));
        let subqueries = self.subqueries.as_deref().cloned().map(Arc::new);
        Self { execution, subqueries, ..self.within(Binding::Nothing) }
    }

    /// For a plan that runs once for `row`, on the calling thread.
    pub fn with_outer(&self, columns: &Arc<[ColumnId]>, row: Batch) -> Self {
        self.apart(Some(Scope::new(Binding::Row(columns.clone(), row), self.scope.clone())))
    }

    pub fn common_rows(&self, id: CteId) -> Result<Arc<CommonRows>> {
        let rows = self.scope.as_ref().and_then(|scope| scope.common_rows(id));
        rows.ok_or_else(|| Error::internal(format!("{id:?} is not in scope")))
    }

    /// The result of a subquery, which is computed only once while what it `reads` stays the same.
    pub fn once<T: Any + Send + Sync>(
        &self,
        reads: &Dependencies,
        compute: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<Arc<T>> {
        let scope =
            self.scope.as_ref().ok_or_else(|| Error::internal("there is no scope to keep a result in"))?;
        scope.once(reads, || compute(&self.apart(self.scope.clone())))
    }

    /// What an operator makes of an input, which is kept if the operator may be opened again with the same input.
    pub fn across_runs<T: Any + Send + Sync>(
        &self,
        reads: &Dependencies,
        compute: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<Arc<T>> {
        let is_kept = self.scope.as_ref().is_some_and(|scope| scope.outlasts_a_run(reads));
        if is_kept { self.once(reads, compute) } else { compute(self).map(Arc::new) }
    }

    /// For a plan whose rows do not go straight to the operators above.
    fn apart(&self, scope: Option<Arc<Scope>>) -> Self {
        let (execution, subqueries) = (self.execution.clone(), self.subqueries.clone());
        Self {
            execution,
            workers: Workers::serial(),
            narrowing: None,
            sieves: None,
            events: self.events.clone(),
            scope,
            subqueries,
        }
    }
}

/// Writes a `trace_sort` line.
pub(crate) fn log(line: &str) {
    backend::raise(Error::notice(line).severity(Severity::Log));
}

impl Environment for Context {
    fn host(&self) -> &dyn Host {
        &*self.execution.host
    }

    fn parameter(&self, number: usize) -> Result<&Arc<Vector>> {
        let value = self.execution.parameters.get(number);
        value.ok_or_else(|| Error::internal(format!("parameter ${} has no value", number + 1)))
    }

    fn outer(&self, column: ColumnId) -> Result<Arc<Vector>> {
        let value = self.scope.as_ref().and_then(|scope| scope.column(column));
        value.ok_or_else(|| Error::internal(format!("{column:?} has no value")))
    }

    fn subquery(&self, number: usize, arguments: &Batch) -> Result<Arc<Vector>> {
        let subquery = self.subqueries.as_ref().and_then(|subqueries| subqueries.get(number));
        subquery
            .ok_or_else(|| Error::internal(format!("there is no subquery {number}")))?
            .evaluate(arguments, self)
    }
}

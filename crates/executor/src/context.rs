//! What operators can reach while they run.

use std::sync::Arc;

use stampede_base::memory::{Budget, ServerBudget};
use stampede_base::workers::{WorkerPool, Workers};
use stampede_base::{Error, Result};
use stampede_eval::Environment;
use stampede_functions::Host;
use stampede_plan::ColumnId;
use stampede_vector::{Batch, Vector};

/// What the statements of a server share.
pub struct Resources {
    pub pool: Arc<WorkerPool>,
    pub memory: ServerBudget,
}

/// The session's settings that bear on execution.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub work_mem_bytes: usize,
    /// What each thread of a Gather may have in flight.
    pub tuple_queue_bytes: usize,
    /// The size of batch that sources aim for. Tests make it tiny.
    pub batch_rows: usize,
}

/// One run of a statement.
pub struct Execution {
    pub host: Arc<dyn Host + Send>,
    pub resources: Arc<Resources>,
    pub settings: Settings,
    /// Each a vector of one row.
    pub parameters: Vec<Arc<Vector>>,
}

/// An execution, as one part of its plan sees it.
#[derive(Clone)]
pub(crate) struct Context {
    pub execution: Arc<Execution>,
    /// Serial, unless there is a Gather above.
    pub workers: Workers,
    outer: Option<Arc<OuterRow>>,
}

/// The current row of an enclosing subquery expression or nested loop.
struct OuterRow {
    columns: Arc<[ColumnId]>,
    row: Batch,
    parent: Option<Arc<Self>>,
}

impl Context {
    pub fn new(execution: Execution) -> Self {
        Self { execution: Arc::new(execution), workers: Workers::serial(), outer: None }
    }

    pub fn settings(&self) -> &Settings {
        &self.execution.settings
    }

    /// A new operator's share of memory.
    pub fn work_budget(&self) -> Budget {
        self.execution.resources.memory.operator(self.settings().work_mem_bytes)
    }

    pub fn with_workers(&self, helpers: usize) -> Self {
        Self { workers: Workers::from_pool(&self.execution.resources.pool, helpers), ..self.clone() }
    }

    /// For a plan that runs once for `row`, on the calling thread.
    pub fn with_outer(&self, columns: &Arc<[ColumnId]>, row: Batch) -> Self {
        let outer = OuterRow { columns: columns.clone(), row, parent: self.outer.clone() };
        Self { execution: self.execution.clone(), workers: Workers::serial(), outer: Some(Arc::new(outer)) }
    }
}

impl Environment for Context {
    fn host(&self) -> &dyn Host {
        &*self.execution.host
    }

    fn parameter(&self, number: usize) -> Result<Arc<Vector>> {
        let value = self.execution.parameters.get(number).cloned();
        value.ok_or_else(|| Error::internal(format!("parameter ${} has no value", number + 1)))
    }

    fn outer(&self, column: ColumnId) -> Result<Arc<Vector>> {
        let mut rows = std::iter::successors(self.outer.as_deref(), |outer| outer.parent.as_deref());
        let value = rows.find_map(|outer| {
            outer
                .columns
                .iter()
                .position(|&id| id == column)
                .map(|position| outer.row.columns[position].clone())
        });
        value.ok_or_else(|| Error::internal(format!("{column:?} has no value")))
    }
}

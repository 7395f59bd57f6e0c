//! A compiled plan, and the ways to run it.

use std::ops::ControlFlow;
use std::sync::Arc;

use stampede_base::sqlstate::OBJECT_NOT_IN_PREREQUISITE_STATE;
use stampede_base::{Error, Oid, Result, backend};
use stampede_plan::{Actuals, Node, Operator as Op, Plan};
use stampede_storage::Storage;
use stampede_vector::Batch;

use crate::calls::Calls;
use crate::compile::Compiler;
use crate::context::{Context, Execution};
use crate::events::Events;
use crate::gather::{Gather, in_order};
use crate::measure::Meters;
use crate::stream::{Operator, Stream, Surplus};
use crate::subquery::Subquery;

/// Holds no state of any one run, so it is kept with the cached plan.
pub struct Executable {
    root: Arc<dyn Operator>,
    /// The workers of a Gather at the root. It is left out of `root`, so that they can encode the rows too.
    helpers: usize,
    subqueries: Option<Arc<[Subquery]>>,
    meters: Option<Meters>,
    calls: Calls,
}

impl Executable {
    pub fn compile(plan: &Plan, storage: &Storage) -> Result<Self> {
        let (root, helpers) = match plan.root.op {
            Op::Gather { workers } => (&plan.root.inputs[0], workers),
            _ => (&plan.root, 0),
        };
        Self::from_root(plan, root, storage, None).map(|executable| Self { helpers, ..executable })
    }

    /// For one run under EXPLAIN ANALYZE.
    pub fn compile_measured(plan: &Plan, storage: &Storage) -> Result<Self> {
        Self::from_root(plan, &plan.root, storage, Some(Meters::default()))
    }

    fn from_root(plan: &Plan, root: &Node, storage: &Storage, meters: Option<Meters>) -> Result<Self> {
        check_populated(root)?;
        let calls = Calls::of(plan);
        let mut compiler = Compiler {
            columns: &plan.columns,
            storage,
            takes_rows_in_turn: calls.takes_rows_in_turn,
            meters,
            subqueries: Vec::new(),
        };
        let root = compiler.compile(root, &plan.output_columns())?;
        let subqueries = (!compiler.subqueries.is_empty()).then(|| compiler.subqueries.into());
        Ok(Self { root, helpers: 0, subqueries, meters: compiler.meters, calls })
    }

    /// Those that a run reads or writes.
    pub fn tables(&self) -> &Arc<[Oid]> {
        &self.calls.tables
    }

    pub fn actuals(&self) -> Option<Actuals> {
        self.meters.as_ref().map(Meters::read)
    }

    /// Starts a run whose rows are taken a few at a time. A statement that writes has done so on return.
    pub fn open(&self, execution: Execution) -> Result<Running> {
        let (stream, context) = self.start(execution)?;
        Ok(Running { stream: in_order(stream, &context)?, surplus: Surplus::default() })
    }

    /// Runs to the end, and returns the number of rows. Any thread may `encode` a batch, giving the size of
    /// the result in bytes. The calling thread passes the results to `emit`, in order.
    pub fn run<T: Send>(
        &self,
        execution: Execution,
        encode: &(dyn Fn(Batch) -> Result<(T, usize)> + Sync),
        emit: &mut dyn FnMut(T) -> Result<()>,
    ) -> Result<u64> {
        let (stream, context) = self.start(execution)?;
        let mut total_rows = 0;
        let counted = |batch: Batch| {
            let rows = batch.rows as u64;
            encode(batch).map(|(item, size_bytes)| ((item, rows), size_bytes))
        };
        let mut emit = |(item, rows)| {
            total_rows += rows;
            emit(item).map(ControlFlow::Continue)
        };
        if stream.morsels() > 1 && context.workers.threads() > 1 {
            Gather::new(stream, &context).paced().run(&counted, &mut emit)?;
        } else {
            in_order(stream, &context)?.drain(&mut |batch| emit(counted(batch)?.0))?;
        }
        Ok(total_rows)
    }

    /// The root's morsels, and the context in which they are read.
    pub(crate) fn start(&self, execution: Execution) -> Result<(Box<dyn Stream>, Context)> {
        let events = self.calls.has_reactions.then(|| Events::new(&execution));
        let (stream, context) = self.open_root(execution, events)?;
        context.react()?;
        Ok((stream, context))
    }

    /// Runs a write on behalf of a statement that will deal with its `events`.
    pub fn run_within(&self, execution: Execution, events: &Arc<Events>) -> Result<()> {
        self.open_root(execution, Some(events.clone())).map(drop)
    }

    #[inline]
    fn open_root(
        &self,
        mut execution: Execution,
        events: Option<Arc<Events>>,
    ) -> Result<(Box<dyn Stream>, Context)> {
        self.calls.prepare(&mut execution);
        let mut context = Context::new(execution);
        context.events = events;
        if let Some(subqueries) = &self.subqueries {
            context = context.with_subqueries(subqueries);
        }
        if self.helpers > 0 {
            context = context.with_workers(self.helpers);
        }
        Ok((self.root.clone().open(&context)?, context))
    }
}

fn check_populated(root: &Node) -> Result<()> {
    let mut checked = Ok(());
    root.walk(&mut |node| {
        if let Op::Scan(scan) = &node.op
            && scan.table.table.materialized.as_ref().is_some_and(|it| !it.is_populated)
        {
            let message = format!("materialized view \"{}\" has not been populated", scan.table.table.name);
            checked = Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message)
                .hint("Use the REFRESH MATERIALIZED VIEW command."));
        }
    });
    checked
}

/// A suspended run, for a cursor or a portal.
pub struct Running {
    stream: Box<dyn Stream>,
    surplus: Surplus,
}

impl Running {
    /// At least one row and at most `max_rows`, or `None` at the end.
    pub fn fetch(&mut self, max_rows: usize) -> Result<Option<Batch>> {
        backend::check_interrupts()?;
        self.surplus.take(max_rows, || self.stream.next(max_rows))
    }
}

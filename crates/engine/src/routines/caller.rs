//! The engine, as the interpreter sees it during one call.

use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Result};
use stampede_binder::Resolver;
use stampede_catalog::Function;
use stampede_executor::{Execution, Spool, Unspooling};
use stampede_functions::Host;
use stampede_locks::{Mode, Scope, Tag};
use stampede_plan::Plan;
use stampede_plpgsql::{Columns, Engine, Fetch, NewCursor, Prepared, Rows};
use stampede_syntax::ast::{FetchDirection, Statement};
use stampede_types::Volatility;
use stampede_vector::{Batch, Datum, Vector};

use crate::context::Context;
use crate::plans::{Compiled, Found, Runnable};
use crate::reactions::Transient;
use crate::session;

pub(super) struct Caller {
    context: Arc<Context>,
    /// Stands in for `context` once a setting has changed or the transaction has ended.
    renewed: Mutex<Option<Arc<Context>>>,
    is_volatile: bool,
}

/// What is kept with a statement of a function.
struct Kept {
    locks: Vec<(Tag, Mode)>,
    compiled: Option<Arc<Compiled>>,
}

impl Caller {
    pub fn new(outer: &Context, function: &Function) -> Result<Self> {
        Self::with_transient(outer, function, None)
    }

    pub fn with_transient(
        outer: &Context,
        function: &Function,
        transient: Option<Arc<[Transient]>>,
    ) -> Result<Self> {
        let mut nesting = outer.nesting.calling(function)?;
        nesting.transient = transient;
        let context = Arc::new(outer.nested(nesting));
        let is_volatile = function.volatility == Volatility::Volatile;
        Ok(Self { context, renewed: Mutex::default(), is_volatile })
    }

    /// For a procedure or DO.
    pub fn of_procedure(outer: &Context, procedure: &Function) -> Result<Self> {
        let mut nesting = outer.nesting.calling(procedure)?;

        nesting.may_end_transaction =
            (!outer.is_in_block() || outer.nesting.may_end_transaction) && !procedure.changes_session();
        Ok(Self { context: Arc::new(outer.nested(nesting)), renewed: Mutex::default(), is_volatile: true })
    }

    /// Readies the next statement, which has the settings and the transaction that those before it left.
    pub fn next_statement(&self) -> Result<Arc<Context>> {
        let context = &self.context;
        if context.nesting.snapshot.is_none() {
            context.session.transaction.next_command()?;
        }
        Ok(self.current_context())
    }

    fn current_context(&self) -> Arc<Context> {
        let context = &self.context;
        if context.is_current() {
            return context.clone();
        }
        let mut renewed = self.renewed.lock();
        renewed.take_if(|renewed| !renewed.is_current());
        renewed.get_or_insert_with(|| Arc::new(context.nested(context.nesting.around(None)))).clone()
    }

    fn run(&self, runnable: &Runnable, context: &Arc<Context>) -> Result<Fetch> {
        let compiled = &runnable.compiled;
        let changes_rows = compiled.writes || compiled.locks_rows;
        if changes_rows {
            let command = compiled.tag.split(' ').next().filter(|_| compiled.writes);
            self.check_may_write(command.unwrap_or("SELECT FOR UPDATE"))?;
        }
        let execution = start(runnable, context)?;
        let (executable, session) = (&compiled.executable, &context.session);
        let (tables, mut running) =
            (session.tables_in_use.add(executable.tables()), executable.open(execution)?);
        if changes_rows {
            session.transaction.next_command()?;
        }
        Ok(Box::new(move |max_rows| {
            let _held = &tables;
            running.fetch(max_rows)
        }))
    }

    pub fn check_may_write(&self, command: &str) -> Result<()> {
        if !self.is_volatile {
            let message = format!("{command} is not allowed in a non-volatile function");
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
        }
        self.context.nesting.check_serial(command)
    }
}

impl Engine for Caller {
    fn host(&self) -> Arc<dyn Host> {
        self.current_context()
    }

    fn catalog_version(&self) -> u64 {
        self.context.session.catalog.version().number()
    }

    fn resolver(&self) -> Box<dyn Resolver + '_> {
        Box::new(self.context.names())
    }

    fn prepare(&self, bind: &dyn Fn(&dyn Resolver) -> Result<Plan>) -> Result<Prepared> {
        let names = self.context.names();
        let plan = bind(&names)?;
        Ok(Prepared { plan, kept: Box::new(Kept { locks: names.into_locks(), compiled: None }) })
    }

    fn lock(&self, prepared: &Prepared) -> Result<()> {
        let locks = prepared.kept.downcast_ref::<Kept>().into_iter().flat_map(|kept| &kept.locks);
        for &(tag, mode) in locks {
            self.context.session.transaction.locks().acquire(tag, mode, Scope::Transaction)?;
        }
        Ok(())
    }

    fn open(&self, prepared: &mut Prepared, parameters: Vec<Arc<Vector>>) -> Result<Fetch> {
        let kept = prepared
            .kept
            .downcast_mut::<Kept>()
            .ok_or_else(|| Error::internal("a plan is not the engine's"))?;
        let context = self.next_statement()?;
        let values: Vec<Datum> = parameters.iter().map(|parameter| parameter.datum(0)).collect();
        let compiled = match kept.compiled.take() {
            Some(compiled) if compiled.claim(&context, &values)? => compiled,
            _ => Compiled::new(&context, context.analyzed(prepared.plan.clone()), &values)?,
        };
        kept.compiled = compiled.is_reusable().then(|| compiled.clone());
        self.run(&Runnable { compiled, values }, &context)
    }

    fn open_by_shape(&self, sql: &str, statement: Option<&Statement>) -> Result<Option<Rows>> {
        // The same names mean other things beside transition tables.
        let may_share = !self.context.nesting.is_parallel && self.context.nesting.transient().is_empty();
        // It is busy if planning has called this function.
        let Some(mut shapes) = may_share.then(|| self.context.session.executed.try_lock()).flatten() else {
            return Ok(None);
        };
        let context = self.next_statement()?;
        let runnable = match statement {
            Some(statement) => shapes.plan(&context, sql, statement)?,
            None if let Some(Found::Plan(runnable)) = shapes.find(&context, sql)? => runnable,
            None => return Ok(None),
        };
        drop(shapes);
        let Compiled { columns, output_types, .. } = &*runnable.compiled;
        let columns = (columns.as_ref())
            .map(|columns| columns.iter().zip(output_types).map(|(it, &ty)| (it.name.clone(), ty)).collect());
        Ok(Some(Rows { columns, fetch: self.run(&runnable, &context)? }))
    }

    fn run_utility(&self, statement: &Statement, inner: Option<(Plan, Vec<Datum>)>) -> Result<Rows> {
        super::utility::run(self, statement, inner)
    }

    fn hold(&self, mut fetch: Fetch) -> Result<Fetch> {
        if !self.context.nesting.may_end_transaction {
            return Ok(fetch);
        }
        let mut spool = Spool::new(self.context.spill_space());
        while let Some(batch) = fetch(stampede_vector::BATCH_ROWS)? {
            spool.push(batch)?;
        }
        let mut rows = Unspooling::new(spool);
        Ok(Box::new(move |max_rows| rows.next(max_rows)))
    }

    fn open_cursor(&self, cursor: NewCursor) -> Result<String> {
        self.context.nesting.check_serial("OPEN")?;
        let context = self.next_statement()?;
        session::open_cursor(&context, cursor, |runnable| {
            if runnable.compiled.locks_rows {
                self.check_may_write("SELECT FOR UPDATE")?;
            }
            start(runnable, &context)
        })
    }

    fn fetch_cursor(
        &self,
        name: &str,
        direction: FetchDirection,
        take: &mut dyn FnMut(Batch),
    ) -> Result<(Columns, u64)> {
        self.context.nesting.check_serial("FETCH")?;
        session::fetch_cursor(&self.context, name, direction, take)
    }

    fn close_cursor(&self, name: &str) -> Result<()> {
        self.context.nesting.check_serial("CLOSE")?;
        session::close_cursor(&self.context, name)
    }

    fn attempt(&self, body: &mut dyn FnMut() -> Result<()>) -> Result<Result<()>> {
        // Nothing can have been changed, and the transaction is not this thread's to roll back.
        if self.context.nesting.is_parallel {
            return Ok(body());
        }
        let session = &self.context.session;
        let savepoint = session.savepoint();
        let outcome = body();
        if outcome.is_err() {
            session.rollback_to(&savepoint)?;
        }
        session.release(&savepoint);
        Ok(outcome)
    }
}

/// Takes a statement's snapshot, unless its function has one for all.
fn start(runnable: &Runnable, context: &Arc<Context>) -> Result<Execution> {
    let mut execution = runnable.start(context)?;
    if let Some(shared) = &context.nesting.snapshot {
        execution.snapshot = shared.get_or_init(|| execution.snapshot).clone();
    }
    Ok(execution)
}

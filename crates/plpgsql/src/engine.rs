//! What a running function asks of the engine.

use std::any::Any;
use std::sync::Arc;

use stampede_base::Result;
use stampede_binder::Resolver;
use stampede_functions::Host;
use stampede_plan::Plan;
use stampede_syntax::ast::{FetchDirection, Statement};
use stampede_types::Type;
use stampede_vector::{Batch, Datum, Vector};

/// The session, as one call of a function sees it. It refuses whatever the function may not do.
pub trait Engine {
    /// Has the settings as they are now.
    fn host(&self) -> Arc<dyn Host>;

    /// Differs once any name may mean something else.
    fn catalog_version(&self) -> u64;

    fn resolver(&self) -> Box<dyn Resolver + '_>;

    /// Keeps the plan that `bind` makes, with the locks that it took.
    fn prepare(&self, bind: &dyn Fn(&dyn Resolver) -> Result<Plan>) -> Result<Prepared>;

    /// Takes those locks again. Only then does the catalog's version tell whether the plan holds.
    fn lock(&self, prepared: &Prepared) -> Result<()>;

    /// Starts a run. A statement that writes has done so on return.
    fn open(&self, prepared: &mut Prepared, parameters: Vec<Arc<Vector>>) -> Result<Fetch>;

    /// Runs a text that has no parameters by the plan of an earlier one that differed only in its literals. Given
    /// the text's `statement`, it makes such a plan instead. `None` if it can do neither.
    fn open_by_shape(&self, sql: &str, statement: Option<&Statement>) -> Result<Option<Rows>>;

    /// Runs a statement that has no plan. `inner` is the query inside it, if any, and that one's parameters.
    fn run_utility(&self, statement: &Statement, inner: Option<(Plan, Vec<Datum>)>) -> Result<Rows>;

    /// Reads all of the rows at once, if the transaction may end before they are asked for.
    fn hold(&self, fetch: Fetch) -> Result<Fetch>;

    /// Returns the cursor's name.
    fn open_cursor(&self, cursor: NewCursor) -> Result<String>;

    /// Passes the rows to `take`, and returns their columns and their number.
    fn fetch_cursor(
        &self,
        name: &str,
        direction: FetchDirection,
        take: &mut dyn FnMut(Batch),
    ) -> Result<(Columns, u64)>;

    fn close_cursor(&self, name: &str) -> Result<()>;

    /// Runs `body`, and if it fails undoes what it did. The outer error is a failure to do that.
    fn attempt(&self, body: &mut dyn FnMut() -> Result<()>) -> Result<Result<()>>;
}

pub struct Prepared {
    pub plan: Plan,
    /// The engine's own.
    pub kept: Box<dyn Any + Send>,
}

pub struct NewCursor {
    /// Without one, the engine makes one up.
    pub name: Option<String>,
    pub scroll: Option<bool>,
    pub sql: String,
    pub plan: Plan,
    pub values: Vec<Datum>,
}

/// Names and types.
pub type Columns = Arc<[(String, Type)]>;

/// Gives at least one row and at most the number asked for, or `None` at the end.
pub type Fetch = Box<dyn FnMut(usize) -> Result<Option<Batch>>>;

pub struct Rows {
    /// A statement that sends no rows has none. Its batches then only count the rows that it changed.
    pub columns: Option<Columns>,
    pub fetch: Fetch,
}

impl Rows {
    /// Rows that are all at hand.
    pub fn of(columns: Option<Columns>, batch: Batch) -> Self {
        let mut given = 0_usize;
        let fetch = move |max_rows: usize| {
            let rows = given..batch.rows.min(given.saturating_add(max_rows));
            given = rows.end;
            Ok((!rows.is_empty()).then(|| batch.slice(rows)))
        };
        Self { columns, fetch: Box::new(fetch) }
    }
}

//! Looks up the names in a statement, gives every expression a type, and builds a plan that is right but naive:
//! tables are scanned whole, joined by nested loops in the order written, and filtered afterwards.
//!
//! Errors are PostgreSQL's, and point at the same place in the text.

mod binder;
mod canonical;
mod clause;
mod expr;
mod modify;
mod privileges;
mod query;
mod range;
mod scope;
mod stored;
mod table;
mod table_scope;
mod variables;

use std::sync::Arc;

pub use canonical::{Inputs, canonical_expression, canonical_query, canonical_statement};
pub use expr::{
    column_name, recipe_of, resolve_collation, resolve_type, result_columns, specialized, step_of,
};
pub use modify::{takes_writes, why_not_updatable};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Function, Index, Object, References, Table};
use stampede_functions::Host;
use stampede_plan::{Command, Expr, Plan};
use stampede_syntax::ast;
use stampede_types::Type;
pub use table_scope::{Condition, TableScope};
pub use variables::Variables;

use crate::binder::Binder;
use crate::stored::Naming;
use crate::variables::Outside;

/// The catalog, as one statement sees it.
pub trait Resolver {
    /// Finds a table, locks it, and returns it as it is once the lock is held.
    fn table(&self, name: &ast::QualifiedName, intent: Intent) -> Result<Arc<Table>>;

    /// The same for a name that may be a view's.
    fn relation(&self, name: &ast::QualifiedName, intent: Intent) -> Result<Object> {
        self.table(name, intent).map(Object::Table)
    }

    /// An object that stored text refers to. A relation is locked first.
    fn object(&self, oid: Oid, _intent: Intent) -> Result<Object> {
        Err(Error::internal(format!("could not open relation with OID {oid}")))
    }

    /// The functions of this name that users defined, in the order of the search path.
    fn functions(&self, _name: &ast::QualifiedName) -> Result<Vec<Arc<Function>>> {
        Ok(Vec::new())
    }

    /// The tables whose foreign keys refer to `table`.
    fn referencing(&self, _table: Oid) -> Vec<Arc<Table>> {
        Vec::new()
    }

    /// A function that the current role may not execute is not inlined, so that its call is refused.
    fn may_execute(&self, _function: &Arc<Function>) -> bool {
        true
    }

    /// Fails if the current role may not execute a built-in function.
    fn require_built_in(&self, _function: &'static stampede_functions::Function) -> Result<()> {
        Ok(())
    }

    /// Oldest first.
    fn indexes(&self, table: Oid) -> Vec<Arc<Index>>;

    fn schema_name(&self, schema: Oid) -> String;

    fn has_schema(&self, name: &str) -> bool;

    /// Whether `goal` can be shown to hold for every row that passes `known`.
    fn implies(&self, known: &Expr, goal: &Expr) -> bool {
        known.means_the_same(goal)
    }

    fn host(&self) -> &dyn Host;
}

/// What a statement will do with a table, which decides the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Read,
    LockRows,
    Write,
}

#[derive(Clone, Copy, Debug)]
pub enum Parameters<'a> {
    None,
    /// An unknown type, and the type of any parameter past these, is inferred from its use.
    Declared(&'a [Type]),
    /// Literals become parameters wherever the statement's meaning cannot depend on their values, so that one
    /// plan serves all statements of the same shape.
    FromLiterals,
}

pub struct Bound {
    pub plan: Plan,
    /// Under [`Parameters::FromLiterals`], the literal that each parameter stands for.
    pub literal_offsets: Vec<u32>,
    /// The plan holds a constant such as `'now'::timestamp`, which the same text would not give again.
    pub depends_on_time: bool,
}

/// Binds a query, a statement that writes rows, or a CALL.
pub fn bind(
    statement: &ast::Statement,
    resolver: &dyn Resolver,
    parameters: Parameters<'_>,
) -> Result<Bound> {
    let mut binder = Binder::new(resolver, parameters);
    let (command, relation) = binder.statement(statement)?;
    binder.finish(command, relation)
}

/// Binds a statement of a function's body. The caller knows the plan's parameters, which `variables` hands out.
pub fn bind_body(
    statement: &ast::Statement,
    resolver: &dyn Resolver,
    variables: &dyn Variables,
    references: Option<&References>,
) -> Result<Plan> {
    let mut binder = Binder::new(resolver, Parameters::None);
    binder.outside = Outside::Variables(variables);
    binder.naming = references.cloned().map_or(Naming::Current, Naming::Recorded);
    let (command, relation) = binder.statement(statement)?;
    Ok(binder.finish(command, relation)?.plan)
}

/// Binds a statement that is about to be stored, and adds what its names mean to `references`.
pub fn bind_definition(
    statement: &ast::Statement,
    resolver: &dyn Resolver,
    variables: Option<&dyn Variables>,
    references: &mut References,
) -> Result<Plan> {
    let mut binder = Binder::new(resolver, Parameters::None);
    binder.outside = variables.map_or(Outside::None, Outside::Variables);
    binder.naming = Naming::Recording(std::mem::take(references));
    let (command, relation) = binder.statement(statement)?;
    if let Naming::Recording(recorded) = std::mem::take(&mut binder.naming) {
        *references = recorded;
    }
    Ok(binder.finish(command, relation)?.plan)
}

/// Binds a query that [`bind_definition`] once gave `references`.
pub fn bind_recorded(sql: &str, references: &References, resolver: &dyn Resolver) -> Result<Plan> {
    let mut binder = Binder::new(resolver, Parameters::None);
    binder.naming = Naming::Recorded(references.clone());
    let relation = binder.query(&stored::query_of(sql)?)?;
    Ok(binder.finish(Command::Select, relation)?.plan)
}

/// The text to store for the default of a function's parameter.
pub fn default_text(expr: &ast::Expr, ty: Type, resolver: &dyn Resolver) -> Result<String> {
    let mut binder = Binder::new(resolver, Parameters::None);
    binder.inlined_calls = None;
    let default = binder.in_level(|binder| {
        let term = binder.expr_in(clause::Clause::Default, expr)?;
        if ty.polymorphic().is_some() { Ok(term.expr) } else { binder.argument_of("DEFAULT", term, ty) }
    })?;
    stampede_plan::sql::stored(&default, &binder.columns, None)
}

/// Binds the argument of EXECUTE for parameter `$number`.
pub fn bind_argument(expr: &ast::Expr, ty: Type, number: usize, resolver: &dyn Resolver) -> Result<Expr> {
    Binder::new(resolver, Parameters::None).in_level(|binder| {
        let term = binder.expr_in(clause::Clause::ExecuteParameter, expr)?;
        binder.assign(term, ty, |from, to| {
            let message =
                format!("parameter ${number} of type {from} cannot be coerced to the expected type {to}");
            Error::new(stampede_base::sqlstate::DATATYPE_MISMATCH, message)
                .hint("You will need to rewrite or cast the expression.")
        })
    })
}

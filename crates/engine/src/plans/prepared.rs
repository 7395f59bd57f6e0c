//! A statement that is parsed and described once, and keeps its latest plan.

use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_binder::Parameters;
use stampede_plan::Operator;
use stampede_syntax::ast::{Expr, Statement};
use stampede_types::Type;
use stampede_vector::Datum;

use super::compiled::{has_node, result_columns};
use super::{Compiled, Runnable};
use crate::ResultColumn;
use crate::context::{Analyzed, Context, Stamp};
use crate::routines::call_columns;

pub(crate) struct Prepared {
    pub sql: String,
    pub body: Body,
    pub parameter_types: Vec<Type>,
    /// Those of a statement that is planned. They stay as they were first described.
    pub columns: Option<Arc<[ResultColumn]>>,
    /// It is planned, and neither writes nor locks rows.
    pub only_reads: bool,
    description: Description,
    latest: Mutex<Latest>,
}

pub(crate) enum Body {
    Empty,
    Planned(Statement),
    /// It is planned and has no parameters, so its plan is found by the shape of its text.
    Shaped,
    Utility(Statement),
}

/// How long a statement's description holds for another statement with the same text.
enum Description {
    Always,
    While(Stamp),
    Never,
}

#[derive(Default)]
struct Latest {
    plan: Option<Arc<Compiled>>,
    generic_runs: i64,
    custom_runs: i64,
}

impl Prepared {
    /// Checks a statement, and infers the parameter types that `declared` leaves open.
    pub fn new(
        context: &Context,
        sql: &str,
        statement: Option<Statement>,
        declared: &[Type],
    ) -> Result<Self> {
        let mut prepared = Self::with_body(sql, Body::Empty);
        prepared.parameter_types = declared.into();
        let Some(statement) = statement else { return Ok(prepared) };
        let is_planned = statement.is_planned();
        if let Some(Analyzed { bound, stamp, .. }) = analyze_query_in(context, &statement, declared)? {
            prepared.description =
                if bound.depends_on_time { Description::Never } else { Description::While(stamp) };
            prepared.columns =
                if is_planned { result_columns(&bound.plan) } else { call_columns(context, &bound.plan) };
            prepared.only_reads = is_planned && !has_node(&bound.plan, Operator::writes);
            prepared.parameter_types = bound.plan.parameters;
        }
        prepared.body = if is_planned { Body::Planned(statement) } else { Body::Utility(statement) };
        Ok(prepared)
    }

    /// A statement that has the shape of the one that `like` was made for.
    pub fn shaped(sql: &str, like: &Compiled) -> Self {
        Self {
            columns: like.columns.clone(),
            only_reads: !like.writes && !like.locks_rows,
            ..Self::with_body(sql, Body::Shaped)
        }
    }

    /// Whether preparing the same text now would give the same statement.
    pub fn is_current(&self, context: &Context) -> bool {
        match &self.description {
            Description::Always => true,
            Description::While(stamp) => stamp.is_current(context),
            Description::Never => false,
        }
    }

    /// Locks the statement's tables, and plans it again unless its latest plan will do.
    pub fn plan(&self, context: &Context, values: Vec<Datum>) -> Result<Runnable> {
        // Unlocked meanwhile, since the planner may call a function that reads `pg_prepared_statements`.
        let kept = self.latest.lock().plan.clone();
        let compiled = match kept {
            Some(compiled) if compiled.claim(context, &values)? => compiled,
            _ => {
                let compiled = Compiled::new(context, self.analyze(context)?, &values)?;
                self.latest.lock().plan = compiled.is_reusable().then(|| compiled.clone());
                compiled
            }
        };
        let mut latest = self.latest.lock();
        if latest.plan.is_some() {
            latest.generic_runs += 1;
        } else {
            latest.custom_runs += 1;
        }
        Ok(Runnable { compiled, values })
    }

    /// Binds the statement to the catalog as it is now.
    pub fn analyze(&self, context: &Context) -> Result<Analyzed> {
        let Body::Planned(statement) = &self.body else {
            return Err(Error::unsupported("using a prepared utility statement as a query"));
        };
        let analyzed = context
            .analyze(statement, Parameters::Declared(&self.parameter_types))
            .map_err(Error::without_offset)?;
        self.check_columns(result_columns(&analyzed.bound.plan).as_deref()).map(|()| analyzed)
    }

    /// The client reads rows by the description that it was given.
    pub fn check_columns(&self, columns: Option<&[ResultColumn]>) -> Result<()> {
        let (described, columns) = (self.columns.as_deref().unwrap_or_default(), columns.unwrap_or_default());
        let is_same = |(old, new): (&ResultColumn, &ResultColumn)| old.name == new.name && old.ty == new.ty;
        if described.len() != columns.len() || !described.iter().zip(columns).all(is_same) {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "cached plan must not change result type"));
        }
        Ok(())
    }

    /// The values of the arguments in `EXECUTE name (…)`.
    pub fn evaluate_arguments(&self, context: &Context, name: &str, args: &[Expr]) -> Result<Vec<Datum>> {
        let expected = self.parameter_types.len();
        if expected > 0 && args.len() != expected {
            let message = format!("wrong number of parameters for prepared statement \"{name}\"");
            let detail = format!("Expected {expected} parameters but got {}.", args.len());
            return Err(Error::new(SYNTAX_ERROR, message).detail(detail));
        }
        let names = context.names();
        let evaluate = |((arg, &ty), number)| {
            stampede_eval::constant(&stampede_binder::bind_argument(arg, ty, number, &names)?, context)
        };
        args.iter().zip(&self.parameter_types).zip(1..).map(evaluate).collect()
    }

    pub fn discard_plan(&self) {
        self.latest.lock().plan = None;
    }

    /// How many runs had a plan that could be reused, and how many had one of their own.
    pub fn plan_counts(&self) -> (i64, i64) {
        let latest = self.latest.lock();
        (latest.generic_runs, latest.custom_runs)
    }

    fn with_body(sql: &str, body: Body) -> Self {
        Self {
            sql: sql.into(),
            body,
            parameter_types: Vec::new(),
            columns: None,
            only_reads: false,
            description: Description::Always,
            latest: Mutex::default(),
        }
    }
}

/// Analyzes the part of a statement that can have parameters, if it has such a part.
fn analyze_query_in(context: &Context, statement: &Statement, declared: &[Type]) -> Result<Option<Analyzed>> {
    match statement {
        Statement::Explain { statement, .. } => analyze_query_in(context, statement, declared),
        Statement::CreateTableAs(create) => analyze_query_in(context, &create.source, declared),
        Statement::DeclareCursor(cursor) => {
            analyze_query_in(context, &Statement::Query(Box::new(cursor.query.clone())), declared)
        }
        Statement::Refused(error) => Err(error.clone()),
        _ if statement.is_planned() || matches!(statement, Statement::Call(_)) => {
            context.analyze(statement, Parameters::Declared(declared)).map(Some)
        }
        _ => Ok(None),
    }
}

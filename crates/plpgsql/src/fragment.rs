//! Binds and runs the SQL inside a body.

use std::sync::Arc;

use smallvec::SmallVec;
use stampede_base::sqlstate::{CARDINALITY_VIOLATION, OBJECT_NOT_IN_PREREQUISITE_STATE, SYNTAX_ERROR};
use stampede_base::{Error, Result, stack};
use stampede_catalog::Language;
use stampede_eval::{Environment, NoSubqueries, Scalar};
use stampede_functions::{Host, Volatility};
use stampede_plan::{Expr, ExprOp, Node, Operator, Plan};
use stampede_syntax::ast::Statement;
use stampede_syntax::ast::program::{Fragment, FragmentId, FragmentKind, Source, Target};
use stampede_types::{Kind, Type};
use stampede_vector::{BATCH_ROWS, Batch, Datum, Vector};

use crate::frame::Frame;
use crate::shortcut::Shortcut;
use crate::slot::Slot;
use crate::value::Value;
use crate::variables::{Read, Scope};
use crate::{Columns, Prepared, Rows};

pub(crate) struct Compiled {
    pub catalog_version: u64,
    pub reads: Vec<Read>,
    columns: Option<Columns>,
    form: Form,
    is_volatile: bool,
    pub shortcut: Option<Shortcut>,
}

enum Form {
    Constant(Value),
    /// One expression, with no table or subquery.
    Simple(Scalar, Type),
    Planned(Box<Prepared>),
}

/// What a fragment gives.
enum Started {
    Value(Value),
    Rows(Rows),
}

/// A plan, and the values of its parameters.
pub(crate) type ForOneRun = (Plan, Vec<Datum>);

pub(crate) type Parameters = SmallVec<[Arc<Vector>; 4]>;

pub(crate) struct Bound<'a> {
    pub host: &'a dyn Host,
    pub parameters: &'a [Arc<Vector>],
}

impl Environment for Bound<'_> {
    fn host(&self) -> &dyn Host {
        self.host
    }

    fn parameter(&self, number: usize) -> Result<&Arc<Vector>> {
        Ok(&self.parameters[number])
    }
}

/// Reads each parameter where its variable holds it.
pub(crate) struct InPlace<'a> {
    pub host: &'a dyn Host,
    pub reads: &'a [Read],
    pub slots: &'a [Slot],
}

impl<'a> InPlace<'a> {
    /// `None` for a whole record, and for a variable that no longer has the type that it was bound with.
    #[inline]
    pub fn value(&self, number: usize) -> Option<&'a Value> {
        let Read { source, ty } = &self.reads[number];
        self.slots[source.variable].peek(source.field.as_deref()).filter(|value| value.ty == *ty)
    }

    #[inline]
    pub fn are_all_there(&self) -> bool {
        (0..self.reads.len()).all(|number| self.value(number).is_some())
    }
}

impl Environment for InPlace<'_> {
    fn host(&self) -> &dyn Host {
        self.host
    }

    fn parameter(&self, number: usize) -> Result<&Arc<Vector>> {
        self.value(number).map(|value| &value.data).ok_or_else(|| Error::internal("a variable has changed"))
    }
}

impl Frame<'_> {
    /// The value of an expression. A query that finds no row gives NULL.
    pub fn evaluate(&mut self, id: FragmentId) -> Result<Value> {
        if let Some((word, ty)) = self.word(id) {
            return Ok(Value::of_word(ty, word));
        }
        if let Some(value) = self.with_result(id, |_, result, ty| Value::taken(ty, result))? {
            return Ok(value);
        }
        if let Some(Compiled { form, is_volatile: false, .. }) = &self.compiled[id]
            && self.definition.program.fragments[id].kind != FragmentKind::Statement
            && let Some(variables) = self.variables_of(id).filter(InPlace::are_all_there)
        {
            match form {
                Form::Constant(value) => return Ok(value.clone()),
                Form::Simple(scalar, ty) => return Ok(Value { ty: *ty, data: scalar.evaluate(&variables)? }),
                Form::Planned(_) => {}
            }
        }
        let mut rows = match self.start(id)? {
            Started::Value(value) => return Ok(value),
            Started::Rows(rows) => rows,
        };
        let columns = rows.columns.clone().unwrap_or_default();
        let [(_, ty)] = *columns else {
            return Err(Error::new(SYNTAX_ERROR, format!("query returned {} columns", columns.len())));
        };
        let Some(mut batch) = (rows.fetch)(1)? else { return Ok(Value::new(ty, None)) };
        match (rows.fetch)(1)? {
            Some(_) => Err(Error::new(CARDINALITY_VIOLATION, "query returned more than one row")),
            None => Ok(Value { ty, data: batch.columns.swap_remove(0) }),
        }
    }

    /// `None` unless the fragment is compiled, under the present catalog.
    #[inline]
    pub fn variables_of(&self, id: FragmentId) -> Option<InPlace<'_>> {
        let compiled = self.compiled[id].as_ref().filter(|it| it.catalog_version == self.catalog_version)?;
        Some(InPlace { host: &*self.host, reads: &compiled.reads, slots: self.slots })
    }

    pub fn evaluate_as(&mut self, id: FragmentId, ty: Type) -> Result<Value> {
        self.evaluate(id)?.convert(ty, &*self.host)
    }

    pub fn holds(&mut self, condition: FragmentId) -> Result<bool> {
        if let Some((word, Type { kind: Kind::Bool, .. })) = self.word(condition) {
            return Ok(word == 1);
        }
        let truth =
            |_: &mut [Slot], result: &mut Vector, ty| (ty == Type::BOOL).then(|| result.get(0) == Some(&[1]));
        match self.with_result(condition, truth)?.flatten() {
            Some(holds) => Ok(holds),
            // What registers compute has no effects, so it may be computed again.
            None => Ok(self.evaluate_as(condition, Type::BOOL)?.bytes() == Some(&[1])),
        }
    }

    /// Runs a statement to its end, and counts its rows.
    pub fn perform(&mut self, id: FragmentId) -> Result<u64> {
        match self.start(id)? {
            Started::Value(_) => Ok(1),
            Started::Rows(rows) => count(rows),
        }
    }

    pub fn open(&mut self, source: &Source) -> Result<Rows> {
        match source {
            Source::Written(id) => Ok(match self.start(*id)? {
                Started::Rows(rows) => rows,
                Started::Value(value) => {
                    Rows::of(self.columns_of(*id), Batch { columns: vec![value.data], rows: 1 })
                }
            }),
            Source::Computed { text, using } => {
                let (sql, values) = self.computed(*text, using)?;
                self.is_host_stale = true;
                let line: Arc<str> = format!("SQL statement \"{sql}\"").into();
                let rows = self.execute(&sql, values).map_err(|error| quoting(error, &line))?;
                Ok(with_context(rows, Some(line)))
            }
        }
    }

    fn columns_of(&self, id: FragmentId) -> Option<Columns> {
        self.compiled[id].as_ref()?.columns.clone()
    }

    fn start(&mut self, id: FragmentId) -> Result<Started> {
        let fragment = &self.definition.program.fragments[id];
        let mut parameters = Parameters::new();
        let is_valid =
            self.compiled[id].as_ref().map_or(Ok(false), |it| self.revalidate(it, &mut parameters))?;
        if !is_valid && fragment.statement.is_planned() {
            let compiled = self.compile(id).map_err(|error| self.quote(id, error))?;
            parameters.clear();
            self.gather(&compiled.reads, &mut parameters)?;
            self.compiled[id] = Some(compiled);
        }
        self.catalog_version = self.engine.catalog_version();
        self.is_host_stale |= self.compiled[id].as_ref().is_none_or(|it| it.is_volatile);
        let Some(compiled) = &mut self.compiled[id] else {
            return self.run_utility(fragment).map(Started::Rows).map_err(|error| self.quote(id, error));
        };
        match &mut compiled.form {
            Form::Constant(value) => Ok(Started::Value(value.clone())),
            Form::Simple(scalar, ty) => {
                match scalar.evaluate(&Bound { host: &*self.host, parameters: &parameters }) {
                    Ok(data) => Ok(Started::Value(Value { ty: *ty, data })),
                    Err(error) if fragment.kind == FragmentKind::Statement => Err(self.quote(id, error)),
                    Err(error) => Err(error),
                }
            }
            Form::Planned(prepared) => {
                let (columns, fetch) =
                    (compiled.columns.clone(), self.engine.open(prepared, parameters.into_vec()));
                let rows = Rows { columns, fetch: fetch.map_err(|error| self.quote(id, error))? };
                Ok(Started::Rows(with_context(rows, self.definition.quotations[id].clone())))
            }
        }
    }

    fn run_utility(&self, fragment: &Fragment) -> Result<Rows> {
        let inner = inner_of(&fragment.statement).map(|inner| self.bind_once(fragment, inner)).transpose()?;
        self.engine.run_utility(&fragment.statement, inner.map(|(bound, _)| bound))
    }

    /// Binds a fragment's statement, or the one inside it, for a single run. Also gives each parameter's variable.
    pub fn bind_once(&self, fragment: &Fragment, statement: &Statement) -> Result<(ForOneRun, Vec<Target>)> {
        let scope = self.scope_of(fragment);
        let plan = scope.bind(statement, &*self.engine.resolver()).map_err(Error::without_offset)?;
        let sources: Vec<_> = scope.reads.into_inner().into_iter().map(|read| read.source).collect();
        let values = sources.iter().map(|source| Ok(self.read(source)?.datum())).collect::<Result<_>>()?;
        Ok(((plan, values), sources))
    }

    fn scope_of(&self, fragment: &Fragment) -> Scope<'_> {
        Scope {
            definition: self.definition,
            slots: self.slots,
            last: fragment.scope,
            reads: Default::default(),
        }
    }

    /// Whether a fragment can run as it was compiled. If so, its locks are held and its parameters gathered.
    fn revalidate(&self, compiled: &Compiled, parameters: &mut Parameters) -> Result<bool> {
        if let Form::Planned(prepared) = &compiled.form {
            self.engine.lock(prepared)?;
        }
        Ok(compiled.catalog_version == self.engine.catalog_version()
            && self.gather(&compiled.reads, parameters)?)
    }

    /// False if a variable no longer has the type that it was bound with.
    pub fn gather(&self, reads: &[Read], parameters: &mut Parameters) -> Result<bool> {
        for read in reads {
            let value = self.read(&read.source)?;
            if value.ty != read.ty {
                return Ok(false);
            }
            parameters.push(value.data);
        }
        Ok(true)
    }

    fn compile(&self, id: FragmentId) -> Result<Compiled> {
        let (fragment, catalog_version) =
            (&self.definition.program.fragments[id], self.engine.catalog_version());
        let scope = self.scope_of(fragment);
        let prepared = self.engine.prepare(&|resolver| scope.bind(&fragment.statement, resolver))?;
        let (reads, columns) = (scope.reads.into_inner(), columns_of(&prepared.plan));
        let mut lone = lone_expression(&prepared.plan).cloned();
        lone.iter_mut().try_for_each(|expr| fold_casts(expr, &*self.host))?;
        let is_volatile = prepared.plan.root.is_volatile();
        let form = match &lone {
            None => Form::Planned(Box::new(prepared)),
            Some(expr) => {
                let scalar = Scalar::compile(expr, &mut NoSubqueries)?;
                if reads.is_empty() && expr.effects().volatility == Volatility::Immutable {
                    let data = scalar.evaluate(&Bound { host: &*self.host, parameters: &[] })?;
                    Form::Constant(Value { ty: expr.ty, data })
                } else {
                    Form::Simple(scalar, expr.ty)
                }
            }
        };
        let may_use_registers =
            matches!(form, Form::Simple(..)) && !is_volatile && fragment.kind != FragmentKind::Statement;
        let shortcut = lone.as_ref().map(|expr| Shortcut::of(expr, may_use_registers)).transpose()?.flatten();
        Ok(Compiled { catalog_version, reads, columns, form, is_volatile, shortcut })
    }

    pub fn quote(&self, id: FragmentId, error: Error) -> Error {
        match &self.definition.quotations[id] {
            Some(line) => quoting(error, line),
            None => error.without_offset(),
        }
    }
}

/// The line of context for an error in a fragment. An SQL function gives only the statement's number.
pub(crate) fn quotation(fragment: &Fragment, language: Language) -> Option<Arc<str>> {
    let kind = match fragment.kind {
        FragmentKind::Statement => "SQL statement",
        FragmentKind::Expression => "PL/pgSQL expression",
        FragmentKind::Assignment => "PL/pgSQL assignment",
    };
    (language == Language::PlPgSql).then(|| format!("{kind} \"{}\"", fragment.text).into())
}

/// As in PostgreSQL, an error that points into the text does not have it as context. One about a record's state
/// points nowhere.
fn quoting(error: Error, line: &str) -> Error {
    let points_into_text = error.offset.is_some() && error.code != OBJECT_NOT_IN_PREREQUISITE_STATE;
    let error = error.without_offset();
    if points_into_text { error } else { error.context(line) }
}

fn with_context(Rows { columns, mut fetch }: Rows, line: Option<Arc<str>>) -> Rows {
    let fetch = move |max_rows| fetch(max_rows).map_err(|error| line.iter().fold(error, Error::context));
    Rows { columns, fetch: Box::new(fetch) }
}

pub(crate) fn count(mut rows: Rows) -> Result<u64> {
    std::iter::from_fn(|| (rows.fetch)(BATCH_ROWS).transpose()).map(|batch| Ok(batch?.rows as u64)).sum()
}

/// The query in CREATE TABLE AS or EXPLAIN, or a CALL itself.
pub(crate) fn inner_of(statement: &Statement) -> Option<&Statement> {
    match statement {
        Statement::Call(_) => return Some(statement),
        Statement::CreateTableAs(create) => Some(&create.source),
        Statement::Explain { statement, .. } => Some(&**statement),
        _ => None,
    }
    .filter(|inner| inner.is_planned())
}

pub(crate) fn columns_of(plan: &Plan) -> Option<Columns> {
    Some(plan.outputs.as_ref()?.iter().map(|output| (output.name.clone(), output.ty)).collect())
}

/// A literal is often cast to the type of the variable beside it. A cast that fails is left to fail in its turn.
fn fold_casts(expr: &mut Expr, host: &dyn Host) -> Result<()> {
    stack::check_depth()?;
    expr.args.iter_mut().try_for_each(|arg| fold_casts(arg, host))?;
    if let (ExprOp::Cast { .. }, [Expr { op: ExprOp::Constant(_), .. }]) = (&expr.op, &expr.args[..])
        && expr.effects().volatility == Volatility::Immutable
        && !expr.ty.holds_domain()
        && let Ok(value) = stampede_eval::constant(expr, host)
    {
        *expr = Expr::constant(value, expr.ty);
    }
    Ok(())
}

/// The expression of a plan that does nothing but compute it.
fn lone_expression(plan: &Plan) -> Option<&Expr> {
    let (Operator::Compute(computed), Some([output])) = (&plan.root.op, plan.outputs.as_deref()) else {
        return None;
    };
    let [(column, expr)] = computed.as_slice() else { return None };
    let is_lone = plan.root.inputs == [Node::single_row()] && *column == output.column;
    (is_lone && !expr.has_subquery()).then_some(expr)
}

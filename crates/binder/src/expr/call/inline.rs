//! Puts the expression or the query that a simple SQL function consists of in the place of its call.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_catalog::{Function, Language, Object};
use stampede_functions::{Parallel, Volatility};
use stampede_plan::{Expr, ExprOp, Node, Operator, SetCall};
use stampede_syntax::ast::{self, QueryBody, Statement};
use stampede_syntax::{Header, parse_sql_function};
use stampede_types::Type;

use crate::Intent;
use crate::binder::{Binder, Relation};
use crate::clause::Clause;
use crate::expr::{Term, any_of, is_repeatable};
use crate::privileges::Reader;
use crate::scope::Level;
use crate::stored::Naming;
use crate::variables::{Outside, Variables};

/// Functions that each call the next several times would otherwise grow a statement without bound.
const MAX_INLINED_CALLS: usize = 1000;

/// Classes of SQLSTATE: unsupported features, bad literals, unknown schemas, and syntax, names and privileges.
const FAULTS_OF_TEXT: [&str; 4] = ["0A", "22", "3F", "42"];

pub(crate) struct Arguments {
    function: Arc<Function>,
    values: Vec<Expr>,
}

impl Variables for Arguments {
    fn named(&self, names: &[String]) -> Result<Option<Expr>> {
        let name = match names {
            [name] => name,
            [label, name] if *label == self.function.name => name,
            _ => return Ok(None),
        };
        Ok(self
            .function
            .inputs()
            .zip(&self.values)
            .find(|(input, _)| input.name == *name)
            .map(|it| it.1.clone()))
    }

    fn numbered(&self, position: usize) -> Result<Option<Expr>> {
        Ok(self.values.get(position).cloned())
    }
}

impl Binder<'_> {
    /// `None` if the function must be called. Whatever is wrong with its body is then found as it runs.
    pub(in crate::expr) fn inline(&mut self, function: &Arc<Function>, args: &[Expr]) -> Option<Expr> {
        let is_plain =
            !function.returns_set && function.outputs().next().is_none() && !function.result.is_record();
        if !is_plain || !self.may_inline(function, args) {
            return None;
        }
        let expr = only_expression(only_query(function)?)?;
        // This clause takes no aggregate, window, set or subquery.
        let levels = vec![Level { clause: Clause::Check, ..Level::default() }];
        let body = self.within(function, args, levels, |binder| {
            let term = binder.expr(&expr)?;
            binder.assign(term, function.result, |_, _| Error::internal("the body has another type"))
        });
        let inputs = args.iter().map(|arg| arg.effects().volatility);
        let body = body
            .ok()
            .filter(|body| body.effects().volatility <= inputs.fold(function.volatility, Ord::max))?;
        let unguarded = args.iter().filter(|arg| function.is_strict && !is_null_with(&body, arg));
        let tests: Vec<_> = unguarded.map(|arg| arg.clone().tested_for_null()).collect();
        let ty = body.ty;
        Some(if tests.is_empty() {
            body
        } else {
            Expr::new(ExprOp::Case, [any_of(tests), Expr::null(ty), body], ty)
        })
    }

    /// The rows of a function in FROM, as a subquery that the planner can see into, and a value of each of `types`.
    /// `None` if the function must be called.
    pub(crate) fn inline_set(&mut self, call: &SetCall, types: &[Type]) -> Result<Option<(Node, Vec<Expr>)>> {
        let Some(oid) = call.routine.function.defined_oid() else { return Ok(None) };
        let Object::Function(function) = self.resolver.object(oid, Intent::Read)? else { return Ok(None) };
        let is_plain =
            function.volatility != Volatility::Volatile && !function.is_strict && !function.is_generic();
        let may_inline = is_plain && !function.result.is_domain() && self.may_inline(&function, &call.args);
        let Some(query) = may_inline.then(|| only_query(&function)).flatten() else { return Ok(None) };
        let body = self.within(&function, &call.args, Vec::new(), |binder| {
            let relation = binder.as_reader(Reader::CurrentRole, |binder| binder.query(&query))?;
            let Relation { node, fields } = binder.settle(relation)?;
            let is_whole_row = matches!(&fields[..], [only] if only.value.ty.is_record());
            let fits = fields.len() == types.len()
                && !is_whole_row
                && !has_grouping_sets(&node)
                && !node.is_volatile();
            let values = fields.into_iter().zip(types).map(|(field, &ty)| {
                binder.assign(Term::new(field.value, 0), ty, |_, _| {
                    Error::internal("the body has another type")
                })
            });
            Ok(values.collect::<Result<_>>().ok().filter(|_| fits).map(|values| (node, values)))
        });
        // What is wrong with the text is found if the function runs. A failure to get a lock must not be lost.
        body.or_else(
            |error| if FAULTS_OF_TEXT.contains(&&error.code.as_str()[..2]) { Ok(None) } else { Err(error) },
        )
    }

    fn may_inline(&self, function: &Arc<Function>, args: &[Expr]) -> bool {
        function.language == Language::Sql
            && function.result != Type::VOID
            && !function.changes_session()
            && self.inlined_calls.is_some_and(|calls| calls < MAX_INLINED_CALLS)
            && !self.expanding.contains(&function.oid)
            && self.resolver.may_execute(function)
            && args.iter().all(is_repeatable)
    }

    /// Runs `bind` on a function's body, whose parameters stand for `args`.
    fn within<T>(
        &mut self,
        function: &Arc<Function>,
        args: &[Expr],
        levels: Vec<Level>,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.inlined_calls = self.inlined_calls.map(|calls| calls + 1);
        self.forbids_workers |= function.parallel == Parallel::Unsafe;
        let naming = function.references.clone().map_or(Naming::Current, Naming::Recorded);
        let arguments = Outside::Arguments(Arguments { function: function.clone(), values: args.to_vec() });
        self.expanding.push(function.oid);
        // To the body, the caller's columns are constants, and of no level.
        let mentions = std::mem::take(&mut self.mentions);
        let body = self.apart(levels, naming, arguments, bind);
        self.mentions = mentions;
        self.expanding.pop();
        body
    }
}

/// A set that leaves a key out makes NULL of whatever equals the key, which two arguments or a literal might.
fn has_grouping_sets(body: &Node) -> bool {
    let mut found = false;
    body.walk(&mut |node| found |= matches!(&node.op, Operator::Aggregate(it) if it.sets.is_some()));
    found
}

fn only_query(function: &Function) -> Option<ast::Query> {
    let header =
        Header { name: "", parameters: &[], has_outputs: false, returns_set: false, returns_void: false };
    let [fragment] = parse_sql_function(&function.source, header).ok()?.fragments.try_into().ok()?;
    if let Statement::Query(query) = fragment.statement { Some(*query) } else { None }
}

/// The expression of a query that is `SELECT expr` and no more.
fn only_expression(query: ast::Query) -> Option<ast::Expr> {
    let is_bare = query.is_bare();
    let QueryBody::Select(select) = query.body else { return None };
    let has_clauses = !(select.from.is_empty() && select.group_by.is_empty() && select.windows.is_empty())
        || select.filter.is_some()
        || select.having.is_some();
    let [target] = select.targets.try_into().ok()?;
    (is_bare && !has_clauses).then_some(target.expr)
}

/// Whether `expr` is sure to be NULL when `part` is.
fn is_null_with(expr: &Expr, part: &Expr) -> bool {
    let is_strict = match &expr.op {
        ExprOp::Call(routine) => routine.function.is_strict,
        op => matches!(op, ExprOp::Cast { .. } | ExprOp::Not),
    };
    expr == part || is_strict && expr.args.iter().any(|arg| is_null_with(arg, part))
}

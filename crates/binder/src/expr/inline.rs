//! Puts the expression that a simple SQL function consists of in the place of its call.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_catalog::{Function, Language};
use stampede_functions::Parallel;
use stampede_plan::{Expr, ExprOp};
use stampede_syntax::ast::{self, QueryBody, Statement};
use stampede_syntax::{Header, parse_sql_function};
use stampede_types::Type;

use super::{any_of, is_repeatable};
use crate::binder::Binder;
use crate::clause::Clause;
use crate::scope::Level;
use crate::stored::Naming;
use crate::variables::{Outside, Variables};

/// Functions that each call the next several times would otherwise grow a statement without bound.
const MAX_INLINED_CALLS: usize = 1000;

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
    pub(super) fn inline(&mut self, function: &Arc<Function>, args: &[Expr]) -> Option<Expr> {
        let is_plain = function.language == Language::Sql
            && !function.returns_set
            && !function.changes_session()
            && self.resolver.may_execute(function)
            && function.outputs().next().is_none()
            && !function.result.is_record()
            && function.result != Type::VOID;
        let may_inline = self.inlined_calls.is_some_and(|calls| calls < MAX_INLINED_CALLS);
        if !is_plain
            || !may_inline
            || self.expanding.contains(&function.oid)
            || !args.iter().all(is_repeatable)
        {
            return None;
        }
        let expr = only_expression(function)?;
        self.inlined_calls = self.inlined_calls.map(|calls| calls + 1);
        let naming = function.references.clone().map_or(Naming::Current, Naming::Recorded);
        let arguments = Outside::Arguments(Arguments { function: function.clone(), values: args.to_vec() });
        // This clause takes no aggregate, window, set or subquery.
        let levels = vec![Level { clause: Clause::Check, ..Level::default() }];
        self.expanding.push(function.oid);
        let body = self.apart(levels, naming, arguments, |binder| {
            let term = binder.expr(&expr)?;
            binder.assign(term, function.result, |_, _| Error::internal("the body has another type"))
        });
        self.expanding.pop();

        let inputs = args.iter().map(|arg| arg.effects().volatility);
        let body = body
            .ok()
            .filter(|body| body.effects().volatility <= inputs.fold(function.volatility, Ord::max))?;
        self.forbids_workers |= function.parallel == Parallel::Unsafe;
        let unguarded = args.iter().filter(|arg| function.is_strict && !is_null_with(&body, arg));
        let tests: Vec<_> = unguarded.map(|arg| arg.clone().tested_for_null()).collect();
        let ty = body.ty;
        Some(if tests.is_empty() {
            body
        } else {
            Expr::new(ExprOp::Case, [any_of(tests), Expr::null(ty), body], ty)
        })
    }
}

/// The expression of a body that is `SELECT expr` and no more.
fn only_expression(function: &Function) -> Option<ast::Expr> {
    let header =
        Header { name: "", parameters: &[], has_outputs: false, returns_set: false, returns_void: false };
    let [fragment] = parse_sql_function(&function.source, header).ok()?.fragments.try_into().ok()?;
    let Statement::Query(query) = fragment.statement else { return None };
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

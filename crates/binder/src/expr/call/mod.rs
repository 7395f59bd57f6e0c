//! Calls of functions and operators.

pub(super) mod built_in;
pub(super) mod defined;
pub(super) mod inline;
pub(super) mod json;
pub(super) mod procedure;
pub(super) mod recipe;

use stampede_base::sqlstate::{INVALID_SCHEMA_NAME, UNDEFINED_COLUMN, UNDEFINED_FUNCTION, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result};
use stampede_functions::{
    Body, Comparison, Resolved, overloads, resolve_function, resolve_operator, resolve_spread,
};
use stampede_plan::{Expr, ExprOp, Routine};
use stampede_syntax::ast;
use stampede_types::Type;

use super::Term;
use crate::binder::Binder;

/// A chosen routine, with its arguments cast to the types that it takes.
pub(crate) struct Applied {
    pub routine: Routine,
    pub args: Vec<Expr>,
    pub result: Type,
}

impl Applied {
    pub fn into_expr(self) -> Expr {
        Expr::new(ExprOp::Call(self.routine), self.args, self.result)
    }
}

impl Binder<'_> {
    pub fn function(&mut self, name: &str, args: Vec<Term>) -> Result<Applied> {
        self.apply(resolve_function(name, &types_of(&args))?, args)
    }

    pub fn operator(&mut self, symbol: &str, operands: Vec<Term>) -> Result<Applied> {
        self.apply(resolve_operator(symbol, &types_of(&operands))?, operands)
    }

    pub fn binary(&mut self, symbol: &str, left: Term, right: Term) -> Result<Expr> {
        self.operator(symbol, vec![left, right]).map(Applied::into_expr)
    }

    /// The name of an operator. All of them live in `pg_catalog`.
    pub fn builtin_name<'n>(&self, name: &'n ast::QualifiedName) -> Result<&'n str> {
        match name.schema() {
            None | Some("pg_catalog") => Ok(&name.name),
            Some(schema) if self.resolver.has_schema(schema) => {
                Err(Error::new(UNDEFINED_FUNCTION, format!("function {name} does not exist")))
            }
            Some(schema) => {
                Err(Error::new(INVALID_SCHEMA_NAME, format!("schema \"{schema}\" does not exist")))
            }
        }
    }

    pub(super) fn call(&mut self, call: &ast::Call) -> Result<Expr> {
        let name = &call.name.name;
        if name == "merge_action" && call.args.is_empty() {
            return self.merge_action();
        }
        if call.within_group {
            return self.within_group_call(self.builtin_name(&call.name)?, call);
        }
        let marks = self.level().calls.marks();
        let args = self.exprs(&call.args)?;
        let (defined, applied) = match (self.defined_function(call, &args)?, args.as_slice()) {
            (Some((function, applied)), _) => (Some(function), applied),
            (_, [arg])
                if overloads(name).is_empty()
                    && let Some(field) = self.find_field(&arg.expr, name) =>
            {
                return Ok(field);
            }
            (_, [arg])
                if overloads(name).is_empty()
                    && let Some(ty) = self.type_called(&call.name) =>
            {
                return self.called_cast(name, arg.clone(), ty);
            }
            _ => (None, self.built_in_function(call, args)?),
        };
        if defined.is_none() {
            self.check_built_in(applied.routine.function)?;
        }
        let wrong = |message: String| Err(Error::new(WRONG_OBJECT_TYPE, message));
        match (&applied.routine.function.body, &call.over) {
            _ if applied.routine.function.is_ordered_set() => {
                wrong(format!("WITHIN GROUP is required for ordered-set aggregate {name}"))
            }
            (Body::Aggregate(_) | Body::Composed { .. }, _) if applied.args.is_empty() && !call.star => {
                wrong(format!("{name}(*) must be used to call a parameterless aggregate function"))
            }
            (Body::Aggregate(_) | Body::Composed { .. }, None) => self.aggregate_call(call, applied, marks),
            (Body::Aggregate(_) | Body::Composed { .. } | Body::Window(_), Some(over)) => {
                self.window_call(call, over, applied, marks)
            }
            (Body::Window(_), None) => wrong(format!("window function {name} requires an OVER clause")),
            (_, Some(_)) => wrong(format!(
                "OVER specified, but {name} is not a window function nor an aggregate function"
            )),
            _ if let Some(clause) = aggregate_clause(call) => {
                wrong(format!("{clause} specified, but {name} is not an aggregate function"))
            }
            _ if applied.routine.function.returns_set() => self.set_call(applied),
            _ if self.is_for_storing() => Ok(applied.into_spelled(call, defined.as_deref())),
            _ => {
                let inlined = defined.and_then(|function| self.inline(&function, &applied.args));
                Ok(inlined.unwrap_or_else(|| applied.into_expr()))
            }
        }
    }

    pub fn built_in_function(&mut self, call: &ast::Call, args: Vec<Term>) -> Result<Applied> {
        let name = &call.name.name;
        if call.variadic {
            self.apply(resolve_spread(name, &types_of(&args))?, args)
        } else if call.arg_names.is_empty() || overloads(name).is_empty() {
            self.function(&json::function_of(call, &args), args)?.with_returned_type()
        } else {
            self.function(name, built_in::in_position(call, args)?)
        }
    }

    /// As [`Self::explain_missing_field`], for `table.name`.
    pub(super) fn explain_missing_column(&mut self, names: &[String], offset: u32, error: Error) -> Error {
        match names {
            [table @ .., _, name] if error.code == UNDEFINED_COLUMN => {
                match self.whole_row(&names[..=table.len()], offset) {
                    Ok(row) => self.explain_missing_field(row.ty, name, error),
                    Err(_) => error,
                }
            }
            _ => error,
        }
    }

    /// PostgreSQL reads a field that is missing as a call of the function of that name.
    pub(super) fn explain_missing_field(&mut self, of: Type, name: &str, error: Error) -> Error {
        let defined = self.functions_named(&ast::QualifiedName::bare(name, 0)).unwrap_or_default();
        let is_defined = defined.iter().any(|it| it.inputs().next().is_some_and(|first| first.ty == of));
        if is_defined || resolve_function(name, &[of]).is_ok() {
            Error::unsupported("calling a function as a field").hint(format!("Write {name}(…) instead."))
        } else {
            error
        }
    }

    fn apply(&mut self, resolved: Resolved, args: Vec<Term>) -> Result<Applied> {
        let args = args.into_iter().zip(resolved.arguments).map(|(arg, ty)| match ty {
            Type::UNKNOWN => self.of_any_type(arg),
            _ => self.coerce(arg, ty),
        });
        let args = args.collect::<Result<Vec<_>>>()?;
        let comparison = resolved.function.comparison;
        if let (Some(_), [left, right]) = (comparison, &args[..]) {
            super::row::check_comparable(left.ty, right.ty)?;
        }
        let is_ordering = comparison.is_some_and(Comparison::needs_order);
        let collation =
            if is_ordering { self.ordering_collation_of(&args)? } else { self.collation_of(&args)? };
        let routine = Routine { function: resolved.function, collation };
        Ok(Applied { routine, args, result: resolved.result })
    }
}

fn types_of(terms: &[Term]) -> Vec<Type> {
    terms.iter().map(|term| term.expr.ty).collect()
}

/// The first part of a call that only an aggregate may have.
fn aggregate_clause(call: &ast::Call) -> Option<String> {
    if call.star {
        return Some(format!("{}(*)", call.name));
    }
    let clauses = [
        (call.distinct, "DISTINCT"),
        (!call.order_by.is_empty(), "ORDER BY"),
        (call.filter.is_some(), "FILTER"),
    ];
    clauses.into_iter().find(|&(is_present, _)| is_present).map(|(_, clause)| clause.into())
}

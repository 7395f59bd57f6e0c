//! Casts.

use stampede_base::sqlstate::{CANNOT_COERCE, DATATYPE_MISMATCH};
use stampede_base::{Error, Result};
use stampede_catalog::Column;
use stampede_functions::cast::{self, Cast, Context};
use stampede_functions::common_type;
use stampede_plan::{Expr, ExprOp, Spelling};
use stampede_syntax::ast;
use stampede_types::Type;

use super::Term;
use crate::binder::Binder;

impl Binder<'_> {
    /// Casts `term` if `context` allows it. Otherwise `refusal` is given both types, without modifiers.
    pub(super) fn convert(
        &mut self,
        term: Term,
        to: Type,
        context: Context,
        refusal: impl FnOnce(Type, Type) -> Error,
    ) -> Result<Expr> {
        let offset = term.offset;
        let expr = if term.expr.ty == Type::UNKNOWN && to != Type::UNKNOWN {
            let value = self.give_type(term, to.base())?;
            if to.holds_domain() {
                return Ok(checked(value, to, context));
            }
            value
        } else if term.expr.op == ExprOp::Row && term.expr.ty.is_anonymous_record() && is_composite(to) {
            let fields = self.fields_as_written(term);
            let row = self.composite(fields, to, context)?;
            if context == Context::Explicit { row } else { self.spelled(row, || Spelling::Untyped) }
        } else {
            term.expr
        };
        if expr.ty == to {
            return Ok(expr);
        }
        match cast::find(expr.ty, to, context) {
            Some(cast) => {
                Ok(Expr::new(ExprOp::Cast { cast, is_explicit: context == Context::Explicit }, [expr], to))
            }
            None => Err(refusal(expr.ty.without_modifier(), to.without_modifier()).at(offset)),
        }
    }

    /// Casts to a type that resolution chose.
    pub fn coerce(&mut self, term: Term, to: Type) -> Result<Expr> {
        self.convert(term, to, Context::Implicit, |from, to| {
            Error::new(CANNOT_COERCE, format!("could not convert type {from} to {to}"))
        })
    }

    pub fn assign(
        &mut self,
        term: Term,
        to: Type,
        refusal: impl FnOnce(Type, Type) -> Error,
    ) -> Result<Expr> {
        self.convert(term, to, Context::Assignment, refusal)
    }

    pub fn assign_to_column(&mut self, term: Term, column: &Column, what: &str) -> Result<Expr> {
        self.assign(term, column.ty, |from, to| {
            Error::new(
                DATATYPE_MISMATCH,
                format!("column \"{}\" is of type {to} but {what} is of type {from}", column.name),
            )
            .hint("You will need to rewrite or cast the expression.")
        })
    }

    pub fn argument_of(&mut self, construct: &str, term: Term, to: Type) -> Result<Expr> {
        self.assign(term, to, |from, to| {
            Error::new(
                DATATYPE_MISMATCH,
                format!("argument of {construct} must be type {to}, not type {from}"),
            )
        })
    }

    /// Where nothing asks for a type, an unknown one is text.
    pub fn resolved(&mut self, term: Term) -> Result<Expr> {
        if term.expr.ty != Type::UNKNOWN {
            return Ok(term.expr);
        }
        let deduced = match term.expr.op {
            ExprOp::Parameter(number) => {
                Some(self.parameters.types[number]).filter(|&ty| ty != Type::UNKNOWN)
            }
            _ => None,
        };
        if let (ExprOp::Parameter(number), None) = (&term.expr.op, deduced) {
            self.parameters.defaulted.insert(*number);
        }
        self.give_type(term, deduced.unwrap_or(Type::TEXT))
    }

    /// Casts the values of a CASE, a UNION or the like to their common type.
    pub fn unify(&mut self, construct: &str, terms: Vec<Term>) -> Result<(Vec<Expr>, Type)> {
        let types: Vec<_> = terms.iter().map(|term| term.expr.ty).collect();
        let ty = common_type(construct, &types).map_err(|error| {
            // The culprit is the first value whose category differs from that of the first typed one.
            let mut typed = terms.iter().filter(|term| term.expr.ty != Type::UNKNOWN);
            let category = typed.next().map(|term| term.expr.ty.category());
            match typed.find(|term| Some(term.expr.ty.category()) != category) {
                Some(culprit) => error.at(culprit.offset),
                None => error,
            }
        })?;
        Ok((terms.into_iter().map(|term| self.coerce(term, ty)).collect::<Result<_>>()?, ty))
    }

    pub(super) fn written_cast(&mut self, operand: &ast::Expr, to: &ast::TypeName) -> Result<Expr> {
        let to = self.type_named(to)?;
        let term = match &operand.kind {
            ast::ExprKind::Array(elements) if to.is_array => {
                Term::new(self.array(elements, Some(to.base_element().array()))?, operand.offset)
            }
            ast::ExprKind::Row(fields) if is_composite(to) => {
                let fields = self.row_fields(fields)?;
                Term::new(self.composite(fields, to, Context::Explicit)?, operand.offset)
            }
            _ => self.expr(operand)?,
        };
        self.explicit_cast(term, to)
    }

    pub(super) fn explicit_cast(&mut self, term: Term, to: Type) -> Result<Expr> {
        let from = term.expr.ty.without_modifier();
        if from != Type::UNKNOWN
            && term.expr.ty != to
            && cast::find(term.expr.ty, to, Context::Explicit).is_none()
        {
            // Without a position of its own, this points at the cast and not at its operand.
            return Err(Error::new(
                CANNOT_COERCE,
                format!("cannot cast type {from} to {}", to.without_modifier()),
            ));
        }
        self.convert(term, to, Context::Explicit, |_, _| Error::internal("a cast was lost"))
    }
}

/// `value` as a `to`, once the domains in it have been enforced.
pub(crate) fn checked(value: Expr, to: Type, context: Context) -> Expr {
    Expr::new(
        ExprOp::Cast { cast: Cast::checked(context), is_explicit: context == Context::Explicit },
        [value],
        to,
    )
}

/// A domain's value as a value of its base type.
pub(super) fn unwrapped(value: Expr) -> Expr {
    if !value.ty.is_domain() {
        return value;
    }
    let base = if value.ty.is_array { value.ty.base_element().array() } else { value.ty.base() };
    Expr::new(ExprOp::Cast { cast: Cast::Relabel, is_explicit: false }, [value], base)
}

fn is_composite(ty: Type) -> bool {
    ty.is_record() && !ty.is_anonymous_record()
}

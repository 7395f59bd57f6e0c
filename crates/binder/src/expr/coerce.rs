//! Type names and casts.

use stampede_base::sqlstate::{CANNOT_COERCE, DATATYPE_MISMATCH, UNDEFINED_OBJECT};
use stampede_base::{Error, Result};
use stampede_catalog::Column;
use stampede_functions::cast::{self, Context};
use stampede_functions::common_type;
use stampede_plan::{Expr, ExprOp};
use stampede_syntax::ast;
use stampede_types::Type;

use super::Term;
use crate::binder::Binder;

/// Types that PostgreSQL has built in and Stampede does not, so that naming one is refused as such.
const UNBUILT_TYPES: &str = "aclitem bit box cid cidr circle datemultirange daterange inet \
    int4multirange int4range int8multirange int8range json jsonb jsonpath line lseg macaddr macaddr8 money \
    nummultirange numrange path pg_snapshot point polygon refcursor regconfig \
    regdictionary timetz tsmultirange tsquery \
    tsrange tstzmultirange tstzrange tsvector txid_snapshot varbit xid8 xml";

pub fn resolve_type(written: &ast::TypeName) -> Result<Type> {
    let name = &written.name;
    let is_builtin = name.schema().is_none_or(|schema| schema == "pg_catalog");
    match Type::lookup(&name.name, &written.modifiers).map_err(|error| error.at(name.offset))? {
        Some(ty) if is_builtin => Ok(if written.is_array { ty.array() } else { ty }),
        _ if is_builtin && UNBUILT_TYPES.split(' ').any(|unbuilt| unbuilt == name.name) => {
            Err(Error::unsupported(format!("type {}", name.name)).at(name.offset))
        }
        _ => {
            let brackets = if written.is_array { "[]" } else { "" };
            Err(Error::new(UNDEFINED_OBJECT, format!("type \"{name}{brackets}\" does not exist"))
                .at(name.offset))
        }
    }
}

impl Binder<'_> {
    /// Casts `term` if `context` allows it. Otherwise `refusal` is given both types, without modifiers.
    fn convert(
        &mut self,
        term: Term,
        to: Type,
        context: Context,
        refusal: impl FnOnce(Type, Type) -> Error,
    ) -> Result<Expr> {
        let offset = term.offset;
        let expr = if term.expr.ty == Type::UNKNOWN && to != Type::UNKNOWN {
            self.give_type(term, to)?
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
        let to = resolve_type(to)?;
        let term = match &operand.kind {
            ast::ExprKind::Array(elements) if to.is_array => {
                Term::new(self.array(elements, Some(to))?, operand.offset)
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

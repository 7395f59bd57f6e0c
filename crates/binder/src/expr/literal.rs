//! Literals and parameters.

use stampede_base::sqlstate::{AMBIGUOUS_PARAMETER, UNDEFINED_PARAMETER};
use stampede_base::{Error, Result};
use stampede_functions::cast::Context;
use stampede_plan::{Expr, ExprOp};
use stampede_syntax::ast::{Literal, SessionValue};
use stampede_types::{Category, Codec, Formats, Kind, Type};
use stampede_vector::Datum;

use super::Term;
use crate::binder::Binder;
use crate::clause::Clause;

/// The protocol counts parameters in 16 bits.
const MAX_PARAMETERS: usize = u16::MAX as usize;

/// The words that make a date or time depend on when it is read.
const RELATIVE_TIMES: [&str; 4] = ["now", "today", "tomorrow", "yesterday"];

impl Binder<'_> {
    pub(super) fn literal(&mut self, literal: &Literal, offset: u32) -> Result<Expr> {
        let (value, ty) = match literal {
            Literal::Null => return Ok(Expr::null(Type::UNKNOWN)),
            Literal::Bool(value) => return Ok(Expr::boolean(*value)),
            Literal::Bits(digits) => {
                (Codec::new(Type::BIT).parse_datum(digits, &Formats::default())?, Type::BIT)
            }
            Literal::Integer(value) => match i32::try_from(*value) {
                Ok(value) => (Datum::from_fixed(value), Type::INT4),
                Err(_) => (Datum::from_fixed(*value), Type::INT8),
            },
            Literal::Numeric(text) => (self.parse(text, Type::NUMERIC)?, Type::NUMERIC),
            Literal::String(text) => (Datum::from_bytes(text.as_bytes()), Type::UNKNOWN),
        };
        if self.parameters.lift_literals && self.may_lift_literal() {
            self.parameters.literal_offsets.push(offset);
            self.parameters.types.push(ty);
            return Ok(Expr::new(ExprOp::Parameter(self.parameters.types.len() - 1), [], ty));
        }
        Ok(Expr::constant(value, ty))
    }

    pub(super) fn parameter(&mut self, number: u32) -> Result<Expr> {
        let count = number as usize;
        if let Some((variables, position)) = self.variables().zip(count.checked_sub(1))
            && let Some(value) = variables.numbered(position)?
        {
            return Ok(value);
        }
        if self.variables().is_some()
            || !self.parameters.are_allowed
            || !(1..=MAX_PARAMETERS).contains(&count)
        {
            return Err(Error::new(UNDEFINED_PARAMETER, format!("there is no parameter ${number}")));
        }
        let types = &mut self.parameters.types;
        types.resize(types.len().max(count), Type::UNKNOWN);
        let (ty, value) = (types[count - 1], Expr::new(ExprOp::Parameter(count - 1), [], types[count - 1]));
        Ok(if ty.holds_domain() { super::checked(value, ty, Context::Implicit) } else { value })
    }

    /// Gives a literal or a parameter of unknown type the type `to`, without its modifier. Only an interval
    /// keeps that, as its fields decide how the text is read.
    pub(super) fn give_type(&mut self, term: Term, to: Type) -> Result<Expr> {
        let ty = if to.kind == Kind::Interval { to } else { to.without_modifier() };
        match &term.expr.op {
            ExprOp::Parameter(number) => {
                let ty = if self.parameters.lift_literals { ty } else { ty.without_modifier() };
                let known = std::mem::replace(&mut self.parameters.types[*number], ty);
                if known != Type::UNKNOWN && known != ty {
                    let message = format!("inconsistent types deduced for parameter ${}", number + 1);
                    return Err(Error::new(AMBIGUOUS_PARAMETER, message)
                        .detail(format!("{known} versus {ty}"))
                        .at(term.offset));
                }
                Ok(Expr { ty, ..term.expr })
            }
            ExprOp::Constant(text) => {
                let text = text.bytes().map(String::from_utf8_lossy);
                let value = text
                    .map(|text| self.parse(&text, ty))
                    .transpose()
                    .map_err(|error| error.at(term.offset))?;
                Ok(Expr::constant(value.unwrap_or(Datum::NULL), ty))
            }
            _ => Err(Error::internal("only a literal or a parameter has an unknown type")),
        }
    }

    pub(super) fn session_value(&mut self, value: SessionValue) -> Result<Expr> {
        let args = value.precision().map(|digits| Term::new(Expr::integer(digits), 0));
        Ok(self.function(value.keyword(), args.into_iter().collect())?.into_expr())
    }

    fn may_lift_literal(&self) -> bool {
        let mut clauses =
            self.levels.iter().map(|level| level.clause).filter(|&clause| clause != Clause::From);
        self.parameters.types.len() < MAX_PARAMETERS && clauses.all(|clause| clause.lifts_literals())
    }

    fn parse(&mut self, text: &str, ty: Type) -> Result<Datum> {
        if ty.element().category() == Category::DateTime {
            let text = text.to_ascii_lowercase();
            self.depends_on_time |= RELATIVE_TIMES.iter().any(|word| text.contains(word));
        }
        let formats = self.resolver.host().formats();
        self.literal_value(text, ty, || Codec::new(ty).parse_datum(text, formats))
    }
}

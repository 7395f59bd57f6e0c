//! What the functions behind SQL/JSON's syntax need that overloads cannot say.

use std::borrow::Cow;

use stampede_base::sqlstate::{CANNOT_COERCE, DATATYPE_MISMATCH, FEATURE_NOT_SUPPORTED};
use stampede_base::{Error, Result};
use stampede_functions::cast::{self, Context};
use stampede_plan::Expr;
use stampede_syntax::ast::{self, JsonForm};
use stampede_types::{Kind, Type};

use crate::expr::{Applied, Term};

/// The positions of the defaults for ON EMPTY and ON ERROR.
const DEFAULTS: [usize; 2] = [5, 7];

/// The function that a call means. Without RETURNING, a constructor makes `jsonb` if it is given any.
pub(in crate::expr) fn function_of<'c>(call: &'c ast::Call, args: &[Term]) -> Cow<'c, str> {
    let is_jsonb = |arg: &Term| arg.expr.ty.base() == Type::JSONB;
    match call.json_form {
        Some(JsonForm { is_typed: false, .. }) if args.iter().any(is_jsonb) => {
            call.name.name.replacen("json_", "jsonb_", 1).into()
        }
        _ => Cow::Borrowed(&call.name.name),
    }
}

impl Applied {
    /// JSON_VALUE and its kin return the type of their first argument, which is there for nothing else.
    pub(in crate::expr) fn with_returned_type(mut self) -> Result<Self> {
        if !matches!(self.routine.function.name, "json_exists" | "json_value" | "json_query") {
            return Ok(self);
        }
        let ty = self.args[0].ty;
        if ty.is_anonymous_record() || ty.polymorphic().is_some() || ty.kind == Kind::Void {
            let message = "returning pseudo-types is not supported in SQL/JSON functions";
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
        }
        for default in DEFAULTS.map(|position| &self.args[position]) {
            if default.has_subquery() || !default.columns().is_empty() {
                let message =
                    "can only specify a constant, non-aggregate function, or operator expression for DEFAULT";
                return Err(Error::new(DATATYPE_MISMATCH, message));
            } else if default.is_volatile() {
                return Err(Error::unsupported("a volatile DEFAULT in an SQL/JSON function"));
            } else if cast::find(default.ty, ty, Context::Explicit).is_none() {
                let message = format!("cannot cast behavior expression of type {} to {ty}", default.ty);
                return Err(Error::new(CANNOT_COERCE, message));
            }
        }
        // A cast to a domain would refuse the NULL.
        self.args[0] = Expr::null(ty);
        Ok(Self { result: ty, ..self })
    }
}

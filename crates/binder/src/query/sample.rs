//! TABLESAMPLE, which is a filter on the ids of a table's rows.

use stampede_base::sqlstate::{
    DATATYPE_MISMATCH, FEATURE_NOT_SUPPORTED, INVALID_TABLESAMPLE_ARGUMENT, UNDEFINED_OBJECT,
};
use stampede_base::{Error, Result};
use stampede_plan::{Expr, Node};
use stampede_syntax::ast;
use stampede_types::Type;

use crate::binder::Binder;
use crate::clause::Clause;
use crate::expr::Term;
use crate::range::Range;

impl Binder<'_> {
    /// The condition that picks the sample from `range`.
    pub(super) fn sample(&mut self, sample: &ast::Sample, range: &Range) -> Result<Expr> {
        let Some(table) = range.table.as_ref().filter(|table| table.table.file.is_some()) else {
            let message = "TABLESAMPLE clause can only be applied to tables and materialized views";
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message).at(sample.table.name.offset));
        };
        let (method, offset) = (self.builtin_name(&sample.method)?, sample.method.offset);
        if !["bernoulli", "system"].contains(&method) {
            return Err(Error::new(UNDEFINED_OBJECT, format!("tablesample method {method} does not exist"))
                .at(offset));
        }
        let [percent] = sample.args.as_slice() else {
            let message =
                format!("tablesample method {method} requires 1 argument, not {}", sample.args.len());
            return Err(Error::new(INVALID_TABLESAMPLE_ARGUMENT, message).at(offset));
        };
        let mut argument = |construct: &str, expr, ty| {
            let term = self.expr_in(Clause::FromFunction, expr)?;
            if !self.level().calls.sets.is_empty() {
                let message = format!("argument of {construct} must not return a set");
                return Err(Error::new(DATATYPE_MISMATCH, message).at(term.offset));
            }
            self.argument_of(construct, term, ty)
        };
        let percent = argument("TABLESAMPLE", percent, Type::FLOAT4)?;
        let seed = match &sample.seed {
            Some(seed) => argument("REPEATABLE", seed, Type::FLOAT8)?,
            None => {
                let random = self.function("random", Vec::new())?.into_expr();
                self.value_over(Node::single_row(), random)?
            }
        };
        let args = [Expr::column(table.row_id, Type::TID), percent, seed].map(|arg| Term::new(arg, offset));
        Ok(self.function(method, args.into())?.into_expr())
    }
}

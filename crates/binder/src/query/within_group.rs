//! Ordered-set aggregates. The ordering key becomes the last argument, and the rows are sorted by it.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, UNDEFINED_FUNCTION, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result};
use stampede_plan::Expr;
use stampede_syntax::ast;

use crate::binder::Binder;

impl Binder<'_> {
    pub fn within_group_call(&mut self, name: &str, call: &ast::Call) -> Result<Expr> {
        if !call.arg_names.is_empty() {
            return Err(Error::unsupported("a named argument of a built-in function"));
        } else if super::hypothetical::NAMES.contains(&name) {
            return self.hypothetical_call(name, call);
        }
        let marks = self.level().calls.marks();
        let mut args = self.exprs(&call.args)?;
        for item in &call.order_by {
            args.push(self.expr(&item.expr)?);
        }
        let applied = self.function(name, args)?;
        let function = applied.routine.function;
        if !function.is_ordered_set() {
            let message = match function.is_aggregate() {
                true => format!("{name} is not an ordered-set aggregate, so it cannot have WITHIN GROUP"),
                false => format!("WITHIN GROUP specified, but {name} is not an aggregate function"),
            };
            return Err(Error::new(WRONG_OBJECT_TYPE, message));
        }
        refuse_over(name, call)?;
        let ([item], Some(key)) = (call.order_by.as_slice(), applied.args.last()) else {
            let types: Vec<_> =
                applied.args.iter().map(|arg| arg.ty.without_modifier().to_string()).collect();
            let (declared, given) = (applied.args.len() - 1, call.args.len());
            return Err(Error::new(UNDEFINED_FUNCTION, format!("function {name}({}) does not exist", types.join(", ")))
                .hint(format!("There is an ordered-set aggregate {name}, but it requires {declared} direct argument, not {given}.")));
        };
        let order = vec![self.ordered(key.clone(), item)?];
        self.collect_aggregate(call, applied, order, marks)
    }
}

pub(super) fn refuse_over(name: &str, call: &ast::Call) -> Result<()> {
    let message = || format!("OVER is not supported for ordered-set aggregate {name}");
    if call.over.is_some() { Err(Error::new(FEATURE_NOT_SUPPORTED, message())) } else { Ok(()) }
}

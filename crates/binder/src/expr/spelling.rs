//! Keeps the [`Spelling`] of expressions that will be stored as text.

use stampede_base::Result;
use stampede_catalog::Function;
use stampede_functions::parameter_names;
use stampede_plan::{Expr, Spelling};
use stampede_syntax::ast;
use stampede_types::Type;

use super::{Applied, Term};
use crate::binder::Binder;

impl Binder<'_> {
    pub fn is_for_storing(&self) -> bool {
        self.inlined_calls.is_none()
    }

    pub fn spelled(&self, value: Expr, spelling: impl FnOnce() -> Spelling) -> Expr {
        if self.is_for_storing() { value.spelled(spelling()) } else { value }
    }

    /// `type(value)`. PostgreSQL has a function of that name for each conversion that is not through text.
    pub(super) fn called_cast(&mut self, name: &str, value: Term, to: Type) -> Result<Expr> {
        let from = value.expr.ty;
        let is_call =
            from != to && [from, to].iter().all(|ty| !ty.is_collatable() && ty.defined_by().is_none());
        let cast = self.explicit_cast(value, to)?;
        Ok(if is_call && cast.function().is_some() {
            self.spelled(cast, || Spelling::Named(name.into()))
        } else {
            cast
        })
    }

    /// Resolves a value that stands where any type will do.
    pub(super) fn of_any_type(&mut self, term: Term) -> Result<Expr> {
        let is_literal = term.expr.ty == Type::UNKNOWN && term.expr.as_constant().is_some();
        let value = self.resolved(term)?;
        Ok(if is_literal { self.spelled(value, || Spelling::Untyped) } else { value })
    }
}

impl Applied {
    /// The call of a scalar function, for storing.
    pub fn into_spelled(self, call: &ast::Call, defined: Option<&Function>) -> Expr {
        let (name, written) = (&*call.name.name, self.written_inputs(call, defined));
        let spelling = if call.is_spelled_with_keywords() {
            Spelling::Keywords
        } else if call.variadic && defined.is_none() {
            Spelling::Variadic
        } else if written.len() < self.args.len() || !call.arg_names.is_empty() {
            Spelling::Arguments(written.into())
        } else if defined.is_none() && (name != self.routine.function.name || name == "current_schema") {
            Spelling::Named(name.into())
        } else {
            return self.into_expr();
        };
        self.into_expr().spelled(spelling)
    }

    /// The positions of the inputs that `call` gives, in its order and with the names that it uses.
    pub fn written_inputs(
        &self,
        call: &ast::Call,
        defined: Option<&Function>,
    ) -> Vec<(usize, Option<String>)> {
        let position_of = |name: &str| match defined {
            Some(function) => function.inputs().position(|input| input.name == name),
            None => parameter_names(&call.name.name).position(|(own, _)| own == name),
        };
        let unnamed = (call.args.len() - call.arg_names.len()).min(self.args.len());
        let named =
            call.arg_names.iter().filter_map(|it| Some((position_of(&it.name)?, Some(it.name.clone()))));
        (0..unnamed).map(|position| (position, None)).chain(named).collect()
    }
}

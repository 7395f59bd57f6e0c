//! Calls. The binder prints those of scalar functions. The others would become plan nodes, so they are rewritten here.

use stampede_base::Result;
use stampede_catalog::name_of_function;
use stampede_functions::{Parameter, overloads};
use stampede_plan::Expr;
use stampede_syntax::ast::{self, Over, QualifiedName};
use stampede_types::Type;

use super::Rewriter;
use crate::expr::Term;

pub(super) enum Called {
    Scalar(Expr),
    /// With the type of its result.
    Rewritten(Type),
    /// The binder knows another meaning, such as a cast.
    NoFunction,
}

impl Rewriter<'_> {
    pub(super) fn call(&mut self, call: &mut ast::Call) -> Result<Called> {
        let keys = call.order_by.iter_mut().map(|item| &mut item.expr).filter(|_| call.within_group);
        let terms = call.args.iter_mut().chain(keys).map(|it| self.term(it)).collect::<Result<Vec<_>>>()?;
        let (defined, applied) = match self.binder.defined_function(call, &terms)? {
            Some((function, applied)) => (Some(function), Ok(applied)),
            None => (None, self.binder.built_in_function(call, terms.clone())),
        };
        let (args, keys, result) = match applied {
            Ok(applied) if applied.routine.function.is_scalar() => {
                return Ok(Called::Scalar(applied.into_spelled(call, defined.as_deref())));
            }
            Ok(applied) => {
                if call.json_form.take().is_some() {
                    call.name.name = applied.routine.function.name.into();
                }
                let written = applied.written_inputs(call, defined.as_deref());
                let gives_last = written.last().is_some_and(|it| it.0 + 1 == applied.args.len());
                call.variadic |= gives_last && defined.as_ref().is_some_and(|it| it.is_variadic);
                let args = written.iter().map(|it| applied.args[it.0].clone()).collect();
                (args, Vec::from_iter(applied.args.last().cloned()), applied.result)
            }
            Err(_) if call.within_group => self.hypothetical(&call.name.name, &terms)?,
            Err(_) => return Ok(Called::NoFunction),
        };
        call.args = args.iter().map(|arg| self.written(arg)).collect::<Result<_>>()?;
        call.name =
            QualifiedName::bare(defined.map_or(call.name.name.clone(), |it| name_of_function(it.oid)), 0);
        for (position, item) in call.order_by.iter_mut().enumerate() {
            match keys.get(position).filter(|_| call.within_group) {
                Some(key) => item.expr = self.written(key)?,
                None => _ = self.expr(&mut item.expr)?,
            }
        }
        call.filter.iter_mut().try_for_each(|filter| self.expr_as(filter, Type::BOOL).map(drop))?;
        if let Some(Over::Window(window)) = &mut call.over {
            self.window(window)?;
        }
        Ok(Called::Rewritten(result))
    }

    /// The arguments and the keys of `rank(…) WITHIN GROUP` and its kin, in their common types, and its result.
    fn hypothetical(&mut self, name: &str, terms: &[Term]) -> Result<(Vec<Expr>, Vec<Expr>, Type)> {
        let (given, own) = terms.split_at(terms.len() / 2);
        let (mut args, mut keys) = (Vec::new(), Vec::new());
        for (given, own) in given.iter().zip(own) {
            let (mut pair, _) = self.binder.unify("WITHIN GROUP", vec![own.clone(), given.clone()])?;
            args.extend(pair.pop());
            keys.extend(pair.pop());
        }
        let as_window = overloads(name).first().map(|it| it.result);
        Ok((args, keys, if let Some(Parameter::Is(ty)) = as_window { ty } else { Type::INT8 }))
    }
}

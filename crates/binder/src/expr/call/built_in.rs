//! What calls of built-in functions may have besides plain arguments, and subscripts of `jsonb`, which become calls.

use stampede_base::sqlstate::DATATYPE_MISMATCH;
use stampede_base::{Error, Result};
use stampede_functions::cast::{self, Context};
use stampede_functions::parameter_names;
use stampede_plan::{Expr, Spelling};
use stampede_syntax::ast::{self, Accessor};
use stampede_types::Type;
use stampede_vector::Datum;

use crate::binder::Binder;
use crate::expr::{Applied, Term};

/// Puts named arguments in their places, with defaults in the gaps.
pub(in crate::expr) fn in_position(call: &ast::Call, mut args: Vec<Term>) -> Result<Vec<Term>> {
    let unknown = || Error::unsupported("this named argument of a built-in function");
    let named = args.split_off(args.len() - call.arg_names.len());
    let mut named: Vec<_> = call.arg_names.iter().zip(named).collect();
    let mut parameters = parameter_names(&call.name.name).skip(args.len());
    while !named.is_empty() {
        let (name, default) = parameters.next().ok_or_else(unknown)?;
        args.push(match named.iter().position(|(written, _)| written.name == name) {
            Some(position) => named.swap_remove(position).1,
            None => {
                let text = Datum::from_bytes(default.ok_or_else(unknown)?.as_bytes());
                Term::new(Expr::constant(text, Type::UNKNOWN), 0)
            }
        });
    }
    Ok(args)
}

impl Binder<'_> {
    pub(in crate::expr) fn jsonb_subscript(&mut self, document: Expr, path: &[Accessor]) -> Result<Expr> {
        let mut args = vec![Term::new(document, 0)];
        for step in self.jsonb_steps(path)? {
            let text = self.assign(step, Type::TEXT, |_, _| Error::internal("a subscript has no text"))?;
            args.push(Term::new(text, 0));
        }
        let part = self.function("jsonb_extract_path", args)?.into_expr();
        Ok(self.spelled(part, || Spelling::Subscripts))
    }

    pub(in crate::expr) fn with_jsonb_part(
        &mut self,
        document: Expr,
        path: &[Accessor],
        value: Term,
    ) -> Result<Expr> {
        let args = [Term::new(document, 0), value].into_iter().chain(self.jsonb_steps(path)?).collect();
        self.function("jsonb_subscript_assign", args).map(Applied::into_expr)
    }

    /// Each is an integer or text.
    fn jsonb_steps(&mut self, path: &[Accessor]) -> Result<Vec<Term>> {
        let step = |accessor: &Accessor| {
            let Accessor::Index(subscript) = accessor else {
                return Err(Error::new(DATATYPE_MISMATCH, "jsonb subscript does not support slices"));
            };
            let term = self.expr(subscript)?;
            let from = term.expr.ty;
            let ty = [Type::TEXT, Type::INT4]
                .into_iter()
                .find(|&ty| cast::find(from, ty, Context::Implicit).is_some());
            let ty = ty.ok_or_else(|| {
                Error::new(
                    DATATYPE_MISMATCH,
                    format!("subscript type {} is not supported", from.plain_name()),
                )
                .hint("jsonb subscript must be coercible to either integer or text.")
                .at(subscript.offset)
            })?;
            Ok(Term::new(self.coerce(term, ty)?, subscript.offset))
        };
        path.iter().map(step).collect()
    }
}

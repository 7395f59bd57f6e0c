//! Prints an expression in the way that it was written.

use stampede_base::Result;
use stampede_syntax::quote_identifier;

use super::Printer;
use crate::{Expr, ExprOp, Spelling};

impl Printer<'_> {
    pub(super) fn spelled(&mut self, value: &Expr, spelling: &Spelling) -> Result<()> {
        let args = value.args.as_slice();
        match (spelling, &value.op) {
            // A call reads back as one with keywords when its name is qualified.
            (Spelling::Keywords, ExprOp::Call(routine)) => {
                let name = format!("pg_catalog.{}(", quote_identifier(routine.function.name));
                self.list(&name, args.iter().map(Expr::without_implicit_casts), ", ", ")")
            }
            (Spelling::Named(name), _) => self.list(&format!("{}(", quote_identifier(name)), args, ", ", ")"),
            (Spelling::Arguments(written), ExprOp::Call(routine)) => self.arguments(
                routine.function,
                args,
                written.iter().map(|(at, name)| (*at, name.as_deref())),
            ),
            (Spelling::Variadic, ExprOp::Call(routine)) => {
                let (fixed, array) = args.split_at(args.len().saturating_sub(1));
                self.list(&format!("{}(", quote_identifier(routine.function.name)), fixed, ", ", "")?;
                self.list(if fixed.is_empty() { "VARIADIC " } else { ", VARIADIC " }, array, "", ")")
            }
            (Spelling::Subscripts, _) => {
                self.subscripted(&args[0])?;
                self.list("[", args[1..].iter().map(Expr::without_implicit_casts), "][", "]")
            }
            (Spelling::Unknown, ExprOp::Not) => self.list("(", &args[0].args, "", " IS NOT UNKNOWN)"),
            (Spelling::Unknown, _) => self.list("(", args, "", " IS UNKNOWN)"),
            (Spelling::Untyped, ExprOp::Constant(constant)) if constant.is_null() => {
                self.list("NULL::unknown", [], "", "")
            }
            (Spelling::Untyped, ExprOp::Constant(constant)) => self.literal(constant, value.ty).map(drop),
            (Spelling::Untyped, _) => self.list("ROW(", args, ", ", ")"),
            (Spelling::RowOrder(symbol), _) => {
                let fields = std::iter::successors(Some(value), |it| it.args.get(1))
                    .take_while(|it| matches!(it.op, ExprOp::Let(_)))
                    .map(|it| &it.args[0]);
                self.list("(ROW(", fields.clone().step_by(2), ", ", ")")?;
                self.list(&format!(" {symbol} ROW("), fields.skip(1).step_by(2), ", ", "))")
            }
            (Spelling::WholeRow(name), _) => self.list(&quote_identifier(name), [], "", ".*"),
            _ => self.expr(value),
        }
    }
}

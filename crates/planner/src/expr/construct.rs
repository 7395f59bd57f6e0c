//! New expressions.

use stampede_base::{Error, Result};
use stampede_functions::{Comparison, cast, resolve_operator};
use stampede_plan::{ColumnId, Expr, ExprOp, Routine, Then};
use stampede_types::{Collation, Type};

pub(crate) fn cast(value: Expr, to: Type) -> Result<Expr> {
    if value.ty == to {
        return Ok(value);
    }
    let cast = cast::find(value.ty, to, cast::Context::Assignment);
    let cast = cast.ok_or_else(|| Error::internal(format!("no cast from {} to {to}", value.ty)))?;
    Ok(Expr::new(ExprOp::Cast { cast, is_explicit: false }, [value], to))
}

pub(crate) fn compare(left: Expr, comparison: Comparison, right: Expr) -> Result<Expr> {
    let resolved = resolve_operator(comparison.symbol(), &[left.ty, right.ty])?;
    let args = [cast(left, resolved.arguments[0])?, cast(right, resolved.arguments[1])?];
    let routine = Routine { function: resolved.function, collation: Collation::Default };
    Ok(Expr::new(ExprOp::Call(routine), args, Type::BOOL))
}

pub(crate) fn is_not_null(value: Expr) -> Expr {
    value.tested_for_null().negated()
}

pub(crate) fn any_of(mut conditions: Vec<Expr>) -> Expr {
    match conditions.len() {
        0 => Expr::boolean(false),
        1 => conditions.remove(0),
        _ => Expr::new(ExprOp::Or, conditions, Type::BOOL),
    }
}

/// A copy of `expr` that reads each of `to` in place of its counterpart in `from`.
pub(crate) fn renamed(expr: &Expr, from: &[ColumnId], to: &[ColumnId]) -> Expr {
    let mut copy = expr.clone();
    copy.rewrite(&mut |expr| {
        if let ExprOp::Column(id) = &mut expr.op
            && let Some(position) = from.iter().position(|old| old == id)
        {
            *id = to[position];
        }
        Then::Descend
    });
    copy
}

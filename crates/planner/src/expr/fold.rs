//! Constant folding.
//!
//! As in PostgreSQL, an error in a constant part is raised while planning, unless a constant guard in a CASE,
//! COALESCE, AND or OR shows that the part is never reached. Only immutable functions are run, so that the
//! result holds for a cached plan.

use std::mem::{replace, take};
use std::sync::Arc;

use stampede_base::{Result, stack};
use stampede_functions::{Comparison, Host, Volatility};
use stampede_plan::{BoundIndex, Expr, ExprOp, Node, Operator, substitute};
use stampede_vector::Datum;

use super::logic::factor;
use super::{any_of, is_false, negate};

#[derive(Clone, Copy)]
pub(crate) struct Folder<'a> {
    pub host: &'a dyn Host,
    /// Values to build in.
    pub parameters: Option<&'a [Datum]>,
}

impl Folder<'_> {
    pub fn node(self, node: &mut Node) -> Result<()> {
        stack::check_depth()?;
        match &mut node.op {
            Operator::Filter(conditions) => *conditions = self.conditions(take(conditions))?,
            Operator::Join(join) => join.conditions = self.conditions(take(&mut join.conditions))?,
            // An index's expressions must look like the conditions that they are matched with.
            Operator::Scan(scan) if scan.table.indexes.iter().any(has_expressions) => {
                for index in &mut Arc::make_mut(&mut scan.table).indexes {
                    index.keys.iter_mut().chain(&mut index.predicate).try_for_each(|expr| self.expr(expr))?;
                }
            }
            op => op.exprs_mut().into_iter().try_for_each(|expr| self.expr(expr))?,
        }
        node.inputs.iter_mut().try_for_each(|input| self.node(input))
    }

    /// Simplifies conditions that a row must all pass. If no row can, the result is a lone FALSE.
    pub fn conditions(self, conditions: Vec<Expr>) -> Result<Vec<Expr>> {
        let mut simplified = Vec::with_capacity(conditions.len());
        for mut condition in conditions {
            self.expr(&mut condition)?;
            match condition.op {
                ExprOp::And | ExprOp::Or => {
                    simplified.extend(condition.into_conjuncts().into_iter().flat_map(factor))
                }
                _ if is_false(&condition) => return Ok(vec![Expr::boolean(false)]),
                ExprOp::Constant(_) => {}
                _ => simplified.push(condition),
            }
        }
        Ok(simplified)
    }

    pub fn expr(self, expr: &mut Expr) -> Result<()> {
        match &mut expr.op {
            ExprOp::Constant(_) | ExprOp::Column(_) => return Ok(()),
            ExprOp::Parameter(number) => {
                if let Some(value) = self.parameters.and_then(|values| values.get(*number)) {
                    expr.op = ExprOp::Constant(value.clone());
                }
                return Ok(());
            }
            ExprOp::Subquery(subquery) => self.node(&mut subquery.root)?,
            _ => stack::check_depth()?,
        }
        let whole = replace(expr, Expr::null(expr.ty));
        *expr = match whole.op {
            ExprOp::And | ExprOp::Or => self.logic(whole)?,
            ExprOp::Case => self.case(whole)?,
            ExprOp::Coalesce => self.coalesce(whole)?,
            ExprOp::Let(_) => self.binding(whole)?,
            _ => self.eager(whole)?,
        };
        Ok(())
    }

    fn folded(self, mut expr: Expr) -> Result<Expr> {
        self.expr(&mut expr).map(|()| expr)
    }

    /// An operation that takes the values of all its arguments.
    fn eager(self, mut expr: Expr) -> Result<Expr> {
        expr.args.iter_mut().try_for_each(|arg| self.expr(arg))?;
        let is_immutable =
            expr.function().is_none_or(|function| function.volatility == Volatility::Immutable);
        let has_null = || expr.args.iter().any(|arg| arg.as_constant().is_some_and(Datum::is_null));
        Ok(match expr.op {
            ExprOp::Subquery(_) => expr,
            ExprOp::Not => negate(expr.args.remove(0)),
            ExprOp::Call(routine) if routine.function.is_strict && has_null() => Expr::null(expr.ty),
            _ if is_immutable && expr.args.iter().all(|arg| arg.as_constant().is_some()) => {
                Expr::constant(stampede_eval::constant(&expr, self.host)?, expr.ty)
            }
            _ => without_boolean_comparison(expr),
        })
    }

    fn logic(self, Expr { op, args, ty }: Expr) -> Result<Expr> {
        let decisive = u8::from(op == ExprOp::Or);
        let mut open = Vec::with_capacity(args.len());
        for arg in args {
            let arg = self.folded(arg)?;
            match arg.as_constant().and_then(Datum::fixed::<u8>) {
                Some(value) if value == decisive => return Ok(arg),
                Some(_) => {}
                None if arg.op == op => open.extend(arg.args),
                None => open.push(arg),
            }
        }
        Ok(match op {
            _ if !open.is_empty() && open.iter().all(|arg| arg.as_constant().is_some()) => Expr::null(ty),
            ExprOp::Or => any_of(open),
            _ => Expr::all_of(open),
        })
    }

    fn case(self, Expr { op, args, ty }: Expr) -> Result<Expr> {
        let (mut args, mut kept) = (args.into_iter(), Vec::new());
        while let Some(first) = args.next() {
            let first = self.folded(first)?;
            match args.next() {
                None => kept.push(first),
                Some(_) if is_false(&first) => {}
                Some(then) if first.as_constant().is_some() => {
                    kept.push(self.folded(then)?);
                    break;
                }
                Some(then) => kept.extend([first, self.folded(then)?]),
            }
        }
        Ok(if kept.len() == 1 { kept.remove(0) } else { Expr::new(op, kept, ty) })
    }

    fn coalesce(self, Expr { op, args, ty }: Expr) -> Result<Expr> {
        let mut kept = Vec::new();
        for arg in args {
            let arg = self.folded(arg)?;
            let is_null = arg.as_constant().map(Datum::is_null);
            kept.extend((is_null != Some(true)).then_some(arg));
            if is_null == Some(false) {
                break;
            }
        }
        Ok(if kept.len() > 1 { Expr::new(op, kept, ty) } else { kept.pop().unwrap_or(Expr::null(ty)) })
    }

    fn binding(self, mut expr: Expr) -> Result<Expr> {
        self.expr(&mut expr.args[0])?;
        if let (&ExprOp::Let(id), Some(_)) = (&expr.op, expr.args[0].as_constant()) {
            let mut body = expr.args.remove(1);
            body.rewrite(&mut substitute(&[(id, expr.args.remove(0))]));
            return self.folded(body);
        }
        self.expr(&mut expr.args[1]).map(|()| expr)
    }
}

fn has_expressions(index: &BoundIndex) -> bool {
    index.predicate.is_some() || index.keys.iter().any(|key| key.as_column().is_none())
}

/// Turns `flag = true` into `flag`, and `flag = false` into `NOT flag`.
fn without_boolean_comparison(mut expr: Expr) -> Expr {
    let Some((value, comparison @ (Comparison::Eq | Comparison::Ne), constant)) = expr.as_comparison() else {
        return expr;
    };
    if value.ty != expr.ty || constant.as_constant().is_none() {
        return expr;
    }
    let is_kept = is_false(constant) == (comparison == Comparison::Ne);
    let value = expr.args.swap_remove(0);
    if is_kept { value } else { negate(value) }
}

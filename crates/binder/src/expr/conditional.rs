//! The expressions that choose among values.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, UNDEFINED_FUNCTION};
use stampede_base::{Error, Result};
use stampede_plan::{Expr, ExprOp};
use stampede_syntax::ast;
use stampede_types::{Collation, Type};

use super::Term;
use crate::binder::Binder;

impl Binder<'_> {
    pub(super) fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &[ast::CaseBranch],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Expr> {
        self.without_sets("CASE", |binder| match operand {
            None => binder.case_branches(None, branches, otherwise),
            Some(operand) => {
                let operand = binder.expr(operand)?;
                let operand = Term { offset: operand.offset, expr: binder.resolved(operand)? };
                let body =
                    |binder: &mut Self, operand| binder.case_branches(Some(operand), branches, otherwise);
                // Text that is stored keeps the operand in its place.
                if binder.is_for_storing() {
                    binder.naming_value(operand, body)
                } else {
                    binder.sharing(operand, body)
                }
            }
        })
    }

    fn case_branches(
        &mut self,
        operand: Option<Term>,
        branches: &[ast::CaseBranch],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Expr> {
        let (mut conditions, mut results) = (Vec::new(), Vec::new());
        for branch in branches {
            let mut when = self.expr(&branch.when)?;
            if let Some(operand) = &operand {
                when.expr = self.binary("=", operand.clone(), when.clone())?;
            }
            conditions.push(self.argument_of("CASE/WHEN", when, Type::BOOL)?);
            results.push(self.expr(&branch.then)?);
        }
        // ELSE has the first say in the result's type.
        results.insert(
            0,
            otherwise.map_or(Ok(Term::new(Expr::null(Type::UNKNOWN), 0)), |expr| self.expr(expr))?,
        );
        let (mut results, ty) = self.unify("CASE", results)?;
        let otherwise = results.remove(0);
        let args = conditions.into_iter().zip(results).flat_map(<[Expr; 2]>::from).chain([otherwise]);
        Ok(Expr::new(ExprOp::Case, args.collect::<Vec<_>>(), ty))
    }

    /// COALESCE, GREATEST or LEAST.
    pub(super) fn choice(
        &mut self,
        construct: &str,
        values: &[ast::Expr],
        op: fn(Collation) -> ExprOp,
    ) -> Result<Expr> {
        let compares = op(Collation::Default) != ExprOp::Coalesce;
        let terms = if compares {
            self.exprs(values)?
        } else {
            self.without_sets(construct, |binder| binder.exprs(values))?
        };
        let (values, ty) = self.unify(construct, terms)?;
        if compares && !ty.has_order() {
            let message = format!("could not identify a comparison function for type {ty}");
            return Err(Error::new(UNDEFINED_FUNCTION, message));
        }
        Ok(Expr::new(op(self.collation_of(&values)?), values, ty))
    }

    pub(super) fn null_if(&mut self, left: &ast::Expr, right: &ast::Expr) -> Result<Expr> {
        let operands = vec![self.expr(left)?, self.expr(right)?];
        let equals = self.operator("=", operands)?;
        let ty = equals.args[0].ty;
        Ok(Expr::new(ExprOp::NullIf(equals.routine), equals.args, ty))
    }

    /// A set-returning function runs before the expression around it, so no condition could guard it.
    fn without_sets<T>(&mut self, construct: &str, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.level().calls.marks();
        let bound = bind(self)?;
        if self.level().calls.marks().sets > before.sets {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                format!("set-returning functions are not allowed in {construct}"),
            )
            .hint("You might be able to move the set-returning function into a LATERAL FROM item."));
        }
        Ok(bound)
    }
}

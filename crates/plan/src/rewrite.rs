//! Changing expressions in place, those inside subqueries included.

use crate::{ColumnId, Expr, ExprOp, Node};

/// What a rewrite does after it has seen an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Then {
    Descend,
    Skip,
}

/// The rewrite that replaces columns by their definitions.
pub fn substitute(definitions: &[(ColumnId, Expr)]) -> impl FnMut(&mut Expr) -> Then {
    move |expr| match expr.as_column().and_then(|column| definitions.iter().find(|(id, _)| *id == column)) {
        Some((_, value)) => {
            *expr = value.clone();
            Then::Skip
        }
        None => Then::Descend,
    }
}

impl Expr {
    /// Calls `change` on this expression and then on what is below it, a subquery's plan included.
    pub fn rewrite(&mut self, change: &mut dyn FnMut(&mut Self) -> Then) {
        if change(self) == Then::Descend {
            if let ExprOp::Subquery(subquery) = &mut self.op {
                subquery.root.rewrite_exprs(change);
            }
            self.args.iter_mut().for_each(|arg| arg.rewrite(change));
        }
    }
}

impl Node {
    /// Calls [`Expr::rewrite`] on every expression of this subtree. Outer columns are read only by
    /// expressions, so this reaches every mention of one.
    pub fn rewrite_exprs(&mut self, change: &mut dyn FnMut(&mut Expr) -> Then) {
        self.op.exprs_mut().into_iter().for_each(|expr| expr.rewrite(change));
        self.inputs.iter_mut().for_each(|input| input.rewrite_exprs(change));
    }
}

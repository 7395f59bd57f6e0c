//! The expressions directly inside an expression.

use super::{Accessor, Expr, ExprKind};

impl ExprKind {
    /// Leaves out what is inside a query, and all of a call but its arguments.
    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        use ExprKind::*;
        match self {
            Operator { left, right, .. } => left.iter_mut().chain([right]).map(Box::as_mut).collect(),
            And(list) | Or(list) | Array(list) | Row(list) | Coalesce(list) | Greatest(list)
            | Least(list) | Grouping(list) => list.iter_mut().collect(),
            Not(operand)
            | Is { operand, .. }
            | Cast { operand, .. }
            | Collate { operand, .. }
            | QuantifiedQuery { left: operand, .. } => {
                vec![operand]
            }
            IsDistinct { left, right, .. }
            | NullIf(left, right)
            | QuantifiedArray { left, array: right, .. } => vec![left, right],
            Between { operand, low, high, .. } => vec![operand, low, high],
            InList { operand, list, .. } => std::iter::once(&mut **operand).chain(list).collect(),
            Case { operand, branches, otherwise } => {
                let branches = branches.iter_mut().flat_map(|branch| [&mut branch.when, &mut branch.then]);
                operand.as_deref_mut().into_iter().chain(branches).chain(otherwise.as_deref_mut()).collect()
            }
            Call(call) => call.args.iter_mut().collect(),
            Access { operand, path } => std::iter::once(&mut **operand)
                .chain(path.iter_mut().flat_map(Accessor::subscripts_mut))
                .collect(),
            _ => Vec::new(),
        }
    }
}

impl Accessor {
    pub fn is_subscript(&self) -> bool {
        matches!(self, Self::Index(_) | Self::Slice(..))
    }

    /// The expressions between its brackets.
    pub fn subscripts_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let subscripts = match self {
            Self::Index(number) => [Some(number), None],
            Self::Slice(lower, upper) => [lower.as_mut(), upper.as_mut()],
            Self::Field(_) | Self::Star => [None, None],
        };
        subscripts.into_iter().flatten()
    }
}

//! Rewrites of AND, OR and NOT. Each holds in three-valued logic.

use stampede_functions::{Function, overloads};
use stampede_plan::{Expr, ExprOp, Quantifier, Routine};

use super::any_of;

/// Factoring compares every pair of conditions, so longer lists are left alone.
const MAX_FACTORED_CONJUNCTS: usize = 64;

/// The conditions of which a simplified one is the AND.
pub(crate) fn conjuncts(condition: &Expr) -> &[Expr] {
    if condition.op == ExprOp::And { &condition.args } else { std::slice::from_ref(condition) }
}

/// The opposite of a condition, with NOT pushed as far in as it goes.
pub(crate) fn negate(mut condition: Expr) -> Expr {
    condition.op = match condition.op {
        ExprOp::Not => return condition.args.remove(0),
        ExprOp::Constant(value) => {
            return value.fixed::<u8>().map_or(Expr::null(condition.ty), |value| Expr::boolean(value == 0));
        }
        ExprOp::And | ExprOp::Or => {
            condition.args = condition.args.into_iter().map(negate).collect();
            if condition.op == ExprOp::And { ExprOp::Or } else { ExprOp::And }
        }
        ExprOp::Call(routine) if let Some(function) = opposite(routine.function) => {
            ExprOp::Call(Routine { function, ..routine })
        }
        ExprOp::Quantified(quantifier, routine) if let Some(function) = opposite(routine.function) => {
            let quantifier = if quantifier == Quantifier::Any { Quantifier::All } else { Quantifier::Any };
            ExprOp::Quantified(quantifier, Routine { function, ..routine })
        }
        _ => return condition.negated(),
    };
    condition
}

fn opposite(operator: &Function) -> Option<&'static Function> {
    let symbol = operator.comparison?.negated().symbol();
    overloads(symbol).iter().find(|other| other.parameters == operator.parameters)
}

/// Turns `(a AND b) OR (a AND c)` into `a` and `b OR c`, which may give a join or an index its key.
pub(super) fn factor(condition: Expr) -> Vec<Expr> {
    let is_short = |arm: &Expr| conjuncts(arm).len() <= MAX_FACTORED_CONJUNCTS;
    if condition.op != ExprOp::Or || !condition.args.iter().all(is_short) {
        return vec![condition];
    }
    let is_common = |candidate: &&Expr| {
        condition.args[1..].iter().all(|arm| conjuncts(arm).contains(candidate)) && !candidate.is_volatile()
    };
    let mut common: Vec<Expr> = conjuncts(&condition.args[0]).iter().filter(is_common).cloned().collect();
    if common.is_empty() {
        return vec![condition];
    }
    let mut arms: Vec<_> = condition.args.into_iter().map(Expr::into_conjuncts).collect();
    arms.iter_mut().for_each(|arm| arm.retain(|conjunct| !common.contains(conjunct)));
    if arms.iter().all(|arm| !arm.is_empty()) {
        common.push(any_of(arms.into_iter().map(Expr::all_of).collect()));
    }
    common
}

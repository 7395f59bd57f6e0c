//! What follows from a condition being true. A "no" only means that no proof was found.

use stampede_functions::{Bound, Comparison, Host, bound_for};
use stampede_plan::{Expr, ExprOp, Quantifier};
use stampede_types::{Array, Category, Type, compare};
use stampede_vector::Datum;

use super::is_same_value;

/// Whether `condition` cannot be true when the expressions that `is_null` picks are NULL.
pub(crate) fn rejects_nulls(condition: &Expr, is_null: &dyn Fn(&Expr) -> bool) -> bool {
    let args = condition.args.as_slice();
    match (&condition.op, args) {
        (ExprOp::And, _) => args.iter().any(|arg| rejects_nulls(arg, is_null)),
        (ExprOp::Or, _) => args.iter().all(|arg| rejects_nulls(arg, is_null)),
        (ExprOp::Not, [Expr { op: ExprOp::IsNull, args, .. }]) => gives_null(&args[0], is_null),
        (ExprOp::Is(_), [value]) => gives_null(value, is_null),
        (ExprOp::Quantified(Quantifier::Any, routine), [value, _]) => {
            routine.function.is_strict && gives_null(value, is_null)
        }
        _ => gives_null(condition, is_null),
    }
}

fn gives_null(expr: &Expr, is_null: &dyn Fn(&Expr) -> bool) -> bool {
    let is_strict = match expr.op {
        ExprOp::Call(routine) => routine.function.is_strict,
        ExprOp::Cast { .. } | ExprOp::Collate(_) | ExprOp::Not => true,
        _ => false,
    };
    is_null(expr) || (is_strict && expr.args.iter().any(|arg| gives_null(arg, is_null)))
}

/// Whether `goal` is true of every row that passes all of `known`.
pub(crate) fn implies(known: &[Expr], goal: &Expr, host: &dyn Host) -> bool {
    match goal.op {
        ExprOp::And => goal.args.iter().all(|part| implies(known, part, host)),
        ExprOp::Or if goal.args.iter().any(|arm| implies(known, arm, host)) => true,
        _ => known.iter().any(|fact| follows_from(fact, goal, host)),
    }
}

fn follows_from(fact: &Expr, goal: &Expr, host: &dyn Host) -> bool {
    match (&fact.op, &goal.op, goal.args.as_slice()) {
        _ if fact.means_the_same(goal) => true,
        (ExprOp::Or, ..) => fact.args.iter().all(|arm| implies(super::conjuncts(arm), goal, host)),
        (_, ExprOp::Not, [Expr { op: ExprOp::IsNull, args, .. }]) => {
            rejects_nulls(fact, &|expr| expr.means_the_same(&args[0]))
        }
        _ => match (ConstantTest::of(fact), ConstantTest::of(goal)) {
            (Some(fact), Some(goal)) => {
                is_same_value(fact.subject, goal.subject) && fact.implies(&goal, host)
            }
            _ => false,
        },
    }
}

/// `subject <comparison> value`, for at least one of some constants.
struct ConstantTest<'a> {
    subject: &'a Expr,
    comparison: Comparison,
    ty: Type,
    values: Vec<Datum>,
}

impl<'a> ConstantTest<'a> {
    fn of(condition: &'a Expr) -> Option<Self> {
        if let (ExprOp::Quantified(Quantifier::Any, routine), [subject, array]) =
            (&condition.op, &condition.args[..])
        {
            let elements = Array::read(array.as_constant()?.bytes()?);
            let (ty, values) = (elements.element_type(), elements.iter().map(Datum::from).collect());
            return Some(Self { subject, comparison: routine.comparison_of_bytes()?, ty, values });
        }
        let (subject, comparison, value) = match condition.as_comparison()? {
            (value, comparison, subject) if value.as_constant().is_some() => {
                (subject, comparison.commuted(), value)
            }
            written => written,
        };
        Some(Self { subject, comparison, ty: value.ty, values: vec![value.as_constant()?.clone()] })
    }

    fn implies(&self, goal: &Self, host: &dyn Host) -> bool {
        use Comparison::*;
        // A date compared with an instant depends on the session's time zone.
        if self.ty.kind != goal.ty.kind && self.ty.category() == Category::DateTime {
            return false;
        }
        let goals: Vec<_> = goal.bounds(host).flatten().collect();
        self.bounds(host).all(|known| {
            let Some((comparison, value)) = known else { return false };
            goals.iter().any(|(wanted, limit)| {
                let ordering =
                    compare(self.subject.ty, value.bytes().unwrap_or(&[]), limit.bytes().unwrap_or(&[]));
                match (comparison, *wanted) {
                    (Eq, wanted) => wanted.holds(ordering),
                    (Ne, Ne) => ordering.is_eq(),
                    (Lt, Lt | Le | Ne) | (Le, Le) => ordering.is_le(),
                    (Le, Lt | Ne) => ordering.is_lt(),
                    (Gt, Gt | Ge | Ne) | (Ge, Ge) => ordering.is_ge(),
                    (Ge, Gt | Ne) => ordering.is_gt(),
                    _ => false,
                }
            })
        })
    }

    /// Each value restated in the subject's type, where it can be.
    fn bounds(&self, host: &dyn Host) -> impl Iterator<Item = Option<(Comparison, Datum)>> {
        self.values.iter().map(move |value| {
            match bound_for(self.subject.ty, self.comparison, self.ty, value, host) {
                Ok(Bound::Compare(comparison, value)) => Some((comparison, value)),
                _ => None,
            }
        })
    }
}

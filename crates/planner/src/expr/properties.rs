//! Questions about one expression.

use stampede_functions::Comparison;
use stampede_functions::cast::Cast;
use stampede_plan::{ColumnId, Expr, ExprOp, Routine};
use stampede_types::{Category, Kind, Type};

/// Whether a second copy of the expression gives the same value, and costs little.
pub(crate) fn is_repeatable(expr: &Expr) -> bool {
    !expr.has_subquery() && !expr.is_volatile()
}

/// Whether a condition is a constant that no row passes.
pub(crate) fn is_false(condition: &Expr) -> bool {
    condition.as_constant().is_some_and(|value| value.fixed::<u8>() != Some(1))
}

/// Whether a condition is worth testing before any row is read, as it is dear and the same for all of them.
pub(crate) fn is_tested_once(condition: &Expr) -> bool {
    condition.is_dear() && !condition.is_volatile() && condition.columns().is_empty()
}

/// Whether it can neither fail nor have an effect, and so shows nothing of a row that it should not have seen.
pub(crate) fn is_leakproof(expr: &Expr) -> bool {
    is_harmless_step(expr) && expr.args.iter().all(is_leakproof)
}

/// The same, of the steps that depend on a column that `is_own` picks.
pub(crate) fn is_leakproof_in(expr: &Expr, is_own: &dyn Fn(ColumnId) -> bool) -> bool {
    !reads(expr, is_own) || is_harmless_step(expr) && expr.args.iter().all(|arg| is_leakproof_in(arg, is_own))
}

fn is_harmless_step(expr: &Expr) -> bool {
    match &expr.op {
        ExprOp::Call(routine) => {
            routine.function.comparison.is_some()
                && expr.args.iter().all(|it| !it.ty.is_array && !it.ty.is_record())
        }
        ExprOp::Cast { cast, .. } => *cast == Cast::Relabel || is_widening(expr),
        ExprOp::Constant(_) | ExprOp::Column(_) | ExprOp::Parameter(_) | ExprOp::Collate(_) => true,
        op => matches!(op, ExprOp::And | ExprOp::Or | ExprOp::Not | ExprOp::IsNull),
    }
}

pub(crate) fn has_parameter(expr: &Expr) -> bool {
    expr.contains(&|expr| matches!(expr.op, ExprOp::Parameter(_)))
}

/// Whether the expression has a step that queries commonly guard, as it fails on ordinary values or is a user's.
pub(crate) fn may_fail(expr: &Expr) -> bool {
    expr.contains(&|expr| match expr.op {
        ExprOp::Cast { cast: Cast::Convert(_), .. } => expr.args[0].ty.category() == Category::String,
        ExprOp::Call(routine) => {
            matches!(built_in_name(&routine), None | Some("/" | "%" | "mod" | "div" | "sqrt" | "ln" | "log"))
        }
        ExprOp::Subquery(_) => true,
        _ => false,
    })
}

/// Whether the expression reads any column that `is_wanted` picks.
pub(crate) fn reads(expr: &Expr, is_wanted: &dyn Fn(ColumnId) -> bool) -> bool {
    expr.contains(&|expr| match expr.op {
        ExprOp::Column(id) => is_wanted(id),
        ExprOp::Subquery(_) => expr.columns().into_iter().any(is_wanted),
        _ => false,
    })
}

/// The expression under the relabels that leave its bytes and its equality as they are.
pub(crate) fn plain(expr: &Expr) -> &Expr {
    match expr.op {
        ExprOp::Collate(_) => plain(&expr.args[0]),
        ExprOp::Cast { cast: Cast::Relabel, .. } if family(expr.ty) == family(expr.args[0].ty) => {
            plain(&expr.args[0])
        }
        _ => expr,
    }
}

/// The integer under a cast to a wider one, which keeps its order.
pub(crate) fn unwidened(expr: &Expr) -> &Expr {
    if is_widening(expr) { &expr.args[0] } else { expr }
}

fn is_widening(expr: &Expr) -> bool {
    let (ExprOp::Cast { .. }, [narrow]) = (&expr.op, &expr.args[..]) else { return false };
    family(narrow.ty) == (Kind::Int8, false)
        && family(expr.ty) == family(narrow.ty)
        && narrow.ty.layout().width_bytes() < expr.ty.layout().width_bytes()
}

/// Whether two expressions have equal values, which are ordered alike.
pub(crate) fn is_same_value(a: &Expr, b: &Expr) -> bool {
    family(a.ty) == family(b.ty) && a.means_the_same(b)
}

/// The sides of an equality that a hash table can serve, and whether it holds between NULLs.
pub(crate) fn as_equality(condition: &Expr) -> Option<(&Expr, &Expr, bool)> {
    let (left, right, nulls_match) = match (&condition.op, condition.args.as_slice()) {
        (ExprOp::Not, [Expr { op: ExprOp::IsDistinct(_), args, .. }]) => (&args[0], &args[1], true),
        (_, [left, right]) if condition.as_comparison()?.1 == Comparison::Eq => (left, right, false),
        _ => return None,
    };
    ((left.ty.kind != Kind::Record || left.ty == right.ty && !left.ty.is_anonymous_record())
        && is_repeatable(condition))
    .then_some((left, right, nulls_match))
}

/// The sides of an `=` that is transitive, and under which a value matches one group of the other side.
pub(crate) fn as_exact_equality(condition: &Expr) -> Option<(&Expr, &Expr)> {
    let (left, right, nulls_match) = as_equality(condition)?;
    (!nulls_match && family(left.ty) == family(right.ty)).then_some((left, right))
}

/// Types of one family compare exactly, and in one order.
fn family(ty: Type) -> (Kind, bool) {
    let kind = match ty.kind {
        Kind::Int2 | Kind::Int4 => Kind::Int8,
        Kind::Varchar | Kind::Name => Kind::Text,
        stampede_types::oid_alias!() => Kind::Oid,
        kind => kind,
    };
    (kind, ty.is_array)
}

/// A user may give a function of any meaning the name of a built-in one.
pub(crate) fn built_in_name(routine: &Routine) -> Option<&'static str> {
    routine.function.defined_oid().is_none().then_some(routine.function.name)
}

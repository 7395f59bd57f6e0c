//! Lets a comparison of rows, such as `(a, b) > (1, 2)`, bound several keys of an index.

use stampede_catalog::IndexKey;
use stampede_functions::Comparison;
use stampede_plan::{ColumnId, Expr, ExprOp, KeyTest};
use stampede_types::Type;

use crate::expr::{Restriction, is_same_value, restrictions};

/// The bound that `condition` sets on `keys`, if it compares at least two of them, in their order.
///
/// A comparison of rows is bound as `a > 1 OR (a = 1 AND rest)`, where `rest` compares the other fields.
pub(super) fn row_bound<'k>(
    mut condition: &Expr,
    keys: impl Iterator<Item = (&'k Expr, &'k IndexKey)>,
    is_own: &dyn Fn(ColumnId) -> bool,
) -> Option<KeyTest> {
    let (mut direction, mut values) = (None, Vec::new());
    for (key, stored) in keys {
        let Some(Restriction { subject, test: KeyTest::Compare(comparison, value), .. }) =
            restrictions(condition, is_own).pop().filter(|restriction| restriction.suits(stored))
        else {
            break;
        };
        let inclusive = match comparison {
            Comparison::Gt | Comparison::Ge => Comparison::Ge,
            Comparison::Lt | Comparison::Le => Comparison::Le,
            Comparison::Eq | Comparison::Ne => break,
        };
        if !is_same_value(subject, key) || *direction.get_or_insert(inclusive) != inclusive {
            break;
        }
        values.push(value);
        match (&condition.op, condition.args.as_slice()) {
            (ExprOp::Or, [_, Expr { op: ExprOp::And, args, .. }]) if args.len() == 2 => condition = &args[1],
            _ => break,
        }
    }
    let direction = direction.filter(|_| values.len() > 1)?;
    Some(KeyTest::RowBound(direction, Expr::new(ExprOp::Row, values, Type::RECORD)))
}

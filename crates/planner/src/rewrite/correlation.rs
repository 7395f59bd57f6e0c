//! Lifts the conditions that tie a subquery to its outer row, so that a join can apply them instead.

use stampede_plan::{ColumnId, ColumnSet, Expr, JoinKind, Node, Operator};

use crate::expr::reads;

/// Whether only conditions that [`lift`] can reach read the columns `outer`.
pub(super) fn can_lift(node: &Node, outer: &ColumnSet) -> bool {
    let is_clean = conditions_can_rise(&node.op) || node.op.read_columns().is_disjoint(outer);
    is_clean
        && node.inputs.iter().enumerate().all(|(position, input)| {
            match lets_conditions_through(&node.op, position) {
                true => can_lift(input, outer),
                false => input.outer_columns().is_disjoint(outer),
            }
        })
}

/// Moves the conditions that read `outer` to `lifted`.
pub(super) fn lift(node: &mut Node, outer: &ColumnSet, lifted: &mut Vec<Expr>) {
    for (position, input) in node.inputs.iter_mut().enumerate() {
        if lets_conditions_through(&node.op, position) {
            lift(input, outer, lifted);
        }
    }
    let conditions = match &mut node.op {
        Operator::Filter(conditions) => conditions,
        Operator::Join(join) if join.kind == JoinKind::Inner => &mut join.conditions,
        _ => return,
    };
    lifted.extend(conditions.extract_if(.., |condition| reads(condition, &|column| outer.contains(&column))));
}

fn conditions_can_rise(op: &Operator) -> bool {
    matches!(op, Operator::Filter(_)) || matches!(op, Operator::Join(join) if join.kind == JoinKind::Inner)
}

fn lets_conditions_through(op: &Operator, position: usize) -> bool {
    match op {
        Operator::Filter(_) | Operator::Compute(_) | Operator::Sort { .. } => true,
        Operator::Join(join) => !pads_with_nulls(join.kind, position) && op.passes_on(position),
        _ => false,
    }
}

fn pads_with_nulls(kind: JoinKind, position: usize) -> bool {
    matches!((kind, position), (JoinKind::Left, 1) | (JoinKind::Right, 0) | (JoinKind::Full, _))
}

/// Whether `column` comes straight from a NOT NULL column of a table below `node`.
pub(super) fn is_never_null(node: &Node, column: ColumnId) -> bool {
    match &node.op {
        Operator::Scan(scan) => scan.table.is_never_null(column),
        op => node.inputs.iter().enumerate().any(|(position, input)| {
            let is_padded = matches!(op, Operator::Join(join) if pads_with_nulls(join.kind, position));
            op.passes_on(position) && !is_padded && is_never_null(input, column)
        }),
    }
}

//! Relations without FROM, such as `LATERAL (SELECT price * quantity AS total)`.

use std::mem::take;

use stampede_plan::{Estimate, Node, Operator};

/// The first node that neither filters nor computes.
pub(super) fn source_of(mut node: &Node) -> &Node {
    while matches!(node.op, Operator::Filter(_) | Operator::Compute(_)) {
        node = &node.inputs[0];
    }
    node
}

pub(super) fn gives_one_row(node: &Node) -> bool {
    match &node.op {
        Operator::Compute(_) => gives_one_row(&node.inputs[0]),
        op => matches!(op, Operator::Values { rows, .. } if rows.len() == 1),
    }
}

/// Whether the node is one row of no columns, with which a join changes nothing.
pub(super) fn is_bare_row(node: &Node) -> bool {
    matches!(&node.op, Operator::Values { columns, rows } if columns.is_empty() && rows.len() == 1)
}

/// Restates VALUES of one row as a Compute over a bare one.
pub(super) fn as_compute(mut node: Node) -> Node {
    match &mut node.op {
        Operator::Values { columns, rows } if rows.len() == 1 => {
            Node::single_row().compute(take(columns).into_iter().zip(rows.remove(0)).collect())
        }
        _ => node,
    }
}

/// Runs `right`, which only computes and filters on a bare row, for each row of `left`, by putting `left` in
/// the place of that row. A loop would do the same a row at a time.
pub(super) fn extended(left: Node, mut right: Node, estimate: Estimate) -> Node {
    match right.inputs.pop() {
        Some(below) => Node { estimate, ..extended(left, below, estimate).then(right.op) },
        None => left,
    }
}

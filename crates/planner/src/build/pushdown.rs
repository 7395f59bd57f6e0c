//! Which conditions may be applied below an operator in place of above it.
//!
//! A condition moves down only if the operator treats the rows that pass it the same whether or not the others
//! are there. So none crosses a LIMIT or a write, and a volatile condition does not move at all.

use stampede_base::Result;
use stampede_plan::{ColumnId, Expr, Node, Operator, SortKey, substitute};

use crate::expr::{Folder, is_leakproof, is_repeatable, reads, renamed};

/// Substitution stops here, or a chain of subqueries could double a condition at each level.
const MAX_PUSHED_SIZE: usize = 1000;

/// Takes from `conditions` those that can move, and returns them as each input should apply them.
pub(super) fn push(node: &Node, conditions: &mut Vec<Expr>, folder: Folder<'_>) -> Result<Vec<Vec<Expr>>> {
    if conditions.is_empty() {
        return Ok(Vec::new());
    }
    let mut take = |may_move: &dyn Fn(&Expr) -> bool| -> Vec<Expr> {
        conditions.extract_if(.., |condition| !condition.is_volatile() && may_move(condition)).collect()
    };
    let reads_only = |condition: &Expr, keys: &[SortKey]| {
        let offered = node.offered_columns();
        !reads(condition, &|id| offered.contains(&id) && keys.iter().all(|key| key.column != id))
    };
    let reads_own = |condition: &Expr| {
        let own = node.op.defined_columns();
        reads(condition, &|column| own.contains(&column))
    };
    Ok(match &node.op {
        // The barrier of a view.
        Operator::Limit { count: None, offset: None, .. } => vec![take(&is_leakproof)],
        Operator::Sort { .. } => vec![take(&|_| true)],
        // The original stays, as a locked row may be newer than the one that was read.
        Operator::LockRows(_) => vec![conditions.iter().filter(|it| is_repeatable(it)).cloned().collect()],
        Operator::With(_) => vec![Vec::new(), take(&|_| true)],
        Operator::Expand(expand) if expand.alias.is_none() => vec![take(&|condition| !reads_own(condition))],
        Operator::Unique(keys) => vec![take(&|condition| reads_only(condition, keys))],
        Operator::Window(window) => vec![take(&|condition| reads_only(condition, &window.partition))],
        Operator::Compute(values) => {
            vec![restate(take(&|condition| can_restate(condition, values)), values, folder)?]
        }
        Operator::Aggregate(aggregate) if aggregate.sets.is_none() && !aggregate.keys.is_empty() => {
            let is_result = |column| aggregate.calls.iter().any(|call| call.output == column);
            let moved =
                take(&|condition| !reads(condition, &is_result) && can_restate(condition, &aggregate.keys));
            vec![restate(moved, &aggregate.keys, folder)?]
        }
        Operator::Append { columns, sources } => for_branches(&take(&is_repeatable), columns, sources),
        _ => Vec::new(),
    })
}

/// Conditions on the columns of an Append, as each of its inputs should apply them.
pub(super) fn for_branches(
    conditions: &[Expr],
    columns: &[ColumnId],
    sources: &[Vec<ColumnId>],
) -> Vec<Vec<Expr>> {
    sources.iter().map(|own| conditions.iter().map(|it| renamed(it, columns, own)).collect()).collect()
}

pub(super) fn can_restate(condition: &Expr, definitions: &[(ColumnId, Expr)]) -> bool {
    let read = condition.columns();
    let mut used = definitions.iter().filter(|(id, _)| read.contains(id));
    used.all(|(_, value)| {
        value.as_column().is_some()
            || (is_repeatable(value) && condition.node_count() * value.node_count() <= MAX_PUSHED_SIZE)
    })
}

fn restate(
    mut conditions: Vec<Expr>,
    definitions: &[(ColumnId, Expr)],
    folder: Folder<'_>,
) -> Result<Vec<Expr>> {
    conditions.iter_mut().for_each(|condition| condition.rewrite(&mut substitute(definitions)));
    folder.conditions(conditions)
}

//! Takes a tree of joins apart.
//!
//! Inner joins dissolve. Of a left, semi or anti join only the left input does: the right one becomes a leaf that
//! keeps the join's kind and conditions. Such a leaf can be joined to any set of leaves that has the columns it
//! reads, since `(A ⋈ B) ⟕ C` equals `(A ⟕ C) ⋈ B` when the conditions for C do not read B.

use std::mem::take;

use stampede_base::{Result, stack};
use stampede_plan::{ColumnId, Expr, JoinKind, Node, Operator};

use super::graph::{Leaf, MAX_LEAVES};
use crate::expr::{rejects_nulls, substitute};

pub(super) struct Flat {
    /// In the order written.
    pub leaves: Vec<Leaf>,
    /// What the joined rows must pass, those from lowest in the tree first.
    pub conditions: Vec<Expr>,
    /// Columns that were copies of others, outermost first. They are computed again above the joins.
    pub renames: Vec<Vec<(ColumnId, Expr)>>,
}

pub(super) fn flatten(root: Node, conditions: Vec<Expr>) -> Result<Flat> {
    let mut flattener =
        Flattener { leaves: Vec::new(), levels: vec![conditions], renames: Vec::new(), joins: 0 };
    flattener.add(root)?;
    let Flattener { leaves, levels, renames, .. } = flattener;
    let mut conditions: Vec<_> = levels.into_iter().rev().flatten().collect();
    let leaves = leaves.into_iter().map(|(mut node, kind, mut on)| {
        for values in &renames {
            node.rewrite_exprs(&mut substitute(values));
            on.iter_mut().for_each(|condition| condition.rewrite(&mut substitute(values)));
        }
        Leaf::new(node, kind, on)
    });
    let leaves = leaves.collect();
    for values in &renames {
        conditions.iter_mut().for_each(|condition| condition.rewrite(&mut substitute(values)));
    }
    Ok(Flat { leaves, conditions, renames })
}

struct Flattener {
    leaves: Vec<(Node, JoinKind, Vec<Expr>)>,
    /// The conditions of each node that has dissolved, from the top down.
    levels: Vec<Vec<Expr>>,
    renames: Vec<Vec<(ColumnId, Expr)>>,
    joins: usize,
}

impl Flattener {
    fn add(&mut self, mut node: Node) -> Result<()> {
        stack::check_depth()?;
        reduce_outer_join(&mut node, self.levels.iter().flatten());
        match &mut node.op {
            Operator::Filter(conditions) if !conditions.iter().any(Expr::is_volatile) => {
                self.levels.push(take(conditions));
                self.add(node.inputs.remove(0))
            }
            Operator::Compute(values) if values.iter().all(|(_, value)| value.as_column().is_some()) => {
                // A lateral input may copy a column that an input before it has itself copied.
                for earlier in &self.renames {
                    values.iter_mut().for_each(|(_, value)| value.rewrite(&mut substitute(earlier)));
                }
                self.levels
                    .iter_mut()
                    .flatten()
                    .for_each(|condition| condition.rewrite(&mut substitute(values)));
                self.renames.push(take(values));
                self.add(node.inputs.remove(0))
            }
            Operator::Join(join)
                if join.kind != JoinKind::Full
                    && self.joins + 1 < MAX_LEAVES
                    && (self.joins == 0 || !join.conditions.iter().any(Expr::is_volatile)) =>
            {
                self.joins += 1;
                let (right, left) = (node.inputs.remove(1), node.inputs.remove(0));
                if join.kind == JoinKind::Inner {
                    self.levels.push(take(&mut join.conditions));
                    self.add(left)?;
                    return self.add(right);
                }
                self.add(left)?;
                self.add_dependent(right, join.kind, take(&mut join.conditions));
                Ok(())
            }
            _ => {
                self.leaves.push((node, JoinKind::Inner, Vec::new()));
                Ok(())
            }
        }
    }

    /// The filters on top of the input join its conditions, which leaves a bare table open to index lookups.
    fn add_dependent(&mut self, mut node: Node, kind: JoinKind, mut on: Vec<Expr>) {
        while let Operator::Filter(conditions) = &mut node.op
            && !conditions.iter().any(Expr::is_volatile)
        {
            on.splice(..0, take(conditions));
            node = node.inputs.remove(0);
        }
        self.leaves.push((node, kind, on));
    }
}

/// Stops an outer join from padding an input with NULLs if a condition above would remove those rows. A right
/// join becomes a left one.
pub(super) fn reduce_outer_join<'e>(node: &mut Node, above: impl Iterator<Item = &'e Expr> + Clone) {
    let Operator::Join(join) = &mut node.op else { return };
    let is_padded = |position: usize, kind: JoinKind| {
        (join.kind == kind || join.kind == JoinKind::Full) && {
            let columns = node.inputs[position].offered_columns();
            let is_null = |expr: &Expr| expr.as_column().is_some_and(|column| columns.contains(&column));
            !above.clone().any(|condition| rejects_nulls(condition, &is_null))
        }
    };
    if !matches!(join.kind, JoinKind::Left | JoinKind::Right | JoinKind::Full) {
        return;
    }
    join.kind = match (is_padded(0, JoinKind::Right), is_padded(1, JoinKind::Left)) {
        (true, true) => JoinKind::Full,
        (false, true) => JoinKind::Left,
        (false, false) => JoinKind::Inner,
        (true, false) => {
            node.inputs.swap(0, 1);
            JoinKind::Left
        }
    };
}

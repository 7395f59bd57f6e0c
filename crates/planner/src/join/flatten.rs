//! Takes a tree of joins apart.
//!
//! Inner joins dissolve. Of a left, semi or anti join only the left input does: the right one becomes a leaf that
//! keeps the join's kind and conditions. Such a leaf can be joined to any set of leaves that has the columns it
//! reads, since `(A ⋈ B) ⟕ C` equals `(A ⟕ C) ⋈ B` when the conditions for C do not read B.
//!
//! A Compute that dissolves is hoisted above all the joins. The conditions below a lateral one then become
//! those of a plain join. Only a copy or a constant is ever put in the place of its column, so nothing is
//! computed twice, or for a row that it would not have seen.

use std::mem::take;

use stampede_base::{Result, stack};
use stampede_plan::{ColumnId, ColumnSet, Expr, ExprOp, JoinKind, Node, Operator, substitute};

use super::graph::{Leaf, MAX_LEAVES};
use super::one_row::{as_compute, gives_one_row, is_bare_row, source_of};
use crate::expr::{is_repeatable, rejects_nulls};

pub(super) struct Flat {
    /// In the order written.
    pub leaves: Vec<Leaf>,
    /// What the joined rows must pass, those from lowest in the tree first.
    pub conditions: Vec<Expr>,
    /// The columns that are computed above the joins, outermost first.
    pub hoisted: Vec<Vec<(ColumnId, Expr)>>,
}

/// `wanted` is what is read above the joins.
pub(super) fn flatten(root: Node, conditions: Vec<Expr>, wanted: &ColumnSet) -> Result<Flat> {
    let mut flattener = Flattener {
        wanted,
        leaves: Vec::new(),
        pending: Vec::new(),
        levels: vec![conditions],
        hoisted: Vec::new(),
        joins: 0,
    };
    flattener.add(root)?;
    while let Some((node, kind, on)) = flattener.pending.pop() {
        match kind {
            JoinKind::Inner => flattener.add(node)?,
            _ => flattener.add_dependent(node, kind, on),
        }
    }
    let Flattener { mut leaves, levels, hoisted, .. } = flattener;
    // The first leaf must be an inner one, so a bare row stays if an outer, semi or anti join follows it.
    if matches!(&leaves[..], [(first, ..), (_, JoinKind::Inner, _), ..] if is_bare_row(first)) {
        leaves.remove(0);
    }
    let mut conditions: Vec<_> = levels.into_iter().rev().flatten().collect();
    let leaves = leaves.into_iter().map(|(mut node, kind, mut on)| {
        for values in &hoisted {
            node.rewrite_exprs(&mut substitute(values));
            on.iter_mut().for_each(|condition| condition.rewrite(&mut substitute(values)));
        }
        Leaf::new(node, kind, on)
    });
    let leaves = leaves.collect();
    for values in &hoisted {
        conditions.iter_mut().for_each(|condition| condition.rewrite(&mut substitute(values)));
    }
    Ok(Flat { leaves, conditions, hoisted })
}

/// An input, with the kind of its join and, unless that is an inner one, its conditions.
type Joined = (Node, JoinKind, Vec<Expr>);

struct Flattener<'a> {
    wanted: &'a ColumnSet,
    leaves: Vec<Joined>,
    /// The right inputs that are still to be added, the next one last.
    pending: Vec<Joined>,
    /// The conditions of each node that has dissolved, from the top down.
    levels: Vec<Vec<Expr>>,
    hoisted: Vec<Vec<(ColumnId, Expr)>>,
    joins: usize,
}

impl Flattener<'_> {
    fn add(&mut self, node: Node) -> Result<()> {
        stack::check_depth()?;
        let mut node = as_compute(node);
        if is_bare_row(&node) && !self.leaves.is_empty() {
            return Ok(());
        }
        reduce_outer_join(&mut node, self.levels.iter().flatten());
        let can_hoist = self.can_hoist(&node);
        match &mut node.op {
            Operator::Filter(conditions) if !conditions.iter().any(Expr::is_volatile) => {
                self.levels.push(take(conditions));
            }
            Operator::Compute(values) if can_hoist => self.hoist(take(values)),
            Operator::Join(join)
                if join.kind != JoinKind::Full
                    && self.joins + 1 < MAX_LEAVES
                    && (self.joins == 0 || !join.conditions.iter().any(Expr::is_volatile)) =>
            {
                self.joins += 1;
                let right = node.inputs.remove(1);
                if join.kind == JoinKind::Left && join.conditions.is_empty() && gives_one_row(&right) {
                    join.kind = JoinKind::Inner;
                }
                if join.kind == JoinKind::Inner {
                    self.levels.push(take(&mut join.conditions));
                }
                self.pending.push((right, join.kind, take(&mut join.conditions)));
            }
            _ => {
                self.leaves.push((node, JoinKind::Inner, Vec::new()));
                return Ok(());
            }
        }
        self.add(node.inputs.remove(0))
    }

    /// The filters on top of the input join its conditions, which leaves a bare table open to index lookups.
    fn add_dependent(&mut self, mut node: Node, kind: JoinKind, mut on: Vec<Expr>) {
        loop {
            let can_hoist = kind == JoinKind::Left && self.can_hoist_past_padding(&node, &on);
            match &mut node.op {
                Operator::Filter(conditions) if !conditions.iter().any(Expr::is_volatile) => {
                    on.splice(..0, take(conditions));
                }
                Operator::Compute(values) if can_hoist => self.hoist(take(values)),
                _ => break,
            }
            node = node.inputs.remove(0);
        }
        self.leaves.push((node, kind, on));
    }

    fn hoist(&mut self, mut values: Vec<(ColumnId, Expr)>) {
        // A lateral input may copy a column that an input before it has itself copied.
        for earlier in &self.hoisted {
            values.iter_mut().for_each(|(_, value)| value.rewrite(&mut substitute(earlier)));
        }
        self.levels.iter_mut().flatten().for_each(|condition| condition.rewrite(&mut substitute(&values)));
        self.hoisted.push(values);
    }

    /// A Compute that does more than copy is hoisted only where that spares a loop or a join, or opens a table to them.
    fn can_hoist(&self, node: &Node) -> bool {
        let Operator::Compute(values) = &node.op else { return false };
        let is_lateral = !self.leaves.is_empty() && !node.outer_columns().is_empty();
        // The values may be all that makes the nodes below run for each row.
        if is_lateral && node.is_volatile() {
            return false;
        }
        if values.iter().all(|(_, value)| value.as_column().is_some()) {
            return true;
        }
        let source = source_of(node);
        let is_one_row = gives_one_row(source);
        let can_dissolve = is_one_row || matches!(source.op, Operator::Scan(_) | Operator::Join(_));
        if !can_dissolve || is_one_row && !is_lateral {
            return is_one_row && values.iter().all(|(_, value)| costs_nothing(value));
        }
        let read = self.read_by_joins(ColumnSet::new());
        // The joins may multiply the rows, and a user's function may be dear.
        values.iter().all(|(id, value)| {
            costs_nothing(value)
                || (!read.contains(id) && is_repeatable(value) && !value.calls_users_function())
        })
    }

    /// Whether `node` is a Compute over a lateral scan, and each value that is read is NULL in a padded row.
    fn can_hoist_past_padding(&self, node: &Node, on: &[Expr]) -> bool {
        let Operator::Compute(values) = &node.op else { return false };
        let is_scan = matches!(source_of(node).op, Operator::Scan(_));
        if !is_scan || node.outer_columns().is_empty() || node.is_volatile() {
            return false;
        }
        let mut read = self.wanted.clone();
        on.iter().for_each(|condition| condition.collect_columns(&mut read));
        let (read, padded) = (self.read_by_joins(read), node.inputs[0].offered_columns());
        values.iter().all(|(id, value)| match value.without_relabels().as_column() {
            Some(column) if padded.contains(&column) => true,
            _ => !read.contains(id),
        })
    }

    /// Adds to `read` what the conditions so far and the pending inputs read, and what that is made from.
    fn read_by_joins(&self, mut read: ColumnSet) -> ColumnSet {
        let conditions = self.levels.iter().chain(self.pending.iter().map(|(.., on)| on)).flatten();
        conditions.for_each(|condition| condition.collect_columns(&mut read));
        read.extend(self.pending.iter().flat_map(|(node, ..)| node.outer_columns()));
        for (id, value) in self.hoisted.iter().flatten() {
            if read.contains(id) {
                value.collect_columns(&mut read);
            }
        }
        read
    }
}

fn costs_nothing(value: &Expr) -> bool {
    matches!(value.without_relabels().op, ExprOp::Column(_) | ExprOp::Constant(_) | ExprOp::Parameter(_))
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

//! Removes a left join that can change no row: it finds one match at most, and nothing reads what it finds.

use stampede_plan::{BoundIndex, ColumnSet, Expr, JoinKind};

use super::flatten::Flat;
use super::graph::{Input, Leaf};
use crate::expr::{as_exact_equality, is_same_value, reads};

impl Flat {
    /// `wanted` is what is read above the joins.
    pub(super) fn remove_needless_joins(&mut self, wanted: &ColumnSet) {
        if !self.leaves.iter().any(matches_at_most_once) {
            return;
        }
        let mut read = wanted.clone();
        for values in &mut self.hoisted {
            values.retain(|(id, _)| read.contains(id));
            values.iter().for_each(|(_, value)| value.collect_columns(&mut read));
        }
        self.conditions.iter().for_each(|condition| condition.collect_columns(&mut read));
        // A leaf is read only by those after it.
        for position in (0..self.leaves.len()).rev() {
            let leaf = &self.leaves[position];
            match &leaf.input {
                Input::Table(table)
                    if matches_at_most_once(leaf)
                        && table.all_columns().all(|column| !read.contains(&column)) =>
                {
                    self.leaves.remove(position);
                    continue;
                }
                Input::Table(_) => {}
                Input::Query(node) => read.extend(node.outer_columns()),
            }
            leaf.on.iter().for_each(|condition| condition.collect_columns(&mut read));
        }
    }
}

fn matches_at_most_once(leaf: &Leaf) -> bool {
    let (Input::Table(table), JoinKind::Left) = (&leaf.input, leaf.kind) else { return false };
    let is_pinned = |key: &Expr| {
        let mut sides = leaf.on.iter().filter_map(as_exact_equality).flat_map(|(a, b)| [(a, b), (b, a)]);
        sides.any(|(own, other)| is_same_value(own, key) && !reads(other, &|column| table.has(column)))
    };
    let is_key = |BoundIndex { index, keys, predicate }: &BoundIndex| {
        index.is_unique_at_once() && predicate.is_none() && keys.iter().all(is_pinned)
    };
    table.indexes.iter().any(is_key) && !leaf.on.iter().any(Expr::is_volatile)
}

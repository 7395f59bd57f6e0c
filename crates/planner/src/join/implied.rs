//! Adds filters that follow from the conditions of joins, so that fewer rows reach them.

use stampede_base::Result;
use stampede_functions::Comparison;
use stampede_plan::{Expr, ExprOp, JoinKind};

use super::graph::{Graph, each, only};
use crate::expr::{any_of, compare, conjuncts, is_repeatable, is_same_value, may_fail};

impl Graph {
    pub(super) fn add_implied_conditions(&mut self) -> Result<()> {
        self.pin_classes()?;
        self.pin_dependent_leaves()?;
        self.split_disjunctions();
        Ok(())
    }

    /// The constant to which a filter of `leaf` holds `value`.
    fn constant_of(&self, leaf: usize, value: &Expr) -> Option<&Expr> {
        let mut keys = self.leaves[leaf].filters.iter().filter_map(|filter| self.key_of(leaf, filter));
        keys.find(|(key, _)| is_same_value(key, value)).map(|(_, constant)| constant)
    }

    /// From `a.x = b.x` and `a.x = 1` follows `b.x = 1`.
    fn pin_classes(&mut self) -> Result<()> {
        for position in 0..self.classes.len() {
            let members = &self.classes[position].members;
            let Some(constant) = members.iter().find_map(|(leaf, member)| self.constant_of(*leaf, member))
            else {
                continue;
            };
            let unpinned =
                members.iter().filter(|(leaf, member)| self.constant_of(*leaf, member) != Some(constant));
            let filters = unpinned.map(|(leaf, member)| {
                Ok((*leaf, compare(member.clone(), Comparison::Eq, constant.clone())?))
            });
            for (leaf, filter) in filters.collect::<Result<Vec<_>>>()? {
                self.leaves[leaf].filters.push(filter);
            }
            self.classes[position].is_pinned = true;
        }
        Ok(())
    }

    /// The same holds for the right input of an outer, semi or anti join, though not the other way round.
    fn pin_dependent_leaves(&mut self) -> Result<()> {
        for position in 0..self.leaves.len() {
            let filters = self.leaves[position].on.iter().filter_map(|condition| {
                let (key, other) = self.key_of(position, condition)?;
                Some(compare(
                    key.clone(),
                    Comparison::Eq,
                    self.constant_of(self.inner_leaf_of(other)?, other)?.clone(),
                ))
            });
            let filters = filters.collect::<Result<Vec<_>>>()?;
            self.leaves[position].filters.extend(filters);
        }
        Ok(())
    }

    /// From `(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` follows `a.x = 1 OR a.x = 3`.
    fn split_disjunctions(&mut self) {
        for position in 0..self.edges.len() {
            for leaf in each(self.edges[position].leaves) {
                if let Some(filter) = self.part_for(leaf, &self.edges[position].condition) {
                    self.leaves[leaf].filters.push(filter.clone());
                    self.edges[position].implied.push(filter);
                }
            }
        }
    }

    fn part_for(&self, leaf: usize, condition: &Expr) -> Option<Expr> {
        if condition.op != ExprOp::Or || self.leaves[leaf].kind != JoinKind::Inner {
            return None;
        }
        let is_local =
            |part: &&Expr| is_repeatable(part) && !may_fail(part) && self.leaves_of(part) == only(leaf);
        let arms = condition.args.iter().map(|arm| {
            let local: Vec<_> = conjuncts(arm).iter().filter(is_local).cloned().collect();
            (!local.is_empty()).then(|| Expr::all_of(local))
        });
        arms.collect::<Option<_>>().map(any_of)
    }
}

//! Finds the keys of a join among its conditions.

use stampede_plan::{Expr, ExprOp, Join, JoinKey, JoinKind, JoinMethod};

use super::graph::{Graph, Leaves, is_within};
use crate::expr::{as_equality, conjuncts, may_fail};

/// Each arm of an OR takes a hash table.
const MAX_HASHED_ARMS: usize = 16;

/// Whether an equality with these sides is a key between two inputs, and if so whether its sides are swapped.
pub(super) fn is_key([first, second]: [Leaves; 2], left: Leaves, right: Leaves) -> Option<bool> {
    [(first, second, false), (second, first, true)]
        .into_iter()
        .find_map(|(a, b, is_swapped)| (is_within(a, left) && is_within(b, right)).then_some(is_swapped))
}

impl Graph {
    /// Makes keys of the conditions that can be, or else of the arms of an OR. With none, the join is a loop.
    pub(super) fn hash_join(&self, kind: JoinKind, all: Vec<Expr>, sides: [Leaves; 2]) -> Join {
        let (mut keys, mut conditions) = (Vec::new(), Vec::new());
        for condition in all {
            match self.key(&condition, sides) {
                Some(key) => keys.push(key),
                None => conditions.push(condition),
            }
        }
        let method = match keys.is_empty() {
            true => self.keys_of_arms(&conditions, sides).map_or(JoinMethod::NestedLoop, JoinMethod::AnyHash),
            false => JoinMethod::Hash(keys),
        };
        Join { kind, method, conditions }
    }

    /// A key from each arm of the first OR that has one in each.
    pub(super) fn keys_of_arms<'e>(
        &self,
        conditions: impl IntoIterator<Item = &'e Expr>,
        sides: [Leaves; 2],
    ) -> Option<Vec<JoinKey>> {
        // A key is computed for every row, whatever guards it in its arm.
        let key_of =
            |arm| conjuncts(arm).iter().filter(|it| !may_fail(it)).find_map(|it| self.key(it, sides));
        let is_short_or = |it: &&Expr| it.op == ExprOp::Or && it.args.len() <= MAX_HASHED_ARMS;
        conditions.into_iter().filter(is_short_or).find_map(|or| or.args.iter().map(key_of).collect())
    }

    fn key(&self, condition: &Expr, [left, right]: [Leaves; 2]) -> Option<JoinKey> {
        let is_swapped = is_key(self.sides(condition)?, left, right)?;
        let (a, b, nulls_match) = as_equality(condition)?;
        let key = if is_swapped { JoinKey::equating(b, a) } else { JoinKey::equating(a, b) };
        Some(JoinKey { nulls_match, ..key? })
    }
}

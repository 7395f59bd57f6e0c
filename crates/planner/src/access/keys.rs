//! Matches a scan's conditions and wanted order with the keys of an index.

use smallvec::SmallVec;
use stampede_catalog::AccessMethod;
use stampede_functions::{Comparison, Host};
use stampede_plan::{BoundIndex, BoundTable, Expr, ExprOp, IndexAccess, KeyCondition, KeyTest};

use crate::build::Want;
use crate::expr::{
    Restriction, conjuncts, implies, is_same_value, plain, rejects_nulls, restrictions, unwidened,
};

/// What one index can do for a scan.
pub(super) struct Match {
    pub access: IndexAccess,
    /// The positions of the conditions that every entry in the range passes.
    pub enforced: SmallVec<[usize; 4]>,
    /// The scan visits only some of the table's rows.
    pub is_narrowed: bool,
    /// It gives at most one row.
    pub is_lookup: bool,
    pub is_ordered: bool,
}

pub(super) struct Matcher<'a> {
    table: &'a BoundTable,
    conditions: &'a [Expr],
    /// Each with the position of its condition.
    restrictions: SmallVec<[(usize, Restriction<'a>); 4]>,
    want: Want<'a>,
    host: &'a dyn Host,
}

impl<'a> Matcher<'a> {
    pub fn new(table: &'a BoundTable, conditions: &'a [Expr], want: Want<'a>, host: &'a dyn Host) -> Self {
        let is_own = |column| table.has(column);
        let mut found = SmallVec::new();
        for (position, condition) in conditions.iter().enumerate() {
            found.extend(
                restrictions(condition, &is_own).into_iter().map(|restriction| (position, restriction)),
            );
        }
        Self { table, conditions, restrictions: found, want, host }
    }

    /// Whether the rows are in the wanted order however they are read.
    pub fn needs_no_order(&self) -> bool {
        self.want.order.iter().all(|(key, _)| self.is_pinned(key))
    }

    /// Gives nothing for a partial index that may lack some of the rows.
    pub fn match_index(&self, position: usize) -> Option<Match> {
        self.match_keys(position, 0)
    }

    /// The same for a B-tree whose first key has no test, and whose second has.
    pub fn match_skipping(&self, position: usize) -> Option<Match> {
        let BoundIndex { index, keys, .. } = &self.table.indexes[position];
        let is_tested = |key| self.tests_of(key).next().is_some();
        let can_skip = matches!(&keys[..], [first, second, ..] if !is_tested(first) && is_tested(second));
        (can_skip && index.method == AccessMethod::BTree).then(|| self.match_keys(position, 1))?
    }

    fn match_keys(&self, position: usize, first_key: usize) -> Option<Match> {
        let index = &self.table.indexes[position];
        let mut enforced = SmallVec::new();
        if let Some(predicate) = &index.predicate {
            if !implies(self.conditions, predicate, self.host) {
                return None;
            }
            let is_stated = |&it: &usize| {
                conjuncts(predicate).iter().any(|part| part.means_the_same(&self.conditions[it]))
            };
            enforced.extend((0..self.conditions.len()).filter(is_stated));
        }
        let (mut conditions, mut is_lookup) = (Vec::new(), first_key == 0 && index.index.is_unique_at_once());
        let is_hashed = index.index.method == AccessMethod::Hash;
        for (key, expr) in index.keys.iter().enumerate().skip(first_key) {
            let first = conditions.len();
            for (source, restriction) in self
                .tests_of(expr)
                .filter(|(_, it)| it.suits(&index.index.keys[key]) && (!is_hashed || can_be_hashed(&it.test)))
            {
                conditions.push(KeyCondition { key, test: restriction.test.clone() });
                enforced.extend(restriction.is_exact.then_some(*source));
            }
            if is_hashed && conditions.len() == first {
                return None;
            }
            let mut tests = conditions[first..].iter().map(|condition| &condition.test);
            is_lookup &= tests.clone().any(|test| matches!(test, KeyTest::Compare(Comparison::Eq, _)));
            if !tests.any(|test| is_one_value(test) || matches!(test, KeyTest::AnyOf(_))) {
                conditions.extend(self.row_bounds(index, key).map(|test| KeyCondition { key, test }));
                break;
            }
        }
        let is_narrowed = !conditions.is_empty() || index.predicate.is_some();
        let direction = if self.needs_no_order() || is_hashed { None } else { self.direction(index) };
        let (is_backward, is_ordered) = (direction == Some(true), direction.is_some());
        let access =
            IndexAccess { index: position, conditions, is_backward, is_ordered, is_index_only: false };
        Some(Match {
            access,
            enforced,
            is_narrowed,
            is_lookup,
            is_ordered: is_ordered || self.needs_no_order(),
        })
    }

    fn row_bounds(&self, index: &BoundIndex, first: usize) -> impl Iterator<Item = KeyTest> {
        let is_own = |column| self.table.columns.contains(&column);
        let ors = self.conditions.iter().filter(|condition| condition.op == ExprOp::Or);
        ors.filter_map(move |condition| {
            super::rows::row_bound(condition, index.keys.iter().zip(&index.index.keys).skip(first), &is_own)
        })
    }

    fn tests_of(&self, value: &Expr) -> impl Iterator<Item = &(usize, Restriction<'a>)> {
        self.restrictions.iter().filter(move |(_, Restriction { subject, test, .. })| {
            !matches!(test, KeyTest::Compare(Comparison::Ne, _)) && is_same_value(subject, value)
        })
    }

    /// Whether all rows have the same value.
    fn is_pinned(&self, value: &Expr) -> bool {
        value.as_constant().is_some()
            || self.tests_of(value).any(|(_, restriction)| is_one_value(&restriction.test))
    }

    fn is_never_null(&self, value: &Expr) -> bool {
        plain(value).as_column().is_some_and(|column| self.table.is_never_null(column))
            || self
                .conditions
                .iter()
                .any(|condition| rejects_nulls(condition, &|expr| expr.means_the_same(value)))
    }

    fn has_no_ties(&self, BoundIndex { index, keys, .. }: &BoundIndex) -> bool {
        index.is_unique_at_once() && keys.iter().all(|key| self.is_never_null(key))
    }

    /// Whether the index must be read backward to give the wanted order, if it can give it at all.
    fn direction(&self, index: &BoundIndex) -> Option<bool> {
        let mut keys = index.keys.iter().zip(&index.index.keys).filter(|(key, _)| !self.is_pinned(key));
        let mut direction = None;
        for (wanted, order) in self.want.order.iter().filter(|(wanted, _)| !self.is_pinned(wanted)) {
            let Some((key, stored)) = keys.next() else {
                // A sort needs the later keys even then, as an old snapshot may see two rows of a unique key.
                return direction.filter(|_| self.want.is_for_grouping && self.has_no_ties(index));
            };
            let is_backward = order.descending != stored.order.descending;
            let places_nulls =
                (order.nulls_first != stored.order.nulls_first) == is_backward || self.is_never_null(key);
            if !is_same_value(key, wanted) && !is_same_value(key, unwidened(wanted))
                || !places_nulls
                || !order.collation.orders_like(stored.stored_order().collation)
                || *direction.get_or_insert(is_backward) != is_backward
            {
                return None;
            }
        }
        direction
    }
}

fn can_be_hashed(test: &KeyTest) -> bool {
    matches!(test, KeyTest::Compare(Comparison::Eq, _) | KeyTest::AnyOf(_))
}

fn is_one_value(test: &KeyTest) -> bool {
    matches!(test, KeyTest::Compare(Comparison::Eq, _) | KeyTest::IsNull)
}

//! Checks that rows have the keys of the groups that their hashes led to. NULLs equal each other here.

use stampede_types::{Type, comparator, equal_means_identical};
use stampede_vector::{Values, Vector};

use super::ABSENT;

/// Appends the rows of `column` whose value differs from that of their group in `stored`.
pub(super) fn find_differences(
    ty: Type,
    column: &Vector,
    stored: &Vector,
    groups: &[u32],
    out: &mut Vec<u32>,
) {
    let pairs = Pairs { column, stored, groups, out };
    match (&column.values, &stored.values) {
        (values, stored) if !equal_means_identical(ty) => {
            let compare = comparator(ty);
            pairs.check(|row, group| {
                let (value, stored) = (values.get(row), stored.get(group));
                value == stored || compare(value, stored).is_eq()
            });
        }
        (Values::Fixed4(values), Values::Fixed4(stored)) => {
            pairs.check(|row, group| values[row] == stored[group])
        }
        (Values::Fixed8(values), Values::Fixed8(stored)) => {
            pairs.check(|row, group| values[row] == stored[group])
        }
        (Values::Varying(values), Values::Varying(stored)) => {
            pairs.check(|row, group| match values.views()[row] {
                view if view.is_inline() => view == stored.views()[group],
                _ => values.get(row) == stored.get(group),
            })
        }
        (values, stored) => pairs.check(|row, group| values.get(row) == stored.get(group)),
    }
}

struct Pairs<'a> {
    column: &'a Vector,
    stored: &'a Vector,
    groups: &'a [u32],
    out: &'a mut Vec<u32>,
}

impl Pairs<'_> {
    #[inline]
    fn check(self, are_equal: impl Fn(usize, usize) -> bool) {
        let has_nulls = self.column.nulls.any() || self.stored.nulls.any();
        for (row, &group) in self.groups.iter().enumerate().filter(|&(_, &group)| group != ABSENT) {
            let nulls = has_nulls.then(|| (self.column.is_null(row), self.stored.is_null(group as usize)));
            let is_same = match nulls {
                None | Some((false, false)) => are_equal(row, group as usize),
                Some((is_null, is_stored_null)) => is_null == is_stored_null,
            };
            if !is_same {
                self.out.push(row as u32);
            }
        }
    }
}

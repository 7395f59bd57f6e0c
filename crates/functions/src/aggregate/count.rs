//! `count`, of all rows or of those where a value is not NULL.

use stampede_base::Result;
use stampede_vector::{Nulls, Vector};

use super::fold::{Fold, Targets};
use crate::declare::*;
use crate::kernel::Output;

pub(super) fn declare(registry: &mut Registry) {
    registry.aggregate(&["count"], &[], INT8, |_| Count.start());
    registry.aggregate(&["count"], &[ANY], INT8, |_| Count.start());
}

struct Count;

impl Fold for Count {
    type State = i64;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        let (rows, none) = (0..targets.rows, Nulls::default());
        targets.each(rows, args.first().map_or(&none, |arg| &arg.nulls), |count, _| self.merge(count, &1))
    }

    fn merge(&self, count: &mut i64, later: &i64) -> Result<()> {
        *count += later;
        Ok(())
    }

    fn finish(&self, count: &i64, out: &mut Vector) -> Result<()> {
        count.push(out)
    }
}

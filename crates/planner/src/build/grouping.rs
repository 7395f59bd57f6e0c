//! Grouping without a hash table of all the groups: the rows are brought into the order of their keys.

use stampede_base::Result;
use stampede_plan::{Aggregate, ColumnSet, Expr, Node, Operator};

use super::Planner;

impl Planner<'_> {
    pub(super) fn sorted_aggregate(
        &mut self,
        mut aggregate: Aggregate,
        input: Node,
        conditions: Vec<Expr>,
    ) -> Result<Node> {
        let mut values = Vec::new();
        for (_, key) in &mut aggregate.keys {
            let column = self.columns.add_computed(key.ty);
            values.push((column, std::mem::replace(key, Expr::column(column, key.ty))));
        }
        let sorted =
            input.compute(values).then(Operator::Sort { keys: aggregate.sort_keys(), bound: Vec::new() });
        let op = Operator::Aggregate(Aggregate { has_sorted_input: true, ..aggregate });
        let columns: ColumnSet = op.read_columns();
        let input = self.plan(sorted, conditions, &columns)?;
        self.finish(op, vec![input])
    }
}

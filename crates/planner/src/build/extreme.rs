//! Finds `min` and `max` at the ends of an index.

use stampede_base::Result;
use stampede_plan::{
    Aggregate, AggregateCall, ColumnSet, Expr, ExprOp, Node, Operator, SortKey, Subquery, SubqueryKind,
};
use stampede_types::SortOrder;

use super::order::first_rows;
use super::{Planner, Want};
use crate::estimate::cost::of_first_rows;
use crate::expr::{built_in_name, cast, is_not_null, is_repeatable};

impl Planner<'_> {
    /// A row of one subquery for each call, `… WHERE x IS NOT NULL ORDER BY x LIMIT 1`, where that is cheaper.
    pub(super) fn extremes_by_index(&mut self, aggregate: &Aggregate, input: &Node) -> Result<Option<Node>> {
        let (scan, conditions) = match &input.op {
            Operator::Filter(conditions) => (&input.inputs[0], conditions.as_slice()),
            _ => (input, [].as_slice()),
        };
        let Operator::Scan(scan) = &scan.op else { return Ok(None) };
        let is_plain = aggregate.keys.is_empty() && aggregate.sets.is_none() && !aggregate.calls.is_empty();
        let ends: Option<Vec<_>> = aggregate.calls.iter().map(end_of).collect();
        let Some(ends) = ends.filter(|_| is_plain && conditions.iter().all(is_repeatable)) else {
            return Ok(None);
        };

        let columns: &ColumnSet = &ends.iter().flat_map(|(value, _)| value.columns()).collect();
        let whole = self.cheapest_path(&scan.table, conditions, Want::all(columns));
        let mut cost = 0.0;
        for end in &ends {
            let conditions = [conditions, &[is_not_null(end.0.clone())]].concat();
            let path = self.cheapest_path(
                &scan.table,
                &conditions,
                Want { order: std::slice::from_ref(end), rows: Some(1.0), ..Want::all(columns) },
            );
            if !path.access.is_some_and(|access| access.is_ordered) {
                return Ok(None);
            }
            cost += path.penalty + of_first_rows(path.estimate, Some(1.0));
        }
        if cost > whole.penalty + whole.estimate.total_cost {
            return Ok(None);
        }
        self.has_subqueries = true;
        let columns: Vec<_> = aggregate.calls.iter().map(|call| call.output).collect();
        let mut row = Vec::new();
        for ((value, order), &output) in ends.into_iter().zip(&columns) {
            row.push(cast(self.first_value(input.clone(), value, order), self.columns[output].ty)?);
        }
        Ok(Some(Node::new(Operator::Values { columns, rows: vec![row] }, [])))
    }

    fn first_value(&mut self, rows: Node, value: Expr, order: SortOrder) -> Expr {
        let (column, ty) = (self.columns.add_computed(value.ty), value.ty);
        let values = rows.filter(vec![is_not_null(value.clone())]).compute(vec![(column, value)]);
        let root = first_rows(values, vec![SortKey { column, order }], Expr::bigint(1), Vec::new());
        Expr::new(
            ExprOp::Subquery(Box::new(Subquery { kind: SubqueryKind::Scalar, root, outputs: vec![column] })),
            [],
            ty,
        )
    }
}

/// The value of a `min` or a `max`, and the order in which it comes first.
fn end_of(call: &AggregateCall) -> Option<(Expr, SortOrder)> {
    let descending = match built_in_name(&call.routine)? {
        "min" => false,
        "max" => true,
        _ => return None,
    };
    let value = call.args.first().filter(|value| call.filter.is_none() && is_repeatable(value))?;
    Some((
        value.clone(),
        SortOrder { descending, nulls_first: descending, collation: call.routine.collation },
    ))
}

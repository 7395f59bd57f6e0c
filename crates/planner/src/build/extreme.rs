//! Finds `min` and `max` at the ends of an index.

use stampede_base::{Result, stack};
use stampede_plan::{
    Aggregate, AggregateCall, ColumnId, ColumnSet, Expr, ExprOp, Node, Operator, Scan, SortKey, Subquery,
    SubqueryKind, substitute,
};
use stampede_types::SortOrder;

use super::order::first_rows;
use super::pushdown::can_restate;
use super::{Planner, Want};
use crate::estimate::cost::of_first_rows;
use crate::expr::{built_in_name, cast, is_not_null, is_repeatable, renamed, unwidened};

/// Calls of `min` and `max`, over the rows that pass some conditions.
#[derive(Clone)]
struct Extremes {
    calls: Vec<AggregateCall>,
    conditions: Vec<Expr>,
}

impl Extremes {
    fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.calls.iter_mut().flat_map(|call| &mut call.args).chain(&mut self.conditions)
    }

    fn outputs(&self) -> Vec<ColumnId> {
        self.calls.iter().map(|call| call.output).collect()
    }

    /// The plain way to find them.
    fn over(self, rows: Node) -> Node {
        rows.filter(self.conditions).then(Operator::Aggregate(Aggregate::new(Vec::new(), self.calls)))
    }
}

impl Planner<'_> {
    /// A node with the aggregate's one row, if an index makes it cheaper.
    pub(super) fn extremes_by_index(&mut self, aggregate: &Aggregate, input: &Node) -> Result<Option<Node>> {
        let is_plain = aggregate.keys.is_empty() && aggregate.sets.is_none() && !aggregate.calls.is_empty();
        if !is_plain || !aggregate.calls.iter().all(|call| end_of(call).is_some()) {
            return Ok(None);
        }
        let plain = |call: &AggregateCall| AggregateCall::plain(call.output, call.routine, call.args.clone());
        self.extremes_in(
            input,
            Extremes { calls: aggregate.calls.iter().map(plain).collect(), conditions: Vec::new() },
        )
    }

    fn extremes_in(&mut self, rows: &Node, mut wanted: Extremes) -> Result<Option<Node>> {
        stack::check_depth()?;
        match &rows.op {
            op if !op.exprs().into_iter().all(is_repeatable) => return Ok(None),
            Operator::Filter(own) => wanted.conditions = [own.clone(), wanted.conditions].concat(),
            Operator::Compute(values) if wanted.exprs_mut().all(|expr| can_restate(expr, values)) => {
                wanted.exprs_mut().for_each(|expr| expr.rewrite(&mut substitute(values)));
            }
            Operator::Scan(scan) => return self.extremes_of_table(scan, &wanted),
            Operator::Append { columns, sources } => {
                return self.extremes_of_branches(columns, rows.inputs.iter().zip(sources).collect(), wanted);
            }
            _ => return Ok(None),
        }
        self.extremes_in(&rows.inputs[0], wanted)
    }

    /// The extremes of a UNION ALL are among those of its branches.
    fn extremes_of_branches(
        &mut self,
        columns: &[ColumnId],
        branches: Vec<(&Node, &Vec<ColumnId>)>,
        mut wanted: Extremes,
    ) -> Result<Option<Node>> {
        let mut found = Vec::new();
        for (branch, own) in branches {
            let mut part = wanted.clone();
            part.exprs_mut().for_each(|expr| *expr = renamed(expr, columns, own));
            part.calls.iter_mut().for_each(|call| call.output = self.column_like(call.output));
            found.push((self.extremes_in(branch, part.clone())?, branch, part));
        }
        if found.iter().all(|(by_index, ..)| by_index.is_none()) {
            return Ok(None);
        }
        let columns: Vec<_> = wanted.calls.iter().map(|call| self.column_like(call.output)).collect();
        wanted
            .calls
            .iter_mut()
            .zip(&columns)
            .for_each(|(call, &column)| call.args = vec![self.column_expr(column)]);
        wanted.conditions.clear();
        let sources = found.iter().map(|(.., part)| part.outputs()).collect();
        let inputs = found
            .into_iter()
            .map(|(by_index, branch, part)| by_index.unwrap_or_else(|| part.over(branch.clone())));
        Ok(Some(wanted.over(Node::new(Operator::Append { columns, sources }, inputs.collect::<Vec<_>>()))))
    }

    /// A row of one subquery for each call, `… WHERE x IS NOT NULL ORDER BY x LIMIT 1`, where that is cheaper.
    fn extremes_of_table(&mut self, Scan { table, .. }: &Scan, wanted: &Extremes) -> Result<Option<Node>> {
        let ends: Vec<_> = wanted.calls.iter().filter_map(end_of).collect();
        let columns: &ColumnSet = &ends.iter().flat_map(|(value, _)| value.columns()).collect();
        let whole = self.cheapest_path(table, &wanted.conditions, Want::all(columns));
        let mut cost = 0.0;
        for end in &ends {
            let conditions = [&wanted.conditions[..], &[is_not_null(unwidened(&end.0).clone())]].concat();
            let path = self.cheapest_path(
                table,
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
        let (columns, mut row) = (wanted.outputs(), Vec::new());
        for ((value, order), &output) in ends.into_iter().zip(&columns) {
            let rows = Node::scan(table.clone()).filter(wanted.conditions.clone());
            row.push(cast(self.first_value(rows, value, order), self.columns[output].ty)?);
        }
        Ok(Some(Node::new(Operator::Values { columns, rows: vec![row] }, [])))
    }

    fn first_value(&mut self, rows: Node, value: Expr, order: SortOrder) -> Expr {
        let (column, ty) = (self.columns.add_computed(value.ty), value.ty);
        let values = rows.filter(vec![is_not_null(unwidened(&value).clone())]).compute(vec![(column, value)]);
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

//! UNION, INTERSECT and EXCEPT. Each is an append; all but UNION ALL then group its rows.

use stampede_base::sqlstate::SYNTAX_ERROR;
use stampede_base::{Error, Result};
use stampede_plan::{Aggregate, AggregateCall, ColumnId, Expand, Expr, ExprOp, Node, Operator, SetCall};
use stampede_syntax::ast::{self, QueryBody, SetOperator};
use stampede_types::{Collation, Type};

use super::Stack;
use crate::binder::{Binder, Relation, id_of};
use crate::expr::Term;
use crate::range::Field;

impl Binder<'_> {
    pub(super) fn set_operation(&mut self, query: &ast::Query) -> Result<Relation> {
        let QueryBody::SetOperation { operator, all, left, right } = &query.body else {
            return self.query(query);
        };
        // A chain of unions is one append, however long.
        let (mut first, mut others) = (left, vec![right]);
        while let QueryBody::SetOperation { operator: SetOperator::Union, all: inner_all, left, right } =
            &first.body
            && *operator == SetOperator::Union
            && (*inner_all || !all)
            && first.is_bare()
        {
            others.push(right);
            first = left;
        }
        let queries = std::iter::once(first).chain(others.into_iter().rev());
        let mut branches = queries.map(|query| self.query(query)).collect::<Result<Vec<_>>>()?;
        let construct = match operator {
            SetOperator::Union => {
                let rows = self.append("UNION", branches)?;
                return if *all { Ok(rows) } else { self.distinct(rows, Vec::new()) };
            }
            SetOperator::Intersect => "INTERSECT",
            SetOperator::Except => "EXCEPT",
        };
        for (position, branch) in branches.iter_mut().enumerate() {
            // A round's rows are only some of the query's, which must not change what becomes of the others.
            if *all || (position == 1 && *operator == SetOperator::Except) {
                self.refuse_rounds_in(&branch.node, construct)?;
            }
            branch.fields.push(Field::new("is_left", Expr::boolean(position == 0)));
        }
        let rows = self.append(construct, branches)?;
        self.compare_sides(rows, *operator == SetOperator::Intersect, *all)
    }

    /// Gives `relation`'s node the columns `values`, and returns them.
    pub(super) fn branch(&mut self, node: Node, values: &[Expr]) -> Result<(Node, Vec<ColumnId>)> {
        let mut stack = Stack::new(node);
        let columns =
            values.iter().map(|value| Ok(id_of(&stack.column(self, value)?))).collect::<Result<_>>()?;
        Ok((stack.finish(), columns))
    }

    fn append(&mut self, construct: &str, branches: Vec<Relation>) -> Result<Relation> {
        let width = branches[0].fields.len();
        if let Some(odd) = branches.iter().find(|branch| branch.fields.len() != width) {
            return Err(width_mismatch(construct, odd));
        }
        let mut values = vec![Vec::with_capacity(width); branches.len()];
        let mut fields = Vec::with_capacity(width);
        for position in 0..width {
            let terms = branches.iter().map(|branch| {
                Term::new(branch.fields[position].value.clone(), branch.fields[position].offset)
            });
            let (unified, ty) = self.unify(construct, terms.collect())?;
            let first = &branches[0].fields[position];
            let column = self.named_column(None, &first.name, ty, self.collation_of(&unified)?);
            fields.push(Field { offset: first.offset, ..Field::new(&first.name, column) });
            values.iter_mut().zip(unified).for_each(|(row, value)| row.push(value));
        }
        let branches =
            branches.into_iter().zip(values).map(|(branch, values)| self.branch(branch.node, &values));
        let (inputs, sources): (Vec<_>, _) = branches.collect::<Result<_>>()?;
        let columns = fields.iter().map(Field::column).collect();
        Ok(Relation { node: Node::new(Operator::Append { columns, sources }, inputs), fields })
    }

    fn distinct(
        &mut self,
        Relation { node, mut fields }: Relation,
        calls: Vec<AggregateCall>,
    ) -> Result<Relation> {
        let mut keys = self.keyed_fields(&mut fields)?;
        if keys.is_empty() {
            // With no key at all, an empty input would give a row.
            keys.push(self.keyed(Expr::boolean(true))?);
        }
        Ok(Relation { node: node.then(Operator::Aggregate(Aggregate::new(keys, calls))), fields })
    }

    /// Counts each distinct row's copies on either side. The last field of `rows` tells the sides apart.
    fn compare_sides(&mut self, mut rows: Relation, is_intersect: bool, all: bool) -> Result<Relation> {
        let is_left = rows.fields.pop().expect("the sides were marked").value;
        let routine = self.function("count", Vec::new())?.routine;
        let calls = [is_left.clone(), is_left.negated()].map(|side| {
            let output = self.columns.add_computed(Type::INT8);
            AggregateCall { filter: Some(side), ..AggregateCall::plain(output, routine, Vec::new()) }
        });
        let [left, right] = calls.each_ref().map(|call| Term::new(Expr::column(call.output, Type::INT8), 0));
        let Relation { node, fields } = self.distinct(rows, calls.into())?;

        let number = |value: i64| Term::new(Expr::bigint(value), 0);
        let least = || {
            Expr::new(ExprOp::Least(Collation::Default), [left.expr.clone(), right.expr.clone()], Type::INT8)
        };
        let node = if all {
            let copies = if is_intersect { least() } else { self.binary("-", left, right)? };
            let series = self.function("generate_series", vec![number(1), Term::new(copies, 0)])?;
            let call = SetCall {
                output: self.columns.add_computed(Type::INT8),
                routine: series.routine,
                args: series.args,
            };
            node.then(Operator::Expand(Expand { calls: vec![call], ordinality: None, alias: None }))
        } else if is_intersect {
            node.filter(vec![self.binary(">", Term::new(least(), 0), number(0))?])
        } else {
            node.filter(vec![self.binary("=", right, number(0))?])
        };
        Ok(Relation { node, fields })
    }
}

/// Whether `node` is the grouping of an INTERSECT or an EXCEPT.
pub(super) fn compares_sides(node: &Node) -> bool {
    let (Operator::Aggregate(Aggregate { calls, .. }), [input]) = (&node.op, &node.inputs[..]) else {
        return false;
    };
    let Operator::Append { columns, .. } = &input.op else { return false };
    calls.len() == 2 && calls[0].filter.as_ref().and_then(Expr::as_column) == columns.last().copied()
}

pub(super) fn width_mismatch(construct: &str, odd: &Relation) -> Error {
    let error =
        Error::new(SYNTAX_ERROR, format!("each {construct} query must have the same number of columns"));
    error.at(odd.fields.first().map_or(0, |field| field.offset))
}

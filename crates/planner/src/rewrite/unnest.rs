//! Turns subqueries into joins. One that fits no rule here stays, and the executor runs it for each row.
//!
//! - As a whole condition, EXISTS and ANY become semi joins, and NOT EXISTS an anti join. NOT IN and ALL become
//!   anti joins only if their comparison cannot be NULL.
//! - Anywhere else, an EXISTS or an aggregate that is tied to the outer row by equalities is computed for all keys
//!   at once, and outer-joined. A key with no rows has no group, so its count is made 0.

use std::mem::take;

use stampede_base::{Result, backend, stack};
use stampede_functions::Comparison;
use stampede_plan::{
    Aggregate, BoundTable, ColumnSet, Columns, Expr, ExprOp, Join, JoinKind, JoinMethod, Node, Operator,
    Quantifier, Subquery, SubqueryKind, substitute,
};
use stampede_types::Type;
use stampede_vector::Datum;

use super::correlation::{can_lift, is_never_null, lift};
use super::{each_subquery, take_node};
use crate::Tables;
use crate::expr::{
    as_exact_equality, built_in_name, compare, is_leakproof, is_not_null, may_fail, negate, plain, reads,
};

/// A smaller table gains nothing from a join, which may not keep its rows in their order.
const MIN_LARGE_PAGES: u64 = 16;

pub(crate) fn unnest(node: &mut Node, columns: &mut Columns, tables: &dyn Tables) -> Result<()> {
    unnest_within(node, columns, tables, true)
}

/// `is_read_whole` says that no LIMIT, condition or join above can spare the node any of its rows.
fn unnest_within(
    node: &mut Node,
    columns: &mut Columns,
    tables: &dyn Tables,
    is_read_whole: bool,
) -> Result<()> {
    backend::check_interrupts()?;
    stack::check_depth()?;
    each_subquery(&mut node.op, &mut |subquery| unnest_within(&mut subquery.root, columns, tables, false))?;
    let may_narrow =
        !matches!(node.op, Operator::Compute(_) | Operator::Sort { .. } | Operator::Aggregate(_));
    node.inputs
        .iter_mut()
        .try_for_each(|input| unnest_within(input, columns, tables, is_read_whole && !may_narrow))?;
    if let Operator::Join(join) = &mut node.op
        && join.kind == JoinKind::Inner
    {
        let nested = join.conditions.extract_if(.., |condition| condition.has_subquery()).collect();
        *node = take_node(node).filter(nested);
    }
    match &mut node.op {
        Operator::Filter(conditions) if conditions.iter().any(Expr::has_subquery) => {
            let (nested, flat) =
                take(conditions).into_iter().partition(|it| it.has_subquery() || it.is_volatile());
            let mut outer = Outer::new(take_node(&mut node.inputs[0]).filter(flat), columns);
            let rest = outer.conditions(nested)?;
            *node = outer.node.filter(rest);
        }
        op @ (Operator::Compute(_) | Operator::Aggregate(_))
            if op.exprs().into_iter().any(Expr::has_subquery) && is_unordered(&node.inputs[0]) =>
        {
            let is_whole_table = is_read_whole
                && matches!(&node.inputs[0].op, Operator::Scan(scan) if is_large(&scan.table, tables));
            if matches!(op, Operator::Aggregate(aggregate) if !is_whole_table || aggregate.reads_in_order()) {
                return Ok(());
            }
            let mut outer = Outer::new(take_node(&mut node.inputs[0]), columns);
            outer.reading = if is_whole_table { Reading::WholeTable } else { Reading::FewRows };
            op.exprs_mut().into_iter().try_for_each(|value| outer.values_within(value))?;
            node.inputs[0] = outer.node;
        }
        _ => {}
    }
    Ok(())
}

/// The rows for which subqueries are run, as joins are added to them.
struct Outer<'a> {
    node: Node,
    offered: ColumnSet,
    columns: &'a mut Columns,
    reading: Reading,
}

/// Says when a subquery that an index can serve is left to run for each row.
#[derive(Clone, Copy)]
enum Reading {
    /// Never. The join can still choose to look up its groups.
    Condition,
    /// Always, as few rows may be read.
    FewRows,
    /// If there is any way for a group that no row asks for to fail.
    WholeTable,
}

impl<'a> Outer<'a> {
    fn new(node: Node, columns: &'a mut Columns) -> Self {
        Self { offered: node.offered_columns(), node, columns, reading: Reading::Condition }
    }

    /// Returns the conditions that are left.
    fn conditions(&mut self, mut conditions: Vec<Expr>) -> Result<Vec<Expr>> {
        conditions.retain(|condition| self.semi_join(condition).is_none());
        conditions.iter_mut().try_for_each(|condition| self.values_within(condition))?;
        Ok(conditions)
    }

    fn join(&mut self, kind: JoinKind, right: Node, conditions: Vec<Expr>) {
        let join = Join { kind, method: JoinMethod::NestedLoop, conditions };
        self.node = Node::new(Operator::Join(join), [take_node(&mut self.node), right]);
    }

    fn is_read_by(&self, expr: &Expr) -> bool {
        reads(expr, &|column| self.offered.contains(&column))
    }

    fn semi_join(&mut self, condition: &Expr) -> Option<()> {
        let is_negated = condition.op == ExprOp::Not;
        let expr = if is_negated { &condition.args[0] } else { condition };
        let ExprOp::Subquery(subquery) = &expr.op else { return None };
        let (root, test, is_anti) = match subquery.kind {
            SubqueryKind::Exists => (rows_that_exist(&subquery.root), None, is_negated),
            SubqueryKind::Quantified(Quantifier::Any) => {
                (&subquery.root, Some(expr.args[0].clone()), is_negated)
            }
            SubqueryKind::Quantified(Quantifier::All) => {
                (&subquery.root, Some(negate(expr.args[0].clone())), !is_negated)
            }
            SubqueryKind::Scalar | SubqueryKind::Array => return None,
        };
        let heeds_nulls = is_anti && test.as_ref().is_some_and(|test| !self.is_never_unknown(test, root));
        if heeds_nulls || expr.is_volatile() || !self.is_read_by(expr) || !can_lift(root, &self.offered) {
            return None;
        }
        let (mut right, mut conditions) = (root.clone(), test.map(Expr::into_conjuncts).unwrap_or_default());
        lift(&mut right, &self.offered, &mut conditions);
        self.join(if is_anti { JoinKind::Anti } else { JoinKind::Semi }, right, conditions);
        Some(())
    }

    fn is_never_unknown(&self, test: &Expr, inner: &Node) -> bool {
        let has_value = |side: &Expr| {
            plain(side)
                .as_column()
                .is_some_and(|column| is_never_null(&self.node, column) || is_never_null(inner, column))
        };
        match test.op {
            ExprOp::And | ExprOp::Or => test.args.iter().all(|arg| self.is_never_unknown(arg, inner)),
            _ => test.as_comparison().is_some() && test.args.iter().all(has_value),
        }
    }

    /// Replaces the subqueries in an expression by columns of outer joins.
    fn values_within(&mut self, expr: &mut Expr) -> Result<()> {
        let ExprOp::Subquery(subquery) = &expr.op else {
            return expr.args.iter_mut().try_for_each(|arg| self.values_within(arg));
        };
        let value = match subquery.kind {
            _ if !self.is_read_by(expr) || subquery.root.is_volatile() => None,
            SubqueryKind::Scalar => self.aggregate_value(subquery, expr.ty)?,
            SubqueryKind::Exists => {
                let distinct = Aggregate::new(Vec::new(), Vec::new());
                self.join_groups(rows_that_exist(&subquery.root), distinct)?.map(is_not_null)
            }
            _ => None,
        };
        value.into_iter().for_each(|value| *expr = value);
        Ok(())
    }

    fn aggregate_value(&mut self, subquery: &Subquery, ty: Type) -> Result<Option<Expr>> {
        let (mut value, mut node) = (Expr::column(subquery.outputs[0], ty), &subquery.root);
        if let Operator::Compute(definitions) = &node.op {
            value.rewrite(&mut substitute(definitions));
            node = &node.inputs[0];
        }
        let Operator::Aggregate(aggregate @ Aggregate { sets: None, .. }) = &node.op else { return Ok(None) };
        // A key with no rows gets 0 from a count, and NULL from the other built-in aggregates.
        let is_built_in = aggregate.calls.iter().all(|call| call.routine.function.defined_oid().is_none());
        let is_plain =
            is_built_in && aggregate.keys.is_empty() && node.op.read_columns().is_disjoint(&self.offered);
        if !is_plain
            || node.op.exprs().into_iter().any(may_fail)
            || self.join_groups(&node.inputs[0], aggregate.clone())?.is_none()
        {
            return Ok(None);
        }
        let counts = aggregate
            .calls
            .iter()
            .filter(|call| matches!(call.routine.function.name, "count" | "regr_count"));
        let or_zero = |id| {
            let args = [Expr::column(id, Type::INT8), Expr::bigint(0)];
            (id, Expr::new(ExprOp::Coalesce, args, Type::INT8))
        };
        value.rewrite(&mut substitute(&counts.map(|call| or_zero(call.output)).collect::<Vec<_>>()));
        Ok(Some(value))
    }

    /// Groups `input` by the values that it compares with the outer row, and joins the groups. Returns a key,
    /// which is NULL for an outer row that has no group.
    fn join_groups(&mut self, input: &Node, mut aggregate: Aggregate) -> Result<Option<Expr>> {
        if !can_lift(input, &self.offered) {
            return Ok(None);
        }
        let (mut input, mut lifted) = (input.clone(), Vec::new());
        lift(&mut input, &self.offered, &mut lifted);
        let inner_columns = input.offered_columns();
        let is_pair = |inner, outer| {
            !self.is_read_by(inner) && !reads(outer, &|column| inner_columns.contains(&column))
        };
        let pairs = lifted.iter().map(|condition| {
            let (left, right) = as_exact_equality(condition).filter(|_| !may_fail(condition))?;
            [(left, right), (right, left)].into_iter().find(|&(inner, outer)| is_pair(inner, outer))
        });
        let Some(pairs) = pairs.collect::<Option<Vec<_>>>().filter(|pairs| !pairs.is_empty()) else {
            return Ok(None);
        };
        // Every group is computed, so one that no outer row asks for must not fail.
        let (mut is_risky, mut is_indexed) = (false, false);
        input.walk(&mut |node| {
            is_risky |= node.op.exprs().into_iter().any(may_fail);
            is_indexed |= pairs.iter().any(|(inner, _)| leads_an_index(node, inner));
        });
        let prefers_index = match self.reading {
            Reading::Condition => false,
            Reading::FewRows => true,
            Reading::WholeTable => !is_infallible(&input, &aggregate) || !lifted.iter().all(is_leakproof),
        };
        if is_risky || is_indexed && prefers_index {
            return Ok(None);
        }
        let mut conditions = Vec::new();
        for (inner, outer) in pairs {
            let id = self.columns.add_computed(inner.ty);
            aggregate.keys.push((id, inner.clone()));
            conditions.push(compare(outer.clone(), Comparison::Eq, Expr::column(id, inner.ty))?);
        }
        let key = aggregate.keys.first().map(|(id, key)| Expr::column(*id, key.ty));
        self.join(JoinKind::Left, input.then(Operator::Aggregate(aggregate)), conditions);
        Ok(key)
    }
}

/// Skips the nodes that cannot change whether there are any rows.
fn rows_that_exist(node: &Node) -> &Node {
    let is_positive =
        |count: &Expr| count.as_constant().and_then(Datum::fixed::<i64>).is_some_and(|count| count > 0);
    match &node.op {
        Operator::Compute(_) | Operator::Sort { .. } | Operator::Unique(_) => {
            rows_that_exist(&node.inputs[0])
        }
        Operator::Limit { count: Some(count), offset: None, .. } if is_positive(count) => {
            rows_that_exist(&node.inputs[0])
        }
        Operator::Aggregate(Aggregate { keys, sets: None, .. }) if !keys.is_empty() => {
            rows_that_exist(&node.inputs[0])
        }
        _ => node,
    }
}

/// Whether the rows are in no order that a join would spoil.
fn is_unordered(node: &Node) -> bool {
    match node.op {
        Operator::Filter(_) | Operator::Compute(_) => is_unordered(&node.inputs[0]),
        _ => matches!(node.op, Operator::Scan(_) | Operator::Join(_) | Operator::Aggregate(_)),
    }
}

fn is_infallible(input: &Node, Aggregate { calls, .. }: &Aggregate) -> bool {
    let mut is_safe = calls.iter().all(|call| {
        matches!(
            built_in_name(&call.routine),
            Some("count" | "min" | "max" | "sum" | "avg" | "bool_and" | "bool_or")
        ) && call.args.iter().chain(&call.filter).all(is_leakproof)
    });
    input.walk(&mut |Node { op, .. }| {
        is_safe &= matches!(op, Operator::Scan(_) | Operator::Join(_) | Operator::Filter(_))
            && op.exprs().into_iter().all(is_leakproof);
    });
    is_safe
}

fn is_large(BoundTable { table, .. }: &BoundTable, tables: &dyn Tables) -> bool {
    table.file.is_some() && tables.pages(table) >= MIN_LARGE_PAGES
}

fn leads_an_index(node: &Node, value: &Expr) -> bool {
    matches!(&node.op, Operator::Scan(scan) if scan.table.is_indexed_by(value))
}

//! Lets a window stop early when only its first rows are wanted.

use stampede_base::Result;
use stampede_functions::{Body, Comparison, WindowFunction};
use stampede_plan::{Expr, ExprOp, FrameBound, FrameUnit, Node, Operator, Window, WindowCall};
use stampede_types::{Collation, Kind, Type};

use super::{Planner, Want};
use crate::expr::{cast, is_repeatable};

impl Planner<'_> {
    pub(super) fn window(
        &mut self,
        window: Window,
        input: Node,
        conditions: Vec<Expr>,
        want: Want<'_>,
    ) -> Result<Node> {
        let streams =
            !window.partition.is_empty() || window.calls.iter().all(|call| ends_early(&window, call));
        let rows = want.rows.filter(|_| streams && want.order.is_empty());
        let input = self.build(input, conditions, Want { rows, ..Want::all(want.columns) })?.node;
        let mut node = self.finish(Operator::Window(window), vec![input])?;
        if !streams {
            node.estimate.startup_cost = node.estimate.total_cost;
        }
        Ok(node)
    }

    /// Puts a LIMIT over a window of one partition, if a condition bounds its `row_number` or `rank`.
    pub(super) fn cut_off_window(&self, node: Node, conditions: &[Expr]) -> Result<Node> {
        let Operator::Window(window) = &node.op else { return Ok(node) };
        for call in window.calls.iter().filter(|_| window.partition.is_empty()) {
            let ties = match call.routine.function.body {
                Body::Window(WindowFunction::RowNumber) => Vec::new(),
                Body::Window(WindowFunction::Rank) if !window.order.is_empty() => window.order.clone(),
                _ => continue,
            };
            if let Some(bound) = conditions.iter().find_map(|condition| upper_bound(call, condition)) {
                let values = [cast(bound.clone(), Type::INT8)?, Expr::bigint(0)];
                let mut count = Expr::new(ExprOp::Greatest(Collation::Default), values, Type::INT8);
                self.folder().expr(&mut count)?;
                return Ok(node.then(Operator::Limit { count: Some(count), offset: None, ties }));
            }
        }
        Ok(node)
    }
}

/// Whether a row's result is known before the end of its partition.
fn ends_early(window: &Window, call: &WindowCall) -> bool {
    use WindowFunction::*;
    match call.routine.function.body {
        Body::Window(RowNumber | Rank | DenseRank | Lag | Lead) => true,
        Body::Window(PercentRank | CumeDist | Ntile) => false,
        _ => {
            window.frame.end != FrameBound::Unbounded
                && (window.frame.unit == FrameUnit::Rows || !window.order.is_empty())
        }
    }
}

/// An integer, the same for all rows, that the call's result must not exceed.
fn upper_bound<'e>(call: &WindowCall, condition: &'e Expr) -> Option<&'e Expr> {
    let (left, comparison, right) = condition.as_comparison()?;
    let sides = [(left, comparison, right), (right, comparison.commuted(), left)];
    let (_, comparison, value) = sides.into_iter().find(|side| side.0.as_column() == Some(call.output))?;
    let is_bound = matches!(comparison, Comparison::Lt | Comparison::Le | Comparison::Eq)
        && matches!(value.ty.kind, Kind::Int2 | Kind::Int4 | Kind::Int8);
    (is_bound && is_repeatable(value) && value.columns().is_empty()).then_some(value)
}

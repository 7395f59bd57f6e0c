//! Full joins, which can be neither reordered nor filtered early.

use std::mem::take;

use stampede_base::Result;
use stampede_plan::{ColumnId, ColumnSet, Estimate, Expr, Join, JoinKind, JoinMethod, Node, Operator};

use super::graph::{Graph, Leaf, only};
use crate::build::{Planner, Want};
use crate::estimate::clamp_rows;
use crate::estimate::cost::of_first_rows;
use crate::expr::{is_repeatable, renamed};
use crate::rewrite::take_node;

impl Planner<'_> {
    pub(super) fn full_join(&mut self, node: Node, above: Vec<Expr>, want: Want<'_>) -> Result<Node> {
        let rows = want.rows.filter(|_| want.order.is_empty() && above.is_empty());
        let halves = rows.and_then(|_| self.in_halves(&node, want.columns));
        let halves = halves.map(|halves| self.build(halves, Vec::new(), want)).transpose()?;
        let whole = self.whole_full_join(node, above, want.columns.clone())?;
        let cost = |plan: &Node| of_first_rows(plan.estimate, rows);
        Ok(halves.map(|it| it.node).filter(|halves| cost(halves) < cost(&whole)).unwrap_or(whole))
    }

    /// A full join of two tables as their left join, followed by the right rows that have no match. Those can look
    /// rows up by index, so a LIMIT need not wait for a hash table.
    fn in_halves(&mut self, node: &Node, wanted: &ColumnSet) -> Option<Node> {
        let (Operator::Join(join), [left, right]) = (&node.op, &node.inputs[..]) else { return None };
        let columns: Vec<_> = node.offered_columns().intersection(wanted).copied().collect();
        let mut half = |kind, [first, second]: [&Node; 2]| {
            let mut renaming = Renaming::default();
            let inputs = [self.scan_again(first, &mut renaming)?, self.scan_again(second, &mut renaming)?];
            let join =
                Join { kind, method: JoinMethod::NestedLoop, conditions: renaming.apply(&join.conditions)? };
            let joined = Node::new(Operator::Join(join), inputs);
            let (offered, mut padding) = (joined.offered_columns(), Vec::new());
            let mut source = |&column: &ColumnId| {
                renaming.copy_of(column).filter(|copy| offered.contains(copy)).unwrap_or_else(|| {
                    let null = self.column_like(column);
                    padding.push((null, Expr::null(self.columns[column].ty)));
                    null
                })
            };
            let sources: Vec<_> = columns.iter().map(&mut source).collect();
            Some((joined.compute(padding), sources))
        };
        let halves = [half(JoinKind::Left, [left, right])?, half(JoinKind::Anti, [right, left])?];
        let (inputs, sources): (Vec<_>, _) = halves.into_iter().unzip();
        Some(Node::new(Operator::Append { columns, sources }, inputs))
    }

    /// A copy of a filtered scan, with columns of its own, if it would give the same rows.
    fn scan_again(&mut self, node: &Node, renaming: &mut Renaming) -> Option<Node> {
        match &node.op {
            Operator::Filter(conditions) => {
                Some(self.scan_again(&node.inputs[0], renaming)?.filter(renaming.apply(conditions)?))
            }
            Operator::Scan(scan) if !scan.table.indexes.is_empty() => {
                let copy = self.mention_again(&scan.table, scan.table.alias.clone());
                renaming.originals.extend(scan.table.all_columns());
                renaming.copies.extend(copy.all_columns());
                Some(Node::scan(copy))
            }
            _ => None,
        }
    }

    fn whole_full_join(&mut self, mut node: Node, above: Vec<Expr>, mut columns: ColumnSet) -> Result<Node> {
        let Operator::Join(join) = node.op else { return Ok(node) };
        join.conditions.iter().chain(&above).for_each(|condition| condition.collect_columns(&mut columns));
        let right = self.plan(node.inputs.remove(1), Vec::new(), &columns)?;
        let mut inputs = [self.plan(node.inputs.remove(0), Vec::new(), &columns)?, right];
        inputs.sort_by(|a, b| b.estimate.rows.total_cmp(&a.estimate.rows));
        let [left, right] = inputs.each_ref().map(|input| input.estimate);
        let settings = self.context.settings;
        let startup_cost = right.total_cost + settings.hash_build_cost(right.rows, right.width_bytes);
        let estimate = Estimate {
            rows: clamp_rows(
                (left.rows * right.rows * self.estimator().fraction(&join.conditions)).max(left.rows),
            ),
            width_bytes: left.width_bytes.saturating_add(right.width_bytes),
            startup_cost,
            total_cost: startup_cost + left.total_cost + settings.hash_probe_cost(left.rows, right.rows),
        };
        let leaves = inputs
            .iter()
            .map(|input| Leaf::new(Node::empty(input.offered_columns()), JoinKind::Inner, Vec::new()));
        let graph = Graph::new(leaves.collect(), Vec::new())?;
        let mut join = graph.hash_join(join.kind, join.conditions, [only(0), only(1)]);
        if let JoinMethod::Hash(keys) = &mut join.method
            && !settings.enable_hashjoin
            && settings.enable_mergejoin
        {
            for (position, input) in inputs.iter_mut().enumerate() {
                *input = self.merge_input(take_node(input).into(), keys, position)?;
            }
            join.method = JoinMethod::Merge(take(keys));
        }
        let node = self.with_subqueries_planned(
            Node { op: Operator::Join(join), inputs: inputs.into(), estimate },
            estimate.rows,
        )?;
        self.filtered(node, above)
    }
}

#[derive(Default)]
struct Renaming {
    originals: Vec<ColumnId>,
    copies: Vec<ColumnId>,
}

impl Renaming {
    fn copy_of(&self, column: ColumnId) -> Option<ColumnId> {
        Some(self.copies[self.originals.iter().position(|&it| it == column)?])
    }

    /// Gives nothing if a condition cannot be repeated.
    fn apply(&self, conditions: &[Expr]) -> Option<Vec<Expr>> {
        conditions
            .iter()
            .map(|it| is_repeatable(it).then(|| renamed(it, &self.originals, &self.copies)))
            .collect()
    }
}

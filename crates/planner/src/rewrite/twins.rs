//! Computes once what a finished plan would compute in several places, as when a view is read twice.
//!
//! Subtrees are compared after planning, so two are shared only if they would do exactly the same work.

use std::collections::HashMap;

use stampede_base::Result;
use stampede_plan::{
    Actuals, Aggregate, ColumnId, ColumnSet, Cte, CteId, Estimate, ExprOp, Node, Operator, Scan, SortKey,
    Then,
};

use super::{each_child, take_node};
use crate::Settings;

/// A cheaper subtree is not worth looking for.
const MIN_SHARED_COST: f64 = 1000.0;
/// How many times dearer a subtree must be than keeping its rows.
const MIN_GAIN: f64 = 2.0;
/// Each search looks over the whole plan.
const MAX_SHARED: u32 = 8;

pub(crate) fn share_twins(root: &mut Node, outputs: &ColumnSet, settings: &Settings) -> Result<()> {
    for number in 1..=MAX_SHARED {
        let Some(twins) = find_twins(root, outputs, settings) else { break };
        // The binder counts its ids up from one.
        let (id, name) = (CteId(u32::MAX - number), format!("shared_{number}"));
        let (columns, mut query) = (twins[0].1.clone(), None);
        let mut replace = |node: &mut Node, columns: &[ColumnId]| {
            let total_cost = node.estimate.rows * settings.cpu_tuple_cost;
            let estimate = Estimate { startup_cost: 0.0, total_cost, ..node.estimate };
            let op = Operator::CteScan { id, name: name.clone(), columns: columns.to_vec() };
            let is_first = Actuals::key_of(node) == twins[0].0;
            let subtree = std::mem::replace(node, Node { op, inputs: Vec::new(), estimate });
            query = query.take().or(is_first.then_some(subtree));
        };
        visit_twins(root, &twins, &mut replace)?;
        let cte = Cte { id, name, columns, writes: false, is_materialized: None };
        let (estimate, body) = (root.estimate, take_node(root));
        *root = Node { op: Operator::With(cte), inputs: query.into_iter().chain([body]).collect(), estimate };
    }
    Ok(())
}

/// Equal subtrees, each by its address and with the columns that must be kept.
type Twins = Vec<(usize, Vec<ColumnId>)>;

fn visit_twins(node: &mut Node, twins: &Twins, visit: &mut dyn FnMut(&mut Node, &[ColumnId])) -> Result<()> {
    match twins.iter().find(|(address, _)| *address == Actuals::key_of(node)) {
        Some((_, columns)) => visit(node, columns),
        None => each_child(node, &mut |child| visit_twins(child, twins, visit))?,
    }
    Ok(())
}

/// The dearest subtree that occurs more than once.
fn find_twins(root: &Node, outputs: &ColumnSet, settings: &Settings) -> Option<Twins> {
    if root.estimate.total_cost < 2.0 * MIN_SHARED_COST {
        return None;
    }
    let (mut candidates, mut read, mut writes) = (Vec::new(), outputs.clone(), false);
    root.walk(&mut |node| {
        let Estimate { total_cost, .. } = node.estimate;
        let is_dear = total_cost >= MIN_SHARED_COST.max(MIN_GAIN * settings.spill_cost(node.estimate));
        candidates.extend(
            (is_dear && matches!(node.op, Operator::Aggregate(_) | Operator::Join(_))).then_some(node),
        );
        read.extend(node.op.read_columns());
        writes |= node.op.writes();
    });
    candidates.sort_by(|a, b| b.estimate.total_cost.total_cmp(&a.estimate.total_cost));
    let groups = candidates.chunk_by(|a, b| a.estimate.total_cost == b.estimate.total_cost);
    groups.filter(|group| group.len() > 1 && !writes).find_map(|group| twins_of_first(group, &read))
}

fn twins_of_first(group: &[&Node], read: &ColumnSet) -> Option<Twins> {
    let first = group[0];
    if first.is_volatile() || !first.outer_columns().is_empty() {
        return None;
    }
    let pairings = group.iter().filter_map(|&other| {
        let mut pairing = Pairing::default();
        pairing.matches(first, other).then_some((Actuals::key_of(other), pairing))
    });
    let pairings: Vec<_> = pairings.collect();
    let mut kept = first.offered_columns();
    kept.retain(|&column| pairings.iter().any(|(_, pairing)| read.contains(&pairing.of(column))));
    let twin =
        |(address, pairing): &(usize, Pairing)| (*address, kept.iter().map(|&it| pairing.of(it)).collect());
    (pairings.len() > 1).then(|| pairings.iter().map(twin).collect())
}

/// For each column of one subtree, its counterpart in another.
#[derive(Default)]
struct Pairing(HashMap<ColumnId, ColumnId>);

impl Pairing {
    fn of(&self, column: ColumnId) -> ColumnId {
        self.0.get(&column).copied().unwrap_or(column)
    }

    fn matches(&mut self, one: &Node, other: &Node) -> bool {
        let (own, theirs) = (one.op.defined_columns(), other.op.defined_columns());
        if own.len() != theirs.len() || one.inputs.len() != other.inputs.len() {
            return false;
        }
        self.0.extend(own.into_iter().zip(theirs));
        one.inputs.iter().zip(&other.inputs).all(|(one, other)| self.matches(one, other))
            && self.translate(one.op.clone(), &other.op).is_some_and(|op| op == other.op)
    }

    /// `op` in the columns of `other`. Only the operators that are named here are ever shared.
    fn translate(&self, mut op: Operator, other: &Operator) -> Option<Operator> {
        for expr in op.exprs_mut() {
            if expr.has_subquery() {
                return None;
            }
            expr.rewrite(&mut |expr| {
                if let ExprOp::Column(id) = &mut expr.op {
                    *id = self.of(*id);
                }
                Then::Descend
            });
        }
        let ids: Vec<&mut ColumnId> = match (&mut op, other) {
            (Operator::Scan(Scan { table, .. }), Operator::Scan(other))
                if table.table.oid == other.table.table.oid =>
            {
                *table = other.table.clone();
                Vec::new()
            }
            (Operator::Filter(_) | Operator::Join(_), _) => Vec::new(),
            (Operator::Compute(values), _) => values.iter_mut().map(|(id, _)| id).collect(),
            (Operator::Sort { keys, .. }, _) => {
                keys.iter_mut().map(|SortKey { column, .. }| column).collect()
            }
            (Operator::Aggregate(Aggregate { keys, sets: None, calls, .. }), _) => keys
                .iter_mut()
                .map(|(id, _)| id)
                .chain(calls.iter_mut().map(|call| &mut call.output))
                .collect(),
            _ => return None,
        };
        ids.into_iter().for_each(|id| *id = self.of(*id));
        Some(op)
    }
}

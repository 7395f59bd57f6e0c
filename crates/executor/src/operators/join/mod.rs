//! Joins. A method finds candidate pairs of rows, and one prober turns those into any kind of join.
//!
//! `README.md` describes the methods, their order of rows and their memory.

mod any_hash;
mod finder;
mod hash;
mod keys;
mod marks;
mod merge;
mod nested;
mod piecewise;
mod probe;
mod ranges;
mod repeats;
mod shape;

use std::sync::Arc;

pub(crate) use finder::{Demand, Finder, Need, Pairs};
pub(crate) use hash::{KeySet, Sieve};
pub(crate) use keys::Keys;
use stampede_base::{Error, Result};
use stampede_plan::{ColumnId, Join, JoinKind, JoinMethod, Node, Operator as Op};

use self::any_hash::AnyHashJoin;
use self::hash::{HashJoin, Origin};
use self::keys::KeyedInputs;
use self::merge::MergeJoin;
use self::nested::{LateralJoin, NestedLoop, StandIn};
use self::shape::Shape;
use super::scan::{FirstRows, LookupPlan};
use crate::compile::{Compiler, positions};
use crate::scope::Dependencies;
use crate::stream::Operator;

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    join: &Join,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let right_reads = Dependencies::of(&node.inputs[1]);
    if let Some(fused) = as_expansion(node, join, &right_reads).filter(|_| compiler.meters.is_none()) {
        return compiler.compile(&fused, wanted);
    }
    let mut needed = node.op.read_columns();
    needed.extend(wanted.iter().chain(&right_reads.columns));
    let (left, left_columns) = compiler.compile_input(&node.inputs[0], &needed)?;
    let mut conditions = join.conditions.clone();
    let (lookup, right, right_columns) =
        match LookupPlan::of(&node.inputs[1], &left_columns.iter().copied().collect()) {
            Some(plan) => {
                conditions.splice(..0, plan.pair_filter.iter().cloned());
                let columns = plan.columns(&needed);
                let (lookup, right) = plan.compile(compiler, &left_columns, &columns)?;
                (Some(lookup), right, columns)
            }
            None => compiler
                .compile_input(&node.inputs[1], &needed)
                .map(|(right, columns)| (None, right, columns))?,
        };
    let shape =
        Shape::compile(compiler, node, (join.kind, &conditions), [&left_columns, &right_columns], wanted)?;

    let passed: Arc<[_]> =
        left_columns.iter().copied().filter(|it| right_reads.columns.contains(it)).collect();
    if !passed.is_empty() || join.method == JoinMethod::Rescan {
        if !join.method.is_loop() || shape.marks_right() {
            return Err(Error::internal("this join cannot pass left columns to its right side"));
        }
        let is_repeatable = !passed.is_empty() && !node.inputs[1].is_volatile();
        let passed = (passed.clone(), positions(passed.iter().copied(), &left_columns)?);
        let stand_in = match lookup {
            Some(lookup) => Some(StandIn::Lookup(lookup)),
            None => FirstRows::compile(compiler, &node.inputs[1], &left_columns, &right_columns)?
                .map(StandIn::FirstRows),
        };
        return Ok(Arc::new(LateralJoin { left, right, passed, stand_in, is_repeatable, shape }));
    }
    let sides = [(left.clone(), &left_columns[..]), (right.clone(), &right_columns[..])];
    Ok(match &join.method {
        JoinMethod::NestedLoop | JoinMethod::Rescan => {
            Arc::new(NestedLoop { left, right, right_reads, shape })
        }
        JoinMethod::AnyHash(keys) => {
            let right_reads = right_reads.and_exprs(keys.iter().map(|key| &key.right));
            Arc::new(AnyHashJoin { inputs: KeyedInputs::compile(compiler, keys, sides)?, right_reads, shape })
        }
        JoinMethod::Merge(keys) => {
            Arc::new(MergeJoin { inputs: KeyedInputs::compile(compiler, keys, sides)?, shape })
        }
        JoinMethod::Hash(keys) => {
            let origin = Origin::of(keys, &node.inputs[0]).filter(|_| !shape.keeps_unmatched_left());
            let right_reads = right_reads.and_exprs(keys.iter().map(|key| &key.right));
            Arc::new(HashJoin {
                inputs: KeyedInputs::compile(compiler, keys, sides)?,
                right_reads,
                origin,
                is_redistributed: node.inputs[1].is_redistributed_by_hash(),
                shape,
            })
        }
    })
}

/// `FROM t, unnest(t.a)` and its kin need not start a right side for each left row: the functions can take the left
/// rows as their input. EXPLAIN ANALYZE counts the nodes as planned, and so does without this.
fn as_expansion(node: &Node, join: &Join, right_reads: &Dependencies) -> Option<Node> {
    fn over(right: &Node, left: &Node) -> Option<Node> {
        let input = match (&right.op, right.inputs.first()?) {
            (Op::Expand(_), input) if input.op == Node::single_row().op => left.clone(),
            (Op::Compute(_) | Op::Filter(_), input) => over(input, left)?,
            _ => return None,
        };
        Some(input.then(right.op.clone()))
    }
    let [left, right] = &node.inputs[..] else { return None };
    let is_lateral = || left.offered_columns().iter().any(|column| right_reads.columns.contains(column));
    if join.kind != JoinKind::Inner || !join.method.is_loop() || !is_lateral() {
        return None;
    }
    Some(over(right, left)?.filter(join.conditions.clone()))
}

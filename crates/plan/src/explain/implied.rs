//! The work that an operator does on an input, which PostgreSQL shows as a step of its own.

use stampede_base::Result;

use super::describe::Wording;
use super::step::{Run, Step, Value};
use crate::{Aggregate, Estimate, JoinMethod, Node, Operator};

/// Completes the step for the input of `node` at `position`. Workers share that input if `is_parallel`.
pub(super) fn around_input(
    node: &Node,
    position: usize,
    mut input: Step,
    is_parallel: bool,
    wording: &Wording<'_>,
) -> Result<Step> {
    let is_redistributed = node.inputs[position].is_redistributed_by_hash();
    Ok(match &node.op {
        Operator::Aggregate(aggregate) if is_redistributed => {
            let keys = Value::List(wording.columns(aggregate.keys.iter().map(|&(id, _)| id))?);
            let mut partial = super::operators::aggregate(aggregate, "Partial", wording)?;
            (partial.estimate, partial.run) = (input.estimate, input.run);
            input.add("Hash Key", keys);
            input.children = input.children.pop().map(|rows| above(rows, partial)).into_iter().collect();
            input
        }
        Operator::Aggregate(aggregate) if is_parallel && is_split(aggregate, node) => {
            let partial = super::operators::aggregate(aggregate, "Partial", wording)?;
            let run = input.run.map(|run| Run { startup_ms: run.total_ms, rows: 1.0, ..run });
            above(input, Step { estimate: node.estimate, run, ..partial })
        }
        Operator::Join(join) => match &join.method {
            JoinMethod::Hash(keys) if is_redistributed => {
                let sides = keys.iter().map(|key| wording.expr([&key.left, &key.right][position]));
                input.add("Hash Key", Value::List(sides.collect::<Result<_>>()?));
                if position == 1 { keeping("Hash", input, false) } else { input }
            }
            JoinMethod::Hash(_) if position == 1 => keeping("Hash", input, is_parallel),
            JoinMethod::AnyHash(_) if position == 1 => keeping("Hash", input, false),
            _ if position == 1 && node.materializes() => keeping("Materialize", input, false),
            _ => input,
        },
        _ => input,
    })
}

/// Whether, under a Gather, each thread aggregates its own rows and the states are then merged.
pub(super) fn is_split(aggregate: &Aggregate, node: &Node) -> bool {
    node.inputs[0].is_redistributed_by_hash() || (aggregate.keys.is_empty() && !aggregate.reads_in_order())
}

/// A step that reads all of `input` before it gives a row.
fn keeping(node_type: &'static str, input: Step, is_parallel: bool) -> Step {
    let estimate = Estimate { startup_cost: input.estimate.total_cost, ..input.estimate };
    let run = input.run.map(|run| Run { startup_ms: run.total_ms, ..run });
    above(input, Step { is_parallel, estimate, run, ..Step::new(node_type) })
}

fn above(input: Step, step: Step) -> Step {
    let relationship = Some("Outer");
    Step { relationship, children: vec![Step { relationship, ..input }], ..step }
}

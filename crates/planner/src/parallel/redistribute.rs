//! Puts a Redistribute below each operator under a Gather that needs equal keys on one thread.

use stampede_base::{Result, stack};
use stampede_plan::{Distribution, Estimate, JoinMethod, Node, Operator, SortKey};

use crate::Settings;
use crate::rewrite::take_node;

pub(super) fn redistribute(node: &mut Node, settings: &Settings) -> Result<()> {
    stack::check_depth()?;
    let shared_inputs = match &node.op {
        Operator::Recursive { .. } => 0,
        Operator::Join(join) if join.method.is_loop() && !node.materializes() => 1,
        _ => node.inputs.len(),
    };
    node.inputs[..shared_inputs].iter_mut().try_for_each(|input| redistribute(input, settings))?;
    let Node { op, inputs, estimate } = node;
    match op {
        Operator::Window(window) => by_range(&mut inputs[0], window.partition.clone()),
        Operator::Aggregate(aggregate) if aggregate.has_sorted_input => {
            by_range(&mut inputs[0], aggregate.sort_keys());
        }
        // Each thread reduces its own rows first, so about the groups are what is handed over.
        Operator::Aggregate(aggregate) if !aggregate.keys.is_empty() && !aggregate.reads_in_order() => {
            put_above(&mut inputs[0], Distribution::Hash, *estimate);
        }
        Operator::Join(join)
            if matches!(join.method, JoinMethod::Hash(_)) && !settings.enable_parallel_hash =>
        {
            for input in inputs {
                put_above(input, Distribution::Hash, input.estimate);
            }
        }
        _ => {}
    }
    Ok(())
}

fn by_range(input: &mut Node, keys: Vec<SortKey>) {
    if !keys.is_empty() && !input.keeps_together(&keys) {
        put_above(input, Distribution::Range(keys), input.estimate);
    }
}

fn put_above(input: &mut Node, distribution: Distribution, estimate: Estimate) {
    *input = Node { estimate, ..take_node(input).then(Operator::Redistribute(distribution)) };
}

//! The Gather node: the part of a plan below it may use workers.

use std::sync::Arc;

use stampede_base::Result;
use stampede_plan::{ColumnId, Fact, Node};

use crate::compile::Compiler;
use crate::context::Context;
use crate::gather::in_order;
use crate::measure::Meter;
use crate::stream::{Operator, Stream};

struct Parallel {
    input: Arc<dyn Operator>,
    helpers: usize,
    meter: Meter,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    helpers: usize,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    Ok(Arc::new(Parallel {
        input: compiler.compile(&node.inputs[0], wanted)?,
        helpers,
        meter: compiler.meter(node),
    }))
}

impl Operator for Parallel {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let context = context.with_workers(self.helpers);
        self.meter.record("Workers Launched", Fact::Count(context.workers.threads() as u64 - 1));
        in_order(self.input.clone().open(&context)?, &context)
    }
}

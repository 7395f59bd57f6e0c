//! The first of each run of equal rows: DISTINCT ON, and DISTINCT over sorted input.

use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_plan::{ColumnId, Node, SortKey};
use stampede_vector::Batch;

use super::runs::{RunKeys, Runs};
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::gather::in_order;
use crate::stream::{Operator, Stream};

struct Unique {
    input: Arc<dyn Operator>,
    keys: Arc<RunKeys>,
    outputs: Vec<usize>,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    keys: &[SortKey],
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let (input, columns) = compiler.compile_below(node, wanted)?;
    let keys = RunKeys::new(compiler, keys, &columns)?;
    Ok(Arc::new(Unique { input, keys, outputs: positions(wanted.iter().copied(), &columns)? }))
}

impl Operator for Unique {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let input = in_order(self.input.clone().open(context)?, context)?;
        Ok(Box::new(UniqueStream { runs: Runs::new(self.keys.clone()), unique: self, input, asked: 0 }))
    }
}

struct UniqueStream {
    unique: Arc<Unique>,
    input: Box<dyn Stream>,
    runs: Runs,
    /// The length of the runs is unknown, so each request is twice the last.
    asked: usize,
}

impl Stream for UniqueStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        loop {
            self.asked = self.asked.saturating_mul(2).max(wanted);
            let Some(batch) = self.input.next(self.asked)? else { return Ok(None) };
            let firsts = self.runs.starts(&batch);
            if !firsts.is_empty() {
                return Ok(Some(batch.project(self.unique.outputs.iter().copied()).filter(&firsts)));
            }
            backend::check_interrupts()?;
        }
    }
}

//! Window functions, over rows that are sorted by partition and then by the window's order.
//!
//! A thread streams through the rows (`pass.rs`) of a morsel that holds whole partitions. Below a Gather, a
//! Redistribute cuts such morsels. Rows come out in the order that they came in.

mod calls;
mod distance;
mod frame;
mod held;
mod outline;
mod pass;
mod positional;
mod sliding;
mod stepping;

use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_plan::{self as plan, ColumnId, Expr, Node, SortKey};
use stampede_vector::Batch;

use self::calls::Call;
use self::frame::FrameSpec;
use self::pass::{Bound, Pass};
use super::runs::RunKeys;
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::gather::in_order;
use crate::measure::Meter;
use crate::stream::{Operator, Stream};

struct Window {
    input: Arc<dyn Operator>,
    partition: Option<Arc<RunKeys>>,
    /// No partition straddles two of the input's morsels.
    has_whole_partitions: bool,
    /// Absent if no call tells peers apart.
    order: Option<Arc<RunKeys>>,
    frame: FrameSpec,
    /// The position in the input of the key that a RANGE frame measures.
    frame_key: Option<usize>,
    calls: Vec<Call>,
    /// The positions of the input's columns that are passed on.
    carried: Vec<usize>,
    /// Positions among the carried columns followed by the calls' results.
    outputs: Vec<usize>,
    meter: Meter,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    spec: &plan::Window,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let is_live = |call: &&plan::WindowCall| {
        wanted.contains(&call.output) || call.args.iter().chain(&call.filter).any(Expr::is_volatile)
    };
    let live: Vec<_> = spec.calls.iter().filter(is_live).collect();
    if live.is_empty() {
        let mut input = &node.inputs[0];
        if matches!(input.op, plan::Operator::Redistribute(_))
            && !spec.partition.iter().all(|key| wanted.contains(&key.column))
        {
            input = &input.inputs[0];
        }
        return compiler.compile(input, wanted);
    }
    let (input, columns) = compiler.compile_below(node, wanted)?;
    let first_key = spec.order.first().map(|key| (compiler.type_of(key.column), key.order));
    let frame = FrameSpec::compile(compiler, &spec.frame, first_key)?;
    let frame_key = spec.order.first().filter(|_| frame.reads_key()).map(|key| key.column);
    let mut calls = Vec::new();
    for call in &live {
        let first_column = calls.last().map_or(usize::from(frame.reads_key()), Call::end_column);
        calls.push(Call::compile(compiler, call, &columns, first_column)?);
    }
    let needs_peers =
        calls.iter().any(|call| call.ranks_peers() || (call.reads_frame() && frame.needs_peers()));
    let run_keys =
        |keys: &[SortKey]| (!keys.is_empty()).then(|| RunKeys::new(compiler, keys, &columns)).transpose();
    let carried: Vec<_> = columns.iter().copied().filter(|column| wanted.contains(column)).collect();
    let offered: Vec<_> = carried.iter().copied().chain(live.iter().map(|call| call.output)).collect();
    Ok(Arc::new(Window {
        input,
        partition: run_keys(&spec.partition)?,
        has_whole_partitions: node.inputs[0].keeps_together(&spec.partition),
        order: run_keys(if needs_peers { &spec.order } else { &[] })?,
        frame,
        frame_key: positions(frame_key, &columns)?.pop(),
        calls,
        carried: positions(carried, &columns)?,
        outputs: positions(wanted.iter().copied(), &offered)?,
        meter: compiler.meter(node),
    }))
}

impl Operator for Window {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let edges = self.frame.edges(context)?;
        let reaches = self.calls.iter().map(|call| call.reach(context)).collect::<Result<_>>()?;
        let mut input = self.input.clone().open(context)?;
        if input.morsels() > 1 && !self.has_whole_partitions {
            input = in_order(input, context)?;
        }
        let bound = Arc::new(Bound { window: self, context: context.clone(), edges, reaches });
        Ok(Box::new(WindowStream { bound, input, pass: None }))
    }
}

/// Each morsel of its input holds whole partitions.
struct WindowStream {
    bound: Arc<Bound>,
    input: Box<dyn Stream>,
    pass: Option<Pass>,
}

impl Stream for WindowStream {
    fn next(&mut self, mut wanted: usize) -> Result<Option<Batch>> {
        let pass = self.pass.get_or_insert_with(|| Pass::new(&self.bound));
        loop {
            if let Some(batch) = pass.pop()? {
                return Ok(Some(batch));
            } else if pass.has_all_rows {
                pass.report();
                return Ok(None);
            }
            backend::check_interrupts()?;
            match self.input.next(wanted)? {
                Some(batch) => pass.push(&batch)?,
                None => pass.has_all_rows = true,
            }
            wanted = wanted.saturating_mul(2);
        }
    }

    fn morsels(&self) -> usize {
        self.input.morsels()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        self.pass = None;
        self.input.start(morsel)
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(Self { bound: self.bound.clone(), input: self.input.fork()?, pass: None }))
    }
}

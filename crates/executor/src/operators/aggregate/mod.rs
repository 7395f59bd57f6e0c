//! GROUP BY, DISTINCT and plain aggregates, by hashing. `README.md` follows a row through them.

mod grouper;
mod keys;
mod lanes;
mod load;
mod ordered;
mod output;
mod partition;
mod room;
mod sorted;
mod table;

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_eval::Projection;
use stampede_plan::{self as plan, ColumnId, ColumnSet, Node};
use stampede_types::Type;
use stampede_vector::Batch;

use self::lanes::Lane;
use self::load::SetLoader;
use self::output::{GroupStream, Output, Summary};
use self::room::Room;
use self::sorted::SortedAggregate;
use self::table::Shape;
use super::runs::RunKeys;
use crate::compile::Compiler;
use crate::context::Context;
use crate::gather::in_order;
use crate::measure::Meter;
use crate::stream::{Operator, Place, Stream, consume};

struct Aggregate {
    input: Arc<dyn Operator>,
    keys: Projection,
    lanes: Vec<Lane>,
    sets: Vec<GroupingSet>,
    reads_in_order: bool,
    has_sorted_input: bool,
    meter: Meter,
    /// That of the Redistribute below, whose work is done here.
    handover: Meter,
}

/// A node without grouping sets has one, of all its keys.
struct GroupingSet {
    /// Positions among the node's keys.
    keys: Vec<usize>,
    summary: Arc<Summary>,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    spec: &plan::Aggregate,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let is_live = |call: &&plan::AggregateCall| {
        wanted.contains(&call.output) || lanes::inputs_of(call).any(plan::Expr::is_volatile)
    };
    let live: Vec<_> = spec.calls.iter().filter(is_live).collect();
    let key_exprs = spec.keys.iter().map(|(_, expr)| expr);
    let mut needed = ColumnSet::new();
    let exprs = key_exprs.clone().chain(live.iter().copied().flat_map(lanes::inputs_of));
    exprs.for_each(|expr| expr.collect_columns(&mut needed));
    let (input, handover) = match &node.inputs[0] {
        below if below.is_redistributed_by_hash() => (&below.inputs[0], compiler.meter(below)),
        below => (below, Meter::default()),
    };
    let (input, columns) = compiler.compile_input(input, &needed)?;
    let (lanes, calls) = lanes::compile(compiler, &live, &columns)?;

    // The guess for an expression or for several keys is often far too high.
    let is_one_column = matches!(&spec.keys[..], [(_, key)] if key.as_column().is_some());
    let expected_groups = if is_one_column { node.estimate.rows as usize } else { 0 };
    let sets = spec.sets.as_ref().map_or_else(|| vec![(0..spec.keys.len()).collect()], |it| it.sets.clone());
    let sets = (1..).zip(sets).map(|(number, keys): (i32, Vec<usize>)| {
        let outputs = wanted.iter().map(|&column| output_of(column, spec, &live, &keys, number));
        let key_types: Arc<[Type]> = keys.iter().map(|&key| spec.keys[key].1.ty).collect();
        let shape = Arc::new(Shape { key_types, calls: calls.clone(), lanes: lanes.len(), expected_groups });
        let summary = Arc::new(Summary { shape, outputs: outputs.collect::<Result<_>>()? });
        Ok(GroupingSet { keys, summary })
    });
    let aggregate = Aggregate {
        input,
        keys: Projection::compile(key_exprs, &columns, compiler)?,
        sets: sets.collect::<Result<_>>()?,
        reads_in_order: spec.reads_in_order(),
        has_sorted_input: spec.has_sorted_input,
        lanes,
        meter: compiler.meter(node),
        handover,
    };
    if !spec.has_sorted_input {
        return Ok(Arc::new(aggregate));
    }
    let keys = spec.sort_keys();
    let has_whole_groups = node.inputs[0].keeps_together(&keys);
    Ok(Arc::new(SortedAggregate {
        aggregate,
        keys: RunKeys::new(compiler, &keys, &columns)?,
        has_whole_groups,
    }))
}

fn output_of(
    column: ColumnId,
    spec: &plan::Aggregate,
    calls: &[&plan::AggregateCall],
    set: &[usize],
    set_number: i32,
) -> Result<Output> {
    if let Some(call) = calls.iter().position(|call| call.output == column) {
        Ok(Output::Call(call))
    } else if let Some(key) = spec.keys.iter().position(|&(id, _)| id == column) {
        let null = Output::Null(spec.keys[key].1.ty.layout());
        Ok(set.iter().position(|&member| member == key).map_or(null, Output::Key))
    } else if spec.sets.as_ref().is_some_and(|sets| sets.set_number == column) {
        Ok(Output::SetNumber(set_number))
    } else {
        Err(Error::internal(format!("{column:?} is not offered by an aggregate")))
    }
}

impl Operator for Aggregate {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let began = self.handover.is_on().then(std::time::Instant::now);
        let mut input = self.input.clone().open(context)?;
        if self.reads_in_order && input.morsels() > 1 {
            input = in_order(input, context)?;
        }
        let room = Room::new(context, &self.meter);
        let (loaders, morsels) = (self.loaders(&room), input.morsels());
        let load = |(): &mut (), place, batch| self.load(&loaders, (place, morsels), &batch, context);
        consume(input, &context.workers, || Ok(()), load)?;
        if let Some(began) = began {
            self.handover.add_runs(1, loaders.iter().map(SetLoader::held_rows).sum(), began.elapsed());
        }
        self.finish(loaders, &room)
    }
}

impl Aggregate {
    fn loaders<'a>(&'a self, room: &'a Arc<Room>) -> Vec<SetLoader<'a>> {
        self.sets.iter().map(|set| SetLoader::new(self, set, room)).collect()
    }

    /// `place` is in a stream of `morsels` morsels.
    fn load(
        &self,
        loaders: &[SetLoader<'_>],
        (place, morsels): (Place, usize),
        batch: &Batch,
        context: &Context,
    ) -> Result<()> {
        let keys = self.keys.evaluate(batch, context)?;
        let feeds = self.lanes.iter().enumerate().map(|(number, lane)| lane.feed(number, batch, context));
        let feeds = feeds.collect::<Result<Vec<_>>>()?;
        loaders.iter().try_for_each(|loader| loader.push(place.seat, place.position(morsels), &keys, &feeds))
    }

    fn finish(&self, loaders: Vec<SetLoader<'_>>, room: &Arc<Room>) -> Result<Box<dyn Stream>> {
        let groupings =
            self.sets.iter().zip(loaders).map(|(set, loader)| Ok((set.summary.clone(), loader.finish()?)));
        Ok(GroupStream::boxed(room, groupings.collect::<Result<_>>()?))
    }
}

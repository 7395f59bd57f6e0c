//! Groups rows that are sorted by their keys. About a batch of whole groups is aggregated at a time.

use std::sync::Arc;

use stampede_base::Result;
use stampede_vector::Batch;

use super::Aggregate;
use super::room::Room;
use crate::context::Context;
use crate::gather::in_order;
use crate::measure::Meter;
use crate::operators::runs::{RunKeys, Runs};
use crate::stream::{ANY_ROWS, Operator, Place, Stream};

pub(super) struct SortedAggregate {
    pub aggregate: Aggregate,
    pub keys: Arc<RunKeys>,
    /// No group straddles two of the input's morsels.
    pub has_whole_groups: bool,
}

impl Operator for SortedAggregate {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let mut input = self.aggregate.input.clone().open(context)?;
        if input.morsels() > 1 && !self.has_whole_groups {
            input = in_order(input, context)?;
        }
        Ok(SortedStream::boxed(self, input, context.with_workers(0)))
    }
}

struct SortedStream {
    node: Arc<SortedAggregate>,
    input: Box<dyn Stream>,
    context: Context,
    runs: Runs,
    /// The first rows of the group after those that were finished. Absent once the morsel has ended.
    begun: Option<Batch>,
    finished: Option<Box<dyn Stream>>,
}

impl SortedStream {
    fn boxed(node: Arc<SortedAggregate>, input: Box<dyn Stream>, context: Context) -> Box<dyn Stream> {
        let runs = Runs::new(node.keys.clone());
        Box::new(Self { node, input, context, runs, begun: Some(Batch::default()), finished: None })
    }

    /// Aggregates `rows` and those after them, up to the last start of a group in the first batch that has one.
    fn next_groups(&mut self, mut rows: Batch) -> Result<Box<dyn Stream>> {
        let (aggregate, room) = (&self.node.aggregate, Room::new(&self.context, &Meter::default()));
        let (loaders, mut place) = (aggregate.loaders(&room), Place { seat: 0, morsel: 0, first_row: 0 });
        loop {
            if rows.rows > 0 {
                aggregate.load(&loaders, (place, 1), &rows, &self.context)?;
                place.first_row += rows.rows as u64;
            }
            if self.begun.is_some() {
                break;
            }
            let Some(batch) = self.input.next(ANY_ROWS)? else { break };
            let end = self.runs.starts(&batch).last().map_or(batch.rows, |&start| start as usize);
            self.begun = (end < batch.rows).then(|| batch.slice(end..batch.rows));
            rows = batch.slice(0..end);
        }
        in_order(aggregate.finish(loaders, &room)?, &self.context)
    }
}

impl Stream for SortedStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        loop {
            if let Some(groups) = &mut self.finished
                && let Some(batch) = groups.next(wanted)?
            {
                return Ok(Some(batch));
            }
            self.finished = None;
            let Some(rows) = self.begun.take() else { return Ok(None) };
            self.finished = Some(self.next_groups(rows)?);
        }
    }

    fn morsels(&self) -> usize {
        self.input.morsels()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        self.begun = Some(Batch::default());
        self.input.start(morsel)
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Self::boxed(self.node.clone(), self.input.fork()?, self.context.clone()))
    }
}

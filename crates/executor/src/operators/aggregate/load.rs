//! Brings each lane's rows to the groups of one grouping set: at once, or after a detour that ends with the input.

use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_vector::Batch;

use super::grouper::{Grouped, Grouper};
use super::lanes::{Feed, Route};
use super::ordered::OrderedRows;
use super::output::{GroupStream, Output, Summary};
use super::room::Room;
use super::table::Shape;
use super::{Aggregate, GroupingSet};
use crate::stream::consume;

/// The least that a sort can work in.
const MIN_SORT_BYTES: usize = 64 << 10;
/// The position of rows that return from a detour: past all of the input.
const AFTER_INPUT: u64 = 1 << 62;

pub(super) struct SetLoader<'a> {
    set: &'a GroupingSet,
    room: &'a Arc<Room>,
    grouper: Grouper,
    /// For each lane.
    detours: Vec<Option<Detour>>,
}

enum Detour {
    Distinct(Grouper, Arc<Shape>),
    Sorted(Box<OrderedRows>),
}

impl<'a> SetLoader<'a> {
    pub fn new(node: &Aggregate, set: &'a GroupingSet, room: &'a Arc<Room>) -> Self {
        let shape = &set.summary.shape;
        let detours = node.lanes.iter().map(|lane| match &lane.route {
            Route::Direct => None,
            Route::Distinct => {
                let key_types = [&*shape.key_types, &lane.arg_types].concat().into();
                let shape = Arc::new(Shape { key_types, calls: Arc::from([]), lanes: 1, expected_groups: 0 });
                Some(Detour::Distinct(Grouper::new(&shape, room), shape))
            }
            Route::Sorted { by, is_distinct } => {
                let sorts = node.lanes.iter().filter(|it| matches!(it.route, Route::Sorted { .. })).count();
                let share_bytes = room.context.settings().work_mem_bytes / (sorts * node.sets.len());
                let options = room.context.sort_options(share_bytes.max(MIN_SORT_BYTES));
                let rows = OrderedRows::new([&shape.key_types, &lane.arg_types], by, *is_distinct, options);
                Some(Detour::Sorted(Box::new(rows)))
            }
        });
        let mut grouper = Grouper::new(shape, room);
        grouper.is_whole = node.has_sorted_input;
        Self { set, room, grouper, detours: detours.collect() }
    }

    /// `keys` has all of the node's keys, and `feeds` all of its lanes.
    pub fn push(&self, seat: usize, position: u64, keys: &Batch, feeds: &[Feed]) -> Result<()> {
        backend::check_interrupts()?;
        let keys = keys.project(self.set.keys.iter().copied());
        let mut direct = Vec::new();
        for (feed, detour) in feeds.iter().zip(&self.detours).filter(|(feed, _)| feed.args.rows > 0) {
            match detour {
                None => direct.push(feed),
                Some(Detour::Sorted(rows)) => rows.push(seat, position, &feed.with_keys(&keys))?,
                Some(Detour::Distinct(grouper, shape)) => {
                    let (values, nothing) = Feed::split(0, feed.with_keys(&keys), shape.key_types.len());
                    grouper.push(seat, position, &values, &[&nothing])?;
                }
            }
        }
        self.grouper.push(seat, position, &keys, &direct)
    }

    pub fn held_rows(&self) -> usize {
        self.grouper.held_rows()
    }

    pub fn finish(self) -> Result<Grouped> {
        let Self { set, room, grouper, detours } = self;
        for (lane, detour) in detours.into_iter().enumerate() {
            let deliver = |seat, rows| {
                let (keys, feed) = Feed::split(lane, rows, set.keys.len());
                grouper.push(seat, AFTER_INPUT, &keys, &[&feed])
            };
            match detour {
                None => {}
                Some(Detour::Sorted(rows)) => rows.drain(&room.context, |rows| deliver(0, rows))?,
                Some(Detour::Distinct(values, shape)) => {
                    let outputs = (0..shape.key_types.len()).map(Output::Key).collect();
                    let values = vec![(Arc::new(Summary { shape, outputs }), values.finish()?)];
                    let (values, workers) = (GroupStream::boxed(room, values), &room.context.workers);
                    consume(values, workers, || Ok(()), |(), place, rows| deliver(place.seat, rows))?;
                }
            }
        }
        grouper.finish()
    }
}

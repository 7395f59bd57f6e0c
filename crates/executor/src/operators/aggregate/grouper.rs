//! The first phase of grouping: each thread aggregates what it reads into a table of its own.
//!
//! A table that outgrows the cache is sealed. If it had reduced its rows, a new one takes over. If it had not,
//! or memory is short, the thread sends the rest of its rows to hash partitions as they are. So states never
//! go to disk, and each thread's states come before its rows.

use std::sync::Arc;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;
use stampede_base::Result;
use stampede_vector::Batch;

use super::keys::NewKeys;
use super::lanes::Feed;
use super::partition::{Overflow, Partition, Sealed};
use super::room::Room;
use super::table::{Shape, Table};

/// About what stays in cache.
const MAX_TABLE_GROUPS: usize = 128 << 10;
/// Where more groups than this are expected, a table is given up as soon as it has the second number and fewer repeats
/// than the third. A table that could pay would have about twice as many.
const MANY_GROUPS: usize = 4 * MAX_TABLE_GROUPS;
const TRIAL_GROUPS: usize = MAX_TABLE_GROUPS / 4;
const MIN_TRIAL_REPEATS: usize = TRIAL_GROUPS / 16;
/// Tables up to this size are merged by one thread, in the order that their groups occur in the input.
const SMALL_TABLE_GROUPS: usize = 8 << 10;
/// The rows per group that make a table worth its cost.
const MIN_REDUCTION: usize = 2;

pub(super) struct Grouper {
    shape: Arc<Shape>,
    room: Arc<Room>,
    seats: Vec<CachePadded<Mutex<Seat>>>,
    /// The input is a few groups that must stay in order, so memory is counted and never refused.
    pub is_whole: bool,
}

#[derive(Default)]
struct Seat {
    table: Option<Table>,
    table_rows: usize,
    /// Where each group of a small table was first met.
    first_positions: Vec<u64>,
    sealed: Vec<Sealed>,
    sealed_bytes: usize,
    held_bytes: usize,
    /// Present once the thread has given up on tables.
    overflow: Option<Overflow>,
    /// The groups in sealed tables, and the rows in the overflow.
    handed_rows: usize,
}

/// What is left to do for the groups.
pub(super) enum Grouped {
    Whole(Arc<Table>),
    Partitioned(Vec<Partition>),
}

impl Grouper {
    pub fn new(shape: &Arc<Shape>, room: &Arc<Room>) -> Self {
        let seats = (0..room.context.workers.threads()).map(|_| CachePadded::default()).collect();
        Self { shape: shape.clone(), room: room.clone(), seats, is_whole: false }
    }

    /// `position` is that of the first row in the input.
    pub fn push(&self, seat: usize, position: u64, keys: &Batch, feeds: &[&Feed]) -> Result<()> {
        let seat = &mut *self.seats[seat].lock();
        if let Some(overflow) = &mut seat.overflow {
            seat.handed_rows += keys.rows;
            return feeds.iter().try_for_each(|feed| overflow.push(feed.lane, &feed.with_keys(keys)));
        }
        let table = match &mut seat.table {
            Some(table) => table,
            none => none.insert(Table::new(&self.shape, &self.room.context)?),
        };
        table.add(keys, feeds.iter().copied())?;
        let has_room = self.room.claim(&mut seat.held_bytes, seat.sealed_bytes + table.memory_bytes());
        if keys.columns.is_empty() || self.is_whole {
            return Ok(());
        } else if table.groups() <= SMALL_TABLE_GROUPS && self.seats.len() > 1 {
            seat.first_positions.extend(table.found.first_rows.iter().map(|&row| position + u64::from(row)));
        }
        seat.table_rows += keys.rows;
        let has_failed_trial = self.shape.expected_groups > MANY_GROUPS
            && table.groups() >= TRIAL_GROUPS
            && seat.table_rows < table.groups() + MIN_TRIAL_REPEATS;
        if !has_room || has_failed_trial || table.groups() >= MAX_TABLE_GROUPS {
            let has_paid = seat.table_rows >= table.groups() * MIN_REDUCTION;
            self.seal(seat)?;
            // Merging two sums of floats rounds differently from adding their rows in turn.
            if !has_room
                || !has_paid
                || self.shape.calls.iter().any(|it| it.routine.function.depends_on_order())
            {
                seat.table = None;
                seat.overflow = Some(Overflow::new(&self.shape, &self.room, 0));
            }
        }
        Ok(())
    }

    /// The groups and rows that the first phase leaves to the second.
    pub fn held_rows(&self) -> usize {
        let held = |seat: &Seat| seat.handed_rows + seat.table.as_ref().map_or(0, Table::groups);
        self.seats.iter().map(|seat| held(&seat.lock())).sum()
    }

    fn seal(&self, seat: &mut Seat) -> Result<()> {
        if let Some(table) = seat.table.as_mut().filter(|table| table.groups() > 0) {
            seat.handed_rows += table.groups();
            let sealed = Sealed::new(table, &self.shape, &self.room)?;
            seat.sealed_bytes += sealed.memory_bytes();
            seat.sealed.push(sealed);
            seat.table_rows = 0;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Grouped> {
        let mut seats: Vec<_> = self.seats.drain(..).map(|seat| seat.into_inner().into_inner()).collect();
        seats.retain(|seat| seat.table.is_some() || seat.overflow.is_some());
        let is_small = |seat: &Seat| seat.table.as_ref().is_some_and(|it| it.groups() <= SMALL_TABLE_GROUPS);
        if seats.iter().all(|seat| seat.sealed.is_empty()) && (seats.len() == 1 || seats.iter().all(is_small))
        {
            return self.merge_whole(seats).map(Arc::new).map(Grouped::Whole);
        }
        let seats = self.room.context.workers.map(seats, |mut seat| {
            self.seal(&mut seat)?;
            Ok((seat.sealed, seat.overflow))
        })?;
        let (sealed, overflows): (Vec<_>, Vec<_>) = seats.into_iter().unzip();
        let (sealed, overflows) = (sealed.into_iter().flatten(), overflows.into_iter().flatten());
        Partition::all(sealed.collect(), overflows.collect(), self.room.split(0)).map(Grouped::Partitioned)
    }

    /// Gives the table that a single thread would have made.
    fn merge_whole(&self, mut seats: Vec<Seat>) -> Result<Table> {
        if let [Seat { table, .. }] = seats.as_mut_slice()
            && let Some(table) = table.take()
        {
            return Ok(table);
        }
        let mut whole = Table::new(&self.shape, &self.room.context)?;
        let tables = seats.iter().filter_map(|seat| seat.table.as_ref());
        let mut keys = Batch::default();
        tables.clone().for_each(|table| keys.append(table.keys()));
        let positions = seats.iter().flat_map(|seat| &seat.first_positions);
        let mut order: Vec<_> = positions.zip(0_u32..).collect();
        if !order.is_empty() {
            order.sort_unstable();
            whole.search(&keys.take(&order.iter().map(|&(_, row)| row).collect::<Vec<_>>()), NewKeys::Add);
        }
        for table in tables {
            whole.merge(table.keys(), table.states(), &(0..table.groups() as u32).collect::<Vec<_>>())?;
        }
        Ok(whole)
    }
}

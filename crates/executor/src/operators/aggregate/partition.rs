//! The second phase of grouping: each hash partition is finished on its own.
//!
//! Its sealed states are merged first, and its rows added after them. Once the table is full, rows of the groups
//! that it has still go to it, and the others are partitioned again.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::{Result, backend};
use stampede_plan::Fact;
use stampede_vector::{BATCH_ROWS, Batch};

use super::keys::{ABSENT, NewKeys, hashes};
use super::lanes::Feed;
use super::room::Room;
use super::table::{Shape, States, Table};
use crate::spill::{Redistribute, Split, Spool};

/// Only keys with one hash can stay together this long, and no split would part them.
const MAX_DEPTH: u32 = 24;

/// A table that takes no more rows, with its groups listed by partition.
pub(super) struct Sealed {
    keys: Batch,
    states: States,
    members: Vec<Vec<u32>>,
}

impl Sealed {
    /// Leaves `table` empty.
    pub fn new(table: &mut Table, shape: &Shape, room: &Room) -> Result<Self> {
        let ((keys, states), split) = (table.take_groups(&room.context)?, room.split(0));
        let mut members = vec![Vec::new(); split.partitions];
        for (group, hash) in (0..).zip(hashes(&shape.key_types, &keys)) {
            members[split.partition_of(hash)].push(group);
        }
        Ok(Self { keys, states, members })
    }

    pub fn memory_bytes(&self) -> usize {
        self.keys.memory_bytes() + self.states.memory_bytes() + self.keys.rows * size_of::<u32>()
    }
}

/// One thread's rows that went to no table, for each lane.
pub(super) struct Overflow {
    shape: Arc<Shape>,
    lanes: Vec<Redistribute>,
}

impl Overflow {
    pub fn new(shape: &Arc<Shape>, room: &Room, depth: u32) -> Self {
        Self { shape: shape.clone(), lanes: (0..shape.lanes).map(|_| room.redistribute(depth)).collect() }
    }

    /// Each row is a key followed by the lane's arguments.
    pub fn push(&mut self, lane: usize, rows: &Batch) -> Result<()> {
        self.lanes[lane].push(rows, &hashes(&self.shape.key_types, rows))
    }
}

/// All that is known of some groups.
pub(super) struct Partition {
    number: usize,
    depth: u32,
    sealed: Arc<[Sealed]>,
    /// The groups of the sibling that was last finished. Hashing gives each about as many.
    likely_groups: Arc<AtomicUsize>,
    /// For each lane, or none at all.
    rows: Vec<Spool>,
}

impl Partition {
    pub fn all(sealed: Arc<[Sealed]>, overflows: Vec<Overflow>, split: Split) -> Result<Vec<Self>> {
        let likely_groups = Arc::new(AtomicUsize::new(0));
        let empty = |number| Self {
            number,
            depth: split.depth,
            sealed: sealed.clone(),
            likely_groups: likely_groups.clone(),
            rows: Vec::new(),
        };
        let mut partitions: Vec<_> = (0..split.partitions).map(empty).collect();
        let mut shares: Vec<_> = overflows.into_iter().map(|overflow| overflow.lanes.into_iter()).collect();
        while shares.first().is_some_and(|lanes| lanes.len() > 0) {
            let spools = Redistribute::finish(shares.iter_mut().filter_map(Iterator::next))?;
            partitions.iter_mut().zip(spools).for_each(|(partition, spool)| partition.rows.push(spool));
        }
        partitions.retain(|it| it.sealed_groups() > 0 || it.rows.iter().any(|spool| spool.rows() > 0));
        Ok(partitions)
    }

    fn sealed_groups(&self) -> usize {
        self.sealed.iter().map(|sealed| sealed.members[self.number].len()).sum()
    }

    /// Gives a table of finished groups, and the partitions of those that did not fit.
    pub fn finish(self, shape: &Arc<Shape>, room: &Room) -> Result<(Table, Vec<Self>)> {
        let mut table = Table::new(shape, &room.context)?;
        table.reserve(self.sealed_groups().max(self.likely_groups.load(Relaxed)));
        for sealed in &*self.sealed {
            for groups in sealed.members[self.number].chunks(BATCH_ROWS) {
                backend::check_interrupts()?;
                table.merge(&sealed.keys.take(groups), &sealed.states, groups)?;
            }
        }
        let mut overflow = None;
        for (lane, spool) in self.rows.into_iter().enumerate() {
            for rows in spool.iter() {
                backend::check_interrupts()?;
                let (keys, feed) = Feed::split(lane, rows?, shape.key_types.len());
                if let Some(overflow) = &mut overflow {
                    add_to_full(&mut table, &keys, feed, overflow)?;
                    continue;
                }
                table.add(&keys, [&feed].into_iter())?;
                if table.memory_bytes() > room.partition_limit_bytes() && self.depth < MAX_DEPTH {
                    overflow = Some(Overflow::new(shape, room, self.depth + 1));
                }
            }
        }
        // An index that is sized for a full table could leave the next one no room for rows.
        let has_room = overflow.is_none() && table.memory_bytes() <= room.partition_limit_bytes() / 2;
        self.likely_groups.store(if has_room { table.groups() } else { 0 }, Relaxed);
        room.meter.record("HashAgg Batches", Fact::Count(1));
        let rest = overflow.map(|it| Self::all(Arc::from([]), vec![it], room.split(self.depth + 1)));
        Ok((table, rest.transpose()?.unwrap_or_default()))
    }
}

fn add_to_full(table: &mut Table, keys: &Batch, feed: Feed, overflow: &mut Overflow) -> Result<()> {
    table.search(keys, NewKeys::Refuse);
    let (known, unknown): (Vec<u32>, Vec<u32>) =
        (0..keys.rows as u32).partition(|&row| table.found.groups[row as usize] != ABSENT);
    overflow.push(feed.lane, &feed.with_keys(keys).filter(&unknown))?;
    table.add_found(&Feed { args: feed.args.filter(&known), rows: Some(known), ..feed })
}

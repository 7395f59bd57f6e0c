//! Offers groups as morsels: slices of whole tables, and partitions, which the reading thread finishes.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::Result;
use stampede_vector::{Batch, Layout, Vector};

use super::grouper::Grouped;
use super::partition::Partition;
use super::room::Room;
use super::table::{Shape, Table};
use crate::stream::Stream;

const MORSEL_GROUPS: usize = 8 << 10;

/// One grouping, and the columns that are made of it.
pub(super) struct Summary {
    pub shape: Arc<Shape>,
    pub outputs: Vec<Output>,
}

pub(super) enum Output {
    Key(usize),
    Call(usize),
    /// A key that is not in this grouping set.
    Null(Layout),
    SetNumber(i32),
}

struct Piece {
    summary: Arc<Summary>,
    groups: Groups,
}

enum Groups {
    Finished(Arc<Table>, Range<usize>),
    Pending(Partition),
}

pub(super) struct GroupStream {
    room: Arc<Room>,
    morsels: Arc<[Mutex<Option<Piece>>]>,
    /// What is left of the current morsel, last first.
    pieces: Vec<Piece>,
}

impl GroupStream {
    pub fn boxed(room: &Arc<Room>, groupings: Vec<(Arc<Summary>, Grouped)>) -> Box<dyn Stream> {
        let mut morsels = Vec::new();
        for (summary, grouped) in groupings {
            let mut offer =
                |groups| morsels.push(Mutex::new(Some(Piece { summary: summary.clone(), groups })));
            match grouped {
                Grouped::Partitioned(partitions) => {
                    partitions.into_iter().map(Groups::Pending).for_each(offer)
                }
                Grouped::Whole(table) => {
                    if !summary.shape.key_types.is_empty() {
                        room.report_whole(table.memory_bytes());
                    }
                    let groups = table.groups();
                    for start in (0..groups.max(1)).step_by(MORSEL_GROUPS) {
                        offer(Groups::Finished(table.clone(), start..groups.min(start + MORSEL_GROUPS)));
                    }
                }
            }
        }
        Box::new(Self { room: room.clone(), morsels: morsels.into(), pieces: Vec::new() })
    }
}

impl Stream for GroupStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        while let Some(Piece { summary, groups }) = self.pieces.pop() {
            let mut keep = |groups| self.pieces.push(Piece { summary: summary.clone(), groups });
            match groups {
                Groups::Finished(_, groups) if groups.is_empty() => {}
                Groups::Finished(table, groups) => {
                    let end =
                        groups.start + groups.len().min(wanted).min(self.room.context.settings().batch_rows);
                    let batch = summary.batch(&table, groups.start..end)?;
                    keep(Groups::Finished(table, end..groups.end));
                    return Ok(Some(batch));
                }
                Groups::Pending(partition) => {
                    let (table, rest) = partition.finish(&summary.shape, &self.room)?;
                    self.room.report(table.memory_bytes());
                    rest.into_iter().map(Groups::Pending).for_each(&mut keep);
                    let groups = 0..table.groups();
                    keep(Groups::Finished(Arc::new(table), groups));
                }
            }
        }
        Ok(None)
    }

    fn morsels(&self) -> usize {
        self.morsels.len()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        self.pieces.extend(self.morsels[morsel].lock().take());
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(Self { room: self.room.clone(), morsels: self.morsels.clone(), pieces: Vec::new() }))
    }
}

impl Summary {
    fn batch(&self, table: &Table, groups: Range<usize>) -> Result<Batch> {
        let columns = self.outputs.iter().map(|output| match *output {
            Output::Key(key) => Ok(table.keys().columns[key].slice(groups.clone())),
            Output::Call(call) => table.finish(call, groups.clone()),
            Output::Null(layout) => Ok(Vector::repeat(layout, None, groups.len())),
            Output::SetNumber(number) => Ok(Vector::from_vec(vec![number; groups.len()])),
        });
        Ok(Batch::new(columns.collect::<Result<Vec<_>>>()?, groups.len()))
    }
}

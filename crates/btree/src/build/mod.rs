//! Builds a tree from sorted ranges, past the pool and the log.
//!
//! Each range packs and writes its own leaves, on any thread. Leaves have no links to patch, so what is left for
//! the end is only to compare neighbouring edges, and to build the upper levels from one separator per leaf.

mod packer;
mod range_writer;
mod upper;

use packer::{Buffers, Child, Packer};
pub use range_writer::RangeWriter;
use stampede_base::workers::profile::SharedMutex;
use stampede_base::{Error, Result, RowId, TxnId};
use stampede_pager::BulkWriter;

use crate::entry::Place;
use crate::node::Items;
use crate::tree::ROOT;

/// Says whether a key may occur more than once in a unique index, as one with a NULL may.
type MayRepeat<'a> = &'a (dyn Fn(&[u8]) -> bool + Sync);

#[derive(Clone, Copy)]
pub struct BuildOptions<'a> {
    /// How full to pack leaves. The last few of a range may be fuller, to avoid a nearly empty one.
    pub fill_percent: u8,
    /// Every leaf's highest writer.
    pub writer: TxnId,
    /// For a unique index. It is asked only about keys that do repeat.
    pub unique: Option<MayRepeat<'a>>,
}

#[derive(Debug)]
pub enum BuildError {
    Duplicate { key: Vec<u8>, rows: [RowId; 2] },
    Failed(Error),
}

impl From<Error> for BuildError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub struct Builder<'a> {
    file: &'a BulkWriter<'a>,
    options: BuildOptions<'a>,
    finished: SharedMutex<Vec<FinishedRange>>,
    /// Passed from range to range, so that each finds its memory mapped and in cache.
    spare_buffers: SharedMutex<Vec<Buffers>>,
}

/// A range's first or last entry.
#[derive(Clone)]
struct Edge {
    key: Vec<u8>,
    row: RowId,
}

struct FinishedRange {
    position: usize,
    entries: u64,
    first: Edge,
    last: Edge,
    contents: Contents,
}

enum Contents {
    /// Too few entries to fill a leaf, which may share one with their neighbours.
    Loose(Items),
    Packed {
        leaves: Vec<Child>,
        last_place: Place,
    },
}

impl<'a> Builder<'a> {
    /// The file must be empty.
    pub fn new(file: &'a BulkWriter<'a>, options: BuildOptions<'a>) -> Result<Self> {
        if file.claim(1)? != ROOT {
            return Err(Error::internal("an index must be built in an empty file"));
        }
        Ok(Self { file, options, finished: SharedMutex::default(), spare_buffers: SharedMutex::default() })
    }

    /// Starts a range. Its entries must all be above those of ranges with lower positions.
    pub fn range(&self, position: usize) -> RangeWriter<'_> {
        RangeWriter::new(self, position)
    }

    /// Completes the tree once every range has finished, and returns how many entries it has. The caller then
    /// finishes the file.
    pub fn finish(self) -> Result<u64, BuildError> {
        let mut ranges = std::mem::take(&mut *self.finished.lock());
        ranges.sort_unstable_by_key(|range| range.position);
        for [FinishedRange { last, .. }, FinishedRange { first, .. }] in ranges.array_windows() {
            if last.key == first.key {
                self.allow_repeat(&last.key, [last.row, first.row])?;
            }
        }
        let entries = ranges.iter().map(|range| range.entries).sum();
        let mut packer = self.packer();
        for range in ranges {
            match range.contents {
                Contents::Loose(items) => {
                    packer.pending().extend_from(&items, 0..items.len());
                    packer.pack_if_due()?;
                }
                Contents::Packed { leaves, last_place } => packer.adopt(leaves, last_place)?,
            }
        }
        if packer.is_under_one_leaf() {
            packer.write_as_root()?;
        } else {
            upper::write_levels(self.file, packer.finish()?.0)?;
        }
        Ok(entries)
    }

    fn packer(&self) -> Packer<'_> {
        Packer::new(self.file, &self.options, self.spare_buffers.lock().pop().unwrap_or_default())
    }

    fn allow_repeat(&self, key: &[u8], rows: [RowId; 2]) -> Result<(), BuildError> {
        match self.options.unique {
            Some(may_repeat) if !may_repeat(key) => Err(BuildError::Duplicate { key: key.to_vec(), rows }),
            _ => Ok(()),
        }
    }
}

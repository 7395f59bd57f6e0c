//! Takes the index entries of an undone load out a leaf at a time, where that is quicker than one by one.
//!
//! Every entry that points into a loaded page is the loader's own, so the pages say all that must be known.

use std::ops::Range;

use foldhash::HashMap;
use stampede_base::{Result, RowId};
use stampede_pager::FileId;

use crate::Storage;
use crate::codec::corrupted;
use crate::undo::{EntryName, Undo, UndoAddress, UndoRecord};

/// Sweeping one page of an index takes about as long as removing this many entries singly.
const ENTRIES_PER_SWEPT_PAGE: u64 = 8;

/// For each index that was swept, the table's pages that it no longer points into.
#[derive(Default)]
pub(super) struct Swept(HashMap<FileId, Pages>);

/// Ascending and disjoint.
#[derive(Clone, Default)]
struct Pages(Vec<Range<u32>>);

impl Pages {
    fn hold(&self, row: RowId) -> bool {
        let page = row.page().0;
        self.0.get(self.0.partition_point(|pages| pages.end <= page)).is_some_and(|pages| pages.start <= page)
    }
}

impl Swept {
    /// Sweeps for the records from `first` back to `stop`, which are about to be undone.
    pub fn for_records(storage: &Storage, first: UndoAddress, stop: UndoAddress) -> Result<Self> {
        let mut loaded = HashMap::<FileId, Pages>::default();
        let mut entry_counts = HashMap::<(FileId, FileId), u64>::default();
        let mut address = first;
        while address != stop {
            let previous = storage.undo.reader().read(address, |framed| {
                let UndoRecord { table, action } = UndoRecord::decode(framed.record)?;
                match action {
                    Undo::Loaded(pages) => loaded.entry(table).or_default().0.push(pages),
                    Undo::Entries(mut names) => {
                        if let Some(first) = names.next() {
                            *entry_counts.entry((table, first.index)).or_default() +=
                                1 + names.count() as u64;
                        }
                    }
                    Undo::Row(_) | Undo::Packed(_) => {}
                }
                Ok(framed.previous)
            })?;
            address =
                previous.ok_or_else(|| corrupted("an undo record of a running transaction is missing"))?;
        }
        loaded.values_mut().for_each(|pages| pages.0.sort_unstable_by_key(|pages| pages.start));
        let mut counts: Vec<_> = entry_counts.into_iter().collect();
        counts.sort_unstable();
        let mut swept = Self::default();
        for ((table, index), count) in counts {
            if let Some((pages, file)) = loaded.get(&table).zip(storage.pager.file(index))
                && (1..=count / ENTRIES_PER_SWEPT_PAGE).contains(&file.page_count().into())
            {
                storage.with_tree(index, |tree| tree.sweep(&|row| pages.hold(row)))?;
                swept.0.insert(index, pages.clone());
            }
        }
        Ok(swept)
    }

    pub fn has_removed(&self, name: &EntryName) -> bool {
        self.0.get(&name.index).is_some_and(|pages| pages.hold(name.entry.row))
    }
}

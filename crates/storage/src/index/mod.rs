//! The transactional side of indexes. The tree itself is `stampede-btree`'s.
//!
//! An entry carries no version, only a delete mark. A writer changes the row first and its entries after, and
//! rollback goes the other way, so a row's entries are settled whenever the row has no running writer.

mod marks;
mod read;
mod write;

use std::sync::Arc;

pub use read::Entries;
use stampede_base::{Result, RowId};
use stampede_btree::{Entry, Tree};
use stampede_pager::{File, FileId};
use stampede_vector::ByteRows;
pub use write::{Conflict, Duplicate, Uniqueness};

use crate::undo::EntryName;
use crate::{Storage, Table};

#[derive(Clone)]
pub struct Index {
    file: Arc<File>,
    table: Table,
}

impl Index {
    pub fn file(&self) -> FileId {
        self.file.id()
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn page_count(&self) -> u32 {
        self.file.page_count()
    }
}

/// One index's entries for some rows, a key for each. An empty key stands for no entry.
#[derive(Clone, Copy)]
pub struct IndexKeys<'a> {
    pub index: &'a Index,
    pub keys: &'a ByteRows,
    pub payloads: Option<&'a ByteRows>,
}

impl<'a> IndexKeys<'a> {
    pub(crate) fn entry(&self, position: usize, row: RowId) -> Option<Entry<'a>> {
        let key = self.keys.get(position);
        let payload = self.payloads.map_or(&[][..], |payloads| payloads.get(position));
        (!key.is_empty()).then_some(Entry { key, row, payload })
    }

    pub(crate) fn name(&self, position: usize, row: RowId) -> Option<EntryName<'a>> {
        self.entry(position, row).map(|entry| EntryName::new(self.index.file(), entry))
    }
}

impl Storage {
    pub fn index(&self, file: FileId, table: &Table) -> Result<Index> {
        let index = Index { file: self.file(file)?, table: table.clone() };
        // A crash leaves an unlogged index without even its root. The lock lets one session make a new one.
        let committed = self.state.committed_files.lock();
        if index.page_count() == 0 && committed.contains(file) {
            self.tree(&index).create()?;
        }
        Ok(index)
    }

    #[inline]
    pub fn tree<'a>(&'a self, index: &'a Index) -> Tree<'a> {
        Tree::new(&self.pager, &index.file)
    }
}

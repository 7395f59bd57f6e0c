//! The transactional side of indexes. The tree itself is `stampede-btree`'s, and a hash index differs from
//! a B-tree only in how a reader finds a leaf.
//!
//! An entry carries no version, only a delete mark. A writer changes the row first and its entries after, and
//! rollback goes the other way, so a row's entries are settled whenever the row has no running writer.

mod amend;
mod marks;
mod read;
mod write;

use std::sync::{Arc, OnceLock};

pub use read::Entries;
use stampede_base::{Result, RowId, TxnId};
use stampede_btree::{Cursor, Entry, Found, Tree};
use stampede_hash::Directory;
use stampede_pager::{File, FileId};
use stampede_vector::ByteRows;
pub use write::{Conflict, Duplicate, Uniqueness};

use crate::standby::unlogged_on_standby;
use crate::undo::EntryName;
use crate::{Storage, Table};

#[derive(Clone)]
pub struct Index {
    shared: Arc<IndexFile>,
    table: Table,
}

/// What all handles on one index's file share.
pub(crate) struct IndexFile {
    file: Arc<File>,
    /// For a hash index.
    directory: OnceLock<Box<Directory>>,
    /// The transaction that dropped it from under its readers, and the table's count of changed rows then.
    retirement: OnceLock<(TxnId, u64)>,
}

impl Index {
    pub fn file(&self) -> FileId {
        self.shared.file.id()
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn page_count(&self) -> u32 {
        self.shared.file.page_count()
    }

    /// Says that the keys start with hashes, which lets readers go straight to a bucket.
    pub fn hashed(self) -> Self {
        self.shared.directory.get_or_init(Box::default);
        self
    }

    pub(crate) fn retirement(&self) -> &OnceLock<(TxnId, u64)> {
        &self.shared.retirement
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
        let index = Index { shared: self.index_file(file)?, table: table.clone() };
        if self.is_in_recovery() {
            return if index.page_count() == 0 { Err(unlogged_on_standby()) } else { Ok(index) };
        }
        // A crash leaves an unlogged index without even its root. The lock lets one session make a new one.
        let committed = self.state.committed_files.lock();
        if index.page_count() == 0 && committed.contains(file) {
            self.tree(&index).create()?;
        }
        Ok(index)
    }

    #[inline]
    pub fn tree<'a>(&'a self, index: &'a Index) -> Tree<'a> {
        Tree::new(&self.pager, &index.shared.file)
    }

    /// Readies the processor's cache for the lookups to come. `ahead` gives the one that is some distance on.
    #[inline]
    pub fn prefetch_lookups<'a>(&self, index: &Index, ahead: impl Fn(usize) -> Option<&'a Cursor>) {
        if let Some(directory) = index.shared.directory.get() {
            directory.prefetch(self.tree(index), ahead);
        }
    }

    /// As [`Cursor::next`], by the quickest way that the index has.
    #[inline]
    pub(crate) fn advance(
        &self,
        index: &Index,
        cursor: &mut Cursor,
        limit: usize,
        out: &mut Found,
    ) -> Result<bool> {
        match index.shared.directory.get() {
            Some(directory) => directory.next(self.tree(index), cursor, limit, out),
            None => cursor.next(self.tree(index), limit, out),
        }
    }

    fn index_file(&self, id: FileId) -> Result<Arc<IndexFile>> {
        let mut shared = self.index_files.lock();
        let file = self.file(id)?;
        let new = || Arc::new(IndexFile { file, directory: OnceLock::new(), retirement: OnceLock::new() });
        Ok(shared.entry(id).or_insert_with(new).clone())
    }
}

//! Files that a commit has dropped, but that others may still read.
//!
//! REINDEX and the concurrent statements let readers go on, and after CLUSTER an older snapshot reads the table's
//! old file. To the log such a file is dropped like any other, so a restart removes it.

use std::sync::Arc;

use stampede_base::sqlstate::SERIALIZATION_FAILURE;
use stampede_base::{Error, Result, TxnId};
use stampede_locks::{Holder, Mode, Tag};
use stampede_pager::FileId;

use crate::{Index, Snapshot, Storage, Table, Transaction};

/// A dropped file that is to be kept for a while, if its transaction commits.
pub(crate) enum Retiring {
    /// `table_changes` is the table's count of changed rows when the index was last maintained.
    Index {
        index: Index,
        table_changes: u64,
    },
    Table(FileId),
}

pub(crate) struct Retired {
    file: FileId,
    kept_for: Users,
}

enum Users {
    /// Those who had locked the table, and so may have a plan that reads the index.
    Readers(Vec<Holder>),
    SnapshotsBefore(TxnId),
}

impl Transaction {
    /// Drops an index's file, but leaves it to those who are reading it. The caller has locked writers out.
    pub fn retire_index(&self, index: &Index) -> Result<()> {
        let table_changes = index.table().changed_rows();
        self.retire(Retiring::Index { index: index.clone(), table_changes })
    }

    /// Drops `old`, whose rows are now in `new`, but leaves it to the snapshots that don't see this transaction.
    pub fn retire_table(&self, old: &Table, new: &Table) -> Result<()> {
        new.follow(old, self.assign_id()?);
        self.retire(Retiring::Table(old.file()))
    }

    fn retire(&self, retiring: Retiring) -> Result<()> {
        self.drop_file(retiring.file())?;
        self.holdings.lock().retiring.push(retiring);
        Ok(())
    }

    /// Comes before the commit is visible. Returns what [`Storage::keep_retired`] needs, if there is anything.
    #[inline]
    pub(crate) fn announce_retiring(&self) -> Option<(TxnId, Vec<Retiring>)> {
        let (by, files) = (self.id()?, std::mem::take(&mut self.holdings.lock().retiring));
        for file in &files {
            if let Retiring::Index { index, table_changes } = file {
                index.retirement().get_or_init(|| (by, *table_changes));
            }
        }
        (!files.is_empty()).then_some((by, files))
    }

    /// Whether an index has been retired, and `snapshot` may see changes that it has missed. Only a statement that
    /// was planned just before the retirement, and took its snapshot just after, can find this.
    #[inline]
    pub fn has_outlived(&self, index: &Index, snapshot: &Snapshot) -> bool {
        index.retirement().get().is_some_and(|&(by, table_changes)| {
            self.sees(snapshot, by) && index.table().changed_rows() != table_changes
        })
    }

    /// Fails if `snapshot` reads the table in an older file, where no change would count.
    #[inline]
    pub fn check_can_change(&self, table: &Table, snapshot: &Snapshot) -> Result<()> {
        if table.as_of(self, snapshot).is_some() { Err(concurrent_rewrite()) } else { Ok(()) }
    }
}

#[cold]
pub(crate) fn concurrent_rewrite() -> Error {
    Error::new(SERIALIZATION_FAILURE, "could not serialize access due to concurrent rewrite of the table")
}

impl Retiring {
    pub(crate) fn file(&self) -> FileId {
        match self {
            Self::Index { index, .. } => index.file(),
            Self::Table(file) => *file,
        }
    }
}

impl Storage {
    /// Takes the `retiring` files out of `dropped`, once the commit has been published.
    pub(crate) fn keep_retired(
        &self,
        retiring: Vec<Retiring>,
        by: TxnId,
        dropped: &mut Vec<FileId>,
    ) -> Result<()> {
        for retiring in retiring {
            let file = retiring.file();
            let kept_for = match retiring {
                Retiring::Table(_) => Users::SnapshotsBefore(by),
                Retiring::Index { index, .. } => {
                    let (database, relation) = index.table().name();
                    Users::Readers(
                        self.locks().holders(Tag::Relation { database, relation }, Mode::AccessExclusive),
                    )
                }
            };
            dropped.retain(|&other| other != file);
            self.retired.lock().push(Retired { file, kept_for });
        }
        self.remove_retired()
    }

    /// Whether a file is gone, or is kept only for those who were using it.
    pub fn is_dropped(&self, file: FileId) -> bool {
        self.pager.file(file).is_none() || self.retired.lock().iter().any(|retired| retired.file == file)
    }

    /// Removes the retired files that nobody can read any more. Purge does this by itself.
    pub fn remove_retired(&self) -> Result<()> {
        let mut retired = self.retired.lock();
        let is_unused = |retired: &mut Retired| match &retired.kept_for {
            Users::Readers(readers) => readers.iter().all(Holder::has_ended),
            Users::SnapshotsBefore(rewriter) => *rewriter < self.state.registry.find_horizon().0,
        };
        let unused: Vec<_> = retired.extract_if(.., is_unused).map(|retired| retired.file).collect();
        self.remove_files(&unused)
    }
}

impl Table {
    /// The same table in the file that `snapshot` must read, unless that is its own.
    #[inline]
    pub(crate) fn as_of(&self, transaction: &Transaction, snapshot: &Snapshot) -> Option<Self> {
        let (rewriter, before) = self.heap().predecessor.get()?;
        if transaction.sees(snapshot, *rewriter) {
            return None;
        }
        let older = self.in_heap(before.upgrade()?);
        older.as_of(transaction, snapshot).or(Some(older))
    }

    fn follow(&self, old: &Self, rewriter: TxnId) {
        self.heap().predecessor.get_or_init(|| (rewriter, Arc::downgrade(old.heap())));
    }
}

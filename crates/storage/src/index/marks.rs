//! What rollback and purge do to the entries that undo records name. Both skip files that have been dropped,
//! and condemn an index that is damaged.

use std::cell::Cell;

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{PageNo, Result, TxnId};
use stampede_btree::{Entry, Found, Tree};
use stampede_pager::{File, FileId, ReadGuard};

use crate::Storage;
use crate::page::{PageView, RowHeader};
use crate::undo::EntryName;

/// Works on some entries of the index in a file.
type Change<'a> = &'a dyn Fn(FileId, Tree, &mut [Entry]) -> Result<()>;

impl Storage {
    pub(crate) fn set_marks(&self, names: Vec<EntryName>, is_marked: bool, writer: TxnId) -> Result<()> {
        self.with_entries(names, &|_, tree, entries| tree.set_marks(entries, is_marked, writer))
    }

    /// Takes out entries that `writer` inserted. Their rows are still its own, so nobody can mark them meanwhile.
    /// One that an older version needs was only unmarked by the insert, and gets its mark back.
    pub(crate) fn undo_inserts(&self, table: &File, names: Vec<EntryName>, writer: TxnId) -> Result<()> {
        let (mut needed, mut dead) = (Vec::new(), Vec::new());
        for name in names {
            let page = self.latch_if_sound(table, name.entry.row.page());
            match page.and_then(|page| self.is_needed(page.as_ref(), name)) {
                Err(_) if table.is_removed() => return Ok(()),
                is_needed => if is_needed? { &mut needed } else { &mut dead }.push(name),
            }
        }
        self.set_marks(needed.clone(), true, writer)?;
        // Purge may have passed them by while they were unmarked.
        self.purge_entries(table, needed)?;
        self.with_entries(dead, &|_, tree, entries| tree.remove_all(entries))
    }

    /// Removes marked entries, but for those that a snapshot needs. The purge of a later change will remove them.
    pub(crate) fn purge_entries(&self, table: &File, names: Vec<EntryName>) -> Result<()> {
        // Kept apart from the index's own failures, for which it may be condemned.
        let failure = Cell::new(Ok(()));
        let removed = self.with_entries(names, &|index, tree, entries| {
            for entry in tree.remove_settled(entries, self.state.registry.horizon())? {
                // The latch keeps the row from being changed, and so the entry from being marked anew.
                let page = self.latch_if_sound(table, entry.row.page())?;
                match self.is_needed(page.as_ref(), EntryName::new(index, entry)) {
                    Ok(true) => {}
                    Ok(false) => drop(tree.remove(entry)?),
                    Err(error) => failure.set(Err(error)),
                }
            }
            Ok(())
        });
        if table.is_removed() { Ok(()) } else { failure.into_inner().and(removed) }
    }

    /// Whether a change that some snapshot doesn't see has marked the entry, as happens when a key goes from A to
    /// B to A. `page` is its row's.
    fn is_needed(&self, page: Option<&ReadGuard>, name: EntryName) -> Result<bool> {
        let horizon = self.state.registry.horizon();
        let header = page.map(|page| PageView::new(page).header(name.entry.row.slot().into()));
        self.was_marked_by(header.unwrap_or(RowHeader::UNUSED), name, |writer| writer >= horizon)
    }

    /// Whether one of a slot's latest changes marked an entry, going back for as long as their writers count.
    pub(super) fn was_marked_by(
        &self,
        mut header: RowHeader,
        name: EntryName,
        counts: impl Fn(TxnId) -> bool,
    ) -> Result<bool> {
        let mut undo = self.undo.reader();
        while counts(header.writer) {
            match undo.read_replaced(header, |mut old| (old.marks.any(|mark| mark == name), old.header))? {
                Some((true, _)) => return Ok(true),
                Some((false, older)) => header = older,
                None => break,
            }
        }
        Ok(false)
    }

    /// A crash may have torn a page of a load that is being undone, or emptied an unlogged table. No snapshot
    /// sees a row there.
    fn latch_if_sound(&self, table: &File, page: PageNo) -> Result<Option<ReadGuard<'_>>> {
        match self.pager.read(table, page) {
            Err(error) if error.code == DATA_CORRUPTED => Ok(None),
            page => page.map(Some),
        }
    }

    /// Gives `change` all of an index's entries at once, but for those that are named by a digest.
    fn with_entries(&self, mut names: Vec<EntryName>, change: Change) -> Result<()> {
        for long in names.extract_if(.., |name| name.digest.is_some()) {
            self.with_tree(long.index, |tree| {
                let mut found = Found::default();
                tree.find(long.entry.key, &mut found)?;
                position_of(long, &found)
                    .map_or(Ok(()), |at| change(long.index, tree, &mut [found.entry(at)]))
            })?;
        }
        while let Some(index) = names.first().map(|name| name.index) {
            let mut entries: Vec<_> =
                names.extract_if(.., |name| name.index == index).map(|it| it.entry).collect();
            self.with_tree(index, |tree| change(index, tree, &mut entries))?;
        }
        Ok(())
    }

    pub(crate) fn with_tree(&self, index: FileId, change: impl FnOnce(Tree) -> Result<()>) -> Result<()> {
        let Some(file) = self.pager.file(index).filter(|file| file.page_count() > 0) else { return Ok(()) };
        let tree = Tree::new(&self.pager, &file);
        let changed =
            change(tree).or_else(|error| if file.is_removed() { Ok(()) } else { tree.condemn_for(error) });
        if file.is_removed() { Ok(()) } else { changed }
    }
}

fn position_of(name: EntryName, found: &Found) -> Option<usize> {
    let mut of_row = (0..found.len()).filter(|&position| found.rows()[position] == name.entry.row);
    of_row.find(|&position| EntryName::new(name.index, found.entry(position)) == name)
}

//! What rollback and purge do to the entries that undo records name. Both skip files that have been dropped.

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{PageNo, Result, TxnId};
use stampede_btree::{Entry, Found, Tree};
use stampede_pager::{File, FileId, ReadGuard};

use crate::Storage;
use crate::page::{PageView, RowHeader};
use crate::undo::EntryName;

impl Storage {
    /// Works a leaf at a time, but for entries that are named by a digest.
    pub(crate) fn set_marks(&self, mut names: Vec<EntryName>, is_marked: bool, writer: TxnId) -> Result<()> {
        for long in names.extract_if(.., |name| name.digest.is_some()) {
            self.with_entry(long, |tree, entry| tree.set_mark(entry, is_marked, writer).map(drop))?;
        }
        names.sort_by_key(|name| name.index.0);
        names.chunk_by(|a, b| a.index == b.index).try_for_each(|names| {
            let mut entries: Vec<_> = names.iter().map(|name| name.entry).collect();
            self.with_tree(names[0].index, |tree| tree.set_marks(&mut entries, is_marked, writer))
        })
    }

    /// As [`Storage::remove_if_dead`], for an entry whose leaf may well have had no writer since the horizon.
    pub(crate) fn purge_entry(&self, table: &File, name: EntryName) -> Result<()> {
        let (horizon, mut is_settled) = (self.state.registry.horizon(), true);
        self.with_entry(name, |tree, entry| {
            tree.remove_if_settled(entry, horizon).map(|it| is_settled = it)
        })?;
        if is_settled { Ok(()) } else { self.remove_if_dead(table, name) }
    }

    /// Removes a marked entry, unless a change that some snapshot doesn't see has marked it too, as happens
    /// when a key goes from A to B to A to C. The purge of that change will remove it.
    pub(crate) fn remove_if_dead(&self, table: &File, name: EntryName) -> Result<()> {
        let removed = self.with_entry(name, |tree, entry| {
            let horizon = self.state.registry.horizon();
            // The latch keeps the row from being changed, and so the entry from being marked anew.
            let page = self.latch_if_sound(table, entry.row.page())?;
            let header = page.as_ref().map(|page| PageView::new(page).header(entry.row.slot().into()));
            if !self.was_marked_by(header.unwrap_or(RowHeader::UNUSED), name, |writer| writer >= horizon)? {
                tree.remove(entry, || true)?;
            }
            Ok(())
        });
        if table.is_removed() { Ok(()) } else { removed }
    }

    /// Whether one of a slot's latest changes marked an entry, going back for as long as their writers count.
    pub(super) fn was_marked_by(
        &self,
        mut header: RowHeader,
        name: EntryName,
        counts: impl Fn(TxnId) -> bool,
    ) -> Result<bool> {
        while counts(header.writer) {
            match self
                .undo
                .read_replaced(header, |mut old| (old.marks.any(|mark| mark == name), old.header))?
            {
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

    fn with_entry(&self, name: EntryName, change: impl FnOnce(Tree, Entry) -> Result<()>) -> Result<()> {
        self.with_tree(name.index, |tree| {
            if name.digest.is_none() {
                return change(tree, name.entry);
            }
            let mut found = Found::default();
            tree.find(name.entry.key, &mut found)?;
            position_of(name, &found).map_or(Ok(()), |position| change(tree, found.entry(position)))
        })
    }

    fn with_tree(&self, index: FileId, change: impl FnOnce(Tree) -> Result<()>) -> Result<()> {
        let Some(file) = self.pager.file(index).filter(|file| file.page_count() > 0) else { return Ok(()) };
        let changed = change(Tree::new(&self.pager, &file));
        if file.is_removed() { Ok(()) } else { changed }
    }
}

fn position_of(name: EntryName, found: &Found) -> Option<usize> {
    let mut of_row = (0..found.len()).filter(|&position| found.rows()[position] == name.entry.row);
    of_row.find(|&position| EntryName::new(name.index, found.entry(position)) == name)
}

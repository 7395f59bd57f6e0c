//! Inserts entries, and keeps unique keys unique.
//!
//! A key is checked and inserted under a latch on its hash. The check goes by the newest state of every equal
//! entry, whatever the snapshot, and waits, with no latch held, for a writer that has yet to decide one.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use parking_lot::MutexGuard;
use stampede_base::backend::check_interrupts;
use stampede_base::{Result, RowId, TxnId};
use stampede_btree::{Entry, Found};
use stampede_vector::Nulls;

use super::{Index, IndexKeys};
use crate::page::{PageView, RowHeader};
use crate::table::Viewer;
use crate::undo::{EntryList, EntryName, Undo};
use crate::{Outcome, RowLockMode, Snapshot, Target, Transaction, WaitPolicy};

#[derive(Clone, Copy)]
pub enum Uniqueness<'a> {
    Unchecked,
    /// The keys at the `exempt` positions, such as those with a NULL, may repeat.
    Checked {
        exempt: &'a Nulls,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Duplicate {
    /// Which of the given keys it is.
    pub position: usize,
    pub existing: RowId,
}

/// The row that has a key which ON CONFLICT would like to insert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub row: RowId,
    /// Whether its newest version is this transaction's, or one that the snapshot sees.
    pub is_visible: bool,
    pub is_from_this_command: bool,
}

enum KeyState<'a> {
    /// It stays free while the latch is held.
    Free(MutexGuard<'a, ()>),
    Taken(RowId, RowHeader),
}

enum EntryState {
    Dead,
    Live(RowHeader),
    Undecided(TxnId),
}

impl Transaction {
    /// Inserts an entry for each of `rows`, which this transaction has just written. Stops at a duplicate.
    pub fn insert_entries(
        &self,
        keys: &IndexKeys,
        rows: &[RowId],
        unique: Uniqueness,
    ) -> Result<Option<Duplicate>> {
        let (index, writer) = (keys.index, self.assign_id()?);
        let (mut found, mut covered) = (Found::default(), 0);
        for (position, &row) in rows.iter().enumerate() {
            let Some(entry) = keys.entry(position, row) else { continue };
            if position >= covered {
                check_interrupts()?;
                covered = self.log_entries(keys, rows, position)?;
            }
            let is_checked = matches!(unique, Uniqueness::Checked { exempt } if !exempt.contains(position));
            let _latch =
                match is_checked.then(|| self.settle_key(index, entry.key, 0, &mut found)).transpose()? {
                    // A transaction that found the key free has met a serialization failure, and not a duplicate.
                    Some(KeyState::Taken(existing, _)) => {
                        return self
                            .report_entries(keys, &rows[..=position])
                            .map(|()| Some(Duplicate { position, existing }));
                    }
                    Some(KeyState::Free(latch)) => Some(latch),
                    None => None,
                };
            self.storage().tree(index).insert(entry, writer)?;
        }
        self.report_entries(keys, rows).map(|()| None)
    }

    /// Finds the row that has `key` now, waiting for its writer if need be, and locks it if asked to.
    pub fn find_conflict(
        &self,
        index: &Index,
        snapshot: &Snapshot,
        key: &[u8],
        lock: Option<RowLockMode>,
    ) -> Result<Option<Conflict>> {
        let mut found = Found::default();
        loop {
            // Taken first, so that locking under it shows whether the row has changed since the search.
            let before_search = self.refreshed(snapshot);
            let KeyState::Taken(row, header) = self.settle_key(index, key, 0, &mut found)? else {
                return Ok(None);
            };
            let is_from_this_command =
                self.id() == Some(header.writer) && !Viewer::new(self, snapshot).sees(header)?;
            if let (Some(mode), false) = (lock, is_from_this_command) {
                let target = Target { rows: &[row], snapshot: &before_search, rechecks: false };
                if self.lock_rows(&index.table, &target, mode, WaitPolicy::Wait)?[0] != Outcome::Done {
                    check_interrupts()?;
                    continue;
                }
            }
            self.report_found(&index.table, snapshot, &[row])?;
            return Ok(Some(Conflict {
                row,
                is_visible: self.sees(snapshot, header.writer),
                is_from_this_command,
            }));
        }
    }

    /// A row that has `key` now along with another, waiting for any writer that has yet to decide that.
    pub fn find_second_holder(&self, index: &Index, key: &[u8]) -> Result<Option<RowId>> {
        Ok(match self.settle_key(index, key, 1, &mut Found::default())? {
            KeyState::Taken(row, _) => Some(row),
            KeyState::Free(_) => None,
        })
    }

    /// Logs the undo of as many entries from `first` on as fit a record, and returns the position after them.
    fn log_entries(&self, keys: &IndexKeys, rows: &[RowId], first: usize) -> Result<usize> {
        let (mut list, mut end) = (Vec::with_capacity(64), first);
        for &row in &rows[first..] {
            match keys.name(end, row) {
                Some(name) if !name.fits_after(&list) => break,
                Some(name) => name.encode(&mut list),
                None => {}
            }
            end += 1;
        }
        self.log_undo(&keys.index.table.heap().file, Undo::Entries(EntryList(&list)))?;
        Ok(end)
    }

    /// The key counts as taken once more than `allowed` rows have it.
    fn settle_key(
        &self,
        index: &Index,
        key: &[u8],
        allowed: usize,
        found: &mut Found,
    ) -> Result<KeyState<'_>> {
        let latches = &self.storage().key_latches;
        let latch = &latches[FixedState::default().hash_one((index.file(), key)) as usize % latches.len()];
        'search: loop {
            let (latch, seen) = (latch.lock(), self.locks().observe());
            let mut holders = 0;
            found.clear();
            self.storage().tree(index).find(key, found)?;
            for position in (0..found.len()).filter(|&position| found.key(position) == key) {
                let entry = found.entry(position);
                match self.entry_state(index, entry, found.marks()[position])? {
                    EntryState::Dead => {}
                    EntryState::Live(_) if holders < allowed => holders += 1,
                    EntryState::Live(header) => return Ok(KeyState::Taken(entry.row, header)),
                    EntryState::Undecided(writer) => {
                        drop(latch);
                        self.wait(|locks| locks.wait_for_transaction(writer, seen))?;
                        continue 'search;
                    }
                }
            }
            return Ok(KeyState::Free(latch));
        }
    }

    fn entry_state(&self, index: &Index, entry: Entry, was_marked: bool) -> Result<EntryState> {
        let storage = self.storage();
        let page = storage.pager.read(&index.table.heap().file, entry.row.page())?;
        let header = PageView::new(&page).header(entry.row.slot().into());
        if was_marked && self.id() == Some(header.writer) {
            // Nobody else can have taken the mark off.
            return Ok(EntryState::Dead);
        }
        let is_changing =
            self.id() != Some(header.writer) && storage.state.registry.is_running(header.writer);
        // The mark is read again, now that the latch keeps the row's writer from changing or rolling back.
        let is_unmarked = storage.tree(index).mark_of(entry)? == Some(false);
        let name = EntryName::new(index.file(), entry);
        let has_marked_it = || storage.was_marked_by(header, name, |writer| writer == header.writer);
        if is_changing && (is_unmarked || has_marked_it()?) {
            return Ok(EntryState::Undecided(header.writer));
        }
        Ok(if is_unmarked { EntryState::Live(header) } else { EntryState::Dead })
    }
}

//! Decides which version of a row a snapshot sees, and rebuilds it from undo.

use stampede_base::{Result, RowId, TxnId};

use super::large::address_in;
use crate::codec::corrupted;
use crate::page::{Link, PageView, RowHeader, RowState};
use crate::undo::{OldVersion, UndoReader};
use crate::{Snapshot, Transaction};

/// A snapshot together with the transaction that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Viewer<'a> {
    pub transaction: &'a Transaction,
    pub snapshot: &'a Snapshot,
    pub own_id: Option<TxnId>,
}

/// Where the values of a visible version are.
pub(super) enum Version {
    /// In the slot, but for some cells in a list. Of two cells for one column, the later counts.
    Home,
    Moved(RowId),
}

impl<'a> Viewer<'a> {
    pub fn new(transaction: &'a Transaction, snapshot: &'a Snapshot) -> Self {
        Self { transaction, snapshot, own_id: transaction.id() }
    }

    #[inline]
    pub fn sees_whole(&self, page: PageView) -> bool {
        page.highest_writer() < self.snapshot.running.oldest()
    }

    #[inline]
    pub fn sees(&self, header: RowHeader) -> Result<bool> {
        self.sees_with(header, &mut self.undo())
    }

    #[inline]
    pub(super) fn sees_with(&self, header: RowHeader, undo: &mut UndoReader) -> Result<bool> {
        if Some(header.writer) != self.own_id {
            return Ok(!self.snapshot.running.contains(header.writer));
        }
        Ok(self.transaction.sees_all_own_changes(self.snapshot)
            || command_of(header, undo)? < self.snapshot.command)
    }

    /// The command that wrote a version. Its undo must not have been purged.
    pub fn command_of(&self, header: RowHeader) -> Result<u32> {
        command_of(header, &mut self.undo())
    }

    /// The header of the version before one that the snapshot doesn't see.
    pub fn header_before(&self, header: RowHeader) -> Result<RowHeader> {
        match header.link {
            Link::Packed { .. } => Ok(RowHeader::UNUSED),
            Link::Undo(_) => with_replaced(header, &mut self.undo(), |old| old.header),
        }
    }

    /// The version, and its writer. `None` if the slot held no row for the snapshot. Its list replaces `cells`.
    #[inline(always)]
    pub(super) fn version(
        &self,
        page: PageView,
        slot: usize,
        undo: &mut UndoReader,
        cells: &mut Vec<u8>,
    ) -> Result<Option<(Version, TxnId)>> {
        let mut header = page.header(slot);
        cells.clear();
        let mut address = (header.state == RowState::Moved).then(|| page.moved_to(slot));
        while !self.sees_with(header, undo)? {
            if matches!(header.link, Link::Packed { .. }) {
                return Ok(None);
            }
            // A delete or a move keeps all of the row's cells, so those of later versions never show through.
            header = with_replaced(header, undo, |old| {
                match old.header.state {
                    RowState::Home => cells.extend_from_slice(old.contents),
                    RowState::Moved => address = address_in(old.contents).ok().or(address),
                    RowState::Vacant => cells.clear(),
                }
                old.header
            })?;
        }
        let version = match header.state {
            RowState::Home => Some(Version::Home),
            RowState::Moved => address.map(Version::Moved),
            RowState::Vacant => None,
        };
        Ok(version.map(|version| (version, header.writer)))
    }

    #[inline]
    pub(super) fn undo(&self) -> UndoReader<'a> {
        self.transaction.storage().undo.reader()
    }
}

fn command_of(header: RowHeader, undo: &mut UndoReader) -> Result<u32> {
    match header.link {
        Link::Packed { command } => Ok(command),
        Link::Undo(_) => with_replaced(header, undo, |old| old.command),
    }
}

#[inline]
fn with_replaced<T>(
    header: RowHeader,
    undo: &mut UndoReader,
    look: impl FnOnce(OldVersion) -> T,
) -> Result<T> {
    undo.read_replaced(header, look)?
        .ok_or_else(|| corrupted("an undo record that a snapshot needs is missing"))
}

//! Decides which version of a row a snapshot sees, and rebuilds it from undo.

use stampede_base::{Result, RowId, TxnId};

use super::large::address_in;
use crate::codec::corrupted;
use crate::page::{Link, PageView, RowHeader, RowState};
use crate::undo::OldVersion;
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
    /// In the slot, but for the cells in this list. Of two cells for one column, the later counts.
    Home(Vec<u8>),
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
        if Some(header.writer) != self.own_id {
            return Ok(!self.snapshot.running.contains(header.writer));
        }
        Ok(self.transaction.sees_all_own_changes(self.snapshot)
            || self.command_of(header)? < self.snapshot.command)
    }

    /// The command that wrote a version. Its undo must not have been purged.
    pub fn command_of(&self, header: RowHeader) -> Result<u32> {
        match header.link {
            Link::Packed { command } => Ok(command),
            Link::Undo(_) => self.with_replaced(header, |old| old.command),
        }
    }

    /// The header of the version before one that the snapshot doesn't see.
    pub fn header_before(&self, header: RowHeader) -> Result<RowHeader> {
        match header.link {
            Link::Packed { .. } => Ok(RowHeader::UNUSED),
            Link::Undo(_) => self.with_replaced(header, |old| old.header),
        }
    }

    /// The version, and its writer. `None` if the slot held no row for the snapshot.
    pub(super) fn version(&self, page: PageView, slot: usize) -> Result<Option<(Version, TxnId)>> {
        let mut header = page.header(slot);
        let mut cells = Vec::new();
        let mut address = (header.state == RowState::Moved).then(|| page.moved_to(slot));
        while !self.sees(header)? {
            if matches!(header.link, Link::Packed { .. }) {
                return Ok(None);
            }
            // A delete or a move keeps all of the row's cells, so those of later versions never show through.
            header = self.with_replaced(header, |old| {
                match old.header.state {
                    RowState::Home => cells.extend_from_slice(old.contents),
                    RowState::Moved => address = address_in(old.contents).ok().or(address),
                    RowState::Vacant => cells.clear(),
                }
                old.header
            })?;
        }
        let version = match header.state {
            RowState::Home => Some(Version::Home(cells)),
            RowState::Moved => address.map(Version::Moved),
            RowState::Vacant => None,
        };
        Ok(version.map(|version| (version, header.writer)))
    }

    fn with_replaced<T>(&self, header: RowHeader, look: impl FnOnce(OldVersion) -> T) -> Result<T> {
        let found = self.transaction.storage().undo.read_replaced(header, look)?;
        found.ok_or_else(|| corrupted("an undo record that a snapshot needs is missing"))
    }
}

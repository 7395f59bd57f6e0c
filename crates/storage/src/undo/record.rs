//! What undo records say. Each names its files and keys in full, so applying one needs no catalog.

use std::ops::Range;

use stampede_base::{PageNo, Result, RowId};
use stampede_pager::FileId;

use super::{EntryList, MAX_RECORD_BYTES};
use crate::codec::{Decoder, Encoder, malformed};
use crate::page::RowHeader;

/// What a record's cells and index entries may take together.
pub(crate) const MAX_LISTS_BYTES: usize = MAX_RECORD_BYTES - 48;

pub(crate) struct UndoRecord<'a> {
    pub table: FileId,
    pub action: Undo<'a>,
}

pub(crate) enum Undo<'a> {
    Row(OldVersion<'a>),
    /// Rows were packed into this page, which was blank.
    Packed(PageNo),
    /// These pages were claimed, to be written past the log.
    Loaded(Range<u32>),
    /// These index entries were, or were about to be, inserted.
    Entries(EntryList<'a>),
}

/// A link in a slot's chain: what the slot held before one change.
pub(crate) struct OldVersion<'a> {
    pub row: RowId,
    /// The command that made the change.
    pub command: u32,
    pub header: RowHeader,
    /// The cells that the change overwrote, or a moved row's address. Empty if only the header changed.
    pub contents: &'a [u8],
    /// The index entries that the change marked.
    pub marks: EntryList<'a>,
}

const ROW: u8 = 0;
const PACKED: u8 = 1;
const LOADED: u8 = 2;
const ENTRIES: u8 = 3;

impl<'a> UndoRecord<'a> {
    pub fn encode(&self, out: &mut Vec<u8>) {
        out.number(self.table.0);
        match &self.action {
            Undo::Row(old) => {
                out.number(ROW).row(old.row).number(old.command).raw(&old.header.to_bytes());
                out.sized(old.contents).raw(old.marks.0)
            }
            Undo::Packed(page) => out.number(PACKED).number(page.0),
            Undo::Loaded(pages) => out.number(LOADED).number(pages.start).number(pages.end),
            Undo::Entries(entries) => out.number(ENTRIES).raw(entries.0),
        };
    }

    #[inline]
    pub fn decode(bytes: &'a [u8]) -> Result<Self> {
        let mut input = Decoder(bytes);
        let table = input.file()?;
        let action = match input.number()? {
            ROW => Undo::Row(OldVersion {
                row: input.row()?,
                command: input.number()?,
                header: RowHeader::from_bytes(input.array()?),
                contents: input.sized()?,
                marks: EntryList(input.0),
            }),
            PACKED => Undo::Packed(PageNo(input.number()?)),
            LOADED => Undo::Loaded(input.number()?..input.number()?),
            ENTRIES => Undo::Entries(EntryList(input.0)),
            _ => return Err(malformed()),
        };
        Ok(Self { table, action })
    }
}

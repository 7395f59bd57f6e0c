//! An undo page: its highest writer, where its records end, and the records one after another.

use stampede_base::{Result, TxnId};
use stampede_pager::{BODY_SIZE, Page};

use super::UndoAddress;
use crate::codec::Decoder;
use crate::page::UNDO;

const END_AT: usize = 8;
pub(crate) const FIRST_RECORD_AT: usize = END_AT + 2;
/// A record's size, and the address of its transaction's record before it.
const FRAME_BYTES: usize = 2 + 8;
pub(crate) const MAX_RECORD_BYTES: usize = BODY_SIZE - FIRST_RECORD_AT - FRAME_BYTES;

#[derive(Clone, Copy)]
pub(crate) struct Framed<'a> {
    /// The same transaction's record before this one.
    pub previous: UndoAddress,
    pub record: &'a [u8],
}

impl<'a> Framed<'a> {
    #[inline]
    pub fn take(input: &mut Decoder<'a>) -> Result<Self> {
        let size_bytes = u16::from_le_bytes(input.array()?).into();
        Ok(Self { previous: UndoAddress(u64::from_le_bytes(input.array()?)), record: input.raw(size_bytes)? })
    }

    pub fn write(self, writer: TxnId, offset: usize, page: &mut Page) {
        let highest_writer = highest_writer(page).max(writer);
        let end = offset + FRAME_BYTES + self.record.len();
        page.set_kind(UNDO);
        let body = page.body_mut();
        body[..END_AT].copy_from_slice(&highest_writer.0.to_le_bytes());
        body[END_AT..FIRST_RECORD_AT].copy_from_slice(&(end as u16).to_le_bytes());
        body[offset..offset + 2].copy_from_slice(&(self.record.len() as u16).to_le_bytes());
        body[offset + 2..offset + FRAME_BYTES].copy_from_slice(&self.previous.0.to_le_bytes());
        body[offset + FRAME_BYTES..end].copy_from_slice(self.record);
    }
}

pub(crate) fn highest_writer(page: &Page) -> TxnId {
    TxnId(bytemuck::pod_read_unaligned(&page.body()[..END_AT]))
}

/// Where the next record would start.
pub(crate) fn end(page: &Page) -> usize {
    let end: u16 = bytemuck::pod_read_unaligned(&page.body()[END_AT..FIRST_RECORD_AT]);
    FIRST_RECORD_AT.max(end.into())
}

pub(crate) fn has_room(page: &Page, record_bytes: usize) -> bool {
    end(page) + FRAME_BYTES + record_bytes <= BODY_SIZE
}

/// The records from `offset` on.
pub(crate) fn records_from(page: &Page, offset: usize) -> &[u8] {
    page.body().get(offset..end(page)).unwrap_or_default()
}

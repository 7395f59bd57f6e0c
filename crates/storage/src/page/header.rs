//! The twelve bytes that tie a slot to its last writer, and to the version before.

use stampede_base::TxnId;

use crate::undo::UndoAddress;

pub(crate) const HEADER_BYTES: usize = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum RowState {
    /// Never used, or deleted. A deleted row's values stay in the page until their room is wanted.
    #[default]
    Vacant,
    /// The values are in this page.
    Home,
    /// The values are in overflow pages, and the slot's fixed-width cells hold their address.
    Moved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// The record that holds the version before, and the command that replaced it.
    Undo(UndoAddress),
    /// This command packed the row into a blank page, so there is no version before.
    Packed { command: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RowHeader {
    /// Zero, which every snapshot sees, in a slot that was never written.
    pub writer: TxnId,
    pub link: Link,
    pub state: RowState,
    /// The writer deleted the row or changed a key, so it holds it FOR UPDATE, not FOR NO KEY UPDATE.
    pub is_exclusive: bool,
}

const WRITER_BITS: u32 = 48;
const FLAGS_SHIFT: u32 = WRITER_BITS + UndoAddress::BITS;
const STATE_MASK: u8 = 0b0011;
const EXCLUSIVE: u8 = 0b0100;
const HAS_UNDO: u8 = 0b1000;

impl RowHeader {
    /// All zeros when stored.
    pub const UNUSED: Self = Self {
        writer: TxnId(0),
        link: Link::Packed { command: 0 },
        state: RowState::Vacant,
        is_exclusive: false,
    };

    #[inline]
    pub fn from_bytes(bytes: [u8; HEADER_BYTES]) -> Self {
        let [low @ .., a, b, c, d] = bytes;
        let bits = u128::from(u64::from_le_bytes(low)) | u128::from(u32::from_le_bytes([a, b, c, d])) << 64;
        let flags = (bits >> FLAGS_SHIFT) as u8;
        let link = (bits >> WRITER_BITS) as u64 & ((1 << UndoAddress::BITS) - 1);
        Self {
            writer: TxnId(bits as u64 & ((1 << WRITER_BITS) - 1)),
            link: match flags & HAS_UNDO {
                0 => Link::Packed { command: link as u32 },
                _ => Link::Undo(UndoAddress(link)),
            },
            state: match flags & STATE_MASK {
                0 => RowState::Vacant,
                1 => RowState::Home,
                _ => RowState::Moved,
            },
            is_exclusive: flags & EXCLUSIVE != 0,
        }
    }

    pub fn to_bytes(self) -> [u8; HEADER_BYTES] {
        let (link, link_flag) = match self.link {
            Link::Undo(address) => (address.0, HAS_UNDO),
            Link::Packed { command } => (command.into(), 0),
        };
        let flags = self.state as u8 | link_flag | if self.is_exclusive { EXCLUSIVE } else { 0 };
        let bits =
            u128::from(self.writer.0) | u128::from(link) << WRITER_BITS | u128::from(flags) << FLAGS_SHIFT;
        let [bytes @ .., _, _, _, _] = bits.to_le_bytes();
        bytes
    }

    #[inline]
    pub fn is_vacant(self) -> bool {
        self.state == RowState::Vacant
    }
}

//! The tree's one log record: a change for each of a few pages, applied by the same code live and in redo.

use stampede_base::{PageNo, Result, RowId, TxnId};
use stampede_pager::{BODY_SIZE, Page, Record, Redo, varint};

use crate::Entry;
use crate::node::{Header, edit};

/// The kind of the log records that [`redo`] replays.
pub const RECORD_KIND: u8 = 16;

#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    /// The entry is in its stored form.
    Insert {
        position: usize,
        entry: Entry<'a>,
        writer: TxnId,
    },
    /// `positions` are little-endian.
    Mark {
        positions: &'a [[u8; 2]],
        is_marked: bool,
        writer: TxnId,
    },
    Remove {
        position: usize,
    },
    /// Has a bit for each entry, set for those that go.
    RemoveEach {
        bitmap: &'a [u8],
    },
    RemoveChild {
        index: usize,
    },
    Truncate {
        count: usize,
    },
    /// Replaces the page. `image` is the start of its body, and the rest is zeros.
    Fill {
        kind: u8,
        image: &'a [u8],
    },
    SetFreeHead(PageNo),
}

impl<'a> Change<'a> {
    pub fn apply(self, page: &mut Page) {
        match self {
            Self::Insert { position, entry, writer } => {
                edit::insert(page, position, entry);
                edit::note_writer(page, writer);
            }
            Self::Mark { positions, is_marked, writer } => {
                edit::set_marks(page, positions.iter().map(|&it| u16::from_le_bytes(it).into()), is_marked);
                edit::note_writer(page, writer);
            }
            Self::Remove { position } => edit::remove(page, position),
            Self::RemoveEach { bitmap } => edit::remove_each(page, bitmap),
            Self::RemoveChild { index } => edit::remove_child(page, index),
            Self::Truncate { count } => edit::truncate(page, count),
            Self::Fill { kind, image } => {
                page.reset(kind);
                page.body_mut()[..image.len()].copy_from_slice(image);
            }
            Self::SetFreeHead(head) => Header { free_head: head.0, ..Header::read(page) }.write(page),
        }
    }

    fn encode(self, out: &mut Vec<u8>) {
        let mut put = |numbers: &[u64], strings: &[&[u8]]| {
            numbers.iter().for_each(|&number| varint::put(out, number));
            for string in strings {
                varint::put(out, string.len() as u64);
                out.extend_from_slice(string);
            }
        };
        match self {
            Self::Insert { position, entry, writer } => {
                put(&[0, position as u64, entry.row.to_i64() as u64, writer.0], &[entry.key, entry.payload]);
            }
            Self::Mark { positions, is_marked, writer } => {
                put(&[1, is_marked.into(), writer.0], &[positions.as_flattened()])
            }
            Self::Remove { position } => put(&[2, position as u64], &[]),
            Self::RemoveChild { index } => put(&[3, index as u64], &[]),
            Self::Truncate { count } => put(&[4, count as u64], &[]),
            Self::Fill { kind, image } => put(&[5, kind.into()], &[image]),
            Self::SetFreeHead(head) => put(&[6, head.0.into()], &[]),
            Self::RemoveEach { bitmap } => put(&[7, 0], &[bitmap]),
        }
    }

    fn decode(input: &mut &'a [u8]) -> Option<Self> {
        let (tag, first) = (varint::take(input)?, varint::take(input)?);
        let position = first as usize;
        Some(match tag {
            0 => {
                let (row, writer) =
                    (RowId::from_i64(varint::take(input)? as i64), TxnId(varint::take(input)?));
                let entry = Entry { key: take_string(input)?, row, payload: take_string(input)? };
                Self::Insert { position, entry, writer }
            }
            1 => Self::Mark {
                is_marked: first != 0,
                writer: TxnId(varint::take(input)?),
                positions: take_string(input)?.as_chunks().0,
            },
            2 => Self::Remove { position },
            3 => Self::RemoveChild { index: position },
            4 => Self::Truncate { count: position },
            5 => Self::Fill { kind: first as u8, image: take_string(input)? },
            6 => Self::SetFreeHead(PageNo(first as u32)),
            7 => Self::RemoveEach { bitmap: take_string(input)? },
            _ => return None,
        })
    }
}

fn take_string<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = varint::take(input).filter(|&length| length <= BODY_SIZE as u64)?;
    input.split_off(..length as usize)
}

/// One change for each page, in the order of the pages.
pub(crate) struct Changes<'a>(pub &'a [Change<'a>]);

impl Record for Changes<'_> {
    fn kind(&self) -> u8 {
        RECORD_KIND
    }

    fn encode(&self, out: &mut Vec<u8>) {
        self.0.iter().for_each(|change| change.encode(out));
    }

    fn apply(&self, position: usize, page: &mut Page) {
        if let Some(change) = self.0.get(position) {
            change.apply(page);
        }
    }
}

/// Replays a record of kind [`RECORD_KIND`].
pub fn redo(record: &mut Redo<'_>) -> Result<()> {
    let (mut input, mut changes) = (record.payload(), Vec::new());
    while !input.is_empty() {
        changes.push(Change::decode(&mut input).ok_or_else(|| record.malformed())?);
    }
    record.apply(&Changes(&changes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutant_change_is_read_back_or_refused() {
        let (entry, writer) =
            (Entry { key: b"key", row: RowId::from_i64(70_000), payload: b"more" }, TxnId(9));
        let changes = [
            Change::Insert { position: 300, entry, writer },
            Change::Mark { positions: &[[1, 0], [2, 1]], is_marked: true, writer },
            Change::RemoveEach { bitmap: &[5, 0, 128] },
            Change::Fill { kind: 1, image: &[7; 40] },
            Change::SetFreeHead(PageNo(4)),
        ];
        let encoded = |change: Change| {
            let mut bytes = Vec::new();
            change.encode(&mut bytes);
            bytes
        };
        stampede_fuzz::check(&changes.map(encoded), 2000, |mut bytes| {
            let Some(once) = Change::decode(&mut bytes).map(encoded) else { return };
            assert_eq!(Change::decode(&mut &once[..]).map(encoded), Some(once));
        });
    }
}

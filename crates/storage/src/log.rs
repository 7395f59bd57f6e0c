//! This crate's log records. One function applies each to a page, both live and in recovery.

use std::time::SystemTime;

use stampede_base::{Result, TxnId};
use stampede_pager::{FileId, Page, Record};

use crate::SequenceState;
use crate::codec::{Decoder, Encoder, from_micros, malformed, to_micros};
use crate::page::{PageEditor, RowHeader};
use crate::undo::{Framed, UndoAddress};

/// A change to one table page.
#[derive(Clone, Copy)]
pub(crate) enum Edit<'a> {
    /// An insert, an update, a delete, or the undoing of one.
    Row {
        slot: u16,
        header: RowHeader,
        contents: &'a [u8],
    },
    /// The whole page, up to its free space.
    Image {
        kind: u8,
        body: &'a [u8],
    },
    Vacate {
        writer: TxnId,
    },
    Grow {
        slots: u16,
    },
    Reclaim {
        slots: &'a [u8],
    },
}

pub(crate) enum LogRecord<'a> {
    /// Appends an undo record to the first page, and makes the edit that it undoes to the second.
    Change {
        writer: TxnId,
        undo_offset: usize,
        undo: Framed<'a>,
        edit: Option<Edit<'a>>,
        logs_edit: bool,
    },
    /// A step of a rollback, after which `next` is what is left to undo.
    Compensation {
        writer: TxnId,
        next: UndoAddress,
        edit: Edit<'a>,
    },
    /// An edit that belongs to no transaction, and is never undone.
    Upkeep(Edit<'a>),
    /// A commit, or the end of a rollback: either way there is nothing to undo. Every id gets one.
    End {
        writer: TxnId,
        committed_at: Option<SystemTime>,
        created: Vec<FileId>,
        dropped: Vec<FileId>,
    },
    /// Where a sequence resumes after a crash. `None` drops it.
    Sequence {
        id: u64,
        state: Option<SequenceState>,
    },
    /// What only snapshots from below this id need may be freed from here on.
    Horizon(TxnId),
    RestorePoint(&'a str),
}

/// The kinds below are the pager's and the B-tree's.
const FIRST_KIND: u8 = 64;
const CHANGE: u8 = FIRST_KIND;
const COMPENSATION: u8 = FIRST_KIND + 1;
const UPKEEP: u8 = FIRST_KIND + 2;
const END: u8 = FIRST_KIND + 3;
const SEQUENCE: u8 = FIRST_KIND + 4;
const HORIZON: u8 = FIRST_KIND + 5;
const RESTORE_POINT: u8 = FIRST_KIND + 6;

impl Record for LogRecord<'_> {
    fn kind(&self) -> u8 {
        match self {
            Self::Change { .. } => CHANGE,
            Self::Compensation { .. } => COMPENSATION,
            Self::Upkeep(_) => UPKEEP,
            Self::End { .. } => END,
            Self::Sequence { .. } => SEQUENCE,
            Self::Horizon(_) => HORIZON,
            Self::RestorePoint(_) => RESTORE_POINT,
        }
    }

    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Change { writer, undo_offset, undo, edit, logs_edit } => {
                out.number(writer.0).number(*undo_offset as u64).number(undo.previous.0).sized(undo.record);
                edit.iter().filter(|_| *logs_edit).for_each(|edit| edit.encode(out));
            }
            Self::Compensation { writer, next, edit } => edit.encode(out.number(writer.0).number(next.0)),
            Self::Upkeep(edit) => edit.encode(out),
            Self::End { writer, committed_at, created, dropped } => {
                out.number(writer.0).files(created.iter()).files(dropped.iter());
                if let Some(time) = committed_at {
                    out.number(to_micros(*time));
                }
            }
            Self::Horizon(horizon) => _ = out.number(horizon.0),
            Self::RestorePoint(name) => _ = out.raw(name.as_bytes()),
            Self::Sequence { id, state } => {
                out.number(*id);
                state.iter().for_each(|state| state.encode(out));
            }
        }
    }

    fn apply(&self, position: usize, page: &mut Page) {
        match *self {
            Self::Change { writer, undo_offset, undo, .. } if position == 0 => {
                undo.write(writer, undo_offset, page)
            }
            Self::Change { edit: Some(edit), .. } | Self::Compensation { edit, .. } | Self::Upkeep(edit) => {
                edit.apply(page)
            }
            Self::Change { edit: None, .. } | Self::End { .. } | Self::Sequence { .. } => {}
            Self::Horizon(_) | Self::RestorePoint(_) => {}
        }
    }
}

impl<'a> LogRecord<'a> {
    pub fn decode(kind: u8, payload: &'a [u8]) -> Result<Self> {
        let mut input = Decoder(payload);
        Ok(match kind {
            CHANGE => Self::Change {
                writer: TxnId(input.number()?),
                undo_offset: input.number()?,
                undo: Framed { previous: UndoAddress(input.number()?), record: input.sized()? },
                edit: (!input.is_empty()).then(|| Edit::decode(input)).transpose()?,
                logs_edit: true,
            },
            COMPENSATION => Self::Compensation {
                writer: TxnId(input.number()?),
                next: UndoAddress(input.number()?),
                edit: Edit::decode(input)?,
            },
            UPKEEP => Self::Upkeep(Edit::decode(input)?),
            END => Self::End {
                writer: TxnId(input.number()?),
                created: input.files()?,
                dropped: input.files()?,
                committed_at: (!input.is_empty()).then(|| input.number().map(from_micros)).transpose()?,
            },
            HORIZON => Self::Horizon(TxnId(input.number()?)),
            RESTORE_POINT => Self::RestorePoint(str::from_utf8(payload).map_err(|_| malformed())?),
            SEQUENCE => Self::Sequence {
                id: input.number()?,
                state: (!input.is_empty()).then(|| SequenceState::decode(&mut input)).transpose()?,
            },
            _ => return Err(malformed()),
        })
    }
}

impl<'a> Edit<'a> {
    const ROW: u8 = 0;
    const IMAGE: u8 = 1;
    const VACATE: u8 = 2;
    const GROW: u8 = 3;
    const RECLAIM: u8 = 4;

    fn apply(self, page: &mut Page) {
        match self {
            Self::Row { slot, header, contents } => {
                PageEditor::new(page).set_row(slot.into(), header, contents)
            }
            Self::Image { kind, body } => {
                page.reset(kind);
                page.body_mut()[..body.len()].copy_from_slice(body);
            }
            Self::Vacate { writer } => PageEditor::new(page).vacate(writer),
            Self::Grow { slots } => PageEditor::new(page).grow(slots),
            Self::Reclaim { slots } => PageEditor::new(page).reclaim(slots),
        }
    }

    /// An edit ends its record, so its last field needs no length.
    fn encode(self, out: &mut Vec<u8>) {
        match self {
            Self::Row { slot, header, contents } => {
                out.number(Self::ROW).number(slot).raw(&header.to_bytes()).raw(contents)
            }
            Self::Image { kind, body } => out.number(Self::IMAGE).number(kind).raw(body),
            Self::Vacate { writer } => out.number(Self::VACATE).number(writer.0),
            Self::Grow { slots } => out.number(Self::GROW).number(slots),
            Self::Reclaim { slots } => out.number(Self::RECLAIM).raw(slots),
        };
    }

    fn decode(mut input: Decoder<'a>) -> Result<Self> {
        Ok(match input.number()? {
            Self::ROW => Self::Row {
                slot: input.number()?,
                header: RowHeader::from_bytes(input.array()?),
                contents: input.0,
            },
            Self::IMAGE => Self::Image { kind: input.number()?, body: input.0 },
            Self::VACATE => Self::Vacate { writer: TxnId(input.number()?) },
            Self::GROW => Self::Grow { slots: input.number()? },
            Self::RECLAIM => Self::Reclaim { slots: input.0 },
            _ => return Err(malformed()),
        })
    }
}

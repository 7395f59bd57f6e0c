//! The pager's records about the log itself, and for those who follow it.

use std::ops::Range;

use stampede_base::{Oid, PageNo};

use crate::{FileId, PAGE_SIZE, Page, Record, varint};

const EPOCH: u8 = 8;
const PADDING: u8 = 9;
const BACKUP_END: u8 = 10;
const PAGES: u8 = 11;
const SKIPPED: u8 = 12;
const TABLESPACE: u8 = 13;

/// One run of one server as the log's author.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Epoch {
    /// Random, so that the records of two servers that went on from one log never pass for each other's. Zero
    /// before the first start.
    pub id: u64,
    /// Grows at each promotion. It tells such logs apart in an archive.
    pub timeline: u32,
}

pub enum Event<'a> {
    /// The records that follow are of this epoch.
    Epoch(Epoch),
    /// This many zeros, to fill a segment.
    Padding(usize),
    /// The backup with this id is consistent from here on.
    BackupEnd(u64),
    /// Sealed pages that were written past the pool.
    Pages { file: FileId, first: PageNo, bytes: &'a [u8] },
    /// Such pages were left out of the log, so nobody can follow it from before here.
    Skipped { file: FileId, first: PageNo, count: u32 },
    /// An empty location drops the tablespace.
    Tablespace { oid: Oid, location: &'a str },
}

impl<'a> Event<'a> {
    pub const KINDS: Range<u8> = 8..16;

    pub fn decode(kind: u8, mut payload: &'a [u8]) -> Option<Self> {
        let input = &mut payload;
        Some(match kind {
            EPOCH => Self::Epoch(Epoch { id: varint::take(input)?, timeline: varint::take_u32(input)? }),
            PADDING => Self::Padding(input.len()),
            BACKUP_END => Self::BackupEnd(varint::take(input)?),
            PAGES => Self::Pages {
                file: FileId(varint::take(input)?),
                first: PageNo(varint::take_u32(input)?),
                bytes: Some(*input).filter(|bytes| bytes.len().is_multiple_of(PAGE_SIZE))?,
            },
            SKIPPED => Self::Skipped {
                file: FileId(varint::take(input)?),
                first: PageNo(varint::take_u32(input)?),
                count: varint::take_u32(input)?,
            },
            TABLESPACE => {
                Self::Tablespace { oid: Oid(varint::take_u32(input)?), location: str::from_utf8(input).ok()? }
            }
            _ => return None,
        })
    }
}

impl Record for Event<'_> {
    fn kind(&self) -> u8 {
        match self {
            Self::Epoch(_) => EPOCH,
            Self::Padding(_) => PADDING,
            Self::BackupEnd(_) => BACKUP_END,
            Self::Pages { .. } => PAGES,
            Self::Skipped { .. } => SKIPPED,
            Self::Tablespace { .. } => TABLESPACE,
        }
    }

    fn encode(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Epoch(epoch) => varint::put_all(out, [epoch.id, epoch.timeline.into()]),
            Self::Padding(size_bytes) => out.resize(out.len() + size_bytes, 0),
            Self::BackupEnd(id) => varint::put(out, id),
            Self::Pages { file, first, bytes } => {
                varint::put_all(out, [file.0, first.0.into()]);
                out.extend_from_slice(bytes);
            }
            Self::Skipped { file, first, count } => {
                varint::put_all(out, [file.0, first.0.into(), count.into()])
            }
            Self::Tablespace { oid, location } => {
                varint::put(out, oid.0.into());
                out.extend_from_slice(location.as_bytes());
            }
        }
    }

    /// These records name no page.
    fn apply(&self, _position: usize, _page: &mut Page) {}
}

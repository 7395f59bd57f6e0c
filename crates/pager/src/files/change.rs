//! The pager's records about files.

use std::ops::Range;

use super::{FileId, FileSpec};
use crate::{Page, Record, varint};

const CREATE: u8 = 1;
const REMOVE: u8 = 2;
const GROW: u8 = 3;
const DISCARD: u8 = 4;
const SHRINK: u8 = 5;

pub enum FileChange {
    Create(FileId, FileSpec),
    Remove(FileId),
    Grow { file: FileId, page_count: u32 },
    Discard { file: FileId, pages: Range<u32> },
    Shrink { file: FileId, page_count: u32 },
}

impl FileChange {
    pub const KINDS: Range<u8> = 0..8;

    pub fn decode(kind: u8, mut payload: &[u8]) -> Option<Self> {
        let input = &mut payload;
        let file = FileId(varint::take(input)?);
        Some(match kind {
            CREATE => Self::Create(file, FileSpec::decode(input)?),
            REMOVE => Self::Remove(file),
            GROW => Self::Grow { file, page_count: varint::take_u32(input)? },
            DISCARD => Self::Discard { file, pages: varint::take_u32(input)?..varint::take_u32(input)? },
            SHRINK => Self::Shrink { file, page_count: varint::take_u32(input)? },
            _ => return None,
        })
    }
}

impl Record for FileChange {
    fn kind(&self) -> u8 {
        match self {
            Self::Create(..) => CREATE,
            Self::Remove(_) => REMOVE,
            Self::Grow { .. } => GROW,
            Self::Discard { .. } => DISCARD,
            Self::Shrink { .. } => SHRINK,
        }
    }

    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Create(file, spec) => {
                varint::put(out, file.0);
                spec.encode(out);
            }
            Self::Remove(file) => varint::put(out, file.0),
            Self::Grow { file, page_count } | Self::Shrink { file, page_count } => {
                varint::put_all(out, [file.0, (*page_count).into()])
            }
            Self::Discard { file, pages } => {
                varint::put_all(out, [file.0, pages.start.into(), pages.end.into()])
            }
        }
    }

    /// These records name no page.
    fn apply(&self, _position: usize, _page: &mut Page) {}
}

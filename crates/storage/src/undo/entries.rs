//! How undo records name index entries.

use stampede_base::Result;
use stampede_base::bytes::are_equal;
use stampede_btree::Entry;
use stampede_pager::FileId;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::MAX_LISTS_BYTES;
use crate::codec::{Decoder, Encoder};

/// An entry that is longer is named by this much of its key, and a digest.
const MAX_NAME_BYTES: usize = 8000;

#[derive(Clone, Copy)]
pub(crate) struct EntryName<'a> {
    pub index: FileId,
    pub entry: Entry<'a>,
    /// Present if `entry` has only the start of the key, and no payload.
    pub digest: Option<u128>,
}

impl<'a> EntryName<'a> {
    pub fn new(index: FileId, entry: Entry<'a>) -> Self {
        if entry.key.len() + entry.payload.len() <= MAX_NAME_BYTES {
            return Self { index, entry, digest: None };
        }
        let digest = xxh3_128(entry.key) ^ xxh3_128_with_seed(entry.payload, 1);
        let key = &entry.key[..entry.key.len().min(MAX_NAME_BYTES)];
        Self { index, entry: Entry { key, row: entry.row, payload: &[] }, digest: Some(digest) }
    }

    /// Appends this to a list that [`EntryList`] reads.
    pub fn encode(self, list: &mut Vec<u8>) {
        list.number(self.index.0).row(self.entry.row).sized(self.entry.key).sized(self.entry.payload);
        list.sized(self.digest.map(u128::to_le_bytes).as_ref().map_or(&[], |digest| digest));
    }

    /// Whether `list` would still fit a record with this on it.
    pub fn fits_after(self, list: &[u8]) -> bool {
        const MAX_FRAMING_BYTES: usize = 40;
        list.len() + MAX_FRAMING_BYTES + self.entry.key.len() + self.entry.payload.len() <= MAX_LISTS_BYTES
    }

    fn decode(input: &mut Decoder<'a>) -> Result<Self> {
        Ok(Self {
            index: input.file()?,
            entry: Entry { row: input.row()?, key: input.sized()?, payload: input.sized()? },
            digest: input.sized()?.try_into().ok().map(u128::from_le_bytes),
        })
    }
}

impl PartialEq for EntryName<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.index, self.entry.row, self.digest) == (other.index, other.entry.row, other.digest)
            && self.entry.key == other.entry.key
            && are_equal(self.entry.payload, other.entry.payload)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct EntryList<'a>(pub &'a [u8]);

impl<'a> Iterator for EntryList<'a> {
    type Item = EntryName<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut input = Some(Decoder(self.0)).filter(|input| !input.is_empty())?;
        let name = EntryName::decode(&mut input).ok()?;
        self.0 = input.0;
        Some(name)
    }
}

//! Entries, and the one order that the tree knows.
//!
//! An entry's *place* is its key, row id and payload laid end to end. No key is a proper prefix of another, so
//! places compare as (key, row, payload) does. Separators and search bounds are places too, often cut short.

use smallvec::SmallVec;
use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Result, RowId};

/// The most that a key and its payload may take together. It is more than PostgreSQL can compress into an
/// index row.
pub const MAX_ENTRY_BYTES: usize = 1 << 20;

pub(crate) type Place = SmallVec<[u8; 96]>;

/// All three fields make up an entry's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry<'a> {
    pub key: &'a [u8],
    pub row: RowId,
    pub payload: &'a [u8],
}

impl Entry<'_> {
    pub(crate) fn place(self) -> Place {
        let mut place = Place::from_slice(self.key);
        place.extend_from_slice(&self.row.to_bytes());
        place.extend_from_slice(self.payload);
        place
    }

    pub(crate) fn check_size(self) -> Result<()> {
        let size = self.key.len() + self.payload.len();
        if size > MAX_ENTRY_BYTES {
            let message = format!("index row requires {size} bytes, maximum size is {MAX_ENTRY_BYTES}");
            return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, message));
        }
        Ok(())
    }
}

pub(crate) fn shared_prefix_bytes(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The shortest place that is above `left` and not above `right`.
pub(crate) fn separator<'a>(left: &[u8], right: &'a [u8]) -> &'a [u8] {
    &right[..right.len().min(shared_prefix_bytes(left, right) + 1)]
}

//! Finds the values of an index's first key, so that a search of the later keys can skip from one to the next.
//!
//! Every row that a snapshot sees has its entry by now, so no value that matters is missed.

use std::ops::Bound;

use stampede_base::Result;
use stampede_btree::{Cursor, Direction, Range};
use stampede_storage::Entries;

use super::by_index::IndexScan;
use super::search::MAX_COMBINED_RANGES;
use crate::context::Context;

impl IndexScan {
    /// Encoded, in ascending order. `None` if there are so many that every entry had better be read.
    pub(super) fn first_key_values(&self, context: &Context) -> Result<Option<Vec<Vec<u8>>>> {
        let (mut values, mut entries) = (Vec::<Vec<u8>>::new(), Entries::default());
        while values.len() < MAX_COMBINED_RANGES {
            let after = values.last().map_or(Bound::Unbounded, |last| Bound::Excluded(&last[..]));
            let mut cursor = Cursor::new(Range::new(after, Bound::Unbounded), Direction::Forward);
            entries.clear();
            context.transaction().scan_index(
                &self.index,
                context.snapshot(),
                &mut cursor,
                1,
                &mut entries,
            )?;
            let Some(key) = entries.keys.iter().next() else { return Ok(Some(values)) };
            values.push(key[..self.rows.maker.form.codec.prefix_len(key, 1)].to_vec());
        }
        Ok(None)
    }
}

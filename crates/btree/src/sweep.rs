//! Removes the entries of many rows in one pass over the leaves, with one log record for each leaf.

use stampede_base::{Result, RowId};
use stampede_pager::WriteGuard;

use crate::Tree;
use crate::descend::Seek;
use crate::entry::Place;
use crate::node::edit::set_bits;
use crate::overflow::INLINE_BYTES;
use crate::record::Change;
use crate::tree::as_node;

/// About what it takes to log the removal of one entry.
const REMOVAL_RECORD_BYTES: usize = 24;

impl Tree<'_> {
    /// Removes every entry, marked or not, whose row `is_gone`. Nobody may be adding such entries.
    pub fn sweep(self, is_gone: &dyn Fn(RowId) -> bool) -> Result<()> {
        let mut next = Some(Place::new());
        while let Some(low) = next {
            next = self.sweep_leaf(&low, is_gone)?;
        }
        Ok(())
    }

    /// Returns where the next leaf starts.
    fn sweep_leaf(self, low: &[u8], is_gone: &dyn Fn(RowId) -> bool) -> Result<Option<Place>> {
        let mut fence = None;
        let (leaf, number) = self.find_leaf(Seek::At(low), Some(&mut fence), Self::write)?;
        let node = as_node(&leaf, number)?;
        let mut bitmap = vec![0; node.count().div_ceil(8)];
        for (position, row) in node.rows(0..node.count()).enumerate() {
            bitmap[position / 8] |= u8::from(is_gone(row)) << (position % 8);
        }
        self.remove_each(leaf, &bitmap, low).map(|()| fence)
    }

    /// Removes the entries whose bits are set, from the leaf that covers `place`.
    pub(crate) fn remove_each(self, mut leaf: WriteGuard, bitmap: &[u8], place: &[u8]) -> Result<()> {
        let node = as_node(&leaf, leaf.page_no())?;
        let (mut long, mut kept, mut suffix_at) = (Vec::new(), node.count(), node.suffixes());
        for position in set_bits(bitmap).take_while(|&position| position < node.count()) {
            kept -= 1;
            let payload = node.payload(position);
            if (node.prefix().len() + suffix_at(position).len()).max(payload.len()) > INLINE_BYTES {
                long.push((node.key(position), payload.to_vec()));
            }
        }
        drop(suffix_at);
        match kept {
            _ if (node.count() - kept) * REMOVAL_RECORD_BYTES <= bitmap.len() => {
                for position in Vec::from_iter(set_bits(bitmap)).into_iter().rev() {
                    self.apply_reserved(&[Change::Remove { position }], &mut [&mut leaf])?;
                }
            }
            0 => self.apply_reserved(&[Change::Truncate { count: 0 }], &mut [&mut leaf])?,
            _ => self.apply_reserved(&[Change::RemoveEach { bitmap }], &mut [&mut leaf])?,
        }
        drop(leaf);
        long.iter().try_for_each(|(key, payload)| self.free_tails(key, payload))?;
        if kept == 0 { self.unlink_if_empty(place) } else { Ok(()) }
    }
}

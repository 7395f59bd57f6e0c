//! Removes the entries of many rows in one pass over the leaves, with one log record for each leaf.

use stampede_base::{Result, RowId};

use crate::Tree;
use crate::descend::Seek;
use crate::entry::Place;
use crate::overflow::INLINE_BYTES;
use crate::record::Change;
use crate::tree::as_node;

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
        let (mut leaf, number) = self.find_leaf(Seek::At(low), Some(&mut fence), Self::write)?;
        let node = as_node(&leaf, number)?;
        let (mut bitmap, mut long, mut kept) = (vec![0; node.count().div_ceil(8)], Vec::new(), node.count());
        let mut suffix_at = node.suffixes();
        for (position, _) in node.rows(0..node.count()).enumerate().filter(|&(_, row)| is_gone(row)) {
            bitmap[position / 8] |= 1 << (position % 8);
            kept -= 1;
            let payload = node.payload(position);
            if (node.prefix().len() + suffix_at(position).len()).max(payload.len()) > INLINE_BYTES {
                long.push((node.key(position), payload.to_vec()));
            }
        }
        drop(suffix_at);
        match kept {
            _ if kept == node.count() => {}
            0 => self.apply_reserved(&[Change::Truncate { count: 0 }], &mut [&mut leaf])?,
            _ => self.apply_reserved(&[Change::RemoveEach { bitmap: &bitmap }], &mut [&mut leaf])?,
        }
        drop(leaf);
        long.iter().try_for_each(|(key, payload)| self.free_tails(key, payload))?;
        if kept == 0 {
            self.unlink_if_empty(low)?;
        }
        Ok(fence)
    }
}

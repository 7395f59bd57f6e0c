//! Inserting, marking and removing entries. A change to a leaf is one log record, and may safely be repeated.

use stampede_base::{Result, TxnId};
use stampede_pager::WriteGuard;

use crate::descend::Seek;
use crate::node::Node;
use crate::overflow::{INLINE_BYTES, Tails};
use crate::record::Change;
use crate::tree::as_node;
use crate::{Entry, Tree};

/// Where an entry is or would be, in a latched leaf.
struct Spot<'a> {
    leaf: WriteGuard<'a>,
    position: usize,
    /// `None` if the entry is absent.
    is_marked: Option<bool>,
}

impl Spot<'_> {
    fn node(&self) -> Result<Node<'_>> {
        as_node(&self.leaf, self.leaf.page_no())
    }
}

impl<'a> Tree<'a> {
    /// Adds the entry, or unmarks it if it is there. Returns the mark that it had, or `None` if it was absent.
    pub fn insert(self, entry: Entry, writer: TxnId) -> Result<Option<bool>> {
        let place = entry.place();
        if entry.key.len().max(entry.payload.len()) <= INLINE_BYTES {
            return self.insert_stored(&place, entry, writer);
        }
        entry.check_size()?;
        let (key, payload) = {
            let _shape = self.latch_shape();
            (self.store(entry.key)?, self.store(entry.payload)?)
        };
        let earlier =
            self.insert_stored(&place, Entry { key: &key, row: entry.row, payload: &payload }, writer)?;
        if earlier.is_some() {
            self.free_tails(&key, &payload)?;
        }
        Ok(earlier)
    }

    /// Returns the mark that the entry had, or `None` if it is absent. This never needs a new page.
    pub fn set_mark(self, entry: Entry, is_marked: bool, writer: TxnId) -> Result<Option<bool>> {
        self.mark(self.locate(&entry.place())?, is_marked, writer)
    }

    /// Removes the entry if it is marked, and returns whether it was.
    pub fn remove(self, entry: Entry) -> Result<bool> {
        let place = entry.place();
        let spot = self.locate(&place)?;
        let is_removed = spot.is_marked == Some(true);
        if is_removed {
            self.remove_at(spot, &place)?;
        }
        Ok(is_removed)
    }

    fn insert_stored(self, place: &[u8], entry: Entry, writer: TxnId) -> Result<Option<bool>> {
        loop {
            let mut spot = self.locate(place)?;
            if spot.is_marked.is_some() {
                return self.mark(spot, false, writer);
            }
            if spot.node()?.has_room(spot.position, entry) {
                self.apply(
                    &[Change::Insert { position: spot.position, entry, writer }],
                    &mut [&mut spot.leaf],
                )?;
                return Ok(None);
            }
            drop(spot);
            self.make_room(place, entry)?;
        }
    }

    fn mark(self, mut spot: Spot, is_marked: bool, writer: TxnId) -> Result<Option<bool>> {
        let Some(earlier) = spot.is_marked else { return Ok(None) };
        if earlier != is_marked || spot.node()?.header.highest_writer < writer.0 {
            let positions = &[(spot.position as u16).to_le_bytes()];
            self.apply_reserved(&[Change::Mark { positions, is_marked, writer }], &mut [&mut spot.leaf])?;
        }
        Ok(Some(earlier))
    }

    fn remove_at(self, mut spot: Spot, place: &[u8]) -> Result<()> {
        let (node, position) = (spot.node()?, spot.position);
        let is_last = node.count() == 1;
        let long =
            (place.len() > INLINE_BYTES).then(|| (node.key(position), node.payload(position).to_vec()));
        self.apply_reserved(&[Change::Remove { position }], &mut [&mut spot.leaf])?;
        drop(spot);
        if let Some((key, payload)) = long {
            self.free_tails(&key, &payload)?;
        }
        if is_last { self.unlink_if_empty(place) } else { Ok(()) }
    }

    pub(crate) fn free_tails(self, key: &[u8], payload: &[u8]) -> Result<()> {
        let _shape = self.latch_shape();
        [key, payload].into_iter().try_for_each(|stored| self.free_tail(stored))
    }

    fn locate(self, place: &[u8]) -> Result<Spot<'a>> {
        let (leaf, number) = self.find_leaf(Seek::At(place), None, Self::write)?;
        let node = as_node(&leaf, number)?;
        let (position, is_there) = self.search(&node, place)?;
        let is_marked = is_there.then(|| node.is_marked(position));
        Ok(Spot { leaf, position, is_marked })
    }
}

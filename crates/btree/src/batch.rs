//! Marks or removes a list of entries, with one descent and one log record for those that share a leaf.

use stampede_base::bytes::are_equal;
use stampede_base::{Result, TxnId};
use stampede_pager::WriteGuard;

use crate::descend::Seek;
use crate::node::Node;
use crate::overflow::INLINE_BYTES;
use crate::record::Change;
use crate::tree::as_node;
use crate::{Entry, Tree};

/// Their positions must take less than a page.
const MAX_ENTRIES_PER_RECORD: usize = 4096;
/// How far past one entry the next is looked for by its row id, before it is searched for by its key.
const NEARBY_ENTRIES: usize = 32;

/// Takes a latched leaf, the little-endian positions of some entries in it, and a place that it covers.
type Visit<'v> = &'v mut dyn FnMut(WriteGuard, &[[u8; 2]], &[u8]) -> Result<()>;

impl Tree<'_> {
    /// As [`Tree::set_mark`] for each entry.
    pub fn set_marks(self, entries: &mut [Entry], is_marked: bool, writer: TxnId) -> Result<()> {
        if let [only] = *entries {
            return self.set_mark(only, is_marked, writer).map(drop);
        }
        self.each_leaf(entries, &mut |mut leaf, positions, _| {
            self.apply_reserved(&[Change::Mark { positions, is_marked, writer }], &mut [&mut leaf])
        })
    }

    /// Removes entries, marked or not, that no snapshot needs and nobody else is changing.
    pub fn remove_all(self, entries: &mut [Entry]) -> Result<()> {
        self.each_leaf(entries, &mut |leaf, positions, place| {
            let mut bitmap = vec![0; as_node(&leaf, leaf.page_no())?.count().div_ceil(8)];
            for position in positions.iter().map(|&position| usize::from(u16::from_le_bytes(position))) {
                bitmap[position / 8] |= 1 << (position % 8);
            }
            self.remove_each(leaf, &bitmap, place)
        })
    }

    /// Removes all marked entries from those of these entries' leaves whose writers are all below `horizon`, as no
    /// snapshot needs them. Returns the given entries that are marked and stay.
    pub fn remove_settled<'e>(self, entries: &mut [Entry<'e>], horizon: TxnId) -> Result<Vec<Entry<'e>>> {
        sort(entries);
        let (mut rest, mut unsettled) = (&*entries, Vec::new());
        while let Some(first) = rest.first().map(|entry| entry.place()) {
            let mut fence = None;
            let (leaf, number) = self.find_leaf(Seek::At(&first), Some(&mut fence), Self::write)?;
            let is_covered = |entry: &Entry| fence.as_ref().is_none_or(|fence| entry.place() < *fence);
            let (node, covered) = (as_node(&leaf, number)?, rest.partition_point(is_covered).max(1));
            let own = rest.split_off(..covered).unwrap_or_default();
            if node.marked_count() == 0 {
                continue;
            } else if node.header.highest_writer < horizon.0 {
                let bitmap = node.marks().to_vec();
                self.remove_each(leaf, &bitmap, &first)?;
                continue;
            }
            for &entry in own {
                let (position, is_there) = self.search(&node, &entry.place())?;
                unsettled.extend((is_there && node.is_marked(position)).then_some(entry));
            }
        }
        Ok(unsettled)
    }

    /// Entries that are absent are left out.
    fn each_leaf(self, entries: &mut [Entry], visit: Visit) -> Result<()> {
        sort(entries);
        let (mut rest, mut positions) = (&*entries, Vec::new());
        while let Some(first) = rest.first().map(|entry| entry.place()) {
            let mut fence = None;
            let (leaf, number) = self.find_leaf(Seek::At(&first), Some(&mut fence), Self::write)?;
            let (node, mut next) = (as_node(&leaf, number)?, None);
            positions.clear();
            while let Some(&entry) = rest.first().filter(|_| positions.len() < MAX_ENTRIES_PER_RECORD) {
                let (position, is_there) = match next.and_then(|next| find_nearby(&node, next, entry)) {
                    Some(position) => (position, true),
                    None => match entry.place() {
                        place if fence.as_ref().is_some_and(|fence| place >= *fence) => break,
                        place => self.search(&node, &place)?,
                    },
                };
                positions.extend(is_there.then_some((position as u16).to_le_bytes()));
                (rest, next) = (&rest[1..], Some(position));
            }
            if !positions.is_empty() {
                visit(leaf, &positions, &first)?;
            }
        }
        Ok(())
    }
}

fn sort(entries: &mut [Entry]) {
    entries.sort_unstable_by(|a, b| leading_bytes(a.key).cmp(&leading_bytes(b.key)).then_with(|| a.cmp(b)));
}

/// Orders keys as their bytes do, or ties.
#[inline]
fn leading_bytes(key: &[u8]) -> u64 {
    match key.first_chunk() {
        Some(&bytes) => u64::from_be_bytes(bytes),
        None => key.iter().zip((0..8).rev()).map(|(&byte, place)| u64::from(byte) << (8 * place)).sum(),
    }
}

fn find_nearby(leaf: &Node, first: usize, entry: Entry) -> Option<usize> {
    let mut rows = leaf.rows(first..leaf.count().min(first + NEARBY_ENTRIES));
    let position = first + rows.position(|row| row == entry.row)?;
    let is_inline = entry.key.len().max(entry.payload.len()) <= INLINE_BYTES;
    (is_inline && leaf.has_key(position, entry.key) && are_equal(leaf.payload(position), entry.payload))
        .then_some(position)
}

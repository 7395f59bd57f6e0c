//! Reading a range, a leaf at a time.
//!
//! A cursor is only the part of its range that is still unread. It descends afresh for each leaf, so it holds no
//! page number that a split or a reused page could make wrong. An entry that is in the tree throughout a scan is
//! returned exactly once.

use stampede_base::Result;

use crate::descend::Seek;
use crate::entry::Place;
use crate::node::Node;
use crate::overflow::{INLINE_BYTES, Tails};
use crate::tree::{ROOT, as_node, corrupted};
use crate::{Entry, Found, Range, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Debug)]
pub struct Cursor {
    pub(crate) unread: Range,
    pub(crate) direction: Direction,
}

impl Cursor {
    #[inline]
    pub fn new(range: Range, direction: Direction) -> Self {
        Self { unread: range, direction }
    }

    /// The part of the range that this cursor has been through since it was `earlier`.
    pub fn read_since(&self, earlier: &Self) -> Range {
        let mut read = earlier.unread.clone();
        match self.direction {
            _ if self.unread.is_empty() => {}
            Direction::Forward => read.high = Some(self.unread.low.clone()),
            Direction::Backward => match &self.unread.high {
                Some(high) => read.low = high.clone(),
                None => read.clear(),
            },
        }
        read
    }

    /// Appends at least one and at most `limit` entries, from one leaf, or returns false at the end of the range.
    pub fn next(&mut self, tree: Tree, limit: usize, out: &mut Found) -> Result<bool> {
        let before = out.len();
        while out.len() == before && !self.unread.is_empty() {
            match self.direction {
                Direction::Forward => self.read_forward(tree, limit.max(1), out)?,
                Direction::Backward => self.read_backward(tree, limit.max(1), out)?,
            }
        }
        Ok(out.len() > before)
    }

    // Both directions stop at the fence and not at the leaf's edge, since the leaf may have taken over an unlinked
    // neighbour's keys after the fence was read.
    fn read_forward(&mut self, tree: Tree, limit: usize, out: &mut Found) -> Result<()> {
        let (Range { low, high }, mut fence) = (&mut self.unread, None);
        let (page, number) = tree.find_leaf(Seek::At(low), Some(&mut fence), Tree::read)?;
        let leaf = as_node(&page, number)?;
        let fence = fence.filter(|fence| high.as_ref().is_none_or(|high| fence < high));
        let start = tree.count_below(&leaf, Some(low))?;
        let end = match (&fence, high) {
            // Most ranges that end in their first leaf are lookups, with few entries.
            (None, Some(high)) if high.len() <= INLINE_BYTES => {
                leaf.count_below_near(high, Some(leaf.run_of(start)))
            }
            (fence, high) => tree.count_below(&leaf, fence.as_deref().or(high.as_deref()))?,
        };
        self.copy_forward(tree, (&leaf, start..end), fence, limit, out)
    }

    /// Copies the first of a leaf's wanted entries. After the last the cursor goes on at `fence`, or ends.
    #[inline]
    pub(crate) fn copy_forward(
        &mut self,
        tree: Tree,
        (leaf, wanted): (&Node, std::ops::Range<usize>),
        fence: Option<Place>,
        limit: usize,
        out: &mut Found,
    ) -> Result<()> {
        let stop = wanted.end.min(wanted.start.saturating_add(limit));
        out.copy(tree, leaf, wanted.start..stop, Direction::Forward)?;
        let low = if stop < wanted.end {
            let mut after_last = tree.place_at(leaf, stop - 1)?;
            after_last.push(0);
            after_last
        } else if let Some(fence) = fence {
            fence
        } else {
            self.unread.clear();
            return Ok(());
        };
        check_progress(low > self.unread.low)?;
        self.unread.low = low;
        Ok(())
    }

    fn read_backward(&mut self, tree: Tree, limit: usize, out: &mut Found) -> Result<()> {
        let (Range { low, high }, mut fence) = (&mut self.unread, None);
        let (page, number) = tree.find_leaf(Seek::Before(high.as_deref()), Some(&mut fence), Tree::read)?;
        let leaf = as_node(&page, number)?;
        let floor = fence.filter(|fence| fence > low).unwrap_or_else(|| low.clone());
        let start = tree.count_below(&leaf, Some(&floor))?;
        let end = tree.count_below(&leaf, high.as_deref())?;
        let stop = start.max(end.saturating_sub(limit));
        out.copy(tree, &leaf, stop..end, Direction::Backward)?;
        let lower = if stop > start { tree.place_at(&leaf, stop)? } else { floor };
        check_progress(high.as_ref().is_none_or(|high| lower < *high))?;
        *high = Some(lower);
        Ok(())
    }
}

/// In a tree whose keys are out of order, a cursor could come back to the same leaf for ever.
#[inline]
fn check_progress(has_moved_on: bool) -> Result<()> {
    if has_moved_on { Ok(()) } else { Err(corrupted(ROOT, "leads to keys that are out of order")) }
}

impl Tree<'_> {
    /// Whether the entry is marked, or `None` if it is absent.
    pub fn mark_of(self, entry: Entry) -> Result<Option<bool>> {
        let place = entry.place();
        let (leaf, number) = self.find_leaf(Seek::At(&place), None, Self::read)?;
        let node = as_node(&leaf, number)?;
        let (position, is_there) = self.search(&node, &place)?;
        Ok(is_there.then(|| node.is_marked(position)))
    }

    /// Appends every entry whose key starts with `prefix`, marked or not.
    pub fn find(self, prefix: &[u8], out: &mut Found) -> Result<()> {
        let mut cursor = Cursor::new(Range::prefix(prefix), Direction::Forward);
        while !cursor.unread.is_empty() {
            cursor.read_forward(self, usize::MAX, out)?;
        }
        Ok(())
    }
}

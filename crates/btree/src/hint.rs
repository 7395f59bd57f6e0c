//! Reading from a leaf that the caller remembers, with no descent.
//!
//! A hint may be stale or wild. Every page that reads as a leaf with entries is in the tree, so one that has an
//! entry on each side of a range holds the whole of that range, and that is the only test needed.

use stampede_base::{PageNo, Result};

use crate::descend::Seek;
use crate::entry::Place;
use crate::node::{HEADER_BYTES, Node};
use crate::overflow::INLINE_BYTES;
use crate::tree::as_node;
use crate::{Cursor, Direction, Found, Range, Tree};

/// Where a range is thought to start.
#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub leaf: PageNo,
    /// How far through the leaf's keys, from 0 to 1.
    pub fraction: f32,
}

impl Hint {
    #[inline]
    fn key_index(self, leaf: &Node) -> usize {
        (self.fraction * f32::from(leaf.header.key_count)) as usize
    }
}

/// A leaf, and the start of its lowest and its highest key.
pub struct LeafSpan {
    pub leaf: PageNo,
    pub keys: [Place; 2],
}

impl Cursor {
    /// Nothing that is still unread lies below this.
    #[inline]
    pub fn floor(&self) -> &[u8] {
        &self.unread.low
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.unread.is_empty()
    }

    /// Appends at most `limit` entries, and perhaps none. Returns false, having done nothing, if the hint is no use.
    #[inline]
    pub fn read_at(&mut self, tree: Tree, hint: Hint, limit: usize, out: &mut Found) -> Result<bool> {
        let (Range { low, high: Some(high) }, Direction::Forward) = (&self.unread, self.direction) else {
            return Ok(false);
        };
        if low.len().max(high.len()) > INLINE_BYTES
            || hint.leaf.0 >= tree.file.page_count()
            || tree.is_condemned()?
        {
            return Ok(false);
        }
        let page = tree.read(hint.leaf)?;
        let Some(leaf) = Node::new(&page).filter(Node::is_leaf) else { return Ok(false) };
        let start = leaf.count_below_near(low, Some(hint.key_index(&leaf)));
        let end = leaf.count_below_near(high, Some(leaf.run_of(start)));
        if start == 0 || end == leaf.count() {
            return Ok(false);
        }
        self.copy_forward(tree, (&leaf, start..end), None, limit.max(1), out)?;
        Ok(true)
    }
}

impl Tree<'_> {
    /// The leaf that covers `place` now, unless it is empty.
    pub fn span_at(self, place: &[u8]) -> Result<Option<LeafSpan>> {
        let (page, leaf) = self.find_leaf(Seek::At(place), None, Self::read)?;
        let node = as_node(&page, leaf)?;
        Ok(node.count().checked_sub(1).map(|last| LeafSpan { leaf, keys: [node.key(0), node.key(last)] }))
    }

    /// Starts to bring a leaf's header into the processor's cache.
    #[inline]
    pub fn prefetch_header(self, hint: Hint) {
        self.pager.prefetch(self.file, hint.leaf, HEADER_BYTES);
    }

    /// The same for the entries around the hint, once the header is there.
    #[inline]
    pub fn prefetch_entries(self, hint: Hint) {
        self.pager.glimpse(self.file, hint.leaf, |page| {
            if let Some(leaf) = Node::new(page) {
                leaf.prefetch_near(hint.fraction);
            }
        });
    }
}

//! Finding the leaf that covers a place, without latching inner nodes.
//!
//! A node is believed only if its parent is still unchanged after the node was read or latched. Whatever narrows
//! or frees a node changes its parent while it holds the node's latch, so that one test is enough.

use std::ops::Deref;

use stampede_base::{PageNo, Result};
use stampede_pager::{Page, Version};

use crate::Tree;
use crate::entry::Place;
use crate::node::{Node, partition_point};
use crate::overflow::{INLINE_BYTES, Tails};
use crate::tree::{ROOT, as_node, corrupted};

/// Which leaf is wanted.
#[derive(Clone, Copy)]
pub(crate) enum Seek<'a> {
    /// The one where an entry at this place would be.
    At(&'a [u8]),
    /// The one that covers the places just below this, or the last.
    Before(Option<&'a [u8]>),
}

impl Seek<'_> {
    /// The child to follow, or `None` if stored bytes cannot tell.
    #[inline]
    pub fn child_index(self, node: &Node) -> Option<usize> {
        match self {
            Self::At(place) => (place.len() <= INLINE_BYTES).then(|| node.count_up_to(place)),
            Self::Before(Some(place)) => (place.len() <= INLINE_BYTES).then(|| node.count_below(place)),
            Self::Before(None) => Some(node.count()),
        }
    }

    /// The separator that bounds a child on the side where a scan will leave it.
    #[inline]
    fn fence_position(self, node: &Node, child_index: usize) -> Option<usize> {
        match self {
            Self::At(_) => Some(child_index).filter(|&above| above < node.count()),
            Self::Before(_) => child_index.checked_sub(1),
        }
    }
}

/// What an optimistic look at a page found.
enum Glance {
    NotANode,
    Leaf,
    Inner {
        level: u8,
        child: PageNo,
        fence: Option<Place>,
    },
    /// The way on depends on a long separator's tail.
    NeedsLatch,
}

impl<'a> Tree<'a> {
    /// Latches the wanted leaf with `latch`. With `fence`, also reports where a scan goes on: at the leaf's upper
    /// bound for [`Seek::At`], at its lower bound for [`Seek::Before`], and `None` at the tree's edge.
    #[inline]
    pub(crate) fn find_leaf<G: Deref<Target = Page>>(
        self,
        seek: Seek,
        mut fence: Option<&mut Option<Place>>,
        latch: impl Fn(Self, PageNo) -> Result<G>,
    ) -> Result<(G, PageNo)> {
        loop {
            let Some((number, parent)) = self.descend(seek, fence.as_deref_mut())? else { continue };
            let page = latch(self, number)?;
            if parent.is_some_and(|parent| !parent.is_current()) {
                continue;
            }
            if as_node(&page, number)?.is_leaf() {
                return Ok((page, number));
            } else if parent.is_some() {
                return Err(corrupted(number, "is at the wrong level"));
            }
        }
    }

    /// Returns a leaf and its parent's version, or `None` if the tree changed on the way.
    fn descend(
        self,
        seek: Seek,
        mut fence: Option<&mut Option<Place>>,
    ) -> Result<Option<(PageNo, Option<Version<'a>>)>> {
        let wants_fence = fence.as_deref_mut().map(Option::take).is_some();
        let (mut number, mut parent) = (ROOT, None::<(Version, u8)>);
        loop {
            let (mut seen, version) =
                self.pager.peek(self.file, number, |page| glance(page, seek, wants_fence))?;
            if parent.is_some_and(|(parent, _)| !parent.is_current()) {
                return Ok(None);
            }
            if let Glance::NeedsLatch = seen {
                let page = self.read(number)?;
                if !version.is_current() {
                    return Ok(None);
                }
                seen = self.study(&as_node(&page, number)?, seek, wants_fence)?;
            }
            match seen {
                Glance::Leaf if parent.is_none() => return Ok(Some((ROOT, None))),
                Glance::Inner { level, child, fence: nearer }
                    if parent.is_none_or(|(_, above)| level == above - 1) =>
                {
                    if let (Some(fence), Some(_)) = (&mut fence, &nearer) {
                        **fence = nearer;
                    }
                    if level == 1 {
                        return Ok(Some((child, Some(version))));
                    }
                    (number, parent) = (child, Some((version, level)));
                }
                Glance::NotANode if number == ROOT => return Err(self.condemned()),
                _ => return Err(corrupted(number, "is not the node that its parent expects")),
            }
        }
    }

    /// Like [`glance`], for a latched inner node, whose tails can be read.
    fn study(self, node: &Node, seek: Seek, wants_fence: bool) -> Result<Glance> {
        let index = self.child_index(node, seek)?;
        let fence = seek.fence_position(node, index).filter(|_| wants_fence);
        let fence = fence.map(|position| self.place_at(node, position)).transpose()?;
        Ok(Glance::Inner { level: node.header.level, child: node.child(index), fence })
    }

    /// The child to follow in a latched node.
    pub(crate) fn child_index(self, node: &Node, seek: Seek) -> Result<usize> {
        match (seek.child_index(node), seek) {
            (Some(index), _) => Ok(index),
            (None, Seek::At(target)) => self.search_tails(node, |place| place <= target),
            (None, Seek::Before(target)) => self.count_below(node, target),
        }
    }

    /// How many of a latched node's places are below `target`. `None` is above them all.
    #[inline]
    pub(crate) fn count_below(self, node: &Node, target: Option<&[u8]>) -> Result<usize> {
        match target {
            None => Ok(node.count()),
            Some(target) if target.len() <= INLINE_BYTES => Ok(node.count_below(target)),
            Some(target) => self.search_tails(node, |place| place < target),
        }
    }

    /// Where an entry belongs in a latched leaf, and whether it is there.
    pub(crate) fn search(self, leaf: &Node, place: &[u8]) -> Result<(usize, bool)> {
        let position = self.count_below(leaf, Some(place))?;
        Ok((position, position < leaf.count() && *self.place_at(leaf, position)? == *place))
    }

    #[cold]
    fn search_tails(self, node: &Node, is_before: impl Fn(&[u8]) -> bool) -> Result<usize> {
        let mut failure = None;
        let position = partition_point(0..node.count(), |position| {
            self.place_at(node, position)
                .map_err(|error| failure = Some(error))
                .is_ok_and(|place| is_before(&place))
        });
        failure.map_or(Ok(position), Err)
    }
}

#[inline]
fn glance(page: &Page, seek: Seek, wants_fence: bool) -> Glance {
    let Some(node) = Node::new(page) else { return Glance::NotANode };
    if node.is_leaf() {
        return Glance::Leaf;
    }
    let Some(index) = seek.child_index(&node) else { return Glance::NeedsLatch };
    let fence = seek.fence_position(&node, index).filter(|_| wants_fence).map(|position| node.key(position));
    if fence.as_ref().is_some_and(|stored| stored.len() > INLINE_BYTES) {
        return Glance::NeedsLatch;
    }
    Glance::Inner { level: node.header.level, child: node.child(index), fence }
}

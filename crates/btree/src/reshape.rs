//! Changes to the tree's shape: splitting a node, adding a level, and unlinking an empty leaf.
//!
//! Each is one log record that leaves a valid tree with the same entries, so none is ever undone. They run one at
//! a time, under the reshaping latch, which keeps a path of inner nodes true without latching it.

use stampede_base::{PageNo, Result, TxnId};
use stampede_pager::{Page, WriteGuard};

use crate::descend::Seek;
use crate::entry::separator;
use crate::node::{Header, NODE_KIND, Node, Plan, branch};
use crate::overflow::{Tails, stored_form};
use crate::record::Change;
use crate::tree::{ROOT, as_node, corrupted};
use crate::{Entry, Tree};

/// An inner node on the way to a leaf.
#[derive(Clone, Copy)]
struct Step {
    page: PageNo,
    child_index: usize,
    separators: usize,
}

fn is_rightmost(path: &[Step]) -> bool {
    path.iter().all(|step| step.child_index == step.separators)
}

impl<'a> Tree<'a> {
    /// Makes one change towards room for a stored entry at `place`. The caller tries again until the entry fits,
    /// which may take several splits if it spoils the leaf's compression.
    pub(crate) fn make_room(self, place: &[u8], entry: Entry) -> Result<()> {
        let _shape = self.latch_shape();
        let (path, number) = self.path_to(place)?;
        let leaf = self.write(number)?;
        let node = as_node(&leaf, number)?;
        let (position, is_there) = self.search(&node, place)?;
        if is_there || node.has_room(position, entry) {
            return Ok(());
        }
        let Some((&parent, above)) = path.split_last() else {
            drop(leaf);
            return self.add_level();
        };
        let cut = choose_cut(&node, position, entry.key, is_rightmost(&path));
        let first_right = if cut < node.count() { &self.place_at(&node, cut)? } else { place };
        let separator = separator(&self.place_at(&node, cut - 1)?, first_right);
        if !self.has_room_in(parent, &stored_form(separator, ROOT))? {
            drop(leaf);
            return self.split_inner(above, parent);
        }
        let right = copy_part(&node, cut, node.header, number)?;
        self.split(leaf, cut, &right, parent, &self.store(separator)?)
    }

    /// Unlinks the leaf that covers `place` if it is empty, with the ancestors that have no other child.
    pub(crate) fn unlink_if_empty(self, place: &[u8]) -> Result<()> {
        let _shape = self.latch_shape();
        let (path, number) = self.path_to(place)?;
        let Some(kept) = path.iter().rposition(|step| step.separators > 0) else { return Ok(()) };
        let Step { page, child_index, .. } = path[kept];
        let leaf = self.write(number)?;
        if as_node(&leaf, number)?.count() > 0 {
            return Ok(());
        }
        let mut ancestor = self.write(page)?;
        let separator = as_node(&ancestor, page)?.key(child_index.saturating_sub(1));
        self.apply_reserved(&[Change::RemoveChild { index: child_index }], &mut [&mut ancestor])?;
        drop(ancestor);
        // Freeing the leaf's parent is what turns back those who are already past the ancestor.
        path[kept + 1..].iter().try_for_each(|step| self.free(step.page))?;
        drop(leaf);
        self.free(number)?;
        self.free_tail(&separator)
    }

    fn path_to(self, place: &[u8]) -> Result<(Vec<Step>, PageNo)> {
        let (mut path, mut number) = (Vec::new(), ROOT);
        while path.len() <= u8::MAX.into() {
            let page = self.read(number)?;
            let node = as_node(&page, number)?;
            if node.is_leaf() {
                return Ok((path, number));
            }
            let child_index = self.child_index(&node, Seek::At(place))?;
            path.push(Step { page: number, child_index, separators: node.count() });
            number = node.child(child_index);
        }
        Err(corrupted(number, "is its own descendant"))
    }

    /// Whether a parent can take a separator and the page that the next split will allocate, whichever that is.
    fn has_room_in(self, parent: Step, separator: &[u8]) -> Result<bool> {
        let page = self.read(parent.page)?;
        let node = as_node(&page, parent.page)?;
        // No page number packs worse than the highest.
        Ok(node.has_room(parent.child_index, branch(separator, PageNo(u32::MAX))))
    }

    /// Splits a full inner node, or first the lowest ancestor that is in the way.
    fn split_inner(self, path: &[Step], full: Step) -> Result<()> {
        let Some((&parent, above)) = path.split_last() else { return self.add_level() };
        let left = self.write(full.page)?;
        let node = as_node(&left, full.page)?;
        let is_append = is_rightmost(path) && full.child_index == node.count();
        let cut = if is_append { node.count() - 1 } else { node.count() / 2 };
        let separator = node.key(cut);
        if !self.has_room_in(parent, &separator)? {
            drop(left);
            return self.split_inner(above, parent);
        }
        let role = Header { first_child: node.child(cut + 1).0, ..node.header };
        let right = copy_part(&node, cut + 1, role, full.page)?;
        self.split(left, cut, &right, parent, &separator)
    }

    /// Cuts `left` down to `count` entries, and puts `right` in a new page after it.
    fn split(
        self,
        mut left: WriteGuard<'a>,
        count: usize,
        right: &Page,
        parent: Step,
        separator: &[u8],
    ) -> Result<()> {
        let mut page = self.allocate()?;
        let entry = branch(separator, page.page_no());
        let changes = [
            Change::Truncate { count },
            Change::Fill { kind: NODE_KIND, image: as_node(right, page.page_no())?.image() },
            Change::Insert { position: parent.child_index, entry, writer: TxnId(0) },
        ];
        self.apply(&changes, &mut [&mut left, &mut page, &mut self.write(parent.page)?])
    }

    /// Moves the root's contents to a new page, which becomes its only child and can then be split.
    fn add_level(self) -> Result<()> {
        let mut child = self.allocate()?;
        let mut root = self.write(ROOT)?;
        let node = as_node(&root, ROOT)?;
        let (image, Header { level, free_head, .. }) = (&node.image().to_vec(), node.header);
        let header =
            Header { level: level + 1, first_child: child.page_no().0, free_head, ..Header::default() };
        let changes =
            [image, bytemuck::bytes_of(&header)].map(|image| Change::Fill { kind: NODE_KIND, image });
        self.apply(&changes, &mut [&mut child, &mut root])
    }
}

/// How many entries stay in a full leaf that must take `key` at `position`.
///
/// Entries that arrive in order, at the end of the tree or of a long run of one key, will never again land before
/// the new one, so the leaf is cut there and stays full.
fn choose_cut(leaf: &Node, position: usize, key: &[u8], is_rightmost: bool) -> usize {
    let (middle, is_at_end) = (leaf.count().div_ceil(2), position == leaf.count());
    let has_key = |position| *leaf.key(position) == *key;
    let extends_run = position >= middle && has_key(position / 2) && (is_at_end || !has_key(position));
    if is_at_end && is_rightmost || extends_run { position } else { middle }
}

/// A node with the entries from `start` on.
fn copy_part(node: &Node, start: usize, role: Header, number: PageNo) -> Result<Box<Page>> {
    let items = node.items(start..node.count());
    let plan = Plan::exactly(&items, 0..items.len()).ok_or_else(|| corrupted(number, "is out of order"))?;
    let mut page = Page::boxed();
    plan.write(&items, role, &mut page);
    Ok(page)
}

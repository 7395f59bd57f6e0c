//! Verifies a tree's structure: every node is well formed, at its level, in order and within its parent's bounds,
//! and no page has two owners.

use stampede_base::{PageNo, Result, backend};

use crate::Tree;
use crate::entry::Place;
use crate::node::Node;
use crate::overflow::Tails;
use crate::tree::{ROOT, as_node, corrupted};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// One if the root is a leaf.
    pub height: u32,
    pub inner_nodes: u32,
    pub leaves: u32,
    pub overflow_pages: u32,
    pub free_pages: u32,
    /// Pages with no owner, which a crash or a failed change left behind. They are harmless.
    pub lost_pages: u32,
    pub entries: u64,
    pub marked: u64,
}

impl Tree<'_> {
    /// Fails with `XX002` at the first fault. Splits wait while this runs.
    pub fn check(self) -> Result<Summary> {
        let _shape = self.latch_shape();
        let is_owned = vec![false; self.file.page_count() as usize];
        let mut checker = Checker { tree: self, is_owned, summary: Summary::default() };
        let level = as_node(&*self.read(ROOT)?, ROOT)?.header.level;
        checker.check_node(ROOT, level, &[], None)?;
        let mut next = self.first_free()?;
        while let Some(free) = next {
            checker.own(free)?;
            checker.summary.free_pages += 1;
            next = self.next_free(free)?;
        }
        let lost_pages = checker.is_owned.iter().filter(|&&is_owned| !is_owned).count() as u32;
        Ok(Summary { height: u32::from(level) + 1, lost_pages, ..checker.summary })
    }
}

struct Checker<'a> {
    tree: Tree<'a>,
    is_owned: Vec<bool>,
    summary: Summary,
}

impl Checker<'_> {
    fn check_node(&mut self, number: PageNo, level: u8, low: &[u8], high: Option<&[u8]>) -> Result<()> {
        backend::check_interrupts()?;
        self.own(number)?;
        let page = self.tree.read(number)?;
        let node = as_node(&page, number)?;
        let places = self.read_places(&node, number)?;
        let are_within =
            places.iter().all(|place| **place >= *low && high.is_none_or(|high| **place < *high));
        for (holds, problem) in [
            (node.header.level == level, "is at the wrong level"),
            (places.is_sorted_by(|a, b| a < b), "is out of order"),
            (are_within, "has keys outside its parent's bounds"),
        ] {
            if !holds {
                return Err(corrupted(number, problem));
            }
        }
        if node.is_leaf() {
            self.summary.leaves += 1;
            self.summary.entries += node.count() as u64;
            self.summary.marked += node.marked_count() as u64;
            return Ok(());
        }
        self.summary.inner_nodes += 1;
        let children: Vec<_> = (0..=node.count()).map(|index| node.child(index)).collect();
        drop(page);
        children.into_iter().enumerate().try_for_each(|(index, child)| {
            let low = index.checked_sub(1).map_or(low, |below| &places[below]);
            self.check_node(child, level - 1, low, places.get(index).map(Place::as_slice).or(high))
        })
    }

    /// Also claims the pages of the node's tails.
    fn read_places(&mut self, node: &Node, number: PageNo) -> Result<Vec<Place>> {
        if !node.is_well_formed() {
            return Err(corrupted(number, "has columns that disagree with its header"));
        }
        for position in 0..node.count() {
            let (key, payload) = (node.key(position), node.payload(position));
            for page in [self.tree.tail_pages(&key)?, self.tree.tail_pages(payload)?].concat() {
                self.own(page)?;
                self.summary.overflow_pages += 1;
            }
        }
        (0..node.count()).map(|position| self.tree.place_at(node, position)).collect()
    }

    fn own(&mut self, page: PageNo) -> Result<()> {
        match self.is_owned.get_mut(page.0 as usize).map(|is_owned| std::mem::replace(is_owned, true)) {
            Some(false) => Ok(()),
            Some(true) => Err(corrupted(page, "is used twice")),
            None => Err(corrupted(page, "is past the end of the file")),
        }
    }
}

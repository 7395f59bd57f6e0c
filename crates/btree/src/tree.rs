//! The handle on a tree, and its access to pages.

use parking_lot::{Mutex, MutexGuard};
use stampede_base::sqlstate::INDEX_CORRUPTED;
use stampede_base::{Error, PageNo, Result};
use stampede_pager::{File, Page, Pager, ReadGuard, WriteGuard};

use crate::node::{Header, NODE_KIND, Node};
use crate::record::{Change, Changes};

/// The root never moves, so a tree needs no other fixed page.
pub(crate) const ROOT: PageNo = PageNo(0);

/// Shared by hash between files, so that a handle needs no state.
static RESHAPING: [Mutex<()>; 256] = [const { Mutex::new(()) }; 256];

/// A B-tree in one file. Handles cost nothing to make, and any number may be used at once.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub(crate) pager: &'a Pager,
    pub(crate) file: &'a File,
}

impl<'a> Tree<'a> {
    #[inline]
    pub fn new(pager: &'a Pager, file: &'a File) -> Self {
        Self { pager, file }
    }

    #[inline]
    pub fn page_count(self) -> u32 {
        self.file.page_count()
    }

    /// Makes an empty file an empty tree.
    pub fn create(self) -> Result<()> {
        let mut root = self.pager.extend(self.file)?;
        let empty = Header::default();
        self.apply(&[Change::Fill { kind: NODE_KIND, image: bytemuck::bytes_of(&empty) }], &mut [&mut root])
    }

    /// While this is held, nobody else changes an inner node or the free list. Take it before any page's latch.
    pub(crate) fn latch_shape(self) -> MutexGuard<'static, ()> {
        RESHAPING[self.file.id().0 as usize % RESHAPING.len()].lock()
    }

    pub(crate) fn read(self, page: PageNo) -> Result<ReadGuard<'a>> {
        self.pager.read(self.file, page)
    }

    pub(crate) fn write(self, page: PageNo) -> Result<WriteGuard<'a>> {
        self.pager.write(self.file, page)
    }

    pub(crate) fn apply(self, changes: &[Change], pages: &mut [&mut WriteGuard]) -> Result<()> {
        self.pager.apply(&Changes(changes), pages).map(drop)
    }

    /// For the changes of rollback and purge, which must succeed on a full disk.
    pub(crate) fn apply_reserved(self, changes: &[Change], pages: &mut [&mut WriteGuard]) -> Result<()> {
        self.pager.apply_reserved(&Changes(changes), pages).map(drop)
    }
}

#[inline]
pub(crate) fn as_node(page: &Page, number: PageNo) -> Result<Node<'_>> {
    Node::new(page).ok_or_else(|| corrupted(number, "is not a node"))
}

/// The next page of a list. No list passes through the root, so its number ends them.
pub(crate) fn link(page: u32) -> Option<PageNo> {
    Some(PageNo(page)).filter(|&page| page != ROOT)
}

#[cold]
pub(crate) fn corrupted(page: PageNo, problem: &str) -> Error {
    Error::new(INDEX_CORRUPTED, format!("index page {page} {problem}")).hint("Please REINDEX it.")
}

//! Pages that the tree no longer uses, linked from the root and reused before the file grows.
//!
//! Callers hold the reshaping latch, and not the root's. Taking a page and linking it into the tree are separate
//! log records, as are unlinking and freeing, so a crash can lose a page but never gives one two owners.

use stampede_base::{PageNo, Result};
use stampede_pager::WriteGuard;

use crate::Tree;
use crate::node::Header;
use crate::overflow::Tails;
use crate::record::Change;
use crate::tree::{ROOT, corrupted, link};

const FREE_KIND: u8 = 3;

impl<'a> Tree<'a> {
    /// A page for the caller to fill.
    pub(crate) fn allocate(self) -> Result<WriteGuard<'a>> {
        let Some(head) = self.first_free()? else { return self.pager.extend(self.file) };
        let next = self.next_free(head)?.unwrap_or(ROOT);
        self.apply(&[Change::SetFreeHead(next)], &mut [&mut self.write(ROOT)?])?;
        self.write(head)
    }

    pub(crate) fn free(self, page: PageNo) -> Result<()> {
        let image = &self.first_free()?.unwrap_or(ROOT).0.to_le_bytes();
        let changes = [Change::Fill { kind: FREE_KIND, image }, Change::SetFreeHead(page)];
        self.apply_reserved(&changes, &mut [&mut self.write(page)?, &mut self.write(ROOT)?])
    }

    /// Frees the tail of a stored string that is in no node, if it has one.
    pub(crate) fn free_tail(self, stored: &[u8]) -> Result<()> {
        self.tail_pages(stored)?.into_iter().try_for_each(|page| self.free(page))
    }

    pub(crate) fn first_free(self) -> Result<Option<PageNo>> {
        self.with_page(ROOT, |root| link(Header::read(root).free_head))
    }

    pub(crate) fn next_free(self, number: PageNo) -> Result<Option<PageNo>> {
        let page = self.read(number)?;
        let next = page.body().first_chunk().filter(|_| page.kind() == FREE_KIND);
        let next = next.ok_or_else(|| corrupted(number, "is on the free list but is not free"))?;
        Ok(link(u32::from_le_bytes(*next)))
    }
}

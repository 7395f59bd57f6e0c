//! Strings too long for a node.
//!
//! The *stored* form of a key, payload or separator is the string itself up to [`INLINE_BYTES`]. A longer one is
//! stored as that many bytes and the first of the linked pages that hold its *tail*. A tail has one owner,
//! never changes, and is read only while its owner's node is latched.

use std::borrow::Cow;

use stampede_base::{PageNo, Result};
use stampede_pager::{BODY_SIZE, BulkWriter, Page};

use crate::entry::Place;
use crate::node::Node;
use crate::record::Change;
use crate::tree::{ROOT, corrupted, link};
use crate::{Entry, MAX_ENTRY_BYTES, Tree};

/// PostgreSQL's limit on an index row, so that no key which it can store takes an overflow page here.
pub const INLINE_BYTES: usize = 2704;
const TAIL_KIND: u8 = 2;
/// A page starts with the next page's number and its own length.
const TAIL_BYTES_PER_PAGE: usize = BODY_SIZE - 6;

fn tail_page(stored: &[u8]) -> Option<PageNo> {
    stored.get(INLINE_BYTES..)?.first_chunk().map(|page| PageNo(u32::from_le_bytes(*page)))
}

/// The stored form of a string whose tail, if it has one, starts in `page`.
pub fn stored_form(string: &[u8], page: PageNo) -> Cow<'_, [u8]> {
    if string.len() <= INLINE_BYTES {
        return string.into();
    }
    [&string[..INLINE_BYTES], &page.0.to_le_bytes()].concat().into()
}

/// Where tails are kept: in a live tree, or in a file that is being built.
pub trait Tails {
    fn with_page<T>(&self, page: PageNo, read: impl FnOnce(&Page) -> T) -> Result<T>;

    /// Makes a new page, by applying `fill` to it.
    fn add_page(&self, fill: Change) -> Result<PageNo>;

    /// Returns a string's stored form, after writing its tail if it has one.
    fn store<'s>(&self, string: &'s [u8]) -> Result<Cow<'s, [u8]>> {
        let mut pieces = string.get(INLINE_BYTES..).unwrap_or_default().chunks(TAIL_BYTES_PER_PAGE);
        let first = pieces.try_rfold(ROOT, |next, piece| {
            let image = &[&next.0.to_le_bytes()[..], &(piece.len() as u16).to_le_bytes(), piece].concat();
            self.add_page(Change::Fill { kind: TAIL_KIND, image })
        })?;
        Ok(stored_form(string, first))
    }

    /// The string that a stored form stands for.
    fn load<'s>(&self, stored: &'s [u8]) -> Result<Cow<'s, [u8]>> {
        if stored.len() <= INLINE_BYTES {
            return Ok(stored.into());
        }
        let mut string = stored[..INLINE_BYTES].to_vec();
        self.walk(stored, |_, piece| string.extend_from_slice(piece))?;
        Ok(string.into())
    }

    fn tail_pages(&self, stored: &[u8]) -> Result<Vec<PageNo>> {
        let mut pages = Vec::new();
        self.walk(stored, |page, _| pages.push(page))?;
        Ok(pages)
    }

    /// Visits each page of a stored string's tail, with its piece of the string.
    fn walk(&self, stored: &[u8], mut visit: impl FnMut(PageNo, &[u8])) -> Result<()> {
        let (mut next, mut pages_left) = (tail_page(stored), MAX_ENTRY_BYTES / TAIL_BYTES_PER_PAGE + 1);
        while let Some(number) = next {
            let following = self.with_page(number, |page| {
                pages_left = pages_left.checked_sub(1).filter(|_| page.kind() == TAIL_KIND)?;
                let (following, rest) = page.body().split_first_chunk()?;
                let (length, rest) = rest.split_first_chunk()?;
                visit(number, rest.get(..u16::from_le_bytes(*length).into())?);
                Some(u32::from_le_bytes(*following))
            })?;
            next = link(following.ok_or_else(|| corrupted(number, "is not part of a long key"))?);
        }
        Ok(())
    }

    fn load_place(&self, stored: Entry) -> Result<Place> {
        Ok(Entry { key: &self.load(stored.key)?, row: stored.row, payload: &self.load(stored.payload)? }
            .place())
    }

    /// The place of a leaf's entry, or an inner node's separator.
    fn place_at(&self, node: &Node, position: usize) -> Result<Place> {
        let key = &node.key(position);
        if node.is_leaf() {
            self.load_place(Entry { key, row: node.row(position), payload: node.payload(position) })
        } else {
            Ok(Place::from_slice(&self.load(key)?))
        }
    }
}

/// Storing needs the tree's reshaping latch.
impl Tails for Tree<'_> {
    fn with_page<T>(&self, page: PageNo, read: impl FnOnce(&Page) -> T) -> Result<T> {
        Ok(read(&*self.read(page)?))
    }

    fn add_page(&self, fill: Change) -> Result<PageNo> {
        let mut page = self.allocate()?;
        self.apply(&[fill], &mut [&mut page])?;
        Ok(page.page_no())
    }
}

impl Tails for BulkWriter<'_> {
    fn with_page<T>(&self, number: PageNo, read: impl FnOnce(&Page) -> T) -> Result<T> {
        let mut page = Page::boxed();
        self.read(number, &mut page)?;
        Ok(read(&page))
    }

    fn add_page(&self, fill: Change) -> Result<PageNo> {
        let (number, mut page) = (self.claim(1)?, Page::boxed());
        fill.apply(&mut page);
        self.write(number, std::slice::from_mut(&mut page))?;
        Ok(number)
    }
}

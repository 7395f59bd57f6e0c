//! The page format of leaves and inner nodes: sorted entries, stored by column with no gaps.
//!
//! An inner node is a leaf whose keys are separators and whose row ids are children. This module sees keys and
//! payloads in their *stored* form (see `overflow`), and does no I/O.
//!
//! Nothing that only reads a node may panic or loop, whatever the bytes: optimistic readers see pages in mid-change.

pub mod edit;
mod header;
mod items;
mod pack;
mod search;
mod words;

use std::ops::Range;

pub use header::{CAPACITY_BYTES, HEADER_BYTES, Header};
use header::{Offsets, StringFormat};
pub use items::{Items, Word};
pub use pack::Plan;
pub use search::partition_point;
use stampede_base::{PageNo, RowId};
use stampede_pager::Page;
use words::{load_u16, load_u64};

use crate::Entry;
use crate::entry::Place;

pub const NODE_KIND: u8 = 1;

pub struct Node<'a> {
    pub header: Header,
    at: Offsets,
    body: &'a [u8],
}

/// One of a node's two columns of strings.
#[derive(Clone, Copy)]
struct Strings {
    format: StringFormat,
    ends_at: usize,
    bytes_at: usize,
}

impl Strings {
    #[inline]
    fn start(self, body: &[u8], index: usize) -> usize {
        self.bytes_at
            + match self.format.width_bytes() {
                Some(width) => index * width,
                None if index == 0 => 0,
                None => load_u16(body, self.ends_at + 2 * (index - 1)),
            }
    }

    #[inline]
    fn span(self, body: &[u8], index: usize) -> Range<usize> {
        self.start(body, index)..self.start(body, index + 1)
    }

    #[inline]
    fn get(self, body: &[u8], index: usize) -> &[u8] {
        body.get(self.span(body, index)).unwrap_or_default()
    }

    fn is_well_formed(self, body: &[u8], count: usize) -> bool {
        (0..count).all(|index| self.start(body, index) <= self.start(body, index + 1))
            && self.start(body, count) == self.bytes_at + usize::from(self.format.total_bytes)
    }
}

impl<'a> Node<'a> {
    /// `None` if the page is not a node.
    #[inline]
    pub fn new(page: &'a Page) -> Option<Self> {
        let header = Header::read(page);
        let at = header.offsets();
        (page.kind() == NODE_KIND && at.end <= CAPACITY_BYTES).then_some(Self {
            header,
            at,
            body: page.body(),
        })
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.header.count.into()
    }

    #[inline]
    pub fn is_leaf(&self) -> bool {
        self.header.level == 0
    }

    /// The part of the page's body that is in use.
    pub fn image(&self) -> &'a [u8] {
        &self.body[..self.at.end]
    }

    /// What all keys start with.
    #[inline]
    pub fn prefix(&self) -> &'a [u8] {
        &self.body[HEADER_BYTES..self.at.key_ends]
    }

    #[inline]
    pub fn rows(&self, positions: Range<usize>) -> impl DoubleEndedIterator<Item = RowId> + use<'a> {
        let (codec, width) = (self.header.rows.codec(), self.header.rows.width_bytes());
        let packed = &self.body[self.at.rows..];
        positions
            .map(move |position| RowId::from_i64(codec.unpack(load_u64(packed, position * width)) as i64))
    }

    #[inline]
    pub fn row(&self, position: usize) -> RowId {
        self.rows(position..position + 1).next().unwrap_or_default()
    }

    #[inline]
    pub fn is_marked(&self, position: usize) -> bool {
        self.body.get(self.at.marks + position / 8).is_some_and(|byte| byte >> (position % 8) & 1 != 0)
    }

    /// A bit for each entry.
    pub fn marks(&self) -> &'a [u8] {
        &self.body[self.at.marks..][..self.count().div_ceil(8)]
    }

    pub fn marked_count(&self) -> usize {
        self.marks().iter().map(|byte| byte.count_ones() as usize).sum()
    }

    #[inline]
    pub fn payload(&self, position: usize) -> &'a [u8] {
        self.payloads().get(self.body, position)
    }

    /// An inner node has one more child than separators. Separator `index` lies between children `index` and
    /// `index + 1`.
    #[inline]
    pub fn child(&self, index: usize) -> PageNo {
        index.checked_sub(1).map_or(PageNo(self.header.first_child), |before| self.row(before).page())
    }

    pub fn key(&self, position: usize) -> Place {
        let mut key = Place::from_slice(self.prefix());
        key.extend_from_slice(self.suffix(self.run_of(position)));
        key
    }

    /// `key` is in its stored form.
    #[inline]
    pub fn has_key(&self, position: usize, key: &[u8]) -> bool {
        key.strip_prefix(self.prefix()) == Some(self.suffix(self.run_of(position)))
    }

    /// Returns a function from a position to its key's suffix, which is quick for neighbouring positions.
    #[inline]
    pub fn suffixes(&self) -> impl FnMut(usize) -> &'a [u8] {
        let (mut run, mut suffix) = (0..0, &[][..]);
        move |position| {
            if !self.is_grouped() {
                return self.suffix(position);
            }
            if !run.contains(&position) {
                let index = self.run_of(position);
                (run, suffix) = (self.run(index), self.suffix(index));
            }
            suffix
        }
    }

    /// The width of every key, if they have one and no entry has a payload.
    #[inline]
    pub fn bare_key_width(&self) -> Option<usize> {
        let suffix_bytes =
            self.header.keys.width_bytes().filter(|_| self.header.payloads.total_bytes == 0)?;
        Some(self.prefix().len() + suffix_bytes)
    }

    pub fn items(&self, positions: Range<usize>) -> Items {
        let mut items = Items::default();
        self.append_items(positions, &mut items);
        items
    }

    /// Whether the columns agree with the header.
    pub fn is_well_formed(&self) -> bool {
        let key_count = self.header.key_count.into();
        self.keys().is_well_formed(self.body, key_count)
            && self.payloads().is_well_formed(self.body, self.count())
            && (0..key_count).all(|index| !self.run(index).is_empty())
            && self.run_start(key_count) == self.count()
    }

    fn append_items(&self, positions: Range<usize>, items: &mut Items) {
        let mut key = Place::from_slice(self.prefix());
        let mut suffix_at = self.suffixes();
        for (position, row) in positions.clone().zip(self.rows(positions)) {
            key.truncate(self.prefix().len());
            key.extend_from_slice(suffix_at(position));
            items.push(Entry { key: &key, row, payload: self.payload(position) }, self.is_marked(position));
        }
    }

    #[inline]
    fn keys(&self) -> Strings {
        Strings { format: self.header.keys, ends_at: self.at.key_ends, bytes_at: self.at.keys }
    }

    #[inline]
    fn payloads(&self) -> Strings {
        Strings { format: self.header.payloads, ends_at: self.at.payload_ends, bytes_at: self.at.payloads }
    }

    #[inline]
    fn is_grouped(&self) -> bool {
        self.header.is_grouped != 0
    }

    #[inline]
    fn suffix(&self, index: usize) -> &'a [u8] {
        self.keys().get(self.body, index)
    }

    /// A *run* is the positions that share one stored key. It is a single position unless the node is grouped.
    #[inline]
    fn run(&self, index: usize) -> Range<usize> {
        self.run_start(index)..self.run_start(index + 1)
    }

    #[inline]
    fn run_start(&self, index: usize) -> usize {
        if self.is_grouped() && index > 0 {
            load_u16(self.body, self.at.run_ends + 2 * (index - 1))
        } else {
            index
        }
    }

    /// The index of the run that holds `position`.
    #[inline]
    pub fn run_of(&self, position: usize) -> usize {
        if !self.is_grouped() {
            return position;
        }
        partition_point(0..self.header.key_count.into(), |index| self.run_start(index + 1) <= position)
    }
}

/// How an inner node stores a separator and the child above it.
pub fn branch(separator: &[u8], child: PageNo) -> Entry<'_> {
    Entry { key: separator, row: RowId::new(child, 0), payload: &[] }
}

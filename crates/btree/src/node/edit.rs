//! Changes to one node. Each depends only on its arguments and the page, so that redo repeats it exactly.
//!
//! An entry that suits the node's encoding is spliced into each column. Any other makes the node choose its
//! encoding again. A page that is not a node, or a position that it lacks, is left alone for the checker to report.

use std::ops::Range;

use smallvec::SmallVec;
use stampede_base::TxnId;
use stampede_pager::Page;

use super::words::{load_u64, store_u64};
use super::{CAPACITY_BYTES, Header, Items, Node, Plan, Strings};
use crate::Entry;

/// Packing this many entries again takes about as long as removing one where it lies.
const ENTRIES_REPACKED_PER_REMOVAL: usize = 8;

/// How an entry goes into a node's present encoding.
struct Splice<'a> {
    header: Header,
    suffix: &'a [u8],
    run: usize,
    is_new_run: bool,
}

impl Node<'_> {
    pub fn has_room(&self, position: usize, entry: Entry) -> bool {
        self.splice(position, entry).is_some() || self.repacked(position, entry).is_some()
    }

    fn splice<'e>(&self, position: usize, entry: Entry<'e>) -> Option<Splice<'e>> {
        let mut header = self.header;
        let suffix = entry.key.strip_prefix(self.prefix())?;
        let is_admitted = header.keys.admits(suffix)
            && header.payloads.admits(entry.payload)
            && header.rows.codec().admits(entry.row.to_i64() as u64);
        let neighbours = position.saturating_sub(1)..self.count().min(position + 1);
        let mut shared_runs = neighbours.filter(|_| self.is_grouped()).map(|at| self.run_of(at));
        let joined = shared_runs.find(|&run| self.suffix(run) == suffix);
        header.count += 1;
        header.payloads.total_bytes += entry.payload.len() as u16;
        if joined.is_none() {
            header.key_count += 1;
            header.keys.total_bytes += suffix.len() as u16;
        }
        let run = joined.unwrap_or_else(|| self.run_of(position));
        let fits = is_admitted && header.offsets().end <= CAPACITY_BYTES;
        fits.then_some(Splice { header, suffix, run, is_new_run: joined.is_none() })
    }

    fn repacked(&self, position: usize, entry: Entry) -> Option<(Items, Plan)> {
        let mut items = self.items(0..position);
        items.push(entry, false);
        self.append_items(position..self.count(), &mut items);
        let plan = Plan::exactly(&items, 0..items.len())?;
        Some((items, plan))
    }
}

/// The caller has asked [`Node::has_room`].
pub fn insert(page: &mut Page, position: usize, entry: Entry) {
    let Some(node) = Node::new(page).filter(|node| position <= node.count()) else { return };
    let Some(Splice { header, suffix, run, is_new_run }) = node.splice(position, entry) else {
        if let Some((items, plan)) = node.repacked(position, entry) {
            plan.write(&items, node.header, page);
        }
        return;
    };
    let (at, keys, payloads, is_grouped) = (node.at, node.keys(), node.payloads(), node.is_grouped());
    let mut pieces = Pieces::new();
    if is_new_run {
        keys.add_pieces(node.body, run, suffix, &mut pieces);
    }
    if is_new_run && is_grouped {
        pieces.push((at.run_ends + 2 * run, Piece::integer(position as u64, 2)));
    }
    let (packed, width) = (header.rows.codec().pack(entry.row.to_i64() as u64), header.rows.width_bytes());
    pieces.push((at.rows + position * width, Piece::integer(packed, width)));
    if node.count().is_multiple_of(64) {
        pieces.push((at.payload_ends, Piece::integer(0, 8)));
    }
    payloads.add_pieces(node.body, position, entry.payload, &mut pieces);

    header.write(page);
    let body = page.body_mut();
    spread(body, at.end, &pieces);
    let added_key_bytes = if is_new_run { suffix.len() } else { 0 };
    let at = header.offsets();
    shift_ends(&mut body[at.key_ends..at.keys], run, added_key_bytes as isize);
    shift_ends(&mut body[at.run_ends..at.rows], run, 1);
    shift_ends(&mut body[at.payload_ends..at.payloads], position, entry.payload.len() as isize);
    insert_bit(&mut body[at.marks..at.payload_ends], position);
}

pub fn remove(page: &mut Page, position: usize) {
    let Some(node) = Node::new(page).filter(|node| position < node.count()) else { return };
    let (mut header, at, run) = (node.header, node.at, node.run_of(position));
    let (is_last_of_run, width) = (node.run(run).len() == 1, header.rows.width_bytes());
    let mut gaps = Gaps::new();
    let key_bytes = if is_last_of_run { node.keys().add_gaps(node.body, run, &mut gaps) } else { 0 };
    if is_last_of_run && node.is_grouped() {
        gaps.push(at.run_ends + 2 * run..at.run_ends + 2 * run + 2);
    }
    gaps.push(at.rows + position * width..at.rows + (position + 1) * width);
    if node.count() % 64 == 1 {
        gaps.push(at.payload_ends - 8..at.payload_ends);
    }
    let payload_bytes = node.payloads().add_gaps(node.body, position, &mut gaps);

    header.count -= 1;
    header.key_count -= u16::from(is_last_of_run);
    header.keys.total_bytes -= key_bytes as u16;
    header.payloads.total_bytes -= payload_bytes as u16;
    header.write(page);
    let body = page.body_mut();
    shift_ends(&mut body[at.key_ends..at.keys], run, -(key_bytes as isize));
    shift_ends(&mut body[at.run_ends..at.rows], run, -1);
    shift_ends(&mut body[at.payload_ends..at.payloads], position, -(payload_bytes as isize));
    remove_bit(&mut body[at.marks..at.payload_ends], position);
    close(body, at.end, &gaps);
}

/// Removes the entries whose bits are set.
pub fn remove_each(page: &mut Page, bitmap: &[u8]) {
    let Some(node) = Node::new(page).filter(|node| node.count().div_ceil(8) == bitmap.len()) else { return };
    let is_removed = |position: &usize| bitmap[position / 8] >> (position % 8) & 1 != 0;
    let removed: Vec<_> = set_bits(bitmap).collect();
    if removed.len() * ENTRIES_REPACKED_PER_REMOVAL >= node.count() {
        let (all, mut kept) = (node.items(0..node.count()), Items::default());
        for position in (0..all.len()).filter(|position| !is_removed(position)) {
            kept.push(all.entry(position), node.is_marked(position));
        }
        if let Some(plan) = Plan::exactly(&kept, 0..kept.len()) {
            return plan.write(&kept, node.header, page);
        }
    }
    removed.into_iter().rev().for_each(|position| remove(page, position));
}

/// The positions of a bitmap's set bits, ascending.
pub fn set_bits(bitmap: &[u8]) -> impl Iterator<Item = usize> {
    let bytes = bitmap.iter().enumerate().filter(|&(_, &byte)| byte != 0);
    bytes.flat_map(|(at, &byte)| (0..8).filter(move |bit| byte >> bit & 1 != 0).map(move |bit| at * 8 + bit))
}

/// Removes a child of an inner node, with the separator below it, or for the first child the one above it.
pub fn remove_child(page: &mut Page, index: usize) {
    if let Some(node) = Node::new(page).filter(|_| index == 0) {
        Header { first_child: node.child(1).0, ..node.header }.write(page);
    }
    remove(page, index.saturating_sub(1));
}

pub fn set_marks(page: &mut Page, positions: impl Iterator<Item = usize>, is_marked: bool) {
    let Some((marks_at, count)) = Node::new(page).map(|node| (node.at.marks, node.count())) else { return };
    let marks = &mut page.body_mut()[marks_at..];
    for position in positions.filter(|&position| position < count) {
        let byte = &mut marks[position / 8];
        *byte = *byte & !(1 << (position % 8)) | u8::from(is_marked) << (position % 8);
    }
}

pub fn note_writer(page: &mut Page, writer: TxnId) {
    let header = Header::read(page);
    Header { highest_writer: header.highest_writer.max(writer.0), ..header }.write(page);
}

/// Keeps the first `count` entries.
pub fn truncate(page: &mut Page, count: usize) {
    let Some(node) = Node::new(page).filter(|node| count < node.count()) else { return };
    let items = node.items(0..count);
    if let Some(plan) = Plan::exactly(&items, 0..count) {
        plan.write(&items, node.header, page);
    }
}

/// Bytes to put in at offsets of the body, in ascending order.
type Pieces<'a> = SmallVec<[(usize, Piece<'a>); 7]>;
/// Parts of the body to take out, in ascending order.
type Gaps = SmallVec<[Range<usize>; 7]>;

enum Piece<'a> {
    Integer { bytes: [u8; 8], width: usize },
    String(&'a [u8]),
}

impl Piece<'_> {
    fn integer(value: u64, width: usize) -> Self {
        Self::Integer { bytes: value.to_le_bytes(), width }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Integer { bytes, width } => &bytes[..*width],
            Self::String(bytes) => bytes,
        }
    }
}

impl Strings {
    /// The new string's end offset starts out as its start, and is shifted along with those after it.
    fn add_pieces<'a>(self, body: &[u8], index: usize, string: &'a [u8], pieces: &mut Pieces<'a>) {
        let start = self.start(body, index);
        if self.format.width_bytes().is_none() {
            pieces.push((self.ends_at + 2 * index, Piece::integer((start - self.bytes_at) as u64, 2)));
        }
        pieces.push((start, Piece::String(string)));
    }

    /// Returns the string's length.
    fn add_gaps(self, body: &[u8], index: usize, gaps: &mut Gaps) -> usize {
        if self.format.width_bytes().is_none() {
            gaps.push(self.ends_at + 2 * index..self.ends_at + 2 * index + 2);
        }
        let span = self.span(body, index);
        gaps.push(span.clone());
        span.len()
    }
}

/// Puts the pieces in, moving each byte of the body at most once.
fn spread(body: &mut [u8], mut end: usize, pieces: &Pieces) {
    let mut shift: usize = pieces.iter().map(|(_, piece)| piece.bytes().len()).sum();
    for (offset, piece) in pieces.iter().rev() {
        body.copy_within(*offset..end, offset + shift);
        shift -= piece.bytes().len();
        body[offset + shift..][..piece.bytes().len()].copy_from_slice(piece.bytes());
        end = *offset;
    }
}

fn close(body: &mut [u8], end: usize, gaps: &Gaps) {
    let mut shift = 0;
    for (n, gap) in gaps.iter().enumerate() {
        shift += gap.len();
        body.copy_within(gap.end..gaps.get(n + 1).map_or(end, |next| next.start), gap.end - shift);
    }
}

/// Adds `change` to the 16-bit offsets from index `first` on. The column may be absent, and so empty.
fn shift_ends(ends: &mut [u8], first: usize, change: isize) {
    for end in ends.as_chunks_mut().0.iter_mut().skip(first) {
        *end = u16::from_le_bytes(*end).wrapping_add_signed(change as i16).to_le_bytes();
    }
}

/// Puts a zero in at `position`.
fn insert_bit(bitmap: &mut [u8], position: usize) {
    let (mut kept, mut carry) = ((1 << (position % 64)) - 1, 0);
    for bytes in &mut bitmap.as_chunks_mut().0[position / 64..] {
        let word = u64::from_le_bytes(*bytes);
        *bytes = (word & kept | (word & !kept) << 1 | carry).to_le_bytes();
        (kept, carry) = (0, word >> 63);
    }
}

fn remove_bit(bitmap: &mut [u8], position: usize) {
    let mut kept = (1 << (position % 64)) - 1;
    for offset in (position / 64 * 8..bitmap.len()).step_by(8) {
        let (word, next) = (load_u64(bitmap, offset), load_u64(bitmap, offset + 8));
        store_u64(bitmap, offset, word & kept | (word >> 1 | next << 63) & !kept);
        kept = 0;
    }
}

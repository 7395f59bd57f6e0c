//! Values of varying length, as 16-byte views over one heap.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use stampede_base::cache::preload;
use stampede_base::ceiling;

/// A value's length, then either the whole value padded with zeros, or its first four bytes and its offset
/// in the heap. Most comparisons are decided without following the offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct View {
    len: u32,
    body: [u8; View::INLINE_BYTES],
}

impl View {
    pub const INLINE_BYTES: usize = 12;

    /// A view of the first `len` of `padded`'s bytes. The rest must be zero.
    #[inline]
    pub fn inline(padded: [u8; Self::INLINE_BYTES], len: usize) -> Self {
        debug_assert!(padded[len..].iter().all(|&byte| byte == 0));
        Self { len: len as u32, body: padded }
    }

    /// A view of `heap[start..][..len]`.
    #[inline]
    fn of(heap: &[u8], start: usize, len: usize, heap_offset: usize) -> Self {
        let mut body = [0; Self::INLINE_BYTES];
        if len > Self::INLINE_BYTES {
            body[..4].copy_from_slice(&heap[start..start + 4]);
            body[4..].copy_from_slice(&(heap_offset as u64).to_le_bytes());
        } else if let Some(window) = heap[start..].first_chunk::<16>() {
            // A fixed load and a mask cost less than a copy of unknown length.
            let masked = u128::from_le_bytes(*window) & ((1 << (8 * len)) - 1);
            body.copy_from_slice(&masked.to_le_bytes()[..Self::INLINE_BYTES]);
        } else {
            body[..len].copy_from_slice(&heap[start..start + len]);
        }
        Self { len: len as u32, body }
    }

    #[inline]
    pub fn size_bytes(&self) -> usize {
        self.len as usize
    }

    #[inline]
    pub fn is_inline(&self) -> bool {
        self.size_bytes() <= Self::INLINE_BYTES
    }

    /// The length and the first four bytes. Values whose heads differ are unequal.
    #[inline]
    pub fn head(&self) -> u64 {
        bytemuck::cast::<Self, [u64; 2]>(*self)[0]
    }

    /// The value padded with zeros, if it is inline.
    #[inline]
    pub fn padded(&self) -> Option<&[u8; Self::INLINE_BYTES]> {
        self.is_inline().then_some(&self.body)
    }

    #[inline]
    fn resolve<'a>(&'a self, heap: &'a [u8]) -> &'a [u8] {
        if self.is_inline() {
            &self.body[..self.size_bytes()]
        } else {
            &heap[bytemuck::cast::<Self, [u64; 2]>(*self)[1] as usize..][..self.size_bytes()]
        }
    }
}

/// Each value is shorter than 4 GiB. The heap grows under the server's [`ceiling`].
#[derive(Clone, Debug, Default)]
pub struct Strings {
    views: Vec<View>,
    heap: Vec<u8>,
}

impl Strings {
    pub fn with_capacity(rows: usize) -> Self {
        Self { views: Vec::with_capacity(rows), heap: Vec::new() }
    }

    /// Every view is inline.
    #[inline]
    pub fn from_inline(views: impl Iterator<Item = View>) -> Self {
        let views: Vec<_> = views.collect();
        debug_assert!(views.iter().all(View::is_inline));
        Self { views, heap: Vec::new() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.views.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.views.is_empty()
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        self.views[row].resolve(&self.heap)
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.views.iter().map(|view| view.resolve(&self.heap))
    }

    #[inline]
    pub fn views(&self) -> &[View] {
        &self.views
    }

    /// Takes the views first, as they say where the values are. Of a long value it takes only the ends.
    pub(crate) fn preload(&self, rows: impl Iterator<Item = usize> + Clone) {
        preload(rows.clone().map(|row| self.views[row].len as u8));
        let ends = |value: &[u8]| value.first().zip(value.last()).map_or(0, |(first, last)| first ^ last);
        preload(rows.map(|row| ends(self.get(row))));
    }

    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        self.push_part(value, 0..value.len());
    }

    /// Pushes `source[part]`. With bytes after the part to read, a short value is copied faster.
    #[inline]
    pub fn push_part(&mut self, source: &[u8], part: Range<usize>) {
        let view = View::of(source, part.start, part.len(), self.heap.len());
        if !view.is_inline() {
            extend_heap(&mut self.heap, &source[part]);
        }
        self.views.push(view);
    }

    #[inline]
    pub fn push_inline(&mut self, view: View) {
        assert!(view.is_inline());
        self.views.push(view);
    }

    /// Pushes the value that `write` appends to the buffer it is given, unless `write` fails.
    #[inline]
    pub fn push_with<E>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<(), E>) -> Result<(), E> {
        let start = self.heap.len();
        ceiling::append(&mut self.heap, write).inspect_err(|_| self.heap.truncate(start))?;
        let view = View::of(&self.heap, start, self.heap.len() - start, start);
        if view.is_inline() {
            self.heap.truncate(start);
        }
        self.views.push(view);
        Ok(())
    }

    /// Pushes each of `parts` of `source`, copying `source` in one piece. For parts that cover most of it.
    #[inline]
    pub fn extend_from_parts(&mut self, source: &[u8], parts: impl Iterator<Item = Range<usize>>) {
        let base = self.heap.len();
        let mut needs_heap = false;
        self.views.extend(parts.map(|part| {
            needs_heap |= part.len() > View::INLINE_BYTES;
            View::of(source, part.start, part.len(), base + part.start)
        }));
        if needs_heap {
            extend_heap(&mut self.heap, source);
        }
    }

    /// Pushes the given rows of `source`.
    pub(crate) fn extend_from(&mut self, source: &Self, rows: impl ExactSizeIterator<Item = usize>) {
        self.views.extend(rows.map(|row| match &source.views[row] {
            view if view.is_inline() => *view,
            view => {
                let (value, offset) = (view.resolve(&source.heap), self.heap.len());
                extend_heap(&mut self.heap, value);
                View::of(value, 0, value.len(), offset)
            }
        }));
    }

    /// Pushes `value` `rows` times, keeping one copy of it.
    pub(crate) fn push_repeated(&mut self, value: &[u8], rows: usize) {
        if rows > 0 {
            self.push(value);
            self.views.resize(self.views.len() + rows - 1, self.views[self.views.len() - 1]);
        }
    }

    /// Lets `change` work on the only value, if that fills the heap. It must not shorten it. Returns whether it ran
    /// and succeeded.
    pub fn edit_only(&mut self, change: impl FnOnce(&mut Vec<u8>) -> bool) -> bool {
        let [view] = &mut self.views[..] else { return false };
        let is_changed = !view.is_inline()
            && view.size_bytes() == self.heap.len()
            && ceiling::append(&mut self.heap, change);
        if is_changed {
            *view = View::of(&self.heap, 0, self.heap.len(), 0);
        }
        is_changed
    }

    /// Makes room for `rows` more values, whose long ones take `heap_bytes` together.
    pub fn reserve(&mut self, rows: usize, heap_bytes: usize) {
        self.views.reserve(rows);
        ceiling::reserve(&mut self.heap, heap_bytes);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.views.clear();
        self.heap.clear();
    }

    #[inline]
    pub fn memory_bytes(&self) -> usize {
        self.views.capacity() * size_of::<View>() + self.heap.capacity()
    }
}

#[inline]
fn extend_heap(heap: &mut Vec<u8>, bytes: &[u8]) {
    ceiling::reserve(heap, bytes.len());
    heap.extend_from_slice(bytes);
}

//! Reads the stored form of `jsonb`. The crate's README gives its layout.
//!
//! Bytes that are no such value read as something, and never cause a panic.

use std::borrow::Cow;
use std::cmp::Ordering;

use stampede_base::Result;

use super::{Document, Shape, Spacing};
use crate::numeric::Numeric;

/// A tag holds the [`Shape`] below this bit, and above it the width of a container's offsets.
pub(super) const WIDTH_SHIFT: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub struct Jsonb<'a>(&'a [u8]);

/// The order in which an object lists its keys: shorter ones first.
#[inline]
pub(super) fn compare_keys(left: &[u8], right: &[u8]) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| left.cmp(right))
}

/// The members of an array or an object.
#[derive(Clone, Copy, Default)]
pub(super) struct Directory<'a> {
    data: &'a [u8],
    offsets: &'a [u8],
    width_bytes: usize,
    pub(super) len: usize,
}

#[inline]
fn read_offset(offsets: &[u8], width_bytes: usize, position: usize) -> Option<usize> {
    Some(match width_bytes {
        1 => usize::from(*offsets.get(position)?),
        2 => usize::from(u16::from_le_bytes(*offsets.as_chunks().0.get(position)?)),
        _ => u32::from_le_bytes(*offsets.as_chunks().0.get(position)?) as usize,
    })
}

impl<'a> Directory<'a> {
    #[inline]
    fn read(value: &'a [u8], offsets_per_member: usize) -> Option<Self> {
        let (tag, rest) = value.split_last()?;
        let width_bytes = usize::from(tag >> WIDTH_SHIFT).max(1);
        let (rest, len) = rest.split_at(rest.len().checked_sub(width_bytes)?);
        let len = read_offset(len, width_bytes, 0)?;
        let (data, offsets) = rest.split_at(rest.len().checked_sub(len * offsets_per_member * width_bytes)?);
        Some(Self { data, offsets, width_bytes, len })
    }

    #[inline]
    fn offset(&self, position: usize) -> usize {
        read_offset(self.offsets, self.width_bytes, position).unwrap_or(0)
    }

    #[inline]
    fn part(&self, start: usize, end: usize) -> &'a [u8] {
        self.data.get(start..end).unwrap_or_default()
    }

    #[inline]
    pub(super) fn element(&self, position: usize) -> Jsonb<'a> {
        let start = position.checked_sub(1).map_or(0, |before| self.offset(before));
        Jsonb(self.part(start, self.offset(position)))
    }

    #[inline]
    pub(super) fn key(&self, position: usize) -> &'a [u8] {
        self.part(self.offset(3 * position), self.offset(3 * position + 1))
    }

    #[inline]
    pub(super) fn value(&self, position: usize) -> Jsonb<'a> {
        Jsonb(self.part(self.offset(3 * position + 1), self.offset(3 * position + 2)))
    }
}

impl<'a> Jsonb<'a> {
    pub const NULL: Self = Self(&[Shape::Null as u8]);

    /// A string's characters, a number's digits, or the word `true` or `false`.
    #[inline]
    pub fn scalar_text(self) -> &'a [u8] {
        match (self.shape(), self.0) {
            (Shape::String | Shape::Number, [text @ .., _]) => text,
            (Shape::Boolean, [1, _]) => b"true",
            (Shape::Boolean, _) => b"false",
            _ => b"null",
        }
    }

    pub fn as_string(self) -> Option<&'a [u8]> {
        (self.shape() == Shape::String).then(|| self.scalar_text())
    }

    pub fn as_bool(self) -> Option<bool> {
        (self.shape() == Shape::Boolean).then(|| self.0[0] == 1)
    }

    pub fn as_number(self) -> Option<Numeric> {
        (self.shape() == Shape::Number).then(|| Numeric::parse(self.scalar_text()).ok())?
    }

    /// How many elements or entries there are.
    pub fn member_count(self) -> usize {
        self.directory(self.shape()).len
    }

    /// An object's entries, in the order of their keys.
    pub fn pairs(self) -> impl ExactSizeIterator<Item = (&'a [u8], Self)> + Clone {
        let directory = self.directory(Shape::Object);
        (0..directory.len).map(move |position| (directory.key(position), directory.value(position)))
    }

    #[inline]
    pub fn get(self, key: &[u8]) -> Option<Self> {
        let directory = self.directory(Shape::Object);
        let (mut low, mut high) = (0, directory.len);
        while low < high {
            let middle = low.midpoint(high);
            match compare_keys(directory.key(middle), key) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(directory.value(middle)),
                Ordering::Greater => high = middle,
            }
        }
        None
    }

    /// Empty unless the value has this shape.
    #[inline]
    pub(super) fn directory(self, shape: Shape) -> Directory<'a> {
        let is_wanted = self.shape() == shape && !shape.is_scalar();
        let found = is_wanted.then(|| Directory::read(self.0, if shape == Shape::Object { 3 } else { 1 }));
        found.flatten().unwrap_or_default()
    }
}

impl<'a> Document<'a> for Jsonb<'a> {
    const IS_TEXT: bool = false;

    #[inline]
    fn read(value: &'a [u8]) -> Self {
        Self(value)
    }

    #[inline]
    fn bytes(self) -> &'a [u8] {
        self.0
    }

    #[inline]
    fn shape(self) -> Shape {
        use Shape::*;
        let tag = self.0.last().map_or(0, |tag| tag % (1 << WIDTH_SHIFT));
        [Null, String, Number, Boolean, Array, Object, Null, Null][usize::from(tag)]
    }

    fn elements(self) -> impl Iterator<Item = Self> {
        let directory = self.directory(Shape::Array);
        (0..directory.len).map(move |position| directory.element(position))
    }

    fn entries(self) -> impl Iterator<Item = Result<(Cow<'a, [u8]>, Self)>> {
        self.pairs().map(|(key, value)| Ok((key.into(), value)))
    }

    #[inline]
    fn field(self, key: &[u8]) -> Result<Option<Self>> {
        Ok(self.get(key))
    }

    #[inline]
    fn element(self, position: i32) -> Option<Self> {
        let directory = self.directory(Shape::Array);
        let position = if position < 0 { directory.len } else { 0 }.checked_add_signed(position as isize)?;
        (position < directory.len).then(|| directory.element(position))
    }

    fn print(self, out: &mut Vec<u8>) -> Result<()> {
        self.print_spaced(Spacing::OneLine, out)
    }

    #[inline]
    fn print_unquoted(self, out: &mut Vec<u8>) -> Result<()> {
        if !self.shape().is_scalar() {
            return self.print(out);
        }
        out.extend_from_slice(self.scalar_text());
        Ok(())
    }
}

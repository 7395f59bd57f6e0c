//! Writes the stored form of `jsonb`.
//!
//! A container's directory follows its members, so each member is written once, where it stays.

use smallvec::SmallVec;
use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Result};

use super::Shape;
use super::stored::{WIDTH_SHIFT, compare_keys};

/// PostgreSQL's limit on the members of one container.
const MAX_MEMBERS_BYTES: usize = (1 << 28) - 1;

pub fn write_null(out: &mut Vec<u8>) {
    out.push(Shape::Null as u8);
}

pub fn write_bool(value: bool, out: &mut Vec<u8>) {
    out.extend_from_slice(&[value.into(), Shape::Boolean as u8]);
}

/// `digits` is a finite `numeric` as it prints.
#[inline]
pub fn write_number(digits: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(digits);
    out.push(Shape::Number as u8);
}

#[inline]
pub fn write_string(text: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(text);
    out.push(Shape::String as u8);
}

/// Each element is appended to the buffer, and then ended.
pub struct ArrayWriter {
    start: usize,
    ends: SmallVec<[u32; 32]>,
}

impl ArrayWriter {
    #[inline]
    pub fn new(out: &[u8]) -> Self {
        Self { start: out.len(), ends: SmallVec::new() }
    }

    #[inline]
    pub fn end_element(&mut self, out: &[u8]) -> Result<()> {
        self.ends.push(offset(self.start, Shape::Array, out)?);
        Ok(())
    }

    pub fn push(&mut self, element: &[u8], out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(element);
        self.end_element(out)
    }

    pub fn finish(&mut self, out: &mut Vec<u8>) {
        write_directory(self.start, Shape::Array, &self.ends, self.ends.len(), out);
    }
}

/// Keys and values are appended to the buffer in turn, and each is ended. Of equal keys, the last counts.
pub struct ObjectWriter {
    start: usize,
    /// Where each key starts, where its value starts, and where that ends.
    entries: SmallVec<[[u32; 3]; 16]>,
    value_start: usize,
}

impl ObjectWriter {
    #[inline]
    pub fn new(out: &[u8]) -> Self {
        Self { start: out.len(), entries: SmallVec::new(), value_start: 0 }
    }

    #[inline]
    pub fn end_key(&mut self, out: &[u8]) {
        self.value_start = out.len() - self.start;
    }

    pub fn push_key(&mut self, key: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(key);
        self.end_key(out);
    }

    #[inline]
    pub fn end_value(&mut self, out: &[u8]) -> Result<()> {
        let key_start = self.entries.last().map_or(0, |entry| entry[2]);
        self.entries.push([key_start, self.value_start as u32, offset(self.start, Shape::Object, out)?]);
        Ok(())
    }

    pub fn push(&mut self, key: &[u8], value: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.push_key(key, out);
        out.extend_from_slice(value);
        self.end_value(out)
    }

    /// Returns whether all keys differed.
    pub fn finish(&mut self, out: &mut Vec<u8>) -> bool {
        let (data, written) = (&out[self.start..], self.entries.len());
        let key = |entry: &[u32; 3]| &data[entry[0] as usize..entry[1] as usize];
        self.entries.sort_unstable_by(|a, b| compare_keys(key(a), key(b)).then_with(|| b[0].cmp(&a[0])));
        self.entries.dedup_by(|a, b| key(a) == key(b));
        write_directory(self.start, Shape::Object, self.entries.as_flattened(), self.entries.len(), out);
        self.entries.len() == written
    }
}

#[inline]
fn offset(start: usize, shape: Shape, out: &[u8]) -> Result<u32> {
    match out.len() - start {
        offset @ ..=MAX_MEMBERS_BYTES => Ok(offset as u32),
        _ => Err(too_large(shape)),
    }
}

#[cold]
fn too_large(shape: Shape) -> Error {
    let name = shape.name();
    let message =
        format!("total size of jsonb {name} elements exceeds the maximum of {MAX_MEMBERS_BYTES} bytes");
    Error::new(PROGRAM_LIMIT_EXCEEDED, message)
}

/// Every member takes a byte at least, so the width that serves the offsets serves the count.
fn write_directory(start: usize, shape: Shape, offsets: &[u32], len: usize, out: &mut Vec<u8>) {
    let numbers = offsets.iter().copied().chain([len as u32]);
    let width_bytes: u8 = match out.len() - start {
        ..=0xFF => 1,
        0x100..=0xFFFF => 2,
        _ => 4,
    };
    match width_bytes {
        1 => out.extend(numbers.map(|number| number as u8)),
        2 => numbers.for_each(|number| out.extend_from_slice(&(number as u16).to_le_bytes())),
        _ => numbers.for_each(|number| out.extend_from_slice(&number.to_le_bytes())),
    }
    out.push(shape as u8 | width_bytes << WIDTH_SHIFT);
}

//! Records as they arrive, and as they lie in memory.

use std::ops::Range;

use stampede_vector::{ByteRows, copy_short};

use crate::tie::{TieForm, Ties};

/// A framed record begins with the sizes of its key and of its payload, four bytes each.
const FRAME_BYTES: usize = 8;

/// How records lie end to end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// A key, then a payload, of the same sizes in every record.
    Fixed { key_bytes: usize, record_bytes: usize },
    #[default]
    Framed,
}

/// One record in memory.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub key: &'a [u8],
    pub payload: &'a [u8],
}

impl Stored<'_> {
    pub fn append_framed(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&frame(self.key.len(), self.payload.len()));
        out.extend_from_slice(self.key);
        out.extend_from_slice(self.payload);
    }
}

/// Records of one shape, end to end. A record is named by its offset.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub bytes: &'a [u8],
    pub shape: Shape,
}

impl<'a> Records<'a> {
    /// Where the key at `offset` lies, and where its record ends.
    #[inline(always)]
    fn locate(self, offset: usize) -> (Range<usize>, usize) {
        match self.shape {
            Shape::Fixed { key_bytes, record_bytes } => (offset..offset + key_bytes, offset + record_bytes),
            Shape::Framed => {
                let start = offset + FRAME_BYTES;
                let sizes = crate::key::word(&self.bytes[offset..start], 0);
                let key_end = start + (sizes >> 32) as usize;
                (start..key_end, key_end + sizes as u32 as usize)
            }
        }
    }

    #[inline(always)]
    pub fn key(self, offset: usize) -> &'a [u8] {
        &self.bytes[self.locate(offset).0]
    }

    #[inline(always)]
    pub fn get(self, offset: usize) -> Stored<'a> {
        let (key, end) = self.locate(offset);
        Stored { payload: &self.bytes[key.end..end], key: &self.bytes[key] }
    }

    /// Where each record lies.
    #[inline(always)]
    pub fn spans(self) -> impl Iterator<Item = Range<usize>> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let start = Some(offset).filter(|&start| start < self.bytes.len())?;
            offset = self.locate(start).1;
            Some(start..offset)
        })
    }
}

/// The records of one push.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub keys: &'a ByteRows,
    pub ties: Ties<'a>,
    pub tie_form: TieForm,
    pub payloads: Option<&'a ByteRows>,
}

impl<'a> Input<'a> {
    /// The tightest shape that holds these records.
    pub fn shape(&self) -> Shape {
        let key_bytes = self.keys.uniform_width().map(|width| width + self.tie_form.size_bytes);
        match (key_bytes, self.payloads.map_or(Some(0), ByteRows::uniform_width)) {
            (Some(key_bytes @ 1..), Some(payload_bytes)) => {
                Shape::Fixed { key_bytes, record_bytes: key_bytes + payload_bytes }
            }
            _ => Shape::Framed,
        }
    }

    #[inline(always)]
    pub fn payload(&self, row: usize) -> &'a [u8] {
        self.payloads.map_or(&[], |payloads| payloads.get(row))
    }

    /// The room that `rows`, which are not empty, take in `shape`.
    pub fn size_bytes(&self, rows: Range<usize>, shape: Shape) -> usize {
        let extent = |of: &ByteRows| of.span(rows.end - 1).end - of.span(rows.start).start;
        let frame_bytes = if shape == Shape::Framed { FRAME_BYTES } else { 0 };
        extent(self.keys)
            + self.payloads.map_or(0, extent)
            + rows.len() * (frame_bytes + self.tie_form.size_bytes)
    }

    /// Writes the records from `first` on into `out`, while they fit. Returns how many, and their bytes.
    pub fn write(&self, first: usize, shape: Shape, out: &mut [u8]) -> (usize, usize) {
        match shape {
            Shape::Framed => self.write_framed(first, out),
            Shape::Fixed { key_bytes, record_bytes } => {
                let rows = (self.keys.len() - first).min(out.len() / record_bytes);
                self.write_fixed(first, key_bytes, record_bytes, &mut out[..rows * record_bytes]);
                (rows, rows * record_bytes)
            }
        }
    }

    /// Fills `out` a field at a time, which keeps each loop free of decisions.
    fn write_fixed(&self, first: usize, key_bytes: usize, record_bytes: usize, out: &mut [u8]) {
        let mut write_field = |source: &ByteRows, field: Range<usize>| {
            let source = &source.bytes()[first * field.len()..];
            if field.len() == record_bytes {
                out.copy_from_slice(&source[..out.len()]);
            } else if !field.is_empty() {
                for (record, value) in
                    out.chunks_exact_mut(record_bytes).zip(source.chunks_exact(field.len()))
                {
                    copy_short(&mut record[field.clone()], value);
                }
            }
        };
        let tie_start = key_bytes - self.tie_form.size_bytes;
        write_field(self.keys, 0..tie_start);
        if let Some(payloads) = self.payloads {
            write_field(payloads, key_bytes..record_bytes);
        }
        let records = out.chunks_exact_mut(record_bytes);
        let write = |(record, tie): (&mut [u8], i64)| self.tie_form.write(tie, &mut record[tie_start..]);
        match self.ties {
            Ties::None => {}
            Ties::Each(ties) => records.zip(ties[first..].iter().copied()).for_each(write),
            Ties::From(start) => records.zip(start as i64 + first as i64..).for_each(write),
        }
    }

    fn write_framed(&self, first: usize, out: &mut [u8]) -> (usize, usize) {
        let mut offset = 0;
        for row in first..self.keys.len() {
            let (key, payload) = (self.keys.get(row), self.payload(row));
            let key_bytes = key.len() + self.tie_form.size_bytes;
            let Some(record) = out.get_mut(offset..offset + FRAME_BYTES + key_bytes + payload.len()) else {
                return (row - first, offset);
            };
            offset += record.len();
            let (sizes, body) = record.split_at_mut(FRAME_BYTES);
            sizes.copy_from_slice(&frame(key_bytes, payload.len()));
            copy_short(&mut body[..key.len()], key);
            if let Some(tie) = self.ties.get(row) {
                self.tie_form.write(tie, &mut body[key.len()..]);
            }
            copy_short(&mut body[key_bytes..], payload);
        }
        (self.keys.len() - first, offset)
    }
}

#[inline(always)]
fn frame(key_bytes: usize, payload_bytes: usize) -> [u8; FRAME_BYTES] {
    ((key_bytes as u64) << 32 | payload_bytes as u64).to_be_bytes()
}

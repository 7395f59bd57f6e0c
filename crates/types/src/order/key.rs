//! The key encoding: rows as byte strings whose `memcmp` order is SQL's order.
//!
//! A key is its columns end to end. No key is a proper prefix of another with as many columns, so the
//! key of the leading columns is a search bound, and anything may follow a key.

use std::borrow::Borrow;

use smallvec::SmallVec;
use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{Error, Result};
use stampede_vector::{ByteRows, Vector};

use super::ordinal::{Ordinal, with_ordinal};
use super::{Form, collated, equal_means_identical, key_value};
use crate::reader::Reader;
use crate::{Locale, SortOrder, Type};

const NULL_FIRST: u8 = 0;
const NOT_NULL: u8 = 1;
const NULL_LAST: u8 = 2;

#[derive(Clone, Debug)]
pub struct KeyCodec {
    columns: SmallVec<[Column; 2]>,
}

#[derive(Clone, Copy, Debug)]
struct Column {
    ty: Type,
    form: Form,
    locale: Option<Locale>,
    null_flag: u8,
    /// XORed into each byte after the flag: all ones for DESC.
    invert: u8,
    /// With the flag, for a fixed-width type.
    width_bytes: Option<usize>,
}

impl KeyCodec {
    pub fn new(columns: impl IntoIterator<Item = (Type, SortOrder)>) -> Self {
        let columns = columns.into_iter().map(|(ty, order)| Column {
            ty,
            form: Form::of(ty),
            locale: collated::locale_for(ty, order.collation),
            null_flag: if order.nulls_first { NULL_FIRST } else { NULL_LAST },
            invert: if order.descending { 0xFF } else { 0 },
            width_bytes: ty.layout().width_bytes().map(|width| 1 + width),
        });
        Self { columns: columns.collect() }
    }

    /// Whether decoding gives back the very value, and not only one that equals it.
    pub fn is_exact(ty: Type) -> bool {
        equal_means_identical(ty)
    }

    /// The first byte of each column that is not NULL. A NULL's is one less or one more.
    pub fn not_null_flag(&self) -> u8 {
        NOT_NULL
    }

    /// The width of every key, if all columns are fixed-width.
    pub fn width_bytes(&self) -> Option<usize> {
        total_width(&self.columns)
    }

    pub fn new_vectors(&self) -> Vec<Vector> {
        self.columns.iter().map(|column| Vector::new(column.ty.layout())).collect()
    }

    /// Appends a key for each row. With fewer vectors than columns, it covers the leading columns.
    pub fn encode<V: Borrow<Vector>>(&self, columns: &[V], out: &mut ByteRows) {
        let vectors: SmallVec<[&Vector; 4]> = columns.iter().map(Borrow::borrow).collect();
        self.encode_vectors(&vectors, out);
    }

    fn encode_vectors(&self, vectors: &[&Vector], out: &mut ByteRows) {
        let columns = &self.columns[..vectors.len()];
        let Some(rows) = vectors.first().map(|vector| vector.len()).filter(|&rows| rows > 0) else { return };
        let Some(width) = total_width(columns) else {
            for row in 0..rows {
                out.push_with(|key| {
                    columns
                        .iter()
                        .zip(vectors)
                        .for_each(|(column, vector)| column.encode(vector.get(row), key));
                });
            }
            return;
        };
        let (keys, mut offset) = (out.append_uniform(rows, width), 0);
        for (column, vector) in columns.iter().zip(vectors) {
            if let Form::Fixed(fixed) = column.form {
                offset += with_ordinal!(fixed, T => column.fill::<T>(vector, keys, width, offset));
            }
        }
    }

    /// Appends one column of one key.
    #[inline]
    pub fn encode_value(&self, column: usize, value: Option<&[u8]>, out: &mut Vec<u8>) {
        self.columns[column].encode(value, out);
    }

    /// Appends each key's leading columns to `out`, and ignores whatever follows them.
    pub fn decode<'a>(&self, keys: impl Iterator<Item = &'a [u8]> + Clone, out: &mut [Vector]) -> Result<()> {
        let mut rests: SmallVec<[Reader; 4]> = keys.map(Reader).collect();
        let mut columns = self.columns.iter().zip(out);
        let decoded = columns.try_for_each(|(column, vector)| column.decode(&mut rests, vector));
        decoded.ok_or_else(|| Error::new(DATA_CORRUPTED, "key is malformed"))
    }

    pub fn has_null(&self, key: &[u8]) -> bool {
        let mut rest = Reader(key);
        self.columns.iter().any(|column| column.skip(&mut rest) == Some(column.null_flag))
    }

    /// How many bytes the key's first `columns` take.
    pub fn prefix_len(&self, key: &[u8], columns: usize) -> usize {
        let mut rest = Reader(key);
        let skipped = self.columns[..columns].iter().try_for_each(|column| column.skip(&mut rest).map(drop));
        skipped.map_or(key.len(), |()| key.len() - rest.0.len())
    }
}

fn total_width(columns: &[Column]) -> Option<usize> {
    columns.iter().map(|column| column.width_bytes).sum()
}

impl Column {
    #[inline]
    fn encode(&self, value: Option<&[u8]>, out: &mut Vec<u8>) {
        let start = out.len();
        let Some(value) = value else {
            out.push(self.null_flag);
            return out.resize(start + self.width_bytes.unwrap_or(1), 0);
        };
        out.push(NOT_NULL);
        if let Some(locale) = self.locale {
            collated::write_prefix(self.form, locale, value, out);
        }
        key_value::encode(self.form, value, out);
        if self.invert != 0 {
            out[start + 1..].iter_mut().for_each(|byte| *byte = !*byte);
        }
    }

    /// Writes this column at `offset` in each key of `width` bytes, and returns the bytes that it takes.
    fn fill<T: Ordinal>(&self, vector: &Vector, keys: &mut [u8], width: usize, offset: usize) -> usize {
        let span = offset..offset + 1 + size_of::<T>();
        let invert = u128::from_ne_bytes([self.invert; 16]);
        for (key, value) in keys.chunks_exact_mut(width).zip(vector.fixed::<T>()) {
            let field = &mut key[span.clone()];
            field[0] = NOT_NULL;
            key_value::write_rank::<T>(value.rank() ^ invert, &mut field[1..]);
        }
        for row in vector.nulls.rows() {
            let field = &mut keys[row * width..][span.clone()];
            field.fill(0);
            field[0] = self.null_flag;
        }
        span.len()
    }

    /// Decodes the column at the start of each of `keys`, and moves them past it.
    fn decode(&self, keys: &mut [Reader], out: &mut Vector) -> Option<()> {
        if let Form::Fixed(fixed) = self.form {
            return with_ordinal!(fixed, T => self.decode_fixed::<T>(keys, out));
        }
        for key in keys {
            match key.byte()? {
                NOT_NULL => key_value::decode(self.ty, self.past_prefix(key)?, self.invert, out)?,
                _ => out.push_null(),
            }
        }
        Some(())
    }

    fn decode_fixed<T: Ordinal>(&self, keys: &mut [Reader], out: &mut Vector) -> Option<()> {
        let mut values = [T::zeroed(); 64];
        for chunk in keys.chunks_mut(values.len()) {
            for (position, (key, value)) in chunk.iter_mut().zip(&mut values).enumerate() {
                if key.byte()? != NOT_NULL {
                    out.nulls.insert(out.len() + position);
                }
                *value = key_value::read_ordinal(key, self.invert)?;
            }
            out.values.extend_from_fixed_bytes(bytemuck::cast_slice(&values[..chunk.len()]));
        }
        Some(())
    }

    #[inline]
    fn past_prefix<'k, 'a>(&self, key: &'k mut Reader<'a>) -> Option<&'k mut Reader<'a>> {
        if self.locale.is_some() {
            collated::skip_prefix(self.form, key, self.invert)?;
        }
        Some(key)
    }

    /// Moves past this column, and returns its flag.
    #[inline]
    fn skip(&self, key: &mut Reader) -> Option<u8> {
        if let Some(width) = self.width_bytes {
            return key.take(width).map(|field| field[0]);
        }
        let flag = key.byte()?;
        if flag == NOT_NULL {
            key_value::skip(self.ty, self.past_prefix(key)?, self.invert)?;
        }
        Some(flag)
    }
}

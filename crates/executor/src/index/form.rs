//! The stored form of an index's entries: values to keys and payloads, and back.
//!
//! A payload is part of its entry's identity, so the same values must always give the same bytes.

use std::sync::Arc;

use stampede_base::sqlstate::INDEX_CORRUPTED;
use stampede_base::{Error, Result};
use stampede_catalog::{AccessMethod, Index, Table};
use stampede_hash::{HASH_BYTES, hash_all, hash_in_place};
use stampede_pager::varint;
use stampede_types::KeyCodec;
use stampede_vector::{ByteRows, Layout, Vector};

/// An index's *fields* are its keys and then its INCLUDE columns.
pub(crate) struct EntryForm {
    pub codec: KeyCodec,
    /// Whether a stored key starts with its hash.
    pub is_hashed: bool,
    key_count: usize,
    included: Vec<Layout>,
    /// The keys whose encoding may lose something, such as a numeric's scale or a zero's sign.
    lossy_keys: Vec<usize>,
}

impl EntryForm {
    pub fn new(table: &Table, index: &Index) -> Self {
        Self {
            codec: KeyCodec::new(index.keys.iter().map(|key| (key.ty, key.stored_order()))),
            is_hashed: index.method == AccessMethod::Hash,
            key_count: index.keys.len(),
            included: index.included.iter().map(|&column| table.columns[column].ty.layout()).collect(),
            lossy_keys: (0..index.keys.len())
                .filter(|&key| !KeyCodec::is_exact(index.keys[key].ty))
                .collect(),
        }
    }

    fn has_payloads(&self) -> bool {
        !self.included.is_empty() || !self.lossy_keys.is_empty()
    }

    /// Turns the codec's encoding of a key into the bytes to search for. For a hash index it must be a whole key.
    #[inline]
    pub fn finish_key(&self, key: &mut Vec<u8>) {
        if self.is_hashed {
            hash_in_place(key);
        }
    }

    /// The part of a stored key that the codec reads.
    #[inline]
    pub fn encoded<'a>(&self, stored: &'a [u8]) -> &'a [u8] {
        if self.is_hashed { stored.get(HASH_BYTES..).unwrap_or_default() } else { stored }
    }

    /// Fills `keys`, and `payloads` if the index has any, with an entry for each row of `fields`.
    pub fn encode(&self, fields: &[Arc<Vector>], keys: &mut ByteRows, payloads: &mut ByteRows) -> Result<()> {
        keys.clear();
        payloads.clear();
        let (originals, included) = fields.split_at(self.key_count);
        if self.is_hashed {
            let mut encoded = ByteRows::default();
            self.codec.encode(originals, &mut encoded);
            hash_all(&encoded, keys);
        } else {
            self.codec.encode(originals, keys);
        }
        if !self.has_payloads() {
            return Ok(());
        }
        let mut decoded = self.codec.new_vectors();
        decoded.truncate(self.lossy_keys.last().map_or(0, |last| last + 1));
        self.codec.decode(keys.iter().map(|key| self.encoded(key)), &mut decoded)?;
        for row in 0..keys.len() {
            let lost =
                |&key: &usize| originals[key].get(row).filter(|&value| Some(value) != decoded[key].get(row));
            let values =
                included.iter().map(|column| column.get(row)).chain(self.lossy_keys.iter().map(lost));
            payloads.push_with(|payload| write_payload(values, payload));
        }
        Ok(())
    }

    /// The fields of some entries, exactly as they were encoded.
    pub fn decode(&self, keys: &ByteRows, payloads: &ByteRows) -> Result<Vec<Vector>> {
        let mut fields = self.codec.new_vectors();
        self.codec.decode(keys.iter().map(|key| self.encoded(key)), &mut fields)?;
        if !self.has_payloads() {
            return Ok(fields);
        }
        let mut unread: Vec<&[u8]> = payloads.iter().collect();
        for &layout in &self.included {
            fields.push(read_column(&mut unread, layout, |_| None)?);
        }
        for &key in &self.lossy_keys {
            fields[key] = read_column(&mut unread, fields[key].layout(), |row| fields[key].get(row))?;
        }
        Ok(fields)
    }
}

/// Each value follows its length plus one. An absent one is a zero, and those at the end are left out.
fn write_payload<'a>(values: impl Iterator<Item = Option<&'a [u8]>>, payload: &mut Vec<u8>) {
    let mut end = payload.len();
    for value in values {
        varint::put(payload, value.map_or(0, |value| value.len() as u64 + 1));
        if let Some(value) = value {
            payload.extend_from_slice(value);
            end = payload.len();
        }
    }
    payload.truncate(end);
}

/// Takes the next value off each payload.
fn read_column<'a>(
    payloads: &mut [&[u8]],
    layout: Layout,
    if_absent: impl Fn(usize) -> Option<&'a [u8]>,
) -> Result<Vector> {
    let mut column = Vector::with_capacity(layout, payloads.len());
    for (row, payload) in payloads.iter_mut().enumerate() {
        let Some(size) = varint::take(payload).and_then(|marker| (marker as usize).checked_sub(1)) else {
            column.push(if_absent(row));
            continue;
        };
        let value =
            payload.split_off(..size).filter(|_| layout.width_bytes().is_none_or(|width| width == size));
        column.push(Some(value.ok_or_else(|| Error::new(INDEX_CORRUPTED, "index entry is malformed"))?));
    }
    Ok(column)
}

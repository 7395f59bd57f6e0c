//! Records as consumers see them.

use stampede_vector::{ByteRows, copy_short};

use crate::record::{Input, Records, Shape, Stored};
use crate::tie::{TieForm, Ties};

/// Consecutive records, in flat buffers.
#[derive(Clone, Debug, Default)]
pub struct Chunk {
    pub keys: ByteRows,
    /// Empty if the sort has no ties.
    pub ties: Vec<i64>,
    /// Each is empty if the sort has no payloads.
    pub payloads: ByteRows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub key: &'a [u8],
    pub tie: Option<i64>,
    pub payload: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub(crate) fn from_stored(Stored { key, payload }: Stored<'a>, tie_form: TieForm) -> Self {
        let tie = (tie_form.size_bytes > 0).then(|| tie_form.read(key));
        Self { key: &key[..key.len() - tie_form.size_bytes], tie, payload }
    }
}

impl Chunk {
    #[inline]
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    #[inline]
    pub fn get(&self, row: usize) -> Record<'_> {
        Record { key: self.keys.get(row), tie: self.ties.get(row).copied(), payload: self.payloads.get(row) }
    }

    #[inline]
    pub(crate) fn size_bytes(&self) -> usize {
        self.keys.bytes().len() + self.ties.len() * size_of::<i64>() + self.payloads.bytes().len()
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.keys.memory_bytes() + self.ties.capacity() * size_of::<i64>() + self.payloads.memory_bytes()
    }

    pub(crate) fn clear(&mut self) {
        self.keys.clear();
        self.ties.clear();
        self.payloads.clear();
    }

    pub(crate) fn as_input(&self, tie_form: TieForm) -> Input<'_> {
        let ties = if self.ties.is_empty() { Ties::None } else { Ties::Each(&self.ties) };
        Input { keys: &self.keys, ties, tie_form, payloads: Some(&self.payloads) }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, record: Record) {
        self.keys.push(record.key);
        if let Some(tie) = record.tie {
            self.ties.push(tie);
        }
        self.payloads.push(record.payload);
    }

    /// Appends the records at `offsets`.
    pub(crate) fn gather(
        &mut self,
        records: Records,
        offsets: impl ExactSizeIterator<Item = usize> + Clone,
        tie_form: TieForm,
    ) {
        let Shape::Fixed { key_bytes, record_bytes } = records.shape else {
            return offsets.for_each(|offset| self.push(Record::from_stored(records.get(offset), tie_form)));
        };
        let gather_field = |out: &mut ByteRows, start: usize, width_bytes: usize| {
            let out = out.append_uniform(offsets.len(), width_bytes);
            for (value, offset) in out.chunks_exact_mut(width_bytes.max(1)).zip(offsets.clone()) {
                copy_short(value, &records.bytes[offset + start..][..value.len()]);
            }
        };
        gather_field(&mut self.keys, 0, key_bytes - tie_form.size_bytes);
        gather_field(&mut self.payloads, key_bytes, record_bytes - key_bytes);
        if tie_form.size_bytes > 0 {
            self.ties.extend(offsets.map(|offset| tie_form.read(&records.bytes[offset..][..key_bytes])));
        }
    }
}

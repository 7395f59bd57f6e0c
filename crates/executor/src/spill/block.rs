//! A batch as bytes, for a temporary file. The form never outlives the process.
//!
//! A block is a checksum and then each column: its layout, the count and the rows of its NULLs, and its values
//! end to end. Varying values follow all of their lengths.

use stampede_vector::{Batch, Layout, Strings, Values, Vector};

const WORD_BYTES: usize = size_of::<u32>();
const LAYOUTS: [Layout; 6] =
    [Layout::Fixed1, Layout::Fixed2, Layout::Fixed4, Layout::Fixed8, Layout::Fixed16, Layout::Varying];

pub(super) fn encode(batch: &Batch) -> Vec<u8> {
    let mut block = Vec::with_capacity(WORD_BYTES + batch.memory_bytes());
    let put = |block: &mut Vec<u8>, word: usize| block.extend_from_slice(&(word as u32).to_le_bytes());
    put(&mut block, 0);
    for column in &batch.columns {
        put(&mut block, LAYOUTS.iter().take_while(|&&layout| layout != column.layout()).count());
        put(&mut block, column.nulls.count());
        column.nulls.rows().for_each(|row| put(&mut block, row));
        if let Values::Varying(strings) = &column.values {
            strings.views().iter().for_each(|view| put(&mut block, view.size_bytes()));
            strings.iter().for_each(|value| block.extend_from_slice(value));
        } else {
            block.extend_from_slice(column.values.fixed_bytes());
        }
    }
    let (checksum, body) = block.split_at_mut(WORD_BYTES);
    checksum.copy_from_slice(&crc_fast::crc32_iscsi(body).to_le_bytes());
    block
}

/// `None` if the block is damaged.
pub(super) fn decode(block: &[u8], rows: usize) -> Option<Batch> {
    let mut rest = Rest(block);
    if rest.word()? != crc_fast::crc32_iscsi(rest.0) as usize {
        return None;
    }
    let mut columns = Vec::new();
    while !rest.0.is_empty() {
        columns.push(rest.column(rows)?);
    }
    Some(Batch::new(columns, rows))
}

/// The part of a block that has not been read.
struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    fn words(&mut self, count: usize) -> Option<impl Iterator<Item = usize> + Clone + use<'a>> {
        let (words, _) = self.0.split_off(..count * WORD_BYTES)?.as_chunks();
        Some(words.iter().map(|&word| u32::from_le_bytes(word) as usize))
    }

    fn word(&mut self) -> Option<usize> {
        self.words(1)?.next()
    }

    fn column(&mut self, rows: usize) -> Option<Vector> {
        let layout = *LAYOUTS.get(self.word()?)?;
        let null_count = self.word()?;
        let nulls = self.words(null_count)?.collect();
        if let Some(width_bytes) = layout.width_bytes() {
            let mut values = Values::with_capacity(layout, rows);
            values.extend_from_fixed_bytes(self.0.split_off(..rows * width_bytes)?);
            return Some(Vector { values, nulls });
        }
        let sizes = self.words(rows)?;
        let (mut strings, mut end) = (Strings::with_capacity(rows), 0);
        let heap = self.0.split_off(..sizes.clone().sum())?;
        let parts = sizes.map(|size| {
            end += size;
            end - size..end
        });
        strings.extend_from_parts(heap, parts);
        Some(Vector { values: Values::Varying(strings), nulls })
    }
}

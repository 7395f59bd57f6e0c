//! Sorted entries outside any page, on their way into one.

use std::ops::Range;

use stampede_base::RowId;
use stampede_vector::ByteRows;

use super::words::by_width;
use crate::Entry;

/// A row id with two flags above it.
#[derive(Clone, Copy)]
pub struct Word(pub(super) u64);

impl Word {
    const ROW: u64 = (1 << 48) - 1;
    const MARK_SHIFT: u32 = 48;
    const REPEAT_SHIFT: u32 = 63;

    #[inline]
    fn new(row: i64, is_marked: bool, is_repeat: bool) -> Self {
        Self(
            row as u64
                | u64::from(is_marked) << Self::MARK_SHIFT
                | u64::from(is_repeat) << Self::REPEAT_SHIFT,
        )
    }

    /// Makes the words of sorted, unmarked entries, and returns whether any key repeats. `previous` is the key
    /// before the first.
    pub fn fill(words: &mut Vec<Self>, previous: Option<&[u8]>, keys: &ByteRows, rows: &[i64]) -> bool {
        words.clear();
        let Some((&first, rest)) = rows.split_first() else { return false };
        words.push(Self::new(first, false, previous == Some(keys.get(0))));
        by_width!(keys.uniform_width().unwrap_or(0), fill_narrow(words, keys.bytes(), rest), {
            let repeats = keys.iter().zip(keys.iter().skip(1)).map(|(before, key)| before == key);
            words.extend(rest.iter().zip(repeats).map(|(&row, is_repeat)| Self::new(row, false, is_repeat)));
        });
        Self(words.iter().fold(0, |all, word| all | word.0)).is_repeat()
    }

    #[inline]
    pub fn row(self) -> RowId {
        RowId::from_i64((self.0 & Self::ROW) as i64)
    }

    #[inline]
    pub fn is_marked(self) -> bool {
        self.0 >> Self::MARK_SHIFT & 1 != 0
    }

    /// Whether the entry has the same key as the one before it.
    #[inline]
    pub fn is_repeat(self) -> bool {
        self.0 >> Self::REPEAT_SHIFT != 0
    }
}

/// Adds the words of all entries but the first.
fn fill_narrow<const WIDTH: usize>(words: &mut Vec<Word>, keys: &[u8], rows: &[i64]) {
    let keys = keys.as_chunks::<WIDTH>().0;
    let neighbours = keys.iter().zip(&keys[1..]);
    words.extend(
        rows.iter().zip(neighbours).map(|(&row, (before, key))| Word::new(row, false, before == key)),
    );
}

/// Keys and payloads are in their stored form.
#[derive(Default)]
pub struct Items {
    pub(super) keys: ByteRows,
    pub(super) words: Vec<Word>,
    pub(super) payloads: ByteRows,
}

impl Items {
    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn size_bytes(&self) -> usize {
        self.keys.bytes().len() + size_of_val(self.words.as_slice()) + self.payloads.bytes().len()
    }

    pub fn entry(&self, position: usize) -> Entry<'_> {
        let row = self.words[position].row();
        Entry { key: self.keys.get(position), row, payload: self.payloads.get(position) }
    }

    pub fn push(&mut self, entry: Entry, is_marked: bool) {
        let is_repeat = self.keys.iter().next_back() == Some(entry.key);
        self.keys.push(entry.key);
        self.words.push(Word::new(entry.row.to_i64(), is_marked, is_repeat));
        self.payloads.push(entry.payload);
    }

    /// `payloads` may have no rows, if the entries have no payloads.
    pub fn extend(&mut self, keys: &ByteRows, words: &[Word], payloads: &ByteRows) {
        append(&mut self.keys, keys, 0..words.len());
        self.words.extend_from_slice(words);
        append(&mut self.payloads, payloads, 0..words.len());
    }

    pub fn extend_from(&mut self, other: &Self, positions: Range<usize>) {
        let Range { start, end } = positions;
        if start < end {
            self.push(other.entry(start), other.words[start].is_marked());
            append(&mut self.keys, &other.keys, start + 1..end);
            self.words.extend_from_slice(&other.words[start + 1..end]);
            append(&mut self.payloads, &other.payloads, start + 1..end);
        }
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.words.clear();
        self.payloads.clear();
    }
}

fn append(to: &mut ByteRows, from: &ByteRows, rows: Range<usize>) {
    match if from.is_empty() { Some(0) } else { from.uniform_width() } {
        Some(width) => {
            let bytes = &from.bytes()[rows.start * width..rows.end * width];
            to.append_uniform(rows.len(), width).copy_from_slice(bytes);
        }
        None => rows.for_each(|row| to.push(from.get(row))),
    }
}

//! Rows as byte strings laid end to end: encoded keys, and packed rows.

use stampede_base::ceiling;

/// Rows of one width keep no offsets, which is what makes integer keys cheap to sort and to store.
#[derive(Clone, Debug, Default)]
pub struct ByteRows {
    bytes: Vec<u8>,
    /// Where each row ends. Empty while all rows have the same width.
    ends: Vec<usize>,
    width_bytes: usize,
    rows: usize,
}

impl ByteRows {
    #[inline]
    pub fn len(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The width of every row, if they are known to have one.
    #[inline]
    pub fn uniform_width(&self) -> Option<usize> {
        self.ends.is_empty().then_some(self.width_bytes)
    }

    /// All rows, end to end.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where a row lies in [`ByteRows::bytes`].
    #[inline]
    pub fn span(&self, row: usize) -> std::ops::Range<usize> {
        debug_assert!(row < self.rows);
        match self.uniform_width() {
            Some(width) => row * width..(row + 1) * width,
            None => row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row],
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.span(row)]
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + DoubleEndedIterator + Clone {
        (0..self.rows).map(|row| self.get(row))
    }

    #[inline]
    pub fn push(&mut self, row: &[u8]) {
        self.push_with(|bytes| bytes.extend_from_slice(row));
    }

    /// Pushes the row that `write` appends to the buffer it is given.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        ceiling::append(&mut self.bytes, write);
        self.record_rows(1, self.bytes.len() - start);
    }

    /// Appends `rows` zeroed rows of one width, and returns them to be filled.
    #[inline]
    pub fn append_uniform(&mut self, rows: usize, width_bytes: usize) -> &mut [u8] {
        let start = self.append_zeros(rows * width_bytes);
        self.record_rows(rows, width_bytes);
        &mut self.bytes[start..]
    }

    /// Appends a zeroed row of each width, and returns them to be filled.
    pub fn append_varying(&mut self, widths_bytes: &[usize]) -> &mut [u8] {
        let start = self.append_zeros(widths_bytes.iter().sum());
        widths_bytes.iter().for_each(|&width| self.record_rows(1, width));
        &mut self.bytes[start..]
    }

    pub fn append_all(&mut self, other: &Self) {
        ceiling::append(&mut self.bytes, |bytes| bytes.extend_from_slice(&other.bytes));
        match other.uniform_width() {
            Some(width_bytes) => self.record_rows(other.rows, width_bytes),
            None => other.iter().for_each(|row| self.record_rows(1, row.len())),
        }
    }

    /// Empties the rows, and keeps their memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
        (self.rows, self.width_bytes) = (0, 0);
    }

    pub fn memory_bytes(&self) -> usize {
        self.bytes.capacity() + self.ends.capacity() * size_of::<usize>()
    }

    /// Returns where they start.
    #[inline]
    fn append_zeros(&mut self, size_bytes: usize) -> usize {
        let start = self.bytes.len();
        ceiling::reserve(&mut self.bytes, size_bytes);
        self.bytes.resize(start + size_bytes, 0);
        start
    }

    #[inline]
    fn record_rows(&mut self, rows: usize, width_bytes: usize) {
        if self.rows == 0 {
            self.width_bytes = width_bytes;
        } else if rows > 0 && self.uniform_width() != Some(width_bytes) {
            if self.ends.is_empty() {
                self.ends.extend((1..=self.rows).map(|count| count * self.width_bytes));
            }
            let start = self.ends[self.rows - 1];
            self.ends.extend((1..rows + 1).map(|count| start + count * width_bytes));
        }
        self.rows += rows;
    }
}

//! One column of a batch.

use std::ops::Range;

use bytemuck::Pod;

use crate::{Datum, Layout, Nulls, Strings, Values};

/// What `values` holds under a NULL is arbitrary, so a computation that can fail must skip those rows.
#[derive(Clone, Debug)]
pub struct Vector {
    pub values: Values,
    pub nulls: Nulls,
}

impl Vector {
    #[inline]
    pub fn new(layout: Layout) -> Self {
        Self::with_capacity(layout, 0)
    }

    #[inline]
    pub fn with_capacity(layout: Layout, rows: usize) -> Self {
        Values::with_capacity(layout, rows).into()
    }

    #[inline]
    pub fn from_vec<T: Pod>(values: Vec<T>) -> Self {
        Values::from_vec(values).into()
    }

    /// `rows` copies of one value.
    pub fn repeat(layout: Layout, value: Option<&[u8]>, rows: usize) -> Self {
        let mut vector = Self::with_capacity(layout, rows);
        vector.push_repeated(value, rows);
        vector
    }

    #[inline]
    pub fn layout(&self) -> Layout {
        self.values.layout()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.contains(row)
    }

    /// The values as `T`, which has the column's width.
    #[inline]
    pub fn fixed<T: Pod>(&self) -> &[T] {
        assert_eq!(self.layout().width_bytes(), Some(size_of::<T>()));
        bytemuck::cast_slice(self.values.fixed_bytes())
    }

    #[inline]
    pub fn strings(&self) -> &Strings {
        match &self.values {
            Values::Varying(strings) => strings,
            _ => panic!("the column is fixed-width"),
        }
    }

    #[inline]
    pub fn strings_mut(&mut self) -> &mut Strings {
        match &mut self.values {
            Values::Varying(strings) => strings,
            _ => panic!("the column is fixed-width"),
        }
    }

    /// A row's bytes, in any layout, or `None` for NULL.
    #[inline]
    pub fn get(&self, row: usize) -> Option<&[u8]> {
        (!self.is_null(row)).then(|| self.values.get(row))
    }

    pub fn datum(&self, row: usize) -> Datum {
        self.get(row).into()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&[u8]>> {
        (0..self.len()).map(|row| self.get(row))
    }

    #[inline]
    pub fn push(&mut self, value: Option<&[u8]>) {
        match value {
            Some(bytes) => self.values.push(bytes),
            None => self.push_null(),
        }
    }

    #[inline]
    pub fn push_fixed<T: Pod>(&mut self, value: T) {
        self.values.push(bytemuck::bytes_of(&value));
    }

    pub fn push_null(&mut self) {
        self.push_repeated(None, 1);
    }

    pub fn push_repeated(&mut self, value: Option<&[u8]>, rows: usize) {
        match value {
            Some(bytes) => self.values.push_repeated(bytes, rows),
            None => {
                (self.len()..self.len() + rows).for_each(|row| self.nulls.insert(row));
                self.values.push_blanks(rows);
            }
        }
    }

    /// Appends the given rows of `source`, in that order.
    pub fn extend_from_rows(&mut self, source: &Self, rows: &[u32]) {
        self.extend_from(source, rows.iter().map(|&row| row as usize));
    }

    pub fn extend_from_range(&mut self, source: &Self, rows: Range<usize>) {
        self.extend_from(source, rows);
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        let mut taken = Self::new(self.layout());
        taken.extend_from_rows(self, rows);
        taken
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        let mut slice = Self::new(self.layout());
        slice.extend_from_range(self, rows);
        slice
    }

    /// Empties the vector, and keeps its memory.
    #[inline]
    pub fn clear(&mut self) {
        self.values.clear();
        self.nulls.clear();
    }

    /// Makes it a vector of one row, and keeps its memory.
    #[inline]
    pub fn set_only(&mut self, value: Option<&[u8]>) {
        self.clear();
        self.push(value);
    }

    #[inline]
    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.values.memory_bytes()
    }

    fn extend_from(&mut self, source: &Self, rows: impl ExactSizeIterator<Item = usize> + Clone) {
        if source.nulls.any() {
            let nulls = (self.len()..).zip(rows.clone()).filter(|&(_, row)| source.is_null(row));
            nulls.for_each(|(position, _)| self.nulls.insert(position));
        }
        self.values.extend_from(&source.values, rows);
    }
}

impl From<Values> for Vector {
    #[inline]
    fn from(values: Values) -> Self {
        Self { values, nulls: Nulls::default() }
    }
}

impl From<Strings> for Vector {
    #[inline]
    fn from(strings: Strings) -> Self {
        Values::Varying(strings).into()
    }
}

/// The same bytes and the same NULLs. This is not SQL's equality.
impl PartialEq for Vector {
    fn eq(&self, other: &Self) -> bool {
        self.layout() == other.layout() && self.iter().eq(other.iter())
    }
}

//! Some rows, as one vector per column.

use std::ops::Range;
use std::sync::Arc;

use crate::Vector;

/// The size that producers aim for: large enough to spread fixed costs, small enough to stay in cache.
/// Consumers accept any size.
pub const BATCH_ROWS: usize = 1024;

/// A batch is dense: a filter copies its survivors, so that every loop after it runs over plain slices.
/// Columns are shared, so passing one through a projection copies nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    pub columns: Vec<Arc<Vector>>,
    /// The length of each column. A batch may have rows and no columns.
    pub rows: usize,
}

impl Batch {
    pub fn new(columns: impl IntoIterator<Item = Vector>, rows: usize) -> Self {
        let columns: Vec<_> = columns.into_iter().map(Arc::new).collect();
        debug_assert!(columns.iter().all(|column| column.len() == rows));
        Self { columns, rows }
    }

    pub fn without_columns(rows: usize) -> Self {
        Self { columns: Vec::new(), rows }
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        Self::new(self.columns.iter().map(|column| column.take(rows)), rows.len())
    }

    /// Keeps the given rows, which are ascending and distinct.
    pub fn filter(self, rows: &[u32]) -> Self {
        if rows.len() == self.rows { self } else { self.take(rows) }
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        if rows.len() == self.rows {
            return self.clone();
        }
        Self::new(self.columns.iter().map(|column| column.slice(rows.clone())), rows.len())
    }

    /// The given columns, in that order.
    pub fn project(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self {
            columns: columns.into_iter().map(|column| self.columns[column].clone()).collect(),
            rows: self.rows,
        }
    }

    /// Appends the rows of `other`, which has the same columns unless either batch has no rows.
    pub fn append(&mut self, other: &Self) {
        if self.rows == 0 {
            self.clone_from(other);
        } else if other.rows > 0 {
            for (column, more) in self.columns.iter_mut().zip(&other.columns) {
                Arc::make_mut(column).extend_from_range(more, 0..other.rows);
            }
            self.rows += other.rows;
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.columns.iter().map(|column| column.memory_bytes()).sum()
    }
}

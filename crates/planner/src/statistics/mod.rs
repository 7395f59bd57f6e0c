//! What a sample of a table's rows says about its columns. These values are stored in the catalog.

mod sample;

use serde::{Deserialize, Serialize};
use stampede_catalog::Table;
use stampede_types::Type;
use stampede_vector::Batch;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    /// The table's size when it was sampled.
    pub rows: f64,
    pub pages: u64,
    /// By position. Columns that were added later have none.
    pub columns: Vec<ColumnStatistics>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnStatistics {
    /// The type of the values here. Once the column has another, they are ignored.
    pub ty: Type,
    pub null_fraction: f64,
    pub width_bytes: u32,
    /// A count, or if negative a fraction of the rows. Zero means unknown.
    pub distinct: f64,
    /// Each with its fraction of all rows, commonest first.
    pub common_values: Vec<(Vec<u8>, f64)>,
    /// Cuts the other values into buckets of equal rows.
    pub histogram: Vec<Vec<u8>>,
    /// Between the order of the values and that of their rows, from -1 to 1.
    pub correlation: f64,
}

impl Statistics {
    pub const SAMPLE_ROWS: usize = 30_000;

    /// `sample` has every column of `table`, for rows that were drawn at random and kept in the table's order.
    pub fn from_sample(table: &Table, sample: &Batch, rows: f64, pages: u64) -> Self {
        let columns = table.columns.iter().zip(&sample.columns);
        Self {
            rows,
            pages,
            columns: columns.map(|(column, values)| sample::summarize(column.ty, values, rows)).collect(),
        }
    }
}

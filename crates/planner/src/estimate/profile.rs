//! A table's size and statistics, as they were when the plan was made.

use std::sync::Arc;

use stampede_plan::{BoundTable, ColumnId};
use stampede_types::Type;

use super::{Distribution, Origins, clamp_rows};
use crate::{ColumnStatistics, Statistics, TableSize, Tables};

pub(crate) const PAGE_BYTES: f64 = 16384.0;
const ROW_HEADER_BYTES: f64 = 12.0;
const SYSTEM_RELATION_SIZE: TableSize = TableSize { pages: 4, rows: Some(200) };

pub(crate) struct Profile {
    pub table: Arc<BoundTable>,
    pub pages: u64,
    pub rows: f64,
    statistics: Option<Arc<Statistics>>,
}

impl Profile {
    pub fn load(table: &Arc<BoundTable>, tables: &dyn Tables) -> Self {
        let (TableSize { pages, rows }, statistics) = match table.table.file {
            Some(_) => (tables.size(&table.table), tables.statistics(&table.table)),
            None if let Some(rows) = tables.transient_rows(&table.table) => {
                (TableSize { pages: 0, rows: Some(rows) }, None)
            }
            None => (SYSTEM_RELATION_SIZE, None),
        };
        let rows = match (rows, &statistics) {
            (Some(rows), _) => rows as f64,
            (None, Some(known)) if known.pages > 0 && known.rows > 0.0 => {
                known.rows * pages as f64 / known.pages as f64
            }
            _ => {
                let widths =
                    table.table.live_columns().map(|(_, column)| f64::from(type_width_bytes(column.ty)));
                pages as f64 * PAGE_BYTES / (ROW_HEADER_BYTES + widths.sum::<f64>())
            }
        };
        Self { table: table.clone(), pages, rows: clamp_rows(rows), statistics }
    }

    /// Whether the table has neither changed much in size nor been sampled again.
    pub fn is_current(&self, tables: &dyn Tables) -> bool {
        let sampled =
            |statistics: &Option<Arc<Statistics>>| statistics.as_ref().map(|it| (it.rows, it.pages));
        let table = &self.table.table;
        table.file.is_none()
            || ((self.pages / 4..=self.pages * 2).contains(&tables.pages(table))
                && sampled(&tables.statistics(table)) == sampled(&self.statistics))
    }

    pub fn column(&self, position: usize) -> Distribution<'_> {
        let column = &self.table.table.columns[position];
        let is_unique = self.table.indexes.iter().any(|bound| {
            let index = &bound.index;
            index.is_unique
                && index.predicate.is_none()
                && index.keys.iter().map(|key| key.column()).eq([Some(position)])
        });
        Distribution::of_column(column, self.rows, is_unique, self.statistics_of(position))
    }

    pub fn width_bytes(&self, position: usize) -> u32 {
        let declared = || type_width_bytes(self.table.table.columns[position].ty);
        self.statistics_of(position).map_or_else(declared, |statistics| statistics.width_bytes)
    }

    fn statistics_of(&self, position: usize) -> Option<&ColumnStatistics> {
        let statistics = self.statistics.as_ref()?.columns.get(position)?;
        (statistics.ty == self.table.table.columns[position].ty).then_some(statistics)
    }
}

impl Origins for Profile {
    fn distribution(&self, column: ColumnId) -> Option<Distribution<'_>> {
        self.table.position_of(column).map(|position| self.column(position))
    }
}

/// The likely width of a value, from its type alone.
pub(crate) fn type_width_bytes(ty: Type) -> u32 {
    const TYPICAL_STRING_BYTES: usize = 32;
    let is_padded = ty.without_modifier() == Type::BPCHAR;
    let varying =
        || ty.max_chars().map(|chars| if is_padded { chars } else { chars.min(TYPICAL_STRING_BYTES) });
    ty.layout().width_bytes().or_else(varying).unwrap_or(TYPICAL_STRING_BYTES) as u32
}

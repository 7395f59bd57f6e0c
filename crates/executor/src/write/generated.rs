//! Computes generated columns.

use stampede_base::Result;
use stampede_eval::{NoSubqueries, Projection};
use stampede_plan::BoundTable;
use stampede_vector::Batch;

use crate::context::Context;

pub(super) struct Generated {
    pub positions: Vec<usize>,
    values: Projection,
}

impl Generated {
    /// For all of the table's generated columns, or those that an update of the columns `changed` affects.
    pub fn compile(table: &BoundTable, changed: Option<&[usize]>) -> Result<Self> {
        let affected = table.rules.generated.iter().filter(|column| {
            let is_input =
                |&it: &usize| it == column.position || column.value.columns().contains(&table.columns[it]);
            changed.is_none_or(|changed| changed.iter().any(is_input))
        });
        Ok(Self {
            positions: affected.clone().map(|column| column.position).collect(),
            values: Projection::compile(
                affected.map(|column| &column.value),
                &table.columns,
                &mut NoSubqueries,
            )?,
        })
    }

    /// `rows` has all of the table's columns.
    #[inline]
    pub fn fill(&self, rows: &mut Batch, context: &Context) -> Result<()> {
        if !self.positions.is_empty() {
            let values = self.values.evaluate(rows, context)?;
            super::overlay(rows, &self.positions, &values);
        }
        Ok(())
    }
}

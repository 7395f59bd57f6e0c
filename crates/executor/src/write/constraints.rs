//! NOT NULL and CHECK.

use std::sync::Arc;

use stampede_base::sqlstate::{CHECK_VIOLATION, NOT_NULL_VIOLATION};
use stampede_base::{Error, Result};
use stampede_catalog::{Generated, Table};
use stampede_eval::{Environment, NoSubqueries, Predicate};
use stampede_plan::{BoundCheck, BoundTable, ColumnId, Expr, ExprOp};
use stampede_types::{Codec, Type};
use stampede_vector::Batch;

use super::RowError;
use crate::context::Context;

/// A longer value is cut short in an error's detail.
const MAX_SHOWN_BYTES: usize = 64;

pub(super) struct Constraints {
    table: Arc<BoundTable>,
    /// A position in the batch, and that column's position in the table.
    not_null: Vec<(usize, usize)>,
    /// A check's name, and the condition under which it is broken.
    checks: Vec<(String, Predicate)>,
}

impl Constraints {
    /// Batches will have the columns `input`, which include those that `checks` read.
    pub fn compile<'a>(
        table: &Arc<BoundTable>,
        checks: impl Iterator<Item = &'a BoundCheck>,
        input: &[ColumnId],
    ) -> Result<Self> {
        let positions =
            input.iter().enumerate().filter_map(|(column, &id)| Some((column, table.position_of(id)?)));
        let mut not_null: Vec<_> =
            positions.filter(|&(_, position)| table.table.columns[position].not_null).collect();
        not_null.sort_by_key(|&(_, position)| position);
        let checks = checks.map(|check| {
            let is_broken = Expr::new(ExprOp::Is(false), [check.condition.clone()], Type::BOOL);
            Ok((check.name.clone(), Predicate::compile(&[is_broken], input, &mut NoSubqueries)?))
        });
        Ok(Self { table: table.clone(), not_null, checks: checks.collect::<Result<_>>()? })
    }

    /// Reports the first row that breaks a constraint. `whole_row` gives a row with all of the table's columns.
    pub fn check(
        &self,
        batch: &Batch,
        whole_row: impl FnOnce(usize) -> Result<Batch>,
        context: &Context,
    ) -> Result<(), RowError> {
        let table = &self.table.table;
        let nulls = self
            .not_null
            .iter()
            .filter_map(|&(column, position)| Some((batch.columns[column].nulls.rows().next()?, position)));
        let mut first = nulls.min().map(|(row, position)| {
            let column = &table.columns[position].name;
            let message = format!(
                "null value in column \"{column}\" of relation \"{}\" violates not-null constraint",
                table.name
            );
            (row, Error::new(NOT_NULL_VIOLATION, message).in_column(column))
        });
        for (name, is_broken) in &self.checks {
            let earlier_rows = batch.slice(0..first.as_ref().map_or(batch.rows, |&(row, _)| row));
            if let Some(&row) = is_broken.select(&earlier_rows, context)?.first() {
                let message =
                    format!("new row for relation \"{}\" violates check constraint \"{name}\"", table.name);
                first = Some((row as usize, Error::new(CHECK_VIOLATION, message).in_constraint(name)));
            }
        }
        let Some((row, error)) = first else { return Ok(()) };
        let detail = failing_row(table, &whole_row(row)?, context)?;
        Err(RowError {
            row: Some(row),
            error: error.detail(detail).in_table(&self.table.schema_name, &table.name),
        })
    }
}

/// The detail of an error about one whole row.
pub(super) fn failing_row(table: &Table, row: &Batch, context: &Context) -> Result<String> {
    let values = table.live_columns().map(|(position, column)| {
        if column.generated == Some(Generated::Virtual) {
            return Ok("virtual".into());
        }
        let Some(value) = row.columns[position].get(0) else { return Ok("null".into()) };
        let text = Codec::new(column.ty).to_text(value, context.host().formats())?;
        Ok(if text.len() > MAX_SHOWN_BYTES {
            format!("{}...", &text[..text.floor_char_boundary(MAX_SHOWN_BYTES)])
        } else {
            text
        })
    });
    Ok(format!("Failing row contains ({}).", values.collect::<Result<Vec<_>>>()?.join(", ")))
}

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
        let error = with_failing_row(error, table, &whole_row(row)?, context)?;
        Err(RowError { row: Some(row), error: error.in_table(&self.table.schema_name, &table.name) })
    }
}

/// Whether an error may show the current role a column of `table` or, with no position, anything of it.
pub(crate) fn may_show(table: &Table, position: Option<usize>, context: &Context) -> bool {
    context.host().access().map_or(true, |access| access.may_read(table.oid, position))
}

/// Gives an error about one whole row the values that the current role may see.
pub(super) fn with_failing_row(error: Error, table: &Table, row: &Batch, context: &Context) -> Result<Error> {
    let shown: Vec<_> = table.live_columns().filter(|&(at, _)| may_show(table, Some(at), context)).collect();
    let names = match shown.iter().map(|(_, column)| &*column.name).collect::<Vec<_>>() {
        _ if may_show(table, None, context) => String::new(),
        names if names.is_empty() => return Ok(error),
        names => format!("({}) = ", names.join(", ")),
    };
    let values = shown.into_iter().map(|(position, column)| {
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
    Ok(error
        .detail(format!("Failing row contains {names}({}).", values.collect::<Result<Vec<_>>>()?.join(", "))))
}

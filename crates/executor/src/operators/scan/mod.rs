//! Reads a relation: page by page, through an index, or from the session.
//!
//! Each way is a source of the columns that the parent and the filter read. The filter is an ordinary one
//! above it, but for the conditions that a sequential scan applies before it reads the other columns.

mod by_index;
mod first_rows;
mod lookup;
mod morsels;
mod page_bounds;
mod search;
mod sequential;
mod sieves;
mod skip;
mod sought;
mod stand_in;
mod system;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use first_rows::FirstRows;
pub(crate) use lookup::{Lookup, LookupPlan};
pub(crate) use morsels::PageMorsels;
pub(crate) use page_bounds::Narrowing;
use stampede_base::{Error, Result, RowId};
use stampede_plan::{BoundTable, ColumnId, ColumnSet, Expr, Node, Scan};
use stampede_storage::{ROW_ID, ROW_WRITER};

use self::sought::is_id_list;
use super::{filter, gate};
use crate::compile::Compiler;
use crate::stream::Operator;

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    scan: &Scan,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let is_sequential = scan.table.table.file.is_some() && scan.access.is_none();
    let mut filter = Cow::from(&scan.filter);
    if is_sequential && filter.iter().any(|it| is_id_list(&scan.table, it)) {
        filter.to_mut().retain(|it| !is_id_list(&scan.table, it));
    }
    let (early, late) =
        filter.split_at(if is_sequential { sequential::count_early(&scan.table, &filter) } else { 0 });
    let mut columns = wanted.to_vec();
    columns.extend(own_columns(&scan.table, late).into_iter().filter(|column| !wanted.contains(column)));
    let source: Arc<dyn Operator> = match &scan.access {
        Some(access) => by_index::compile(compiler, node, &scan.table, access, &columns)?,
        None if is_sequential => sequential::compile(compiler, node, scan, early, &columns)?,
        None => system::compile(compiler, node, scan, &columns)?,
    };
    let source = gate::before_scan(
        source,
        scan.filter.iter().filter(|it| own_columns(&scan.table, [*it]).is_empty()),
    )?;
    if late.is_empty() { Ok(source) } else { filter::over(compiler, node, (source, columns), late, wanted) }
}

/// The columns of `table` that `exprs` read. They may read outer columns too.
fn own_columns<'a>(table: &BoundTable, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<ColumnId> {
    let mut read = ColumnSet::new();
    exprs.into_iter().for_each(|expr| expr.collect_columns(&mut read));
    read.into_iter().filter(|&column| table.has(column)).collect()
}

/// The number by which storage knows `column`, if it is one of `table`'s.
pub(crate) fn stored_column(table: &BoundTable, column: ColumnId) -> Option<usize> {
    match table.position_of(column) {
        None if column == table.row_id => Some(ROW_ID),
        None if Some(column) == table.writer => Some(ROW_WRITER),
        position => position,
    }
}

/// The numbers by which storage knows these columns of `table`.
pub(crate) fn stored_positions(table: &BoundTable, columns: &[ColumnId]) -> Result<Vec<usize>> {
    let position = |&column| {
        stored_column(table, column)
            .ok_or_else(|| Error::internal(format!("{column:?} is not in \"{}\"", table.alias)))
    };
    columns.iter().map(position).collect()
}

/// The given rows of a column of row ids.
fn pick_ids(ids: &[i64], rows: &[u32]) -> Vec<RowId> {
    rows.iter().map(|&row| RowId::from_i64(ids[row as usize])).collect()
}

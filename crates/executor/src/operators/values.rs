//! Rows that are written out in the statement.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::Scalar;
use stampede_plan::{ColumnId, Expr};
use stampede_vector::{Batch, Datum, Layout, Vector};

use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::stream::{Operator, Stream};

struct Values {
    layouts: Vec<Layout>,
    /// Row after row.
    items: Vec<Item>,
    rows: usize,
    /// The columns in the order in which a row's items are evaluated. Volatile ones come last, so that a value
    /// that doesn't fit its column costs no number from a sequence.
    order: Vec<usize>,
    outputs: Vec<usize>,
}

/// Long lists are nearly all constants, which need no compiling.
enum Item {
    Constant(Datum),
    Computed(Box<Scalar>),
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    columns: &[ColumnId],
    rows: &[Vec<Expr>],
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let mut order: Vec<_> = (0..columns.len()).collect();
    order.sort_by_key(|&column| rows.first().is_some_and(|row| row[column].is_volatile()));
    let items = rows.iter().flatten().map(|expr| match expr.as_constant() {
        Some(value) => Ok(Item::Constant(value.clone())),
        None => Scalar::compile(expr, compiler).map(|scalar| Item::Computed(Box::new(scalar))),
    });
    Ok(Arc::new(Values {
        items: items.collect::<Result<_>>()?,
        layouts: columns.iter().map(|&column| compiler.type_of(column).layout()).collect(),
        rows: rows.len(),
        order,
        outputs: positions(wanted.iter().copied(), columns)?,
    }))
}

impl Operator for Values {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        Ok(Box::new(ValuesStream { values: self, next_row: 0, context: context.clone() }))
    }
}

struct ValuesStream {
    values: Arc<Values>,
    next_row: usize,
    context: Context,
}

impl Stream for ValuesStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let Values { layouts, items, order, outputs, .. } = &*self.values;
        let rows = (self.values.rows - self.next_row).min(wanted).min(self.context.settings().batch_rows);
        if rows == 0 {
            return Ok(None);
        }
        let mut columns: Vec<_> = layouts.iter().map(|&layout| Vector::with_capacity(layout, rows)).collect();
        for (row, &column) in (self.next_row..).take(rows).flat_map(|row| std::iter::repeat(row).zip(order)) {
            match &items[row * layouts.len() + column] {
                Item::Constant(value) => columns[column].push(value.bytes()),
                Item::Computed(scalar) => columns[column].push(scalar.evaluate(&self.context)?.get(0)),
            }
        }
        self.next_row += rows;
        Ok(Some(Batch::new(columns, rows).project(outputs.iter().copied())))
    }
}

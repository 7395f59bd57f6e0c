//! Expressions as SQL text, worded as PostgreSQL's `pg_get_expr` words them.
//!
//! The text is also the stored form of defaults, checks and index expressions, so it must bind back to the same
//! expression in any session. Every operation has its own parentheses, and every constant shows its type.

mod call;
mod constant;
mod printer;
mod spelled;

use std::sync::Arc;

pub(crate) use printer::{Meaning, Names, Printer};
use stampede_base::{Error, Result};
use stampede_types::{Formats, RelationNames};

use crate::{ColumnId, Columns, Expr, Subquery};

/// The text to keep in the catalog. `relations` must give qualified names; without it a `regclass` is a number.
pub fn stored(expr: &Expr, columns: &Columns, relations: Option<Arc<dyn RelationNames>>) -> Result<String> {
    display(expr, columns, &Formats { relations, ..Formats::default() })
}

/// The same for an expression over several rows.
pub fn stored_qualified(expr: &Expr, columns: &Columns) -> Result<String> {
    Printer::new(&Qualified(columns), &Formats::default())
        .text_of(|printer| printer.expr(expr.without_implicit_casts()))
}

/// The same for an operand, whose own implicit casts show too.
pub fn stored_in_full(expr: &Expr, columns: &Columns) -> Result<String> {
    Printer::new(columns, &Formats::default()).text_of(|printer| printer.expr(expr))
}

/// The text to show in a session that has `formats`.
pub fn display(expr: &Expr, columns: &Columns, formats: &Formats) -> Result<String> {
    Printer::new(columns, formats).text_of(|printer| printer.expr(expr.without_implicit_casts()))
}

/// The columns of one table, which need no qualifier.
impl Names for Columns {
    fn meaning(&self, column: ColumnId) -> Meaning<'_> {
        Meaning::Named { qualifier: None, name: self[column].name.as_deref().unwrap_or("?column?") }
    }

    fn subplan(&self, _: &Subquery) -> Result<String> {
        Err(Error::internal("a subquery has no stored form"))
    }
}

struct Qualified<'a>(&'a Columns);

impl Names for Qualified<'_> {
    fn meaning(&self, column: ColumnId) -> Meaning<'_> {
        let column = &self.0[column];
        Meaning::Named {
            qualifier: column.qualifier.as_deref(),
            name: column.name.as_deref().unwrap_or("?column?"),
        }
    }

    fn subplan(&self, subquery: &Subquery) -> Result<String> {
        self.0.subplan(subquery)
    }
}

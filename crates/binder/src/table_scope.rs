//! Binds expressions over one table, outside any query.

use std::sync::Arc;

use stampede_base::sqlstate::{DATATYPE_MISMATCH, INVALID_OBJECT_DEFINITION};
use stampede_base::{Error, Result};
use stampede_catalog::{Column, Index, Table};
use stampede_functions::Volatility;
use stampede_functions::cast::{Context, find_unchecked};
use stampede_plan::{BoundTable, Columns, Expr, ExprOp, Then};
use stampede_syntax::ast;
use stampede_types::SortOrder;

use crate::binder::Binder;
use crate::clause::Clause;
use crate::expr::checked;
use crate::range::Range;
use crate::scope::Level;
use crate::{Parameters, Resolver};

/// What a condition over a table's row is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Check,
    IndexPredicate,
    CopyFilter,
}

/// Binds expressions over one table, for DDL, COPY and index builds. The table need not be in the catalog yet.
pub struct TableScope<'a> {
    binder: Binder<'a>,
    table: Arc<BoundTable>,
}

impl<'a> TableScope<'a> {
    /// Binds the table's checks and `indexes` at once.
    pub fn new(resolver: &'a dyn Resolver, table: Arc<Table>, indexes: Vec<Arc<Index>>) -> Result<Self> {
        let mut binder = Binder::new(resolver, Parameters::None);
        binder.inlined_calls = None;
        let table = binder.target_table(&table, &table.name, indexes)?;
        binder.levels.push(Level { ranges: vec![Range::of_table(&table)], ..Level::default() });
        Ok(Self { binder, table })
    }

    pub fn table(&self) -> &Arc<BoundTable> {
        &self.table
    }

    pub fn columns(&self) -> &Columns {
        &self.binder.columns
    }

    pub fn into_columns(self) -> Columns {
        self.binder.columns
    }

    pub fn condition(&mut self, expr: &ast::Expr, purpose: Condition) -> Result<Expr> {
        let (clause, construct) = match purpose {
            Condition::Check => (Clause::Check, "CHECK"),
            Condition::IndexPredicate => (Clause::IndexPredicate, "WHERE"),
            Condition::CopyFilter => (Clause::CopyFilter, "WHERE"),
        };
        let condition = self.binder.condition_in(clause, expr, construct)?;
        if purpose == Condition::IndexPredicate {
            require_immutable(&condition, "predicate")?;
        }
        self.without_row_id(condition)
    }

    pub fn index_key(&mut self, key: &ast::IndexKey) -> Result<(Expr, SortOrder)> {
        let (expr, order) = self.binder.index_key(key)?;
        require_immutable(&expr, "expression")?;
        Ok((self.without_row_id(expr)?, order))
    }

    pub fn new_default(&mut self, expr: &ast::Expr, column: &Column) -> Result<Expr> {
        let term = self.binder.expr_in(Clause::Default, expr)?;
        self.binder.assign_to_column(term, column, "default expression")
    }

    /// Binds the expression of a generated column.
    pub fn generation(&mut self, expr: &ast::Expr, column: &Column) -> Result<Expr> {
        let term = self.binder.expr_in(Clause::Generation, expr)?;
        let value = self.binder.assign_to_column(term, column, "default expression")?;
        let read = value.columns().into_iter().filter_map(|id| self.table.position_of(id));
        let error = if let Some(other) =
            read.map(|at| &self.table.table.columns[at]).find(|it| it.generated.is_some())
        {
            let message =
                format!("cannot use generated column \"{}\" in column generation expression", other.name);
            Error::new(INVALID_OBJECT_DEFINITION, message)
                .detail("A generated column cannot reference another generated column.")
        } else if !is_immutable(&value) {
            Error::new(INVALID_OBJECT_DEFINITION, "generation expression is not immutable")
        } else {
            return self.without_row_id(value);
        };
        Err(error)
    }

    /// Binds a trigger's WHEN clause. Also gives the mentions that are its `old` and `new`.
    pub fn trigger_condition(&mut self, expr: &ast::Expr) -> Result<(Expr, [BoundTable; 2])> {
        let [old, new] = ["old", "new"].map(|alias| self.binder.bare_table(&self.table.table, alias));
        let condition = self.binder.trigger_condition(expr, &old, &new)?;
        if [&old, &new].iter().any(|version| condition.columns().contains(&version.row_id)) {
            return Err(Error::unsupported("a system column in this expression"));
        }
        Ok((condition, [old, new]))
    }

    /// Binds the USING of ALTER COLUMN TYPE. `column` has the new type.
    pub fn transform(&mut self, expr: &ast::Expr, column: &Column) -> Result<Expr> {
        let term = self.binder.expr_in(Clause::Transform, expr)?;
        self.binder.assign(term, column.ty, |_, to| {
            let message = format!(
                "result of USING clause for column \"{}\" cannot be cast automatically to type {to}",
                column.name
            );
            Error::new(DATATYPE_MISMATCH, message).hint("You might need to add an explicit cast.")
        })
    }

    /// A column's stored default, or NULL.
    pub fn default_of(&mut self, position: usize) -> Result<Expr> {
        self.binder.default_of(&self.table.table.columns[position])
    }

    /// Binds SQL text from the catalog.
    pub fn stored(&mut self, sql: &str) -> Result<Expr> {
        self.binder.stored(sql, Some(&self.table), None)
    }

    /// Binds SQL text over one column, which `value` then stands for.
    pub fn stored_over(&mut self, sql: &str, column: Column, value: Expr) -> Result<Expr> {
        let none = Default::default();
        let table = self
            .binder
            .bare_table(&Arc::new(Table { columns: vec![column], ..Table::new(none, none, "", none) }), "");
        let body = self.binder.stored(sql, Some(&table), None)?;
        let ty = body.ty;
        Ok(Expr::new(ExprOp::Let(table.columns[0]), [value, body], ty))
    }

    /// A column of the table, with the domains in it enforced.
    pub fn checked_column(&self, position: usize) -> Expr {
        let (value, ty) = (self.table.column_expr(position), self.table.table.columns[position].ty);
        if ty.holds_domain() { checked(value, ty, Context::Assignment) } else { value }
    }

    /// These expressions are evaluated before a row has an id.
    fn without_row_id(&self, expr: Expr) -> Result<Expr> {
        if expr.columns().contains(&self.table.row_id) {
            return Err(Error::unsupported("a system column in this expression"));
        }
        Ok(expr)
    }
}

/// A domain's constraints may change, but they change no value.
fn is_immutable(expr: &Expr) -> bool {
    let mut unchecked = expr.clone();
    unchecked.rewrite(&mut |expr| {
        if let ExprOp::Cast { cast, .. } = &mut expr.op
            && expr.ty.holds_domain()
        {
            *cast = find_unchecked(expr.args[0].ty, expr.ty, Context::Explicit).unwrap_or(*cast);
        }
        Then::Descend
    });
    unchecked.effects().volatility == Volatility::Immutable
}

fn require_immutable(expr: &Expr, part: &str) -> Result<()> {
    if is_immutable(expr) {
        return Ok(());
    }
    Err(Error::new(INVALID_OBJECT_DEFINITION, format!("functions in index {part} must be marked IMMUTABLE")))
}

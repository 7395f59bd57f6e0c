//! A mention of a table, and the expressions that are stored with one.

use std::sync::Arc;

use stampede_base::sqlstate::{
    DATATYPE_MISMATCH, INVALID_OBJECT_DEFINITION, OBJECT_NOT_IN_PREREQUISITE_STATE,
};
use stampede_base::{Error, Result};
use stampede_catalog::{Column, Index, KeySource, Object, Table, Validity};
use stampede_functions::Volatility;
use stampede_functions::cast::{Context, find_unchecked};
use stampede_plan::{BoundCheck, BoundIndex, BoundTable, Columns, Expr, ExprOp, Then};
use stampede_syntax::ast;
use stampede_types::{Collation, SortOrder, Type};

use crate::binder::{Binder, id_of};
use crate::clause::Clause;
use crate::expr::{checked, resolve_collation};
use crate::privileges::Reader;
use crate::scope::{Level, Range};
use crate::stored::Naming;
use crate::variables::Outside;
use crate::{Intent, Parameters, Resolver};

impl Binder<'_> {
    /// A mention with columns of its own, and nothing bound to them.
    pub fn bare_table(&mut self, table: &Arc<Table>, alias: &str) -> BoundTable {
        let mut column =
            |name: &str, ty, collation| id_of(&self.named_column(Some(alias), name, ty, collation));
        BoundTable {
            columns: table.columns.iter().map(|it| column(&it.name, it.ty, it.collation)).collect(),
            row_id: column("ctid", Type::TID, Collation::Default),
            writer: None,
            table: table.clone(),
            schema_name: self.resolver.schema_name(table.schema),
            alias: alias.into(),
            indexes: Vec::new(),
            checks: Vec::new(),
            rules: Default::default(),
        }
    }

    /// A mention whose rows are read or deleted.
    pub fn source_table(&mut self, table: &Arc<Table>, alias: &str) -> Result<Arc<BoundTable>> {
        let mut bound = self.bare_table(table, alias);
        self.add_writer(&mut bound);
        bound.indexes = self.indexes(&bound, self.resolver.indexes(table.oid))?;
        Ok(Arc::new(bound))
    }

    /// Gives a mention of rows that are stored already their column `xmin`.
    pub fn add_writer(&mut self, bound: &mut BoundTable) {
        let column = |_| id_of(&self.named_column(Some(&bound.alias), "xmin", Type::XID, Collation::Default));
        bound.writer = bound.table.file.map(column);
    }

    /// A mention that names the rows being written.
    pub fn target_table(
        &mut self,
        table: &Arc<Table>,
        alias: &str,
        indexes: Vec<Arc<Index>>,
    ) -> Result<Arc<BoundTable>> {
        let mut bound = self.bare_table(table, alias);
        bound.indexes = self.indexes(&bound, indexes)?;
        for check in table.checks.iter().filter(|check| check.validity != Validity::NotEnforced) {
            let condition = self.stored(&check.condition, Some(&bound), Some(Type::BOOL))?;
            bound.checks.push(BoundCheck { name: check.name.clone(), condition });
        }
        bound.checks.sort_by(|a, b| a.name.cmp(&b.name));
        bound.rules = self.write_rules(&bound)?;
        Ok(Arc::new(bound))
    }

    /// A generated column gets its value later, from the whole row.
    pub fn default_of(&mut self, column: &Column) -> Result<Expr> {
        if column.generated.is_some() || column.is_dropped {
            return Ok(Expr::null(column.ty));
        }
        let domain = column.ty.defined_by().filter(|_| column.ty.is_domain());
        let domain = domain.map(|oid| self.resolver.object(oid, Intent::Read)).transpose()?;
        // A domain's constraints hold for a NULL default too.
        let inherited = match &domain {
            Some(Object::Type(it)) => it.domain().map(|domain| domain.default.as_deref().unwrap_or("NULL")),
            _ => None,
        };
        column
            .default
            .as_deref()
            .or(inherited)
            .map_or(Ok(Expr::null(column.ty)), |sql| self.stored(sql, None, Some(column.ty)))
    }

    fn indexes(&mut self, table: &BoundTable, indexes: Vec<Arc<Index>>) -> Result<Vec<BoundIndex>> {
        let mut bind = |index: Arc<Index>| {
            if index.is_outdated() {
                return Err(Error::new(
                    OBJECT_NOT_IN_PREREQUISITE_STATE,
                    format!("index \"{}\" was built by another version of its collation", index.name),
                )
                .hint("Please REINDEX it."));
            }
            let keys = index.keys.iter().map(|key| match &key.source {
                KeySource::Column(position) => Ok(table.column_expr(*position)),
                KeySource::Expression(sql) => self.stored(sql, Some(table), Some(key.ty)),
            });
            let keys = keys.collect::<Result<_>>()?;
            let predicate =
                index.predicate.as_ref().map(|sql| self.stored(sql, Some(table), Some(Type::BOOL)));
            Ok(BoundIndex { keys, predicate: predicate.transpose()?, index })
        };
        indexes.into_iter().map(&mut bind).collect()
    }

    /// Binds SQL text from the catalog, out of sight of the statement's own names.
    pub fn stored(&mut self, sql: &str, table: Option<&BoundTable>, ty: Option<Type>) -> Result<Expr> {
        let ranges = table.map(|table| Range::of_table(&Arc::new(table.clone()))).into_iter().collect();
        let levels = vec![Level { ranges, clause: Clause::Check, ..Level::default() }];
        self.apart(levels, Naming::Current, Outside::None, |binder| {
            let term = binder
                .as_reader(Reader::Nobody, |binder| binder.expr(&stampede_syntax::parse_expression(sql)?))?;
            let mismatch = |from, to| Error::internal(format!("stored expression is {from}, not {to}"));
            match ty {
                Some(ty) => binder.assign(term, ty, mismatch),
                None => binder.resolved(term),
            }
        })
    }

    /// Binds a key of CREATE INDEX or of ON CONFLICT.
    pub fn index_key(&mut self, key: &ast::IndexKey) -> Result<(Expr, SortOrder)> {
        let term = self.expr_in(Clause::IndexKey, &key.expr)?;
        let mut expr = self.resolved(term)?;
        let collation = match &key.collation {
            Some(name) => resolve_collation(name, expr.ty)?.in_force(expr.ty),
            None => self.collation_of([&expr])?,
        };
        if matches!(expr.op, ExprOp::Collate(_)) {
            expr = expr.args.remove(0);
        }
        let descending = key.descending.unwrap_or(false);
        Ok((expr, SortOrder { descending, nulls_first: key.nulls_first.unwrap_or(descending), collation }))
    }
}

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
        let condition = self.binder.in_clause(clause, |binder| binder.condition(expr, construct))?;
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

//! A mention of a table, and the expressions that are stored with one.

use std::sync::Arc;

use stampede_base::sqlstate::OBJECT_NOT_IN_PREREQUISITE_STATE;
use stampede_base::{Error, Result};
use stampede_catalog::{Column, Index, KeySource, Object, Table, Validity};
use stampede_functions::Function;
use stampede_plan::{BoundCheck, BoundIndex, BoundTable, Expr, ExprOp, Then};
use stampede_syntax::ast;
use stampede_types::{Collation, SortOrder, Type};

use crate::Intent;
use crate::binder::{Binder, id_of};
use crate::clause::Clause;
use crate::expr::resolve_collation;
use crate::privileges::Reader;
use crate::range::Range;
use crate::scope::Level;
use crate::stored::Naming;
use crate::variables::Outside;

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
        let sql = column.default.as_deref().or(inherited);
        let mut default =
            sql.map_or(Ok(Expr::null(column.ty)), |sql| self.stored(sql, None, Some(column.ty)))?;
        if column.identity.is_some() {
            default.rewrite(&mut |expr| {
                if let ExprOp::Call(routine) = &mut expr.op {
                    routine.function = Function::next_identity();
                }
                Then::Descend
            });
        }
        Ok(default)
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

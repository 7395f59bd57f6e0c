//! INSERT, UPDATE and DELETE.

mod assignment;
mod conflict;
mod insert;

use std::sync::Arc;

use stampede_base::sqlstate::WRONG_OBJECT_TYPE;
use stampede_base::{Error, Result};
use stampede_catalog::Table;
use stampede_plan::{BoundTable, Delete, Expr, Node, Operator, Update};
use stampede_syntax::ast;

use crate::Intent;
use crate::binder::{Binder, Relation};
use crate::clause::Clause;
use crate::query::{Source, Stack, recheck};
use crate::scope::Range;

/// The versions of a changed row that RETURNING can name. One that is absent reads as NULLs.
struct Versions<'a> {
    old: Option<&'a Arc<BoundTable>>,
    new: Option<&'a Arc<BoundTable>>,
}

impl Binder<'_> {
    pub fn update(&mut self, update: &ast::Update) -> Result<Relation> {
        let (source, rows) = self.rows_to_change(&update.table, &update.from, update.filter.as_ref())?;
        let assignments = self.assignments(&source.table, &update.assignments)?;
        let target =
            self.target_table(&source.table, &source.alias, self.resolver.indexes(source.table.oid))?;
        let recheck = recheck(rows.conditions, &[&source]);
        let node = rows.node.then(Operator::Update(Update {
            source: source.clone(),
            target: target.clone(),
            assignments,
            recheck,
        }));
        self.level().ranges[0] = Range::of_table(&target);
        self.returning(node, &update.returning, Versions { old: Some(&source), new: Some(&target) })
    }

    pub fn delete(&mut self, delete: &ast::Delete) -> Result<Relation> {
        let (source, rows) = self.rows_to_change(&delete.table, &delete.using, delete.filter.as_ref())?;
        let recheck = recheck(rows.conditions, &[&source]);
        let node = rows.node.then(Operator::Delete(Delete { source: source.clone(), recheck }));
        self.returning(node, &delete.returning, Versions { old: Some(&source), new: None })
    }

    /// The table that a statement writes, and the name that it goes by.
    fn table_to_write<'t>(&mut self, written: &'t ast::TableRef) -> Result<(Arc<Table>, &'t str)> {
        let table = self
            .resolver
            .table(&written.name, Intent::Write)
            .map_err(|error| error.at(written.name.offset))?;
        if table.file.is_none() {
            return Err(Error::new(
                WRONG_OBJECT_TYPE,
                format!("cannot change system relation \"{}\"", table.name),
            ));
        }
        Ok((table, written.alias.as_ref().map_or(&written.name.name, |alias| &alias.name.name)))
    }

    fn rows_to_change(
        &mut self,
        table: &ast::TableRef,
        from: &[ast::FromItem],
        filter: Option<&ast::Expr>,
    ) -> Result<(Arc<BoundTable>, Source)> {
        let (table, alias) = self.table_to_write(table)?;
        let source = self.source_table(&table, alias)?;
        self.level().add(Range::of_table(&source))?;
        // Not even a LATERAL item may read the table that is being changed.
        let rows = self.hiding_ranges(1, |binder| binder.from(Some(Source::scan(&source)), from, &[]))?;
        Ok((source, self.filtered(rows, filter, true)?))
    }

    /// The level's first range is the written table.
    fn returning(
        &mut self,
        node: Node,
        returning: &ast::Returning,
        versions: Versions<'_>,
    ) -> Result<Relation> {
        if returning.targets.is_empty() {
            return Ok(Relation { node, fields: Vec::new() });
        }
        for (default, alias, version) in
            [("old", &returning.old_alias, versions.old), ("new", &returning.new_alias, versions.new)]
        {
            let level = self.level();
            if alias.is_none() && level.ranges.iter().any(|range| range.alias.as_deref() == Some(default)) {
                continue;
            }
            let range = version.map_or_else(|| absent(&level.ranges[0]), Range::of_table);
            let alias = Some(alias.as_ref().map_or(default, |alias| &alias.name).to_owned());
            level.add(Range { alias, offers_columns: false, is_nullable: true, ..range })?;
        }
        let mut fields = self.in_clause(Clause::Returning, |binder| binder.targets(&returning.targets))?;
        let mut stack = Stack::new(node);
        self.project(&mut stack, &mut fields)?;
        Ok(Relation { node: stack.finish(), fields })
    }
}

/// A range with the fields of `model`, all NULL.
fn absent(model: &Range) -> Range {
    let mut fields = model.fields.clone();
    fields.iter_mut().for_each(|field| field.value = Expr::null(field.value.ty));
    Range::new(None, fields)
}

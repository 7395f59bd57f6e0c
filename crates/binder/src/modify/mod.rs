//! INSERT, UPDATE, DELETE and MERGE.

mod assignment;
mod conflict;
mod insert;
mod merge;
mod rules;
mod updatable;
mod view;
mod written;

use std::sync::Arc;

use stampede_base::Result;
use stampede_catalog::TriggerEvent;
use stampede_plan::{BoundTable, Delete, Expr, ExprOp, MergeAction, Node, Operator, Update};
use stampede_syntax::ast;
use stampede_types::Type;
pub use updatable::takes_writes;
pub use view::why_not_updatable;

use self::written::Written;
use crate::binder::{Binder, Relation};
use crate::clause::Clause;
use crate::query::{Source, Stack, recheck};
use crate::range::{Field, Range, Version};

/// The versions of a changed row that RETURNING can name. One that is absent reads as NULLs.
enum Versions<'a> {
    /// `old` is the row that ON CONFLICT found.
    Inserted {
        old: Option<&'a Arc<BoundTable>>,
        new: &'a Arc<BoundTable>,
    },
    Updated {
        old: &'a Arc<BoundTable>,
        new: &'a Arc<BoundTable>,
    },
    Deleted(&'a Arc<BoundTable>),
    /// Either may be NULL in any row.
    Merged {
        old: &'a Arc<BoundTable>,
        new: &'a Arc<BoundTable>,
    },
}

impl Binder<'_> {
    pub fn update(&mut self, update: &ast::Update) -> Result<Relation> {
        let written = &self.written(&update.table, &[TriggerEvent::Update], false)?;
        let source = self.source_table(&written.table, &written.alias)?;
        let rows = self.rows_to_change(written, &source, &update.from, update.filter.as_ref())?;
        let (assignments, target) =
            (self.assignments(written, &update.assignments)?, self.new_rows(written)?);
        let node = if written.instead.is_some() {
            self.instead(rows.node, [&source, &target], MergeAction::Update(assignments))
        } else {
            let recheck = recheck(rows.conditions, &[&source]);
            rows.node.then(Operator::Update(Update {
                source: source.clone(),
                target: target.clone(),
                assignments,
                recheck,
            }))
        };
        let node = self.checking_options(node, written, &target)?;
        self.returning(node, &update.returning, written, Versions::Updated { old: &source, new: &target })
    }

    pub fn delete(&mut self, delete: &ast::Delete) -> Result<Relation> {
        let written = &self.written(&delete.table, &[TriggerEvent::Delete], false)?;
        let mut source = self.new_rows(written)?;
        self.add_writer(Arc::make_mut(&mut source));
        let rows = self.rows_to_change(written, &source, &delete.using, delete.filter.as_ref())?;
        let node = if written.instead.is_some() {
            let target = self.new_rows(written)?;
            self.instead(rows.node, [&source, &target], MergeAction::Delete)
        } else {
            let recheck = recheck(rows.conditions, &[&source]);
            rows.node.then(Operator::Delete(Delete { source: source.clone(), recheck }))
        };
        self.returning(node, &delete.returning, written, Versions::Deleted(&source))
    }

    fn rows_to_change(
        &mut self,
        written: &Written,
        source: &Arc<BoundTable>,
        from: &[ast::FromItem],
        filter: Option<&ast::Expr>,
    ) -> Result<Source> {
        let existing = self.existing_rows(written, source.clone())?;
        // Not even a LATERAL item may read the table that is being changed.
        let rows = self.hiding_ranges(1, |binder| binder.from(Some(existing), from, &[]))?;
        self.filtered(rows, filter, true)
    }

    /// The level's first range stands for the written table.
    fn returning(
        &mut self,
        node: Node,
        returning: &ast::Returning,
        written: &Written,
        versions: Versions<'_>,
    ) -> Result<Relation> {
        if returning.targets.is_empty() {
            return Ok(Relation { node, fields: Vec::new() });
        }
        let (old, new) = match versions {
            Versions::Inserted { old, new } => (old, Some(new)),
            Versions::Deleted(old) => (Some(old), None),
            Versions::Updated { old, new } | Versions::Merged { old, new } => (Some(old), Some(new)),
        };
        let conflict = old.filter(|_| matches!(versions, Versions::Inserted { .. })).map(|old| old.row_id);
        let mut seen =
            |version: Option<_>| version.map(|it| self.seen(written, it).map(|(range, _)| range)).transpose();
        let (old, new) =
            (seen(old)?, seen(new)?.map(|range| Range { version: Version::Written { conflict }, ..range }));
        let level = self.level();
        if let Some(latest) = new.as_ref().or(old.as_ref()) {
            level.ranges[0] = latest.clone();
        }
        if let (Versions::Merged { new, .. }, Some(old)) = (&versions, &old) {
            show_deleted(&mut level.ranges[0], old, new);
            level.ranges.rotate_left(1);
        }
        let model = new.as_ref().or(old.as_ref()).map_or_else(|| Range::new(None, Vec::new()), Range::clone);
        for (default, alias, version) in
            [("old", &returning.old_alias, old), ("new", &returning.new_alias, new)]
        {
            if alias.is_none() && level.ranges.iter().any(|range| range.alias.as_deref() == Some(default)) {
                continue;
            }
            let range = version.unwrap_or_else(|| absent(&model));
            let alias = Some(alias.as_ref().map_or(default, |alias| &alias.name).to_owned());
            level.add(Range { alias, offers_columns: false, is_nullable: true, ..range })?;
        }
        let mut fields = self.in_clause(Clause::Returning, |binder| binder.targets(&returning.targets))?;
        let mut stack = Stack::new(node);
        self.project(&mut stack, &mut fields)?;
        Ok(Relation { node: stack.finish(), fields })
    }
}

/// Gives `latest` the values of `old` where MERGE left no `new` row.
fn show_deleted(latest: &mut Range, old: &Range, new: &BoundTable) {
    let is_deleted = Expr::column(new.row_id, Type::TID).tested_for_null();
    for (field, old) in latest.fields.iter_mut().zip(&old.fields) {
        field.value = Expr::new(
            ExprOp::Case,
            [is_deleted.clone(), old.value.clone(), field.value.clone()],
            old.value.ty,
        );
    }
}

/// A range with the fields of `model`, all NULL.
fn absent(model: &Range) -> Range {
    let nulls = model.fields.iter().map(|field| Field { value: Expr::null(field.value.ty), ..field.clone() });
    Range { fields: nulls.collect(), version: Version::Absent, ..model.clone() }
}

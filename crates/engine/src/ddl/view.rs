//! CREATE VIEW, and what views ask of the tables under them.

use std::collections::HashSet;
use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Oid, Result};
use stampede_binder::why_not_updatable;
use stampede_catalog::{Column, Namespace, Object, References, TriggerEvent, View};
use stampede_locks::Mode;
use stampede_plan::Plan;
use stampede_syntax::ast::{self, AlterAction, ColumnChange, ObjectKind, Persistence};

use super::options::{VIEW_OPTIONS, new_options, reset_options, set_options};
use super::table::check_storable;
use super::{Ddl, is_not_a, notify};

impl Ddl<'_> {
    pub(super) fn create_view(&self, create: &ast::CreateView) -> Result<()> {
        let options = new_options(&create.options, VIEW_OPTIONS)?;
        if create.persistence == Persistence::Unlogged {
            return Err(Error::new(
                SYNTAX_ERROR,
                "views cannot be unlogged because they do not have storage",
            ));
        }
        let mut references = References::default();
        let query = ast::Statement::Query(Box::new(create.query.clone()));
        let plan = stampede_binder::bind_definition(&query, &self.names, None, &mut references)?;
        let (mut columns, mut triggers) = (columns_of(create, &plan)?, Vec::new());
        let mut persistence = create.persistence;
        if self.hold_all(references.objects())? && persistence == Persistence::Permanent {
            notify(format!("view \"{}\" will be a temporary view", create.name.name));
            persistence = Persistence::Temporary;
        }
        let schema = self.schema_for(&create.name, persistence)?;
        let (name, is_temporary) = (create.name.name.clone(), schema.is_temporary());
        let existing =
            self.catalog.find(Namespace::Relations(schema.oid()), &name).filter(|_| create.or_replace);
        let existing = existing.map(|it| self.lock_owned(&it, Mode::AccessExclusive)).transpose()?;
        let owner = existing.as_ref().and_then(Object::owner).unwrap_or(self.catalog.role().oid);
        let kept = existing.as_ref().map_or(columns.len(), |old| old.columns().len());
        let oid = match existing {
            Some(Object::View(old)) if is_temporary || persistence == Persistence::Permanent => {
                for (new, old) in columns.iter_mut().zip(&old.columns) {
                    (new.oid, new.default) = (old.oid, old.default.clone());
                }
                triggers.clone_from(&old.triggers);
                check_replaces(&old.columns, &columns).map(|()| old.oid)?
            }
            Some(other) if !matches!(other, Object::View(_)) => {
                return Err(is_not_a(ObjectKind::View, &other));
            }
            _ => self.place(&create.name, persistence, false).and_then(|_| self.catalog.new_oid())?,
        };
        let (schema, sql) = (schema.oid(), create.sql.clone());
        let view =
            View { oid, schema, name, owner, is_temporary, columns, sql, references, options, triggers };
        // The view's row type gains the columns that a replacement adds, and tables may store values of it.
        let (columns, added) = (view.columns.clone(), kept..view.columns.len());
        added.clone().try_for_each(|at| self.hold_definitions(&columns[at], oid, is_temporary))?;
        self.put_view(view)?;
        added.into_iter().try_for_each(|position| self.reshape_values(oid, &columns, position))
    }

    /// The actions of ALTER VIEW that change its options or a default.
    pub(super) fn alter_view(&self, view: &View, action: &AlterAction) -> Result<()> {
        let mut view = view.clone();
        match action {
            AlterAction::SetOptions(given) => set_options(&mut view.options, given, VIEW_OPTIONS)?,
            AlterAction::ResetOptions(given) => reset_options(&mut view.options, given)?,
            AlterAction::AlterColumn { name, change } => {
                let position = view.as_table().find_column(&name.name)?;
                let column = &mut view.columns[position];
                column.default = if let ColumnChange::SetDefault(expr) = change {
                    self.default_text(expr, column)?
                } else {
                    None
                };
            }
            _ => {}
        }
        self.put_view(view)
    }

    fn put_view(&self, view: View) -> Result<()> {
        let view = Arc::new(view);
        if view.options.contains_key("check_option")
            && let Some(reason) = why_not_updatable(&view, TriggerEvent::Update, &self.names)?
        {
            let message = "WITH CHECK OPTION is supported only on automatically updatable views";
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message).hint(reason));
        }
        self.catalog.put(Object::View(view));
        Ok(())
    }

    pub(super) fn rename_view_column(&self, view: &View, from: &str, to: &str) -> Result<()> {
        let mut view = view.clone();
        if view.columns.iter().any(|column| column.name == to) {
            let message = format!("column \"{to}\" of relation \"{}\" already exists", view.name);
            return Err(Error::new(DUPLICATE_COLUMN, message));
        }
        let column = view.columns.iter_mut().find(|column| column.name == from);
        column
            .ok_or_else(|| Error::new(UNDEFINED_COLUMN, format!("column \"{from}\" does not exist")))?
            .name = to.into();
        self.catalog.put(Object::View(Arc::new(view)));
        Ok(())
    }

    /// Keeps the objects that a new one rests on from being dropped meanwhile. Says whether any is temporary.
    pub(super) fn hold_all(&self, objects: impl IntoIterator<Item = Oid>) -> Result<bool> {
        objects.into_iter().try_fold(false, |has_temporary, oid| {
            let held = self.catalog.lock_found(self.catalog.get(oid), Mode::AccessShare)?;
            let gone = || Error::new(UNDEFINED_OBJECT, format!("object with OID {oid} does not exist"));
            Ok(has_temporary | held.ok_or_else(gone)?.is_temporary())
        })
    }

    /// The views and functions that read a column.
    pub(super) fn readers_of(&self, table: Oid, position: usize) -> Vec<Object> {
        let reads_it =
            |it: &&Object| it.references().is_some_and(|it| it.columns.contains(&(table, position)));
        self.catalog.current().dependents(table).filter(reads_it).cloned().collect()
    }

    pub(super) fn check_type_may_change(&self, table: Oid, position: usize, column: &str) -> Result<()> {
        let readers = self.readers_of(table, position);
        let Some(reader) = readers.first() else { return Ok(()) };
        let (kind, part) = match reader {
            Object::View(_) | Object::Table(_) => ("view or rule", "rule _RETURN on "),
            _ => ("function or procedure", ""),
        };
        Err(Error::new(FEATURE_NOT_SUPPORTED, format!("cannot alter type of a column used by a {kind}"))
            .detail(format!("{part}{} depends on column \"{column}\"", self.describe(reader))))
    }
}

fn columns_of(create: &ast::CreateView, plan: &Plan) -> Result<Vec<Column>> {
    let outputs = plan.outputs.as_deref().unwrap_or_default();
    let mut tables = create.query.with.iter().flat_map(|with| &with.tables);
    if tables.any(|table| !matches!(table.statement, ast::Statement::Query(_))) {
        return Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            "views must not contain data-modifying statements in WITH",
        ));
    } else if create.columns.len() > outputs.len() {
        return Err(Error::new(SYNTAX_ERROR, "CREATE VIEW specifies more column names than columns"));
    }
    let (mut columns, mut names) = (Vec::new(), HashSet::new());
    for (position, output) in outputs.iter().enumerate() {
        let name = create.columns.get(position).map_or(&output.name, |given| &given.name);
        if !names.insert(name) {
            return Err(Column::listed_twice(name));
        }
        let column = Column { collation: output.collation, ..Column::new(name, output.ty) };
        check_storable(&column)?;
        columns.push(column);
    }
    Ok(columns)
}

/// Other views may read the old columns, so a replacement can only add to them.
fn check_replaces(old: &[Column], new: &[Column]) -> Result<()> {
    let refusal = |message: String| Error::new(INVALID_TABLE_DEFINITION, message);
    if new.len() < old.len() {
        return Err(refusal("cannot drop columns from view".into()));
    }
    let Some((old, new)) = old
        .iter()
        .zip(new)
        .find(|(old, new)| (&old.name, old.ty, old.collation) != (&new.name, new.ty, new.collation))
    else {
        return Ok(());
    };
    let name = &old.name;
    Err(if *name != new.name {
        refusal(format!("cannot change name of view column \"{name}\" to \"{}\"", new.name))
            .hint("Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead.")
    } else if old.ty != new.ty {
        refusal(format!("cannot change data type of view column \"{name}\" from {} to {}", old.ty, new.ty))
    } else {
        let (from, to) = (old.collation.name(), new.collation.name());
        refusal(format!("cannot change collation of view column \"{name}\" from \"{from}\" to \"{to}\""))
    })
}

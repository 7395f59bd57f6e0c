//! DROP, and what it takes with it.

use std::collections::BTreeMap;
use std::sync::Arc;

use stampede_base::sqlstate::{DEPENDENT_OBJECTS_STILL_EXIST, UNDEFINED_OBJECT, UNDEFINED_TABLE};
use stampede_base::{Error, Oid, Result, backend};
use stampede_catalog::{Function, Index, Namespace, Object, PG_CATALOG_SCHEMA};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, DropBehavior, ObjectKind, QualifiedName};

use super::{Ddl, is_not_a, kind_name, missing, notify, with_article};
use crate::schema::parts::{generated_with, loses_only_parts, remove_parts};
use crate::schema::{is_system_catalog, no_such_schema};

/// PostgreSQL lists no more dependents than this in one message.
pub(super) const MAX_LISTED: usize = 100;

/// Everything that one statement drops. All of it is locked.
#[derive(Default)]
struct Doomed {
    objects: BTreeMap<Oid, Object>,
    /// Those whose own dependents have not been looked for.
    unexplored: Vec<Object>,
    /// Tables and views that stay, without the parts that name what goes.
    trimmed: BTreeMap<Oid, Object>,
    /// Columns that go from tables that stay.
    columns: Vec<(Oid, String)>,
    /// Tables and types that stay without their parts that use what goes, each with what that is.
    parts: Vec<(Oid, Oid)>,
    /// What goes only with CASCADE, each with what it depends on, in words.
    cascades: Vec<(String, String)>,
}

impl Ddl<'_> {
    pub(super) fn drop_objects(&self, drop: &ast::DropObjects) -> Result<()> {
        if drop.concurrently {
            self.check_concurrent_drop(drop)?;
        }
        let mode = if drop.concurrently { Mode::ShareUpdateExclusive } else { Mode::AccessExclusive };
        let mut targets = Vec::new();
        for name in &drop.names {
            match self.lock_to_drop(drop.kind, name, mode)? {
                Some(Object::Index(index)) if drop.concurrently => return self.drop_concurrently(index),
                Some(object) => targets.push(object),
                None => missing(self.missing_object(drop.kind, name), drop.if_exists)?,
            }
        }
        self.drop_all(&targets, drop.behavior)
    }

    fn drop_concurrently(&self, index: Arc<Index>) -> Result<()> {
        self.withdraw_index(&index)?;
        let index = Object::Index(index);
        let (objects, subject) = (BTreeMap::from([(index.oid(), index.clone())]), self.describe(&index));
        let doomed = Doomed { objects, unexplored: vec![index], ..Doomed::default() };
        self.carry_out(doomed, Some(&subject), DropBehavior::Restrict)?;
        self.context.commit_and_continue()
    }

    /// Drops objects that the caller has locked.
    pub(super) fn drop_all(&self, targets: &[Object], behavior: DropBehavior) -> Result<()> {
        let mut doomed = Doomed::default();
        targets.iter().try_for_each(|target| self.doom(target, &mut doomed))?;
        // Whole objects are gathered first, so that no part of one is mistaken for a dependent that stays.
        for schema in targets.iter().filter(|target| matches!(target, Object::Schema(_))) {
            self.doom_contents(schema, &mut doomed)?;
        }
        let subject = if let [target] = targets { Some(self.describe(target)) } else { None };
        self.carry_out(doomed, subject.as_deref(), behavior)
    }

    /// Drops the views and functions that read `column`, which is about to go. `parts` describes what the caller
    /// will remove itself, if that is allowed.
    pub(super) fn drop_readers(
        &self,
        column: &str,
        readers: &[Object],
        parts: Vec<String>,
        behavior: DropBehavior,
    ) -> Result<()> {
        let mut doomed = Doomed::default();
        doomed.cascades.extend(parts.into_iter().map(|part| (part, column.into())));
        for reader in readers {
            doomed.cascades.push((self.describe(reader), column.into()));
            self.doom(reader, &mut doomed)?;
        }
        self.carry_out(doomed, Some(column), behavior)
    }

    /// `subject` describes what the statement drops, if that is one thing.
    fn carry_out(&self, mut doomed: Doomed, subject: Option<&str>, behavior: DropBehavior) -> Result<()> {
        while let Some(object) = doomed.unexplored.pop() {
            self.doom_dependents(&object, &mut doomed)?;
        }
        self.report_cascades(subject, &doomed.cascades, behavior)?;
        doomed.trimmed.into_values().for_each(|relation| self.catalog.put(relation));
        doomed.columns.iter().try_for_each(|(table, name)| self.drop_column_of(*table, name))?;
        for (user, dropped) in doomed.parts.into_iter().filter(|(user, _)| !doomed.objects.contains_key(user))
        {
            self.drop_parts_using(user, dropped)?;
        }
        doomed.objects.into_keys().try_for_each(|oid| self.catalog.remove(oid))
    }

    fn lock_to_drop(&self, kind: ObjectKind, name: &QualifiedName, mode: Mode) -> Result<Option<Object>> {
        let found = if kind == ObjectKind::Schema {
            let schema = self.catalog.find(Namespace::Schemas, &name.name);
            schema.map(|schema| self.lock_owned(&schema, mode)).transpose()?
        } else {
            self.catalog.lock_checked(name, mode, &|relation| self.catalog.require_dropper(relation))?
        };
        let Some(object) = found else { return Ok(None) };
        if object.schema() == Some(PG_CATALOG_SCHEMA) {
            return Err(is_system_catalog(object.name()));
        }
        if object.kind_name() != kind_name(kind) {
            let (command, kind_found) = (object.kind_name().to_uppercase(), with_article(object.kind_name()));
            return Err(is_not_a(kind, &object).hint(format!("Use DROP {command} to remove {kind_found}.")));
        }
        self.check_not_required(&object)?;
        if let Object::Table(_) | Object::Index(_) = object {
            let table = object.parent().unwrap_or(object.oid());
            self.context.check_not_in_use(
                table,
                object.name(),
                &format!("DROP {}", object.kind_name().to_uppercase()),
            )?;
        }
        Ok(Some(object))
    }

    fn missing_object(&self, kind: ObjectKind, name: &QualifiedName) -> Error {
        let schema = if kind == ObjectKind::Schema { Some(&*name.name) } else { name.schema() };
        if let Some(schema) = schema.filter(|schema| self.catalog.find_schema(schema).is_none()) {
            return no_such_schema(schema);
        }
        let code = if kind == ObjectKind::Index { UNDEFINED_OBJECT } else { UNDEFINED_TABLE };
        Error::new(code, format!("{} \"{}\" does not exist", kind_name(kind), name.name))
    }

    /// Refuses an object that is only a part of another.
    fn check_not_required(&self, object: &Object) -> Result<()> {
        let refusal = |reason: &str| {
            Error::new(
                DEPENDENT_OBJECTS_STILL_EXIST,
                format!("cannot drop {} because {reason}", self.describe_as_itself(object)),
            )
        };
        let whole = match object {
            Object::Schema(schema) if schema.oid == PG_CATALOG_SCHEMA => {
                return Err(refusal("it is required by the database system"));
            }
            Object::Index(index) if index.constraint.is_some() => Some(self.describe(object)),
            Object::Sequence(sequence) => self.identity_column_of(sequence).map(|(table, position)| {
                format!(
                    "column {} of {}",
                    table.columns[position].name,
                    self.describe(&Object::Table(table.clone()))
                )
            }),
            _ => None,
        };
        whole.map_or(Ok(()), |whole| {
            Err(refusal(&format!("{whole} requires it")).hint(format!("You can drop {whole} instead.")))
        })
    }

    /// Adds an object, and what always goes with it.
    fn doom(&self, object: &Object, doomed: &mut Doomed) -> Result<()> {
        if doomed.objects.contains_key(&object.oid()) {
            return Ok(());
        }
        let Some(object) = self.catalog.lock(object, Mode::AccessExclusive)? else { return Ok(()) };
        doomed.objects.insert(object.oid(), object.clone());
        for child in self.catalog.children(object.oid()) {
            // A sequence may have been given to another table while its lock was awaited.
            let child = self.catalog.lock(&child, Mode::AccessExclusive)?;
            child
                .filter(|child| child.parent() == Some(object.oid()))
                .map_or(Ok(()), |child| self.doom(&child, doomed))?;
        }
        doomed.unexplored.push(object);
        Ok(())
    }

    fn doom_contents(&self, schema: &Object, doomed: &mut Doomed) -> Result<()> {
        let catalog = self.catalog.current();
        let mut relations: Vec<_> = catalog.contents_of(schema.oid()).collect();
        relations.sort_by_key(|relation| relation.oid());
        for relation in relations.into_iter().filter(|relation| relation.parent().is_none()) {
            self.context.check_not_in_use(relation.oid(), relation.name(), "DROP TABLE")?;
            doomed.cascades.push((self.describe(relation), self.describe(schema)));
            self.doom(relation, doomed)?;
        }
        Ok(())
    }

    fn doom_dependents(&self, object: &Object, doomed: &mut Doomed) -> Result<()> {
        for dependent in self.catalog.current().dependents(object.oid()) {
            if doomed.objects.contains_key(&dependent.oid()) {
                continue;
            }
            let Some(dependent) = self.catalog.lock(dependent, Mode::AccessExclusive)? else { continue };
            let whole = self.describe(&dependent);
            // An index that names a type goes with the column of that type.
            if dependent.parent().is_some_and(|table| doomed.parts.contains(&(table, object.oid()))) {
                self.doom(&dependent, doomed)?;
                continue;
            }
            let parts = self.parts_using(&dependent, object.oid());
            if !parts.is_empty() {
                let cause = object.ty().map_or_else(|| self.describe(object), |ty| format!("type {ty}"));
                doomed.cascades.extend(parts.into_iter().map(|part| (part, cause.clone())));
                doomed.parts.push((dependent.oid(), object.oid()));
                continue;
            } else if loses_only_parts(&dependent, object.oid()) {
                let cause = self.describe_as_cause(object);
                for column in generated_with(&dependent, object.oid()) {
                    doomed.cascades.push((format!("column {column} of {whole}"), cause.clone()));
                    doomed.columns.push((dependent.oid(), column));
                }
                let kept = doomed.trimmed.entry(dependent.oid()).or_insert(dependent);
                let parts = remove_parts(kept, object.oid(), &whole)?;
                doomed.cascades.extend(parts.into_iter().map(|part| (part, cause.clone())));
                continue;
            }
            let returns_its_row = object.schema().is_some()
                && matches!(&dependent, Object::Function(it) if it.references.is_none());
            let cause = if returns_its_row {
                format!("type {}", self.catalog.shortest_name(object))
            } else {
                self.describe(object)
            };
            doomed.cascades.push((whole, cause));
            self.doom(&dependent, doomed)?;
        }
        Ok(())
    }

    /// A foreign key depends on an index, and not on that index's constraint.
    fn describe_as_cause(&self, object: &Object) -> String {
        if matches!(object, Object::Index(_)) {
            self.describe_as_itself(object)
        } else {
            self.describe(object)
        }
    }

    fn report_cascades(
        &self,
        subject: Option<&str>,
        cascades: &[(String, String)],
        behavior: DropBehavior,
    ) -> Result<()> {
        let list = |line: fn(&(String, String)) -> String| {
            let mut lines: Vec<_> = cascades.iter().take(MAX_LISTED).map(line).collect();
            if let unlisted @ 1.. = cascades.len() - lines.len() {
                lines.push(format!("and {unlisted} other object{}", if unlisted == 1 { "" } else { "s" }));
            }
            lines.join("\n")
        };
        let dropped = || list(|(dependent, _)| format!("drop cascades to {dependent}"));
        match (cascades.len(), behavior) {
            (0, _) => {}
            (1, DropBehavior::Cascade) => notify(dropped()),
            (count, DropBehavior::Cascade) => {
                backend::raise(
                    Error::notice(format!("drop cascades to {count} other objects")).detail(dropped()),
                );
            }
            (_, DropBehavior::Restrict) => {
                let message = match subject {
                    Some(subject) => format!("cannot drop {subject} because other objects depend on it"),
                    None => "cannot drop desired object(s) because other objects depend on them".into(),
                };
                return Err(Error::new(DEPENDENT_OBJECTS_STILL_EXIST, message)
                    .detail(list(|(dependent, cause)| format!("{dependent} depends on {cause}")))
                    .hint("Use DROP ... CASCADE to drop the dependent objects too."));
            }
        }
        Ok(())
    }

    pub(super) fn describe(&self, object: &Object) -> String {
        match object {
            Object::Type(_) | Object::Collation(_) => {
                return format!("{} {}", object.kind_name(), self.catalog.definition_name(object));
            }
            Object::Cast(cast) => return format!("cast from {} to {}", cast.source, cast.target),
            _ => {}
        }
        if let Object::Index(index) = object
            && let Some(table) = index.constraint.and_then(|_| self.catalog.get(index.table))
        {
            return format!("constraint {} on {}", index.name, self.describe(&table));
        } else if let Object::Function(function) = object {
            let name = self.catalog.function_name(function);
            return format!(
                "function {}",
                Function::signature_of(&name, function.inputs().map(|input| input.ty))
            );
        }
        self.describe_as_itself(object)
    }

    /// An index is here an index, even if it is a constraint's.
    fn describe_as_itself(&self, object: &Object) -> String {
        let name =
            if object.schema().is_some() { self.catalog.shortest_name(object) } else { object.name().into() };
        format!("{} {name}", object.kind_name())
    }
}

//! COMMENT ON.

use std::sync::Arc;

use stampede_base::sqlstate::{UNDEFINED_OBJECT, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Oid, Result};
use stampede_binder::resolve_type;
use stampede_catalog::{Column, Comments, Namespace, Object, Subject, Table, UserCast};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, Commented, ObjectKind, QualifiedName, TypeName};
use stampede_types::{Kind, RelationNames};

use super::trigger::no_such_trigger;
use super::{Ddl, is_not_a, kind_name};
use crate::schema::role_named;

/// It conflicts with itself, so two transactions never change one object's comments at once.
const MODE: Mode = Mode::ShareUpdateExclusive;

impl Ddl<'_> {
    pub(super) fn comment(&self, comment: &ast::Comment) -> Result<()> {
        let (object, subject) = self.commented(&comment.on)?;
        self.set_comment(&self.lock_owned(&object, MODE)?, subject, comment.text.as_deref())
    }

    /// For LIKE: those on the columns and constraints that the copy has by the same names.
    pub(super) fn copy_comments(&self, source: &Table, copy: Oid) -> Result<()> {
        let catalog = self.catalog.current();
        let Some((comments, copy)) = catalog.comments(source.oid).zip(catalog.get(copy)) else {
            return Ok(());
        };
        for (subject, text) in &comments.texts {
            let subject = match *subject {
                Subject::Column(at) if !source.columns[at].is_dropped => copy
                    .columns()
                    .iter()
                    .position(|it| it.name == source.columns[at].name)
                    .map(Subject::Column),
                Subject::Constraint(oid) => catalog.constraint(oid).and_then(|own| {
                    let namesake = catalog.constraints_in(copy).into_iter().find(|it| it.name == own.name);
                    namesake.map(|it| Subject::Constraint(it.oid))
                }),
                _ => None,
            };
            subject.map_or(Ok(()), |subject| self.set_comment(copy, subject, Some(text)))?;
        }
        Ok(())
    }

    pub(super) fn copy_index_comment(&self, source: Oid, copy: Oid) -> Result<()> {
        let catalog = self.catalog.current();
        let comment =
            catalog.comments(source).and_then(|it| it.texts.iter().find(|it| it.0 == Subject::Itself));
        comment
            .zip(catalog.get(copy))
            .map_or(Ok(()), |((_, text), copy)| self.set_comment(copy, Subject::Itself, Some(text)))
    }

    fn set_comment(&self, object: &Object, subject: Subject, text: Option<&str>) -> Result<()> {
        let is_shared = object.is_shared();
        let catalog = if is_shared { self.catalog.shared() } else { self.catalog.current() };
        let (oid, mut texts) = match catalog.comments(object.oid()) {
            Some(comments) => (comments.oid, comments.texts.clone()),
            None => (self.catalog.new_oid()?, Vec::new()),
        };
        texts.retain(|(other, _)| *other != subject);
        texts.extend(text.filter(|text| !text.is_empty()).map(|text| (subject, text.into())));
        let comments =
            Comments { oid, object: object.oid(), is_temporary: object.is_temporary(), is_shared, texts };
        self.catalog.put(Object::Comments(Arc::new(comments)));
        Ok(())
    }

    fn commented(&self, on: &Commented) -> Result<(Object, Subject)> {
        let missing = |what: String| Error::new(UNDEFINED_OBJECT, format!("{what} does not exist"));
        let object = match on {
            Commented::Object(ObjectKind::Schema, name) => self.schema_named(&name.name)?,
            Commented::Object(kind, name) => match self.catalog.lock_relation(name, MODE)? {
                relation if relation.kind_name() == kind_name(*kind) => relation,
                other => return Err(is_not_a(*kind, &other)),
            },
            Commented::Column(relation, column) => return self.commented_column(relation, column),
            Commented::Constraint(table, name) => {
                let found = self.commented_constraint(&self.catalog.lock_relation(table, MODE)?, &name.name);
                return found.ok_or_else(|| {
                    missing(format!("constraint \"{}\" for table \"{}\"", name.name, table.name))
                });
            }
            Commented::DomainConstraint(domain, name) => {
                let found = self.commented_constraint(&self.commented_type(domain, true)?, &name.name);
                return found.ok_or_else(|| {
                    missing(format!("constraint \"{}\" for domain {}", name.name, domain.name))
                });
            }
            Commented::Trigger(table, name) => return self.commented_trigger(table, &name.name),
            Commented::Function(signature) => Object::Function(self.find_function(signature)?),
            Commented::Type { name, is_domain } => self.commented_type(name, *is_domain)?,
            Commented::Cast(source, target) => {
                let (source, target) = (resolve_type(source)?, resolve_type(target)?);
                let found = self.catalog.find(Namespace::Casts, &UserCast::name_of(source, target));
                found.ok_or_else(|| missing(format!("cast from type {source} to type {target}")))?
            }
            Commented::Collation(name) => {
                let parts = name
                    .qualifiers
                    .iter()
                    .chain([&name.name])
                    .map(|part| stampede_syntax::quote_identifier(part));
                let oid = self.catalog.oid_of(Kind::Regcollation, &parts.collect::<Vec<_>>().join("."))?;
                self.catalog.get(oid).ok_or_else(built_in)?
            }
            Commented::Database(name) => self.catalog.database_named(&name.name)?,
            Commented::Extension(name) => self.extension_named(&name.name)?,
            Commented::Tablespace(name) => self.catalog.tablespace_named(&name.name)?,
            Commented::Role(name) => Object::Role(role_named(&self.catalog.shared(), &name.name)?),
        };
        Ok((object, Subject::Itself))
    }

    fn commented_trigger(&self, table: &QualifiedName, name: &str) -> Result<(Object, Subject)> {
        let relation = self.catalog.lock_relation(table, MODE)?;
        let found = relation.triggers().iter().find(|it| it.name == name).map(|it| Subject::Trigger(it.oid));
        Ok((relation, found.ok_or_else(|| no_such_trigger(name, &table.name))?))
    }

    fn commented_column(&self, name: &QualifiedName, column: &str) -> Result<(Object, Subject)> {
        let composite = || {
            self.commented_type(
                &TypeName { name: name.clone(), modifiers: Vec::new(), is_array: false },
                false,
            )
        };
        let relation = match self.catalog.lock_if_exists(name, MODE)? {
            Some(relation) => relation,
            None => composite().map_err(|_| self.catalog.missing_relation(name))?,
        };
        let position = Column::find(relation.columns(), column, &name.to_string())?;
        Ok((relation, Subject::Column(position)))
    }

    /// The comment on a key's constraint is kept with its index.
    fn commented_constraint(&self, subject: &Object, name: &str) -> Option<(Object, Subject)> {
        let catalog = self.catalog.current();
        let oid = catalog.constraints_of(subject).iter().find(|it| it.name == name)?.oid;
        Some((catalog.holder_of(oid)?.clone(), Subject::Constraint(oid)))
    }

    fn commented_type(&self, name: &TypeName, is_domain: bool) -> Result<Object> {
        let ty = resolve_type(name)?;
        if is_domain && !ty.is_domain() {
            return Err(Error::new(WRONG_OBJECT_TYPE, format!("\"{}\" is not a domain", name.name)));
        }
        self.catalog.get(ty.oid()).filter(|it| matches!(it, Object::Type(_))).ok_or_else(built_in)
    }
}

fn built_in() -> Error {
    Error::unsupported("a comment on an object that no user defined")
}

//! COMMENT ON.

use std::sync::Arc;

use stampede_base::sqlstate::{UNDEFINED_COLUMN, UNDEFINED_OBJECT, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result};
use stampede_catalog::{Comments, Namespace, Object, Subject, UserCast};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, Commented, ObjectKind, QualifiedName, TypeName};
use stampede_types::{Kind, RelationNames, Type};

use super::{Ddl, is_not_a};
use crate::schema::{no_such_schema, role_named};

/// It conflicts with itself, so two transactions never change one object's comments at once.
const MODE: Mode = Mode::ShareUpdateExclusive;

impl Ddl<'_> {
    pub(super) fn comment(&self, comment: &ast::Comment) -> Result<()> {
        let (object, subject) = self.commented(&comment.on)?;
        let gone = || {
            Error::new(
                UNDEFINED_OBJECT,
                format!("{} \"{}\" does not exist", object.kind_name(), object.name()),
            )
        };
        let object = self.catalog.lock(&object, MODE)?.ok_or_else(gone)?;
        self.catalog.require_owner(&object)?;
        let is_shared = object.is_shared();
        let catalog = if is_shared { self.catalog.shared() } else { self.catalog.current() };
        let (oid, mut texts) = match catalog.comments(object.oid()) {
            Some(comments) => (comments.oid, comments.texts.clone()),
            None => (self.catalog.new_oid()?, Vec::new()),
        };
        texts.retain(|(other, _)| *other != subject);
        texts.extend(comment.text.clone().filter(|text| !text.is_empty()).map(|text| (subject, text)));
        let comments =
            Comments { oid, object: object.oid(), is_temporary: object.is_temporary(), is_shared, texts };
        self.catalog.put(Object::Comments(Arc::new(comments)));
        Ok(())
    }

    fn commented(&self, on: &Commented) -> Result<(Object, Subject)> {
        let missing = |what: String| Error::new(UNDEFINED_OBJECT, format!("{what} does not exist"));
        let object = match on {
            Commented::Object(ObjectKind::Schema, name) => {
                self.catalog.find(Namespace::Schemas, &name.name).ok_or_else(|| no_such_schema(&name.name))?
            }
            Commented::Object(kind, name) => match self.catalog.lock_relation(name, MODE)? {
                relation if is_a(*kind, &relation) => relation,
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
            Commented::Trigger(table, name) => {
                let relation = self.catalog.lock_relation(table, MODE)?;
                let found = relation
                    .triggers()
                    .iter()
                    .find(|it| it.name == name.name)
                    .map(|it| Subject::Trigger(it.oid));
                let subject = found.ok_or_else(|| {
                    missing(format!("trigger \"{}\" for table \"{}\"", name.name, table.name))
                })?;
                return Ok((relation, subject));
            }
            Commented::Function(signature) => Object::Function(self.find_function(signature)?),
            Commented::Type { name, is_domain } => self.commented_type(name, *is_domain)?,
            Commented::Cast(source, target) => {
                let (source, target) = (self.type_named(source)?, self.type_named(target)?);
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
            Commented::Database(name) => {
                self.catalog.find(Namespace::Databases, &name.name).ok_or_else(|| {
                    Error::new(
                        stampede_base::sqlstate::INVALID_CATALOG_NAME,
                        format!("database \"{}\" does not exist", name.name),
                    )
                })?
            }
            Commented::Tablespace(name) => self.catalog.tablespace_named(&name.name)?,
            Commented::Role(name) => Object::Role(role_named(&self.catalog.shared(), &name.name)?),
        };
        Ok((object, Subject::Itself))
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
        let position = relation.columns().iter().position(|it| it.name == column && !it.is_dropped);
        let missing = || {
            Error::new(UNDEFINED_COLUMN, format!("column \"{column}\" of relation \"{name}\" does not exist"))
        };
        Ok((relation, Subject::Column(position.ok_or_else(missing)?)))
    }

    /// The comment on a key's constraint is kept with its index.
    fn commented_constraint(&self, subject: &Object, name: &str) -> Option<(Object, Subject)> {
        let catalog = self.catalog.current();
        let oid = catalog.constraints_of(subject).iter().find(|it| it.name == name)?.oid;
        Some((catalog.holder_of(oid)?.clone(), Subject::Constraint(oid)))
    }

    fn commented_type(&self, name: &TypeName, is_domain: bool) -> Result<Object> {
        let ty = self.type_named(name)?;
        if is_domain && !ty.is_domain() {
            return Err(Error::new(WRONG_OBJECT_TYPE, format!("\"{}\" is not a domain", name.name)));
        }
        self.catalog.get(ty.oid()).filter(|it| matches!(it, Object::Type(_))).ok_or_else(built_in)
    }

    fn type_named(&self, name: &TypeName) -> Result<Type> {
        stampede_binder::resolve_type(name)
    }
}

fn is_a(kind: ObjectKind, relation: &Object) -> bool {
    relation.kind_name()
        == match kind {
            ObjectKind::Table => "table",
            ObjectKind::Index => "index",
            ObjectKind::View => "view",
            ObjectKind::MaterializedView => "materialized view",
            ObjectKind::Sequence => "sequence",
            _ => return false,
        }
}

fn built_in() -> Error {
    Error::unsupported("a comment on an object that no user defined")
}

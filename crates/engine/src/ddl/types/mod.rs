//! Enums, domains, composite types, collations and casts: what their statements share.

mod cast;
mod collation;
mod composite;
mod constants;
mod domain;
mod labels;
mod uses;

use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Namespace, Object, PG_CATALOG_SCHEMA, TypeForm, UserType};
use stampede_locks::Mode;
use stampede_syntax::ast::{
    DefinitionKind, DropBehavior, Persistence, QualifiedName, TypeAction, TypeStatement,
};
use stampede_types::Type;

use super::place::check_movable;
use super::{Ddl, missing};

impl Ddl<'_> {
    pub(super) fn type_statement(&self, statement: &TypeStatement) -> Result<()> {
        match statement {
            TypeStatement::CreateEnum { name, labels } => self.create_type(name, || labels::new_enum(labels)),
            TypeStatement::CreateComposite { name, attributes } => {
                self.create_type(name, || composite::new_composite(attributes))
            }
            TypeStatement::CreateDomain { name, value } => {
                self.create_type(name, || self.new_domain(&name.name, value))
            }
            TypeStatement::CreateCollation { name, if_not_exists, options } => {
                self.create_collation(name, *if_not_exists, options)
            }
            TypeStatement::CreateCast(create) => self.create_cast(create),
            TypeStatement::Alter { kind: DefinitionKind::Collation, name, actions } => {
                actions.iter().try_for_each(|action| self.alter_collation(name, action))
            }
            TypeStatement::Alter { kind, name, actions } => {
                actions.iter().try_for_each(|action| self.alter_type(*kind, name, action))
            }
            TypeStatement::Drop { kind, names, if_exists, behavior } => {
                self.drop_definitions(*kind, names, *if_exists, *behavior)
            }
            TypeStatement::DropCast { source, target, if_exists, behavior } => {
                self.drop_cast([source, target], *if_exists, *behavior)
            }
        }
    }

    /// A table or a view is a type too, so it cannot take a type's name.
    pub(super) fn check_no_type_named(&self, schema: Oid, name: &str) -> Result<()> {
        match self.catalog.find(Namespace::Types(schema), name) {
            None => Ok(()),
            Some(Object::Type(it)) if matches!(it.form, TypeForm::Composite(_)) => {
                Err(Error::new(DUPLICATE_TABLE, format!("relation \"{name}\" already exists")))
            }
            Some(_) => Err(type_exists(name).hint(
                "A relation has an associated type of the same name, so you must use a name that doesn't conflict with any existing type.",
            )),
        }
    }

    fn create_type(&self, name: &QualifiedName, form: impl FnOnce() -> Result<TypeForm>) -> Result<()> {
        let schema = self.definition_schema(name)?;
        self.claim_type_name(schema.oid(), &name.name)?;
        self.put_type(UserType {
            form: form()?,
            oid: self.catalog.new_oid()?,
            schema: schema.oid(),
            name: name.name.clone(),
            owner: self.catalog.role().oid,
            is_temporary: schema.is_temporary(),
        })
    }

    fn definition_schema(&self, name: &QualifiedName) -> Result<Object> {
        self.catalog.check_database_of(name)?;
        let schema = self.schema_for(name, Persistence::Permanent)?;
        if schema.oid() == PG_CATALOG_SCHEMA {
            return Err(Error::unsupported("creating a type or a collation in pg_catalog"));
        }
        Ok(schema)
    }

    /// The relations' namespace is claimed too, so that no table takes the name meanwhile.
    fn claim_type_name(&self, schema: Oid, name: &str) -> Result<()> {
        for namespace in [Namespace::Relations(schema), Namespace::Types(schema)] {
            if self.catalog.claim_name(namespace, name)?.is_some_and(|bearer| bearer.ty().is_some()) {
                return Err(type_exists(name));
            }
        }
        Ok(())
    }

    fn put_type(&self, ty: UserType) -> Result<()> {
        let object = Object::Type(Arc::new(ty));
        if self.hold_all(object.mentions())? && !object.is_temporary() {
            return Err(Error::unsupported("a lasting type that depends on a temporary object"));
        }
        self.catalog.put(object);
        Ok(())
    }

    fn alter_type(&self, kind: DefinitionKind, name: &QualifiedName, action: &TypeAction) -> Result<()> {
        let mode = if matches!(action, TypeAction::Label(_)) {
            Mode::ShareUpdateExclusive
        } else {
            Mode::AccessExclusive
        };
        let mut ty = match self.lock_type(kind, name, mode)? {
            Object::Type(ty) => Arc::unwrap_or_clone(ty),
            relation => {
                let message = format!("{} is a table's row type", self.catalog.definition_name(&relation));
                return Err(Error::new(WRONG_OBJECT_TYPE, message).hint("Use ALTER TABLE instead."));
            }
        };
        if let TypeAction::SetOwner(role) = action {
            return self.set_owner(&Object::Type(Arc::new(ty)), role);
        }
        let (own, plain_name) = (ty.ty(), ty.name.clone());
        match (action, &mut ty.form) {
            (TypeAction::Rename(name), _) => {
                self.claim_type_name(ty.schema, &name.name)?;
                ty.name.clone_from(&name.name);
            }
            (TypeAction::SetSchema(name), _) => {
                let schema = self.schema_to_move_to(&name.name, ty.is_temporary)?;
                if schema != ty.schema {
                    self.claim_type_name(schema, &ty.name).map_err(|error| in_schema(error, &name.name))?;
                }
                ty.schema = schema;
            }
            (TypeAction::Label(action), TypeForm::Enum(labels)) => self.change_labels(own, labels, action)?,
            (TypeAction::Label(_), _) => {
                return Err(Error::new(WRONG_OBJECT_TYPE, format!("{own} is not an enum")));
            }
            (TypeAction::Domain(action), TypeForm::Domain(domain)) => {
                self.change_domain(own, &plain_name, domain, action)?
            }
            (TypeAction::Attribute(action), TypeForm::Composite(attributes)) => {
                self.change_attributes(own, &plain_name, attributes, action)?
            }
            _ => return Err(Error::new(UNDEFINED_TABLE, format!("relation \"{name}\" does not exist"))),
        }
        self.put_type(ty)
    }

    fn schema_to_move_to(&self, name: &str, is_temporary: bool) -> Result<Oid> {
        let schema = self.definition_schema(&QualifiedName {
            qualifiers: vec![name.into()],
            ..QualifiedName::bare("", 0)
        })?;
        check_movable(is_temporary, &schema).map(|()| schema.oid())
    }

    fn drop_definitions(
        &self,
        kind: DefinitionKind,
        names: &[QualifiedName],
        if_exists: bool,
        behavior: DropBehavior,
    ) -> Result<()> {
        let mut targets = Vec::new();
        for name in names {
            let found = match kind {
                DefinitionKind::Collation => self.lock_collation(name).map(Object::Collation),
                _ => self.lock_type(kind, name, Mode::AccessExclusive),
            };
            match found {
                Ok(relation) if relation.schema().is_some() => {
                    return Err(required_by(
                        &self.catalog.definition_name(&relation),
                        &self.describe(&relation),
                    ));
                }
                Ok(target) => targets.push(target),
                Err(mut error) if [UNDEFINED_OBJECT, INVALID_SCHEMA_NAME].contains(&error.code) => {
                    if if_exists {
                        error.message = error.message.replace(" for encoding \"UTF8\"", "");
                    }
                    missing(error, if_exists)?
                }
                Err(error) => return Err(error),
            }
        }
        self.drop_all(&targets, behavior)
    }

    fn lock_type(&self, kind: DefinitionKind, name: &QualifiedName, mode: Mode) -> Result<Object> {
        let found = self.catalog.find_type(name.schema(), &name.name)?;
        found.iter().try_for_each(|it| self.catalog.require_owner(it))?;
        match self.catalog.lock_found(found, mode)? {
            Some(found) if kind == DefinitionKind::Domain && !found.ty().is_some_and(Type::is_domain) => {
                Err(Error::new(WRONG_OBJECT_TYPE, format!("\"{name}\" is not a domain")))
            }
            Some(found) => Ok(found),
            None if let Some(array) = Type::find_defined(name.schema(), &name.name)? => {
                Err(required_by(&array.to_string(), &format!("type {}", array.element())))
            }
            None if let Ok(Some(ty)) = Type::lookup(&name.name, &[]) => Err(Error::new(
                INSUFFICIENT_PRIVILEGE,
                format!("type {ty} is required by the database system"),
            )),
            None => Err(Error::new(UNDEFINED_OBJECT, format!("type \"{name}\" does not exist"))),
        }
    }
}

fn type_exists(name: &str) -> Error {
    Error::new(DUPLICATE_OBJECT, format!("type \"{name}\" already exists"))
}

fn in_schema(mut error: Error, schema: &str) -> Error {
    if error.code == DUPLICATE_OBJECT {
        error.message += &format!(" in schema \"{schema}\"");
    }
    error
}

fn required_by(ty: &str, whole: &str) -> Error {
    Error::new(DEPENDENT_OBJECTS_STILL_EXIST, format!("cannot drop type {ty} because {whole} requires it"))
        .hint(format!("You can drop {whole} instead."))
}

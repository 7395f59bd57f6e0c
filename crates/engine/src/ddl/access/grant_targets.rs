//! The objects, privileges and grantees that a GRANT or REVOKE names.

use stampede_base::sqlstate::*;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{AclClass, Object};
use stampede_functions::resolve_function;
use stampede_syntax::ast::{
    self, DeclaredType, Grant, GrantedKind, GrantedObjects, Ident, QualifiedName, TypeName,
};
use stampede_types::acl::{PUBLIC, Privileges};

use crate::access::Securable;
use crate::ddl::function::not_unique;
use crate::ddl::{Ddl, is_not_a};
use crate::schema::no_such_schema;
use crate::system::{Routine, declaring_type};

pub(super) enum Target {
    Stored(Object),
    BuiltIn(Securable<'static>),
}

impl Target {
    pub fn securable(&self) -> Result<Securable<'_>> {
        match self {
            Self::BuiltIn(securable) => Ok(securable.clone()),
            Self::Stored(object) => Securable::of(object)
                .ok_or_else(|| Error::new(WRONG_OBJECT_TYPE, format!("\"{}\" is an index", object.name()))),
        }
    }
}

impl Ddl<'_> {
    /// Takes no lock.
    pub(super) fn granted_objects(&self, objects: &GrantedObjects) -> Result<Vec<Target>> {
        match objects {
            GrantedObjects::Named(kind, names) => {
                names.iter().map(|name| self.granted_object(*kind, name)).collect()
            }
            GrantedObjects::Functions(signatures) => {
                signatures.iter().map(|it| self.granted_function(it)).collect()
            }
            GrantedObjects::AllInSchemas(kind, schemas) => {
                let (catalog, mut targets) = (self.catalog.current(), Vec::new());
                for schema in schemas {
                    let schema = self.usable_schema(schema)?;
                    let is_wanted = |object: &&Object| {
                        let is_procedure = matches!(object, Object::Function(it) if it.is_procedure);
                        object.home() == Some(schema)
                            && (*kind == GrantedKind::Routine
                                || is_procedure == (*kind == GrantedKind::Procedure))
                            && Securable::of(object).is_some_and(|it| it.class == class_of(*kind))
                    };
                    targets.extend(catalog.objects().filter(is_wanted).cloned().map(Target::Stored));
                }
                Ok(targets)
            }
        }
    }

    pub(super) fn grantees(&self, grant: &Grant) -> Result<Vec<Oid>> {
        if grant
            .grantor
            .as_ref()
            .map(|it| self.peek_role(it))
            .transpose()?
            .is_some_and(|it| it != self.catalog.role())
        {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "grantor must be current user"));
        }
        let oid_of = |grantee: &ast::Role| match grantee {
            ast::Role::Named(it) if it.name == "public" && grant.is_grant && grant.is_of_option => {
                Err(Error::new(INVALID_GRANT_OPERATION, "grant options can only be granted to roles"))
            }
            ast::Role::Named(it) if it.name == "public" => Ok(PUBLIC),
            role => self.find_role(role).map(|role| role.oid),
        };
        grant.grantees.iter().map(oid_of).collect()
    }

    fn usable_schema(&self, name: &Ident) -> Result<Oid> {
        let schema = self.schema_named(&name.name)?;
        self.catalog.require(&schema, Privileges::USAGE).map(|()| schema.oid())
    }

    pub(in crate::ddl) fn schema_named(&self, name: &str) -> Result<Object> {
        self.catalog
            .find_schema(name)
            .and_then(|oid| self.catalog.get(oid))
            .ok_or_else(|| no_such_schema(name))
    }

    fn granted_object(&self, kind: GrantedKind, name: &QualifiedName) -> Result<Target> {
        Ok(Target::Stored(match kind {
            GrantedKind::Database => self.catalog.database_named(&name.to_string())?,
            GrantedKind::Tablespace => self.catalog.tablespace_named(&name.to_string())?,
            GrantedKind::Schema => self.schema_named(&name.to_string())?,
            GrantedKind::Language => return language_named(&name.to_string()),
            GrantedKind::Type | GrantedKind::Domain => return self.granted_type(kind, name),
            _ => {
                match self.catalog.find_relation(name)?.ok_or_else(|| self.catalog.missing_relation(name))? {
                    sequence @ Object::Sequence(_) => sequence,
                    other if kind == GrantedKind::Sequence => {
                        return Err(is_not_a(ast::ObjectKind::Sequence, &other));
                    }
                    relation => relation,
                }
            }
        }))
    }

    fn granted_function(&self, written: &ast::FunctionSignature) -> Result<Target> {
        let (name, defined) = (&written.name, self.find_function(written));
        let is_in_catalog = name.schema().is_none_or(|schema| schema == "pg_catalog");
        let mut routines: Vec<_> =
            Routine::named(&name.name).filter(|it| is_in_catalog && it.in_full().oid == it.oid).collect();
        if let Some(inputs) = written.inputs.as_ref().filter(|_| !routines.is_empty()) {
            let types = inputs.iter().map(|it| self.declared_type_oid(it)).collect::<Result<Vec<_>>>()?;
            routines.retain(|routine| routine.arguments == types);
        }
        match (&routines[..], defined) {
            ([routine], Err(_)) => Ok(Target::BuiltIn(Securable::routine(routine))),
            ([routine], Ok(_)) if written.inputs.is_some() => {
                Ok(Target::BuiltIn(Securable::routine(routine)))
            }
            ([_, ..], _) => Err(not_unique(name)),
            ([], Err(_))
                if is_in_catalog
                    && let Err(error) = resolve_function(&name.name, &[])
                    && error.code == FEATURE_NOT_SUPPORTED =>
            {
                Err(error)
            }
            ([], defined) => defined.map(|function| Target::Stored(Object::Function(function))),
        }
    }

    /// Built-in functions take some types that users' cannot.
    fn declared_type_oid(&self, written: &DeclaredType) -> Result<Oid> {
        let special =
            if let DeclaredType::Named(ty) = written { declaring_type(&ty.name.name) } else { None };
        special.map_or_else(|| self.declared(written).map(|ty| ty.oid()), Ok)
    }

    fn granted_type(&self, kind: GrantedKind, name: &QualifiedName) -> Result<Target> {
        let written = TypeName { name: name.clone(), modifiers: Vec::new(), is_array: false };
        let ty = stampede_binder::resolve_type(&written)?;
        if ty.is_array && ty.base() == ty {
            return Err(Error::new(INVALID_GRANT_OPERATION, "cannot set privileges of array types")
                .hint("Set the privileges of the element type instead."));
        } else if kind == GrantedKind::Domain && ty.base() == ty {
            return Err(Error::new(WRONG_OBJECT_TYPE, format!("\"{}\" is not a domain", name.name)));
        }
        match ty.defined_by().and_then(|oid| self.catalog.get(oid)) {
            Some(object @ Object::Type(_)) => Ok(Target::Stored(object)),
            _ => Err(Error::unsupported("a privilege on a built-in type or on the type of a table's rows")),
        }
    }
}

fn language_named(name: &str) -> Result<Target> {
    if matches!(name, "c" | "internal") {
        return Err(Error::new(WRONG_OBJECT_TYPE, format!("language \"{name}\" is not trusted")).detail(
                "GRANT and REVOKE are not allowed on untrusted languages, because only superusers can use untrusted \
                 languages.",));
    }
    Securable::language_named(name).map(Target::BuiltIn)
}

pub(super) fn class_of(kind: GrantedKind) -> AclClass {
    match kind {
        GrantedKind::Table => AclClass::Table,
        GrantedKind::Sequence => AclClass::Sequence,
        GrantedKind::Function | GrantedKind::Procedure | GrantedKind::Routine => AclClass::Function,
        GrantedKind::Database => AclClass::Database,
        GrantedKind::Tablespace => AclClass::Tablespace,
        GrantedKind::Schema => AclClass::Schema,
        GrantedKind::Language => AclClass::Language,
        GrantedKind::Type | GrantedKind::Domain => AclClass::Type,
    }
}

/// No name means all of `allowed`. `kind` is what an error calls the objects.
pub(super) fn privilege_named(name: Option<&Ident>, allowed: Privileges, kind: &str) -> Result<Privileges> {
    let Some(Ident { name, .. }) = name else { return Ok(allowed) };
    match Privileges::named(name).filter(|_| *name == name.to_lowercase()) {
        Some(privilege) if allowed.contains(privilege) => Ok(privilege),
        Some(privilege) => {
            let name = if privilege == Privileges::TEMPORARY { "TEMP".into() } else { name.to_uppercase() };
            Err(Error::new(INVALID_GRANT_OPERATION, format!("invalid privilege type {name} for {kind}")))
        }
        None => Err(Error::new(SYNTAX_ERROR, format!("unrecognized privilege type \"{name}\""))),
    }
}

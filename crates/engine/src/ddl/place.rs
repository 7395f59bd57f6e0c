//! Where a new relation goes: its schema and its name.

use stampede_base::sqlstate::{
    DUPLICATE_TABLE, FEATURE_NOT_SUPPORTED, INSUFFICIENT_PRIVILEGE, INVALID_SCHEMA_NAME,
    INVALID_TABLE_DEFINITION, UNDEFINED_OBJECT,
};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Namespace, Object, PG_CATALOG_SCHEMA, Persistence, choose_name};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, QualifiedName};

use stampede_types::acl::Privileges;

use super::{Ddl, skip};
use crate::schema::{TEMPORARY_ALIAS, no_such_schema};

/// A schema that is locked against being dropped, and a name in it that is claimed.
pub(super) struct Place {
    pub schema: Oid,
    pub name: String,
    pub persistence: Persistence,
}

impl Ddl<'_> {
    /// Returns `None` if the name is taken and the statement said IF NOT EXISTS.
    pub(super) fn place(
        &self,
        name: &QualifiedName,
        asked: ast::Persistence,
        if_not_exists: bool,
    ) -> Result<Option<Place>> {
        self.catalog.check_database_of(name)?;
        let at_name = |error: Error| error.at(name.offset);
        let schema = self.schema_for(name, asked).map_err(at_name)?;
        let refuse = |message| Err(Error::new(INVALID_TABLE_DEFINITION, message).at(name.offset));
        let persistence = match (asked, schema.is_temporary()) {
            (ast::Persistence::Permanent, false) => Persistence::Permanent,
            (ast::Persistence::Unlogged, false) => Persistence::Unlogged,
            (ast::Persistence::Permanent | ast::Persistence::Temporary, true) => Persistence::Temporary,
            (ast::Persistence::Temporary, false) => {
                return refuse("cannot create temporary relation in non-temporary schema");
            }
            (ast::Persistence::Unlogged, true) => {
                return refuse("only temporary relations may be created in temporary schemas");
            }
        };
        let is_free = self.claim_relation_name(schema.oid(), &name.name, if_not_exists)?;
        Ok(is_free.then(|| Place { schema: schema.oid(), name: name.name.clone(), persistence }))
    }

    /// Returns false if the name is taken and the statement said IF NOT EXISTS.
    pub(super) fn claim_relation_name(&self, schema: Oid, name: &str, if_not_exists: bool) -> Result<bool> {
        if self.catalog.claim_name(Namespace::Relations(schema), name)?.is_some() {
            let error = Error::new(DUPLICATE_TABLE, format!("relation \"{name}\" already exists"));
            if !if_not_exists {
                return Err(error);
            }
            skip(error);
            return Ok(false);
        }
        self.check_no_type_named(schema, name)?;
        if schema == PG_CATALOG_SCHEMA {
            let error = Error::new(
                INSUFFICIENT_PRIVILEGE,
                format!("permission denied to create \"pg_catalog.{name}\""),
            );
            return Err(error.detail("System catalog modifications are currently disallowed."));
        }
        Ok(true)
    }

    /// Claims the name that PostgreSQL would give an index or a sequence of `table`.
    pub(super) fn choose_relation_name(
        &self,
        table: &stampede_catalog::Table,
        columns: &[&str],
        label: &str,
    ) -> String {
        let is_constraint = |name: &str| {
            table.checks.iter().any(|it| it.name == name)
                || table.foreign_keys.iter().any(|it| it.name == name)
        };
        let is_taken = |name: &str| {
            is_constraint(name) || !self.catalog.try_claim_name(Namespace::Relations(table.schema), name)
        };
        choose_name(&table.name, columns, label, is_taken)
    }

    /// Keeps a schema, in which the current role must be able to create, from being dropped until the
    /// transaction ends.
    pub(super) fn hold_schema(&self, name: &str) -> Result<Object> {
        if name == TEMPORARY_ALIAS {
            self.catalog.temporary_schema()?;
        }
        let schema = self.schema_named(name)?;
        if schema.is_temporary() {
            self.catalog.check_unrestricted("create temporary table")?;
            let message = format!(
                "permission denied to create temporary tables in database \"{}\"",
                self.catalog.database().name
            );
            self.catalog
                .require_on_database(Privileges::TEMPORARY)
                .map_err(|_| Error::new(INSUFFICIENT_PRIVILEGE, message))?;
        } else {
            self.catalog.require(&schema, Privileges::CREATE)?;
        }
        self.catalog.lock(&schema, Mode::AccessShare)?.ok_or_else(|| no_such_schema(name))
    }

    pub(super) fn schema_for(&self, name: &QualifiedName, persistence: ast::Persistence) -> Result<Object> {
        match name.schema() {
            Some(schema) => self.hold_schema(schema),
            None if persistence == ast::Persistence::Temporary => self.hold_schema(TEMPORARY_ALIAS),
            None => match self.catalog.default_schema() {
                Some(schema) => self.hold_schema(&schema),
                None => Err(Error::new(INVALID_SCHEMA_NAME, "no schema has been selected to create in")),
            },
        }
    }
}

pub(super) fn no_such_access_method(name: &str) -> Error {
    Error::new(UNDEFINED_OBJECT, format!("access method \"{name}\" does not exist"))
}

/// For SET SCHEMA.
pub(super) fn check_movable(is_temporary: bool, to: &Object) -> Result<()> {
    if is_temporary || to.is_temporary() {
        return Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            "cannot move objects into or out of temporary schemas",
        ));
    }
    Ok(())
}

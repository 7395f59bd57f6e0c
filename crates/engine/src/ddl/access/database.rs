//! ALTER DATABASE.

use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_catalog::{Database, Namespace, Object};
use stampede_locks::Mode;
use stampede_syntax::ast::{Handover, NamedOption, OptionValue};

use super::role::connection_limit;
use crate::access::denied;
use crate::ddl::Ddl;
use crate::ddl::options::boolean;

impl Ddl<'_> {
    pub(super) fn alter_database(&self, name: &str, change: &Handover) -> Result<()> {
        let new_name = match change {
            Handover::Rename(name) => &name.name,
            Handover::SetOwner(role) => {
                let database = self.own_database(name, Mode::ShareUpdateExclusive)?;
                return self.set_owner(&Object::Database(Arc::new(database)), role);
            }
        };
        let (database, actor) = (self.own_database(name, Mode::AccessExclusive)?, self.catalog.role());
        if !actor.is_superuser && !actor.can_create_databases {
            return Err(denied("permission denied to rename database"));
        } else if self.catalog.claim_name(Namespace::Databases, new_name)?.is_some() {
            return Err(Error::new(DUPLICATE_DATABASE, format!("database \"{new_name}\" already exists")));
        } else if database.oid == self.catalog.database().oid {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "current database cannot be renamed"));
        }
        self.wait_until_unused(&database, "", false)?;
        self.put_database(Database { name: new_name.clone(), ..database });
        Ok(())
    }

    pub(super) fn set_database_options(&self, name: &str, options: &[NamedOption]) -> Result<()> {
        let mut database = self.own_database(name, Mode::ShareUpdateExclusive)?;
        for option in options {
            if !set_database_option(&mut database, option)? {
                let message = format!("option \"{}\" not recognized", option.name);
                return Err(Error::new(SYNTAX_ERROR, message).at(option.offset));
            }
        }
        if !database.allows_connections && database.oid == self.catalog.database().oid {
            return Err(Error::new(
                INVALID_PARAMETER_VALUE,
                "cannot disallow connections for current database",
            ));
        }
        self.put_database(database);
        Ok(())
    }

    /// Locks a database that the current role must own.
    pub(super) fn own_database(&self, name: &str, mode: Mode) -> Result<Database> {
        match self.lock_owned(&self.catalog.database_named(name)?, mode)? {
            Object::Database(database) => Ok(Arc::unwrap_or_clone(database)),
            _ => Err(Error::internal("a database became something else")),
        }
    }

    pub(super) fn put_database(&self, database: Database) {
        self.catalog.put(Object::Database(Arc::new(database)));
    }
}

/// Returns whether the option is one of those that can be changed.
pub(in crate::ddl) fn set_database_option(database: &mut Database, option: &NamedOption) -> Result<bool> {
    match (&*option.name, &option.value) {
        ("allow_connections", _) => database.allows_connections = boolean(option)?,
        ("is_template", value) => database.is_template = value.is_some() && boolean(option)?,
        ("connection_limit", None) => database.connection_limit = -1,
        ("connection_limit", &Some(OptionValue::Integer(limit))) if let Ok(limit) = limit.try_into() => {
            database.connection_limit = connection_limit(limit)?;
        }
        ("connection_limit", _) => {
            return Err(Error::new(SYNTAX_ERROR, "connection_limit requires an integer value"));
        }
        _ => return Ok(false),
    }
    Ok(true)
}

//! The statements about roles, privileges, ownership and stored settings.
//!
//! A statement that names a role in an object locks that role, and DROP ROLE waits for such locks before it looks
//! for what depends on the role.

mod database;
mod defaults;
mod drop_role;
mod grant;
mod grant_targets;
mod guard;
mod membership;
mod ownership;
mod role;
mod settings;

use std::sync::Arc;

pub(super) use database::set_database_option;
use stampede_base::sqlstate::RESERVED_NAME;
use stampede_base::{Error, Result};
use stampede_catalog::{Object, Role};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, Administration};
use stampede_types::acl::FIRST_ROLE;

use super::{Ddl, warn};
use crate::schema::role_named;

impl Ddl<'_> {
    pub(super) fn administer(&self, statement: &Administration) -> Result<()> {
        use Administration::*;
        match statement {
            CreateRole { name, options } => self.create_role(&name.name, options),
            AlterRole { role, options } => self.alter_role(role, options),
            RenameRole { role, name } => self.rename_role(role, &name.name),
            DropRoles { roles, if_exists } => self.drop_roles(roles, *if_exists),
            AlterGroup { group, members, adds } => self.alter_group(&*self.find_role(group)?, members, *adds),
            GrantRoles(grant) => self.grant_roles(grant),
            Grant { objects, grant } => self.grant(objects, grant),
            AlterDefaultPrivileges { roles, schemas, kind, grant } => {
                self.alter_defaults(roles, schemas, *kind, grant)
            }
            ReassignOwned { roles, heir } => self.reassign_owned(roles, heir),
            DropOwned { roles, behavior } => self.drop_owned(roles, *behavior),
            AlterSchema { name, change } => self.alter_schema(&name.name, change),
            AlterDatabase { name, change } => self.alter_database(&name.name, change),
            SetDatabaseOptions { name, options } => self.set_database_options(&name.name, options),
            AlterDatabaseSettings { name, change } => self.alter_database_settings(&name.name, change),
            AlterRoleSettings { role, database, change } => {
                self.alter_role_settings(role.as_ref(), database.as_ref().map(|it| &*it.name), change)
            }
            Tablespace { name, action } => self.tablespace_statement(&name.name, action),
            AlterSystem(change) => self.alter_system(change),
            CreateExtension { name, if_not_exists } => self.create_extension(&name.name, *if_not_exists),
            DropExtensions { names, if_exists } => self.drop_extensions(names, *if_exists),
        }
    }

    /// Also keeps the role from being dropped until the transaction ends.
    pub(super) fn find_role(&self, role: &ast::Role) -> Result<Arc<Role>> {
        self.lock_role(&self.peek_role(role)?, Mode::AccessShare)
    }

    /// Takes no lock.
    fn peek_role(&self, role: &ast::Role) -> Result<Arc<Role>> {
        match role {
            ast::Role::Named(name) => role_named(&self.catalog.shared(), &name.name),
            ast::Role::CurrentUser => Ok(self.catalog.role()),
            ast::Role::SessionUser => {
                Ok(self.catalog.authority_of(self.context.settings.session_user).role.clone())
            }
        }
    }

    /// Returns the role as it is once the lock is held.
    fn lock_role(&self, role: &Arc<Role>, mode: Mode) -> Result<Arc<Role>> {
        if role.oid == FIRST_ROLE && mode == Mode::AccessShare {
            return Ok(role.clone());
        }
        match self.catalog.lock(&Object::Role(role.clone()), mode)? {
            Some(Object::Role(role)) => Ok(role),
            _ => Err(Error::new(
                stampede_base::sqlstate::UNDEFINED_OBJECT,
                format!("role {} was concurrently dropped", role.oid),
            )),
        }
    }

    /// For changing the role.
    fn own_copy_of(&self, role: &Arc<Role>) -> Result<Role> {
        self.lock_role(role, Mode::ShareUpdateExclusive).map(Arc::unwrap_or_clone)
    }

    fn put_role(&self, role: Role) {
        self.catalog.put(Object::Role(Arc::new(role)));
    }
}

fn check_not_reserved(name: &str, detail: &str) -> Result<()> {
    if name.starts_with("pg_") {
        return Err(Error::new(RESERVED_NAME, format!("role name \"{name}\" is reserved")).detail(detail));
    }
    Ok(())
}
